"""Creates datasets and jobs: stores the upload, queues the tasks and reports early failures."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from starlette.concurrency import run_in_threadpool

from app.concurrency.owner_limits import OwnerUsageLimiter
from app.db.tables import generate_id
from app.maintenance.webhook_sender import validate_webhook_url
from app.problems import ProblemError
from app.queue.publisher import MINING_QUEUE, QUICK_QUEUE
from app.repositories import aliases, dataset_lookup, datasets, jobs, pending_deletions, quotas
from app.repositories.datasets import NewDataset
from app.repositories.polling import POLLED_DATASETS
from app.repositories.records import DatasetRecord
from app.repositories.submissions import AcceptedSubmission, Submission, accept_submission
from app.schemas.jobs import JobParameters, JobRequest
from app.services.context import OwnerContext
from app.services.idempotency import compute_fingerprint
from app.services.parameter_validation import validate_job_parameters
from app.storage import SOURCE_FILE, get_upload_prefix
from miner.errors import MinerError
from miner.options_base import Options

_ORPHAN_UPLOAD_TTL_SECONDS = 6 * 3600  # An upload that no dataset refers to is then deleted.


class Upload(NamedTuple):
    """A received file, and the options that were sent with it."""

    filename: str
    size_bytes: int
    checksum: int
    sha256: str
    options: Options
    job_parameters: JobParameters | None


# Writes the file to a path. It reports the size so far to a callback, which raises over the quota.
type UploadReceiver = Callable[[Path, Callable[[int], None]], Awaitable[Upload]]


class SubmissionResult(NamedTuple):
    dataset: DatasetRecord
    job_id: str | None
    elapsed_seconds: float  # since the submission was accepted


def submit_job(context: OwnerContext, request: JobRequest, idempotency_key: str | None) -> str:
    """Queue a job on an existing dataset, and return the job's id."""
    owner = context.owner
    dataset = dataset_lookup.fetch_newest_dataset(context.database, owner, request.dataset_id)
    if dataset is not None:
        validate_job_parameters(context.container, dataset, request)
    fingerprint = compute_fingerprint(request)
    submission = Submission(owner, request.dataset_id, request, idempotency_key, fingerprint)
    accepted = _commit_submission(context, submission)
    context.container.queue.wake_workers(MINING_QUEUE, request.parts)
    return str(accepted.job_id)


def _commit_submission(context: OwnerContext, submission: Submission) -> AcceptedSubmission:
    settings = context.container.settings
    parameters = submission.parameters
    if parameters and parameters.webhook_url is not None:
        validate_webhook_url(parameters.webhook_url, settings.webhook_hosts)
    used_bytes = quotas.fetch_used_bytes(context.database, context.owner)
    with context.database.begin_locked_transaction() as connection:
        accepted = accept_submission(connection, submission, settings.max_active_jobs)
        if used_bytes >= settings.max_owner_bytes and not accepted.is_repeat:
            raise quotas.make_quota_error(used_bytes, settings.max_owner_bytes)
    context.log_fields.update(dataset_id=accepted.dataset_id, job_id=accepted.job_id)
    return accepted


