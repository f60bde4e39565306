"""Reads Polars and pandas data frames, without importing pandas."""

import sys
from typing import Any

import numpy as np
import polars as pl

from miner.data.ragged_array import RaggedArray
from miner.data.vocabulary import NESTED_PLACEHOLDER
from miner.ingest.raw_table import (
    RawTable,
    SparseBlock,
    find_numeric_columns,
    iter_dataframe_blocks,
)

_LIST_TYPES = {list, tuple, set, frozenset, np.ndarray}


def is_dataframe(source: object) -> bool:
    pandas = sys.modules.get("pandas")
    pandas_types = (pandas.DataFrame, pandas.Series) if pandas else ()
    return isinstance(source, (pl.DataFrame, pl.LazyFrame, pl.Series, *pandas_types))


def read_dataframe(frame: Any) -> RawTable:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if not hasattr(frame, "columns"):
        frame = frame.to_frame(frame.name or "items")
    if isinstance(frame, pl.DataFrame):
        return RawTable(
            iter_dataframe_blocks(frame),
            frame.columns,
            numeric_columns=find_numeric_columns(frame.schema),
        )
    names = _get_column_names(frame.columns)
    index_names = [name for name in frame.index.names if name is not None]
    index_names = [name for name in index_names if str(name) not in names]
    is_one_hot = len(names) > 0 and all(dtype.kind == "b" for dtype in frame.dtypes)
    if is_one_hot and not index_names and not any(map(_is_nullable, frame.dtypes)):
        return _read_one_hot(frame, names)
    columns = [frame.index.get_level_values(name).to_series() for name in index_names]
    columns += [column for _, column in frame.items()]
    polars_frame = pl.DataFrame(
        {str(index): _convert_column(column) for index, column in enumerate(columns)}
    )
    if type(frame.columns).__name__ == "RangeIndex" and not (is_one_hot or index_names):
        return RawTable(iter_dataframe_blocks(polars_frame), default_options={"header": False})
    numeric_columns = frozenset(
        index for index, column in enumerate(columns) if column.dtype.kind in "iuf"
    )
    raw_table = RawTable(
        iter_dataframe_blocks(polars_frame),
        [*map(str, index_names), *names],
        numeric_columns=numeric_columns,
    )
    # A pivot table names its axis of items, and its index identifies the transactions.
    if is_one_hot or frame.columns.names[-1] is not None:
        raw_table.default_options = {
            "layout": "one_hot",
            "transaction_columns": tuple(map(str, index_names)),
        }
    return raw_table


def _get_column_names(columns: Any) -> list[str]:
    """Return the column names. Of a MultiIndex, join the levels that distinguish the columns."""
    levels = [columns.get_level_values(index) for index in range(columns.nlevels)]
    varying_levels = [level for level in levels if level.nunique() > 1] or levels[-1:]
    return ["=".join(map(str, parts)) for parts in zip(*varying_levels, strict=True)]


def _is_nullable(dtype: Any) -> bool:
    return not isinstance(getattr(dtype, "subtype", dtype), np.dtype)


def _read_one_hot(frame: Any, names: list[str]) -> RawTable:
    """Read a boolean pandas frame sparsely, with an entry for each true cell."""
    rows = [np.flatnonzero(column.to_numpy()) for _, column in frame.items()]
    columns = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    entries = pl.DataFrame({"row": np.concatenate(rows), "column": columns})
    entries = entries.sort("row", maintain_order=True).with_columns(text=pl.lit("1"))
    return RawTable(iter([SparseBlock(entries, len(frame))]), names, "one_hot")


def _convert_column(column: Any) -> pl.Series:
    """Convert a pandas column to a Polars series."""
    if getattr(column.dtype, "tz", None):
        return _format_zoned_times(column)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufM":
        return _convert_numpy_array(column.to_numpy())
    cells = column.reset_index(drop=True)
    is_list = (
        cells.map(type).isin(_LIST_TYPES).to_numpy()
        if _may_contain_lists(cells)
        else np.zeros(1, bool)
    )
    if not is_list.any():
        return _convert_to_strings(cells)
    # A scalar in a column of lists is a basket of one item.
    items = cells.astype(object).explode()
    offsets = np.searchsorted(items.index.to_numpy(), np.arange(len(cells) + 1))
    lists = RaggedArray(offsets, np.arange(len(items))).to_string_lists(
        _convert_to_strings(items).fill_null("")
    )
    return pl.select(pl.when(pl.Series(is_list | cells.notna().to_numpy())).then(lists)).to_series()


def _format_zoned_times(column: Any) -> pl.Series:
    """Return local times with their UTC offsets. Polars knows fewer kinds of zone than pandas."""
    local_times = _convert_numpy_array(column.dt.tz_localize(None).to_numpy())
    minutes = (
        local_times - _convert_numpy_array(column.dt.tz_convert(None).to_numpy())
    ).dt.total_minutes()
    suffixes = {
        offset: f"{'-' if offset < 0 else '+'}{abs(offset) // 60:02}:{abs(offset) % 60:02}"
        for offset in minutes.drop_nulls().unique()
    }
    return local_times.cast(pl.String) + minutes.replace_strict(
        suffixes, default=None, return_dtype=pl.String
    )


def _may_contain_lists(column: Any) -> bool:
    return column.dtype == object or "list" in str(column.dtype)


def _convert_numpy_array(values: np.ndarray) -> pl.Series:
    if values.dtype.kind == "M":
        return pl.Series(values.astype("M8[us]"))
    column = pl.Series(values, nan_to_null=True)
    # pandas converts an integer column to floats if a value is missing.
    return column.cast(pl.String).str.strip_suffix(".0") if values.dtype.kind == "f" else column


def _convert_to_strings(column: Any) -> pl.Series:
    """Convert a pandas column to strings, formatting each distinct value once."""
    try:
        codes, distinct = column.factorize()
    except TypeError:
        return pl.repeat(NESTED_PLACEHOLDER, len(column), eager=True)
    values = np.asarray(distinct)
    if values.dtype.kind in "biufM":
        texts = _convert_numpy_array(values).cast(pl.String)
    else:
        texts = pl.Series(
            [NESTED_PLACEHOLDER if type(value) in _LIST_TYPES else str(value) for value in values],
            dtype=pl.String,
        )
    return texts.gather(pl.Series(codes).replace(-1, None))
