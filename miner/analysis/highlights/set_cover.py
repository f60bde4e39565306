"""Greedy set cover: each selected rule covers the most uncovered transactions of its target."""

from typing import NamedTuple

import numpy as np

from miner.association.subset_counts import index_transactions
from miner.data.transactions import Transactions
from miner.engine.item_index import (
    ItemIndex,
    find_rarest_without_bitset,
    intersect_item_bitsets,
    is_matching_row,
)
from miner.results.highlights import HighlightSelection
from miner.results.tables import RuleTable
from miner.runtime.array_types import I64, U32
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import inline_kernel, ix, kernel
from miner.runtime.simd import LANES, load, popcount_lanes, splat, store, sum_lanes

_WORDS_PER_CALL = 1 << 26


class CoverCandidates(NamedTuple):
    offsets: I64  # (rules + 1,), into `items`
    items: U32  # of both sides of each rule
    target_indices: I64  # by rule; dense, from 0
    gains: I64  # by rule, as last computed


@inline_kernel
def count_uncovered_rows(index: ItemIndex, itemset: U32, covered: U32, mark_covered: bool) -> int:
    """Count the rows that contain `itemset` and are not in the bitset `covered`.

    With `mark_covered`, also add them to `covered`.
    """
    rarest = find_rarest_without_bitset(index, itemset, -1)
    if rarest < 0:
        counts = splat(0)
        for word in range(0, index.word_count, LANES):
            matches = intersect_item_bitsets(index, itemset, -1, word)
            previous = load(covered, word)
            counts = counts + popcount_lanes((matches | previous) ^ previous)
            if mark_covered:
                store(covered, word, matches | previous)
        return sum_lanes(counts)
    count = 0
    for row in index.row_ids[index.row_id_starts[rarest] : index.row_id_starts[rarest + 1]]:
        word = ix(row >> 5)
        bit = 1 << (np.int64(row) & 31)
        if not covered[word] & bit and is_matching_row(index, np.int64(row), itemset, -1, rarest):
            count += 1
            if mark_covered:
                covered[word] |= bit
    return count


@inline_kernel
def compute_gain(
    index: ItemIndex, rules: CoverCandidates, rule: int, covered: U32, mark_covered: bool
) -> int:
    itemset = rules.items[rules.offsets[rule] : rules.offsets[rule + 1]]
    target_covered = covered[rules.target_indices[rule] * index.word_count :]
    return count_uncovered_rows(index, itemset, target_covered, mark_covered)


@kernel
def select_next_rule(index: ItemIndex, rules: CoverCandidates, covered: U32, cursor: I64) -> bool:
    """Resume the scan for the highest gain. At its end, mark that rule's rows and return True.

    `covered` (uint32) has one bitset per target. `cursor`, int64 (2,), has the next rule and the
    best so far. Gains never increase, so a rule is recounted only if its last gain beats the best.
    """
    gains = rules.gains
    work = 0
    # np.bool_ keeps Numba from compiling `compute_gain` once for each literal.
    while cursor[0] < len(gains) and work < _WORDS_PER_CALL:
        rule = cursor[0]
        best_rule = cursor[1]
        if best_rule < 0 or gains[rule] > gains[best_rule]:
            gains[rule] = compute_gain(index, rules, rule, covered, np.bool_(False))
            cursor[1] = rule if best_rule < 0 or gains[rule] > gains[best_rule] else best_rule
            work += index.word_count
        cursor[0] += 1
    if cursor[0] == len(gains):
        compute_gain(index, rules, cursor[1], covered, np.bool_(True))
    return cursor[0] == len(gains)


def select_covering_rules(
    transactions: Transactions, table: RuleTable, limit: int, context: ExecutionContext
) -> HighlightSelection:
    """Select up to `limit` rules. Ties go to the higher confidence, then to the shorter rule."""
    selected_rows: list[int] = []
    selected_gains: list[int] = []
    if not len(table):
        return HighlightSelection(selected_rows, [selected_gains])
    context.reserve(80 * len(table) + 24 * len(table.antecedents.values), "the highlights")
    order = np.lexsort(
        [table.antecedents.compute_lengths(), -table.compute_measures("confidence")[0]]
    )
    antecedents = table.antecedents[order]
    consequents = table.consequents.values[order]
    targets, target_indices = np.unique(consequents, return_inverse=True)
    rules = CoverCandidates(
        offsets=antecedents.offsets + np.arange(len(order) + 1),
        items=np.insert(antecedents.values, antecedents.offsets[1:], consequents).astype(np.uint32),
        target_indices=target_indices,
        gains=table.counts[order].astype(int),
    )
    index = index_transactions(transactions, table.item_ids, context)
    # Only the bitsets of the selected rules' targets are written to, so only they become resident.
    context.reserve(4 * index.word_count * min(len(targets), limit), "the highlights")
    covered = np.zeros(index.word_count * len(targets) + LANES, np.uint32)
    while len(selected_rows) < limit:
        cursor = np.array([0, -1])
        while not select_next_rule(index, rules, covered, cursor):
            context.raise_if_stopped()
        best_rule = cursor[1]
        gain = int(rules.gains[best_rule])
        if not gain:
            break
        context.raise_if_stopped()
        selected_rows.append(int(order[best_rule]))
        selected_gains.append(gain)
    return HighlightSelection(selected_rows, [selected_gains])
