"""Parses an opened source according to a plan, and validates the result."""

import hashlib
import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from miner.data.dataset import Dataset, DatasetDetails, SourceInfo, SourceRange
from miner.data.encoding import EncodedTransactions, encode_occurrences
from miner.data.label_lookup import LabelNormalizer
from miner.data.read_warnings import ReadWarnings
from miner.data.timestamps import NO_TIME, Timestamps
from miner.data.transactions import Transactions
from miner.errors import UnreadableFileError
from miner.ingest.detection.features import RoleEvidence
from miner.ingest.detection.non_data_rows import count_footer_rows, join_comment_cells
from miner.ingest.detection.profile import TableProfile, TextRow
from miner.ingest.detection.roles import assign_roles
from miner.ingest.layouts import get_parser_class
from miner.ingest.layouts.base import LayoutParser
from miner.ingest.metadata.builder import MetadataBuilder
from miner.ingest.metadata.return_builder import build_returns
from miner.ingest.multipliers import detect_multipliers, strip_multipliers
from miner.ingest.options import ReadingOptions
from miner.ingest.plan import Alternative, Ambiguity, Plan
from miner.ingest.raw_table import RawTable, RowBlock, RowSample
from miner.ingest.validation.boundary_rows import BoundaryRowValidator
from miner.ingest.validation.dataset_checks import DatasetValidator
from miner.runtime.array_types import I64, BoolArray

_DIGEST_ELEMENT_COUNT = 1 << 16  # at each end of an array


class ParsedFile(NamedTuple):
    dataset: Dataset
    day_table: pl.DataFrame | None  # see `TimestampBuilder.build_day_table`


