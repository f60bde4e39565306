"""Connections to SQLite or PostgreSQL, and the state lock that serializes state transitions."""

import json
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

import sqlalchemy as sa

from app.db import sqlite
from app.problems import StartupError
from app.settings import Settings
lazy from app.db import postgresql

# What the drivers raise when the database is down, busy or full.
UNAVAILABLE_ERRORS = (
    sa.exc.OperationalError,
    sa.exc.InterfaceError,
    sa.exc.InternalError,
    sa.exc.TimeoutError,
    sa.exc.DisconnectionError,
)


def resolve_database_url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(settings.ensure_directory() / "basketrie.db"))
    try:
        url = sa.make_url(settings.database_url)
    except sa.exc.ArgumentError, ValueError:
        raise StartupError("BASKETRIE_DATABASE_URL is not a valid URL.") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise StartupError(
            "BASKETRIE_DATABASE_URL must name a PostgreSQL database or an SQLite file."
        )
    return url


def update_and_fetch_row(
    connection: sa.Connection, update: sa.Update, row_id: str | int
) -> sa.Row[Any] | None:
    """Update one row and return it, or None if it did not match. SQLite 3.32 lacks RETURNING."""
    table: Any = update.table
    if not connection.execute(update.where(table.c.id == row_id)).rowcount:
        return None
    return connection.execute(table.select().where(table.c.id == row_id)).one()


class Database:
    def __init__(self, settings: Settings, *, disable_timeout: bool = False) -> None:
        url = resolve_database_url(settings)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.schema = settings.database_schema
        self._timeout_seconds = None if disable_timeout else settings.database_timeout_seconds
        options: dict[str, Any] = {
            # A read is one statement and needs no transaction. Writes begin one explicitly.
            "isolation_level": "AUTOCOMMIT",
            "pool_size": 10,
            "hide_parameters": True,
            "json_serializer": partial(json.dumps, separators=(",", ":")),
        }
        if self.is_sqlite:
            self.engine = sqlite.create_engine(url, settings, **options)
        else:
            self.engine = postgresql.create_engine(url, settings, self._timeout_seconds, **options)

    def fetch_all(
        self, query: sa.Executable, parameters: dict[str, Any] | None = None
    ) -> Sequence[sa.Row[Any]]:
        with self.engine.connect() as connection:
            return connection.execute(query, parameters).all()

    def fetch_one(self, query: sa.Executable) -> sa.Row[Any] | None:
        return next(iter(self.fetch_all(query)), None)

    def begin_locked_transaction(
        self, *, durable: bool = True
    ) -> AbstractContextManager[sa.Connection]:
        """Begin a transaction under the state lock. Keep it short, because the lock is global."""
        return self._begin_write(durable=durable, take_state_lock=True)

    def begin_transaction(self) -> AbstractContextManager[sa.Connection]:
        """Begin a transaction without the state lock, for rows that no job exposes.

        It becomes durable with the next durable commit.
        """
        return self._begin_write(durable=False, take_state_lock=False)

    def begin_low_priority_transaction(self) -> AbstractContextManager[sa.Connection]:
        """Begin one transaction of a bulk load: as `begin_transaction`, but after other writers."""
        return self._begin_write(durable=False, take_state_lock=False, low_priority=True)

    @contextmanager
    def _begin_write(
        self, *, durable: bool, take_state_lock: bool, low_priority: bool = False
    ) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:
            if self.is_sqlite:
                sqlite.begin_write(connection, durable=durable, low_priority=low_priority)
            else:
                postgresql.begin_write(
                    connection,
                    self.schema,
                    self._timeout_seconds,
                    durable=durable,
                    take_state_lock=take_state_lock,
                )
            # The driver ends the transaction when SQLAlchemy commits or rolls back.
            yield connection
