"""Batched queries that detect changes to the status or progress of rows."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import datasets, jobs, worker_requests
from app.repositories.records import DatasetRecord, JobRecord, WorkerRequestRecord

_IDS_PER_QUERY = 5000
_VERSION_COLUMNS = ("status", "progress")

type RowVersion = tuple[object, ...]


class HasStatus(Protocol):
    @property
    def status(self) -> str: ...


def get_row_version(row: object) -> RowVersion:
    """Return the status and the progress (or None) of a row or a record."""
    return tuple(getattr(row, name, None) for name in _VERSION_COLUMNS)


class PolledTable[Record: HasStatus]:
    def __init__(self, table: sa.Table, build_record: Callable[[sa.Row[Any]], Record]) -> None:
        self._build_record = build_record
        has_id = table.c.id.in_(sa.bindparam("ids", expanding=True))
        version_columns = [column for column in table.c if column.name in _VERSION_COLUMNS]
        self._version_query = sa.select(table.c.id, *version_columns).where(has_id)
        self._record_query = table.select().where(has_id)

    def fetch_versions(self, database: Database, row_ids: Iterable[str]) -> dict[str, RowVersion]:
        rows = _iter_rows(database, self._version_query, row_ids)
        return {row.id: get_row_version(row) for row in rows}

    def fetch_records(self, database: Database, row_ids: Iterable[str]) -> dict[str, Record]:
        rows = _iter_rows(database, self._record_query, row_ids)
        return {row.id: self._build_record(row) for row in rows}


def _iter_rows(
    database: Database, query: sa.Select[Any], row_ids: Iterable[str]
) -> Iterator[sa.Row[Any]]:
    for batch in itertools.batched(row_ids, _IDS_PER_QUERY, strict=False):
        yield from database.fetch_all(query, {"ids": list(batch)})


POLLED_DATASETS = PolledTable(datasets, DatasetRecord.from_row)
POLLED_JOBS = PolledTable(jobs, JobRecord.from_row)
POLLED_WORKER_REQUESTS = PolledTable(worker_requests, WorkerRequestRecord.from_row)
