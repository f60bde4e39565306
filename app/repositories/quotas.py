"""Each owner's storage use, in the database and the store together, and its quota."""

import functools
from typing import Any

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import datasets, jobs, storage_references
from app.problems import ProblemError

# Estimated sizes, including the index and the corresponding part of the result file.
ROW_BYTES = 70  # an item or an itemset
RULE_BYTES = 160
OCCURRENCE_BYTES = 6  # one item id in a result row
RECORD_BYTES = 2000  # the row of a dataset or a job


@functools.cache
def _build_usage_query() -> sa.Select[Any]:
    """Build the query once, because building it takes longer than running it."""
    owner = sa.bindparam("owner", type_=sa.String)
    sources = (
        sa.select(storage_references.c.prefix, storage_references.c.size_bytes)
        .join(datasets)
        .where(datasets.c.owner == owner)
        .distinct()  # Datasets share their sources.
        .subquery()
    )
    totals = [
        sa.select(sa.func.sum(sources.c.size_bytes)),
        sa.select(sa.func.sum(datasets.c.stored_bytes)).where(datasets.c.owner == owner),
        sa.select(sa.func.sum(jobs.c.stored_bytes)).where(jobs.c.owner == owner),
    ]
    return sa.select(*(total.scalar_subquery() for total in totals))


def fetch_used_bytes(database: Database, owner: str) -> int:
    (totals,) = database.fetch_all(_build_usage_query(), {"owner": owner})
    return sum(int(total or 0) for total in totals)


def make_quota_error(used_bytes: int, max_bytes: int) -> ProblemError:
    detail = (
        f"You have {used_bytes:,} bytes stored, and this would exceed the limit of {max_bytes:,}. "
        "Delete datasets or jobs, or raise BASKETRIE_MAX_OWNER_BYTES."
    )
    return ProblemError(
        507, "quota_exceeded", detail, used_bytes=used_bytes, max_owner_bytes=max_bytes
    )


def check_storage_quota(database: Database, owner: str, added_bytes: int, max_bytes: int) -> None:
    """Raise if `added_bytes` do not fit. This takes no lock, so concurrent tasks can overshoot."""
    used_bytes = fetch_used_bytes(database, owner)
    if used_bytes + added_bytes > max_bytes:
        raise make_quota_error(used_bytes, max_bytes)
