"""Loads a job's highlights. A worker selects them once, and their rows are then read from SQL."""

import numpy as np
from starlette.concurrency import run_in_threadpool

from app.problems import make_invalid_parameters_error, make_not_found_error
from app.repositories.highlights import fetch_selection
from app.repositories.records import JobWithDatasetRecord
from app.repositories.request_payloads import HighlightsPayload
from app.results import sql_reader
from app.schemas.jobs import JobParameters
from app.services.context import OwnerContext
from app.services.result_files import open_result_file, run_with_repair
from app.services.worker_requests import send_worker_request
from miner.results.highlights import (
    HighlightOrder,
    build_highlight_table,
)
from miner.results.kinds import get_highlight_source_kind
from miner.results.tables import ResultTable


async def load_highlights(
    context: OwnerContext,
    job: JobWithDatasetRecord,
    order: HighlightOrder,
    *,
    limit: int | None,
    max_labels: int,
) -> tuple[ResultTable, str | None]:
    """Return the first `limit` highlights, and a note that explains an empty result."""
    parameters = JobParameters.parse(job.parameters)
    order.check_sort_key(parameters)
    database = context.database
    kind = get_highlight_source_kind(parameters)
    picks = await run_in_threadpool(fetch_selection, database, job.id, order.sort)
    if picks is None:
        # The worker needs an intact result file.
        await run_with_repair(
            context,
            job,
            context.executors.scans,
            lambda: open_result_file(context, job, kind),
        )
        payload = HighlightsPayload(job_id=job.id, sort=order.sort)
        shared_id = f"{order.sort}_{job.id}"
        await send_worker_request(context, job.dataset_id, payload, shared_id=shared_id)
        picks = await run_in_threadpool(fetch_selection, database, job.id, order.sort)
    if picks is None:
        raise make_not_found_error("job")
    row_indices = np.array(picks.rows[:limit], np.int64)

    def fetch_highlight_table() -> ResultTable:
        max_rows = sql_reader.count_rows_within_item_limit(
            database, job, kind, row_indices, max_labels
        )
        if max_rows < len(row_indices):
            raise make_invalid_parameters_error(
                f"limit: these highlights are long, and only {max_rows:,} fit in a response."
            )
        table = sql_reader.fetch_table(database, job, kind, row_indices)
        if table is None:
            raise make_not_found_error("job")
        return build_highlight_table(table, picks)

    return await context.executors.pages.run(context.owner, fetch_highlight_table), picks.note
