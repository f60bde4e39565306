"""The complete output of one run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast

import numpy as np

from miner.data.transactions import Transactions
from miner.errors import InvalidParametersError
from miner.parameters import MiningParameters
from miner.results.changes import Changes, ChangeTable
from miner.results.kinds import (
    ITEMSET_CHANGES,
    ITEMSETS,
    RULE_CHANGES,
    RULES,
    ResultKind,
    get_result_kind,
)
from miner.results.metrics import RunMetrics
from miner.results.recommendation_models import Evaluation
from miner.results.tables import ItemsetTable, ResultTable, RuleTable


@dataclass(frozen=True, eq=False, repr=False)
class MiningResult:
    """A run's tables by kind, with its inputs and metrics."""

    transactions: Transactions  # as selected
    parameters: MiningParameters
    min_count: int  # as applied
    counts_by_size: dict[int, int]
    metrics: RunMetrics
    # Both by kind name. A run with `count_only` has no tables.
    tables: Mapping[str, ResultTable] = field(default_factory=dict)
    test_counts: Mapping[str, int] = field(default_factory=dict)  # the Bonferroni divisors
    mean_basket_sizes: tuple[float | None, float | None] = (None, None)  # selection, baseline
    evaluation: Evaluation | None = None  # with `holdout`
    note: str | None = None  # why the result is empty, or how the default threshold was restricted

    @property
    def transaction_count(self) -> int:
        return len(self.transactions)

    @property
    def itemset_count(self) -> int:
        """The number of itemsets, which may exceed 64 bits."""
        return sum(self.counts_by_size.values())

    @property
    def itemset_table(self) -> ItemsetTable:
        table = self.get_table(ITEMSETS)
        if table is None:
            raise InvalidParametersError("The itemsets were only counted. Mine without count_only.")
        return table

    @property
    def rule_table(self) -> RuleTable | None:
        return self.get_table(RULES)

    @property
    def rule_test_count(self) -> int:
        """The number of rules that meet the count and side constraints."""
        return self.test_counts.get(RULES.name, 0)

    def get_table[Table: ResultTable](self, kind: ResultKind[Table]) -> Table | None:
        return cast("Table | None", self.tables.get(kind.name))

    def get_row_count(self, kind: ResultKind[Any]) -> int | None:
        table = self.get_table(kind)
        return None if table is None else len(table)

    def get_changes[Table: ChangeTable](self, kind: ResultKind[Table]) -> Changes | None:
        table = self.get_table(kind)
        if table is None:
            return None
        return Changes(table, self.test_counts[kind.name], *self.mean_basket_sizes)

    def summarize_comparison(self) -> dict[str, Any] | None:
        """Return the sizes of both selections and the change counts, or None without a baseline."""
        changes = self.get_changes(ITEMSET_CHANGES)
        if changes is None:
            return None
        return changes.summarize_selections() | {
            "change_count": len(changes),
            "rule_change_count": self.get_row_count(RULE_CHANGES),
        }

    def with_table(self, table: ResultTable, *, test_count: int | None = None) -> Self:
        """Return a copy that holds `table`, replacing any table of the same kind."""
        name = get_result_kind(table).name
        test_counts = dict(self.test_counts)
        if test_count is not None:
            test_counts[name] = test_count
        return replace(self, tables={**self.tables, name: table}, test_counts=test_counts)

    def with_itemsets(self, table: ItemsetTable) -> Self:
        """Return a copy that holds `table`, with `counts_by_size` recomputed from it."""
        histogram = np.bincount(table.items.compute_lengths())
        counts_by_size = {int(size): int(histogram[size]) for size in np.flatnonzero(histogram)}
        return replace(self.with_table(table), counts_by_size=counts_by_size)

    def with_changes(self, changes: Changes) -> Self:
        result = self.with_table(changes.table, test_count=changes.candidate_count)
        sizes = (changes.mean_basket_size, changes.baseline_mean_basket_size)
        return replace(result, mean_basket_sizes=sizes)

    def with_note(self, note: str | None) -> Self:
        """Return a copy with `note` appended to any existing note."""
        return replace(self, note=" ".join(filter(None, [self.note, note])) or None)
