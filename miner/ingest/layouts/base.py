"""The base of all layout parsers: selects the data rows, and assigns each to a transaction."""

import re
from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
import polars as pl

from miner.data.encoding import OccurrenceBuffer
from miner.data.read_warnings import ReadWarnings
from miner.data.vocabulary import Vocabulary
from miner.errors import UnreadableFileError
from miner.ingest.detection.name_roles import is_store_column
from miner.ingest.keys import KEY_PLACEHOLDERS, KeyIndexer
from miner.ingest.layouts.void_rows import VoidRowFinder
from miner.ingest.metadata.builder import MetadataBuilder
from miner.ingest.metadata.dates import split_at_clock
from miner.ingest.options import WHITESPACE
from miner.ingest.plan import Ambiguity, Plan
from miner.ingest.raw_table import RawTable, RowBlock
from miner.ingest.validation.dataset_checks import KeylessRowStats
from miner.runtime.array_types import U32, BoolArray

INVALID_SIGN = 2  # in an array of signs, marks a value that is not a quantity


def is_blank(texts: pl.Series) -> BoolArray:
    return (texts.str.strip_chars() == "").fill_null(True).to_numpy()


class LayoutParser[Parsed](ABC):
    """Accumulates a file's item occurrences. Each block goes through `parse_block`, `add_block`."""

    def __init__(
        self, table: RawTable, plan: Plan, metadata: MetadataBuilder, warnings: ReadWarnings
    ) -> None:
        self.table = table
        self.plan = plan
        self.metadata = metadata
        self.warnings = warnings
        self.occurrences = OccurrenceBuffer()
        self.vocabulary = Vocabulary()
        placeholders = [*plan.missing_values, *KEY_PLACEHOLDERS] if plan.has_coded_keys else []
        self.keys = KeyIndexer(placeholders, fill_down=plan.fill_down)
        self.row_count = 0  # includes the current block after `select_data_rows`
        self.data_row_count = 0
        self.keyless_rows = KeylessRowStats()
        self.voided_transactions: list[U32] = []  # with a void row, if the plan keeps them
        self.void_finder = VoidRowFinder(metadata.void_columns)
        self._canonical_store_names: dict[str, str] = {}

    @abstractmethod
    def parse_block(self, block: RowBlock) -> Parsed:
        """Tokenize `block`. This runs on another thread, while the previous block is added."""

    @abstractmethod
    def add_block(self, block: RowBlock, parsed: Parsed) -> Ambiguity | None:
        """Record the occurrences of `block`, or return the ambiguity that ends parsing."""

    def set_footer_row_count(self, count: int) -> None:
        """Resolve `plan.skip_footer`, which is unknown until the last block is read."""
        self.plan = replace(self.plan, skip_footer=count)

    def declare_voided(self, transactions: U32) -> None:
        """Keep transactions that have a void row, if they are to replace earlier ones."""
        if self.plan.keeps_voided_transactions:
            self.occurrences.declare_rows(transactions)
            self.voided_transactions.append(transactions)

    def build_labels(self) -> pl.Series:
        """Return the item labels by code, after all blocks were added."""
        texts = self.vocabulary.get_texts()
        return texts.replace(self.table.item_names) if self.table.item_names else texts

    def record_row_warnings(self, transaction_count: int) -> None:
        self.warnings.add(
            "blank_rows", self.data_row_count - self.keys.repeat_count - transaction_count
        )
        self.warnings.add("merged_rows", self.keys.repeat_count)

    def find_value_ambiguity(self) -> Ambiguity | None:
        """Return an ambiguity if the whole file contradicts how its amounts were read."""
        return None

    def check_last_row(self) -> None:
        """Reject a short last row without a line terminator, if rows have a fixed width."""
        plan = self.plan
        if (plan.layout == "baskets" and plan.is_wide) or plan.skip_footer:
            return
        delimiter = self.table.delimiter
        for line in self.table.unterminated_line:
            cell_count = len(line.split() if delimiter == WHITESPACE else line.split(delimiter))
            is_comment = plan.comment_pattern and re.match(plan.comment_pattern, line)
            is_short = cell_count < len(plan.column_names) and line.count('"') % 2 == 0
            if line.strip() and is_short and not is_comment:
                problem = (
                    "is cut short, so the file seems truncated. If it is complete, end its last "
                    "line with a line break."
                )
                raise self.make_row_error(0, 1, problem)

    def select_data_rows(
        self, block: RowBlock, height: int, matches_header: BoolArray
    ) -> BoolArray:
        """Return a mask of the next block's data rows, and advance the row counts."""
        plan = self.plan
        is_data = np.arange(self.row_count, self.row_count + height) >= plan.first_data_row
        self.row_count += height
        if block.is_last and plan.skip_footer:
            is_data[-plan.skip_footer :] = False
        if plan.repeated_header:  # as in files that were concatenated
            self.warnings.add("repeated_headers", np.count_nonzero(is_data & matches_header))
            is_data &= ~matches_header
        if plan.comment_pattern and block.may_have_comments:
            first_cells = block.read_columns([0])[0].str.strip_chars_start()
            is_comment = (
                is_data & first_cells.str.contains(plan.comment_pattern).fill_null(False).to_numpy()
            )
            if is_comment.any():
                self._check_comments(block, is_comment)
            self.warnings.add("comments", np.count_nonzero(is_comment))
            is_data &= ~is_comment
        self.data_row_count += int(np.count_nonzero(is_data))
        return is_data

    def _check_comments(self, block: RowBlock, is_comment: BoolArray) -> None:
        for row in block.find_multiline_rows():
            if is_comment[row]:
                problem = "is a comment with an open quote, which includes later lines. Close it."
                raise self.make_row_error(row, len(is_comment), problem)

    def make_row_error(self, row: int, height: int, problem: str) -> UnreadableFileError:
        """Return an error for index `row` of the current block, which has `height` rows."""
        row_number = self.row_count - height + int(row) + 1
        return UnreadableFileError(f"Row {row_number:,} {problem}", row=row_number)

    def make_too_wide_error(self, row: int, height: int) -> UnreadableFileError:
        return self.make_row_error(
            row,
            height,
            f"has more cells than the {len(self.plan.column_names)} columns. "
            "Put quotes around values that contain the delimiter, or set delimiter or layout.",
        )

    def _normalize_key_column(self, column: int, texts: pl.Series) -> pl.Series:
        if column == self.plan.date_key:
            return split_at_clock(texts)[0]
        if not is_store_column(self.plan.column_names[column]):
            return texts
        # A store in capitals on one line must not split its receipt.
        canonical_names = self._canonical_store_names
        names = texts.drop_nulls().unique(maintain_order=True)
        return texts.replace(
            names, [canonical_names.setdefault(name.lower(), name) for name in names]
        )

    def assign_transactions(
        self, columns: dict[int, pl.Series], is_data: BoolArray, *, needs_key: bool = False
    ) -> tuple[U32, BoolArray]:
        """Return each row's transaction index, and a mask of the rows that have a key.

        A row without a key is a transaction by itself, unless `needs_key`.
        """
        plan = self.plan
        first_row = self.row_count - len(is_data)
        if plan.key_columns:
            keys = [self._normalize_key_column(key, columns[key]) for key in plan.key_columns]
            transactions, has_key = self.keys.assign_indices(keys, is_data, needs_key=needs_key)
            if not needs_key:
                self.occurrences.declare_rows(transactions[has_key])
        else:
            transactions = np.arange(first_row, self.row_count, dtype=np.uint32)
            has_key = np.zeros(len(is_data), bool)
        self.metadata.add_block(
            columns, transactions, has_key if needs_key else is_data, first_row + 1
        )
        return transactions, has_key
