"""Serializes rows of ids as JSON arrays, many times as fast as joining strings in Polars."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from miner.data.ragged_array import RaggedArray, decode_strings
from miner.runtime.array_types import I64, U32
from miner.runtime.jit import ix, kernel

WordArray = NDArray[np.uint64]
_OPEN, _COMMA, _CLOSE = b"[,]"
_BYTES_PER_ID = 16  # two words; the last byte holds the digit count


class ArraySuffix(NamedTuple):
    """The bytes that follow each array, packed into a little-endian word."""

    word: int
    size: int


@kernel
def write_json_arrays(
    starts: I64,
    values: U32,
    digit_words: WordArray,
    suffix: ArraySuffix,
    text: WordArray,
    ends: I64,
) -> None:
    """Write each CSR row as a JSON array into `text`, and the byte offsets into `ends`.

    `digit_words` (uint64, shape (ids, 2)) holds the decimal text of each id. `text` is a uint64
    view with a stride of one byte: `text[i]` is the eight bytes from offset i. Each write
    overwrites the surplus bytes of the previous one. `ends` (int64) is as long as `starts`.
    """
    offset = ends[0] = 0
    for row in range(len(starts) - 1):
        text[ix(offset)] = _OPEN
        offset = offset + 1
        for value in values[starts[row] : starts[row + 1]]:
            text[ix(offset)], text[ix(offset + 8)] = digit_words[value, 0], digit_words[value, 1]
            digit_count = np.int64(digit_words[value, 1]) >> 56
            text[ix(offset + digit_count)] = _COMMA
            offset = offset + digit_count + 1
        text[ix(offset - 1)] = suffix.word << 8 | _CLOSE
        offset = ends[row + 1] = offset + suffix.size


class JsonArrayEncoder:
    """Encodes non-empty rows as JSON arrays, writing `ids[value]` for each value."""

    def __init__(self, ids: U32) -> None:
        id_texts = ids.astype(f"S{_BYTES_PER_ID}")
        digit_counts = np.strings.str_len(id_texts)
        id_texts.view(np.uint8)[_BYTES_PER_ID - 1 :: _BYTES_PER_ID] = digit_counts
        self._digit_words = id_texts.view(np.uint64).reshape(-1, 2)
        self._max_digit_count = digit_counts.max(initial=0)

    def encode_rows(self, rows: RaggedArray) -> pl.Series:
        """Return one JSON array for each row."""
        return decode_strings(*self._encode(rows, b""))

    def encode_batches(self, rows: RaggedArray, starts: I64) -> pl.Series:
        """Return for each batch, bounded by `starts`, a JSON array of its encoded rows."""
        text, ends = self._encode(rows, b'","')
        return '["' + decode_strings(text, ends[starts]).str.strip_suffix(',"') + "]"

    def _encode(self, rows: RaggedArray, suffix: bytes) -> tuple[NDArray[np.uint8], I64]:
        size = (self._max_digit_count + 1) * len(rows.values) + (1 + len(suffix)) * len(rows)
        text = np.empty(size + _BYTES_PER_ID, np.uint8)
        ends = np.empty(len(rows) + 1, np.int64)
        words: WordArray = np.ndarray(len(text) - 7, np.uint64, text, strides=1)
        packed_suffix = ArraySuffix(int.from_bytes(suffix, "little"), len(suffix))
        write_json_arrays(
            rows.offsets,
            rows.values.astype(np.uint32),
            self._digit_words,
            packed_suffix,
            words,
            ends,
        )
        return text, ends
