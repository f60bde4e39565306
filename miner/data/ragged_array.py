"""Variable-length integer rows in two flat arrays, with zero-copy conversion to Polars."""

from dataclasses import dataclass
from typing import Any

import nanoarrow
import numpy as np
import polars as pl

from miner.runtime.array_types import I64, BoolArray, IntegerArray

RowIndexer = slice | I64


def get_id_dtype(label_count: int) -> type[np.unsignedinteger]:
    """Return the physical dtype that Polars uses for an Enum of `label_count` labels."""
    return np.uint8 if label_count < 2**8 else np.uint16 if label_count < 2**16 else np.uint32


def decode_strings(text: np.ndarray, offsets: I64) -> pl.Series:
    """Return a series whose string i is the UTF-8 in `text[offsets[i]:offsets[i + 1]]`."""
    arrow_type = nanoarrow.large_string()
    return pl.Series(
        nanoarrow.c_array_from_buffers(arrow_type, len(offsets) - 1, [None, offsets, text])
    )


@dataclass(frozen=True)
class RaggedArray:
    """Row i is `values[offsets[i]:offsets[i + 1]]`, and `offsets[0]` is 0."""

    offsets: I64
    values: IntegerArray

    @classmethod
    def from_polars(cls, lists: pl.Series) -> RaggedArray:
        offsets = np.append(0, np.cumsum(lists.list.len().to_numpy(), dtype=np.int64))
        return cls(offsets, lists.explode().to_numpy())

    @classmethod
    def concatenate(cls, first: RaggedArray, second: RaggedArray) -> RaggedArray:
        offsets = np.append(first.offsets, second.offsets[1:] + first.offsets[-1])
        return cls(offsets, np.append(first.values, second.values))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: RowIndexer) -> RaggedArray:
        if isinstance(rows, slice):
            start_row, end_row, _ = rows.indices(len(self))
            offsets = self.offsets[start_row : max(start_row, end_row) + 1].astype(
                np.int64, copy=False
            )
            return RaggedArray(
                offsets - offsets[0] if offsets[0] else offsets,
                self.values[offsets[0] : offsets[-1]],
            )
        source_offsets = self.offsets[rows].astype(np.int64)
        lengths = self.offsets[rows + 1] - source_offsets
        offsets = np.append(0, np.cumsum(lengths))
        return RaggedArray(
            offsets,
            self.values[np.repeat(source_offsets - offsets[:-1], lengths) + np.arange(offsets[-1])],
        )

    def compute_lengths(self) -> I64:
        return np.diff(self.offsets)

    def find_row_indices(self, value_mask: BoolArray) -> I64:
        """Return the row index of each value that is set in `value_mask`."""
        return np.searchsorted(self.offsets, np.flatnonzero(value_mask), "right") - 1

    def compute_contains_mask(self, value: int) -> BoolArray:
        """Return a mask of the rows that contain `value`."""
        mask = np.zeros(len(self), bool)
        mask[self.find_row_indices(self.values == value)] = True
        return mask

    def to_polars(self) -> pl.Series:
        values = np.ascontiguousarray(self.values)
        arrow_type = getattr(nanoarrow, self.values.dtype.name)()
        return self._wrap_in_lists(
            nanoarrow.c_array_from_buffers(arrow_type, len(values), [None, values])
        )

    def _wrap_in_lists(self, arrow_values: Any) -> pl.Series:
        """Return a list series of the Arrow array `arrow_values`, split at `offsets`."""
        buffers = [None, np.ascontiguousarray(self.offsets, np.int64)]
        schema = nanoarrow.large_list(arrow_values.schema)
        return pl.Series(
            nanoarrow.c_array_from_buffers(
                schema, len(self), buffers, children=[arrow_values], validation_level="none"
            )
        )

    def to_enum_lists(self, labels: pl.Enum) -> pl.Series:
        """Return the rows as lists of `labels`. An Enum takes 1 to 4 bytes a value, a string 16."""
        ids = self.values.astype(get_id_dtype(len(labels.categories)), copy=False)
        return RaggedArray(self.offsets, ids).to_polars().list.eval(pl.element().cat.to(labels))

    def to_string_lists(self, texts: pl.Series) -> pl.Series:
        """Return the rows as lists of strings, with `texts[value]` for each value."""
        if not len(self.values):
            return self.to_polars().cast(pl.List(pl.String))
        return self._wrap_in_lists(
            next(nanoarrow.c_array_stream(texts.gather(self.values).rechunk()))
        )
