"""Fetches one of an owner's datasets. A `reference` is an id or an `@alias`."""

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import datasets, idempotency_keys
from app.repositories import aliases
from app.repositories.records import DatasetRecord


def fetch_dataset(database: Database, owner: str, reference: str) -> DatasetRecord | None:
    query = datasets.select().where(aliases.match_reference(datasets, owner, reference))
    row = database.fetch_one(query)
    return DatasetRecord.from_optional_row(row)


def fetch_newest_dataset(database: Database, owner: str, reference: str) -> DatasetRecord | None:
    """Like `fetch_dataset`, but prefer an unfinished dataset that the alias will move to."""
    row = database.fetch_one(aliases.select_newest(datasets, owner, reference))
    return DatasetRecord.from_optional_row(row)


def fetch_upload_size(database: Database, owner: str, idempotency_key: str) -> int:
    """Return the size in bytes of the dataset that was submitted with this key, or 0."""
    query = (
        sa.select(datasets.c.size_bytes)
        .join(idempotency_keys)
        .where(idempotency_keys.c.owner == owner, idempotency_keys.c.key == idempotency_key)
    )
    row = database.fetch_one(query)
    return int(row.size_bytes) if row else 0
