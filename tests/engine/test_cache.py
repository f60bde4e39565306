"""Valid cached kernels are reused, and an edit to any kernel source invalidates them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import miner
from miner.runtime import kernel_cache
from miner.runtime.jit import kernel
from miner.runtime.kernel_cache import get_cache_directory
from miner.warmup import warm_up
from tests.conftest import ROOT
from tests.engine.kernel_dependencies import find_kernel_dependencies

PACKAGE = Path(miner.__file__).parent


@pytest.fixture
def package(tmp_path, monkeypatch):
    get_cache_directory()  # Memoises the real directory for this process.
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(PACKAGE, tmp_path / "miner", ignore=ignored)


def does_edit_change_cache_directory(package, module):
    original_directory = get_cache_directory.__wrapped__(package)
    assert (package / module).is_file()
    with (package / module).open("a") as source:
        source.write("A_CONSTANT = 17\n")
    return get_cache_directory.__wrapped__(package) != original_directory


@pytest.mark.parametrize(
    "module",
    [
        "engine/scheduling/tuning.py",
        "scan/transaction_stores.py",
        "association/fisher.py",
        "runtime/simd.py",
        "runtime/jit.py",
    ],
)
def test_editing_a_kernel_source_changes_the_cache_directory(package, module):
    assert does_edit_change_cache_directory(package, module)


@pytest.mark.parametrize("path", kernel_cache._ALWAYS_HASHED)
def test_always_hashed_path_exists(path):
    assert (PACKAGE / path).is_dir() if path.endswith("/") else (PACKAGE / path).is_file()


def test_jit_module_name_is_that_of_the_kernel_decorators():
    assert kernel_cache._JIT_MODULE_NAME.decode() == kernel.__module__


def find_unhashed_dependencies(package):
    return {
        path: names
        for path, names in find_kernel_dependencies(package).items()
        if not kernel_cache.is_kernel_source(path, (package / path).read_bytes())
    }


def test_every_module_that_a_kernel_depends_on_is_hashed():
    assert "PREFETCH_DISTANCE" in find_kernel_dependencies(PACKAGE)["engine/scheduling/tuning.py"]
    assert find_unhashed_dependencies(PACKAGE) == {}


@pytest.mark.parametrize(
    ("statements", "expression"),
    [
        ("from miner.constants import LIMIT", "LIMIT"),
        ("from miner import constants", "constants.LIMIT"),
        ("from miner.constants import LIMIT as BASE\nDOUBLE = 2 * BASE", "DOUBLE"),
    ],
)
def test_constant_from_an_unhashed_module_is_detected(tmp_path, statements, expression):
    package = tmp_path / "miner"
    package.mkdir()
    (package / "constants.py").write_text("LIMIT = 17\n")
    (package / "example.py").write_text(
        f"from miner.runtime.jit import kernel\n{statements}\n"
        f"@kernel\ndef get_limit():\n    return {expression}\n"
    )
    assert find_unhashed_dependencies(package) == {"constants.py": {"LIMIT"}}


def test_editing_other_code_preserves_the_cache_directory(package):
    assert not does_edit_change_cache_directory(package, "errors.py")


SINGLE_KERNEL_SCRIPT = """
import numpy as np
from miner.ingest.formats.line_counter import count_lines
assert count_lines(np.frombuffer(b"a\\nb\\n", np.uint8)) == (2, 0)
print("compiled" if count_lines.stats.cache_misses else "loaded")
"""
# Root ignores file permissions unless it drops this capability.
UNPRIVILEGED_PREFIX = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def run_python(script, directory, *command_prefix, **variables):
    command = [*command_prefix, sys.executable, "-c", script]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    process = subprocess.run(
        command, cwd=directory, env=environment, capture_output=True, text=True
    )
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout.strip()


@pytest.mark.parametrize(
    "corrupt",
    [lambda content: content[:100], lambda content: content[:600] + bytes(512) + content[1112:]],
)
@pytest.mark.slow
def test_corrupt_entry_is_recompiled_once(package, corrupt):
    assert run_python(SINGLE_KERNEL_SCRIPT, package.parent) == "compiled"
    (entry,) = (package.parent / "kernels").glob("*/*")
    entry.write_bytes(corrupt(entry.read_bytes()))
    assert [run_python(SINGLE_KERNEL_SCRIPT, package.parent) for _ in range(2)] == [
        "compiled",
        "loaded",
    ]


@pytest.mark.parametrize("is_warm", [True, False])
@pytest.mark.slow
def test_read_only_cache_is_used_and_missing_entries_go_to_the_fallback(package, is_warm):
    home = package.parent
    kernels = package.parent / "kernels"
    kernels.mkdir()
    if is_warm:
        run_python(SINGLE_KERNEL_SCRIPT, home)
    for directory in (kernels, *kernels.iterdir()):
        directory.chmod(0o555)
    outcomes = [
        run_python(SINGLE_KERNEL_SCRIPT, home, *UNPRIVILEGED_PREFIX, TMPDIR=home) for _ in range(2)
    ]
    assert outcomes == ["loaded" if is_warm else "compiled", "loaded"]
    assert len(list(home.glob("basketrie-kernels-*/*/*"))) == (not is_warm)


SERVICE_WORKLOAD_SCRIPT = """
import miner
from miner.analysis.explanation import Explanation, RunSummary
from miner.analysis.thresholds import sweep_support_thresholds
from miner.parameters import MiningParameters
from miner.runtime import kernel_cache
from miner.runtime.execution_context import ExecutionContext

