"""`Dataset`: the transactions read from one or more files, with their metadata."""

import functools
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from miner.data.catalog import Catalog
from miner.data.column_roles import describe_column_roles
from miner.data.label_lookup import LabelNormalizer
from miner.data.line_values import LineValues, make_missing_values_error
from miner.data.metadata import TransactionMetadata
from miner.data.returns import Returns
from miner.data.timestamps import NO_TIME
from miner.data.transactions import Transactions, compute_row_sums, take_rows
from miner.data.vocabulary import MARKER_TEXT
from miner.errors import UnknownItemError
from miner.parameters import ITEM_LEVEL
from miner.runtime.array_types import I64, BoolArray
from miner.runtime.execution_context import ExecutionContext

# An upward import, declared in pyproject.toml: `Dataset.with_catalog` has to read a file.
lazy from miner.api import with_catalog


class SourceRange(NamedTuple):
    """The range of transactions that came from one file."""

    digest: str  # identifies the file's content; marked once some of its rows are replaced
    end: int  # the index after the file's last transaction


@dataclass(frozen=True)
class SourceFile:
    """One file of transactions that a dataset holds."""

    name: str | None  # None for bytes, a stream or a data frame
    size_bytes: int | None
    added_at: datetime
    transaction_count: int  # in the file, before duplicates and expired ones were dropped
    replaced_count: int = 0  # of earlier files' transactions
    expired_count: int = 0  # dropped by `keep_days` when this file was added


@dataclass(frozen=True)
class SourceInfo:
    """How a dataset's files were read, so that appended files can be read consistently."""

    source_ranges: list[SourceRange] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    nominal_columns: list[str] = field(default_factory=list)  # never binned
    explicit_options: list[str] = field(default_factory=list)  # the options that were not detected
    files: list[SourceFile] = field(default_factory=list)  # only those added from format 3 on
    keys_span_scopes: bool = False  # whether the chosen key groups rows of several days or stores
    is_key_daily: bool = False  # whether the key uses only the date part of the time column
    newest_row_time: int = -NO_TIME  # seconds; a transaction stores only its earliest row's time
    requested_bins: Any = None  # the option `bins`, before the edges that were used replaced it


@dataclass(frozen=True)
class DatasetDetails:
    """Data that appends and value measures need, but mining does not."""

    keys: pl.Series | None = None  # null for a transaction that has none
    values: LineValues | None = None
    value_unresolved_reason: str | None = None  # why a column of prices was not used
    unbinned: Transactions | None = None  # a table before its numeric columns were discretized
    # The `rows` of each label variant (`text`) whose frequency differs from its item's count.
    variant_counts: pl.DataFrame | None = None
    catalog: Catalog | None = None
    returns: Returns | None = None  # None unless they are netted against `values`
    # Only in a file that replaces transactions: those that it deletes. It is never stored.
    is_voided: BoolArray | None = None


