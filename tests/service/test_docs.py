"""The docs' examples run, and the docs mention every public name."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import miner
from app.schemas.jobs import JobParameters
from app.settings import Settings
from miner.ingest.options import ReadingOptions
from miner.parameters import Engine
from miner.results.measures import MEASURES
from miner.text_format import format_percent
from tests.conftest import ROOT
from tests.released.snapshot import RELEASES, extract_examples

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DOCS_TEXT = "\n".join(page.read_text() for page in PAGES)


def join_code_blocks(page, language):
    return "\n".join(
        code for fence_language, code in extract_examples(page) if fence_language == language
    )


def iter_runnable_pages():
    """Yield each page and its examples directory. Examples of past releases must still run."""
    for page in filter(extract_examples, PAGES):
        yield pytest.param(page, ROOT / "examples", id=page.name)
    for release in RELEASES:
        for page in sorted((release / "docs").glob("*.md")):
            yield pytest.param(page, release / "examples", id=f"{release.name}-{page.name}")


def run_script(command, script, stack, directory):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        [*command, script.replace("localhost:8000", f"127.0.0.1:{stack.port}")],
        cwd=directory,
        env=stack.environment | {"PATH": path, "no_proxy": "*"},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(("page", "examples_directory"), list(iter_runnable_pages()))
@pytest.mark.needs_processes
def test_examples_run(embedded, page, examples_directory, tmp_path):
    (tmp_path / "examples").symlink_to(examples_directory)
    strict_prelude = 'set -eo pipefail; curl() { command curl --fail-with-body "$@"; }\n'
    for command, script in (
        (["bash", "-c"], strict_prelude + join_code_blocks(page, "bash")),
        ([sys.executable, "-c"], join_code_blocks(page, "python")),
    ):
        result = run_script(command, script, embedded, tmp_path)
        assert result.returncode == 0, result.stderr
        assert '"status":"failed"' not in result.stdout


@pytest.mark.needs_processes
def test_nightly_script_fails_on_a_bad_file_and_is_repeatable(embedded, tmp_path):
    setup_script, nightly_script, _ = (
        code for _, code in extract_examples(ROOT / "docs/nightly.md")
    )
    assert run_script(["bash", "-c"], setup_script, embedded, ROOT).returncode == 0
    (tmp_path / "examples").mkdir()
    (tmp_path / "examples/next-day.csv").write_text("foo,bar\n1,2\n")
    assert run_script(["bash", "-c"], nightly_script, embedded, tmp_path).returncode != 0
    assert embedded.get_all_pages("/v1/jobs") == []
    combined = miner.read(ROOT / "examples/orders.csv", ROOT / "examples/next-day.csv")
    for _ in range(2):
        assert run_script(["bash", "-c"], nightly_script, embedded, ROOT).returncode == 0
        assert embedded.get_job("@shop")["transaction_count"] == len(combined)


def test_every_name_is_documented(embedded):
    names = [
        name for model in (JobParameters, Engine, ReadingOptions) for name in model.model_fields
    ]
    names += [*MEASURES, *(name.upper() for name in Settings.model_fields)]
    paths = [
        re.sub(r"\{\w+_id\}", "{id}", path)
        for path in embedded.client.get("/openapi.json").json()["paths"]
    ]
    assert [name for name in names if f"`{name}`" not in DOCS_TEXT] + [
        path for path in paths if path not in DOCS_TEXT
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_tutorial_output_matches_the_library():
    shop = miner.read(ROOT / "examples/shop.csv")
    page = (ROOT / "docs/tutorial.md").read_text()
    spring = miner.mine(shop, since="2026-04-01", baseline="rest", min_support=0.03).changes()
    expected_lines = miner.mine(shop, value=True).highlights(3).format_sentences() + [
        f"| {', '.join(row['items'])} | {row['count']} | {format_percent(row['support'])} | "
        f"{format_percent(row['baseline_support'])} |"
        for row in spring.to_polars().to_dicts()
    ]
    assert len(expected_lines) > 3
    assert [line for line in expected_lines if line not in page] == []
