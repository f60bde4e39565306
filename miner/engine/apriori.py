"""Apriori's level loop: count the candidates, keep the frequent, join siblings, prune.

An itemset is a path in the trie, and its siblings differ from it only in the last item. With the
transactions abc, abc, abd, ac, ad and bd, and a minimum count of 2:

            pairs                             triples
    count   ab:3 ac:3 ad:2 bc:2 bd:2 cd:0     abc:2 abd:1
    keep    ab ac ad bc bd                    abc
    join    abc abd acd bcd                   nothing, as abc has no sibling
    prune   abc abd, as cd is not frequent
"""

import numpy as np

from miner.engine.bitsets import (
    Bitsets,
    BitsetShape,
    compute_parent_covers,
    count_level,
    set_root_cover,
)
from miner.engine.output.search_stats import record_candidates, record_visits
from miner.engine.scheduling.cost_model import (
    WorkBudget,
    estimate_level_work,
    is_over_budget,
    should_keep_pruning,
)
from miner.engine.targets.criteria import TargetCriteria
from miner.engine.targets.hooks import apply_subtree_pruning, apply_target_filters
from miner.engine.trie import FULL, NodeRange, Trie, join_siblings, keep_frequent, prune_by_pairs
from miner.runtime.jit import inline_kernel


@inline_kernel
def grow_levels(
    trie: Trie,
    pairs: NodeRange,
    criteria: TargetCriteria,
    shape: BitsetShape,
    bitsets: Bitsets,
    budget: WorkBudget,
) -> tuple[int, int]:
    """Grow the trie from its counted `pairs` to the last level.

    Returns the trie's end, or FULL if it exceeded its capacity or `budget`, and the work done.
    """
    config = criteria.config
    level = pairs
    # Numba would compile each callee a second time for an integer literal.
    depth = np.int64(1)  # of the level's parents
    extension_count = np.int64(0)
    work = np.int64(0)
    is_pruning = True
    set_root_cover(shape, bitsets)
    while level.start < level.end:
        size = len(criteria.prefix_class.prefix) + depth + 1

        # Count the candidates, each within the rows of its parent.
        parent_count = compute_parent_covers(trie, level, depth, shape, bitsets)
        work += estimate_level_work(level, shape)
        if parent_count == FULL or is_over_budget(budget, work, trie, level, extension_count):
            return FULL, work
        if depth > 1:  # Pairs are already counted.
            count_level(trie, level, shape, bitsets)
        record_visits(budget.stats, size, level, parent_count)

        # Keep the frequent candidates.
        apply_target_filters(trie, level, criteria, shape, bitsets)
        frequent, extension_count = keep_frequent(trie, level, config, extension_count)
        apply_subtree_pruning(trie, frequent, depth, config, shape, bitsets)

        # Join siblings into the next level's candidates.
        end = join_siblings(trie, frequent.start, frequent, frequent.end, config)
        if end == FULL:
            return FULL, work
        level = joined = NodeRange(frequent.end, end)

        # Prune those that end in an infrequent pair.
        if is_pruning:
            level = prune_by_pairs(trie, joined, bitsets.pair_masks, shape.stride >> 4)
            is_pruning = should_keep_pruning(joined, level)
        record_candidates(budget.stats, size + 1, joined, level)
        depth += 1
    return level.end, work
