"""Weighted transactions in CSR arrays, and the kernels that recode and merge them."""

from typing import NamedTuple

import numpy as np

from miner.engine.scheduling import tuning
from miner.runtime.array_types import U32
from miner.runtime.jit import inline_kernel, ix, kernel
from miner.runtime.simd import (
    LANES,
    allocate_padded,
    get_lane_indices,
    load,
    mask_first_lanes,
    mask_lanes,
    prefetch,
    splat,
    store,
    sum_lanes,
)

DROPPED = 0xFFFF_FFFF  # the rank of an item that is excluded from the search
_HASH_MULTIPLIER = 0x9E37_79B1  # a prime near 2**32 divided by the golden ratio


class WeightedRows(NamedTuple):
    """Row r is `items[starts[r]:starts[r + 1]]` and stands for `weights[r]` transactions.

    Rows are not sorted by rank. They keep the dataset's order, so equal sets are equal rows.
    """

    starts: U32
    items: U32
    weights: U32


def allocate_rows(row_count: int, occurrence_count: int) -> WeightedRows:
    starts = np.empty(row_count + 2, np.uint32)
    starts[0] = 0
    return WeightedRows(
        starts, allocate_padded(occurrence_count + LANES), np.empty(row_count + 1, np.uint32)
    )


def trim_rows(rows: WeightedRows, row_count: int) -> WeightedRows:
    """Return a view of the first `row_count` rows."""
    occurrence_count = int(rows.starts[row_count])
    return WeightedRows(
        rows.starts[: row_count + 1],
        rows.items[: occurrence_count + LANES],
        rows.weights[:row_count],
    )


@inline_kernel
def recode_rows(
    source: WeightedRows, row_count: int, ranks: U32, target: WeightedRows, new_offsets: U32
) -> None:
    """Replace items by `ranks[item]` and remove the DROPPED ones. `target` may be `source`.

    One flat, branch-free loop: a loop for each row would mispredict at every row's end.
    """
    first_offset = source.starts[0]
    output_offset = 0
    items = source.items[first_offset : source.starts[row_count]]
    for offset in range(len(items)):
        rank = ranks[items[offset]]
        new_offsets[offset] = output_offset
        target.items[ix(output_offset)] = rank
        output_offset += rank != DROPPED
    new_offsets[len(items)] = output_offset
    for row in range(row_count + 1):
        target.starts[row] = new_offsets[ix(source.starts[row] - first_offset)]


@inline_kernel
def hash_rows(rows: WeightedRows, row_count: int, hashes: U32) -> None:
    """Write the hash of each of the first `row_count` rows to `hashes`.

    This is separate from merging, so that no lookup stalls on its hash and threads can share it.
    """
    factors = (get_lane_indices() * splat(0x632B_E5AA) + splat(_HASH_MULTIPLIER)) | splat(1)
    for row in range(row_count):
        offset = np.int64(rows.starts[row])
        end = np.int64(rows.starts[row + 1])
        mixed = splat(end - offset)
        while True:
            mixed = (
                mixed + mask_lanes(load(rows.items, offset), mask_first_lanes(end - offset))
            ) * factors
            mixed = mixed ^ (mixed >> splat(15))
            offset += LANES
            if offset >= end:
                break
        hashes[row] = sum_lanes(mixed) * _HASH_MULTIPLIER


@inline_kernel
def are_rows_equal(
    items: U32, start: int, end: int, other_rows: WeightedRows, other_row: int
) -> bool:
    other_start = np.int64(other_rows.starts[other_row])
    if other_rows.starts[other_row + ix(1)] - other_start != end - start:
        return False
    difference_mask = 0
    for i in range(0, end - start, LANES):
        unequal = load(items, start + i) != load(other_rows.items, other_start + i)
        difference_mask |= unequal & mask_first_lanes(end - start - i)
    return difference_mask == 0


@inline_kernel
def merge_rows(
    source: WeightedRows,
    hashes: U32,
    min_length: int,
    target: WeightedRows,
    merged_count: int,
    slots: U32,
) -> int:
    """Append rows to the `merged_count` rows of `target`, and return the new count.

    A duplicate adds to the weight of its row. Rows shorter than `min_length` are skipped.

    `slots` is an open-addressing hash table with more slots than rows. A slot holds a row id plus
    one and, in the remaining bits, part of its hash, so unequal rows are seldom compared.
    """
    row_id_mask = 1
    while row_id_mask < len(slots):
        row_id_mask = row_id_mask * 2 + 1
    for row in range(len(hashes)):
        start = np.int64(source.starts[row])
        end = np.int64(source.starts[row + 1])
        if end - start < min_length:
            continue
        prefetch(
            slots,
            np.int64(hashes[min(row + tuning.PREFETCH_DISTANCE, len(hashes) - 1)]) * len(slots)
            >> 32,
        )
        slot = np.int64(hashes[row]) * len(slots) >> 32
        tag = np.int64(hashes[row]) * (row_id_mask + 1) & 0xFFFF_FFFF
        while slots[ix(slot)]:
            candidate_row = (np.int64(slots[ix(slot)]) ^ tag) - 1
            if candidate_row < row_id_mask and are_rows_equal(
                source.items, start, end, target, ix(candidate_row)
            ):
                target.weights[ix(candidate_row)] += source.weights[row]
                break
            slot = slot + 1 if slot + 1 < len(slots) else 0
        else:
            target_start = np.int64(target.starts[ix(merged_count)])
            store(target.items, target_start, load(source.items, start))
            store(target.items, target_start + LANES, load(source.items, min(start + LANES, end)))
            for i in range(2 * LANES, end - start, LANES):
                store(target.items, target_start + i, load(source.items, start + i))
            target.weights[ix(merged_count)] = source.weights[row]
            merged_count += 1
            target.starts[ix(merged_count)] = target_start + end - start
            slots[ix(slot)] = tag | merged_count
    return merged_count


def compute_slot_count(row_count: int) -> int:
    return min(4 * row_count + 1, 2**31 - 1)


@kernel
def recode_chunk(
    source: WeightedRows, ranks: U32, target: WeightedRows, new_offsets: U32, hashes: U32
) -> None:
    """Recode `source` into `target` and hash its rows.

    All arrays are uint32: `ranks` [item id], `new_offsets` [occurrences + 1], `hashes` [row].
    """
    recode_rows(source, len(hashes), ranks, target, new_offsets)
    hash_rows(target, len(hashes), hashes)


@kernel
def merge_chunk(
    source: WeightedRows, hashes: U32, target: WeightedRows, merged_count: int, slots: U32
) -> int:
    """Merge the non-empty rows of `source` into `target`, as `merge_rows` does."""
    return merge_rows(source, hashes, 1, target, merged_count, slots)
