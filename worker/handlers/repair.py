"""Rebuilds corrupt files: a dataset's from its uploads, and a result's from its SQL rows."""

import logging
from collections.abc import Sequence
from functools import partial

from app.problems import make_corrupt_file_error
from app.repositories import jobs, storage_references, worker_requests
from app.repositories.records import DatasetRecord, SourceRecord
from app.repositories.request_payloads import RepairPayload
from app.results import sql_reader
from miner.data.dataset import Dataset
from miner.errors import CorruptFileError, UnreadableFileError
from worker.dataset_writer import build_dataset_summary, store_dataset_files
from worker.handlers.ingest import read_sources
from worker.result_writer import store_result_files
from worker.task_context import TaskContext
from worker.task_inputs import fetch_task_dataset, fetch_task_payload, matches_stored_items

log = logging.getLogger(__name__)


def rebuild_dataset(context: TaskContext, error: CorruptFileError) -> None:
    """Rewrite the files of the task's dataset from its uploads, or raise `damaged_file`."""
    record = fetch_task_dataset(context)
    log.warning("a dataset file is corrupt: %s", error.detail)
    sources = storage_references.fetch_sources(context.database, record.id)
    reason = "Its upload was not kept"
    if sources:
        try:
            if dataset := _reproduce_dataset(context, record, sources):
                store_dataset_files(context, dataset, check_quota=False)
                log.warning("the dataset was rebuilt from its upload")
                return
            reason = "Its upload no longer parses to the same data"
        except CorruptFileError:
            reason = "Its upload is damaged too"
    raise make_corrupt_file_error(f"{error.detail} {reason}, so the dataset cannot be rebuilt")


def _reproduce_dataset(
    context: TaskContext, record: DatasetRecord, sources: Sequence[SourceRecord]
) -> Dataset | None:
    """Return a dataset identical to the original, because results refer to its item ids."""
    # An earlier release may have lacked a check, or a step that its options do not mention.
    exact_options = {
        "confirmed": True,
        "item_multipliers": False,
        "keep_voided": not any(note["code"] == "void_rows" for note in record.notes),
        "net_returns": record.returned_value is not None,
    }
    attempts = (
        (record.given_options, True),  # lets each file's format be detected separately
        (exact_options | record.options, False),
        (record.given_options | {"confirmed": True}, True),
    )
    for options, detects_roles in attempts:
        try:
            dataset = read_sources(
                context, sources, options, len(sources), detects_roles=detects_roles
            )
        except UnreadableFileError:
            continue
        if _matches_record(dataset, record) and matches_stored_items(context, record.id, dataset):
            return dataset
    return None


def _matches_record(dataset: Dataset, record: DatasetRecord) -> bool:
    summary = build_dataset_summary(dataset)
    return (
        summary["transaction_count"] == record.transaction_count
        and summary["time_range"] == record.time_range
        and summary["total_value"] == record.total_value
        and summary["levels"] == record.levels
        and all(attribute in summary["attributes"] for attribute in record.attributes)
    )


def rebuild_result_file(context: TaskContext) -> None:
    """Run a `repair` task. There is nothing to rebuild if the job has been deleted."""
    payload = fetch_task_payload(context)
    assert isinstance(payload, RepairPayload)
    job = jobs.fetch_job(context.database, payload.job_id)
    if job and job.result_id is not None:
        log.warning("rebuilding a result's columnar copy", extra={"fields": {"job_id": job.id}})
        if tables := sql_reader.fetch_all_tables(
            context.database, job, context.lease.raise_if_lost
        ):
            store_result_files(context, job.id, job.result_id, tables)
        elif jobs.fetch_job(context.database, job.id):
            raise make_corrupt_file_error(
                "The result's file is damaged, and some of its rows are missing from the database"
            )
    context.complete_task(
        partial(worker_requests.save_response, request_id=context.request_id, response={})
    )
