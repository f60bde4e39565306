"""The Apriori trie in flat arrays, and the inline kernels that add a level to it.

Levels are consecutive, and siblings are adjacent and in rank order. Each function loops over a full
level and avoids data-dependent branches, using arithmetic on flags instead: mispredictions cost
more than counting does.
"""

from typing import NamedTuple

import numpy as np

from miner.engine.projected_database import PrefixClass
from miner.engine.search_config import GENERATORS, SearchConfig, checks_earlier_items
from miner.runtime.array_types import U32
from miner.runtime.jit import inline_kernel, ix
from miner.runtime.simd import (
    LANES,
    allocate_padded,
    compress_store,
    load,
    mask_first_lanes,
    mask_lanes,
    popcount,
    splat,
    store,
)

ROOT = 0
FULL = -1  # returned instead of a position when the trie's capacity is exceeded

# Flags in `Trie.state`.
SKIPPED = 1  # check-only, or its subtree contains no result
NOT_CLOSED = 2
NOT_MAXIMAL = 4
ALL_FREQUENT = 8  # with any of its later siblings; only until the node is opened
# A candidate's `state` holds its parent's count instead of flags. This bit drops the candidate.
DROPPED_CANDIDATE = 1 << 31


class Trie(NamedTuple):
    """Parallel arrays, indexed by node. The root represents the prefix of the prefix class."""

    item: U32  # a rank
    parent: U32
    count: U32
    size: U32  # of the itemset, without perfect extensions
    state: U32
    first_child: U32
    child_end: U32
    perfect_count: U32  # the number of perfect extensions, those of ancestors included
    extension_end: U32  # the node's own perfect extensions end here in `extensions`
    extensions: U32  # ranks
    extension_nodes: U32  # the node of each extension


class NodeRange(NamedTuple):
    """The nodes or candidates `start:end`, usually a level."""

    start: int
    end: int


def allocate_trie(node_count: int) -> Trie:
    return Trie(*(allocate_padded(node_count + LANES) for _ in Trie._fields))


def estimate_trie_bytes(node_count: int) -> int:
    return 4 * len(Trie._fields) * node_count


@inline_kernel
def get_capacity(trie: Trie) -> int:
    return len(trie.item) - 2 * LANES


@inline_kernel
def set_root(trie: Trie, prefix_class: PrefixClass) -> None:
    trie.item[ROOT] = trie.parent[ROOT] = trie.state[ROOT] = 0
    trie.count[ROOT] = prefix_class.count
    trie.size[ROOT] = len(prefix_class.prefix)
    trie.perfect_count[ROOT] = len(prefix_class.perfect)


@inline_kernel
def open_node(trie: Trie, node: int, later_count: int, config: SearchConfig) -> bool:
    """Initialise a frequent node with `later_count` later siblings.

    Returns whether it needs candidates.
    """
    parent = trie.parent[node]
    size = np.int64(trie.size[parent]) + 1
    perfect_count = np.int64(trie.perfect_count[parent])
    trie.size[node] = size
    is_all_frequent = trie.state[node] == ALL_FREQUENT
    trie.perfect_count[node] = perfect_count + later_count * is_all_frequent
    is_skipped = size + perfect_count + later_count < config.min_size
    if checks_earlier_items(config):
        is_skipped |= (trie.state[node] | trie.state[parent]) & SKIPPED != 0
        is_skipped |= (trie.item[node] < trie.item[parent]) | (
            size + perfect_count > config.max_size
        )
    trie.state[node] = is_skipped
    return (
        (not is_skipped)
        & (not is_all_frequent)
        & (checks_earlier_items(config) | (size < config.max_size))
    )


@inline_kernel
def add_candidates(trie: Trie, node: int, sibling_start: int, sibling_end: int, end: int) -> int:
    """Write the items of the given siblings as candidates of `node`; return the new `end`."""
    i = 0
    while True:
        store(trie.item, end + i, load(trie.item, sibling_start + i))
        store(trie.parent, end + i, splat(node))
        i += LANES
        if i >= sibling_end - sibling_start:
            return end + sibling_end - sibling_start


