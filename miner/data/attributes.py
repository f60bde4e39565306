"""A dictionary-encoded column with one value per transaction, such as a country or a customer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from miner.data.ragged_array import get_id_dtype
from miner.runtime.array_types import I64, BoolArray, IntegerArray

NO_VALUE = 0  # the code of an empty cell
MAX_MIXED_FRACTION = 0.05  # the fraction of transactions that may have several values
_SUMMARY_VALUE_COUNT = 10
_SUMMARY_VALUE_LENGTH = 200


@dataclass(frozen=True)
class Attribute:
    values: pl.Series  # indexed by code; `values[0]` is "", and all others occur
    codes: IntegerArray  # the code of each transaction's first value
    mixed_rows: I64  # the sorted indices of transactions with several values

    @classmethod
    def from_codes(cls, values: pl.Series, codes: IntegerArray, mixed_rows: I64) -> Attribute:
        """Build an attribute without the `values` that `codes` does not refer to."""
        is_used = np.zeros(len(values), bool)
        is_used[codes] = is_used[NO_VALUE] = True
        code_map = (np.cumsum(is_used) - 1).astype(get_id_dtype(int(is_used.sum())))
        return cls(values.filter(pl.Series(is_used)), code_map[codes], mixed_rows)

    @classmethod
    def create_empty(cls, transaction_count: int) -> Attribute:
        return cls(pl.Series([""]), np.zeros(transaction_count, np.uint8), np.empty(0, np.int64))

    @classmethod
    def concatenate(cls, parts: Sequence[Attribute]) -> Attribute:
        """Concatenate `parts`. The first keeps its codes, so appending to a large one is cheap."""
        if len(parts) == 1:
            return parts[0]
        first_values = parts[0].values
        later_values = pl.concat([part.values.alias("") for part in parts[1:]])
        code_table = first_values.to_frame("value").with_row_index("code")
        code_table = code_table.filter(pl.col("value").is_in(later_values.implode()))
        is_new = ~later_values.is_in(code_table["value"].implode())
        new_values = later_values.filter(is_new).unique(maintain_order=True)
        new_rows = new_values.to_frame("value").with_row_index("code", len(first_values))
        code_table = code_table.vstack(new_rows)
        dtype = get_id_dtype(len(first_values) + len(new_values))
        later_codes = later_values.replace_strict(code_table["value"], code_table["code"])
        code_map = later_codes.to_numpy().astype(dtype)

        codes = [parts[0].codes]
        mixed_rows = [parts[0].mixed_rows]
        value_offset = 0
        row_offset = len(parts[0].codes)
        for part in parts[1:]:
            codes.append(code_map[value_offset:][part.codes])
            mixed_rows.append(part.mixed_rows + row_offset)
            value_offset += len(part.values)
            row_offset += len(part.codes)
        values = pl.concat([first_values.alias(""), new_values])
        return cls(values, np.concatenate(codes, dtype=dtype), np.concatenate(mixed_rows))

    @property
    def is_usable(self) -> bool:
        return len(self.values) > 1 and len(self.mixed_rows) <= MAX_MIXED_FRACTION * len(self.codes)

    def take(self, rows: I64) -> Attribute:
        mixed_rows = self.mixed_rows
        if len(mixed_rows):
            mixed_rows = np.flatnonzero(np.isin(rows, mixed_rows))
        return self.from_codes(self.values, self.codes[rows], mixed_rows)

    def merge_rows(self, later: I64, earlier: I64) -> Attribute:
        """Return a copy with the value of each row `later[i]` merged into row `earlier[i]`."""
        codes = self.codes.copy()
        has_value = self.codes[later] != NO_VALUE
        fills_gap = has_value & (codes[earlier] == NO_VALUE)
        filled_rows, first_indices = np.unique(earlier[fills_gap], return_index=True)
        codes[filled_rows] = codes[later[fills_gap][first_indices]]
        is_mixed = (has_value & (codes[later] != codes[earlier])) | np.isin(later, self.mixed_rows)
        return Attribute(self.values, codes, np.union1d(self.mixed_rows, earlier[is_mixed]))

    def count_values(self) -> I64:
        """Return the number of transactions for each code."""
        return np.bincount(self.codes, minlength=len(self.values))

    def compute_mask(self, code_mask: BoolArray) -> BoolArray:
        """Return a mask of the transactions whose code is set in `code_mask`."""
        return code_mask[self.codes]

    def to_polars(self) -> pl.Series:
        return self.values.replace("", None).gather(self.codes)


def summarize_attribute(name: str, values: pl.Series, counts: I64) -> dict[str, Any]:
    """Return the public summary of an attribute, with its most frequent values."""
    frame = pl.DataFrame({"value": values, "count": counts})[NO_VALUE + 1 :]
    sort_options: Any = {"by": ["count", "value"]}
    most_frequent = frame.top_k(_SUMMARY_VALUE_COUNT, reverse=[False, True], **sort_options)
    most_frequent = most_frequent.sort(descending=[True, False], **sort_options)
    most_frequent = most_frequent.with_columns(pl.col("value").str.head(_SUMMARY_VALUE_LENGTH))
    return {"name": name, "value_count": frame.height, "commonest": most_frequent.to_dicts()}
