"""Coordinates the builders of a file's times, attributes, values, returns and catalogue."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import polars as pl

from miner.data.dataset import Dataset
from miner.data.encoding import EncodedTransactions
from miner.data.line_values import LineValues
from miner.data.metadata import TransactionMetadata
from miner.data.read_warnings import ReadWarnings
from miner.data.returns import INSTANT_COLUMNS
from miner.data.timestamps import NO_TIME, Timestamps
from miner.errors import UnreadableFileError
from miner.ingest.detection.roles import ColumnRoles
from miner.ingest.metadata.attribute_builder import AttributeBuilder
from miner.ingest.metadata.block_rows import BlockRows
from miner.ingest.metadata.catalog_builder import CatalogBuilder
from miner.ingest.metadata.currencies import check_single_currency, is_currency_column
from miner.ingest.metadata.timestamp_builder import TimestampBuilder
from miner.ingest.metadata.value_builder import DecimalMarkHints, ValueBuilder
from miner.ingest.options import MAX_ATTRIBUTES, ReadingOptions
from miner.ingest.plan import Plan
from miner.ingest.raw_table import RawTable
from miner.runtime.array_types import I64, U32, BoolArray


class MetadataBuilder:
    def __init__(
        self,
        plan: Plan,
        roles: ColumnRoles,
        options: ReadingOptions,
        table: RawTable,
        base_dataset: Dataset | None,
    ) -> None:
        self._plan = plan
        self._roles = roles
        self.is_quantity_explicit = options.quantity_column is not None
        self.has_line_totals = roles.value.is_line_total
        names = plan.column_names
        candidates = plan.attribute_columns
        self._excess_column_count = max(len(candidates) - MAX_ATTRIBUTES, 0)
        self.void_columns = [] if options.keep_voided else roles.void_columns
        self._earlier_attributes = {} if base_dataset is None else base_dataset.metadata.columns

        self._times: TimestampBuilder | None = None
        if time_columns := {index: names[index] for index in roles.time.columns}:
            self._times = TimestampBuilder(
                time_columns, options.date_order, is_explicit=bool(plan.time_columns)
            )

        self.values: ValueBuilder | None = None
        if value_columns := {index: names[index] for index in roles.value.columns}:
            inherited = None if base_dataset is None else base_dataset.options.get("decimal_mark")
            hints = DecimalMarkHints(
                options.decimal_mark, inherited, table.delimiter, table.numeric_columns
            )
            self.values = ValueBuilder(value_columns, hints)
        # A dataset that was read without its returns would net only some of them.
        self.nets_returns = options.net_returns and (
            base_dataset is None or base_dataset.details.returns is not None
        )
        self.catalog = CatalogBuilder(names, roles.name_column, plan.category_columns)

        required_names = set() if base_dataset is None else set(base_dataset.metadata.attributes)
        self._attributes = [
            AttributeBuilder(index, is_required=names[index] in required_names)
            for index in sorted(
                set(candidates[:MAX_ATTRIBUTES])
                - {*time_columns, *value_columns, roles.name_column}
            )
            if base_dataset is None or names[index] not in base_dataset.metadata.times.columns
        ]
        value_name = next(iter(value_columns.values()), None)
        self._currency_builders = [
            builder
            for builder in self._attributes
            if value_name
            and not options.confirmed
            and is_currency_column(names[builder.column], value_name)
        ]
        self._varying_names: list[str] = []
        self._executor = ThreadPoolExecutor(1)  # Its thread starts on first use.
        self._pending: Future[None] | None = None

    @property
    def time_columns(self) -> list[int]:
        """The date column and any clock column."""
        return self._roles.time.columns

    @property
    def columns(self) -> list[int]:
        """The columns that `add_block` needs as text."""
        return [*self.time_columns, *(builder.column for builder in self._attributes)]

    @property
    def other_day_row_count(self) -> int:
        return self._times.other_day_row_count if self._times else 0

    @property
    def newest_row_time(self) -> int:
        return self._times.newest_row_time if self._times else -int(NO_TIME)

    def build_day_table(self) -> pl.DataFrame | None:
        return self._times.build_day_table() if self._times else None

    def add_block(
        self,
        columns: dict[int, pl.Series],
        transactions: U32,
        has_transaction: BoolArray,
        first_row_number: int,
    ) -> None:
        """Process a block in the background, while the next one is parsed."""
        self._wait_for_pending_block()
        if self.columns:
            rows = BlockRows.from_columns(columns, transactions, has_transaction, first_row_number)
            self._pending = self._executor.submit(self._process_block, rows)

    def _process_block(self, rows: BlockRows) -> None:
        if self._times:
            self._times.add_block(rows)
        for builder in self._attributes:
            builder.add_block(rows)
            if builder.is_dropped:
                self._varying_names.append(self._plan.column_names[builder.column])
        self._attributes = [builder for builder in self._attributes if not builder.is_dropped]

    def _wait_for_pending_block(self) -> None:
        if self._pending:
            self._pending.result()

    def build_metadata(self, transactions: I64, warnings: ReadWarnings) -> TransactionMetadata:
        """Return the times and attributes of `transactions`, which are indices from parsing."""
        self._wait_for_pending_block()
        warnings.add("columns_not_kept", self._excess_column_count)
        if self._times:
            times = self._times.build_timestamps(transactions)
            if self._roles.time.is_assumed and self._plan.has_header and times.seconds_by_order:
                warnings.add("assumed_time", 1, times.columns[0])
        else:
            times = Timestamps(unresolved_reason=self._roles.time.unresolved_reason)
        attributes = {
            self._plan.column_names[builder.column]: builder.build_attribute(transactions)
            for builder in self._attributes
        }
        columns = {name: attribute for name, attribute in attributes.items() if attribute}
        nested_names = [name for name in attributes if name not in columns]
        return TransactionMetadata(times, columns, self._varying_names + nested_names)

    def build_line_values(
        self, encoded: EncodedTransactions, warnings: ReadWarnings
    ) -> tuple[LineValues | None, str | None]:
        """Return the values, or the reason why there are none. Only an explicit column raises."""
        if self.values is None:
            return None, self._roles.value.unresolved_reason
        try:
            for builder in self._currency_builders:
                name = self._plan.column_names[builder.column]
                earlier = self._earlier_attributes.get(name)
                check_single_currency(
                    name, builder.list_values(), earlier.values if earlier else None
                )
            return self.values.build_line_values(encoded, warnings), None
        except UnreadableFileError as error:
            if self._plan.price_column is not None or self._plan.value_column is not None:
                raise
            self.values = None
            return None, error.detail

    def describe_transactions(self, transactions: I64) -> pl.DataFrame:
        """Return the `customer` and the `INSTANT_COLUMNS` of indices from parsing."""
        columns: dict[str, Any] = dict.fromkeys(
            INSTANT_COLUMNS, np.full(len(transactions), NO_TIME)
        )
        if self._times and (times := self._times.build_timestamps(transactions)).seconds_by_order:
            first_seconds = next(iter(times.seconds_by_order.values()))
            for order in INSTANT_COLUMNS:
                seconds = times.seconds_by_order.get(order, first_seconds)
                columns[order] = Timestamps([], {order: seconds}, offsets=times.offsets).instants
        customers = pl.repeat("", len(transactions), eager=True)
        for builder in self._attributes:
            if builder.column == self._roles.customer_column and (
                attribute := builder.build_attribute(transactions)
            ):
                customers = attribute.to_polars().fill_null("")
        return pl.DataFrame({"customer": customers, **columns})

    def get_options(self) -> dict[str, Any]:
        """Return the reading options of the roles. Time options depend on later files."""
        roles = self._roles
        columns = {
            "customer_column": roles.customer_column,
            "name_column": roles.name_column,
        }
        if self.values is not None:
            option = "value_column" if roles.value.is_line_total else "price_column"
            columns[option] = roles.value.columns[0]
        names = self._plan.column_names
        options = {option: names[index] for option, index in columns.items() if index is not None}
        if self.values is not None and self.values.decimal_mark:
            options["decimal_mark"] = self.values.decimal_mark
        return options
