"""Levels, values and comparisons stay within `memory_bytes`."""

import contextlib
import tracemalloc

import numpy as np
import polars as pl
import pytest

import miner
from miner.errors import OutOfMemoryError

OVERHEAD_FACTOR = 1.1  # for small arrays and Python objects, which are not accounted


@pytest.fixture(scope="module")
def orders():
    generator = np.random.default_rng(0)
    size = 300_000
    codes = (generator.pareto(1.0, size) * 8).astype(int) % 400
    lines = pl.DataFrame({"order": np.sort(generator.integers(0, size // 12, size)), "item": codes})
    lines = lines.with_columns(aisle=codes % 40, amount=codes + 1, store=pl.col("order") % 2)
    roles = {"transaction_columns": ["order"], "item_column": "item", "value_column": "amount"}
    return miner.read(lines, category_columns=["aisle"], **roles)


@pytest.mark.parametrize(
    "parameters",
    [
        {"levels": ["item", "aisle"], "value": True, "min_count": 150},
        {"value": True, "min_confidence": 0.5, "min_count": 15},
        {"where": "store=0", "baseline": "rest", "min_confidence": 0.5, "min_count": 15},
    ],
    ids=["levels", "values", "changes"],
)
@pytest.mark.slow
def test_peak_memory_is_within_the_smallest_accepted_limit(orders, parameters):
    miner.mine(orders, threads=1, **parameters)  # Loading kernels is not part of a run.
    for memory_bytes in np.geomspace(2**23, 2**29, 20).astype(int).tolist():
        tracemalloc.start()
        try:
            with contextlib.suppress(OutOfMemoryError):
                miner.mine(orders, threads=1, memory_bytes=memory_bytes, **parameters)
                assert memory_bytes > 2**23
                assert tracemalloc.get_traced_memory()[1] <= memory_bytes * OVERHEAD_FACTOR
                return
        finally:
            tracemalloc.stop()
    pytest.fail("The run exceeded every memory_bytes up to 2**29.")
