"""Mines the branches of a projected database, each in a separate trie.

A branch that exceeds its budget is returned unfinished. It becomes a new database, whose branches
any thread can take. That bounds the size of a trie and the duration of a kernel call.
"""

from typing import NamedTuple

import numpy as np

from miner.engine.apriori import grow_levels
from miner.engine.bitsets import BitsetShape
from miner.engine.first_levels import build_bitsets, start_subtrees
from miner.engine.item_index import ItemIndex
from miner.engine.output.records import ThreadOutput, estimate_record_words, write_records
from miner.engine.output.search_stats import record_pairs, record_projection
from miner.engine.projected_database import PrefixClass, ProjectedDatabase
from miner.engine.projection import has_pairs, merge_branch, project_branch, recode_branch
from miner.engine.scheduling import tuning
from miner.engine.scheduling.cost_model import (
    WorkBudget,
    compute_branch_budget,
    estimate_projection_work,
)
from miner.engine.scheduling.tuning import SearchLimits
from miner.engine.search_config import SearchConfig, checks_earlier_items
from miner.engine.targets.closed import flag_root
from miner.engine.targets.criteria import TargetCriteria
from miner.engine.targets.hierarchy_filter import AncestorIndex
from miner.engine.trie import FULL, ROOT, NodeRange
from miner.engine.workspace import SearchWorkspace
from miner.runtime.array_types import U32
from miner.runtime.jit import inline_kernel, kernel


class SearchSettings(NamedTuple):
    """The settings that all branches of a kernel call share."""

    config: SearchConfig
    witnesses: ItemIndex
    ancestor_index: AncestorIndex
    limits: SearchLimits


class CallResult(NamedTuple):
    """The progress of one `mine_branches` call. An unfinished branch is in `ProjectionBuffers`."""

    started_count: int  # the number of branches started
    word_count: int  # of records written
    unfinished_rank_end: int  # ranks below this remain in the last branch; 0 if it is finished
    row_count: int  # This and the following fields describe the unfinished branch.
    perfect_count: int
    item_count: int
    first_searched: int


@inline_kernel
def needs_bitsets(branch: PrefixClass, config: SearchConfig) -> bool:
    return len(branch.items) > 1 and has_pairs(len(branch.prefix), config)


@inline_kernel
def mine_branch(
    branch: PrefixClass,
    row_count: int,
    settings: SearchSettings,
    workspace: SearchWorkspace,
    output: ThreadOutput,
    word_count: int,
) -> tuple[int, int, int]:
    """Mine one projected branch, and write its records to `output` from word `word_count`.

    Returns the new word count, the work done, and `CallResult.unfinished_rank_end`.
    """
    config, witnesses, ancestor_index, limits = settings
    projection, trie, bitsets = workspace
    item_count = len(branch.items)
    max_words = word_count + limits.branch_words
    flag_root(trie, branch)
    word_count = write_records(trie, NodeRange(ROOT, ROOT + 1), branch, config, output, word_count)
    trie.state[ROOT] = 0
    min_itemset_size = (
        len(branch.prefix) + 1 + (len(branch.perfect) if checks_earlier_items(config) else 0)
    )
    if item_count == branch.first_searched or min_itemset_size > config.max_size:
        return word_count, 0, 0

    shape = BitsetShape(0, 0, 0, 0, 0)
    setup_work = 0
    split_work = tuning.SPLIT_WORK
    if needs_bitsets(branch, config):
        recode_branch(projection, row_count, item_count)
        shape, setup_work, split_work = build_bitsets(
            branch, row_count, config, projection, bitsets, limits
        )
        if setup_work == FULL:
            return word_count, 0, item_count

    rank_end = item_count
    work = 0
    max_work = compute_branch_budget(limits, split_work)
    criteria = TargetCriteria(config, branch, witnesses, ancestor_index, projection.prefix)
    budget = WorkBudget(tuning.GROUP_OVERRUN * max_work, output.stats)
    while rank_end > branch.first_searched:
        if work > max_work:
            return word_count, setup_work + work, rank_end
        group, pairs = start_subtrees(trie, branch, rank_end, config, shape, bitsets)
        end, added_work = grow_levels(trie, pairs, criteria, shape, bitsets, budget)
        work += added_work
        if end == FULL:
            return word_count, setup_work + work, rank_end
        descendants = NodeRange(pairs.start, end)
        needed_words = estimate_record_words(trie, group, config) + estimate_record_words(
            trie, descendants, config
        )
        if word_count + needed_words > max_words:
            return word_count, setup_work + work, rank_end
        word_count = write_records(trie, group, branch, config, output, word_count)
        word_count = write_records(trie, descendants, branch, config, output, word_count)
        node_count = group.end - group.start
        if shape.item_count:
            record_pairs(output.stats, branch, rank_end, node_count, config)
        rank_end -= node_count
    return word_count, setup_work + work, 0


@kernel
def _mine_branches(
    database: ProjectedDatabase,
    ranks: U32,
    settings: SearchSettings,
    workspace: SearchWorkspace,
    output: ThreadOutput,
) -> tuple[int, ...]:
    """Return the fields of `CallResult` for `ranks` (uint32, 1-D), as a plain tuple."""
    config, witnesses, ancestor_index, limits = settings
    parent = database.prefix_class
    started_count = work = 0
    word_count = np.int64(0)  # For a literal 0, Numba would compile `mine_branch` a second time.
    while (
        started_count < len(ranks) and work < limits.call_work and word_count < limits.branch_words
    ):
        rank = np.int64(ranks[started_count])
        started_count += 1
        if parent.counts[rank] < config.min_count:  # The threshold of a top-k search has risen.
            continue
        branch, row_count, is_viable = project_branch(
            database, rank, config, witnesses, ancestor_index, workspace.projection
        )
        work += estimate_projection_work(
            row_count, np.int64(workspace.projection.rows.starts[row_count])
        )
        record_projection(output.stats, parent, rank, branch, config)
        if is_viable:
            word_count, added_work, unfinished_rank_end = mine_branch(
                branch, row_count, settings, workspace, output, word_count
            )
            work += added_work
            if unfinished_rank_end:
                perfect_count = len(branch.perfect)
                item_count = len(branch.items)
                if not needs_bitsets(branch, config):  # Otherwise `mine_branch` has recoded it.
                    recode_branch(workspace.projection, row_count, item_count)
                row_count = merge_branch(workspace.projection, row_count, 1)
                return (
                    started_count,
                    word_count,
                    unfinished_rank_end,
                    row_count,
                    perfect_count,
                    item_count,
                    branch.first_searched,
                )
    return started_count, word_count, 0, 0, 0, 0, 0


def mine_branches(
    database: ProjectedDatabase,
    ranks: U32,
    settings: SearchSettings,
    workspace: SearchWorkspace,
    output: ThreadOutput,
) -> CallResult:
    """Mine the branches of `ranks` in order, until one must be split or a limit is reached."""
    return CallResult(*_mine_branches(database, ranks, settings, workspace, output))
