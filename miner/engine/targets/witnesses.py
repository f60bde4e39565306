"""Checks generators against the full dataset.

A witness for an item of an itemset is a transaction that contains all the other items and lacks
that one. A generator has a witness for each item. A branch has only the rows that contain its
prefix, so the witnesses for the prefix's items are searched here.
"""

import numpy as np

from miner.engine.item_index import (
    ItemIndex,
    find_rarest_without_bitset,
    has_item,
    intersect_item_bitsets,
    is_matching_row,
)
from miner.engine.weighted_rows import DROPPED
from miner.runtime.array_types import U32
from miner.runtime.jit import inline_kernel, kernel
from miner.runtime.simd import LANES, count_trailing_zeros, splat


@inline_kernel
def has_witness_in_word(index: ItemIndex, itemset: U32, absent_rank: int, word: int) -> bool:
    """Return whether a row in `word` has the other items and lacks `absent_rank` (no bitset)."""
    rows = 0xFFFF_FFFF
    for item in itemset:
        if index.ranks[item] != absent_rank:
            rows &= index.bitsets[index.bitset_starts[index.ranks[item]] + word]
    while rows:
        if not has_item(index, word * 32 + count_trailing_zeros(rows), absent_rank):
            return True
        rows &= rows - 1
    return False


@inline_kernel
def has_witness(index: ItemIndex, itemset: U32, absent_index: int) -> bool:
    """Return whether some row lacks `itemset[absent_index]` and contains the other items."""
    rarest_rank = find_rarest_without_bitset(index, itemset, absent_index)
    if rarest_rank >= 0:
        for row in index.row_ids[
            index.row_id_starts[rarest_rank] : index.row_id_starts[rarest_rank + 1]
        ]:
            if is_matching_row(index, np.int64(row), itemset, absent_index, rarest_rank):
                return True
        return False
    absent_rank = index.ranks[itemset[absent_index]]
    for word in range(0, index.word_count, LANES):
        lane_mask = intersect_item_bitsets(index, itemset, absent_index, word) != splat(0)
        if lane_mask and index.bitset_starts[absent_rank] != DROPPED:
            return True
        while lane_mask:
            if has_witness_in_word(
                index, itemset, absent_rank, word + count_trailing_zeros(lane_mask)
            ):
                return True
            lane_mask &= lane_mask - 1
    return False


@inline_kernel
def has_prefix_witnesses(index: ItemIndex, itemset: U32, prefix_size: int) -> bool:
    """Return whether each of the first `prefix_size` of two or more items has a witness."""
    for absent_index in range(prefix_size):
        if not has_witness(index, itemset, absent_index):
            return False
    return True


@kernel
def mark_generators(index: ItemIndex, itemset: U32, last_items: U32, mask: U32) -> None:
    """Set `mask[i]` to whether all other items have witnesses when `last_items[i]` comes last.

    All arrays are uint32 and 1-D. The last element of `itemset` is overwritten.
    """
    for i, last_item in enumerate(last_items):
        itemset[-1] = last_item
        mask[i] = has_prefix_witnesses(index, itemset, len(itemset) - 1)
