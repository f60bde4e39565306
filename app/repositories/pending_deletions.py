"""The storage prefixes that the garbage collector is to delete."""

from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import backups, get_utc_now, pending_deletions
from app.repositories.records import PendingDeletionRecord

# An immediate deletion is dated this far back, so that it stays due if the clock is set back.
_BACKDATING = timedelta(days=3650)


def _compute_due_time(delay_seconds: float) -> datetime:
    if delay_seconds:
        return get_utc_now() + timedelta(seconds=delay_seconds)
    return get_utc_now() - _BACKDATING


def schedule_deletion(connection: sa.Connection, prefix: str, delay_seconds: float = 0) -> None:
    """Schedule the files under `prefix` for deletion, replacing any earlier schedule."""
    cancel_deletion(connection, prefix)
    due_at = _compute_due_time(delay_seconds)
    connection.execute(pending_deletions.insert().values(prefix=prefix, due_at=due_at))


def cancel_deletion(connection: sa.Connection, prefix: str) -> None:
    connection.execute(pending_deletions.delete().filter_by(prefix=prefix))


def expedite_deletion(connection: sa.Connection, prefix: str) -> None:
    """Make the deletion of `prefix` due now, if one is scheduled."""
    update = pending_deletions.update().filter_by(prefix=prefix)
    connection.execute(update.values(due_at=_compute_due_time(0)))


def fetch_due_deletions(database: Database, limit: int) -> list[PendingDeletionRecord]:
    """Return the due deletions, or none during a backup, whose snapshot may need their files."""
    query = pending_deletions.select().where(
        pending_deletions.c.due_at <= get_utc_now(), ~sa.exists(backups.select())
    )
    rows = database.fetch_all(query.order_by(pending_deletions.c.due_at).limit(limit))
    return [PendingDeletionRecord.from_row(row) for row in rows]


def _match_unchanged(deletion: PendingDeletionRecord) -> sa.ColumnElement[bool]:
    """Match the row unless it was rescheduled, which means that new files may have been written."""
    columns = pending_deletions.c
    return (columns.prefix == deletion.prefix) & (columns.due_at == deletion.due_at)


def complete_deletion(database: Database, deletion: PendingDeletionRecord) -> None:
    with database.begin_transaction() as connection:
        connection.execute(pending_deletions.delete().where(_match_unchanged(deletion)))


def postpone_deletion(
    database: Database, deletion: PendingDeletionRecord, delay_seconds: float
) -> None:
    update = pending_deletions.update().where(_match_unchanged(deletion))
    with database.begin_transaction() as connection:
        connection.execute(update.values(due_at=_compute_due_time(delay_seconds)))


def schedule_deletion_unless_found(database: Database, query: sa.Select[Any], prefix: str) -> None:
    """Clean up after a write to `prefix` that may have come after the garbage collector's pass."""
    if not database.fetch_one(query):
        with database.begin_transaction() as connection:
            schedule_deletion(connection, prefix)
