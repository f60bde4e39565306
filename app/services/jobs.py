"""Lists, waits for, cancels and deletes an owner's jobs."""

import contextlib
from collections.abc import AsyncGenerator

from starlette.concurrency import run_in_threadpool

from app.problems import make_not_found_error
from app.repositories import aliases, job_lookup, jobs, listings
from app.repositories.listings import RecordPage
from app.repositories.owners import ensure_owner
from app.repositories.polling import POLLED_JOBS
from app.repositories.records import JobRecord
from app.schemas.jobs import ACTIVE_STATUSES, Job, JobMetrics, JobStatus
from app.services.context import OwnerContext


def list_jobs(
    context: OwnerContext,
    *,
    alias: str | None,
    status: JobStatus | None,
    dataset_reference: str | None,
    limit: int,
    before_id: str | None,
) -> RecordPage[Job]:
    dataset_id = dataset_reference
    if dataset_reference and aliases.parse_alias_name(dataset_reference):
        dataset_id = context.get_dataset(dataset_reference).id
    job_filter = listings.JobFilter(alias, status, dataset_id)
    page = listings.fetch_job_page(
        context.database, context.owner, job_filter, limit=limit, before_id=before_id
    )
    return RecordPage([Job.model_validate(job) for job in page.records], page.next_before_id)


async def poll_job(context: OwnerContext, reference: str, timeout_seconds: float) -> JobRecord:
    """Return the job once its status is final, or as it is at the timeout."""
    job = await run_in_threadpool(context.get_job, reference)
    if timeout_seconds and job.status in ACTIVE_STATUSES:
        return await wait_for_job(context, job.id, timeout_seconds)
    return job


async def wait_for_job(context: OwnerContext, job_id: str, timeout_seconds: float) -> JobRecord:
    """Like `poll_job`, without the ownership check: `job_id` must be one of the owner's jobs."""
    job = await context.status_poller.wait_for_status_change(
        POLLED_JOBS, job_id, ACTIVE_STATUSES, timeout_seconds
    )
    return job or await run_in_threadpool(context.get_job, job_id)


async def iter_job_states(
    context: OwnerContext, job: JobRecord, idle_timeout_seconds: float
) -> AsyncGenerator[JobRecord]:
    """Yield `job`, then its state at each change or idle timeout, until it is final or deleted."""
    yield job
    if job.status not in ACTIVE_STATUSES:
        return
    changes = context.status_poller.iter_changes(POLLED_JOBS, job.id, idle_timeout_seconds)
    async with contextlib.aclosing(changes):
        async for changed_job in changes:
            job = changed_job or job
            yield job
            if job.status not in ACTIVE_STATUSES:
                return


def cancel_job(context: OwnerContext, reference: str) -> JobRecord:
    job_id = context.get_job(reference).id
    with context.database.begin_locked_transaction() as connection:
        jobs.cancel_job(connection, job_id)
    return context.get_job(job_id)


def delete_job(context: OwnerContext, reference: str) -> None:
    job_id = context.get_job(reference).id
    with context.database.begin_locked_transaction() as connection:
        jobs.delete_job(connection, job_id)


def get_job_metrics(context: OwnerContext, reference: str) -> JobMetrics:
    job_id = context.get_succeeded_job(reference).id
    metrics = job_lookup.fetch_job_metrics(context.database, job_id)
    if metrics is None:
        raise make_not_found_error("job")
    return metrics


def get_webhook_secret(context: OwnerContext) -> str:
    with context.database.begin_locked_transaction() as connection:
        return ensure_owner(connection, context.owner)
