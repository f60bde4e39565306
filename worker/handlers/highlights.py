"""Selects a job's highlights: with the job if that could be slow, and otherwise on request."""

import contextlib
from dataclasses import replace

import numpy as np
import sqlalchemy as sa

from app.repositories import highlights, jobs, worker_requests
from app.repositories.records import JobRecord
from app.repositories.request_payloads import HighlightsPayload
from app.schemas.jobs import JobParameters
from app.storage import get_result_prefix
from miner.analysis.highlights.selector import select_highlights
from miner.data.selection import TransactionSelector
from miner.errors import OutOfMemoryError
from miner.results.highlights import (
    MAX_HIGHLIGHTS,
    HighlightOptions,
    HighlightSelection,
)
from miner.results.kinds import get_highlight_source_kind
from miner.results.mining_result import MiningResult
from miner.results.serialization import open_table
from miner.runtime.execution_context import ExecutionContext
from worker.task_context import TaskContext
from worker.task_inputs import load_dataset

# Up to these sizes, selecting on request takes a few tenths of a second at most.
_MAX_LAZY_OCCURRENCES = 10_000_000
_MAX_LAZY_RULES = 10_000
_MAX_LAZY_ITEMSETS = 3_000_000
_MAX_LAZY_ITEMSETS_WITHOUT_SUBSETS = 100_000


def _build_options(sort: str) -> HighlightOptions:
    return HighlightOptions.parse({"limit": MAX_HIGHLIGHTS, "sort": sort})


def precompute_selections(
    result: MiningResult, occurrence_count: int, execution: ExecutionContext
) -> dict[str, HighlightSelection]:
    """Return the highlights of a large job by sort key, omitting any that run out of memory."""
    parameters = result.parameters
    if parameters.predict:
        max_lazy_rows = _MAX_LAZY_RULES
    elif parameters.keeps_frequent_subsets:
        max_lazy_rows = _MAX_LAZY_ITEMSETS
    else:
        max_lazy_rows = _MAX_LAZY_ITEMSETS_WITHOUT_SUBSETS
    sort_keys = ["leverage"]
    if parameters.has_values and not parameters.predict:
        sort_keys.append("value")

    table = result.get_table(get_highlight_source_kind(parameters))
    if table is None or (len(table) <= max_lazy_rows and occurrence_count <= _MAX_LAZY_OCCURRENCES):
        return {}
    selections_by_sort = {}
    for sort in sort_keys:
        with contextlib.suppress(OutOfMemoryError), execution.time_phase("highlights"):
            selections_by_sort[sort] = select_highlights(
                result.transactions, table, parameters, _build_options(sort), execution
            )
    return selections_by_sort


def _select_from_stored_result(
    context: TaskContext, job: JobRecord, sort: str
) -> HighlightSelection:
    assert job.result_id is not None
    dataset = load_dataset(context)
    parameters = JobParameters.parse(job.parameters)
    execution = context.create_execution_context()
    kind = get_highlight_source_kind(parameters)
    path = context.fetch_input_file(get_result_prefix(job.id, job.result_id), kind.name)
    table = open_table(kind, path)
    selector = TransactionSelector(dataset, parameters, execution, parameters.exclude)
    transactions = selector.select_transactions()
    # The file has the dataset's item ids, which differ from those of the selection.
    item_ids = transactions.labels.search_sorted(table.labels).to_numpy().astype(np.uint32)
    table = replace(table, item_ids=item_ids)
    return select_highlights(transactions, table, parameters, _build_options(sort), execution)


def handle_highlights_request(context: TaskContext, payload: HighlightsPayload) -> None:
    selections_by_sort = {}
    if job := jobs.fetch_job(context.database, payload.job_id):
        selections_by_sort[payload.sort] = _select_from_stored_result(context, job, payload.sort)

    def store_outcome(connection: sa.Connection) -> None:
        highlights.save_selections(connection, payload.job_id, selections_by_sort)
        worker_requests.save_response(connection, context.request_id, {})

    context.lease.raise_if_lost()
    context.complete_task(store_outcome)
