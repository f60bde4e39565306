"""Reads Parquet files."""

import struct
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from miner.errors import UnreadableFileError
from miner.ingest.decompression import make_too_large_error
from miner.ingest.formats.json_normalize import find_order_lines_column
from miner.ingest.formats.parquet_time_zones import format_local_times, scan_parquet
from miner.ingest.raw_table import (
    DataFrameBlock,
    RawTable,
    RowBlock,
    compute_rows_per_block,
    find_numeric_columns,
)

_PANDAS_INDEX = "__index_level_0__"
_READ_ERRORS = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    OSError,
    # Raised for an invalid Arrow schema in the footer.
    ValueError,
    struct.error,
    RecursionError,
)


def _make_corrupt_error(error: BaseException, row_count: int) -> UnreadableFileError:
    cause = str(error).partition("\n")[0]
    return UnreadableFileError(
        f"The Parquet file is truncated or corrupt after {row_count:,} rows: {cause}"
    )


def read_parquet(path: Path, max_bytes: int) -> RawTable:
    try:
        table, zones_by_column = scan_parquet(path)
        table = _unnest_columns(table)
        schema = table.collect_schema()
        row_count = table.select(pl.len()).collect().item()
    except _READ_ERRORS as error:
        raise _make_corrupt_error(error, 0) from None
    names = schema.names()
    # Repeated values compress to almost nothing, so the file size does not bound the data size.
    if row_count * len(names) * 2 > max_bytes:
        raise make_too_large_error(max_bytes)
    # pandas names unnamed columns by their indices, and may append its row index.
    data_names = names[:-1] if names[-1:] == [_PANDAS_INDEX] else names
    if (
        len(data_names) > 1
        and data_names == [str(index) for index in range(len(data_names))]
        and not find_numeric_columns(table.select(data_names).collect_schema())
    ):
        shape = (row_count, len(data_names))
        blocks = _iter_blocks(table.select(data_names), shape, zones_by_column, max_bytes)
        return RawTable(blocks, default_options={"header": False})
    blocks = _iter_blocks(table, (row_count, len(names)), zones_by_column, max_bytes)
    return RawTable(blocks, names, numeric_columns=find_numeric_columns(schema))


def _unnest_columns(table: pl.LazyFrame) -> pl.LazyFrame:
    """Flatten structs that contain a list, and expand order lines into rows, as for JSON."""
    schema = table.collect_schema()
    for name, dtype in schema.items():
        if isinstance(dtype, pl.Struct) and pl.List in [field.dtype for field in dtype.fields]:
            return _unnest_columns(table.unnest(name, separator="."))
    contains_objects = {
        name: dtype.inner == pl.Struct
        for name, dtype in schema.items()
        if isinstance(dtype, pl.List)
    }
    if (lines_column := find_order_lines_column(schema.names(), contains_objects)) is None:
        return table
    table = table.with_row_index("row", 1) if len(schema) == 1 else table
    return table.explode(lines_column, empty_as_null=True, keep_nulls=True).unnest(
        lines_column, separator="."
    )


def _iter_blocks(
    table: pl.LazyFrame, shape: tuple[int, int], zones_by_column: dict[str, str], max_bytes: int
) -> Iterator[RowBlock]:
    total_row_count, column_count = shape
    row_count = 0
    size_bytes = 0
    try:
        for frame in table.collect_batches(chunk_size=compute_rows_per_block(column_count)):
            row_count += frame.height
            size_bytes += int(frame.estimated_size())
            if size_bytes > max_bytes:
                break
            is_last = row_count == total_row_count
            yield DataFrameBlock(format_local_times(frame, zones_by_column), is_last=is_last)
    except _READ_ERRORS as error:
        raise _make_corrupt_error(error, row_count) from None
    if size_bytes > max_bytes:
        raise make_too_large_error(max_bytes)
