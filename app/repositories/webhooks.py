"""The outbox of webhooks."""

import json
from datetime import timedelta

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import generate_id, get_utc_now, jobs, owners, webhooks
from app.repositories.records import JobRecord, WebhookRecord
from app.schemas.jobs import Job


def enqueue_job_webhook(connection: sa.Connection, job: JobRecord, url: str) -> None:
    """Add the webhook that reports a finished job."""
    data = Job.model_validate(job).model_dump(mode="json")
    body = json.dumps({"type": f"job.{job.status}", "timestamp": data["finished_at"], "data": data})
    connection.execute(
        webhooks.insert().values(
            id=generate_id("msg"), owner=job.owner, url=url, body=body, job_id=job.id
        )
    )


def delete_job_webhooks(connection: sa.Connection, job_id: str) -> None:
    connection.execute(webhooks.delete().filter_by(job_id=job_id))


def fetch_due_webhooks(database: Database, limit: int) -> list[WebhookRecord]:
    """Return the webhooks that are due, except those whose job may still be withdrawn."""
    now = get_utc_now()
    is_due = (webhooks.c.attempt_count == 0) | (webhooks.c.due_at <= now)
    is_provisional = sa.exists().where(
        jobs.c.id == webhooks.c.job_id, jobs.c.provisional_until > now
    )
    query = (
        sa.select(webhooks, owners.c.webhook_secret)
        .join(owners, owners.c.name == webhooks.c.owner)
        .where(is_due, ~is_provisional)
        .order_by(webhooks.c.due_at)
        .limit(limit)
    )
    return [WebhookRecord.from_row(row) for row in database.fetch_all(query)]


def claim_webhook(database: Database, webhook: WebhookRecord, lease_seconds: float) -> bool:
    """Count an attempt, and return False if another sender has claimed this attempt first."""
    update = webhooks.update().filter_by(id=webhook.id, attempt_count=webhook.attempt_count)
    with database.begin_transaction() as connection:
        due_at = get_utc_now() + timedelta(seconds=lease_seconds)
        update = update.values(attempt_count=webhook.attempt_count + 1, due_at=due_at)
        return bool(connection.execute(update).rowcount)


def schedule_retry(database: Database, webhook_id: str, delay_seconds: float) -> None:
    with database.begin_transaction() as connection:
        due_at = get_utc_now() + timedelta(seconds=delay_seconds)
        connection.execute(webhooks.update().filter_by(id=webhook_id).values(due_at=due_at))


def delete_webhook(database: Database, webhook_id: str) -> None:
    with database.begin_transaction() as connection:
        connection.execute(webhooks.delete().filter_by(id=webhook_id))
