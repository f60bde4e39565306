"""Counts candidates with one bitset of rows for each item.

A row of weight w takes one bit in the plane of each set bit of w. All rows of a word share a
plane, so a count is the sum of the words' popcounts, each shifted by its plane.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.engine.scheduling import tuning
from miner.engine.search_config import SearchConfig, checks_earlier_items
from miner.engine.trie import FULL, ROOT, NodeRange, Trie
from miner.engine.weighted_rows import WeightedRows
from miner.runtime.array_types import I64, U32
from miner.runtime.jit import inline_kernel, ix
from miner.runtime.simd import (
    LANES,
    MAX_ACCUMULATED_VECTORS,
    accumulate_popcounts,
    allocate_padded,
    compress_store,
    count_trailing_zeros,
    get_lane_indices,
    load,
    mask_first_lanes,
    popcount,
    popcount_lanes,
    reduce_popcounts,
    should_accumulate_popcounts,
    splat,
    store,
    sum_lanes,
)

PLANE_COUNT = 32


class Bitsets(NamedTuple):
    """Buffers for one branch at a time."""

    by_word: U32  # [word, rank]: one item against many, to count pairs
    by_item: U32  # [rank, word]: one itemset against one item, to count longer candidates
    planes: U32  # of each word
    plane_cursors: I64
    nonzero_words: U32  # [word, 3]: an item's nonzero words, their offsets and their planes
    pair_masks: NDArray[np.uint16]  # [rank, rank // 16]: masks of the frequent pairs
    covers: U32  # the rows of the nodes that have candidates: two levels, one in each half
    cover_starts: U32  # by node
    covered_nodes: U32  # the nodes that have candidates


class BitsetShape(NamedTuple):
    item_count: int
    stride: int  # `items`, rounded up to whole vectors
    used_word_count: int
    word_count: int  # `used_words`, rounded up to whole vectors
    # Words in plane 0, which need no shift. Excludes the last word: the shifting loop always runs.
    unshifted_word_count: int


def _compute_word_capacity(row_count: int) -> int:
    word_count = min(max(tuning.MIN_BITSET_WORDS, tuning.BITSET_WORDS_PER_ROW * row_count), 2**26)
    return word_count // (2 * LANES) * 2 * LANES


def estimate_bitset_bytes(row_count: int) -> int:
    return 13 * _compute_word_capacity(row_count) + tuning.MAX_BITSET_ITEMS**2 // 8


def allocate_bitsets(row_count: int, node_count: int) -> Bitsets:
    word_count = _compute_word_capacity(row_count)
    return Bitsets(
        allocate_padded(word_count + tuning.MAX_BITSET_ITEMS),
        allocate_padded(word_count),
        allocate_padded(word_count // LANES),
        np.empty(PLANE_COUNT, np.int64),
        allocate_padded(3 * word_count // LANES),
        np.empty(tuning.MAX_BITSET_ITEMS**2 // LANES, np.uint16),
        allocate_padded(word_count),
        allocate_padded(node_count),
        allocate_padded(node_count),
    )


@inline_kernel
def fits_in_buffers(shape: BitsetShape, bitsets: Bitsets) -> bool:
    return (
        shape.item_count <= tuning.MAX_BITSET_ITEMS
        and shape.stride * shape.word_count <= len(bitsets.by_item) - LANES
    )


@inline_kernel
def get_level_capacity(bitsets: Bitsets) -> int:
    """Return the number of words available for one level's covers."""
    return (len(bitsets.covers) - LANES) >> 1


@inline_kernel
def round_up_to_vectors(length: int) -> int:
    return (length + LANES - 1) // LANES * LANES


@inline_kernel
def clear_words(words: U32, word_count: int) -> None:
    for word in range(0, word_count, LANES):
        store(words, word, splat(0))


@inline_kernel
def plan_planes(
    rows: WeightedRows, row_count: int, item_count: int, bitsets: Bitsets
) -> BitsetShape:
    """Assign a range of words to each plane in `plane_cursors`, and return the bitsets' shape.

    Rows of fewer than two items cannot contain a candidate, and get no bits.
    """
    cursors = bitsets.plane_cursors
    plane_zero_bits = 0
    weight_bits = 1
    for plane in range(PLANE_COUNT):
        cursors[plane] = 0
    for row in range(row_count):
        # Branch-free: row lengths are unpredictable.
        weight = np.int64(rows.weights[row]) * (rows.starts[row + 1] - rows.starts[row] >= 2)
        plane_zero_bits += weight & 1
        weight_bits |= weight
        weight &= ~1
        while weight:
            cursors[ix(count_trailing_zeros(weight))] += 1
            weight &= weight - 1
    cursors[0] = plane_zero_bits
    plane = word_count = 0
    while weight_bits >> plane:
        bit_count = cursors[plane]
        cursors[plane] = word_count * 32
        word_count += (bit_count + 31) >> 5
        plane += 1
    for unused_plane in range(plane, PLANE_COUNT):
        cursors[unused_plane] = word_count * 32
    unshifted_words = max(plane_zero_bits - 1, 0) >> 5 if should_accumulate_popcounts() else 0
    return BitsetShape(
        item_count,
        round_up_to_vectors(item_count),
        word_count,
        round_up_to_vectors(max(word_count, 1)),
        unshifted_words,
    )


