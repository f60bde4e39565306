"""Builds a catalogue of item names and categories from the columns of a `long` file."""

import numpy as np
import polars as pl

from miner.data.catalog import EMPTY_CATEGORIES, EMPTY_NAMES, Catalog, keep_first_categories
from miner.data.label_lookup import LabelNormalizer
from miner.data.read_warnings import ReadWarnings
from miner.data.vocabulary import Vocabulary
from miner.errors import UnreadableFileError
from miner.ingest.cell_parsers import NOT_AVAILABLE_WORDS
from miner.parameters import ITEM_LEVEL
from miner.runtime.array_types import I64, U32


def check_level_names(names: list[str]) -> None:
    for name in names:
        if name.lower() == ITEM_LEVEL:
            raise UnreadableFileError(f"A category column cannot be called {name!r}. Rename it.")


def _clear_unavailable(frame: pl.DataFrame) -> pl.DataFrame:
    """Replace placeholders of a failed lookup or a database, such as `#N/A`, with null."""
    text = pl.col(pl.String).exclude(ITEM_LEVEL)
    is_available = ~text.str.strip_chars().str.to_lowercase().is_in(NOT_AVAILABLE_WORDS)
    return frame.with_columns(pl.when(is_available).then(text))


def create_catalog(names: pl.DataFrame, categories: pl.DataFrame, *, is_file: bool) -> Catalog:
    return Catalog.from_frames(
        _clear_unavailable(names), _clear_unavailable(categories), is_file=is_file
    )


class CatalogBuilder:
    def __init__(
        self, column_names: list[str], name_column: int | None, category_columns: list[int]
    ) -> None:
        check_level_names([column_names[index] for index in category_columns])
        self._name_column = name_column
        self._category_columns = {column_names[index]: index for index in category_columns}
        self.vocabularies = {
            index: Vocabulary() for index in [name_column, *category_columns] if index is not None
        }
        # By column, each block's lines. A `pair` packs an item's code and the cell's code.
        self._blocks: dict[int, list[pl.DataFrame]] = {index: [] for index in self.vocabularies}

    def add_lines(self, transaction_indices: U32, items: U32, codes: dict[int, U32]) -> None:
        for column, blocks in self._blocks.items():
            pairs = pl.Series("pair", items.astype(np.uint64) << np.uint64(32) | codes[column])
            if column == self._name_column:
                blocks.append(pairs.value_counts(name="rows"))
            else:
                blocks.append(pairs.to_frame().with_columns(transaction=transaction_indices))

    def _decode_pairs(
        self, pairs: pl.Series, column: int, labels: pl.Series, name: str
    ) -> pl.DataFrame:
        items, codes = np.divmod(pairs.to_numpy(), np.uint64(2**32))
        texts = self.vocabularies[column].get_texts().gather(codes)
        return pl.DataFrame({ITEM_LEVEL: labels.gather(items), name: texts})

    def _list_categories(self, name: str, labels: pl.Series, instants: I64 | None) -> pl.DataFrame:
        """Return one level's distinct items and categories, newest first if times are known."""
        column = self._category_columns[name]
        lines = pl.concat(self._blocks[column])
        if instants is None:
            return self._decode_pairs(lines["pair"].unique().sort(), column, labels, name)
        lines = lines.with_columns(instant=instants[lines["transaction"].to_numpy()])
        newest = lines.with_row_index().group_by("pair").agg(pl.max("instant", "index"))
        pairs = newest.sort("instant", "index", descending=True)["pair"]
        return self._decode_pairs(pairs, column, labels, name)

    def build_catalog(
        self,
        labels: pl.Series,
        instants: I64 | None,
        normalizer: LabelNormalizer,
        warnings: ReadWarnings,
    ) -> Catalog:
        """Return the catalogue. `labels` are indexed by code, and `instants` by transaction.

        Without `instants`, an item under two categories is an error.
        """
        names = EMPTY_NAMES
        if self._name_column is not None:
            counts = pl.concat(self._blocks[self._name_column]).group_by("pair").sum().sort("pair")
            names = self._decode_pairs(counts["pair"], self._name_column, labels, "name")
            names = names.with_columns(counts["rows"].cast(pl.Int64))
        levels = (self._list_categories(name, labels, instants) for name in self._category_columns)
        categories = _clear_unavailable(pl.concat([EMPTY_CATEGORIES, *levels], how="diagonal"))
        if instants is not None:
            categories = keep_first_categories(categories, normalizer, warnings)
        return create_catalog(names, categories, is_file=False)