class Dataset(Transactions):
    """An immutable set of transactions with their times, attributes, keys, values and catalogue.

    `metadata` and `details` may be callables, which are called on first access.
    """

    def __init__(
        self,
        transactions: Transactions,
        source_info: SourceInfo,
        metadata: TransactionMetadata | Callable[[], TransactionMetadata],
        details: DatasetDetails | Callable[[], DatasetDetails],
        catalog: Callable[[], Catalog | None] | None = None,  # avoids loading `details`
    ) -> None:
        vars(self).update(vars(transactions))  # Skips validating the arrays again.
        self.source_info = source_info
        self._metadata = metadata
        self._details = details
        self._catalog = catalog

    @property
    def metadata(self) -> TransactionMetadata:
        if callable(self._metadata):
            self._metadata = self._metadata()
        return self._metadata

    @property
    def details(self) -> DatasetDetails:
        if callable(self._details):
            self._details = self._details()
        return self._details

    @property
    def catalog(self) -> Catalog:
        return (self._catalog() if self._catalog else self.details.catalog) or Catalog()

    @property
    def levels(self) -> list[str]:
        """The valid values of the parameter `levels`, from finest to coarsest."""
        return self.catalog.levels

    @property
    def names(self) -> pl.Series | None:
        return self.catalog.item_names

    def _check_level(self, label: str, parameter: str) -> None:
        normalizer = LabelNormalizer.from_options(self.options)
        groups = self.catalog.groups.sort("label")
        (group_index,) = normalizer.find_indices(groups["label"], [label])
        (item_id,) = normalizer.find_indices(self.labels, [label])
        if group_index is not None or item_id is not None:
            level = ITEM_LEVEL if group_index is None else groups["level"][group_index]
            detail = f"{parameter}: {label!r} is of the level {level!r}. Add that to levels."
            raise UnknownItemError(detail, item=label, near_matches=[])

    def with_catalog(self, source: Any, **options: Any) -> Dataset:
        """Return a copy with item names and categories from `source`, a file or a data frame.

        `options` are the fields of `CatalogOptions`.
        """
        return with_catalog(self, source, **options)

    def get_line_values(self, context: ExecutionContext) -> tuple[LineValues, I64]:
        self.metadata.require_retained("value", "prices")
        if (values := self.details.values) is None:
            raise make_missing_values_error(self.details.value_unresolved_reason)
        context.reserve(8 * len(self), "the transactions' values")
        return values, compute_row_sums(self._starts, values.amounts)

    def take(self, rows: I64, basket_rows: I64 | None = None) -> Dataset:
        """Return the transactions at the sorted indices `rows`.

        If `basket_rows` is set, their items and values come from those rows instead.
        """
        basket_rows = rows if basket_rows is None else basket_rows
        source_ranges = [
            SourceRange(digest, new_end)
            for digest, end in self.source_info.source_ranges
            if (new_end := int(np.searchsorted(rows, end)))
        ]
        return Dataset(
            super().take(basket_rows),
            replace(self.source_info, source_ranges=source_ranges),
            functools.partial(self._take_metadata, rows),
            functools.partial(self._take_details, rows, basket_rows),
            lambda: self.catalog,
        )

    def _take_metadata(self, rows: I64) -> TransactionMetadata:
        return self.metadata.take(rows)

    def _take_details(self, rows: I64, basket_rows: I64) -> DatasetDetails:
        details = replace(self.details, returns=None)  # The values stay net.
        if details.keys is not None:
            details = replace(details, keys=details.keys.gather(rows))
        if details.values:
            amounts = take_rows(self._starts, details.values.amounts, basket_rows)[1]
            details = replace(details, values=details.values._replace(amounts=amounts))
        if details.unbinned is not None:
            details = replace(details, unbinned=Transactions.take(details.unbinned, rows))
        return details

    @property
    def attributes(self) -> list[dict[str, Any]]:
        """The `name`, `value_count` and most frequent values (`commonest`) of each attribute."""
        return self.metadata.summarize_attributes()

    @property
    def files(self) -> list[dict[str, Any]]:
        """The fields of a `SourceFile` for each file, in the order in which they were added."""
        return [asdict(file) for file in self.source_info.files]

    @property
    def time_range(self) -> dict[str, datetime] | None:
        """The times of the `first` and the `last` transaction."""
        return self.metadata.times.range

    @property
    def total_value(self) -> Decimal | None:
        """The sum of all lines, less all returns."""
        values = self.details.values
        return None if values is None else values.total - (self.unmatched_return_value or 0)

    @property
    def returned_value(self) -> Decimal | None:
        """The sum of all returns, or None if they are not netted."""
        values = self.details.values
        returns = self.details.returns
        return returns.compute_total(values) if values and returns else None

    @property
    def unmatched_return_value(self) -> Decimal | None:
        """The part of `returned_value` for which no sale was found."""
        values = self.details.values
        returns = self.details.returns
        return returns.compute_unmatched(values) if values and returns else None

    @property
    def column_roles(self) -> dict[str, str]:
        """Each column's role, `attribute`, or `dropped: ` and the reason."""
        return describe_column_roles(self.source_info.columns, self.options, self.metadata)

    def get_extra_columns(self) -> dict[str, pl.Series]:
        columns = {}
        times = self.metadata.times
        details = self.details
        if details.keys is not None:
            columns["key"] = details.keys.str.replace_all(MARKER_TEXT, "|", literal=True)
        if times.is_known:
            columns["time"] = times.to_polars()
        if details.values:
            sums = np.append(0, np.cumsum(details.values.amounts))[self.starts]
            columns["value"] = pl.Series(np.diff(sums) / 10**details.values.decimals)
        for name, attribute in self.metadata.attributes.items():
            while name in columns or name == "items":
                name += "_"
            columns[name] = attribute.to_polars()
        return columns
