"""Generates a scan's candidates: the engine's join, a pair count array, and subset pruning."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.engine.search_config import SearchConfig, checks_earlier_items
from miner.engine.targets.closed import flag_parents
from miner.engine.targets.criteria import TargetCriteria
from miner.engine.targets.witnesses import has_prefix_witnesses
from miner.engine.trie import (
    FULL,
    ROOT,
    SKIPPED,
    NodeRange,
    Trie,
    join_siblings,
    keep_frequent,
    prune_by_pairs,
)
from miner.engine.weighted_rows import WeightedRows
from miner.runtime.array_types import U32
from miner.runtime.jit import inline_kernel, ix, kernel
from miner.scan.routing import find_lower_bound


class PairCounts(NamedTuple):
    counts: U32  # the upper triangle, in row-major order
    masks: NDArray[np.uint16]  # of the frequent pairs, as `prune_by_pairs` takes them
    item_count: int
    stride: int


def estimate_pair_bytes(item_count: int) -> int:
    return 2 * item_count**2 + item_count**2 // 8


def allocate_pair_counts(item_count: int) -> PairCounts:
    stride = item_count // 16 + 1
    counts = np.zeros(item_count * (item_count - 1) // 2, np.uint32)
    return PairCounts(counts, np.zeros(item_count * stride, np.uint16), item_count, stride)


@inline_kernel
def get_pair_row_offset(pairs: PairCounts, earlier: int) -> int:
    """Return the offset that, added to a later rank, gives the pair's index in `pairs.counts`."""
    return earlier * (2 * pairs.item_count - earlier - 3) // 2 - 1


@kernel
def count_pairs(rows: WeightedRows, row_ids: U32, pairs: PairCounts, max_work: int) -> int:
    """Count the pairs in the rows `row_ids` (uint32) until `max_work`; return the rows done."""
    done_count = work = 0
    while done_count < len(row_ids) and work < max_work:
        row_id = row_ids[done_count]
        row = rows.items[rows.starts[row_id] : rows.starts[row_id + 1]]
        for i in range(len(row) - 1):
            start = get_pair_row_offset(pairs, np.int64(row[i]))
            for later in row[i + 1 :]:
                pairs.counts[ix(start + later)] += rows.weights[row_id]
        done_count += 1
        work = work + len(row) ** 2 // 8 + 1
    return done_count


@kernel
def mask_frequent_pairs(pairs: PairCounts, min_count: int) -> None:
    """Set the bits of each frequent pair in `pairs.masks`, in both directions."""
    for earlier in range(pairs.item_count):
        start = get_pair_row_offset(pairs, earlier)
        for later in range(earlier + 1, pairs.item_count):
            if pairs.counts[ix(start + later)] >= min_count:
                pairs.masks[earlier * pairs.stride + (later >> 4)] |= 1 << (later & 15)
                pairs.masks[later * pairs.stride + (earlier >> 4)] |= 1 << (earlier & 15)


@kernel
def look_up_pairs(trie: Trie, start: int, end: int, pairs: PairCounts) -> None:
    """Copy the counts of the pair candidates `start:end` from `pairs` to the trie."""
    for candidate in range(start, end):
        rank = np.int64(trie.item[candidate])
        parent_rank = np.int64(trie.item[trie.parent[candidate]])
        trie.count[candidate] = pairs.counts[
            get_pair_row_offset(pairs, min(rank, parent_rank)) + max(rank, parent_rank)
        ]


@inline_kernel
def find_child(trie: Trie, node: int, item: int) -> int:
    """Return the child of `node` with `item`, or -1."""
    end = np.int64(trie.child_end[ix(node)])
    child = find_lower_bound(trie.item, np.int64(trie.first_child[ix(node)]), end, item)
    return child if child < end and trie.item[ix(child)] == item else -1


@inline_kernel
def is_perfect_extension(trie: Trie, node: int, item: int) -> bool:
    while node != ROOT:
        parent = np.int64(trie.parent[node])
        for i in range(np.int64(trie.perfect_count[node]) - trie.perfect_count[parent]):
            if trie.extensions[trie.extension_end[node] - 1 - i] == item:
                return True
        node = parent
    return False


