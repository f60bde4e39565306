"""PostgreSQL specifics: timeouts, the schema, and operation behind a connection pooler.

No state is stored in a session, so PgBouncer may assign each transaction a different one. The
defaults of the server, database or role are overridden in each transaction instead.
"""

import math
import os
import time
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.pq import Format, TransactionStatus

from app.settings import Settings

_STATE_LOCK_KEY = 0x6261_736B
_PING_TIMEOUT_SECONDS = 2
_MIN_IDLE_SECONDS_FOR_PING = 0.02  # A connection that has just responded needs no ping.
_CONNECT_TIMEOUT_SECONDS = 3
_MAX_TIMEOUT_MILLISECONDS = 2**31 - 1
# A process that is paused inside a transaction must not block the others for long.
_IDLE_TIMEOUT = "SET LOCAL idle_in_transaction_session_timeout = '10s'"
NO_IDLE_TIMEOUT = "SET LOCAL idle_in_transaction_session_timeout = 0"
_OVERRIDES = (
    "SET LOCAL DateStyle = ISO",  # the only style that psycopg parses, and unambiguous in a backup
    "SET LOCAL extra_float_digits = 3",  # Below 1, floats are rounded on output.
    "SET LOCAL lock_timeout = 0",
    # This setting is new in PostgreSQL 17, and SET fails on an unknown name.
    "SELECT set_config('transaction_timeout', '0', true) "
    "WHERE current_setting('transaction_timeout', true) <> '0'",
)
# Any other value flushes the commit already, and may also wait for a standby.
_DURABLE_COMMIT = (
    "SELECT set_config('synchronous_commit', 'local', true) "
    "WHERE current_setting('synchronous_commit') = 'off'"
)


class _TimeoutConnection(psycopg.Connection[Any]):
    """Times out on the client, because a suspended server neither responds nor disconnects."""

    timeout_seconds: float | None = None
    last_used_time = 0.0

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or self.timeout_seconds)
        except psycopg.OperationalError:
            if not self.closed and self.pgconn.transaction_status == TransactionStatus.ACTIVE:
                self.close()
            raise


def create_engine(
    url: sa.URL, settings: Settings, timeout_seconds: float | None, **options: Any
) -> sa.Engine:
    schema = settings.database_schema
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"client_encoding": "utf8", "prepare_threshold": None},
        execution_options={"schema_translate_map": {None: schema}} if schema else {},
        pool_use_lifo=True,
        pool_timeout=settings.database_timeout_seconds,
        **options,
    )

    @sa.event.listens_for(engine, "do_connect")
    def open_connection(
        _dialect: Any, _record: Any, arguments: Any, keywords: Any
    ) -> _TimeoutConnection:
        defaults = {"connect_timeout": os.getenv("PGCONNECT_TIMEOUT") or _CONNECT_TIMEOUT_SECONDS}
        connection = _TimeoutConnection.connect(*arguments, **(defaults | keywords))
        connection.timeout_seconds = timeout_seconds
        return connection

    @sa.event.listens_for(engine, "do_execute")
    def request_binary_results(cursor: Any, _statement: str, _values: Any, context: Any) -> None:
        """Make a read outside a transaction independent of DateStyle and extra_float_digits."""
        is_idle = cursor.connection.pgconn.transaction_status == TransactionStatus.IDLE
        # Raw SQL may hold several statements, which the binary protocol does not allow.
        if is_idle and context.compiled is not None:
            cursor.format = Format.BINARY

    @sa.event.listens_for(engine, "checkout")
    def ping_connection(connection: _TimeoutConnection, *_: object) -> None:
        if time.monotonic() - connection.last_used_time < _MIN_IDLE_SECONDS_FOR_PING:
            return
        connection.timeout_seconds = None if timeout_seconds is None else _PING_TIMEOUT_SECONDS
        try:
            connection.execute(";")
        except psycopg.Error as error:
            raise sa.exc.InvalidatePoolError from error  # The pool then reconnects.
        connection.timeout_seconds = timeout_seconds

    @sa.event.listens_for(engine, "checkin")
    def record_last_use(connection: _TimeoutConnection | None, _: object) -> None:
        if connection is not None:
            connection.last_used_time = time.monotonic()

    return engine


def _build_overrides(schema: str | None, timeout_seconds: float | None) -> list[str]:
    """Return the statements that replace the server's defaults until the transaction ends."""
    milliseconds = min(math.ceil((timeout_seconds or 0) * 1000), _MAX_TIMEOUT_MILLISECONDS)
    statements = [f"SET LOCAL statement_timeout = {milliseconds}", *_OVERRIDES]
    if schema:  # for SQL that does not name the schema: bulk inserts and migrations
        statements.append(f'SET LOCAL search_path = "{schema}"')
    return statements


def begin_write(
    connection: sa.Connection,
    schema: str | None,
    timeout_seconds: float | None,
    *,
    durable: bool,
    take_state_lock: bool,
) -> None:
    """Begin a write transaction, in one round trip."""
    statements = [
        # A stricter level would take its snapshot before the state lock is granted.
        "BEGIN ISOLATION LEVEL READ COMMITTED",
        *_build_overrides(schema, timeout_seconds),
        _IDLE_TIMEOUT,
        _DURABLE_COMMIT if durable else "SET LOCAL synchronous_commit = off",
    ]
    if take_state_lock:
        statements.append(f"SELECT pg_advisory_xact_lock({_STATE_LOCK_KEY})")
    connection.exec_driver_sql("; ".join(statements))


def begin_snapshot(connection: sa.Connection, schema: str | None) -> None:
    """Begin a read-only transaction that sees one snapshot and has no timeout."""
    statements = [
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        *_build_overrides(schema, timeout_seconds=None),
        NO_IDLE_TIMEOUT,
    ]
    connection.exec_driver_sql("; ".join(statements))
