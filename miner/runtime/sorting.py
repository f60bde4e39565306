"""Sorts large arrays, and small ones inside kernels, where Numba's sort would allocate."""

import numpy as np

from miner.runtime.array_types import I64, U32, IntegerArray
from miner.runtime.jit import inline_kernel, ix, kernel
from miner.runtime.simd import LANES, load_first, popcount, splat


def argsort_stable(keys: IntegerArray) -> I64:
    """Return a stable `argsort` of keys that fit int64, several times as fast as NumPy's.

    It sorts the keys with the row index packed into the low bits. Keys too wide for that are
    truncated, and a second sort corrects their order.
    """
    if not len(keys):
        return np.empty(0, np.int64)
    min_key = int(keys.min())
    row_bits = len(keys).bit_length()
    truncated_bits = max((int(keys.max()) - min_key).bit_length() + row_bits - 64, 0)
    packed = np.subtract(keys, min_key, dtype=np.int64).view(np.uint64)
    packed >>= truncated_bits
    packed <<= row_bits
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    packed &= (1 << row_bits) - 1
    order = packed.view(np.int64)
    # Equal keys are already in row order, which a stable sort preserves.
    if truncated_bits:
        ordered_keys = keys[order]
        if (ordered_keys[1:] < ordered_keys[:-1]).any():
            return order[np.argsort(ordered_keys, kind="stable")]  # fast: nearly sorted
    return order


@inline_kernel
def shell_sort(keys: IntegerArray) -> None:
    """Sort the 1-D array `keys` in place."""
    gap = len(keys)
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for i in range(gap, len(keys)):
            key = keys[i]
            j = i
            while j >= gap and keys[ix(j - gap)] > key:
                keys[ix(j)] = keys[ix(j - gap)]
                j -= gap
            keys[ix(j)] = key


@inline_kernel
def count_smaller_keys(keys: U32, key: int) -> int:
    """Return the number of `keys` below `key`. For a few distinct keys, a branch-free sort."""
    smaller_count = LANES - popcount(load_first(keys, 0, len(keys)) >= splat(key))
    for start in range(LANES, len(keys), LANES):
        smaller_count += LANES - popcount(load_first(keys, start, len(keys) - start) >= splat(key))
    return smaller_count


@kernel
def count_occurrences(values: U32, counts: U32) -> None:
    """Add the occurrences of each value to `counts` (uint32, indexed by value).

    Unlike `np.bincount`, it makes no 64-bit copy of `values` (uint32, 1-D).
    """
    for value in values:
        counts[value] += 1
