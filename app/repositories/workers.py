"""The registry of workers, which their heartbeats keep current."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import UtcDateTime, workers
from app.repositories import tasks
from app.repositories.records import WorkerRecord

_MAX_MISSED_HEARTBEATS = 3


def record_worker_heartbeat(connection: sa.Connection, worker_name: str, queue: str) -> None:
    """Record a heartbeat by the database's clock, which all hosts share."""
    now = sa.func.current_timestamp()
    update = workers.update().filter_by(name=worker_name, queue=queue).values(seen_at=now)
    if not connection.execute(update).rowcount:
        connection.execute(
            workers.insert().values(name=worker_name, queue=queue, is_draining=False, seen_at=now)
        )


def fetch_live_workers(database: Database, heartbeat_seconds: float) -> list[WorkerRecord]:
    """Return the workers that have sent a heartbeat recently and are not draining."""
    now = sa.type_coerce(sa.func.current_timestamp(), UtcDateTime).label("now")
    rows = database.fetch_all(sa.select(workers, now).where(~workers.c.is_draining))
    max_age = timedelta(seconds=_MAX_MISSED_HEARTBEATS * heartbeat_seconds)
    return [WorkerRecord.from_row(row) for row in rows if abs(row.now - row.seen_at) < max_age]


def drain_worker(connection: sa.Connection, worker_name: str) -> None:
    """Requeue the worker's tasks without counting a failure, and stop it from claiming more."""
    connection.execute(workers.update().filter_by(name=worker_name).values(is_draining=True))
    tasks.requeue_running_tasks(connection, worker_name)


def delete_workers(connection: sa.Connection, name_prefix: str = "") -> None:
    connection.execute(workers.delete().where(workers.c.name.startswith(name_prefix)))


def delete_stale_workers(connection: sa.Connection, cutoff: datetime) -> None:
    connection.execute(workers.delete().where(workers.c.seen_at < cutoff))
