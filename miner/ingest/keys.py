"""Maps transaction keys to transaction indices, for rows in any order."""

import numpy as np
import polars as pl

from miner.data.vocabulary import BLANK_CODE, MARKER_TEXT, Vocabulary
from miner.runtime.array_types import U32, BoolArray
from miner.runtime.jit import kernel

KEY_PLACEHOLDERS = [
    "-",
    '"',
    "〃",
    "NA",
    "N/A",
    "#N/A",
    "n/a",
    "NaN",
    "nan",
    "NULL",
    "null",
    "None",
]


def compute_change_mask(columns: list[pl.Series]) -> BoolArray:
    """Return a mask of the first row and of each row that differs from the previous one."""
    differs = np.arange(len(columns[0])) == 0
    for column in map(pl.Series.rechunk, columns):
        differs[1:] |= column[1:].ne_missing(column[:-1]).to_numpy()
    return differs


def strip_zero_fraction(keys: pl.Series) -> pl.Series:
    """Convert `1001.0` to `1001`: a data frame writes integer ids as floats if one is missing."""
    if not keys.str.ends_with(".0").any():
        return keys
    return keys.str.replace(r"^(-?\d+)\.0$", "$1")


def ensure_capacity(array: np.ndarray, size: int, fill_value: int = 0) -> np.ndarray:
    """Return `array` if it has `size` elements, or else a padded copy at least twice as long."""
    if size <= len(array):
        return array
    padding = np.full(max(size - len(array), len(array)), fill_value, array.dtype)
    return np.concatenate([array, padding])


@kernel
def index_rows(
    codes: U32, row_mask: BoolArray, index_by_code: U32, transaction_count: int, indices: U32
) -> int:
    """Write the transaction index of each row in `row_mask`, and return the new transaction count.

    `codes` and `indices` are uint32[rows], and `row_mask` is bool[rows]. `index_by_code` is
    uint32[codes] and holds each index plus one. A new or blank key gets the next index.
    """
    for row in range(len(codes)):
        if row_mask[row]:
            if codes[row] == BLANK_CODE or not index_by_code[codes[row]]:
                transaction_count += 1
                index_by_code[codes[row]] = transaction_count
            indices[row] = index_by_code[codes[row]] - 1
    return transaction_count


class KeyIndexer:
    """Indexes transactions in the order of their first row. `placeholders` count as no key."""

    def __init__(self, placeholders: list[str], *, fill_down: bool) -> None:
        self._fill_down = fill_down
        text = pl.all().str.strip_chars()
        is_key = ~text.is_in(["", *placeholders]) if placeholders else text != ""
        self._normalized_columns = pl.when(is_key).then(text)
        self._previous_key: pl.DataFrame | None = None  # the last key of the previous block
        self._vocabulary = Vocabulary()
        self._index_by_code = np.zeros(1, np.uint32)
        self._transaction_count = 0
        self._row_count = 0

    @property
    def repeat_count(self) -> int:
        """The number of rows that joined an earlier row's transaction."""
        return self._row_count - self._transaction_count

    def assign_indices(
        self, columns: list[pl.Series], is_data: BoolArray, *, needs_key: bool
    ) -> tuple[U32, BoolArray]:
        """Return each row's transaction index, and a mask of the rows that have a key."""
        frame = pl.DataFrame([column.alias(str(index)) for index, column in enumerate(columns)])
        if self._fill_down:
            frame = self._forward_fill(frame, is_data)
            columns = frame.get_columns()
        # A transaction's rows are usually adjacent, so one lookup for each run is enough.
        starts = np.flatnonzero(compute_change_mask(columns))
        parts = map(strip_zero_fraction, frame[starts].select(self._normalized_columns.name.keep()))
        keys = pl.select(pl.concat_str(parts, separator=MARKER_TEXT)).to_series()
        codes = self._vocabulary.encode(keys)
        self._index_by_code = ensure_capacity(self._index_by_code, int(codes.max(initial=0)) + 1)
        codes = np.repeat(codes, np.diff(starts, append=len(is_data)))
        has_key = is_data & (codes != BLANK_CODE)
        row_mask = has_key if needs_key else is_data
        indices = np.zeros(len(codes), np.uint32)
        self._transaction_count = index_rows(
            codes, row_mask, self._index_by_code, self._transaction_count, indices
        )
        self._row_count += int(np.count_nonzero(row_mask))
        return indices, has_key

    def _forward_fill(self, frame: pl.DataFrame, is_data: BoolArray) -> pl.DataFrame:
        frame = frame.select(pl.when(pl.Series(is_data)).then(self._normalized_columns).name.keep())
        previous_key = frame.clear(1) if self._previous_key is None else self._previous_key
        filled = pl.concat([previous_key, frame]).select(pl.all().forward_fill())
        self._previous_key = filled[-1:]
        return filled[1:]

    def get_keys(self, indices: np.ndarray) -> pl.Series:
        """Return the keys of the transactions at `indices`, with null where there is none."""
        codes = np.zeros(self._transaction_count + 1, np.uint32)
        codes[self._index_by_code[BLANK_CODE + 1 :]] = np.arange(
            BLANK_CODE + 1, len(self._index_by_code)
        )
        keys = self._vocabulary.get_texts().gather(codes[1:][indices]).alias("key")
        return keys.set(keys == "", None)
