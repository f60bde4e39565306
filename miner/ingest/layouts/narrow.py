"""Parses the layouts that need only a few columns: `long`, and a basket listed in one cell."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from miner.data.vocabulary import MARKER_CODE, MARKER_TEXT, Vocabulary
from miner.ingest.cell_parsers import (
    MISSING_WORDS,
    NUMBER_WITH_UNIT_PATTERN,
    parse_signs,
    split_lists,
    unquote_string,
)
from miner.ingest.detection.non_data_rows import TOTAL_PATTERN
from miner.ingest.layouts.base import INVALID_SIGN, LayoutParser, is_blank
from miner.ingest.layouts.void_rows import find_reversals
from miner.ingest.metadata.value_builder import LineBatch
from miner.ingest.plan import Ambiguity
from miner.ingest.raw_table import RowBlock
from miner.ingest.validation.dataset_checks import (
    make_negative_value_ambiguity,
    make_returns_ambiguity,
)
from miner.ingest.validation.line_totals import LineTotalValidator
from miner.options_base import MAX_LABEL_LENGTH
from miner.runtime.array_types import I64, U32, BoolArray

_CHECKED_EXCESS_COLUMNS = 3  # beyond the header, which must be blank
_ITEM_PART_SEPARATOR = " / "
_MISSING_SIGN = 3


class ParsedColumns(NamedTuple):
    texts: dict[int, pl.Series]
    vocabularies: dict[int, Vocabulary]  # of the columns that are needed as codes


def _join_item_parts(parts: list[pl.Series], missing_values: list[str]) -> pl.Series:
    blank_words = ["", *map(str.lower, missing_values)]
    texts = [pl.lit(part).str.strip_chars() for part in parts]
    filled = [pl.when(~text.str.to_lowercase().is_in(blank_words)).then(text) for text in texts]
    joined = pl.concat_str(filled, separator=_ITEM_PART_SEPARATOR, ignore_nulls=True)
    return pl.select(joined).to_series()


def _make_name_matcher(name: str) -> Callable[[pl.Series], BoolArray]:
    pattern = rf"(?i)^\s*{pl.escape_regex(name[:MAX_LABEL_LENGTH])}\s*$"
    return lambda texts: texts.str.contains(pattern).to_numpy()


class NarrowParser(LayoutParser[ParsedColumns]):
    """Parses only the required columns, which is much faster than parsing all."""

    @cached_property
    def _name_matchers(self) -> list[Callable[[pl.Series], BoolArray]]:
        names = list(self.plan.column_names)
        if item_columns := self.plan.item_columns:
            names[item_columns[0]] = _ITEM_PART_SEPARATOR.join(names[i] for i in item_columns)
        return list(map(_make_name_matcher, names))

    def _get_excess_columns(self, block: RowBlock) -> range:
        width = len(self.plan.column_names)
        return range(width, width + _CHECKED_EXCESS_COLUMNS if block.is_ragged else width)

    def parse_columns(self, block: RowBlock, vocabularies: dict[int, Vocabulary]) -> ParsedColumns:
        void_columns = [void.column for void in self.metadata.void_columns]
        metadata_columns = [*self.metadata.columns, *void_columns]
        if self.plan.extra_item_columns:  # They are interned once they are joined.
            metadata_columns += self.plan.item_columns
        indices = [
            *self.plan.key_columns,
            *vocabularies,
            *metadata_columns,
            *self.plan.possible_quantities,
            *self._get_excess_columns(block),
        ]
        interned = {
            index: vocabulary
            for index, vocabulary in vocabularies.items()
            if index not in metadata_columns
        }
        texts = dict(zip(indices, block.read_encoded_columns(indices, interned), strict=True))
        if self.plan.extra_item_columns:
            texts[self.plan.item_columns[0]] = _join_item_parts(
                [texts[i] for i in self.plan.item_columns], self.plan.missing_values
            )
        return ParsedColumns(texts, vocabularies)

    def encode_columns(
        self, block: RowBlock, parsed: ParsedColumns
    ) -> tuple[dict[int, U32], BoolArray]:
        """Return the codes of the columns that have a vocabulary, and a mask of the data rows."""
        texts, vocabularies = parsed
        codes = {
            column: vocabulary.encode(texts[column]) for column, vocabulary in vocabularies.items()
        }
        height = len(next(iter(texts.values())))
        matches_header = np.full(height, bool(self.plan.repeated_header))
        for column, vocabulary in vocabularies.items():
            if matches_header.any():
                matches_header &= vocabulary.map_codes(self._name_matchers[column], codes[column])
        if matches_header.any():
            for column in self.plan.key_columns:
                matches_header &= self._name_matchers[column](texts[column].fill_null(""))
        is_data = self.select_data_rows(block, height, matches_header)
        for column in self._get_excess_columns(block):
            if texts[column].null_count() < height:
                is_too_wide = is_data & ~is_blank(texts[column])
                if is_too_wide.any():
                    raise self.make_too_wide_error(int(is_too_wide.argmax()), height)
        return codes, is_data


def _parse_quantity_signs(texts: pl.Series) -> np.ndarray:
    """Return each number's sign, `_MISSING_SIGN` for no value, or `INVALID_SIGN` for text."""
    integers = texts.cast(pl.Int64, strict=False)
    if not integers.has_nulls():
        return np.sign(integers.to_numpy()).astype(np.int8)
    is_missing = is_blank(texts) | texts.str.to_lowercase().is_in(MISSING_WORDS).to_numpy()
    numbers = texts.str.replace(r"\p{Sc} ?", "").str.replace(NUMBER_WITH_UNIT_PATTERN, "$1")
    signs = parse_signs(numbers).cast(pl.Int8).fill_null(INVALID_SIGN).to_numpy()
    return np.where(is_missing, np.int8(_MISSING_SIGN), signs)


