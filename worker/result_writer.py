"""Stores one attempt's result: its rows in SQL, and its result files in the store.

The result is invisible until a job refers to it.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

from app.db import sqlite
from app.db.database import Database
from app.repositories import quotas, results
from app.results.sql_writer import RowLoader
from app.results.table_mapping import TABLE_MAPPINGS
from app.storage import get_result_prefix
from miner.results.chunks import iter_slices
from miner.results.kinds import get_result_kind
from miner.results.mining_result import MiningResult
from miner.results.serialization import save_table
from miner.results.tables import ResultTable
from miner.runtime.execution_context import ExecutionContext
from worker.task_context import TaskContext

# SQLite has one writer, so each transaction is limited to about 20 ms.
_ROWS_PER_TRANSACTION = 65_536
_WIDE_ROWS_PER_TRANSACTION = 16_384
_MAX_NARROW_COLUMNS = 2
_MAX_LOADER_THREADS = 4


def get_storable_tables(result: MiningResult) -> list[ResultTable]:
    """Return the result's tables, with the ids that the dataset stores for items and groups."""
    return [
        replace(table, item_ids=result.transactions.get_stored_ids(table.item_ids))
        for table in result.tables.values()
    ]


def estimate_stored_bytes(table: ResultTable) -> int:
    """Return the approximate size of `table` in SQL and in its result file."""
    size = TABLE_MAPPINGS[get_result_kind(table)].row_bytes * len(table)
    for column in table.get_list_columns().values():
        size += quotas.OCCURRENCE_BYTES * len(column.values) + column.values.nbytes
    return size


def _split_rows(database: Database, table: ResultTable) -> Iterator[slice]:
    """Yield the rows to insert in each SQL transaction."""
    is_wide = database.is_sqlite and len(table.get_stored_columns()) > _MAX_NARROW_COLUMNS
    chunk_size = _WIDE_ROWS_PER_TRANSACTION if is_wide else _ROWS_PER_TRANSACTION
    for start_row, table_slice in iter_slices(table):
        end_row = start_row + len(table_slice)
        for start in range(start_row, end_row, chunk_size):
            yield slice(start, min(start + chunk_size, end_row))


def _load_rows(
    database: Database, result_id: int, tables: list[ResultTable], execution: ExecutionContext
) -> None:
    chunks: list[tuple[RowLoader, slice]] = []
    for table in tables:
        loader = RowLoader(database, table, result_id)
        chunks += [(loader, rows) for rows in _split_rows(database, table)]
    finished_events = [threading.Event() for _ in chunks]

    def load_chunk(index: int) -> None:
        try:
            execution.report_progress(index / len(chunks))
            loader, rows = chunks[index]
            insert = loader.prepare(rows)
            if database.is_sqlite and index > 0:  # It has one writer, and is fastest in id order.
                finished_events[index - 1].wait()
            with database.begin_low_priority_transaction() as connection:
                results.lock_for_insert(connection, result_id)
                insert(connection)
        finally:
            finished_events[index].set()

    execution.pool.run_indexed(load_chunk, len(chunks), _MAX_LOADER_THREADS)


def store_result(context: TaskContext, result: MiningResult, execution: ExecutionContext) -> int:
    """Store `result` and return its id. The sweeper deletes it unless a job comes to use it."""
    database = context.database
    result_id = results.create_result(database, context.task)
    tables = get_storable_tables(result)
    checkpoints = (
        sqlite.run_background_checkpoints(database.engine) if database.is_sqlite else nullcontext()
    )
    with checkpoints, ThreadPoolExecutor(1) as executor:  # Writing the files is I/O-bound.
        files_future = executor.submit(
            store_result_files, context, context.job_id, result_id, tables
        )
        _load_rows(database, result_id, tables, execution)
    files_future.result()
    return result_id


def store_result_files(
    context: TaskContext, job_id: str, result_id: int, tables: list[ResultTable]
) -> None:
    store = context.store
    prefix = get_result_prefix(job_id, result_id)
    try:
        for table in tables:
            with store.create_staging_file(prefix) as path:
                save_table(table, path)
                store.put_file(prefix, get_result_kind(table).name, path)
    finally:
        results.schedule_deletion_if_collected(context.database, result_id, prefix)