@dataclass
class OpenedSource:
    table: RawTable  # whose `blocks` continue after `first_block`
    first_block: RowBlock
    sample: RowSample
    base_dataset: Dataset | None  # that this file is appended to
    between_blocks: Callable[[], object]
    detects_roles: bool

    def __post_init__(self) -> None:
        self.sample = self.sample._replace(rows=self._join_comments(self.sample.rows))

    def _join_comments(self, rows: list[TextRow]) -> list[TextRow]:
        if self.table.is_whitespace_delimited and not self.table.has_only_data_rows:
            return join_comment_cells(rows)
        return rows

    def execute_plan(
        self,
        plan: Plan,
        options: ReadingOptions,
        warnings: ReadWarnings,
        *,
        is_preview: bool = False,
    ) -> ParsedFile | Ambiguity:
        """Parse and validate the file. A preview parses only the first block, repeatably."""
        table = self.table
        rows = self.sample.rows
        plan = replace(
            plan, keeps_voided_transactions=plan.keeps_voided_transactions and not is_preview
        )
        footer_count = (plan.skip_footer or 0) if self.sample.is_complete else 0
        body = TableProfile(
            [row for row in rows[plan.first_data_row : len(rows) - footer_count] if row]
        )
        evidence = RoleEvidence(plan, body, self.sample.is_complete)
        roles = assign_roles(evidence, auto_detect=self.detects_roles)
        # A caller that has chosen the baskets gets them, with a note on an ambiguous role.
        if not options.determines_baskets and (ambiguity := roles.find_ambiguity()):
            return ambiguity
        metadata = MetadataBuilder(plan, roles, options, table, self.base_dataset)
        if plan.time_columns:  # A clock column that was added to the date yields no items either.
            plan = replace(plan, time_columns=metadata.time_columns)
        # Evaluated before parsing, which drops the attributes that vary too much.
        has_row_details = bool(plan.key_columns or metadata.columns or metadata.values)
        parser = get_parser_class(plan)(table, plan, metadata, warnings)
        last_rows = self._parse_blocks(parser, iter(()) if is_preview else table.blocks, body)
        if isinstance(last_rows, Ambiguity):
            return last_rows
        plan = parser.plan  # with `skip_footer` resolved
        _record_skipped_rows(warnings, plan, rows, last_rows)
        labels = _build_labels(parser)
        has_multipliers = options.item_multipliers
        if has_multipliers is None and plan.layout == "baskets":
            has_multipliers = detect_multipliers(labels)
            if has_multipliers is None and not options.confirmed:
                return _make_multiplier_ambiguity(plan, labels)
        if has_multipliers:
            labels = strip_multipliers(labels)
        dataset = self._build_dataset(
            parser, labels, options, body, has_row_details=has_row_details
        )
        if has_multipliers:
            dataset.options["item_multipliers"] = True

        if ambiguity := self._find_value_ambiguity(parser, options):
            return ambiguity
        validator = DatasetValidator(
            dataset,
            plan,
            options,
            body,
            parser.data_row_count - warnings.get_count("blank_rows"),
            parser.keyless_rows,
            metadata.other_day_row_count,
        )
        if ambiguity := validator.find_ambiguity(self.base_dataset):
            return ambiguity
        if options.transaction_columns and validator.find_key_scopes():
            dataset.source_info = replace(dataset.source_info, keys_span_scopes=True)
        if table.is_freeform and "header" not in table.options:
            boundary_validator = BoundaryRowValidator(
                dataset, plan, body, self.base_dataset, table.is_whitespace_delimited
            )
            first_data_rows = rows[plan.first_data_row :]
            last_data_rows = last_rows[: len(last_rows) - (plan.skip_footer or 0)]
            if ambiguity := boundary_validator.find_ambiguity(
                first_data_rows, last_data_rows, options
            ):
                return ambiguity
        return ParsedFile(dataset, metadata.build_day_table())

    def _find_value_ambiguity(
        self, parser: LayoutParser[Any], options: ReadingOptions
    ) -> Ambiguity | None:
        """Check a price or value column that was detected, here or in the dataset's first file."""
        explicit_names = set(options.dump_explicit_fields())
        if self.base_dataset is not None:
            explicit_names = set(self.base_dataset.source_info.explicit_options)
        if options.confirmed or explicit_names & {"price_column", "value_column"}:
            return None
        ambiguity = parser.find_value_ambiguity()
        if ambiguity is None or self.base_dataset is None:
            return ambiguity
        remedy = "Read the dataset again with price_column or value_column, or set confirmed."
        return Ambiguity(
            f"{ambiguity.cause} {remedy}", [Alternative(parser.plan, {"confirmed": True})]
        )

    def _parse_blocks(
        self, parser: LayoutParser[Any], later_blocks: Iterator[RowBlock], body: TableProfile
    ) -> list[TextRow] | Ambiguity:
        """Add the blocks to `parser`, and stop at the first ambiguity.

        Otherwise return the file's last rows, or no rows if it cannot have a footer.
        """
        last_rows = []
        blocks = itertools.chain([self.first_block], later_blocks)
        with ThreadPoolExecutor(2) as executor:
            parsed_blocks = (
                (block, parser.parse_block(block)) for block in _prefetch(blocks, executor)
            )
            for block, parsed in _prefetch(parsed_blocks, executor):
                self.between_blocks()
                if block.is_last:
                    last_rows = self._get_last_rows(block)
                    if parser.plan.skip_footer is None:
                        footer_count = count_footer_rows(
                            body.rows + last_rows,
                            parser.plan.comment_pattern,
                            is_complete=False,
                            may_have_text=self.table.column_names is None,
                        )
                        parser.set_footer_row_count(min(footer_count, len(last_rows)))
                if ambiguity := parser.add_block(block, parsed):
                    return ambiguity
        if last_rows:
            parser.check_last_row()
        return last_rows

    def _get_last_rows(self, last_block: RowBlock) -> list[TextRow]:
        if self.sample.is_complete:
            return self.sample.rows
        return self._join_comments(last_block.take_tail().to_rows())

    def _build_dataset(
        self,
        parser: LayoutParser[Any],
        labels: pl.Series,
        options: ReadingOptions,
        body: TableProfile,
        *,
        has_row_details: bool,
    ) -> Dataset:
        """Encode the result of `parser`. `has_row_details` means keys or metadata columns."""
        plan = parser.plan
        warnings = parser.warnings
        builder = parser.metadata
        encoded = encode_occurrences(parser.occurrences, labels, options.fold_case, warnings)
        transactions = Transactions.from_encoded(encoded)
        # An appended file may contain only returns, which must not stop a nightly job.
        if not transactions.item_count and self.base_dataset is None:
            raise UnreadableFileError(
                f"The file holds no items. It was read this way: {plan.describe()}."
            )
        parser.record_row_warnings(len(transactions))

        indices = np.flatnonzero(encoded.row_exists) if has_row_details else np.empty(0, int)
        with ThreadPoolExecutor(1) as executor:
            has_keys = plan.key_columns and self.table.has_source_keys
            keys = executor.submit(parser.keys.get_keys, indices) if has_keys else None
            metadata = builder.build_metadata(indices, warnings)
            values, value_unresolved_reason = builder.build_line_values(encoded, warnings)
        explicit_options = options.dump_explicit_fields()
        catalog = None
        if builder.catalog.vocabularies:
            normalizer = LabelNormalizer.from_options(explicit_options | encoded.options)
            instants = _scatter_instants(metadata.times, indices)
            catalog = builder.catalog.build_catalog(labels, instants, normalizer, warnings)
        details = DatasetDetails(
            keys.result() if keys else None,
            values,
            value_unresolved_reason,
            variant_counts=encoded.variant_counts,
            catalog=catalog,
            returns=build_returns(parser, encoded, labels) if values else None,
            is_voided=_mark_voided(parser, encoded) if plan.keeps_voided_transactions else None,
        )

        used_options = explicit_options | self.table.options | plan.to_options()
        if (void_column := parser.void_finder.first_marked_column) is not None:
            used_options.setdefault("void_column", plan.column_names[void_column])
        if plan.layout == "table":
            if self.table.has_unquoted_na:
                used_options = {"missing_values": ["NA"]} | used_options
            used_options["bins"] = explicit_options.get("bins", options.bins)
        transactions.options = builder.get_options() | used_options | encoded.options
        purchases = transactions
        if details.is_voided is not None and details.is_voided.any():
            purchases = transactions.take(np.flatnonzero(~details.is_voided))
        digest = compute_digest(purchases, body.rows if has_row_details else [])
        has_columns = plan.has_header or plan.layout != "baskets" or not plan.is_wide
        source_info = SourceInfo(
            [SourceRange(digest, len(transactions))],
            plan.column_names if has_columns else [],
            sorted(self.table.nominal_columns),
            list(explicit_options),
            newest_row_time=builder.newest_row_time,
        )
        return Dataset(transactions, source_info, metadata, details)


