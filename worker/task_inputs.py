"""Loads a task's inputs: its records from SQL, and its verified files from the store."""

from functools import partial
from pathlib import Path

import numpy as np

from app.repositories import datasets, jobs, worker_requests
from app.repositories.item_rows import ItemChecksums, fetch_item_checksums
from app.repositories.records import DatasetRecord, JobRecord, SourceRecord
from app.repositories.request_payloads import RequestPayload
from app.repositories.tasks import LeaseLostError
from app.storage import SOURCE_FILE, get_dataset_prefix, parse_dataset_id
from app.storage.base import Store
from miner.data.dataset import Dataset
from miner.data.serialization import format_v1
from miner.data.serialization.checksums import compute_file_checksum
from miner.data.serialization.dataset_file import open_dataset
from miner.errors import CorruptFileError
from worker.task_context import TaskContext


def _require_record[RecordType](record: RecordType | None) -> RecordType:
    """Abort the task if its record is gone: the deletion has cascaded to the task."""
    if record is None:
        raise LeaseLostError
    return record


def fetch_task_dataset(context: TaskContext) -> DatasetRecord:
    return _require_record(datasets.fetch_dataset(context.database, context.task.dataset_id))


def fetch_task_job(context: TaskContext) -> JobRecord:
    return _require_record(jobs.fetch_job(context.database, context.job_id))


def fetch_task_payload(context: TaskContext) -> RequestPayload:
    request = worker_requests.fetch_request(context.database, context.request_id)
    return _require_record(request).payload


def load_dataset(context: TaskContext, prefix: str | None = None) -> Dataset:
    """Open the dataset under `prefix`, which defaults to that of the task's dataset."""
    prefix = prefix or get_dataset_prefix(context.task.dataset_id)
    dataset = open_dataset(partial(context.fetch_input_file, prefix))
    dataset_id = parse_dataset_id(prefix)
    if format_v1.is_unverified(dataset) and not matches_stored_items(context, dataset_id, dataset):
        raise CorruptFileError(f"The file in {prefix} does not match the dataset's items in SQL.")
    return dataset


def matches_stored_items(context: TaskContext, dataset_id: str | None, dataset: Dataset) -> bool:
    """Return whether the items' ids, counts and label lengths match those in the database."""
    weights = np.arange(1, dataset.item_count + 1)
    checksums = ItemChecksums(
        item_count=dataset.item_count,
        occurrence_count=dataset.occurrence_count,
        weighted_counts=int(dataset.item_counts @ weights),
        weighted_label_lengths=int(dataset.labels.str.len_chars().to_numpy() @ weights),
    )
    return checksums == fetch_item_checksums(context.database, dataset_id)


class StoredSource:
    """The path of an upload. It is fetched on use, so the cache need not hold all uploads."""

    def __init__(self, store: Store, source: SourceRecord) -> None:
        self._store = store
        self._source = source
        self._is_verified = False

    def __fspath__(self) -> str:
        path = self._store.get_verified_path(self._source.prefix, SOURCE_FILE, self._is_valid_file)
        self._is_verified = True
        return str(path)

    def _is_valid_file(self, path: Path) -> bool:
        if path.stat().st_size != self._source.size_bytes:
            return False
        return self._is_verified or self._source.checksum in (None, compute_file_checksum(path))
