"""Computes each line's value. Cells are parsed at the end, when the complete column is known."""

import math
from typing import NamedTuple

import numpy as np

from miner.data.encoding import EncodedTransactions
from miner.data.line_values import MAX_AMOUNT_SUM, LineValues, choose_decimals
from miner.data.read_warnings import ReadWarnings
from miner.data.vocabulary import Vocabulary
from miner.errors import UnreadableFileError
from miner.ingest.metadata.amounts import AmountParser, InvalidCell, ParsedAmounts
from miner.runtime.array_types import I64, U32, BoolArray
from miner.runtime.sorting import count_occurrences


class LineBatch(NamedTuple):
    """The rows of a block that contain an item."""

    transactions: U32
    items: U32
    factors: dict[int, U32]  # by column: the codes of the price or value, and of any quantity
    row_mask: BoolArray  # selects these rows in the block
    first_row_number: int  # of the block


class ReturnedLines(NamedTuple):
    transactions: U32
    items: U32
    amounts: I64  # positive, in the units of the values


class DecimalMarkHints(NamedTuple):
    """What is known about the decimal mark before the cells are parsed."""

    explicit_mark: str | None
    inherited_mark: str | None  # from the dataset's earlier files
    delimiter: str | None  # of a text file
    numeric_columns: frozenset[int]  # have a numeric type, and are formatted with a point


class ValueBuilder:
    def __init__(self, column_names: dict[int, str], hints: DecimalMarkHints) -> None:
        """`column_names` has the price or value column, and then any quantity column."""
        self._column_names = column_names
        self._hints = hints
        self._batches: list[LineBatch] = []
        self._return_batches: list[LineBatch] = []
        self.returned_lines: ReturnedLines | None = None  # once the values are built, if any
        self.vocabularies = {column: Vocabulary() for column in column_names}
        self.decimal_mark = hints.explicit_mark

    def add_lines(self, batch: LineBatch) -> None:
        self._batches.append(batch)

    def add_returns(self, batch: LineBatch) -> None:
        self._return_batches.append(batch)

    @property
    def _all_batches(self) -> list[LineBatch]:
        return self._batches + self._return_batches

    def build_line_values(self, encoded: EncodedTransactions, warnings: ReadWarnings) -> LineValues:
        parsers = {column: self._make_parser(column) for column in self._column_names}
        explicit_mark, inherited_mark, delimiter, numeric_columns = self._hints
        column_marks = {column: parser.detect_decimal_mark() for column, parser in parsers.items()}
        detected_marks = set(filter(None, column_marks.values()))
        if len(detected_marks) == 1 and delimiter:
            self.decimal_mark = explicit_mark or next(iter(detected_marks))
        default_mark = next(iter(detected_marks), inherited_mark) if delimiter else None
        factors: list[ParsedAmounts] = []
        for column, parser in parsers.items():
            mark = explicit_mark or column_marks[column] or default_mark
            if column in numeric_columns:
                mark = "point"
            if invalid_cell := self._find_invalid_cell(parser, mark):
                raise self._make_cell_error(column, invalid_cell)
            # A blank price counts as 0, and a blank quantity as 1.
            factors.append(parser.parse_exact(mark or "point", blank_value=1 if factors else 0))
        price_parser = next(iter(parsers.values()))
        warnings.add("rows_without_price", price_parser.blank_count)
        return self._sum_lines(factors, encoded, warnings)._replace(currency=price_parser.currency)

    def _make_parser(self, column: int) -> AmountParser:
        texts = self.vocabularies[column].get_texts()
        counts = np.zeros(len(texts), np.uint32)
        for batch in self._all_batches:
            count_occurrences(batch.factors[column], counts)
        return AmountParser(texts, counts)

    def _find_invalid_cell(self, parser: AmountParser, mark: str | None) -> InvalidCell | None:
        hints = self._hints
        if not mark:
            return parser.find_invalid_cell("point") or parser.find_ambiguous_cell(hints.delimiter)
        if mark == "comma" and hints.explicit_mark is None and hints.delimiter is None:
            return parser.find_float_cell() or parser.find_invalid_cell(mark)
        return parser.find_invalid_cell(mark)

    def _sum_lines(
        self, factors: list[ParsedAmounts], encoded: EncodedTransactions, warnings: ReadWarnings
    ) -> LineValues:
        units = [factor.units for factor in factors]
        floats = [factor.floats for factor in factors]
        exact_decimals = sum(factor.decimals for factor in factors)
        line_count = sum(len(batch.items) for batch in self._all_batches)
        sum_bound = math.prod(np.abs(values).max() for values in floats) * line_count
        if sum_bound * 10**exact_decimals >= MAX_AMOUNT_SUM:  # The cheap bound is too loose.
            sum_bound = sum(
                np.abs(self._multiply_factors(floats, batch)).sum() for batch in self._all_batches
            )
        decimals = choose_decimals(sum_bound, exact_decimals, warnings)

        def compute_amounts(batch: LineBatch) -> I64:
            if decimals == exact_decimals:
                return self._multiply_factors(units, batch)
            return np.rint(self._multiply_factors(floats, batch) * 10.0**decimals).astype(np.int64)

        sums = encoded.sum_by_occurrence(
            (batch.transactions, batch.items, compute_amounts(batch)) for batch in self._batches
        )
        if returns := self._return_batches:
            self.returned_lines = ReturnedLines(
                np.concatenate([batch.transactions for batch in returns]),
                np.concatenate([batch.items for batch in returns]),
                # Exports give a return's total with either sign.
                np.abs(np.concatenate(list(map(compute_amounts, returns)))),
            )
        return LineValues(sums, decimals)

    def _multiply_factors(self, values_by_code: list[np.ndarray], batch: LineBatch) -> np.ndarray:
        prices, *quantities = (
            values.take(batch.factors[column])
            for values, column in zip(values_by_code, self._column_names, strict=True)
        )
        return prices * quantities[0] if quantities else prices

    def _make_cell_error(self, column: int, cell: InvalidCell) -> UnreadableFileError:
        batch = next(
            batch for batch in self._all_batches if (batch.factors[column] == cell.code).any()
        )
        rows = np.flatnonzero(batch.row_mask)[batch.factors[column] == cell.code]
        row_number = batch.first_row_number + int(rows[0])
        text = self.vocabularies[column].get_texts()[cell.code].strip()[:40]
        return UnreadableFileError(
            f"Row {row_number:,} has {text!r} in {self._column_names[column]!r}, {cell.problem}.",
            row=row_number,
        )
