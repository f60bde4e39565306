"""Lists datasets, jobs and aliases, a page at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import datasets, jobs
from app.repositories import aliases
from app.repositories.records import DatasetRecord, JobRecord
from app.schemas.aliases import AliasTarget
from miner.results.chunks import count_rows_within_limit

_MAX_PAGE_BYTES = 4 << 20
_ROW_OVERHEAD_BYTES = 300  # the approximate size of a row's non-JSON columns


class RecordPage[Record](NamedTuple):
    records: Sequence[Record]
    next_before_id: str | None  # `before_id` for the next page, or None on the last


class JobFilter(NamedTuple):
    alias: str | None
    status: str | None
    dataset_id: str | None


def fetch_dataset_page(
    database: Database, owner: str, *, alias: str | None, limit: int, before_id: str | None
) -> RecordPage[DatasetRecord]:
    query = _select_owned(datasets, owner, alias)
    rows, next_before_id = _fetch_newest_rows(database, datasets, query, limit, before_id)
    return RecordPage([DatasetRecord.from_row(row) for row in rows], next_before_id)


def fetch_job_page(
    database: Database,
    owner: str,
    job_filter: JobFilter,
    *,
    limit: int,
    before_id: str | None,
) -> RecordPage[JobRecord]:
    query = _select_owned(jobs, owner, job_filter.alias)
    if job_filter.status:
        query = query.where(jobs.c.status == job_filter.status)
    if job_filter.dataset_id:
        query = query.where(jobs.c.dataset_id == job_filter.dataset_id)
    rows, next_before_id = _fetch_newest_rows(database, jobs, query, limit, before_id)
    return RecordPage([JobRecord.from_row(row) for row in rows], next_before_id)


def fetch_aliases(database: Database, owner: str, *, offset: int, limit: int) -> list[AliasTarget]:
    rows = database.fetch_all(aliases.select_aliases(owner).offset(offset).limit(limit))
    return [AliasTarget.model_validate(row) for row in rows]


def _select_owned(table: sa.Table, owner: str, alias: str | None) -> sa.Select[Any]:
    query = table.select().filter_by(owner=owner)
    if alias:
        query = query.where(aliases.match_target_or_pending(table, owner, alias))
    return query


def _fetch_newest_rows(
    database: Database, table: sa.Table, query: sa.Select[Any], limit: int, before_id: str | None
) -> RecordPage[sa.Row[Any]]:
    """Return up to `limit` rows by descending id, and fewer if they exceed `_MAX_PAGE_BYTES`."""
    if before_id:
        query = query.where(table.c.id < before_id)
    query = query.order_by(table.c.id.desc())
    json_lengths = (
        sa.func.coalesce(sa.func.length(sa.cast(column, sa.Text)), 0)
        for column in table.c
        if isinstance(column.type, sa.JSON)
    )
    row_size: Any = sum(json_lengths, _ROW_OVERHEAD_BYTES)
    size_query = query.with_only_columns(table.c.id, row_size.label("size"))
    candidates = database.fetch_all(size_query.limit(limit + 1))
    sizes = np.array([candidate.size for candidate in candidates[:limit]])
    row_count = count_rows_within_limit(sizes, _MAX_PAGE_BYTES)
    if not row_count:
        return RecordPage([], None)
    oldest_id = candidates[row_count - 1].id
    is_in_page = table.c.id.between(oldest_id, candidates[0].id)
    rows = database.fetch_all(query.where(is_in_page).limit(row_count))
    if len(candidates) <= row_count:
        return RecordPage(rows, None)
    return RecordPage(rows, rows[-1].id if rows else oldest_id)
