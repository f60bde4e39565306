"""A baseline script in place of the service: read a file, call PyFIM, and bulk-load the result."""

import itertools
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import fim
import psycopg

from tests.stack import Stack

_CREATE_TABLE_SQL = (
    "DROP TABLE IF EXISTS peer; CREATE TABLE peer (id {} PRIMARY KEY, count INTEGER NOT NULL, "
    "items TEXT NOT NULL)"
)
_ROWS_PER_INSERT = 2000
Row = tuple[int, int, str]


def encode_rows(stack: Stack, rows: list[Row]) -> Any:
    """Return `rows` in the format that the database loads fastest."""
    if stack.postgres:
        return "".join([f"{row_id}\t{count}\t{items}\n" for row_id, count, items in rows]).encode()
    values = list(itertools.chain.from_iterable(rows))
    return [
        values[index : index + 3 * _ROWS_PER_INSERT]
        for index in range(0, len(values), 3 * _ROWS_PER_INSERT)
    ]


def bulk_load(stack: Stack, data: Any) -> None:
    if stack.postgres:
        with psycopg.connect(stack.database_url) as connection:
            connection.execute(_CREATE_TABLE_SQL.format("BIGINT").encode())
            with connection.cursor().copy("COPY peer FROM STDIN") as copy:
                copy.write(data)
        return
    with closing(
        sqlite3.connect(stack.directory / "data" / "basketrie.db", timeout=60)
    ) as database:
        database.executescript(_CREATE_TABLE_SQL.format("INTEGER"))
        with database:
            for values in data:
                database.execute(
                    f"INSERT INTO peer VALUES {','.join(['(?,?,?)'] * (len(values) // 3))}", values
                )


def run_script(stack: Stack, path: Path, min_count: int, algorithm: str) -> None:
    with path.open() as file:
        baskets = [line.split() for line in file]
    itemsets = getattr(fim, algorithm)(baskets, supp=-min_count, report="a")
    bulk_load(
        stack,
        encode_rows(
            stack,
            [(index, count, ",".join(items)) for index, (items, count) in enumerate(itemsets)],
        ),
    )
    stack.execute_sql("SELECT * FROM peer ORDER BY id LIMIT 100")
