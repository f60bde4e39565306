"""Estimates the work of each operation in CPU cycles, and decides which are profitable."""

from typing import NamedTuple

import numpy as np

from miner.engine.bitsets import BitsetShape
from miner.engine.projected_database import PrefixClass
from miner.engine.scheduling import tuning
from miner.engine.scheduling.tuning import SearchLimits
from miner.engine.trie import NodeRange, Trie, get_capacity
from miner.engine.weighted_rows import WeightedRows
from miner.runtime.array_types import I64
from miner.runtime.jit import inline_kernel
from miner.runtime.simd import LANES


class WorkBudget(NamedTuple):
    """The work limit for growing a trie, and the array that accumulates its statistics."""

    max_work: int
    stats: I64


@inline_kernel
def estimate_projection_work(row_count: int, occurrence_count: int) -> int:
    return (
        tuning.BRANCH_WORK + row_count * tuning.ROW_WORK + occurrence_count * tuning.OCCURRENCE_WORK
    )


@inline_kernel
def estimate_pair_work(branch: PrefixClass, occurrence_count: int, shape: BitsetShape) -> int:
    searched_item_count = shape.item_count - branch.first_searched
    partner_count = branch.first_searched + (
        searched_item_count if branch.first_searched else searched_item_count // 2
    )
    return (
        min(searched_item_count * shape.used_word_count, occurrence_count)
        * (partner_count // LANES + 1)
        * 2
    )


@inline_kernel
def estimate_level_work(level: NodeRange, shape: BitsetShape) -> int:
    work_per_candidate = tuning.CANDIDATE_WORK + shape.word_count // tuning.WORDS_PER_WORK
    return (level.end - level.start) * work_per_candidate


@inline_kernel
def estimate_split_work(rows: WeightedRows, row_count: int) -> int:
    """Estimate the work to build a database from `rows` and to project all its branches."""
    occurrence_count = np.int64(rows.starts[row_count])
    return tuning.SPLIT_WORK + occurrence_count * (
        tuning.ROW_WORK + tuning.OCCURRENCE_WORK * occurrence_count // max(row_count, 1) // 2
    )


@inline_kernel
def compute_branch_budget(limits: SearchLimits, split_work: int) -> int:
    """Return the work allowed before a split. It grows with the cost of that split."""
    return limits.branch_work * max(split_work // tuning.CHEAP_SPLIT_WORK, 1)


@inline_kernel
def is_over_budget(
    budget: WorkBudget, work: int, trie: Trie, level: NodeRange, extension_count: int
) -> bool:
    """Return whether the work limit or the trie's capacity for extensions is exceeded.

    Any candidate in `level` may become a perfect extension.
    """
    return work > budget.max_work or extension_count + level.end - level.start > get_capacity(trie)


@inline_kernel
def should_keep_pruning(joined: NodeRange, remaining: NodeRange) -> bool:
    return (
        joined.end - remaining.end
    ) * tuning.MAX_CANDIDATES_PER_PRUNED > joined.end - joined.start


@inline_kernel
def estimate_max_itemsets(branch: PrefixClass, min_count: int) -> float:
    """Return the Chernoff bound on the frequent itemsets of a branch with independent items."""
    min_bound = np.inf
    for squarings in range(5):
        bound = branch.count / min_count
        for _ in range(squarings):
            bound *= bound
        for count in branch.counts[branch.first_searched :]:
            support = count / branch.count
            for _ in range(squarings):
                support *= support
            bound *= 1 + support
        min_bound = min(min_bound, bound)
    return min_bound


@inline_kernel
def should_merge_rows(
    branch: PrefixClass, row_count: int, occurrence_count: int, min_count: int
) -> bool:
    """Return whether the rows are many and dense, and many candidates are expected."""
    return (
        row_count > tuning.MERGE_MIN_ROWS
        and occurrence_count * tuning.MERGE_MAX_SPARSITY > row_count * len(branch.items)
        and estimate_max_itemsets(branch, min_count) > tuning.MERGE_MIN_ITEMSETS
    )
