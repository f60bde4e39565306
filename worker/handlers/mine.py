"""The `mine` and `assemble` tasks: run a job or one of its parts, and merge the parts."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, cast

import sqlalchemy as sa

from app.repositories import highlights, jobs, pending_deletions
from app.repositories.tasks import LeaseLostError
from app.schemas.jobs import JobParameters
from app.storage import get_parts_prefix
from miner.data.serialization import array_file, format_v1
from miner.engine.scheduling.parts import SearchPart
from miner.errors import CorruptFileError
from miner.itemset_miner import PartialResult
from miner.pipeline import Pipeline
from worker.handlers.highlights import precompute_selections
from worker.job_outcome import ResourceUsage, build_job_metrics, build_job_outcome
from worker.result_writer import estimate_stored_bytes, get_storable_tables, store_result
from worker.task_context import TaskContext
from worker.task_inputs import fetch_task_job, load_dataset

_MINING_PROGRESS_FRACTION = 0.6  # The rest is for storing the result.

log = logging.getLogger(__name__)


class StoredPart(NamedTuple):
    result: PartialResult
    usage: ResourceUsage


class JobRunner:
    def __init__(self, context: TaskContext) -> None:
        self._context = context
        self._execution = context.create_execution_context()
        self.job = fetch_task_job(context)
        self._parameters = JobParameters.parse(self.job.parameters)
        self._parts_prefix = get_parts_prefix(self.job.id)
        with self._execution.time_phase("load"):
            dataset = load_dataset(context)
        self._pipeline = Pipeline(dataset, self._parameters, self._execution)
        self._occurrence_count = dataset.occurrence_count

    def run_and_store(self, parts: Sequence[StoredPart] = ()) -> None:
        """Run the pipeline, on the results of `parts` if there are any, and finish the job."""
        execution = self._execution
        mining_fraction = 1 if self._parameters.count_only else _MINING_PROGRESS_FRACTION
        with execution.scale_progress(0, mining_fraction):
            result = self._pipeline.run([part.result for part in parts])
        outcome = build_job_outcome(result)
        selections_by_sort = precompute_selections(result, self._occurrence_count, execution)

        table_bytes = sum(map(estimate_stored_bytes, get_storable_tables(result)))
        added_bytes = len(str(outcome)) + table_bytes
        self._context.check_storage_quota(added_bytes)
        outcome["stored_bytes"] = self.job.stored_bytes + added_bytes
        if result.tables:
            with execution.time_phase("store"), execution.scale_progress(mining_fraction, 1):
                outcome["result_id"] = store_result(self._context, result, execution)
        execution.report_completion()
        usages = [self._get_resource_usage(), *(part.usage for part in parts)]
        metrics = build_job_metrics(result.metrics, usages)

        def store_outcome(connection: sa.Connection) -> None:
            jobs.mark_succeeded(connection, self.job.id, outcome, metrics)
            highlights.save_selections(connection, self.job.id, selections_by_sort)

        self._context.complete_task(store_outcome)

    def mine_part(self) -> None:
        """Mine the task's part of the job, and write its result to the store."""
        context = self._context
        result = self._pipeline.mine_part(SearchPart(context.task.part, self.job.parts))
        self._execution.report_completion()
        usage = {**self._get_resource_usage(), "threads": self._execution.pool.size}
        with context.store.create_staging_file(self._parts_prefix) as path:
            array_file.save_arrays(path, result, usage)
            context.store.put_file(self._parts_prefix, str(context.task.part), path)
        try:
            context.complete_task(partial(jobs.finish_part, job_id=self.job.id))
        except LeaseLostError:
            # If the job has ended, its parts may have been deleted before this file was written.
            with context.database.begin_locked_transaction() as connection:
                if not jobs.is_job_active(connection, self.job.id):
                    pending_deletions.schedule_deletion(connection, self._parts_prefix)
            raise

    def load_parts(self) -> list[StoredPart]:
        """Return all stored parts, or none if one cannot be verified: the job is then rerun."""
        try:
            files = [
                array_file.open_arrays(
                    self._context.fetch_input_file(self._parts_prefix, str(part))
                )
                for part in range(self.job.parts)
            ]
        except CorruptFileError as error:
            log.warning("mining a split job again, as a single task: %s", error.detail)
            return []
        if any(file.version == format_v1.VERSION for file in files):  # It has no checksum.
            return []
        return [StoredPart(file.arrays, cast("ResourceUsage", file.values)) for file in files]

    def _get_resource_usage(self) -> ResourceUsage:
        return ResourceUsage(
            seconds=self._execution.seconds, peak_memory_bytes=self._execution.peak_memory_bytes
        )


def mine_job(context: TaskContext) -> None:
    runner = JobRunner(context)
    if runner.job.parts == 1:
        runner.run_and_store()
    else:
        runner.mine_part()


def merge_job_parts(context: TaskContext) -> None:
    runner = JobRunner(context)
    runner.run_and_store(runner.load_parts())
