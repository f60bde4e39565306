"""Lists, waits for and deletes an owner's datasets."""

from collections.abc import Sequence

from starlette.concurrency import run_in_threadpool

from app.problems import ProblemError
from app.repositories import datasets, listings
from app.repositories.listings import RecordPage
from app.repositories.polling import POLLED_DATASETS
from app.repositories.records import DatasetRecord
from app.schemas.datasets import Dataset
from app.services.context import OwnerContext


def list_datasets(
    context: OwnerContext, *, alias: str | None, limit: int, before_id: str | None
) -> RecordPage[Dataset]:
    page = listings.fetch_dataset_page(
        context.database, context.owner, alias=alias, limit=limit, before_id=before_id
    )
    return RecordPage(_build_models(context, page.records), page.next_before_id)


async def describe_dataset(context: OwnerContext, dataset: DatasetRecord) -> Dataset:
    """Return the response model of `dataset`, which needs a query for `child_ids`."""
    models = await run_in_threadpool(_build_models, context, [dataset])
    return models[0]


async def wait_for_dataset(
    context: OwnerContext, reference: str, timeout_seconds: float
) -> DatasetRecord:
    """Return the dataset once it is ready or has failed, or as it is at the timeout."""
    dataset = await run_in_threadpool(context.get_dataset, reference)
    if dataset.status != "reading":
        return dataset
    await context.status_poller.wait_for_status_change(
        POLLED_DATASETS, dataset.id, ("reading",), timeout_seconds
    )
    return await run_in_threadpool(context.get_dataset, reference)


def delete_dataset(context: OwnerContext, reference: str, *, cascade: bool) -> None:
    dataset_id = context.get_dataset(reference).id
    with context.database.begin_locked_transaction() as connection:
        if not cascade and (job_ids := datasets.fetch_job_ids(connection, dataset_id)):
            detail = (
                f"Jobs refer to this dataset ({len(job_ids):,}). Delete them first, or add "
                "?cascade=true."
            )
            raise ProblemError(409, "dataset_in_use", detail)
        datasets.delete_dataset(connection, dataset_id)


def _build_models(context: OwnerContext, records: Sequence[DatasetRecord]) -> list[Dataset]:
    child_ids = datasets.fetch_child_ids(context.database, [record.id for record in records])
    return [
        Dataset.model_validate(
            vars(record) | {"files": record.source_files, "child_ids": child_ids.get(record.id, [])}
        )
        for record in records
    ]