@inline_kernel
def find_stems(trie: Trie, node: int, config: SearchConfig, path: U32, stems: U32) -> int:
    """Write to `stems` the nodes for the itemset of `node` without one item, except the last.

    Each frequent subset of a candidate of `node` is a child of one of these. Returns their number,
    or -1 if a missing stem proves that all candidates of `node` are infrequent.
    """
    # In an incomplete trie, a stem may have been absorbed as a perfect extension or skipped.
    is_trie_complete = (
        config.min_size == 1 and not checks_earlier_items(config) and not config.absorbs_perfect
    )
    depth = stem_count = 0
    while node != ROOT:
        path[depth] = node
        node = np.int64(trie.parent[ix(node)])
        depth += 1
    for dropped_index in range(1, depth):
        stem = np.int64(trie.parent[path[dropped_index]])
        for i in range(dropped_index - 1, -1, -1):
            stem = find_child(trie, stem, trie.item[path[i]])
            if stem < 0:
                break
        if stem < 0 and is_trie_complete:
            return -1
        if stem >= 0 and not trie.state[ix(stem)] & SKIPPED:
            stems[stem_count] = stem
            stem_count += 1
    return stem_count


@inline_kernel
def prune_by_subsets(
    trie: Trie, start: int, end: int, config: SearchConfig, path: U32, stems: U32
) -> int:
    """Drop the candidates with a subset that is known to be infrequent; return the new end."""
    new_end = start
    cached_parent = -1
    stem_count = 0
    for candidate in range(start, end):
        item = trie.item[ix(candidate)]
        parent = np.int64(trie.parent[ix(candidate)])
        if parent != cached_parent:
            cached_parent = parent
            stem_count = find_stems(trie, parent, config, path, stems)
        if stem_count < 0:
            continue
        for i in range(stem_count if item > trie.item[parent] else 0):
            stem = np.int64(stems[i])
            if find_child(trie, stem, item) < 0 and not is_perfect_extension(trie, stem, item):
                break
        else:
            trie.item[ix(new_end)] = item
            trie.parent[ix(new_end)] = parent
            new_end += 1
    return new_end


@kernel
def generate_candidates(
    trie: Trie, nodes: NodeRange, end: int, config: SearchConfig, pairs: PairCounts, scratch: U32
) -> tuple[int, int]:
    """Write the candidates of `nodes` from `end`. `scratch` is uint32 [2, max depth].

    Returns the end before and after pruning, or FULL twice.
    """
    first_sibling = np.int64(trie.first_child[trie.parent[nodes.start]])
    joined_end = join_siblings(trie, first_sibling, nodes, end, config)
    if joined_end == FULL:
        return FULL, FULL
    pruned_end = prune_by_pairs(trie, NodeRange(end, joined_end), pairs.masks, pairs.stride).end
    pruned_end = prune_by_subsets(trie, end, pruned_end, config, scratch[0], scratch[1])
    for candidate in range(end, pruned_end):
        trie.count[ix(candidate)] = 0
    return joined_end, pruned_end


@kernel
def prune_non_generators(trie: Trie, candidates: NodeRange, criteria: TargetCriteria) -> None:
    """Zero the count of each candidate that is not a generator."""
    config, prefix_class, witnesses, _, itemset = criteria
    for candidate in range(candidates.start, candidates.end):
        size = np.int64(trie.size[trie.parent[candidate]]) + 1
        node = candidate
        if trie.count[candidate] >= config.min_count:
            for i in range(size - 1, len(prefix_class.prefix) - 1, -1):
                itemset[i] = prefix_class.items[trie.item[node]]
                node = np.int64(trie.parent[node])
            trie.count[candidate] *= has_prefix_witnesses(witnesses, itemset[:size], size - 1)


@kernel
def keep_level(
    trie: Trie, level: NodeRange, config: SearchConfig, extension_count: int
) -> tuple[int, int]:
    """Keep the frequent candidates. Return their end and the updated `extension_count`."""
    if checks_earlier_items(config):
        # Subset pruning looks up the check-only nodes, so they are kept.
        flag_parents(trie, level, config, drops_unused=False)
    frequent, extension_count = keep_frequent(trie, level, config, extension_count)
    return frequent.end, extension_count
