"""The itemsets and rules that differ between a selection and its baseline."""

from dataclasses import dataclass, field
from typing import Annotated

import polars as pl
lazy import pandas as pd

from miner.data.ragged_array import RaggedArray, RowIndexer
from miner.results.columns import Column, ColumnType
from miner.results.measures import Measure, RuleCounts
from miner.results.tables import ResultTable
from miner.runtime.array_types import F64, IntegerArray

_MEASURES: tuple[Measure, ...] = ("support", "confidence", "lift")
_BASELINE_MEASURES = tuple(f"baseline_{name}" for name in _MEASURES)


@dataclass(frozen=True)
class ChangeTable(ResultTable):
    HEADER_FIELDS = ("transaction_count", "baseline_transaction_count")

    baseline_transaction_count: int = field(kw_only=True)


@dataclass(frozen=True)
class ItemsetChangeTable(ChangeTable):
    items: Annotated[RaggedArray, Column("items", ColumnType.ITEM_LIST)]
    counts: Annotated[IntegerArray, Column("count", ColumnType.COUNT, computed=("support",))]
    baseline_counts: Annotated[
        IntegerArray, Column("baseline_count", ColumnType.COUNT, computed=("baseline_support",))
    ]
    p_values: Annotated[F64, Column("p_value", ColumnType.FLOAT)]

    def compute_columns(self, rows: RowIndexer) -> dict[str, F64]:
        return {
            "support": self.counts[rows] / self.transaction_count,
            "baseline_support": self.baseline_counts[rows] / self.baseline_transaction_count,
        }


@dataclass(frozen=True)
class RuleChangeTable(ChangeTable):
    antecedents: Annotated[RaggedArray, Column("antecedent", ColumnType.ITEM_LIST)]
    consequents: Annotated[RaggedArray, Column("consequent", ColumnType.ITEM_LIST)]
    counts: Annotated[IntegerArray, Column("count", ColumnType.COUNT)]
    antecedent_counts: Annotated[IntegerArray, Column("antecedent_count", ColumnType.COUNT)]
    consequent_counts: Annotated[
        IntegerArray, Column("consequent_count", ColumnType.COUNT, computed=_MEASURES)
    ]
    baseline_counts: Annotated[IntegerArray, Column("baseline_count", ColumnType.COUNT)]
    baseline_antecedent_counts: Annotated[
        IntegerArray, Column("baseline_antecedent_count", ColumnType.COUNT)
    ]
    baseline_consequent_counts: Annotated[
        IntegerArray,
        Column("baseline_consequent_count", ColumnType.COUNT, computed=_BASELINE_MEASURES),
    ]
    p_values: Annotated[F64, Column("p_value", ColumnType.FLOAT)]

    def compute_columns(self, rows: RowIndexer) -> dict[str, F64]:
        counts = RuleCounts(
            self.transaction_count,
            self.antecedent_counts[rows],
            self.consequent_counts[rows],
            self.counts[rows],
        )
        baseline_counts = RuleCounts(
            self.baseline_transaction_count,
            self.baseline_antecedent_counts[rows],
            self.baseline_consequent_counts[rows],
            self.baseline_counts[rows],
        )
        columns: dict[str, F64] = {}
        for name in _MEASURES:
            columns[name] = counts.compute_measure(name)
            columns[f"baseline_{name}"] = baseline_counts.compute_measure(name)
        return columns


@dataclass(frozen=True, eq=False, repr=False)
class Changes:
    """Significant differences from the baseline, largest first.

    Larger baskets raise every support, so compare the mean basket sizes too.
    """

    table: ChangeTable
    candidate_count: int  # frequent in either selection: the Bonferroni divisor
    mean_basket_size: float | None
    baseline_mean_basket_size: float | None

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"<Changes: {len(self):,} of {self.candidate_count:,} candidates>"

    @property
    def transaction_count(self) -> int:
        return self.table.transaction_count

    @property
    def baseline_transaction_count(self) -> int:
        return self.table.baseline_transaction_count

    def summarize_selections(self) -> dict[str, float | None]:
        """Return the transaction count and mean basket size of the selection and the baseline."""
        return {
            "transaction_count": self.transaction_count,
            "mean_basket_size": self.mean_basket_size,
            "baseline_transaction_count": self.baseline_transaction_count,
            "baseline_mean_basket_size": self.baseline_mean_basket_size,
        }

    def to_polars(self) -> pl.DataFrame:
        return self.table.to_polars()

    def to_pandas(self) -> pd.DataFrame:
        return self.table.to_pandas()
