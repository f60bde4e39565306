"""The state transitions of a job. Only a queued or running job can change its status."""

import json
import logging
import math
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from app.db.database import Database, update_and_fetch_row
from app.db.tables import generate_id, get_utc_now, job_totals, jobs, run_metrics, tasks
from app.problems import ProblemError
from app.queue.publisher import MINING_QUEUE
from app.repositories import aliases, pending_deletions, webhooks
from app.repositories.outcomes import JobMetricsRow, JobOutcome
from app.repositories.quotas import RECORD_BYTES
from app.repositories.records import JobRecord
from app.schemas.jobs import ACTIVE_STATUSES, JobParameters, JobStatus
from app.storage import get_parts_prefix

DURATION_BUCKETS = (0.1, 0.5, 1, 5, 15, 60, 300, 1800, 7200, math.inf)
_PARTS_PROGRESS_FRACTION = 0.8  # of a split job's progress; the rest is for merging the parts
_RETRY_AFTER_SECONDS = 5
_PROVISIONAL_TIMEOUT = timedelta(minutes=2)

log = logging.getLogger(__name__)


def _match_active(job_id: str) -> sa.ColumnElement[bool]:
    return (jobs.c.id == job_id) & jobs.c.status.in_(ACTIVE_STATUSES)


def _update_active(job_id: str) -> sa.Update:
    return jobs.update().where(_match_active(job_id))


def _update_and_fetch_job(
    connection: sa.Connection, update: sa.Update, job_id: str
) -> JobRecord | None:
    return JobRecord.from_optional_row(update_and_fetch_row(connection, update, job_id))


def fetch_job(database: Database, job_id: str) -> JobRecord | None:
    return JobRecord.from_optional_row(database.fetch_one(jobs.select().filter_by(id=job_id)))


def is_job_active(connection: sa.Connection, job_id: str) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(_match_active(job_id)))))


def check_active_job_limit(connection: sa.Connection, owner: str, max_active_jobs: int) -> None:
    active_count = sa.select(sa.func.count()).where(
        jobs.c.owner == owner, jobs.c.status.in_(ACTIVE_STATUSES)
    )
    if connection.execute(active_count).scalar_one() >= max_active_jobs:
        detail = (
            f"You have {max_active_jobs:,} jobs queued or running, which is the limit "
            "(BASKETRIE_MAX_ACTIVE_JOBS). Wait for a job to finish, or cancel one."
        )
        raise ProblemError(429, "too_many_jobs", detail, {"Retry-After": str(_RETRY_AFTER_SECONDS)})


def create_job(
    connection: sa.Connection, owner: str, dataset_id: str, parameters: JobParameters
) -> str:
    """Insert a job and a task for each of its parts, and return the job's id."""
    job_id = generate_id("job")
    explicit_parameters = parameters.model_dump(
        mode="json", exclude_defaults=True, exclude={"dataset_id", "alias"}
    )
    connection.execute(
        jobs.insert().values(
            id=job_id,
            owner=owner,
            dataset_id=dataset_id,
            status="queued",
            parameters={"target": parameters.target} | explicit_parameters,
            parts=parameters.parts,
            parts_left=parameters.parts,
            stored_bytes=RECORD_BYTES + len(json.dumps(explicit_parameters)),
            alias=parameters.alias,
            alias_turn=aliases.allocate_sequence_number(connection, jobs, owner, parameters.alias),
        )
    )
    insert_task = tasks.insert().values(
        queue=MINING_QUEUE, kind="mine", owner=owner, dataset_id=dataset_id, job_id=job_id
    )
    connection.execute(insert_task, [{"part": part} for part in range(parameters.parts)])
    return job_id


def mark_running(connection: sa.Connection, job_id: str, attempt: int) -> None:
    max_attempt = sa.case((jobs.c.attempt > attempt, jobs.c.attempt), else_=attempt)
    now = sa.literal(get_utc_now(), jobs.c.started_at.type)
    started_at = sa.func.coalesce(jobs.c.started_at, now)
    connection.execute(
        _update_active(job_id).values(status="running", attempt=max_attempt, started_at=started_at)
    )


def mark_queued(connection: sa.Connection, job_id: str) -> None:
    """Set the status back to queued, unless another task of the job is still running."""
    is_running = sa.exists().where(tasks.c.job_id == job_id, tasks.c.worker.is_not(None))
    connection.execute(_update_active(job_id).where(~is_running).values(status="queued"))


def update_progress(connection: sa.Connection, job_id: str) -> None:
    """Derive the job's progress from its tasks. It never decreases, even if a task restarts."""
    task_progress = (
        sa.select(sa.func.sum(tasks.c.progress)).where(tasks.c.job_id == job_id).scalar_subquery()
    )
    finished_parts = jobs.c.parts - jobs.c.parts_left
    merge_progress = _PARTS_PROGRESS_FRACTION + (1 - _PARTS_PROGRESS_FRACTION) * task_progress
    progress = sa.case(
        (jobs.c.parts == 1, task_progress),
        (jobs.c.parts_left == 0, merge_progress),
        else_=_PARTS_PROGRESS_FRACTION * (finished_parts + task_progress) / jobs.c.parts,
    )
    connection.execute(
        _update_active(job_id).where(jobs.c.progress < progress).values(progress=progress)
    )


