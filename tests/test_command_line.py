"""`basketrie mine`, on a terminal and in a pipeline."""

import os
import pty
import subprocess
import sys

import polars as pl
import pytest

from tests.conftest import ROOT
from tests.stack import BASKETRIE

pytestmark = pytest.mark.slow  # Each command starts an interpreter and loads the kernels.

EXAMPLE_PATH = str(ROOT / "examples" / "baskets.csv")


def run_mine_command(*arguments, stdin=None):
    return subprocess.run(
        [BASKETRIE, "mine", *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        check=False,
    )


def test_piped_output_is_csv():
    result = run_mine_command(
        "-", "--min-count", 2, "--exclude", "c", "--no-header", stdin="a,b,c\na,b\n"
    )
    assert result.stdout == "items,count,support\na,2,1.0\nb,2,1.0\na|b,2,1.0\n"
    assert result.stderr == ""
    assert (
        run_mine_command("-", "--min-count=1", "--count-only", stdin="a b\n").stdout
        == "size,itemsets\n1,2\n2,1\n"
    )


def test_named_pipe_is_read_completely():
    assert run_mine_command("/dev/stdin", "--min-count=2", stdin="a b\na\n").stdout.endswith(
        "a,2,1.0\n"
    )


def test_output_extension_selects_the_format(tmp_path):
    assert (
        run_mine_command(
            EXAMPLE_PATH,
            "--min-support",
            0.05,
            "--min-confidence",
            0.8,
            "-o",
            tmp_path / "rules.parquet",
        ).returncode
        == 0
    )
    assert pl.read_parquet(tmp_path / "rules.parquet")["confidence"].min() >= 0.8
    assert [path.name for path in tmp_path.iterdir()] == ["rules.parquet"]


def run_on_terminal(*arguments):
    master_fd, slave_fd = pty.openpty()
    environment = os.environ | {"COLUMNS": "200"}
    with subprocess.Popen(
        [BASKETRIE, "mine", *arguments], stdout=slave_fd, stderr=slave_fd, env=environment
    ):
        os.close(slave_fd)
        with open(master_fd, "rb", buffering=0) as terminal:  # noqa: PTH123
            return b"".join(iter(lambda: read_terminal_chunk(terminal), b"")).decode()


def test_terminal_table_escapes_labels(tmp_path):
    (tmp_path / "file").write_text("[red]tea,\x1b[2Jjam\n" * 2)
    output = run_on_terminal(tmp_path / "file")
    assert "\\x1b[2Jjam, [red]tea" in output
    assert "3 itemsets at count 2" in output


PAIRED_BASKETS = "tea,jam\n" * 30 + "tea,oil\n" * 2 + "oil,rye\n" * 8 + "egg\n" * 60


def test_terminal_output_starts_with_highlights(tmp_path):
    (tmp_path / "file").write_text(PAIRED_BASKETS)
    output = run_on_terminal(tmp_path / "file")
    sentence = "jam and tea are together in 30 transactions, 3.1 times as often as by chance."
    assert output.index(sentence) < output.index("support")


def test_piped_highlights_recommendations_and_holdout_score():
    bundles = pl.read_csv(
        run_mine_command("-", "--highlights", stdin=PAIRED_BASKETS).stdout.encode()
    )
    assert bundles.select("items", "count").rows() == [("jam|tea", 30), ("oil|rye", 8)]
    arguments = "--per-item=5", "--recommend=jam", "--recommend=figs", "--fill", "--limit=2"
    result = run_mine_command("-", *arguments, stdin=PAIRED_BASKETS)
    recommendations = pl.read_csv(result.stdout.encode()).select("item", "confidence").rows()
    assert recommendations == [("tea", 1.0), ("egg", None)]
    assert "no item 'figs'" in result.stderr
    fill_only_output = run_mine_command(
        "-", "--per-item=5", "--recommend=egg", "--fill", stdin=PAIRED_BASKETS
    ).stdout
    assert fill_only_output.split()[0] == result.stdout.split()[0]
    holdout_output = run_mine_command(
        "-", "--per-item=5", "--holdout=0.5", stdin=PAIRED_BASKETS * 2
    ).stderr
    assert "In 40 held-out baskets" in holdout_output


def read_terminal_chunk(terminal):
    try:
        return terminal.read(4096)
    except OSError:  # Linux raises EIO once the slave side is closed.
        return b""


def test_result_above_max_results_is_streamed(tmp_path):
    result = run_mine_command(
        "-",
        "--min-count",
        1,
        "-o",
        tmp_path / "all.parquet",
        stdin=" ".join("abcdefghijklmnopqrstuvwx"),
    )
    assert result.returncode == 0
    assert pl.scan_parquet(tmp_path / "all.parquet").select(pl.len()).collect().item() == 2**24 - 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv"], "absent.csv: No such file"),
        ([EXAMPLE_PATH, "--min-support", "5"], "min_count"),
        ([EXAMPLE_PATH, "-o", "out.docx"], ".parquet"),
        ([EXAMPLE_PATH, "-o", EXAMPLE_PATH], "overwrite the input"),
    ],
)
def test_error_is_one_line(arguments, cause):
    result = run_mine_command(*arguments)
    assert result.returncode == 1
    assert result.stdout == ""
    assert result.stderr.count("\n") == 1
    assert cause in result.stderr


def test_ambiguity_error_lists_candidates_with_their_flags():
    content = "order,item,packs\n1,tea,1\n1,\x1b[1mjam,-1\n2,tea,2\n"
    result = run_mine_command("-", "--min-count=1", stdin=content)
    assert result.returncode == 1
    assert result.stdout == ""
    assert "\x1b" not in result.stderr
    counts, flags = result.stderr.splitlines()[3:5]
    assert counts == "  Baskets: 2. Items: 1. First: ['tea'], ['tea']"
    resolved_result = run_mine_command("-", "--min-count=1", *flags.split()[1:], stdin=content)
    assert resolved_result.stdout == "items,count,support\ntea,2,1.0\n"


def test_multiple_files_and_a_selection(tmp_path):
    (tmp_path / "one").write_text("order,item,date,shop\n1,a,2026-03-01,x\n2,b,2026-03-02,x\n")
    (tmp_path / "two").write_text("shop,date,order,item\nx,2026-03-03,2,c\ny,2026-03-03,3,d\n")
    files = tmp_path / "one", tmp_path / "two"
    assert "repeated_keys" in run_mine_command(*files).stderr
    result = run_mine_command(
        *files, "--repeated-keys=separate", "--where=shop=x", "--last-days=2", "--top-k=9"
    )
    assert result.stdout == "items,count,support\nb,1,0.5\nc,1,0.5\n"


def test_empty_result_is_explained_on_stderr():
    assert "No item reaches" in run_mine_command("-", "--min-count=9", stdin="a b\n").stderr


@pytest.mark.parametrize(
    ("modules", "unneeded_modules"),
    [
        ("basketrie.worker, app.cli.workers", {"numba", "polars"}),
        ("app.cli.server, app.application", {"numba", "pandas", "obstore"}),
    ],
)
def test_non_mining_processes_do_not_import_the_engine(modules, unneeded_modules):
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded_modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert unneeded_modules & set(loaded_modules) == set()
