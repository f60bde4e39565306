"""Service-wide statistics, for the readiness check and Prometheus."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import job_totals, tasks, webhooks
from app.repositories.workers import fetch_live_workers


class QueueStatistics(NamedTuple):
    pending_count: int = 0
    running_count: int = 0
    oldest_due_at: datetime | None = None


class JobTotal(NamedTuple):
    """The finished jobs with one outcome in one duration bucket."""

    outcome: str  # "succeeded", "canceled" or an error code
    max_seconds: float
    job_count: int
    total_seconds: float


def ping_database(database: Database) -> bool:
    return bool(database.fetch_all(sa.select(1)))


def count_workers_by_queue(database: Database, heartbeat_seconds: float) -> Counter[str]:
    return Counter(worker.queue for worker in fetch_live_workers(database, heartbeat_seconds))


def count_pending_webhooks(database: Database) -> int:
    return int(database.fetch_all(sa.select(sa.func.count()).select_from(webhooks))[0][0])


def fetch_queue_statistics(database: Database) -> dict[str, QueueStatistics]:
    """Return the statistics of each queue that has tasks."""
    is_pending = tasks.c.worker.is_(None)
    query = sa.select(
        tasks.c.queue,
        sa.func.count().filter(is_pending),
        sa.func.count(tasks.c.worker),
        sa.func.min(tasks.c.due_at).filter(is_pending),
    ).group_by(tasks.c.queue)
    return {row.queue: QueueStatistics._make(row[1:]) for row in database.fetch_all(query)}


def fetch_job_totals(database: Database) -> list[JobTotal]:
    query = sa.select(*job_totals.c["outcome", "at_most_seconds", "jobs", "seconds"])
    return [JobTotal._make(row) for row in database.fetch_all(query)]
