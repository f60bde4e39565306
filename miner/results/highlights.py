"""A result's highlights: bundles of items, or the rules that cover a prediction's target."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import polars as pl
from pydantic import Field
lazy import pandas as pd

from miner.errors import InvalidParametersError
from miner.options_base import Options
from miner.parameters import MiningParameters
from miner.results.columns import Column, ColumnType
from miner.results.queries import check_sort
from miner.results.tables import ItemsetTable, ResultTable, RuleTable
from miner.runtime.array_types import F64, IntegerArray
from miner.text_format import format_count, format_number, join_words, pluralize

SIGNIFICANCE_LEVEL = 0.05  # the family-wise error rate of the bundles
MAX_HIGHLIGHTS = 1000

_BUNDLE_LIFT_COLUMN = Column(
    "lift",
    ColumnType.FLOAT,
    description="This and `p_value` belong to the bipartition that best explains the bundle.",
)


class HighlightOrder(Options):
    sort: Literal["leverage", "value"] = "leverage"
    """The measure by which bundles are selected."""

    def check_sort_key(self, parameters: MiningParameters) -> None:
        if parameters.predict and self.sort == "value":
            raise InvalidParametersError(
                "sort: value does not apply with predict, whose highlights are ordered by the "
                "transactions they cover. Omit sort."
            )
        check_sort(self.sort, has_values=parameters.has_values)


class HighlightOptions(HighlightOrder):
    limit: int = Field(20, ge=1, le=MAX_HIGHLIGHTS)


class HighlightSelection(NamedTuple):
    """Row indices into a result table, and the columns that highlights add. Stored as JSON."""

    rows: list[int]
    columns: list[list[Any]]
    note: str | None = None


@dataclass(frozen=True)
class BundleTable(ItemsetTable):
    lifts: Annotated[F64, _BUNDLE_LIFT_COLUMN]
    p_values: Annotated[F64, Column("p_value", ColumnType.FLOAT)]


@dataclass(frozen=True)
class CoverTable(RuleTable):
    newly_covered: Annotated[IntegerArray, Column("newly_covered", ColumnType.COUNT)]


# By source table type: the highlight table type, and the field of each list in the stored
# `HighlightSelection.columns`.
_HIGHLIGHT_LAYOUTS: dict[type[ResultTable], tuple[type[ResultTable], tuple[str, ...]]] = {
    ItemsetTable: (BundleTable, ("lifts", "p_values")),
    RuleTable: (CoverTable, ("newly_covered",)),
}


def build_highlight_table(source: ResultTable, selection: HighlightSelection) -> ResultTable:
    """Add the selection's columns to `source`, which holds a prefix of `selection.rows`."""
    table_type, added_fields = _HIGHLIGHT_LAYOUTS[type(source)]
    arguments = {field.name: getattr(source, field.name) for field in fields(source)}
    for field_name, values in zip(added_fields, selection.columns, strict=True):
        arguments[field_name] = np.array(values[: len(source)])
    return table_type(**arguments)


@dataclass(frozen=True, eq=False, repr=False)
class HighlightList:
    table: ResultTable
    note: str | None  # why the list is empty

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.table.to_rows())

    def __repr__(self) -> str:
        return "\n".join(self.format_sentences())

    def format_sentences(self) -> list[str]:
        """Return one sentence for each highlight, or the note if there is none."""
        if self.note:
            return [self.note]
        return [_describe_bundle(row) if "items" in row else _describe_rule(row) for row in self]

    def to_polars(self) -> pl.DataFrame:
        return self.table.to_polars()

    def to_pandas(self) -> pd.DataFrame:
        return self.table.to_pandas()


def _format_lift(lift: float) -> str:
    if lift < 1.5:
        return format_number(lift, 1)
    decimal_count = 0 if lift >= 10 else 1
    return f"{lift:,.{decimal_count}f}"


def _describe_rule(row: dict[str, Any]) -> str:
    antecedent = join_words(row.get("antecedent_names", row["antecedent"]))
    consequent = join_words(row.get("consequent_names", row["consequent"]))
    transactions = format_count(row["antecedent_count"], "transaction[|s]")
    verb = pluralize("[has|have]", row["count"])
    return (
        f"With {antecedent}, {row['count']:,} of {transactions} {verb} {consequent}, "
        f"{_format_lift(row['lift'])} times the usual share. "
        f"That covers {row['newly_covered']:,} more."
    )


def _describe_bundle(row: dict[str, Any]) -> str:
    items = join_words(row.get("names", row["items"]))
    value_sentence = f" There they are worth {row['value']:,.2f}." if "value" in row else ""
    return (
        f"{items} are together in {row['count']:,} transactions, "
        f"{_format_lift(row['lift'])} times as often as by chance.{value_sentence}"
    )