@inline_kernel
def allocate_bit(plane: int, bitsets: Bitsets) -> int:
    """Return the next free bit position in `plane`."""
    position = bitsets.plane_cursors[ix(plane)]
    bitsets.plane_cursors[ix(plane)] += 1
    bitsets.planes[ix(position >> 5)] = plane
    return position


@inline_kernel
def set_bits(
    rows: WeightedRows, row_count: int, shape: BitsetShape, bitsets: Bitsets, positions: U32
) -> None:
    """Fill `bitsets.by_word` from `rows`. `positions` is scratch, one word for each occurrence.

    To avoid a branch, a row with no bit in plane 0 sets one in an unused word after the last.
    """
    clear_words(bitsets.planes, shape.word_count)
    clear_words(bitsets.by_word, shape.used_word_count * shape.stride)
    plane_zero_bits = 0
    overflow_position = shape.used_word_count * 32
    for row in range(row_count):
        start = np.int64(rows.starts[row])
        end = np.int64(rows.starts[row + 1])
        weight = np.int64(rows.weights[row]) * (end - start >= 2)
        position = splat(plane_zero_bits if weight & 1 else overflow_position)
        plane_zero_bits += weight & 1
        store(positions, start, position)
        for offset in range(start + LANES, end, LANES):
            store(positions, offset, position)
        weight &= ~1
        while weight:
            plane_position = allocate_bit(count_trailing_zeros(weight), bitsets)
            weight &= weight - 1
            for offset in range(start, end):
                set_bit(bitsets, shape, plane_position, rows.items[ix(offset)])
    for offset in range(rows.starts[row_count]):
        set_bit(bitsets, shape, positions[offset], rows.items[offset])


@inline_kernel
def set_bit(bitsets: Bitsets, shape: BitsetShape, position: int, rank: int) -> None:
    bitsets.by_word[ix((position >> 5) * shape.stride + rank)] |= 1 << (position & 31)


@inline_kernel
def transpose_bitsets(shape: BitsetShape, bitsets: Bitsets) -> None:
    """Copy `by_word` [word, rank] to `by_item` [rank, word]."""
    clear_words(bitsets.by_item, shape.item_count * shape.word_count)
    for rank in range(shape.item_count):
        for word in range(shape.used_word_count):
            bits = bitsets.by_word[ix(word * shape.stride + rank)]
            bitsets.by_item[ix(rank * shape.word_count + word)] = bits


@inline_kernel
def intersect_with_ranks(bitsets: Bitsets, entry: int, first_rank: int) -> Any:
    """Return `nonzero_words[entry]` ANDed with the same word of 16 ranks from `first_rank`."""
    rank_words = load(bitsets.by_word, bitsets.nonzero_words[ix(entry + 1)] + first_rank)
    return rank_words & splat(bitsets.nonzero_words[ix(entry)])


