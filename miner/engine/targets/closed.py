"""Flags the nodes that are not closed or not maximal, using the counts of their candidates.

An itemset is not closed if another item is in all of its transactions, and not maximal if it stays
frequent with another item. That item may come earlier in the order, so for these targets a node
also gets the earlier items as check-only candidates.
"""

import numpy as np

from miner.engine.projected_database import PrefixClass
from miner.engine.search_config import CLOSED, MAXIMAL, SearchConfig
from miner.engine.trie import (
    DROPPED_CANDIDATE,
    NOT_CLOSED,
    NOT_MAXIMAL,
    ROOT,
    SKIPPED,
    NodeRange,
    Trie,
    set_root,
)
from miner.runtime.jit import inline_kernel, ix
from miner.runtime.simd import LANES, load, mask_first_lanes, popcount, splat, store


@inline_kernel
def flag_root(trie: Trie, prefix_class: PrefixClass) -> None:
    """Initialise the root node and set its NOT_CLOSED and NOT_MAXIMAL flags."""
    set_root(trie, prefix_class)
    for count in prefix_class.counts:
        trie.state[ROOT] |= NOT_MAXIMAL | (NOT_CLOSED if count == prefix_class.count else 0)


@inline_kernel
def flag_parents(trie: Trie, level: NodeRange, config: SearchConfig, drops_unused: bool) -> None:
    """Set the NOT_CLOSED and NOT_MAXIMAL flags of the parents of the counted `level`.

    It also stores each parent's count in its candidates' `state`, for `keep_frequent`. With
    `drops_unused`, check-only children are dropped unless a searched child needs them as siblings.
    """
    i = level.start
    absorb_mask = -np.int64(config.absorbs_perfect)
    while i < level.end:
        parent = np.int64(trie.parent[ix(i)])
        first_child = i
        count = np.int64(trie.count[ix(parent)])
        item = splat(trie.item[ix(parent)])
        covered_mask = equal_mask = frequent_mask = searched_mask = 0
        while True:
            child_mask = (load(trie.parent, i) == splat(parent)) & mask_first_lanes(level.end - i)
            counts = load(trie.count, i)
            later_mask = load(trie.item, i) >= item
            perfect_mask = (counts == splat(count)) & child_mask
            keep_mask = (
                (counts >= splat(config.min_count)) & child_mask & ~(perfect_mask & absorb_mask)
            )
            covered_mask |= perfect_mask & ~later_mask
            equal_mask |= perfect_mask & ~absorb_mask
            frequent_mask |= keep_mask
            searched_mask |= keep_mask & later_mask
            i += popcount(child_mask)
            if child_mask != mask_first_lanes(LANES):
                break
        # An earlier item in all of a node's rows is in all rows of its descendants too.
        is_skipped = (covered_mask != 0) & (not config.has_hierarchy)
        # Flags are multiplied in, because branches on them would mispredict.
        trie.state[ix(parent)] = (
            is_skipped * SKIPPED
            | (equal_mask != 0) * NOT_CLOSED
            | (frequent_mask != 0) * NOT_MAXIMAL
        )
        child_state = splat(
            count | DROPPED_CANDIDATE * (drops_unused & (is_skipped | (searched_mask == 0)))
        )
        store(trie.state, first_child, child_state)
        for offset in range(first_child + LANES, i, LANES):
            store(trie.state, offset, child_state)


@inline_kernel
def get_disqualifying_flags(config: SearchConfig) -> int:
    if config.target == CLOSED:
        return SKIPPED | NOT_CLOSED
    return SKIPPED | NOT_MAXIMAL if config.target == MAXIMAL else SKIPPED
