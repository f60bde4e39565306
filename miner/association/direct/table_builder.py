"""Conversion of a direct search's result to a rule table and a table of the rules' itemsets."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from miner.association.direct.common import DirectSearchResult, RuleBatch
from miner.association.fisher import allocate_p_value_cache, fill_p_values, get_log_factorials
from miner.association.generation import compute_bonferroni_level
from miner.data.ragged_array import RaggedArray, get_id_dtype
from miner.data.transactions import Transactions
from miner.parameters import MiningParameters
from miner.results.measures import RuleCounts
from miner.results.tables import ItemsetTable, RuleTable
from miner.runtime.array_types import F64, U32, BoolArray, IntegerArray
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.sorting import argsort_stable

_RULES_PER_CALL = 1 << 15
_BYTES_PER_RULE = 90
_BYTES_PER_ANTECEDENT_ITEM = 32


class DirectResultTables(NamedTuple):
    itemsets: ItemsetTable
    rules: RuleTable
    itemset_indices: U32  # by rule: its row in `itemsets`

    def apply_values(self, itemsets: ItemsetTable, mask: BoolArray) -> DirectResultTables:
        """Copy the value columns of `itemsets` to the rules, and keep the itemsets in `mask`."""
        value_columns = {
            name: column[self.itemset_indices]
            for name, column in itemsets.get_optional_columns().items()
        }
        rule_rows = np.flatnonzero(mask[self.itemset_indices])
        new_indices = np.cumsum(mask, dtype=np.uint32) - 1
        return DirectResultTables(
            itemsets=itemsets[np.flatnonzero(mask)],
            rules=replace(self.rules, **value_columns)[rule_rows],
            itemset_indices=new_indices[self.itemset_indices[rule_rows]],
        )


def _compute_p_values(
    transactions: Transactions, batch: RuleBatch, context: ExecutionContext
) -> F64:
    p_values = np.empty(len(batch.counts))
    log_factorials = get_log_factorials(len(transactions))

    def fill_slice(rows: slice) -> None:
        consequent_counts = transactions.item_counts[batch.consequents[rows]]
        counts = np.stack([batch.antecedent_counts[rows], consequent_counts, batch.counts[rows]])
        cache = allocate_p_value_cache()
        fill_p_values(cache, log_factorials, len(transactions), counts, p_values[rows])

    context.run_in_slices(len(p_values), _RULES_PER_CALL, fill_slice)
    return p_values


def _find_unique_rows(matrix: IntegerArray, label_count: int) -> tuple[IntegerArray, U32]:
    """Return the `index` and `inverse` arrays that `np.unique(matrix, axis=0)` would."""
    keys = np.zeros(len(matrix), np.int64)
    for column in matrix.T:
        if keys.max(initial=0) >= 2**62 // max(label_count, 1):
            keys = np.unique(keys, return_inverse=True)[1]  # Dense ranks prevent an overflow.
        keys *= label_count
        keys += column
    order = argsort_stable(keys)
    keys = keys[order]
    is_first = np.append(True, keys[1:] != keys[:-1])[: len(keys)]
    inverse = np.empty(len(matrix), np.uint32)
    inverse[order] = np.cumsum(is_first, dtype=np.uint32) - np.uint32(1)
    return order[is_first], inverse


def _stack_rows(matrices: list[IntegerArray], order: IntegerArray) -> RaggedArray:
    """Return the concatenated rows of `matrices`, permuted by `order`."""
    if len(matrices) == 1:
        width = matrices[0].shape[1]
        return RaggedArray(np.arange(0, width * len(order) + 1, width), matrices[0][order].ravel())
    lengths = np.repeat([matrix.shape[1] for matrix in matrices], list(map(len, matrices)))
    values = np.concatenate([matrix.ravel() for matrix in matrices])
    return RaggedArray(np.append(0, np.cumsum(lengths)), values)[order.astype(np.int64)]


def _concatenate(arrays: list[np.ndarray]) -> np.ndarray:
    """Concatenate `arrays`, without copying if there is only one."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _merge_by_size(batches: list[RuleBatch]) -> Iterator[RuleBatch]:
    """Yield one batch for each antecedent size, ascending. Without rules, yield an empty batch."""
    if not batches:
        empty = np.empty(0, np.uint32)
        yield RuleBatch(empty[:, None], empty, empty, empty, np.empty(0))
    for size in sorted({batch.antecedents.shape[1] for batch in batches}):
        group = [batch for batch in batches if batch.antecedents.shape[1] == size]
        yield RuleBatch(*(_concatenate(list(columns)) for columns in zip(*group, strict=True)))


