"""Conversion of rule records to a `RuleTable` sorted by descending lift."""

from typing import NamedTuple

import numpy as np

from miner.data.ragged_array import RaggedArray
from miner.engine.scheduling.tuning import PREFETCH_DISTANCE
from miner.results.measures import RuleCounts
from miner.results.tables import ItemsetTable, RuleTable
from miner.runtime.array_types import F64, I64, U32, IntegerArray
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import ix, kernel
from miner.runtime.simd import prefetch
from miner.runtime.sorting import argsort_stable

_RULES_PER_CALL = 1 << 13  # small enough to parallelize a small result


class UnsortedRules(NamedTuple):
    records: np.ndarray  # of `rule_enumeration.RULE_RECORD`
    positions: U32  # of each rule's consequent within its itemset, concatenated
    position_ends: I64  # (rules,), into `positions`


class SortedRuleArrays(NamedTuple):
    offsets: I64  # (2, rules + 1): into `antecedents` and `consequents`
    antecedents: IntegerArray
    consequents: IntegerArray
    counts: I64  # (3, rules): joint, antecedent and consequent counts
    measures: F64  # (2, rules): p-value and improvement


@kernel
def fill_side_offsets(order: I64, sizes: U32, offsets: I64) -> None:
    """Fill `offsets`, int64 (2, rules + 1), for the antecedents and consequents in `order`.

    `sizes` is uint32 (rules, 2): the itemset size and the consequent size.
    """
    for i, rule in enumerate(order):
        offsets[0, i + 1] = offsets[0, i] + sizes[ix(rule), 0] - sizes[ix(rule), 1]
        offsets[1, i + 1] = offsets[1, i] + sizes[ix(rule), 1]


@kernel
def write_rules(
    rules: UnsortedRules,
    order: I64,
    start: int,
    itemset_offsets: I64,
    items: IntegerArray,
    output: SortedRuleArrays,
) -> None:
    """Write up to `_RULES_PER_CALL` rows of `output` from `start`. Row i is rule `order[i]`."""
    last = len(order) - 1
    for i in range(start, min(start + _RULES_PER_CALL, len(order))):
        # One prefetch stage for each dependent load: the record, its offset, then its items.
        far_rule = order[min(i + 3 * PREFETCH_DISTANCE, last)]
        near_rule = order[min(i + PREFETCH_DISTANCE, last)]
        prefetch(rules.records, far_rule)
        prefetch(rules.position_ends, far_rule)
        middle_rule = order[min(i + 2 * PREFETCH_DISTANCE, last)]
        prefetch(itemset_offsets, rules.records[ix(middle_rule)].itemset_index)
        prefetch(items, itemset_offsets[rules.records[ix(near_rule)].itemset_index])
        prefetch(rules.positions, rules.position_ends[ix(near_rule)] - 1)

        record = rules.records[ix(order[i])]
        position_end = rules.position_ends[ix(order[i])]
        output.counts[0, i] = record.count
        output.counts[1, i] = record.antecedent_count
        output.counts[2, i] = record.consequent_count
        output.measures[0, i] = record.p_value
        output.measures[1, i] = record.improvement
        itemset = items[itemset_offsets[record.itemset_index] :]
        positions = rules.positions[position_end - record.consequent_size : position_end]
        if len(positions) == 1:
            # The common case is branch-free: the comparison skips the consequent's position.
            for j in range(np.int64(record.size) - 1):
                item = itemset[ix(j + (j >= positions[0]))]
                output.antecedents[ix(output.offsets[0, i] + j)] = item
            output.consequents[ix(output.offsets[1, i])] = itemset[positions[0]]
            continue
        skipped = 0
        for j in range(np.int64(record.size) - len(positions)):
            while skipped < len(positions) and positions[ix(skipped)] <= j + skipped:
                skipped += 1
            output.antecedents[ix(output.offsets[0, i] + j)] = itemset[ix(j + skipped)]
        for k, position in enumerate(positions):
            output.consequents[ix(output.offsets[1, i] + k)] = itemset[position]


def build_sorted_table(
    records: np.ndarray,
    consequent_positions: U32,
    itemsets: ItemsetTable,
    context: ExecutionContext,
) -> RuleTable:
    """Return the rules in `records`, which refer to `itemsets`, by descending lift."""
    rule_count = len(records)
    items = itemsets.items
    counts = RuleCounts(
        itemsets.transaction_count,
        records["antecedent_count"],
        records["consequent_count"],
        records["count"],
    )
    order = argsort_stable(counts.compute_lift_sort_keys())
    offsets = np.zeros((2, rule_count + 1), np.int64)
    fill_side_offsets(
        order, np.column_stack([records["size"], records["consequent_size"]]), offsets
    )

    context.reserve(4 * int(offsets[:, -1].sum()), "the rules found")
    output = SortedRuleArrays(
        offsets=offsets,
        antecedents=np.empty(offsets[0, -1], items.values.dtype),
        consequents=np.empty(offsets[1, -1], items.values.dtype),
        counts=np.empty((3, rule_count), np.int64),
        measures=np.empty((2, rule_count)),
    )
    position_ends = np.cumsum(records["consequent_size"], dtype=np.int64)
    rules = UnsortedRules(records, consequent_positions, position_ends)
    chunk_starts = range(0, rule_count, _RULES_PER_CALL)

    def write_chunk(chunk_index: int) -> None:
        write_rules(rules, order, chunk_starts[chunk_index], items.offsets, items.values, output)

    context.pool.run_indexed(write_chunk, len(chunk_starts))
    itemset_rows = slice(0) if itemsets.values is None else records["itemset_index"][order]
    value_columns = {
        name: column[itemset_rows] for name, column in itemsets.get_optional_columns().items()
    }
    sides = (
        RaggedArray(offsets[0], output.antecedents),
        RaggedArray(offsets[1], output.consequents),
    )
    return RuleTable(
        itemsets.transaction_count,
        itemsets.labels,
        itemsets.item_ids,
        *sides,
        *output.counts,
        *output.measures,
        names=itemsets.names,
        **value_columns,
    )
