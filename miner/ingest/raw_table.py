"""The interface of every file format: rows of text cells, in blocks."""

import contextlib
import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from miner.data.vocabulary import (
    BLANK_CODE,
    MARKER_CODE,
    MARKER_TEXT,
    NESTED_PLACEHOLDER,
    Vocabulary,
    cast_to_text,
)
from miner.ingest.options import WHITESPACE, Layout
from miner.runtime.array_types import U32, BoolArray

SAMPLE_ROWS = 1000
SAMPLE_CELLS = 20_000
MIN_SAMPLE_ROWS = 50
TAIL_ROWS = 60


class SparseCells(NamedTuple):
    """A block's non-empty cells as coordinates and codes, in row-major or column-major order."""

    rows: U32
    columns: U32
    codes: U32
    height: int

    def filter(self, mask: BoolArray) -> SparseCells:
        if mask.all():
            return self
        return SparseCells(self.rows[mask], self.columns[mask], self.codes[mask], self.height)


class RowSample(NamedTuple):
    rows: list[list[str]]  # the first rows, with stripped cells and no trailing empty cells
    is_complete: bool


class RowBlock(ABC):
    """Consecutive rows. A list cell has `MARKER_TEXT` before each of its items."""

    has_explicit_baskets = False  # whether a row with no cells is an empty basket, not a blank row
    is_ragged = False  # whether rows can be wider than their header
    is_last = False  # whether it ends a file that can have a footer
    may_have_comments = True

    @abstractmethod
    def encode_cells(self, vocabulary: Vocabulary) -> SparseCells: ...

    @abstractmethod
    def read_columns(self, indices: Sequence[int]) -> list[pl.Series]:
        """Return text columns, with null where a row is too short."""

    def read_encoded_columns(
        self, indices: Sequence[int], _: Mapping[int, Vocabulary]
    ) -> list[pl.Series]:
        """Like `read_columns`, but a column may already be interned in its vocabulary."""
        return self.read_columns(indices)

    def find_multiline_rows(self) -> Sequence[int] | np.ndarray:
        return ()

    def take_head(self) -> RowBlock:
        """Return a block that starts with the same rows, and may have fewer."""
        return self

    def take_tail(self) -> RowBlock:
        """Return a block that ends with the same rows, and has at most `TAIL_ROWS`."""
        raise NotImplementedError

    def get_sample(self) -> RowSample:
        head = self.take_head()
        return RowSample(head.to_rows(), self.is_last and head is self)

    def to_rows(self) -> list[list[str]]:
        """Return up to `SAMPLE_ROWS` rows, in the form of `RowSample.rows`."""
        vocabulary = Vocabulary()
        cells = self.encode_cells(vocabulary)
        texts = vocabulary.get_texts().str.strip_chars()
        cells = cells.filter((cells.rows < SAMPLE_ROWS) & (texts != "").to_numpy()[cells.codes])
        widths = np.zeros(min(cells.height, SAMPLE_ROWS), np.int64)
        np.maximum.at(widths, cells.rows, cells.columns.astype(np.int64) + 1)
        starts = np.append(0, np.cumsum(widths))
        codes = np.full(starts[-1], BLANK_CODE)
        codes[starts[cells.rows] + cells.columns] = cells.codes
        cell_texts = texts.gather(codes).to_list()
        return [cell_texts[start:end] for start, end in itertools.pairwise(starts.tolist())]


def convert_to_text(column: pl.Series) -> pl.Series:
    """Return `column` as text, with lists in the form that `RowBlock` describes."""
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    inner = column.dtype.inner if isinstance(column.dtype, pl.List) else column.dtype
    try:
        if inner.is_nested():
            return _convert_nested(column)
        if not isinstance(column.dtype, pl.List):
            return cast_to_text(_convert_scalars(column))
        cast_to_text(column.explode())
        return MARKER_TEXT + column.cast(pl.List(pl.String)).list.join(MARKER_TEXT)
    except pl.exceptions.PolarsError:
        return _convert_nested(column)


def _convert_scalars(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Binary:  # Text from some writers, and otherwise an id such as a UUID.
        with contextlib.suppress(pl.exceptions.ComputeError):
            if not (texts := column.cast(pl.String)).str.contains(r"[\x00-\x08]").any():
                return texts
        return column.bin.encode("hex")
    if column.dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    zone = getattr(column.dtype, "time_zone", None) or ""
    offset = re.fullmatch(r"(?:UTC|GMT)?([-+])(\d\d):?(\d\d)?", zone)
    if offset:  # Polars cannot format a fixed-offset zone.
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)) * int(f"{offset[1]}1")
        local = column.to_physical().cast(pl.Datetime(column.dtype.time_unit)) + shift  # type: ignore[attr-defined]
        return local.cast(pl.String) + f"{offset[1]}{offset[2]}:{offset[3] or '00'}"
    return column.fill_nan(None) if column.dtype.is_float() else column


