"""The owner on whose behalf a service runs, and lookups that are restricted to that owner."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.concurrency.executors import Executors
from app.concurrency.query_coalescer import QueryCoalescer
from app.concurrency.status_poller import StatusPoller
from app.container import ServiceContainer
from app.db.database import Database
from app.problems import ProblemError
from app.repositories import aliases, dataset_lookup, job_lookup
from app.repositories.datasets import make_unusable_error
from app.repositories.records import DatasetRecord, JobWithDatasetRecord
from app.services import item_search


@dataclass
class OwnerContext:
    """A `reference` is an id or an `@alias`. An alias can move, so continue with the record's id.

    Each lookup runs a query, and raises a 404 problem if the owner has no such row.
    """

    owner: str
    container: ServiceContainer
    status_poller: StatusPoller
    executors: Executors
    query_coalescer: QueryCoalescer
    log_fields: dict[str, str | None]  # added to the request's access log entry

    @property
    def database(self) -> Database:
        return self.container.database

    def get_dataset(self, reference: str) -> DatasetRecord:
        dataset = dataset_lookup.fetch_dataset(self.database, self.owner, reference)
        if dataset is None:
            raise aliases.make_reference_error("dataset", reference)
        return dataset

    def get_ready_dataset(self, reference: str) -> DatasetRecord:
        dataset = self.get_dataset(reference)
        if dataset.status != "ready":
            raise make_unusable_error(dataset)
        return dataset

    def get_job(self, reference: str) -> JobWithDatasetRecord:
        job = job_lookup.fetch_job(self.database, self.owner, reference)
        if job is None:
            raise aliases.make_reference_error("job", reference)
        return job

    def get_succeeded_job(self, reference: str) -> JobWithDatasetRecord:
        job = self.get_job(reference)
        match job.status:
            case "succeeded":
                return job
            case "failed":
                remedy = (job.error or {}).get("detail")
            case "canceled":
                remedy = "Submit it again."
            case _:
                remedy = f"Wait with GET /v1/jobs/{job.id}?wait=60."
        raise ProblemError(409, "job_not_succeeded", f"The job's status is {job.status}. {remedy}")

    async def resolve_job_id(self, reference: str) -> str:
        """Return only the job's id. Concurrent requests share the query."""
        job_id = await self.query_coalescer.run_query(
            job_lookup.fetch_job_id, self.database, self.owner, reference
        )
        if job_id is None:
            raise aliases.make_reference_error("job", reference)
        return job_id

    def resolve_labels(
        self, record: DatasetRecord | JobWithDatasetRecord, input_labels: Sequence[str]
    ) -> dict[str, str | None]:
        """Map each input label to its canonical label in the record's dataset, or to None."""
        return item_search.resolve_labels(self.database, record, input_labels)