@dataclass(frozen=True)
class DatasetSubmissionService:
    """Handles one request that creates a dataset, and optionally a job on it."""

    context: OwnerContext
    idempotency_key: str | None
    ingest_timeout_seconds: float
    parent_reference: str | None = None
    operation: Literal["upload", "append", "catalog"] = "upload"

    async def submit_upload(
        self, receive_upload: UploadReceiver, upload_limiter: OwnerUsageLimiter
    ) -> SubmissionResult:
        # A retry with an idempotency key may arrive after its parent was deleted.
        if self.parent_reference and not self.idempotency_key:
            await run_in_threadpool(self._require_parent, self.parent_reference)
        remaining_bytes, quota_error = await run_in_threadpool(self._fetch_remaining_quota)
        with (
            upload_limiter.reserve(self.context.owner, remaining_bytes, quota_error) as reserve,
            self.context.container.store.create_staging_file() as path,
        ):
            upload = await receive_upload(path, reserve)
            accepted = await run_in_threadpool(self._store_upload, path, upload)
        return await self._wait_for_ingest(accepted, upload.job_parameters)

    async def submit_reread(self, options: Options) -> SubmissionResult:
        explicit_options = options.model_dump(mode="json", exclude_unset=True)
        alias = explicit_options.pop("alias", None)
        dataset = NewDataset(
            generate_id("ds"), "reread", explicit_options, alias, self.parent_reference
        )
        fingerprint = compute_fingerprint("reread", self.parent_reference, options)
        accepted = await run_in_threadpool(self._queue_ingest, dataset, None, fingerprint)
        return await self._wait_for_ingest(accepted, None)

    def _fetch_remaining_quota(self) -> tuple[int, ProblemError]:
        """Return the bytes that the owner may still upload, and the error for exceeding them."""
        database = self.context.database
        owner = self.context.owner
        used_bytes = quotas.fetch_used_bytes(database, owner)
        max_bytes = self.context.container.settings.max_owner_bytes
        remaining_bytes = max(max_bytes - used_bytes, 0)
        if self.idempotency_key:  # A retry stores nothing, so its size does not count.
            remaining_bytes += dataset_lookup.fetch_upload_size(
                database, owner, self.idempotency_key
            )
        return remaining_bytes, quotas.make_quota_error(used_bytes, max_bytes)

    def _require_parent(self, reference: str) -> None:
        """Raise a 404 problem for an unknown parent, before a large file is received."""
        if self.operation == "append" and aliases.parse_alias_name(reference) is not None:
            return  # The form may set `create`.
        context = self.context
        if dataset_lookup.fetch_newest_dataset(context.database, context.owner, reference) is None:
            raise aliases.make_reference_error("dataset", reference)

    def _queue_ingest(
        self, dataset: NewDataset, parameters: JobParameters | None, fingerprint: str
    ) -> AcceptedSubmission:
        context = self.context
        submission = Submission(
            context.owner, dataset, parameters, self.idempotency_key, fingerprint
        )
        accepted = _commit_submission(context, submission)
        context.container.queue.wake_workers(QUICK_QUEUE)
        return accepted

    def _store_upload(self, path: Path, upload: Upload) -> AcceptedSubmission:
        explicit_options = upload.options.model_dump(mode="json", exclude_defaults=True)
        alias = explicit_options.pop("alias", None)
        dataset = NewDataset(
            generate_id("ds"),
            self.operation,
            explicit_options,
            alias,
            self.parent_reference,
            name=upload.filename,
            size_bytes=upload.size_bytes,
            checksum=upload.checksum,
        )
        fingerprint = compute_fingerprint(
            upload.sha256, upload.options, self.parent_reference or upload.job_parameters
        )
        database = self.context.database
        prefix = get_upload_prefix(dataset.id)
        with database.begin_transaction() as connection:
            pending_deletions.schedule_deletion(connection, prefix, _ORPHAN_UPLOAD_TTL_SECONDS)
        accepted = None
        try:
            self.context.container.store.put_file(prefix, SOURCE_FILE, path)
            accepted = self._queue_ingest(dataset, upload.job_parameters, fingerprint)
        finally:
            if accepted is None or accepted.is_repeat:
                # Expedite, never reschedule: a commit that raised may still have succeeded.
                with database.begin_transaction() as connection:
                    pending_deletions.expedite_deletion(connection, prefix)
        return accepted

    async def _wait_for_ingest(
        self, accepted: AcceptedSubmission, parameters: JobParameters | None
    ) -> SubmissionResult:
        start_time = time.monotonic()
        if not self.context.container.queue.is_down:
            await self.context.status_poller.wait_for_status_change(
                POLLED_DATASETS, accepted.dataset_id, ("reading",), self.ingest_timeout_seconds
            )
        dataset = await run_in_threadpool(self._confirm_or_roll_back, accepted, parameters)
        return SubmissionResult(dataset, accepted.job_id, time.monotonic() - start_time)

    def _confirm_or_roll_back(
        self, accepted: AcceptedSubmission, parameters: JobParameters | None
    ) -> DatasetRecord:
        """Return the dataset. If its file or `parameters` are invalid, roll back and raise."""
        container = self.context.container
        dataset = self.context.get_dataset(accepted.dataset_id)
        try:
            if dataset.status == "failed":
                assert dataset.error is not None
                raise ProblemError.from_body(dataset.error)
            if parameters:
                validate_job_parameters(container, dataset, parameters)
        except ProblemError, MinerError:
            if not accepted.is_repeat:
                self._roll_back(accepted)
            raise
        if parameters:
            if parameters.webhook_url:
                with container.database.begin_locked_transaction() as connection:
                    jobs.confirm_job(connection, str(accepted.job_id))
            container.queue.wake_workers(MINING_QUEUE, parameters.parts)
        return dataset

    def _roll_back(self, accepted: AcceptedSubmission) -> None:
        """Delete the job and its dataset. Other requests' jobs keep it, to report their failure."""
        with self.context.database.begin_locked_transaction() as connection:
            if accepted.job_id:
                jobs.withdraw_job(connection, accepted.job_id)
            if not datasets.fetch_job_ids(connection, accepted.dataset_id):
                datasets.delete_dataset(connection, accepted.dataset_id)
