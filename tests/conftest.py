"""Hypothesis settings, test tiers, and helpers that all test packages share."""

import functools
import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import miner
from miner.data.serialization import dataset_file

ROOT = Path(__file__).parents[1]
DATA_DIRECTORY = Path(os.environ.get("BASKETRIE_TEST_DATA", ROOT.parent / "shared" / "data"))
IS_FAST_TIER = os.environ.get("BASKETRIE_TEST_TIER") == "fast"
DEFAULT_EXAMPLE_COUNT = 6 if IS_FAST_TIER else 150
# A test that uses one of these starts servers or other programs, and is marked `slow`.
SLOW_FIXTURES = {
    "browser",
    "installed",
    "bucket",
    "new_stack",
    "postgres",
    "production",
    "released",
    "render_services",
    "wheel",
}

# These modules inject faults, or compile kernels of their own.
SLOW_MODULES = {"test_append_model", "test_corruption", "test_faults", "test_simd", "test_stalls"}

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("BASKETRIE_TEST_EXAMPLES", DEFAULT_EXAMPLE_COUNT)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Leave bytes out of test ids: archives hold a timestamp, and xdist needs equal ids."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(tryfirst=True)  # before `-m` selects by marker
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) or item.path.stem in SLOW_MODULES:
            item.add_marker(pytest.mark.slow)


def skip_or_fail(reason):
    """Skip the test, or fail it under BASKETRIE_TEST_NO_SKIPS, which CI sets."""
    if os.environ.get("BASKETRIE_TEST_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def get_public_data_path(name):
    if IS_FAST_TIER:
        pytest.skip("tests on public data run in `make test-all`")
    if not (DATA_DIRECTORY / name).exists():
        skip_or_fail(f"{name} is not in {DATA_DIRECTORY}; set BASKETRIE_TEST_DATA")
    return DATA_DIRECTORY / name


def load_expected_results(directory):
    """Return the cases of `expected.json` in a directory of the public data, as parameters."""
    if IS_FAST_TIER:
        return [pytest.param({}, marks=pytest.mark.slow)]
    path = DATA_DIRECTORY / directory / "expected.json"
    if path.exists():
        return json.loads(path.read_text())
    if os.environ.get("BASKETRIE_TEST_NO_SKIPS"):
        raise FileNotFoundError(f"{path} is absent; set BASKETRIE_TEST_DATA")
    return [pytest.param({}, marks=pytest.mark.skip(reason=f"{path} is absent"))]


@functools.cache
def load_benchmark_dataset(name):
    return miner.read(get_public_data_path(f"benchmarks/{name}.dat.gz"))


def parse_baskets(text):
    """Parse `a b x2 / c` as the baskets {a, b}, {a, b} and {c}."""
    baskets = []
    for part in text.split("/"):
        items = part.split()
        repeat_count = int(items.pop()[1:]) if items and items[-1][1:].isdigit() else 1
        baskets += [items] * repeat_count
    return baskets


def parse_transactions(text):
    return miner.Transactions.from_baskets(parse_baskets(text))


def to_count_dict(result):
    frame = result.to_polars()
    itemsets = dict(zip(map(frozenset, frame["items"].to_list()), frame["count"], strict=True))
    assert len(itemsets) == len(result) == frame.height
    return itemsets


def save_and_reload(dataset, directory):
    """Save `dataset` under `directory`, and return it as loaded from there."""
    directory = Path(tempfile.mkdtemp(dir=directory))
    for name, write in dataset_file.build_file_writers(dataset).items():
        write(directory / name)
    return dataset_file.open_dataset(directory.joinpath)