@inline_kernel
def skip_check_only(trie: Trie, node: int, level_end: int) -> int:
    """Flag `node` and its later check-only siblings, up to 16, as SKIPPED; return how many."""
    parent = trie.parent[ix(node)]
    sibling_mask = (load(trie.parent, node) == splat(parent)) & mask_first_lanes(level_end - node)
    sibling_mask &= ~(load(trie.item, node) >= splat(trie.item[parent]))
    store(trie.state, node, load(trie.state, node) | mask_lanes(splat(SKIPPED), sibling_mask))
    store(trie.size, node, splat(0))
    store(trie.perfect_count, node, splat(0))
    return popcount(sibling_mask)


@inline_kernel
def join_siblings(
    trie: Trie, first_sibling: int, nodes: NodeRange, end: int, config: SearchConfig
) -> int:
    """Write the candidates of `nodes` from `end` on, and return where they end.

    `first_sibling` is that of the first node. Where earlier items matter, a node also gets its
    earlier siblings, as check-only candidates.
    """
    node = nodes.start
    while node < nodes.end:
        parent = trie.parent[ix(node)]
        first_sibling = first_sibling if trie.parent[ix(first_sibling)] == parent else node
        if checks_earlier_items(config) and trie.item[ix(node)] < trie.item[parent]:
            node += skip_check_only(trie, node, nodes.end)
            continue
        siblings_end = np.int64(trie.child_end[parent])
        if end + siblings_end - first_sibling > get_capacity(trie):
            return FULL
        if open_node(trie, ix(node), siblings_end - node - 1, config):
            if checks_earlier_items(config):
                end = add_candidates(trie, node, first_sibling, node, end)
            end = add_candidates(trie, node, node + 1, siblings_end, end)
        node += 1
    return end


@inline_kernel
def prune_by_pairs(
    trie: Trie, candidates: NodeRange, pair_masks: np.ndarray, stride: int
) -> NodeRange:
    """Drop the candidates whose last two items are not a frequent pair; return the rest.

    `pair_masks` (uint16) has a row of `stride` masks for each rank.
    """
    end = candidates.start
    for candidate in range(candidates.start, candidates.end):
        item = trie.item[ix(candidate)]
        parent = trie.parent[ix(candidate)]
        mask = pair_masks[ix(trie.item[parent] * stride + (item >> 4))]
        trie.item[ix(end)] = item
        trie.parent[ix(end)] = parent
        end += np.int64(mask >> (item & 15) & 1)
    return NodeRange(candidates.start, end)


@inline_kernel
def keep_frequent(
    trie: Trie, level: NodeRange, config: SearchConfig, extension_count: int
) -> tuple[NodeRange, int]:
    """Convert a level's counted candidates into nodes and perfect extensions.

    Returns the nodes and the updated `extension_count`.
    """
    level_start, level_end = level
    if not checks_earlier_items(config):  # Otherwise `flag_parents` has stored the counts.
        for candidate in range(level_start, level_end):
            trie.state[ix(candidate)] = trie.count[trie.parent[ix(candidate)]]
    # All bits or none, so that the loop needs no branch.
    absorb_mask = -np.int64(config.absorbs_perfect | (config.target == GENERATORS))
    record_mask = -np.int64(config.target != GENERATORS)
    end = level_start
    first_extension = extension_count
    for i in range(level_start, level_end, LANES):
        items = load(trie.item, i)
        parents = load(trie.parent, i)
        counts = load(trie.count, i)
        parent_counts = load(trie.state, i)
        valid_mask = mask_first_lanes(level_end - i)
        perfect_mask = (
            (counts == (parent_counts & splat(DROPPED_CANDIDATE - 1))) & valid_mask & absorb_mask
        )
        store(trie.state, i, splat(0))
        compress_store(trie.extensions, extension_count, items, perfect_mask)
        compress_store(trie.extension_nodes, extension_count, parents, perfect_mask)
        extension_count += popcount(perfect_mask & record_mask)
        keep_mask = (
            (counts >= splat(config.min_count))
            & valid_mask
            & ~(perfect_mask | (parent_counts >= splat(DROPPED_CANDIDATE)))
        )
        compress_store(trie.item, end, items, keep_mask)
        compress_store(trie.parent, end, parents, keep_mask)
        compress_store(trie.count, end, counts, keep_mask)
        end += popcount(keep_mask)
    for extension in range(first_extension, extension_count):
        trie.perfect_count[trie.extension_nodes[ix(extension)]] += 1
        trie.extension_end[trie.extension_nodes[ix(extension)]] = extension + 1
    for node in range(level_start, end):
        trie.child_end[trie.parent[ix(node)]] = node + 1
    return NodeRange(level_start, end), extension_count