def _find_negative_rows(texts: pl.Series, is_line: BoolArray) -> I64:
    rows = np.flatnonzero(
        texts.str.contains("^\\W{0,2}[-−(]|-$").fill_null(False).to_numpy() & is_line
    )
    return rows[_parse_quantity_signs(texts.gather(rows)) == -1] if len(rows) else rows


def _is_total_label(texts: pl.Series) -> BoolArray:
    return texts.str.strip_chars().str.contains(TOTAL_PATTERN).to_numpy()


class LongParser(NarrowParser):
    @cached_property
    def _line_total_validator(self) -> LineTotalValidator:
        return LineTotalValidator(self.plan, is_line_total=self.metadata.has_line_totals)

    @cached_property
    def _quantity_vocabularies(self) -> dict[int, Vocabulary]:
        column = self.plan.quantity_column
        return (
            {}
            if column is None
            else {column: self._factor_vocabularies.get(column) or Vocabulary()}
        )

    @property
    def _factor_vocabularies(self) -> dict[int, Vocabulary]:
        return self.metadata.values.vocabularies if self.metadata.values else {}

    def parse_block(self, block: RowBlock) -> ParsedColumns:
        assert self.plan.item_column is not None
        vocabularies = {self.plan.item_column: self.vocabulary}
        vocabularies |= self._quantity_vocabularies
        vocabularies |= self._factor_vocabularies
        vocabularies |= self.metadata.catalog.vocabularies
        return self.parse_columns(block, vocabularies)

    def add_block(self, block: RowBlock, parsed: ParsedColumns) -> Ambiguity | None:
        plan = self.plan
        assert plan.item_column is not None
        codes, is_data = self.encode_columns(block, parsed)
        items = codes[plan.item_column]
        transactions, has_key = self.assign_transactions(parsed.texts, is_data, needs_key=True)
        has_item = ~self.vocabulary.map_codes(is_blank, items)
        self.warnings.add("blank_rows", np.count_nonzero(is_data & ~has_key & ~has_item))
        is_keyless = is_data & ~has_key & has_item
        if is_keyless.any():
            self.warnings.add("rows_without_key", np.count_nonzero(is_keyless))
            self.keyless_rows.add_block(is_keyless, has_key, transactions)
        self.warnings.add("rows_without_item", np.count_nonzero(has_key & ~has_item))
        if plan.fill_down:
            is_subtotal = self.vocabulary.map_codes(_is_total_label, items) & is_blank(
                parsed.texts[plan.key_columns[0]]
            )
            self.warnings.add("subtotal_rows", np.count_nonzero(is_subtotal & has_item))
            has_item &= ~is_subtotal
        is_line = has_key & has_item
        void = self.void_finder.find_rows(parsed.texts, has_key, transactions)
        if ambiguity := self._find_unassigned_returns(parsed.texts, codes, is_line & ~void.mask):
            return ambiguity
        signs = self._get_quantity_signs(codes, is_line, void.mask)
        is_void = is_line & void.mask & ~find_reversals(void, transactions, items, signs)
        self.warnings.add("void_rows", np.count_nonzero(is_void))
        self.declare_voided(transactions[is_void | (is_line & (signs == 0))])
        is_line &= ~is_void
        self.warnings.add("rows_without_quantity", np.count_nonzero(is_line & (signs > 1)))
        self.warnings.add("dropped_quantities", np.count_nonzero(is_line & (signs <= 0)))
        is_return = is_line & (signs < 0)
        if self.metadata.values and self.metadata.nets_returns and is_return.any():
            self.metadata.values.add_returns(self._build_batch(transactions, codes, is_return))
        is_line &= signs > 0
        batch = self._build_batch(transactions, codes, is_line)
        self.occurrences.add(batch.transactions, batch.items)
        catalog = self.metadata.catalog
        catalog_codes = {column: codes[column][is_line] for column in catalog.vocabularies}
        catalog.add_lines(batch.transactions, batch.items, catalog_codes)
        if self.metadata.values:
            self.metadata.values.add_lines(batch)
            self._line_total_validator.add_lines(
                codes, parsed.vocabularies, is_line, next(iter(self._factor_vocabularies))
            )
        return None

    def find_value_ambiguity(self) -> Ambiguity | None:
        return self._line_total_validator.find_ambiguity() if self.metadata.values else None

    def _build_batch(self, transactions: U32, codes: dict[int, U32], mask: BoolArray) -> LineBatch:
        factors = {column: codes[column][mask] for column in self._factor_vocabularies}
        items = codes[self.plan.item_columns[0]][mask]
        return LineBatch(transactions[mask], items, factors, mask, self.row_count - len(mask) + 1)

    def _find_unassigned_returns(
        self, texts: dict[int, pl.Series], codes: dict[int, U32], is_line: BoolArray
    ) -> Ambiguity | None:
        """Return an ambiguity if there is no quantity column, but some lines may be returns."""
        plan = self.plan
        if plan.quantity_column is not None:
            return None
        for column in plan.possible_quantities:
            if column not in self._factor_vocabularies and len(
                rows := _find_negative_rows(texts[column], is_line)
            ):
                return make_returns_ambiguity(plan, column, texts[column][int(rows[0])][:40])
        if plan.value_column is not None or not self.metadata.has_line_totals:
            return None
        items = codes[plan.item_columns[0]]
        for column, vocabulary in self._factor_vocabularies.items():
            signs = vocabulary.map_codes(_parse_quantity_signs, codes[column])
            rows = np.flatnonzero(is_line & (signs == -1))
            # A coupon is negative too, but it is never sold.
            if len(rows) and len(rows := rows[np.isin(items[rows], items[is_line & (signs == 1)])]):
                value = vocabulary.get_texts()[int(codes[column][rows[0]])][:40]
                return make_negative_value_ambiguity(plan, column, value)
        return None

    def _get_quantity_signs(
        self, codes: dict[int, U32], is_line: BoolArray, is_void: BoolArray
    ) -> np.ndarray:
        """Return each line's `_parse_quantity_signs`, and 0 for other rows."""
        if (column := self.plan.quantity_column) is None:
            return is_line.astype(np.int8)
        vocabulary = self._quantity_vocabularies[column]
        signs = vocabulary.map_codes(_parse_quantity_signs, codes[column])
        is_invalid = is_line & ~is_void & (signs == INVALID_SIGN)
        if self.metadata.is_quantity_explicit and is_invalid.any():
            row = int(is_invalid.argmax())
            value = vocabulary.get_texts()[int(codes[column][row])][:40]
            problem = (
                f"has {value!r} as its {self.plan.column_names[column]}, which is not a number."
            )
            raise self.make_row_error(row, len(is_line), problem)
        return np.where(is_line, signs, np.int8(0))

    def record_row_warnings(self, transaction_count: int) -> None:
        """Do nothing: rows are meant to merge here, and `add_block` records the skipped ones."""


