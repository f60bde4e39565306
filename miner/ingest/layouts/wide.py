"""Parses the layouts in which every column can contain items: `baskets`, `one_hot`, `table`."""

import numpy as np
import polars as pl

from miner.data.csr_kernels import remap_ids
from miner.data.vocabulary import MARKER_CODE, MARKER_TEXT, Vocabulary
from miner.ingest.cell_parsers import parse_presence
from miner.ingest.layouts.base import INVALID_SIGN, LayoutParser, is_blank
from miner.ingest.raw_table import RowBlock, SparseCells
from miner.runtime.array_types import U32, BoolArray

EncodedCells = tuple[SparseCells, Vocabulary]


class WideParser(LayoutParser[EncodedCells]):
    """Encodes every cell of a block."""

    def parse_block(self, block: RowBlock) -> EncodedCells:
        vocabulary = self.vocabulary if self.plan.layout == "baskets" else Vocabulary()
        return block.encode_cells(vocabulary), vocabulary

    def select_item_cells(self, block: RowBlock, parsed: EncodedCells) -> tuple[SparseCells, U32]:
        """Return the data cells of the item columns, and each row's transaction index."""
        plan = self.plan
        cells, vocabulary = parsed
        is_data = self.select_data_rows(block, cells.height, self._match_header(cells, vocabulary))
        if not is_data.all():
            cells = cells.filter(is_data[cells.rows])
        indices = [*plan.key_columns, *self.metadata.columns]
        columns = dict(zip(indices, block.read_columns(indices), strict=True)) if indices else {}
        transactions, _ = self.assign_transactions(columns, is_data)
        if block.has_explicit_baskets:
            self.occurrences.declare_rows(transactions[is_data])
        if non_item_columns := plan.key_columns + plan.ignored_columns + plan.descriptive_columns:
            is_excluded = np.isin(cells.columns, non_item_columns)
            if plan.ignored_columns or plan.descriptive_columns:
                self.declare_filled_rows(cells.filter(is_excluded), transactions, vocabulary)
            cells = cells.filter(~is_excluded)
        if plan.layout != "baskets":
            excess_cells = cells.filter(cells.columns >= len(plan.column_names))
            if len(excess_cells.rows):
                is_filled = ~is_blank(vocabulary.get_texts().gather(excess_cells.codes))
                if is_filled.any():
                    raise self.make_too_wide_error(excess_cells.rows[is_filled][0], cells.height)
            cells = cells.filter(cells.columns < len(plan.column_names))
        return cells, transactions

    def _match_header(self, cells: SparseCells, vocabulary: Vocabulary) -> BoolArray:
        """Return a mask of the rows that repeat the header."""
        matches = np.zeros(cells.height, bool)
        if header := self.plan.repeated_header:
            header_indices = vocabulary.map_codes(self._find_header_indices, cells.codes)
            matching_rows = cells.rows[header_indices == cells.columns]
            if len(matching_rows):
                is_filled = ~vocabulary.map_codes(is_blank, cells.codes)
                name_count = len(set(header) - {""})
                matches = np.bincount(matching_rows, minlength=cells.height) == name_count
                matches[cells.rows[(header_indices != cells.columns) & is_filled]] = False
        return matches

    def _find_header_indices(self, texts: pl.Series) -> np.ndarray:
        indices = {
            name.lower(): index for index, name in enumerate(self.plan.repeated_header) if name
        }
        normalized = texts.str.strip_chars().str.to_lowercase()
        return normalized.replace_strict(indices, default=-1, return_dtype=pl.Int32).to_numpy()

    def declare_filled_rows(
        self, cells: SparseCells, transactions: U32, vocabulary: Vocabulary
    ) -> None:
        """Declare a transaction for each row that has a non-blank cell in `cells`."""
        is_filled = np.zeros(cells.height, bool)
        is_filled[cells.rows[~vocabulary.map_codes(is_blank, cells.codes)]] = True
        self.occurrences.declare_rows(transactions[is_filled])


class BasketsParser(WideParser):
    def add_block(self, block: RowBlock, parsed: EncodedCells) -> None:
        cells, transactions = self.select_item_cells(block, parsed)
        rows = np.require(cells.rows, requirements="W")
        cell_transactions = np.empty_like(rows)
        remap_ids(rows, transactions, cell_transactions)  # `take` would first widen the indices
        self.occurrences.add(cell_transactions, cells.codes)


class OneHotParser(WideParser):
    """An item's code is its column index, offset by the reserved codes."""

    def add_block(self, block: RowBlock, parsed: EncodedCells) -> None:
        cells, transactions = self.select_item_cells(block, parsed)
        _, vocabulary = parsed
        texts = vocabulary.get_texts()
        signs = parse_presence(texts).fill_null(INVALID_SIGN).cast(pl.Int8).to_numpy()[cells.codes]
        is_invalid = signs == INVALID_SIGN
        if is_invalid.any():
            index = is_invalid.argmax()
            value = texts[int(cells.codes[index])][:40]
            name = self.plan.column_names[cells.columns[index]]
            raise self.make_row_error(
                cells.rows[index],
                cells.height,
                f"has {value!r} in the column {name!r}, where a one_hot file has 0 or 1, true or "
                "false, yes or no, or a quantity. Add it to ignore_columns, or set layout to "
                "table.",
            )
        self.warnings.add("negative_quantities", np.count_nonzero(signs < 0))
        self.declare_filled_rows(cells, transactions, vocabulary)
        present = cells.filter(signs > 0)
        self.occurrences.add(
            transactions[present.rows], present.columns + np.uint32(MARKER_CODE + 1)
        )

    def build_labels(self) -> pl.Series:
        names = self.plan.column_names
        labels = [names[self.plan.duplicate_columns.get(i, i)] for i in range(len(names))]
        return pl.Series(["", MARKER_TEXT, *labels])


class TableParser(WideParser):
    """An item's vocabulary entry is its column index and its value, joined by `MARKER_TEXT`."""

    def add_block(self, block: RowBlock, parsed: EncodedCells) -> None:
        cells, transactions = self.select_item_cells(block, parsed)
        _, vocabulary = parsed
        pairs = pl.Series(cells.columns.astype(np.uint64) << np.uint64(32) | cells.codes)
        distinct_pairs = pairs.unique()
        columns, codes = np.divmod(distinct_pairs.to_numpy(), np.uint64(2**32))
        values = vocabulary.get_texts().gather(codes).str.strip_chars()
        item_codes = self.vocabulary.encode(
            pl.Series(columns).cast(pl.String) + MARKER_TEXT + values
        )
        items = pairs.replace_strict(distinct_pairs, item_codes, return_dtype=pl.UInt32)
        self.occurrences.add(transactions[cells.rows], items.to_numpy())

    def build_labels(self) -> pl.Series:
        parts = self.vocabulary.get_texts().str.splitn(MARKER_TEXT, 2).struct.unnest()
        columns, values = parts.get_columns()
        names = pl.Series(self.plan.column_names).gather(columns.cast(pl.UInt32, strict=False))
        return names + "=" + values.replace("", None)
