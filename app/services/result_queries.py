"""Pages and counts of a job's result rows.

Rows are read from SQL. Filters and sorts scan the result file instead, so that they neither scan
the database nor hold a connection.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from app.problems import ProblemError, make_not_found_error
from app.repositories.records import JobWithDatasetRecord
from app.results import sql_reader
from app.results.table_mapping import TABLE_MAPPINGS, get_row_counts, has_values
from app.services.context import OwnerContext
from app.services.result_files import open_result_file, run_with_repair
from miner.options_base import Trait
from miner.results.kinds import ITEMSETS, RULES, ResultKind
from miner.results.queries import RowFilter, check_sort, find_first_matches, iter_matching_rows


class PageRequest(NamedTuple):
    row_filter: RowFilter | None
    start_row: int | None  # None for the first page
    max_rows: int
    max_items: int  # over all rows


class ResultPage(NamedTuple):
    rows: list[dict[str, Any]]
    next_row: int | None  # the `start_row` of the next page


def get_job_with_result(
    context: OwnerContext, job_id: str, kind: ResultKind[Any] = ITEMSETS
) -> JobWithDatasetRecord:
    """Return the job. Raise a 409 unless it succeeded and stored a table of `kind`."""
    job = context.get_succeeded_job(job_id)
    if job.result_id is None:
        raise _make_missing_table_error(ITEMSETS)
    row_counts = get_row_counts(job)
    for required_kind in (TABLE_MAPPINGS[kind].prerequisite, kind):
        if required_kind and required_kind not in row_counts:
            raise _make_missing_table_error(required_kind)
    return job


def get_job_with_rules(context: OwnerContext, job_id: str) -> JobWithDatasetRecord:
    return get_job_with_result(context, job_id, RULES)


def _make_missing_table_error(kind: ResultKind[Any]) -> ProblemError:
    mapping = TABLE_MAPPINGS[kind]
    return ProblemError(409, mapping.missing_code, mapping.missing_detail)


def normalize_filter_labels(
    context: OwnerContext, job: JobWithDatasetRecord, row_filter: RowFilter
) -> RowFilter:
    """Return `row_filter` with each input label replaced by the dataset's label, if it has one."""
    labels_by_field = row_filter.get_set_fields(Trait.NAMES_ITEMS)
    input_labels = [label for labels in labels_by_field.values() for label in labels]
    resolved = context.resolve_labels(job, input_labels)
    update = {
        name: tuple(resolved[label] or label for label in labels)
        for name, labels in labels_by_field.items()
    }
    return row_filter.model_copy(update=update)


def _needs_scan(kind: ResultKind[Any], row_filter: RowFilter) -> bool:
    """Return whether any filter or sort of `kind` has a non-default value."""
    assert kind.filter_model is not None
    filter_fields = set(kind.filter_model.model_fields)
    return bool(row_filter.model_dump(include=filter_fields, exclude_defaults=True))


async def fetch_result_page[Rendered](
    context: OwnerContext,
    job: JobWithDatasetRecord,
    kind: ResultKind[Any],
    request: PageRequest,
    render: Callable[[ResultPage], Rendered],
) -> Rendered:
    """Return `render(page)`. Rendering also runs in the executor, which bounds its memory."""
    scan_filter = None
    if request.row_filter and _needs_scan(kind, request.row_filter):
        scan_filter = request.row_filter
        check_sort(scan_filter.sort_key, has_values=has_values(job))
    executor = context.executors.scans if scan_filter else context.executors.pages
    request = request._replace(row_filter=scan_filter)
    return await run_with_repair(
        context, job, executor, lambda: render(_read_page(context, job, kind, request))
    )


def _read_page(
    context: OwnerContext, job: JobWithDatasetRecord, kind: ResultKind[Any], request: PageRequest
) -> ResultPage:
    limit = request.max_rows + 1  # The additional row is the start of the next page.
    start_row = request.start_row or 0
    rows = np.arange(start_row, min(start_row + limit, get_row_counts(job)[kind]))
    if request.row_filter and len(rows):
        result_file = open_result_file(context, job, kind)
        row_filter = normalize_filter_labels(context, job, request.row_filter)
        rows = find_first_matches(result_file.table, row_filter, request.start_row, limit)
        result_file.raise_if_modified()
    if not len(rows):
        return ResultPage([], None)
    row_count = sql_reader.count_rows_within_item_limit(
        context.database, job, kind, rows[: request.max_rows], request.max_items
    )
    table = sql_reader.fetch_table(context.database, job, kind, rows[:row_count])
    if table is None:
        raise make_not_found_error("job")
    next_row = int(rows[row_count]) if row_count < len(rows) else None
    return ResultPage(table.to_rows(), next_row)


async def count_result_rows(
    context: OwnerContext, job: JobWithDatasetRecord, kind: ResultKind[Any], row_filter: RowFilter
) -> int:
    """Return the number of rows that pass `row_filter`."""
    unsorted_filter = row_filter.reset_fields("sort")
    if not _needs_scan(kind, unsorted_filter):
        return get_row_counts(job)[kind]

    def count_matches() -> int:
        result_file = open_result_file(context, job, kind)
        normalized_filter = normalize_filter_labels(context, job, unsorted_filter)
        match_count = sum(map(len, iter_matching_rows(result_file.table, normalized_filter)))
        result_file.raise_if_modified()
        return match_count

    return await run_with_repair(context, job, context.executors.scans, count_matches)