class ListColumnParser(NarrowParser):
    def parse_block(self, block: RowBlock) -> ParsedColumns:
        assert self.plan.item_column is not None
        return self.parse_columns(block, {self.plan.item_column: Vocabulary()})

    def add_block(self, block: RowBlock, parsed: ParsedColumns) -> None:
        [(item_column, cell_vocabulary)] = parsed.vocabularies.items()
        codes, is_data = self.encode_columns(block, parsed)
        cell_codes = codes[item_column]
        is_void = self.void_finder.find_rows(parsed.texts, is_data).mask
        self.warnings.add("void_rows", np.count_nonzero(is_void))
        if not self.plan.keeps_voided_transactions:
            is_data &= ~is_void
            self.data_row_count -= int(np.count_nonzero(is_void))
        transactions, _ = self.assign_transactions(parsed.texts, is_data)
        self.declare_voided(transactions[is_void])
        is_data &= ~is_void
        is_filled = is_data & ~cell_vocabulary.map_codes(is_blank, cell_codes)
        lists = split_lists(
            cell_vocabulary.get_texts().gather(cell_codes[is_filled]),
            self.plan.item_delimiter or ",",
            is_bracketed=self.plan.is_bracketed,
        )
        items = self.vocabulary.encode(lists.explode())
        item_transactions = np.repeat(transactions[is_filled], lists.list.len().to_numpy())
        is_item = items > MARKER_CODE
        self.occurrences.add(item_transactions[is_item], items[is_item])
        # A row with a value in any other column is an empty basket.
        if not is_filled[is_data].all():
            for column in parsed.texts.keys() - {item_column}:
                is_filled |= is_data & ~is_blank(parsed.texts[column])
        self.occurrences.declare_rows(transactions[is_filled])

    def build_labels(self) -> pl.Series:
        texts = self.vocabulary.get_texts()
        quoted_texts = texts.filter(texts.str.contains(f"^{MARKER_TEXT}['\"]"))
        replacements = {text: unquote_string(text[1:].strip()) for text in quoted_texts}
        return texts.replace(replacements).str.strip_prefix(MARKER_TEXT)
