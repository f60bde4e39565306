"""Comparison of the itemsets and rules that are frequent in a selection or in its baseline."""

from typing import Any

import numpy as np

from miner.analysis.changes import significance
from miner.analysis.changes.support_counter import (
    SupportCounter,
    choose_slice_size,
    compute_unions,
    find_missing_rows,
)
from miner.association.fisher import get_log_factorials
from miner.association.subset_counts import MAX_ENUMERATED_SIZE
from miner.data.hierarchy import GroupedTransactions
from miner.data.ragged_array import RaggedArray, get_id_dtype
from miner.errors import InvalidParametersError
from miner.results.changes import Changes, ItemsetChangeTable, RuleChangeTable
from miner.results.mining_result import MiningResult
from miner.results.tables import ResultTable, RuleTable
from miner.runtime.array_types import F64, I64
from miner.runtime.execution_context import ExecutionContext

_RULES_PER_SLICE = 1 << 20
_BYTES_PER_RULE = 100


def _compute_mean_basket_size(itemsets: MiningResult) -> float | None:
    """Return the mean number of items per transaction, regardless of the levels mined."""
    transactions = itemsets.transactions
    if isinstance(transactions, GroupedTransactions):
        transactions = transactions.source
    return transactions.occurrence_count / len(transactions) if len(transactions) else None


def _get_count_columns(rules: RuleTable) -> list[Any]:
    return [rules.counts, rules.antecedent_counts, rules.consequent_counts]


