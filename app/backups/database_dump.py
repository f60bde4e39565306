"""Dumps and loads a database snapshot: one file for SQLite, and one per table for PostgreSQL."""

import contextlib
import gzip
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa

from app.db import postgresql
from app.db.database import Database
from app.db.migrate import upgrade_schema
from app.db.tables import metadata

_SQLITE_FILE = "basketrie.db"
_TABLE_FILE_SUFFIX = ".copy.gz"
_COPY_BUFFER_BYTES = 1 << 20
# A result refers to its task, so no id that occurs in either table may be allocated again.
_RESET_SEQUENCES = """SELECT
    setval(pg_get_serial_sequence('results', 'id'), (SELECT max(id) FROM results)),
    setval(pg_get_serial_sequence('tasks', 'id'),
        greatest((SELECT max(id) FROM tasks), (SELECT max(task_id) FROM results)))"""


def _open_copy(
    connection: sa.Connection, table: sa.Table, direction: Literal["TO STDOUT", "FROM STDIN"]
) -> Any:
    """Start a COPY of all columns, sorted by their SQL names, which may differ from their keys."""
    driver_connection: Any = connection.connection.driver_connection
    columns = ", ".join(f'"{name}"' for name in sorted(column.name for column in table.c))
    return driver_connection.cursor().copy(f'COPY "{table.name}" ({columns}) {direction}')


def _get_table_path(directory: Path, table: sa.Table) -> Path:
    return directory / f"{table.name}{_TABLE_FILE_SUFFIX}"


@contextlib.contextmanager
def dump_database(database: Database, directory: Path) -> Iterator[sa.Connection]:
    """Dump the database, and yield a connection that sees exactly the dumped snapshot."""
    if database.is_sqlite:
        dump_path = str(directory / _SQLITE_FILE)
        with database.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (dump_path,))
        url = sa.URL.create("sqlite", database=dump_path)
        with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
            yield connection
        return
    with database.engine.begin() as connection:
        postgresql.begin_snapshot(connection, database.schema)
        for table in metadata.sorted_tables:
            with (
                gzip.open(_get_table_path(directory, table), "wb", compresslevel=1) as file,
                _open_copy(connection, table, "TO STDOUT") as copy,
            ):
                file.writelines(copy)
        yield connection


def load_database(database: Database, directory: Path, revision: str) -> None:
    """Atomically replace the contents of the service's tables with the dump."""
    if database.is_sqlite:
        _load_sqlite(database, directory)
    else:
        _load_postgresql(database, directory, revision)


def _load_sqlite(database: Database, directory: Path) -> None:
    uri = f"{(directory / _SQLITE_FILE).absolute().as_uri()}?immutable=1"
    with (
        contextlib.closing(sqlite3.connect(uri, uri=True)) as source,
        database.engine.connect() as connection,
    ):
        source.backup(connection.connection.driver_connection)  # type: ignore[arg-type]


def _load_postgresql(database: Database, directory: Path, revision: str) -> None:
    table_names = [
        path.name.removesuffix(_TABLE_FILE_SUFFIX)
        for path in directory.glob(f"*{_TABLE_FILE_SUFFIX}")
    ]
    with database.begin_locked_transaction() as connection:
        connection.exec_driver_sql(postgresql.NO_IDLE_TIMEOUT)
        upgrade_schema(database, connection, revision)
        backup_metadata = sa.MetaData()  # the tables as the backup's release defined them
        backup_metadata.reflect(connection, schema=database.schema, only=table_names)
        for table in backup_metadata.sorted_tables:
            connection.execute(table.delete())
            with (
                gzip.open(_get_table_path(directory, table)) as file,
                _open_copy(connection, table, "FROM STDIN") as copy,
            ):
                shutil.copyfileobj(file, copy, _COPY_BUFFER_BYTES)
        connection.exec_driver_sql(_RESET_SEQUENCES)
