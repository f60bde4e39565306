"""Reference counts on storage prefixes, which let datasets share their uploads."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import storage_references as references
from app.repositories import pending_deletions
from app.repositories.records import JsonObject, SourceRecord

ENCODED_ROLE = "encoded"  # the dataset's own array files
SOURCE_ROLE = "source"  # an uploaded file
BASE_ROLE = "base"  # the parent's array files, while an append reads them


def add_reference(connection: sa.Connection, dataset_id: str, prefix: str, role: str) -> None:
    connection.execute(references.insert().values(dataset_id=dataset_id, prefix=prefix, role=role))
    pending_deletions.cancel_deletion(connection, prefix)


def add_source(connection: sa.Connection, dataset_id: str, source: SourceRecord) -> None:
    connection.execute(
        references.insert().values(dataset_id=dataset_id, role=SOURCE_ROLE, **asdict(source))
    )
    pending_deletions.cancel_deletion(connection, source.prefix)


def _select_sources(dataset_id: str) -> sa.Select[Any]:
    query = references.select().filter_by(dataset_id=dataset_id, role=SOURCE_ROLE)
    return query.order_by(references.c.position)


def fetch_sources(database: Database, dataset_id: str) -> list[SourceRecord]:
    """Return the dataset's uploads, in the order in which they were added."""
    return [SourceRecord.from_row(row) for row in database.fetch_all(_select_sources(dataset_id))]


def fetch_source_size(connection: sa.Connection, dataset_id: str, prefix: str) -> int:
    """Return the size in bytes of the upload under `prefix`, or 0 if the dataset has none there."""
    query = sa.select(references.c.size_bytes).filter_by(dataset_id=dataset_id, prefix=prefix)
    return int(connection.scalar(query) or 0)


def fetch_base_prefix(database: Database, dataset_id: str) -> str | None:
    row = database.fetch_one(references.select().filter_by(dataset_id=dataset_id, role=BASE_ROLE))
    return row.prefix if row else None


def has_all_sources(connection: sa.Connection, dataset_id: str) -> bool:
    """Return whether the first upload is retained: earlier uploads are retained all or none."""
    has_first = sa.exists().where(references.c.dataset_id == dataset_id, references.c.position == 0)
    return bool(connection.scalar(sa.select(has_first)))


def schedule_deletion_if_unreferenced(database: Database, prefix: str) -> None:
    query = references.select().filter_by(prefix=prefix)
    pending_deletions.schedule_deletion_unless_found(database, query, prefix)


def release_references(
    connection: sa.Connection, dataset_id: str, *conditions: sa.ColumnElement[bool]
) -> None:
    """Delete the dataset's matching references, and schedule unshared prefixes for deletion."""
    is_released = sa.and_(references.c.dataset_id == dataset_id, *conditions)
    other_references = references.alias()
    is_shared = sa.exists().where(
        other_references.c.prefix == references.c.prefix,
        other_references.c.dataset_id != dataset_id,
    )
    unshared_prefixes = sa.select(references.c.prefix).where(is_released, ~is_shared)
    for prefix in connection.scalars(unshared_prefixes).all():
        pending_deletions.schedule_deletion(connection, prefix)
    connection.execute(references.delete().where(is_released))


def release_roles(connection: sa.Connection, dataset_id: str, roles: Sequence[str]) -> None:
    release_references(connection, dataset_id, references.c.role.in_(roles))


def inherit_sources(
    connection: sa.Connection, dataset_id: str, parent_id: str, upload_prefix: str
) -> None:
    """Replace inherited sources with the parent's, and order the dataset's own upload last."""
    release_references(
        connection,
        dataset_id,
        references.c.role != ENCODED_ROLE,
        references.c.prefix != upload_prefix,
    )
    columns = [column for column in references.c if column is not references.c.dataset_id]
    parent_sources = sa.select(sa.literal(dataset_id), *columns).where(
        references.c.dataset_id == parent_id, references.c.role == SOURCE_ROLE
    )
    connection.execute(
        references.insert().from_select([references.c.dataset_id, *columns], parent_sources)
    )
    last_position = connection.scalar(
        sa.select(sa.func.max(references.c.position)).where(references.c.dataset_id == parent_id)
    )
    update = references.update().filter_by(dataset_id=dataset_id, prefix=upload_prefix)
    connection.execute(update.values(position=(last_position or 0) + 1))


def mark_first_source(connection: sa.Connection, dataset_id: str) -> None:
    """Move the dataset's only source to position 0."""
    update = references.update().filter_by(dataset_id=dataset_id, role=SOURCE_ROLE)
    connection.execute(update.values(position=0))


def record_key_columns(
    connection: sa.Connection, dataset_id: str, prefix: str, key_columns: list[str]
) -> None:
    """Record the key that an appended file's `repeated_keys` refers to; a reread may change it."""
    update = references.update().filter_by(dataset_id=dataset_id, prefix=prefix)
    connection.execute(update.values(key_columns=key_columns))


def update_append_options(
    connection: sa.Connection,
    dataset_id: str,
    upload_prefix: str,
    changes: JsonObject,
    *,
    key_columns: list[str] | None = None,
) -> None:
    """Change the options, and `key_columns` if given, of files appended before `upload_prefix`."""
    earlier_appends = _select_sources(dataset_id).where(
        references.c.position > 0, references.c.prefix != upload_prefix
    )
    for source in connection.execute(earlier_appends).all():
        update = references.update().filter_by(dataset_id=dataset_id, prefix=source.prefix)
        if key_columns is not None:
            update = update.values(key_columns=key_columns)
        connection.execute(update.values(options=source.options | changes))