class BaselineComparator:
    def __init__(
        self, current: MiningResult, baseline: MiningResult, context: ExecutionContext
    ) -> None:
        self._current = current
        self._baseline = baseline
        self._context = context
        self._item_ids = np.union1d(current.itemset_table.item_ids, baseline.itemset_table.item_ids)
        occurrence_count = len(current.itemset_table.items.values) + len(
            baseline.itemset_table.items.values
        )
        context.reserve(12 * occurrence_count, "the comparison")
        self._current_counter = SupportCounter(current.transactions, self._item_ids, context)
        self._baseline_counter = SupportCounter(baseline.transactions, self._item_ids, context)
        self._transaction_counts = (len(current.transactions), len(baseline.transactions))

    def compare_itemsets(self) -> Changes:
        """Return the significant changes in support, largest first.

        Call this before `compare_rules`, which uses the counts that it stores.
        """
        current_table = self._current.itemset_table
        baseline_table = self._baseline.itemset_table
        current_itemsets = self._remap_items(current_table, current_table.items)
        baseline_itemsets = self._remap_items(baseline_table, baseline_table.items)
        current_counts = np.asarray(current_table.counts, np.int64)
        baseline_counts = np.asarray(baseline_table.counts, np.int64)
        self._current_counter.set_known_counts(current_itemsets, current_counts)
        self._baseline_counter.set_known_counts(baseline_itemsets, baseline_counts)

        # The candidates are the current itemsets, followed by those only in the baseline.
        added_rows = find_missing_rows(
            current_itemsets, baseline_itemsets, len(self._item_ids), self._context
        )
        added_itemsets = baseline_itemsets[added_rows]
        candidates = RaggedArray.concatenate(current_itemsets, added_itemsets)
        current_counts = np.append(
            current_counts, self._current_counter.count_itemsets(added_itemsets)
        )
        baseline_counts = np.append(
            self._baseline_counter.count_itemsets(current_itemsets), baseline_counts[added_rows]
        )
        self._current_counter.set_known_counts(candidates, current_counts)
        self._baseline_counter.set_known_counts(candidates, baseline_counts)

        level = significance.FAMILYWISE_LEVEL / max(len(candidates), 1)
        p_values = self._test_itemsets(candidates, level)
        rows = np.flatnonzero(p_values <= level)
        current_size, baseline_size = self._transaction_counts
        differences = current_counts[rows] * baseline_size - baseline_counts[rows] * current_size
        rows = rows[np.argsort(-np.abs(differences), kind="stable")]
        columns: list[Any] = [candidates, current_counts, baseline_counts, p_values]
        return self._build_changes(
            ItemsetChangeTable, len(candidates), [column[rows] for column in columns]
        )

    def compare_rules(self, current: RuleTable, baseline: RuleTable) -> Changes:
        """Return the significant changes in odds ratio, largest confidence difference first."""
        occurrence_count = sum(
            len(table.antecedents.values) + len(table.consequents.values)
            for table in (current, baseline)
        )
        size_bytes = 16 * occurrence_count + _BYTES_PER_RULE * (len(current) + len(baseline))
        self._context.reserve(size_bytes, "the comparison")

        # The candidates are the current rules, followed by those only in the baseline.
        antecedents, consequents, keys = self._remap_rules(current)
        baseline_antecedents, baseline_consequents, baseline_keys = self._remap_rules(baseline)
        added_rows = find_missing_rows(keys, baseline_keys, 2 * len(self._item_ids), self._context)
        antecedents = RaggedArray.concatenate(antecedents, baseline_antecedents[added_rows])
        consequents = RaggedArray.concatenate(consequents, baseline_consequents[added_rows])
        split = len(current)
        current_counts = [
            np.append(stored, counted)
            for stored, counted in zip(
                _get_count_columns(current),
                self._current_counter.count_rules(antecedents[split:], consequents[split:]),
                strict=True,
            )
        ]
        baseline_counts = [
            np.append(counted, stored[added_rows])
            for counted, stored in zip(
                self._baseline_counter.count_rules(antecedents[:split], consequents[:split]),
                _get_count_columns(baseline),
                strict=True,
            )
        ]

        p_values = self._test_rules(current_counts, baseline_counts)
        rows = np.flatnonzero(p_values <= significance.FAMILYWISE_LEVEL / max(len(antecedents), 1))
        current_confidences = current_counts[0][rows] / current_counts[1][rows]
        baseline_confidences = baseline_counts[0][rows] / baseline_counts[1][rows]
        rows = rows[np.argsort(-np.abs(current_confidences - baseline_confidences), kind="stable")]
        columns: list[Any] = [antecedents, consequents, *current_counts, *baseline_counts, p_values]
        return self._build_changes(
            RuleChangeTable, len(antecedents), [column[rows] for column in columns]
        )

    def _remap_items(self, table: ResultTable, column: RaggedArray) -> RaggedArray:
        """Return a list column of `table` with its items as indices into `self._item_ids`."""
        self._context.raise_if_stopped()
        indices = np.searchsorted(self._item_ids, table.item_ids).astype(np.uint32)
        return RaggedArray(column.offsets.astype(np.int64), indices.take(column.values))

    def _remap_rules(self, rules: RuleTable) -> tuple[RaggedArray, RaggedArray, RaggedArray]:
        """Return the remapped antecedents and consequents, and a unique key for each rule.

        A key is the union of both sides, with the consequent shifted into its own id range.
        """
        antecedents = self._remap_items(rules, rules.antecedents)
        consequents = self._remap_items(rules, rules.consequents)
        shifted_items = consequents.values + np.uint32(len(self._item_ids))
        shifted_consequents = RaggedArray(consequents.offsets, shifted_items)
        keys = compute_unions(antecedents, shifted_consequents, self._context)
        return antecedents, consequents, keys

    def _test_itemsets(self, candidates: RaggedArray, level: float) -> F64:
        p_values = np.ones(len(candidates))
        if not all(self._transaction_counts):
            return p_values
        transaction_count = sum(self._transaction_counts)
        test = significance.ChangeTest(
            current=self._current_counter.subsets,
            baseline=self._baseline_counter.subsets,
            log_factorials=get_log_factorials(transaction_count),
            level=level,
        )
        max_size = int(candidates.compute_lengths().max(initial=0))

        def test_slice(rows: slice) -> None:
            scratch = np.empty(max_size + 1, np.uint32)
            significance.fill_itemset_p_values(test, rows.start, p_values[rows], scratch)

        slice_size = choose_slice_size(transaction_count)
        self._context.run_in_slices(len(candidates), slice_size, test_slice)
        if (p_values == significance.ITEMSET_TOO_LONG).any():
            raise InvalidParametersError(
                f"A comparison supports itemsets of at most {MAX_ENUMERATED_SIZE} items, because "
                f"it tests every subset. Set max_size to {MAX_ENUMERATED_SIZE} or less."
            )
        return p_values

    def _test_rules(self, current_counts: list[I64], baseline_counts: list[I64]) -> F64:
        p_values = np.ones(len(current_counts[0]))
        for start in range(0, len(p_values), _RULES_PER_SLICE):
            self._context.raise_if_stopped()
            rows = slice(start, start + _RULES_PER_SLICE)
            p_values[rows] = significance.compute_rule_p_values(
                self._transaction_counts,
                [column[rows] for column in current_counts],
                [column[rows] for column in baseline_counts],
            )
        return p_values

    def _build_changes(self, table_type: Any, candidate_count: int, columns: list[Any]) -> Changes:
        transactions = self._current.transactions
        id_dtype = get_id_dtype(len(self._item_ids))
        columns = [
            RaggedArray(column.offsets, column.values.astype(id_dtype))
            if isinstance(column, RaggedArray)
            else column
            for column in columns
        ]
        table = table_type(
            self._current.transaction_count,
            transactions.labels.gather(self._item_ids),
            self._item_ids,
            *columns,
            names=transactions.get_display_names(self._item_ids),
            baseline_transaction_count=self._baseline.transaction_count,
        )
        return Changes(
            table,
            candidate_count,
            _compute_mean_basket_size(self._current),
            _compute_mean_basket_size(self._baseline),
        )
