"""Finds the rows of the full dataset that contain a given itemset."""

from typing import Any, NamedTuple

import numpy as np

from miner.engine.projected_database import ProjectedDatabase
from miner.engine.scheduling import tuning
from miner.engine.weighted_rows import DROPPED, WeightedRows
from miner.runtime.array_types import U32
from miner.runtime.jit import inline_kernel, ix, kernel
from miner.runtime.simd import (
    LANES,
    allocate_padded,
    load,
    mask_first_lanes,
    popcount_lanes,
    splat,
    sum_lanes,
)

_BLOCK_ROWS = 32 * LANES


class ItemIndex(NamedTuple):
    """A database's rows, indexed by dataset item id, with bitsets for the most frequent items."""

    rows: WeightedRows
    row_id_starts: U32
    row_ids: U32
    ranks: U32
    bitset_starts: U32  # by rank; DROPPED for an item without one
    bitsets: U32
    word_count: int


def make_empty_index() -> ItemIndex:
    empty = np.empty(0, np.uint32)
    return ItemIndex(WeightedRows(empty, empty, empty), empty, empty, empty, empty, empty, 0)


def build_item_index(database: ProjectedDatabase, item_count: int) -> ItemIndex:
    items = database.prefix_class.items
    ranks = np.full(item_count, DROPPED, np.uint32)
    ranks[items] = np.arange(len(items))
    word_count = (len(database.rows.weights) // _BLOCK_ROWS + 1) * LANES
    max_bitset_count = (
        min(tuning.INDEX_WORDS_PER_OCCURRENCE * len(database.row_ids), 2**31) // word_count
    )
    most_frequent = np.argsort(np.diff(database.row_id_starts), kind="stable")[::-1][
        :max_bitset_count
    ]
    bitset_starts = np.full(len(items), DROPPED, np.uint32)
    bitset_starts[most_frequent] = np.arange(len(most_frequent)) * word_count
    bitsets = allocate_padded(len(most_frequent) * word_count)
    bitsets[:] = 0
    index = ItemIndex(
        database.rows,
        database.row_id_starts,
        database.row_ids,
        ranks,
        bitset_starts,
        bitsets,
        word_count,
    )
    fill_bitsets(index)
    return index


@kernel
def fill_bitsets(index: ItemIndex) -> None:
    """Set the bits of each item that has a bitset. `index.bitsets` must be zero on entry."""
    for rank, start in enumerate(index.bitset_starts):
        if start != DROPPED:
            for i in range(index.row_id_starts[rank], index.row_id_starts[rank + 1]):
                row = np.int64(index.row_ids[ix(i)])
                index.bitsets[ix(start + (row >> 5))] |= 1 << (row & 31)


@inline_kernel
def has_item(index: ItemIndex, row: int, rank: int) -> bool:
    start = index.bitset_starts[rank]
    if start != DROPPED:
        return index.bitsets[ix(start + (row >> 5))] >> (row & 31) & 1 != 0
    rows = index.rows
    match_mask = 0
    end = np.int64(rows.starts[row + 1])
    for offset in range(np.int64(rows.starts[row]), end, LANES):
        match_mask |= (load(rows.items, offset) == splat(rank)) & mask_first_lanes(end - offset)
    return match_mask != 0


@inline_kernel
def find_rarest_without_bitset(index: ItemIndex, itemset: U32, ignored_index: int) -> int:
    """Return the rank with the shortest row id list among items without a bitset, or -1."""
    rarest_rank = -1
    min_row_count = 1 << 62
    for i in range(len(itemset)):
        rank = np.int64(index.ranks[itemset[i]])
        row_count = np.int64(index.row_id_starts[rank + 1] - index.row_id_starts[rank])
        if (
            i != ignored_index
            and index.bitset_starts[rank] == DROPPED
            and row_count < min_row_count
        ):
            rarest_rank = rank
            min_row_count = row_count
    return rarest_rank


@inline_kernel
def is_matching_row(
    index: ItemIndex, row: int, itemset: U32, absent_index: int, known_rank: int
) -> bool:
    """Return whether `row` has all of `itemset` except `itemset[absent_index]`, which it lacks.

    The row is known to contain `known_rank`. With `absent_index` -1, it must have every item.
    """
    for i in range(len(itemset) - 1, -1, -1):
        rank = index.ranks[itemset[i]]
        if rank != known_rank and has_item(index, row, rank) == (i == absent_index):
            return False
    return True


@inline_kernel
def intersect_item_bitsets(index: ItemIndex, itemset: U32, absent_index: int, word: int) -> Any:
    """Return the vector at `word` of the bitset of matching rows, as `is_matching_row` defines.

    Items without a bitset are ignored.
    """
    rows = splat(-1)
    for i in range(len(itemset)):
        start = index.bitset_starts[index.ranks[itemset[i]]]
        if start != DROPPED:
            rows = rows & (
                load(index.bitsets, start + word) ^ splat(-1 if i == absent_index else 0)
            )
    return rows


@inline_kernel
def count_rows(index: ItemIndex, itemset: U32) -> int:
    """Return the unweighted number of rows that contain the non-empty `itemset`."""
    rarest_rank = find_rarest_without_bitset(index, itemset, -1)
    if rarest_rank < 0:
        counts = splat(0)
        for word in range(0, index.word_count, LANES):
            counts = counts + popcount_lanes(intersect_item_bitsets(index, itemset, -1, word))
        return sum_lanes(counts)
    count = 0
    for row in index.row_ids[
        index.row_id_starts[rarest_rank] : index.row_id_starts[rarest_rank + 1]
    ]:
        count += is_matching_row(index, np.int64(row), itemset, -1, rarest_rank)
    return count
