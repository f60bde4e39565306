"""`Itemsets` and `Rules`: the library's public views of a `MiningResult`."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl
lazy import pandas as pd

from miner.data.transactions import Transactions
from miner.errors import InvalidParametersError
from miner.parameters import MiningParameters
from miner.results.changes import Changes, ChangeTable
from miner.results.highlights import HighlightList, HighlightOptions, build_highlight_table
from miner.results.kinds import (
    ITEMSET_CHANGES,
    RULE_CHANGES,
    ResultKind,
    get_highlight_source_kind,
)
from miner.results.metrics import RunMetrics
from miner.results.mining_result import MiningResult
from miner.results.recommendation_models import Evaluation, RecommendationOptions
from miner.results.recommendations import RecommendationList
from miner.results.tables import ItemsetTable, RuleTable
from miner.runtime.execution_context import ExecutionContext
lazy from miner.analysis.highlights.selector import select_highlights
lazy from miner.analysis.recommendations.in_memory import recommend_items


@dataclass(frozen=True, eq=False, repr=False)
class _ResultView:
    result: MiningResult

    @property
    def transaction_count(self) -> int:
        """The number of transactions mined, which is the denominator of every support."""
        return self.result.transaction_count

    @property
    def min_count(self) -> int:
        """The count threshold that was applied."""
        return self.result.min_count

    @property
    def metrics(self) -> RunMetrics:
        return self.result.metrics

    @property
    def evaluation(self) -> Evaluation | None:
        """The scores on the held-out transactions, if `holdout` was set."""
        return self.result.evaluation

    def highlights(self, limit: int = 20, sort: str = "leverage") -> HighlightList:
        """Return the significant bundles or, with `predict`, the rules that cover the target."""
        result = self.result
        table = result.get_table(get_highlight_source_kind(result.parameters))
        if table is None:
            table = result.itemset_table  # Raises the error for `count_only`.
        options = HighlightOptions.parse({"limit": limit, "sort": sort})
        selection = select_highlights(
            result.transactions, table, result.parameters, options, ExecutionContext()
        )
        selected_rows = table[np.array(selection.rows, np.int64)]
        return HighlightList(build_highlight_table(selected_rows, selection), selection.note)

    def recommend(
        self, items: Iterable[object], limit: int = 10, **options: Any
    ) -> RecommendationList:
        """Return items to add to a basket. `options` are the fields of `RecommendationOptions`."""
        if self.result.rule_table is None:
            raise InvalidParametersError(
                "Recommendations need rules. Mine with per_item, such as 50."
            )
        parsed_options = RecommendationOptions.parse(options | {"limit": limit})
        return recommend_items(self.result, items, parsed_options)

    def _get_changes[Table: ChangeTable](self, kind: ResultKind[Table]) -> Changes:
        changes = self.result.get_changes(kind)
        if changes is None:
            raise InvalidParametersError('Changes need a baseline, such as "rest".')
        return changes


@dataclass(frozen=True, eq=False, repr=False)
class Itemsets(_ResultView):
    """Frequent itemsets, by descending count and then by size. Ties are in a fixed order."""

    def __len__(self) -> int:
        return self.itemset_count

    def __repr__(self) -> str:
        return f"<Itemsets: {self.itemset_count:,} at count {self.min_count:,} or more>"

    @property
    def transactions(self) -> Transactions:
        """The selected transactions."""
        return self.result.transactions

    @property
    def parameters(self) -> MiningParameters:
        return self.result.parameters

    @property
    def counts_by_size(self) -> dict[int, int]:
        return self.result.counts_by_size

    @property
    def itemset_count(self) -> int:
        """The number of itemsets. Unlike `len`, it may exceed 64 bits."""
        return self.result.itemset_count

    @property
    def note(self) -> str | None:
        """Why the result is empty, or how the default threshold was restricted."""
        return self.result.note

    @property
    def table(self) -> ItemsetTable:
        return self.result.itemset_table

    @cached_property
    def rules(self) -> Rules | None:
        """The rules, if `min_confidence`, `per_item` or `predict` was set."""
        table = self.result.rule_table
        return None if table is None else Rules(self.result, table)

    def changes(self, kind: Literal["itemsets", "rules"] = "itemsets") -> Changes:
        """Return the itemsets, or the rules, that differ from the `baseline`."""
        if kind not in ("itemsets", "rules"):
            raise InvalidParametersError(f"kind must be itemsets or rules; got {kind!r}.")
        if kind == "itemsets":
            return self._get_changes(ITEMSET_CHANGES)
        if self.rules is None:
            raise InvalidParametersError("Changes of rules need min_confidence, such as 0.5.")
        return self.rules.changes()

    def to_polars(self) -> pl.DataFrame:
        """Return the columns `items` (a list of labels, as an Enum), `count` and `support`."""
        return self.table.to_polars()

    def to_pandas(self) -> pd.DataFrame:
        """Return the columns of `to_polars`, with lists of strings."""
        return self.table.to_pandas()


@dataclass(frozen=True, eq=False, repr=False)
class Rules(_ResultView):
    """Association rules, by descending lift. Ties are in a fixed order."""

    table: RuleTable

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"<Rules: {len(self):,} at count {self.min_count:,} or more>"

    @property
    def test_count(self) -> int:
        """The number of rules that meet the count and side constraints: the Bonferroni divisor."""
        return self.result.rule_test_count

    @property
    def itemsets(self) -> Itemsets:
        """The itemsets from which the rules were generated."""
        return Itemsets(self.result)

    def changes(self) -> Changes:
        """Return the rules whose odds ratio differs from the `baseline`'s."""
        return self._get_changes(RULE_CHANGES)

    def to_polars(self) -> pl.DataFrame:
        """Return the columns `antecedent` and `consequent`, the three counts, and the measures."""
        return self.table.to_polars()

    def to_pandas(self) -> pd.DataFrame:
        """Return the columns of `to_polars`, with lists of strings."""
        return self.table.to_pandas()
