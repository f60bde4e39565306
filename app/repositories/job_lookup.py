"""Fetches one of an owner's jobs. A `reference` is an id or an `@alias`."""

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import datasets, jobs, run_metrics
from app.repositories import aliases
from app.repositories.records import JobWithDatasetRecord
from app.schemas.jobs import JobMetrics

_JOBS_WITH_DATASETS = sa.select(
    jobs,
    datasets.c.options,
    datasets.c.files,
    datasets.c.longest_label,
    datasets.c.name.label("dataset_name"),
).join(datasets)


def fetch_job(database: Database, owner: str, reference: str) -> JobWithDatasetRecord | None:
    query = _JOBS_WITH_DATASETS.where(aliases.match_reference(jobs, owner, reference))
    row = database.fetch_one(query)
    return JobWithDatasetRecord.from_optional_row(row)


def fetch_job_id(database: Database, owner: str, reference: str) -> str | None:
    """Return only the job's id, which is several times faster than `fetch_job`."""
    return aliases.fetch_referenced_id(database, jobs, owner, reference) or None


def fetch_job_metrics(database: Database, job_id: str) -> JobMetrics | None:
    row = database.fetch_one(run_metrics.select().filter_by(job_id=job_id))
    return JobMetrics.model_validate(row) if row else None