@inline_kernel
def count_pairs(
    trie: Trie, node: int, config: SearchConfig, shape: BitsetShape, bitsets: Bitsets, end: int
) -> int:
    """Count the node's item with each rank that may extend it, 16 ranks at a time.

    The frequent ones are written from `end` as the node's candidates. Returns the new end.
    """
    rank = np.int64(trie.item[node])
    nonzero_end = 0
    unshifted_end = 0
    min_rank = 0 if checks_earlier_items(config) else rank + 1
    for word in range(shape.used_word_count):
        bits = bitsets.by_word[ix(word * shape.stride + rank)]
        bitsets.nonzero_words[ix(nonzero_end)] = bits
        bitsets.nonzero_words[ix(nonzero_end + 1)] = word * shape.stride
        bitsets.nonzero_words[ix(nonzero_end + 2)] = bitsets.planes[word]
        # Branch-free compaction: a zero word is overwritten by the next one.
        nonzero_end += 3 * (bits != 0)
        unshifted_end = nonzero_end if word < shape.unshifted_word_count else unshifted_end
    for first_rank in range(min_rank // LANES * LANES, shape.item_count, LANES):
        counts = splat(0)
        entry = 0
        while entry < unshifted_end:
            accumulator = splat(0)
            block_end = min(entry + 3 * MAX_ACCUMULATED_VECTORS, unshifted_end)
            while entry < block_end:
                accumulator = accumulate_popcounts(
                    accumulator, intersect_with_ranks(bitsets, entry, first_rank)
                )
                entry += 3
            counts = counts + reduce_popcounts(accumulator)
        while entry < nonzero_end:
            plane = splat(bitsets.nonzero_words[ix(entry + 2)])
            counts = counts + (
                popcount_lanes(intersect_with_ranks(bitsets, entry, first_rank)) << plane
            )
            entry += 3
        other_ranks = splat(first_rank) + get_lane_indices()
        frequent_mask = (counts >= splat(config.min_count)) & mask_first_lanes(
            shape.item_count - first_rank
        )
        frequent_mask &= (other_ranks >= splat(min_rank)) & (other_ranks != splat(rank))
        bitsets.pair_masks[ix((rank * shape.stride + first_rank) >> 4)] = frequent_mask
        compress_store(trie.item, end, other_ranks, frequent_mask)
        compress_store(trie.count, end, counts, frequent_mask)
        store(trie.parent, end, splat(node))
        end += popcount(frequent_mask)
    return end


@inline_kernel
def set_root_cover(shape: BitsetShape, bitsets: Bitsets) -> None:
    bitsets.cover_starts[ROOT] = 0
    for word in range(0, shape.word_count, LANES):
        store(bitsets.covers, word, splat(-1))


@inline_kernel
def compute_parent_covers(
    trie: Trie, level: NodeRange, depth: int, shape: BitsetShape, bitsets: Bitsets
) -> int:
    """Compute the covers (row bitsets) of the nodes at `depth` with candidates in `level`.

    No other node is visited (Borgelt's recursion pruning). Returns their number, or FULL.
    """
    parent_count = 0
    previous_parent = -1
    for candidate in range(level.start, level.end):
        parent = np.int64(trie.parent[ix(candidate)])
        bitsets.covered_nodes[ix(parent_count)] = parent
        # Branch-free deduplication: siblings are adjacent.
        parent_count += parent != previous_parent
        previous_parent = parent
    if parent_count * shape.word_count > get_level_capacity(bitsets):
        return FULL
    for i in range(parent_count):
        node = bitsets.covered_nodes[i]
        start = (depth & 1) * get_level_capacity(bitsets) + i * shape.word_count
        parent_start = bitsets.cover_starts[trie.parent[node]]
        item_start = trie.item[node] * shape.word_count
        bitsets.cover_starts[node] = start
        for word in range(0, shape.word_count, LANES):
            rows = load(bitsets.covers, parent_start + word) & load(
                bitsets.by_item, item_start + word
            )
            store(bitsets.covers, start + word, rows)
    return parent_count


@inline_kernel
def count_with_item(bitsets: Bitsets, cover_start: int, rank: int, shape: BitsetShape) -> int:
    """Return the total weight of the rows in the cover at `cover_start` that contain `rank`."""
    counts = splat(0)
    word = 0
    item_start = rank * shape.word_count
    unshifted_words = shape.unshifted_word_count & -LANES
    while word < unshifted_words:
        accumulator = splat(0)
        block_end = min(word + LANES * MAX_ACCUMULATED_VECTORS, unshifted_words)
        while word < block_end:
            rows = load(bitsets.covers, cover_start + word) & load(
                bitsets.by_item, item_start + word
            )
            accumulator = accumulate_popcounts(accumulator, rows)
            word += LANES
        counts = counts + reduce_popcounts(accumulator)
    while True:
        rows = load(bitsets.covers, cover_start + word) & load(bitsets.by_item, item_start + word)
        counts = counts + (popcount_lanes(rows) << load(bitsets.planes, word))
        word += LANES
        if word >= shape.word_count:
            return sum_lanes(counts)


@inline_kernel
def count_level(trie: Trie, level: NodeRange, shape: BitsetShape, bitsets: Bitsets) -> None:
    """Set `trie.count` for each candidate in `level`."""
    for candidate in range(level.start, level.end):
        cover_start = bitsets.cover_starts[trie.parent[ix(candidate)]]
        rank = trie.item[ix(candidate)]
        trie.count[ix(candidate)] = count_with_item(bitsets, cover_start, rank, shape)