def _collect_itemsets(
    batches: list[RuleBatch], label_indices: IntegerArray, label_count: int
) -> tuple[RaggedArray, U32, U32]:
    """Return the distinct itemsets in result order, their counts, and each rule's itemset index."""
    matrices: list[IntegerArray] = []
    counts: list[U32] = []
    itemset_indices: list[U32] = []
    for batch in batches:
        itemsets = np.column_stack(
            [label_indices[batch.antecedents], label_indices[batch.consequents]]
        )
        itemsets.sort(axis=1)
        unique_rows, inverse = _find_unique_rows(itemsets, label_count)
        itemset_indices.append(inverse + np.uint32(sum(map(len, counts))))
        matrices.append(itemsets[unique_rows])
        counts.append(batch.counts[unique_rows])
    order = argsort_stable(~_concatenate(counts))
    sorted_indices = np.empty(len(order), np.uint32)
    sorted_indices[order] = np.arange(len(order), dtype=np.uint32)
    return (
        _stack_rows(matrices, order),
        _concatenate(counts)[order],
        sorted_indices[_concatenate(itemset_indices)],
    )


def _argsort_by_lift(
    transaction_count: int,
    count_columns: tuple[U32, ...],
    itemset_indices: U32,
    consequents: U32,
    context: ExecutionContext,
) -> IntegerArray:
    """Return the rule order by descending lift.

    `count_columns` are the antecedent, consequent and joint counts. Ties are ordered by itemset
    and consequent, so that the result does not depend on thread scheduling.
    """
    order = argsort_stable(
        itemset_indices * (consequents.max(initial=0) + np.int64(1)) + consequents
    )
    keys = np.empty(len(order), np.int64)

    def fill_keys(rows: slice) -> None:
        counts = RuleCounts(transaction_count, *(column[order[rows]] for column in count_columns))
        keys[rows] = counts.compute_lift_sort_keys()

    context.run_in_slices(len(order), _RULES_PER_CALL, fill_keys)
    return order[argsort_stable(keys)]


def build_result_tables(
    transactions: Transactions,
    result: DirectSearchResult,
    parameters: MiningParameters,
    context: ExecutionContext,
) -> DirectResultTables:
    """Apply `max_p_value` to `result`, and return its sorted rules and their itemsets."""
    batches = list(_merge_by_size(result.batches))
    size_bytes = sum(
        _BYTES_PER_RULE * len(batch.counts) + _BYTES_PER_ANTECEDENT_ITEM * batch.antecedents.size
        for batch in batches
    )
    context.reserve(size_bytes, "the rules found")
    p_values = [_compute_p_values(transactions, batch, context) for batch in batches]
    if parameters.max_p_value:
        level = compute_bonferroni_level(parameters.max_p_value, result.test_count)
        masks = [column <= level for column in p_values]
        batches = [batch.select_rows(mask) for batch, mask in zip(batches, masks, strict=True)]
        p_values = [column[mask] for column, mask in zip(p_values, masks, strict=True)]

    is_used = np.zeros(transactions.item_count, bool)
    for batch in batches:
        is_used[batch.antecedents] = True
        is_used[batch.consequents] = True
    ids = np.flatnonzero(is_used).astype(np.uint32)
    label_indices = (np.cumsum(is_used) - 1).astype(get_id_dtype(len(ids)))
    items, itemset_counts, itemset_indices = _collect_itemsets(batches, label_indices, len(ids))
    context.raise_if_stopped()

    consequents = _concatenate([batch.consequents for batch in batches])
    counts = _concatenate([batch.counts for batch in batches])
    antecedent_counts = _concatenate([batch.antecedent_counts for batch in batches])
    improvements = _concatenate([batch.improvements for batch in batches])
    consequent_counts = transactions.item_counts.astype(np.uint32)[consequents]
    count_columns = (antecedent_counts, consequent_counts, counts)
    order = _argsort_by_lift(
        len(transactions), count_columns, itemset_indices, consequents, context
    )
    labels = transactions.labels.gather(ids)
    names = transactions.get_display_names(ids)
    antecedents = _stack_rows([label_indices[batch.antecedents] for batch in batches], order)
    # With `per_item`, both sides have one item, so they share one offset array.
    consequent_offsets = antecedents.offsets if parameters.per_item else np.arange(len(order) + 1)
    rules = RuleTable(
        len(transactions),
        labels,
        ids,
        antecedents,
        RaggedArray(consequent_offsets, label_indices[consequents[order]]),
        counts[order],
        antecedent_counts[order],
        consequent_counts[order],
        _concatenate(p_values)[order],
        improvements[order] if parameters.predict else np.broadcast_to(np.nan, len(order)),
        names=names,
    )
    itemsets = ItemsetTable(len(transactions), labels, ids, items, itemset_counts, names=names)
    return DirectResultTables(itemsets, rules, itemset_indices[order])
