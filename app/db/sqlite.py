"""SQLite specifics: pragmas, error classification, WAL checkpoints and incremental vacuum."""

import contextlib
import logging
import sqlite3
import threading
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from app.db import sqlite_writer_lock
from app.problems import StartupError
from app.settings import Settings

_MIN_VERSION = (3, 32)  # the first that accepts as many parameters as a bulk insert has
_BUSY_TIMEOUT_SECONDS = 30
# The WAL size at which a writer runs a checkpoint. A bulk load leaves that to a background thread.
_CHECKPOINT_PAGES = 500
_BULK_LOAD_CHECKPOINT_PAGES = 2000
_CHECKPOINT_INTERVAL_SECONDS = 0.04
_PRAGMAS = (
    "page_size=32768",
    "journal_mode=WAL",
    f"wal_autocheckpoint={_CHECKPOINT_PAGES}",
    "foreign_keys=ON",
    "journal_size_limit=67108864",
)
_AUTO_VACUUM_INCREMENTAL = 2
_VACUUM_PAGES_PER_STEP = 256  # occupies the only writer for about 20 ms
_MAX_FREE_PAGES = 32

log = logging.getLogger(__name__)


def create_engine(url: sa.URL, settings: Settings, **options: Any) -> sa.Engine:
    if sqlite3.sqlite_version_info < _MIN_VERSION:
        raise StartupError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Basketrie needs 3.32 or newer. "
            "Use another Python, or set BASKETRIE_DATABASE_URL to a PostgreSQL database."
        )
    if settings.database_schema:
        raise StartupError("BASKETRIE_DATABASE_SCHEMA is for PostgreSQL. Unset it with SQLite.")
    engine = sa.create_engine(url, connect_args={"timeout": _BUSY_TIMEOUT_SECONDS}, **options)
    sa.event.listen(engine, "connect", _apply_pragmas)
    sa.event.listen(engine, "handle_error", _reclassify_statement_error)
    return engine


def _apply_pragmas(connection: Any, _: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _reclassify_statement_error(context: sa.engine.ExceptionContext) -> None:
    """Raise `ProgrammingError` for invalid SQL, which the driver reports like a full disk."""
    error = context.original_exception
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR:
        raise sa.exc.ProgrammingError(context.statement, None, error)


def begin_write(connection: sa.Connection, *, durable: bool, low_priority: bool) -> None:
    connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
    checkpoint_pages = _BULK_LOAD_CHECKPOINT_PAGES if low_priority else _CHECKPOINT_PAGES
    connection.exec_driver_sql(f"PRAGMA wal_autocheckpoint={checkpoint_pages}")
    database_path = str(connection.engine.url.database)
    if low_priority:
        sqlite_writer_lock.wait_for_pending_writers(database_path)
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        with sqlite_writer_lock.register_pending_writer(database_path):
            connection.exec_driver_sql("BEGIN IMMEDIATE")


@contextlib.contextmanager
def run_background_checkpoints(engine: sa.Engine) -> Iterator[None]:
    """Checkpoint the WAL on a thread, so that a bulk load need not stop for it."""
    stop_event = threading.Event()

    def run_checkpoints() -> None:
        is_last = False
        while not is_last:
            is_last = stop_event.wait(_CHECKPOINT_INTERVAL_SECONDS)
            with contextlib.suppress(sa.exc.OperationalError), engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")

    threading.Thread(target=run_checkpoints, name="checkpoints", daemon=True).start()
    try:
        yield
    finally:
        stop_event.set()


def enable_incremental_vacuum(engine: sa.Engine) -> None:
    """Turn on incremental vacuum, which rewrites a file that was created without it."""
    with engine.connect() as connection:
        if connection.exec_driver_sql("PRAGMA auto_vacuum").scalar() == _AUTO_VACUUM_INCREMENTAL:
            return
        try:
            connection.exec_driver_sql(f"PRAGMA auto_vacuum={_AUTO_VACUUM_INCREMENTAL}")
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        except sa.exc.OperationalError as error:
            log.warning(
                "the database file cannot shrink until it is vacuumed, which needs free disk "
                "space of twice its size; free that space and run basketrie migrate: %s",
                error.orig,
            )


class IncrementalVacuum:
    """Returns free pages to the file system, and then truncates the WAL that this has grown."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._needs_wal_truncation = False

    def run_step(self) -> bool:
        """Release a batch of pages, and return whether more remain."""
        with self._engine.connect() as connection:
            free_page_count = _count_free_pages(connection)
            if free_page_count > _MAX_FREE_PAGES:
                self._needs_wal_truncation = True
                driver_connection: Any = connection.connection.driver_connection
                # Only `executescript` steps this pragma to completion.
                driver_connection.executescript(
                    f"PRAGMA incremental_vacuum({_VACUUM_PAGES_PER_STEP})"
                )
                if _MAX_FREE_PAGES < _count_free_pages(connection) < free_page_count:
                    return True
            if self._needs_wal_truncation:
                self._needs_wal_truncation = not _try_truncate_wal(connection)
            return False


def _count_free_pages(connection: sa.Connection) -> int:
    return int(connection.exec_driver_sql("PRAGMA freelist_count").scalar_one())


def _try_truncate_wal(connection: sa.Connection) -> bool:
    try:
        # The checkpoint blocks writers while it waits for readers, so it waits only 10 ms.
        connection.exec_driver_sql("PRAGMA busy_timeout=10")
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout={_BUSY_TIMEOUT_SECONDS * 1000}")