def _mark_voided(parser: LayoutParser[Any], encoded: EncodedTransactions) -> BoolArray:
    """Return a mask of the transactions that have only void rows."""
    has_void_row = np.zeros(len(encoded.row_exists), bool)
    for transactions in parser.voided_transactions:
        has_void_row[transactions] = True
    return has_void_row[encoded.row_exists] & (np.diff(encoded.starts) == 0)


def _make_multiplier_ambiguity(plan: Plan, labels: pl.Series) -> Ambiguity:
    example = labels.filter(strip_multipliers(labels) != labels)[0].strip()[:60]
    return Ambiguity(
        f"The number in labels such as {example!r} may be a quantity, or part of the item's name. "
        "Set item_multipliers.",
        [Alternative(plan, {"item_multipliers": choice}) for choice in (True, False)],
    )


def _scatter_instants(times: Timestamps, transaction_indices: I64) -> I64 | None:
    """Return the instants by the transactions' indices from parsing. A missing time is oldest."""
    if not times.is_known:
        return None
    instants = np.zeros(int(transaction_indices.max(initial=0)) + 1, np.int64)
    instants[transaction_indices] = np.where(times.instants == NO_TIME, -NO_TIME, times.instants)
    return instants


def _prefetch[T](iterator: Iterator[T], executor: ThreadPoolExecutor) -> Iterator[T]:
    """Yield the elements of `iterator`, while `executor` computes the next one."""
    future = executor.submit(next, iterator, None)
    while (element := future.result()) is not None:
        future = executor.submit(next, iterator, None)
        yield element


def _build_labels(parser: LayoutParser[Any]) -> pl.Series:
    """Return the labels by code, with missing values blank. `discretize_table` handles tables."""
    labels = parser.build_labels()
    missing_values = parser.plan.missing_values
    if not missing_values or parser.plan.layout == "table":
        return labels
    is_missing = (
        labels.str.strip_chars().str.to_lowercase().is_in([word.lower() for word in missing_values])
    )
    counts = parser.occurrences.count_codes(len(labels))[is_missing.to_numpy()]
    parser.warnings.add("missing_values", counts.sum(), missing_values[0])
    return labels.set(is_missing, "")


def _record_skipped_rows(
    warnings: ReadWarnings, plan: Plan, first_rows: list[TextRow], last_rows: list[TextRow]
) -> None:
    for code, rows in (
        ("title_rows", first_rows[: plan.skip_rows]),
        ("header_rows", first_rows[plan.skip_rows + 1 : plan.first_data_row]),
        ("footer_rows", last_rows[max(len(last_rows) - (plan.skip_footer or 0), 0) :]),
    ):
        if non_blank_rows := list(filter(None, rows)):
            warnings.add(code, len(non_blank_rows), " ".join(filter(None, non_blank_rows[0])))


def compute_digest(transactions: Transactions, first_rows: list[TextRow]) -> str:
    """Return a digest of a file's content that does not depend on its compression.

    It covers every item's count and both ends of the arrays, so its cost does not grow with them.
    """
    text = transactions.labels.str.join("\0").item() + "\0".join(map("\0".join, first_rows))
    digest = hashlib.sha256(text.encode())
    digest.update(transactions.item_counts.tobytes())
    for array in transactions.get_writable_arrays():
        digest.update(
            array[:_DIGEST_ELEMENT_COUNT].tobytes() + array[-_DIGEST_ELEMENT_COUNT:].tobytes()
        )
    return digest.hexdigest()[:32]
