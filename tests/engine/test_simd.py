"""SIMD intrinsics with CPU-specific code give the same results on every CPU."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from miner.runtime.jit import kernel
from miner.runtime.simd import (
    LANES,
    MAX_ACCUMULATED_VECTORS,
    accumulate_popcounts,
    compress_store,
    compress_store_exact,
    load,
    popcount_lanes,
    reduce_popcounts,
    splat,
    store,
)
from tests.conftest import ROOT

CPU_ENVIRONMENTS = {"host": {}, "no extensions": {"NUMBA_CPU_NAME": "generic"}}
if platform.machine() == "x86_64":
    CPU_ENVIRONMENTS["AVX2"] = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2"}


def apply_intrinsics(values, compressed, compressed_exact, counts):
    for mask in range(len(values)):
        vector = load(values[mask], 0)
        compress_store(compressed[mask], 0, vector, mask)
        compress_store_exact(compressed_exact[mask], 0, vector, mask + (1 << LANES))
        accumulator = splat(0)
        for _ in range(MAX_ACCUMULATED_VECTORS):
            accumulator = accumulate_popcounts(accumulator, vector)
        store(counts[mask], 0, popcount_lanes(vector) + reduce_popcounts(accumulator))


def check_every_mask():
    values = np.random.default_rng(0).integers(0, 2**32, (2**LANES, LANES), np.uint32)
    values[0] = 0
    values[1] = 2**32 - 1
    is_selected = np.arange(2**LANES)[:, None] >> np.arange(LANES) & 1 == 1
    is_front = np.arange(LANES) < is_selected.sum(axis=1)[:, None]
    for dtype in (np.uint8, np.uint16, np.uint32):
        compressed = np.zeros_like(values)
        compressed_exact = np.zeros_like(values, dtype)
        counts = np.zeros_like(values)
        kernel(apply_intrinsics)(values, compressed, compressed_exact, counts)
        assert (compressed[is_front] == values[is_selected]).all()
        assert (compressed_exact[is_front] == values[is_selected].astype(dtype)).all()
        assert not compressed_exact[~is_front].any()
        assert (counts == np.bitwise_count(values) * np.uint32(1 + MAX_ACCUMULATED_VECTORS)).all()


@pytest.mark.parametrize("cpu_name", CPU_ENVIRONMENTS)
def test_compress_and_popcount_are_correct_for_every_mask(cpu_name, tmp_path):
    environment = os.environ | CPU_ENVIRONMENTS[cpu_name] | {"NUMBA_CACHE_DIR": str(tmp_path)}
    script = f"import {__name__} as module; module.check_every_mask()"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=environment, check=True)
