"""Prepares bulk inserts of result rows, in serving order and with the dataset's item ids."""

import numpy as np
import polars as pl
import sqlalchemy as sa

from app.db.bulk_insert import BulkInsert, prepare_insert
from app.db.database import Database
from app.db.tables import ROWS_PER_RESULT
from app.results.table_mapping import TABLE_MAPPINGS
from miner.data.json_arrays import JsonArrayEncoder
from miner.results.kinds import get_result_kind
from miner.results.tables import ResultTable

# Equal counts are adjacent, so one JSON array carries a run of rows, and Python binds no row.
_INSERT_RUN_WITH_IDS = (
    "INSERT INTO {table} (id, count, items) SELECT ? + key, ?, value FROM json_each(?)"
)
_INSERT_RUN_WITHOUT_IDS = "INSERT INTO {table} (count, items) SELECT ?, value FROM json_each(?)"


class RowLoader:
    """Prepares the inserts for one table of one result."""

    def __init__(self, database: Database, table: ResultTable, result_id: int) -> None:
        self._database = database
        self._table = table
        self._mapping = TABLE_MAPPINGS[get_result_kind(table)]
        self._first_id = result_id * ROWS_PER_RESULT
        self._encoder = JsonArrayEncoder(table.item_ids)

    def prepare(self, rows: slice) -> BulkInsert:
        """Format `rows`, and return a function that inserts them."""
        first_id = self._first_id + rows.start
        chunk = self._table[rows]
        if not self._database.is_sqlite or rows.start == 0:
            return self._prepare_insert(chunk, first_id)
        # SQLite is faster if it assigns the ids, which it does by continuing from its last row.
        insert_without_ids = self._prepare_insert(chunk, first_id=None)
        last_id_query = sa.select(sa.func.max(self._mapping.table.c.id))

        def insert(connection: sa.Connection) -> None:
            if connection.scalar(last_id_query) == first_id - 1:
                insert_without_ids(connection)
            else:
                self._prepare_insert(chunk, first_id)(connection)

        return insert

    def _prepare_insert(self, chunk: ResultTable, first_id: int | None) -> BulkInsert:
        can_insert_runs = self._mapping.supports_run_insert and not chunk.get_optional_columns()
        if self._database.is_sqlite and can_insert_runs:
            return self._prepare_run_insert(chunk, first_id)
        columns: dict[str, pl.Series] = {}
        if first_id is not None:
            columns["id"] = pl.Series(first_id + np.arange(len(chunk)))
        for name, column in chunk.get_list_columns().items():
            columns[name] = self._encoder.encode_rows(column)
        frame = pl.DataFrame(columns | self._build_scalar_columns(chunk))
        return prepare_insert(self._database, self._mapping.table, frame)

    def _build_scalar_columns(self, chunk: ResultTable) -> dict[str, pl.Series]:
        """Return the SQL table's scalar columns, stored or computed, except all-null ones."""
        declarations = self._mapping.kind.columns
        absent_fields = declarations.keys() - chunk.get_stored_columns().keys()
        absent_names = [declarations[field_name].name for field_name in absent_fields]
        skipped_names = {"id", *chunk.get_list_columns(), *absent_names}
        columns = {}
        for sql_column in self._mapping.table.columns:
            if sql_column.name not in skipped_names:
                series = pl.Series(chunk.compute_column(sql_column.name), nan_to_null=True)
                if series.count():
                    columns[sql_column.name] = series
        return columns

    def _prepare_run_insert(self, chunk: ResultTable, first_id: int | None) -> BulkInsert:
        counts = chunk.compute_column("count")
        run_bounds = np.flatnonzero(np.diff(counts, prepend=0, append=0))
        run_starts = run_bounds[:-1]
        encoded_runs = self._encoder.encode_batches(chunk.get_list_columns()["items"], run_bounds)
        columns = [counts[run_starts], encoded_runs]
        template = _INSERT_RUN_WITHOUT_IDS
        if first_id is not None:
            columns.insert(0, first_id + run_starts)
            template = _INSERT_RUN_WITH_IDS
        statement = template.format(table=self._mapping.table.name)
        runs = pl.DataFrame(columns, orient="col").rows()
        return lambda connection: connection.exec_driver_sql(statement, runs)
