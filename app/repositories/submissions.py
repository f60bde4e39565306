"""Accepts a new dataset, a new job or both, at most once for each `Idempotency-Key`."""

from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from app.db.tables import idempotency_keys
from app.problems import ProblemError
from app.repositories import aliases, datasets, jobs
from app.repositories.datasets import NewDataset
from app.repositories.owners import ensure_owner
from app.schemas.jobs import JobParameters


class AcceptedSubmission(NamedTuple):
    dataset_id: str
    job_id: str | None
    is_repeat: bool = False


@dataclass(frozen=True)
class Submission:
    owner: str
    dataset: NewDataset | str  # or the id or alias of an existing dataset
    parameters: JobParameters | None
    key: str | None  # the `Idempotency-Key` header
    fingerprint: str


def accept_submission(
    connection: sa.Connection, submission: Submission, max_active_jobs: int
) -> AcceptedSubmission:
    if previous := _find_previous_submission(connection, submission):
        return previous
    owner = submission.owner
    ensure_owner(connection, owner)
    dataset_id = _create_or_resolve_dataset(connection, owner, submission.dataset)
    job_id = None
    if submission.parameters is not None:
        jobs.check_active_job_limit(connection, owner, max_active_jobs)
        job_id = jobs.create_job(connection, owner, dataset_id, submission.parameters)
        if isinstance(submission.dataset, NewDataset) and submission.parameters.webhook_url:
            jobs.mark_provisional(connection, job_id)
    if submission.key:
        connection.execute(
            idempotency_keys.insert().values(
                owner=owner,
                key=submission.key,
                fingerprint=submission.fingerprint,
                dataset_id=dataset_id,
                job_id=job_id,
            )
        )
    return AcceptedSubmission(dataset_id, job_id)


def _find_previous_submission(
    connection: sa.Connection, submission: Submission
) -> AcceptedSubmission | None:
    if not submission.key:
        return None
    query = idempotency_keys.select().filter_by(owner=submission.owner, key=submission.key)
    previous = connection.execute(query).first()
    if previous is None:
        return None
    if previous.fingerprint != submission.fingerprint:
        detail = "This Idempotency-Key was used for a different request. Send a new key."
        raise ProblemError(422, "idempotency_key_reused", detail)
    return AcceptedSubmission(previous.dataset_id, previous.job_id, is_repeat=True)


def _create_or_resolve_dataset(
    connection: sa.Connection, owner: str, dataset: NewDataset | str
) -> str:
    if isinstance(dataset, NewDataset):
        datasets.create_dataset(connection, owner, dataset)
        return dataset.id
    # A job on an alias waits for a pending append, so that it does not mine stale data.
    newest = datasets.find_newest(connection, owner, dataset)
    if newest is None:
        raise aliases.make_reference_error("dataset", dataset)
    if newest.status == "failed":
        raise datasets.make_unusable_error(newest)
    return newest.id