assert kernel_cache.is_warm() and miner.__file__.startswith({directory!r})
assert callable(kernel_cache.save_entry)
kernel_cache.save_entry = lambda name, _: print("compiled", name)
orders = miner.read({orders!r})
for selection in (orders, miner.select(orders, last_days=9)):
    sweep_support_thresholds(selection, 1000, 60)
    labels = selection.labels
    explanation = Explanation(selection, list(labels[:2]), [labels[2]], ExecutionContext())
    explanation.compute_statistics()
    parameters = MiningParameters(target="generators", min_confidence=0.5, min_improvement=0.1)
    explanation.find_reasons(RunSummary(parameters, 0, 1))
for item_count in (20, 300, 70_000):
    rows = ([i % 3, i % 7, i % item_count] for i in range(max(item_count, 500)))
    baskets = miner.Transactions.from_baskets(rows)
    for options in (
        dict(min_count=1, max_size=2, min_confidence=0.5),
        dict(top_k=10, target="generators", include=["1"], min_confidence=0.1),
        dict(per_item=2, holdout=0.2),
        dict(predict="1"),
    ):
        result = miner.mine(baskets, **options)
        result.highlights()
        result.recommend(["1"])
"""


@pytest.mark.slow
def test_warm_up_covers_the_service_workload_in_a_second_checkout(package):
    warm_up()
    cache_copy = shutil.copytree(get_cache_directory(), get_cache_directory.__wrapped__(package))
    script = SERVICE_WORKLOAD_SCRIPT.format(
        directory=str(package), orders=str(ROOT / "examples/orders.csv")
    )
    run_python("import miner.warmup as w; w.warm_up()", package.parent)
    warmed_entries = (
        next(cache_copy.glob(kernel_cache._get_warm_marker_name()))
        .read_bytes()[:-8]
        .decode()
        .split()
    )
    for entry in cache_copy.iterdir():
        if entry.name not in (*warmed_entries, kernel_cache._get_warm_marker_name()):
            entry.unlink()
    assert run_python(script, package.parent) == ""
    (cache_copy / warmed_entries[0]).write_bytes(b"")
    assert (
        run_python("from miner.runtime.kernel_cache import *; print(is_warm())", package.parent)
        == "False"
    )