def finish_part(connection: sa.Connection, job_id: str) -> None:
    """Count a finished part and, after the last one, enqueue the task that merges them."""
    update = _update_active(job_id).values(parts_left=jobs.c.parts_left - 1)
    job = _update_and_fetch_job(connection, update, job_id)
    if job and not job.parts_left:
        connection.execute(
            tasks.insert().values(
                queue=MINING_QUEUE,
                kind="assemble",
                owner=job.owner,
                dataset_id=job.dataset_id,
                job_id=job_id,
            )
        )


def mark_succeeded(
    connection: sa.Connection, job_id: str, outcome: JobOutcome, metrics: JobMetricsRow
) -> None:
    """Store the outcome. Its `result_id` is what makes the result rows visible."""
    if _finish_job(connection, job_id, "succeeded", progress=1.0, **outcome):
        connection.execute(run_metrics.insert().values(job_id=job_id, **metrics))


def mark_failed(connection: sa.Connection, job_id: str, problem: ProblemError) -> None:
    _finish_job(connection, job_id, "failed", error=problem.body, alias=None)


def cancel_job(connection: sa.Connection, job_id: str) -> None:
    _finish_job(connection, job_id, "canceled", alias=None)


def delete_job(connection: sa.Connection, job_id: str) -> None:
    """Cancel and delete the job. The garbage collector deletes its result."""
    cancel_job(connection, job_id)
    connection.execute(jobs.delete().where(jobs.c.id == job_id))


def delete_expired_jobs(database: Database, cutoff: datetime, batch_size: int) -> None:
    """Delete the jobs that finished before `cutoff` and have no alias."""
    expired = sa.select(jobs.c.id).where(jobs.c.finished_at < cutoff, jobs.c.alias.is_(None))
    while database.fetch_one(expired.limit(1)):
        with database.begin_locked_transaction() as connection:
            for job_id in connection.scalars(expired.limit(batch_size)).all():
                delete_job(connection, job_id)


def mark_provisional(connection: sa.Connection, job_id: str) -> None:
    """Defer the webhook until `confirm_job` or `withdraw_job`, or a timeout if the API crashes."""
    deadline = get_utc_now() + _PROVISIONAL_TIMEOUT
    connection.execute(jobs.update().filter_by(id=job_id).values(provisional_until=deadline))


def confirm_job(connection: sa.Connection, job_id: str) -> None:
    connection.execute(jobs.update().filter_by(id=job_id).values(provisional_until=None))


def withdraw_job(connection: sa.Connection, job_id: str) -> None:
    """Delete the job of a rejected request, with no webhook: the client never received its id."""
    delete_job(connection, job_id)
    webhooks.delete_job_webhooks(connection, job_id)


def _finish_job(connection: sa.Connection, job_id: str, status: JobStatus, **columns: Any) -> bool:
    """Move the job to a final status, and return whether it was still active."""
    finished_at = get_utc_now()
    update = _update_active(job_id).values(status=status, finished_at=finished_at, **columns)
    job = _update_and_fetch_job(connection, update, job_id)
    if job is None:
        return False
    job = _withhold_alias_if_empty(connection, job)
    aliases.claim_alias(connection, jobs, job)
    connection.execute(tasks.delete().where(tasks.c.job_id == job_id))
    if job.parts > 1:
        pending_deletions.schedule_deletion(connection, get_parts_prefix(job_id))
    if url := job.parameters.get("webhook_url"):
        webhooks.enqueue_job_webhook(connection, job, url)
    outcome = job.error["code"] if job.error else status
    duration = finished_at - (job.started_at or finished_at)
    _add_to_totals(connection, outcome, max(duration.total_seconds(), 0))
    log.info("job %s", status, extra={"fields": {"job_id": job_id, "outcome": outcome}})
    return True


def _withhold_alias_if_empty(connection: sa.Connection, job: JobRecord) -> JobRecord:
    """Keep a job without rules or itemsets from taking the alias of one that has them."""
    if job.alias is None:
        return job
    is_target = aliases.match_reference(jobs, job.owner, f"@{job.alias}")
    target = JobRecord.from_optional_row(connection.execute(jobs.select().where(is_target)).first())
    if target is None:
        return job
    loses_rules = target.rule_count and not job.rule_count
    loses_itemsets = job.itemset_count == 0 and target.itemset_count != 0
    if not (loses_rules or loses_itemsets):
        return job
    note = (
        f"The alias {job.alias!r} stays with {target.id}, because this job has no "
        f"{'rules' if loses_rules else 'itemsets'}. {job.note or ''}"
    )
    update = jobs.update().values(alias=None, note=note.strip())
    return _update_and_fetch_job(connection, update, job.id) or job


def _add_to_totals(connection: sa.Connection, outcome: str, seconds: float) -> None:
    bucket = next(bound for bound in DURATION_BUCKETS if seconds <= bound)
    key = {"outcome": outcome, "at_most_seconds": bucket}
    increments = {"jobs": job_totals.c.jobs + 1, "seconds": job_totals.c.seconds + seconds}
    if not connection.execute(job_totals.update().filter_by(**key).values(**increments)).rowcount:
        connection.execute(job_totals.insert().values(jobs=1, seconds=seconds, **key))
