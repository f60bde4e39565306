"""Reads result rows back from SQL, and deletes them.

A function returns None if rows are missing, which happens while the job is being deleted.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import ROWS_PER_RESULT, items
from app.repositories.records import JobRecord
from app.results.table_mapping import TABLE_MAPPINGS, get_row_counts
from miner.data.ragged_array import RaggedArray, get_id_dtype
from miner.results.chunks import count_rows_within_limit
from miner.results.columns import Column, ColumnType
from miner.results.kinds import ResultKind
from miner.results.tables import ResultTable
from miner.runtime.array_types import I64, IntegerArray

_MAX_ROWS_PER_FETCH = 50_000
_MAX_ITEMS_PER_FETCH = 500_000
_INITIAL_MEASURED_ROWS = 100


def _match_ids(
    database: Database, column: sa.Column[Any], ids: IntegerArray
) -> sa.ColumnElement[bool]:
    """Return `column IN ids`, as a range if they are consecutive and otherwise as one parameter."""
    if len(ids) and np.array_equal(ids, np.arange(ids[0], ids[0] + len(ids))):
        return column.between(int(ids[0]), int(ids[-1]))
    if database.is_sqlite:
        id_table = sa.func.json_each(json.dumps(ids.tolist())).table_valued("value")
        return column.in_(sa.select(id_table.c.value))
    return column == sa.any_(sa.literal(ids.tolist(), sa.ARRAY(sa.BigInteger)))


def _select_rows(
    database: Database, job: JobRecord, table: sa.Table, rows: I64, *columns: Any
) -> pl.DataFrame | None:
    """Return `columns` for the row indices `rows`, in that order."""
    assert job.result_id is not None
    ids = job.result_id * ROWS_PER_RESULT + rows
    query = sa.select(*columns).where(_match_ids(database, table.c.id, np.sort(ids)))
    # The limit keeps PostgreSQL on the index before it has statistics on the new rows.
    sql_rows = database.fetch_all(query.order_by(table.c.id).limit(len(rows)))
    if len(sql_rows) < len(rows):
        return None
    column_values = zip(*sql_rows, strict=True)
    frame = pl.DataFrame(dict(zip(sql_rows[0]._fields, column_values, strict=True)))
    return frame[np.argsort(np.argsort(ids))]


def _get_max_itemset_size(job: JobRecord) -> int:
    return max(map(int, job.counts_by_size or ()), default=0)


def _get_list_column_names(kind: ResultKind[Any]) -> list[str]:
    return [column.name for column in kind.columns.values() if column.type is ColumnType.ITEM_LIST]


def count_rows_within_item_limit(
    database: Database, job: JobRecord, kind: ResultKind[Any], rows: I64, max_items: int
) -> int:
    """Return the length of the longest prefix of `rows` with at most `max_items`, at least 1."""
    mapping = TABLE_MAPPINGS[kind]
    if mapping.is_bounded_by_itemset_size and len(rows) * _get_max_itemset_size(job) <= max_items:
        return len(rows)
    rows = rows[:max_items]
    list_columns = [mapping.table.c[name] for name in _get_list_column_names(kind)]
    comma_counts = (
        sa.func.length(column) - sa.func.length(sa.func.replace(column, ",", ""))
        for column in list_columns
    )
    size = sum(comma_counts, sa.literal(len(list_columns))).label("size")
    sizes = np.empty(0, np.int64)
    # Batches grow geometrically, so that few rows beyond the limit are measured.
    while len(sizes) < len(rows) and sizes.sum() <= max_items:
        batch = rows[len(sizes) : 4 * len(sizes) + _INITIAL_MEASURED_ROWS]
        frame = _select_rows(database, job, mapping.table, batch, size)
        if frame is None:
            return len(rows)
        sizes = np.append(sizes, frame["size"].to_numpy())
    return count_rows_within_limit(sizes, max_items)


def _parse_column(column: Column) -> pl.Expr:
    values = pl.col(column.name)
    match column.type:
        case ColumnType.ITEM_LIST:
            ids = values.cast(pl.String).str.strip_chars("[]").str.split(",")
            return ids.cast(pl.List(pl.UInt32))
        case ColumnType.COUNT:
            return values.cast(pl.UInt32)
        case ColumnType.FLOAT:
            return values.cast(pl.Float64)


def _fetch_frame(
    database: Database, job: JobRecord, kind: ResultKind[Any], rows: I64
) -> pl.DataFrame | None:
    mapping = TABLE_MAPPINGS[kind]
    columns = mapping.get_job_columns(job).values()
    names = [column.name for column in columns]
    if len(rows):
        frame = _select_rows(database, job, mapping.table, rows, *mapping.table.c[*names])
    else:
        frame = pl.DataFrame(schema=names)
    return None if frame is None else frame.select(map(_parse_column, columns))


def _fetch_labels(
    database: Database, job: JobRecord, item_ids: IntegerArray
) -> pl.DataFrame | None:
    """Return the `label` of each of the sorted `item_ids`, and its `name` if the job has names."""
    columns: list[Any] = [items.c.label]
    if job.has_names:
        columns.append(sa.func.coalesce(items.c.name, items.c.label).label("name"))
    schema = {column.name: pl.String for column in columns}
    query = sa.select(*columns).where(items.c.dataset_id == job.dataset_id).order_by(items.c.id)
    frames = []
    for batch in np.split(item_ids, range(_MAX_ROWS_PER_FETCH, len(item_ids), _MAX_ROWS_PER_FETCH)):
        sql_rows = database.fetch_all(query.where(_match_ids(database, items.c.id, batch)))
        frames.append(pl.DataFrame(list(map(tuple, sql_rows)), schema, orient="row"))
    return pl.concat(frames) if sum(map(len, frames)) == len(item_ids) else None


def _concatenate_frames(
    frames: list[pl.DataFrame], columns: dict[str, Column], item_ids: IntegerArray, indices: Any
) -> dict[str, Any]:
    """Return table columns by field name, with each of `item_ids` replaced by one of `indices`.

    Empties `frames` while converting them, so that a large result is never in memory twice.
    """
    value_chunks: dict[str, list[np.ndarray]] = {field_name: [] for field_name in columns}
    length_chunks: dict[str, list[np.ndarray]] = {}
    while frames:
        frame = frames.pop(0)
        for field_name, column in columns.items():
            if column.type is ColumnType.ITEM_LIST:
                lists = RaggedArray.from_polars(frame[column.name])
                length_chunks.setdefault(field_name, []).append(lists.compute_lengths())
                value_chunks[field_name].append(indices[np.searchsorted(item_ids, lists.values)])
            else:
                value_chunks[field_name].append(frame[column.name].to_numpy())
    arrays: dict[str, Any] = {}
    for field_name in columns:
        arrays[field_name] = np.concatenate(value_chunks.pop(field_name))
        if field_name in length_chunks:
            offsets = np.append(0, np.cumsum(np.concatenate(length_chunks.pop(field_name))))
            arrays[field_name] = RaggedArray(offsets, arrays[field_name])
    return arrays


def _build_tables(
    database: Database, job: JobRecord, frames_by_kind: dict[ResultKind[Any], list[pl.DataFrame]]
) -> list[ResultTable] | None:
    """Return one table for each kind, all with the same labels. Empties the lists of frames."""
    item_ids = np.empty(0, np.uint32)
    for kind, frames in frames_by_kind.items():
        for name in _get_list_column_names(kind):
            for frame in frames:
                frame_ids = frame[name].explode().drop_nulls().unique().to_numpy()
                item_ids = np.union1d(item_ids, frame_ids)
    labels = _fetch_labels(database, job, item_ids)
    if labels is None:
        return None
    # Id order is not label order, because groups have the highest ids.
    order = labels["label"].arg_sort().to_numpy()
    labels = labels[order]
    label_indices = np.argsort(order).astype(get_id_dtype(len(item_ids)))
    tables = []
    for kind, frames in frames_by_kind.items():
        columns = TABLE_MAPPINGS[kind].get_job_columns(job)
        table = kind.table_type(
            labels=labels["label"],
            item_ids=item_ids[order],
            names=labels["name"] if job.has_names else None,
            **{name: getattr(job, name) for name in kind.table_type.HEADER_FIELDS},
            **_concatenate_frames(frames, columns, item_ids, label_indices),
        )
        tables.append(table)
    return tables


def fetch_table(
    database: Database, job: JobRecord, kind: ResultKind[Any], rows: I64
) -> ResultTable | None:
    """Return the rows at the indices `rows`, in that order."""
    frame = _fetch_frame(database, job, kind, rows)
    if frame is None:
        return None
    tables = _build_tables(database, job, {kind: [frame]})
    return tables[0] if tables else None


def fetch_all_tables(
    database: Database, job: JobRecord, before_fetch: Callable[[], object]
) -> list[ResultTable] | None:
    """Return every table of `job`. `before_fetch` is called for each batch, and may raise."""
    max_row_size = max(_get_max_itemset_size(job), 1)
    batch_size = min(max(_MAX_ITEMS_PER_FETCH // max_row_size, 1), _MAX_ROWS_PER_FETCH)
    frames_by_kind: dict[ResultKind[Any], list[pl.DataFrame]] = {}
    for kind, row_count in get_row_counts(job).items():
        frames_by_kind[kind] = []
        for start_row in range(0, max(row_count, 1), batch_size):
            before_fetch()
            rows = np.arange(start_row, min(start_row + batch_size, row_count))
            frame = _fetch_frame(database, job, kind, rows)
            if frame is None:
                return None
            frames_by_kind[kind].append(frame)
    return _build_tables(database, job, frames_by_kind)


def delete_row_batch(connection: sa.Connection, result_id: int, max_rows: int) -> bool:
    """Delete up to `max_rows` of a result's last rows. Return whether it had any."""
    first_id = result_id * ROWS_PER_RESULT
    for mapping in TABLE_MAPPINGS.values():
        table = mapping.table
        in_result = table.c.id.between(first_id, first_id + ROWS_PER_RESULT - 1)
        last_id = connection.scalar(sa.select(sa.func.max(table.c.id)).where(in_result))
        if last_id is not None:
            in_batch = table.c.id.between(max(last_id - max_rows + 1, first_id), last_id)
            connection.execute(table.delete().where(in_batch))
            return True
    return False
