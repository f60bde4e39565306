"""Bodon's simplest transaction store: a sorted list with binary search."""

import numpy as np

from miner.engine.weighted_rows import WeightedRows
from miner.runtime.array_types import U32
from miner.runtime.jit import inline_kernel, ix, kernel


@inline_kernel
def compare_rows(rows: WeightedRows, left: int, right: int) -> int:
    """Return a negative, zero or positive value as row `left` is below, at or above `right`."""
    left_items = rows.items[rows.starts[ix(left)] : rows.starts[ix(left + 1)]]
    right_items = rows.items[rows.starts[ix(right)] : rows.starts[ix(right + 1)]]
    for i in range(min(len(left_items), len(right_items))):
        if left_items[i] != right_items[i]:
            return np.int64(left_items[i]) - np.int64(right_items[i])
    return len(left_items) - len(right_items)


@kernel
def insert_sorted(rows: WeightedRows, start: int, end: int, row_ids: U32, entry_count: int) -> int:
    """Insert the rows `start:end` among the first `entry_count` of `row_ids` (uint32).

    A duplicate adds its weight to the existing entry. Returns the new entry count.
    """
    for row in range(start, end):
        low = 0
        high = entry_count
        while low < high:
            middle = (low + high) >> 1
            if compare_rows(rows, np.int64(row_ids[middle]), row) < 0:
                low = middle + 1
            else:
                high = middle
        if low < entry_count and compare_rows(rows, np.int64(row_ids[low]), row) == 0:
            rows.weights[row_ids[low]] += rows.weights[row]
            continue
        tail = row_ids[low : entry_count + 1]
        for i in range(len(tail) - 1, 0, -1):
            tail[ix(i)] = tail[ix(i - 1)]
        tail[0] = row
        entry_count += 1
    return entry_count