def _convert_nested(column: pl.Series) -> pl.Series:
    """Return equal text for equal nested values, which can be a key but never an item."""
    if isinstance(column.dtype, pl.Struct):
        fields = pl.DataFrame(
            [convert_to_text(child).alias(child.name) for child in column.struct.unnest()]
        )
        texts = fields.select(pl.struct(pl.all()).struct.json_encode()).to_series()
    else:
        texts = (
            pl.repeat("", len(column), eager=True)
            if column.dtype == pl.Object
            else column.hash().cast(pl.String)
        )
    return (NESTED_PLACEHOLDER + texts).set(column.is_null(), None)


@dataclass
class DataFrameBlock(RowBlock):
    frame: pl.DataFrame

    is_last: bool = False

    def take_head(self) -> RowBlock:
        rows = min(max(SAMPLE_CELLS // max(self.frame.width, 1), MIN_SAMPLE_ROWS), SAMPLE_ROWS)
        return self if rows >= self.frame.height else DataFrameBlock(self.frame.head(rows))

    def take_tail(self) -> RowBlock:
        return DataFrameBlock(self.frame.tail(TAIL_ROWS))

    def read_columns(self, indices: Sequence[int]) -> list[pl.Series]:
        return [convert_to_text(self.frame.to_series(index)) for index in indices]

    def encode_cells(self, vocabulary: Vocabulary) -> SparseCells:
        height, width = self.frame.shape
        codes = vocabulary.encode(
            pl.concat([column.alias("") for column in self.read_columns(range(width))])
        )
        offsets = np.flatnonzero(codes).astype(np.uint32)
        columns, rows = np.divmod(offsets, np.uint32(max(height, 1)))
        return SparseCells(rows, columns, codes[offsets], height)


@dataclass
class SparseBlock(RowBlock):
    """A block in coordinate form: `entries` has the columns `row`, `column` and `text`."""

    entries: pl.DataFrame
    height: int
    has_explicit_baskets = True

    def get_sample(self) -> RowSample:
        return RowSample(self.take_head().to_rows(), self.height <= SAMPLE_ROWS)

    def take_head(self) -> RowBlock:
        head_entries = self.entries.filter(pl.col("row") < SAMPLE_ROWS)
        return SparseBlock(head_entries, min(self.height, SAMPLE_ROWS))

    def read_columns(self, indices: Sequence[int]) -> list[pl.Series]:
        column_entries = [self.entries.filter(column=index) for index in indices]
        nulls = pl.repeat(None, self.height, dtype=pl.String, eager=True)
        return [nulls.clone().scatter(cells["row"], cells["text"]) for cells in column_entries]

    def encode_cells(self, vocabulary: Vocabulary) -> SparseCells:
        rows, columns = (
            self.entries[name].cast(pl.UInt32).to_numpy() for name in ("row", "column")
        )
        cells = SparseCells(rows, columns, vocabulary.encode(self.entries["text"]), self.height)
        return cells.filter(cells.codes > MARKER_CODE)


@dataclass
class RawTable:
    blocks: Iterator[RowBlock]
    column_names: list[str] | None = None  # if the format defines them
    layout: Layout = "auto"  # implied by the format, unless the user sets one
    options: dict[str, Any] = field(default_factory=dict)  # that the format's reader detected
    item_names: dict[str, str] = field(default_factory=dict)  # labels for numeric item ids
    nominal_columns: frozenset[str] = frozenset()  # columns whose numbers are categories
    numeric_columns: frozenset[int] = frozenset()  # columns that the format stores as numbers
    # The last line, if it has no terminator. The reader adds it when it reaches the end.
    unterminated_line: list[str] = field(default_factory=list)
    default_options: dict[str, Any] = field(default_factory=dict)  # unless the user sets roles
    forced_options: dict[str, Any] = field(default_factory=dict)  # override the user's options
    has_only_data_rows: bool = False  # whether every row is data, as in JSON
    has_source_keys: bool = True  # False if the key column is only a line number
    has_unquoted_na: bool = False  # whether text is quoted but NA is not, as R writes it

    @property
    def delimiter(self) -> str | None:
        return self.options.get("inner_delimiter") or self.options.get("delimiter")

    @property
    def is_freeform(self) -> bool:
        """Whether the format does not define which rows are data."""
        return self.column_names is None and not self.has_only_data_rows

    @property
    def is_whitespace_delimited(self) -> bool:
        return self.delimiter == WHITESPACE


def find_numeric_columns(schema: pl.Schema) -> frozenset[int]:
    return frozenset(index for index, dtype in enumerate(schema.dtypes()) if dtype.is_numeric())


def iter_dataframe_blocks(frame: pl.DataFrame) -> Iterator[RowBlock]:
    """Yield `frame` in blocks. The last includes a short remainder, so no footer is split."""
    size = compute_rows_per_block(frame.width)
    starts = range(0, max(frame.height - TAIL_ROWS, min(frame.height, 1)), size)
    for start in starts:
        is_last = start == starts[-1]
        yield DataFrameBlock(frame.slice(start, None if is_last else size), is_last=is_last)


def compute_rows_per_block(width: int) -> int:
    return max(2**21 // max(width, 1), SAMPLE_ROWS)
