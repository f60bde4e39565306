"""Splits result tables into chunks of bounded size, regardless of row and label lengths."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from miner.results.tables import ResultTable
from miner.runtime.array_types import I64, IntegerArray

# Yields a result in at least one chunk, and may be called repeatedly.
type TableSource = Callable[[], Iterable[ResultTable]]

_MAX_ROWS_PER_SLICE = 1 << 16
_MAX_ITEMS_PER_SLICE = 1 << 19
_MAX_CHUNK_BYTES = 3 << 20
_LABEL_OVERHEAD_BYTES = 16
_SCALAR_BYTES = 24  # a number with its column name


def count_rows_within_limit(row_sizes: IntegerArray, limit: int) -> int:
    """Return the length of the longest prefix that sums to at most `limit`, but at least 1."""
    row_count = int(np.searchsorted(np.cumsum(row_sizes), limit, "right"))
    return max(row_count, min(len(row_sizes), 1))


def count_row_items(table: ResultTable, rows: I64) -> I64:
    """Return the number of items in each of `rows`, over all list columns."""
    columns = table.get_list_columns().values()
    return sum(column.offsets[rows + 1] - column.offsets[rows] for column in columns)  # type: ignore[return-value]


def iter_slices[Table: ResultTable](
    table: Table, start_row: int = 0
) -> Iterator[tuple[int, Table]]:
    """Yield consecutive slices of `table`, each with the index of its first row."""
    columns = table.get_list_columns().values()
    while start_row < len(table):
        window = slice(start_row, start_row + _MAX_ROWS_PER_SLICE + 1)
        cumulative_sizes = sum(
            column.offsets[window][1:] - column.offsets[start_row] for column in columns
        )
        row_count = int(np.searchsorted(cumulative_sizes, _MAX_ITEMS_PER_SLICE, "right"))
        end_row = start_row + max(row_count, 1)
        yield start_row, table[start_row:end_row]
        start_row = end_row


def measure_label_bytes(table: ResultTable) -> IntegerArray:
    """Return the text size of each label, including its display name and overhead."""
    overhead = np.uint32(_LABEL_OVERHEAD_BYTES)
    sizes = table.labels.str.len_bytes().to_numpy() + overhead
    if table.names is not None:
        sizes = sizes + table.names.str.len_bytes().to_numpy() + overhead
    return sizes


def estimate_text_bytes(table: ResultTable, label_bytes: IntegerArray) -> I64:
    """Return the approximate text size of each row."""
    row_bytes = np.full(len(table), _SCALAR_BYTES * len(table[:0].get_scalar_columns()))
    if not len(table):
        return row_bytes
    for column in table.get_list_columns().values():
        item_bytes = label_bytes.take(column.values)
        row_bytes += np.add.reduceat(item_bytes, column.offsets[:-1], dtype=np.int64)
    return row_bytes


def iter_text_chunks[Table: ResultTable](
    table: Table, row_batches: Iterable[I64] | None = None
) -> Iterator[Table]:
    """Yield the rows in `row_batches`, or all rows, in chunks of bounded text size.

    The first chunk is empty, so that even an empty result gives a schema.
    """
    yield table[:0]
    label_bytes = measure_label_bytes(table)
    if row_batches is None:
        slices: Iterable[Table] = (table_slice for _, table_slice in iter_slices(table))
    else:
        slices = _gather_rows(table, row_batches)
    for table_slice in slices:
        row_bytes = estimate_text_bytes(table_slice, label_bytes)
        start_row = 0
        while start_row < len(table_slice):
            end_row = start_row + count_rows_within_limit(row_bytes[start_row:], _MAX_CHUNK_BYTES)
            yield table_slice[start_row:end_row]
            start_row = end_row


def limit_rows[Table: ResultTable](limit: int | None, tables: Iterable[Table]) -> Iterator[Table]:
    """Yield `tables`, truncated to `limit` rows in total."""
    if limit is None:
        yield from tables
        return
    remaining_rows = limit
    for table in tables:
        yield table[:remaining_rows]
        remaining_rows -= len(table)
        if remaining_rows <= 0:
            return


def _gather_rows[Table: ResultTable](table: Table, row_batches: Iterable[I64]) -> Iterator[Table]:
    for remaining_rows in row_batches:
        while len(remaining_rows):
            sizes = count_row_items(table, remaining_rows[:_MAX_ROWS_PER_SLICE])
            rows = remaining_rows[: count_rows_within_limit(sizes, _MAX_ITEMS_PER_SLICE)]
            remaining_rows = remaining_rows[len(rows) :]
            is_contiguous = rows[-1] - rows[0] == len(rows) - 1 and (np.diff(rows) == 1).all()
            yield table[rows[0] : rows[-1] + 1] if is_contiguous else table[rows]


def estimate_rows_within_bytes(table: ResultTable, max_bytes: int) -> int:
    """Return a row count such that even the largest rows total about `max_bytes` as text."""
    label_bytes = measure_label_bytes(table)
    histogram = np.zeros(64, np.int64)  # rows by the base-2 logarithm of their size
    for _, table_slice in iter_slices(table):
        exponents = np.log2(estimate_text_bytes(table_slice, label_bytes)).astype(int)
        histogram += np.bincount(exponents, minlength=64)
    total_rows = 0
    remaining_bytes = max_bytes
    for exponent in np.flatnonzero(histogram)[::-1].tolist():
        row_count = min(int(histogram[exponent]), remaining_bytes >> exponent)
        total_rows += row_count
        remaining_bytes -= row_count << exponent
        if 0 < row_count < histogram[exponent]:
            break
    return max(total_rows, 1)
