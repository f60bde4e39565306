"""Inserts a data frame into a table by the fastest method of each database."""

import io
import math
from collections.abc import Callable
from itertools import chain
from typing import Any

import polars as pl
import sqlalchemy as sa
lazy import psycopg

from app.db.database import Database
from app.db.tables import ItemIds

type BulkInsert = Callable[[sa.Connection], object]

# SQLite releases the GIL while a statement runs, which favors long statements. They are slow to
# compile, so the remainder of a frame uses short ones.
_MAX_SQLITE_PARAMETERS = 32_766
_SHORT_INSERT_ROWS = 512
_COPY_ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}


def prepare_insert(database: Database, table: sa.Table, frame: pl.DataFrame) -> BulkInsert:
    """Format the rows now, and return a function that only writes them in a transaction."""
    target = f"{table.name} ({', '.join(frame.columns)})"
    if database.is_sqlite:
        return _prepare_sqlite_inserts(target, frame)
    text_columns = pl.col([name for name in frame.columns if _needs_escaping(table.c[name])])
    frame = frame.with_columns(text_columns.cast(pl.String).str.replace_many(_COPY_ESCAPES))
    return _prepare_postgresql_copy(target, frame)


def _needs_escaping(column: sa.Column[Any]) -> bool:
    return isinstance(column.type, sa.String) and not isinstance(column.type, ItemIds)


def _prepare_postgresql_copy(target: str, frame: pl.DataFrame) -> BulkInsert:
    """Use COPY's text format, which PostgreSQL parses 10% faster than CSV."""
    statement = f"COPY {target} FROM STDIN"
    buffer = io.BytesIO()
    frame.write_csv(
        buffer, include_header=False, separator="\t", null_value="\\N", quote_style="never"
    )

    def copy_rows(connection: sa.Connection) -> None:
        driver_connection: Any = connection.connection.driver_connection
        try:
            with driver_connection.cursor() as cursor, cursor.copy(statement) as copy:
                copy.write(buffer.getbuffer())
        except psycopg.OperationalError as error:
            raise sa.exc.OperationalError(statement, None, error) from error

    return copy_rows


def _flatten_rows(frame: pl.DataFrame) -> tuple[Any, ...]:
    """Return all values in row-major order."""
    values: list[Any] = [None] * (frame.height * frame.width)
    for column_index, column in enumerate(frame):
        values[column_index :: frame.width] = column.to_list()
    return tuple(values)


def _prepare_sqlite_inserts(target: str, frame: pl.DataFrame) -> BulkInsert:
    row_placeholders = f"({','.join('?' * frame.width)})"
    # A power of two, so that it divides a full chunk of result rows with no remainder.
    long_insert_rows = 1 << int(math.log2(_MAX_SQLITE_PARAMETERS // frame.width))
    remainder_start = frame.height // long_insert_rows * long_insert_rows
    batches = chain(
        frame[:remainder_start].iter_slices(long_insert_rows),
        frame[remainder_start:].iter_slices(_SHORT_INSERT_ROWS),
    )
    statements = []
    for batch in batches:
        placeholders = ",".join([row_placeholders] * batch.height)
        statements.append((f"INSERT INTO {target} VALUES {placeholders}", _flatten_rows(batch)))

    def insert_rows(connection: sa.Connection) -> None:
        for statement, values in statements:
            connection.exec_driver_sql(statement, values)

    return insert_rows
