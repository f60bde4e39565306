"""The state transitions of a dataset: from reading to ready or failed, and deletion."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.database import Database, update_and_fetch_row
from app.db.tables import datasets, get_utc_now, jobs, tasks
from app.problems import ProblemError, make_invalid_parameters_error
from app.queue.publisher import QUICK_QUEUE
from app.repositories import aliases, storage_references
from app.repositories import jobs as job_repository
from app.repositories.outcomes import DatasetOutcome
from app.repositories.quotas import RECORD_BYTES
from app.repositories.records import DatasetOperation, DatasetRecord, JsonObject, SourceRecord
from app.repositories.storage_references import BASE_ROLE, ENCODED_ROLE, SOURCE_ROLE
from app.schemas.common import ALIAS_PATTERN
from app.storage import get_dataset_prefix, get_upload_prefix
from miner.ingest.options import AppendOptions, ReadingOptions
from miner.ingest.reread_options import merge_reread_options
from miner.options_base import Options


class NewDataset(NamedTuple):
    id: str
    made_by: DatasetOperation
    options: JsonObject  # for an append or a catalog, those of the new file
    alias: str | None = None
    parent: str | None = None  # an id or an alias, as in the request
    name: str = ""  # of the uploaded file
    size_bytes: int = 0
    checksum: int | None = None


def make_unusable_error(dataset: DatasetRecord) -> ProblemError:
    """Return the error for using a dataset that is not ready."""
    if dataset.error is not None:
        detail = f"The dataset could not be read: {dataset.error['detail']}"
        return ProblemError(409, "dataset_failed", detail)
    detail = f"The dataset is still being read. Wait with GET /v1/datasets/{dataset.id}?wait=60."
    return ProblemError(409, "dataset_not_ready", detail, {"Retry-After": "1"})


def make_missing_source_error() -> ProblemError:
    detail = (
        "The dataset's file was not kept, so it cannot be read again: it was uploaded with "
        "keep_source false, or to Basketrie 0.1. Upload it again."
    )
    return ProblemError(409, "source_not_kept", detail)


def fetch_dataset(database: Database, dataset_id: str) -> DatasetRecord | None:
    row = database.fetch_one(datasets.select().filter_by(id=dataset_id))
    return DatasetRecord.from_optional_row(row)


def find_newest(connection: sa.Connection, owner: str, reference: str) -> DatasetRecord | None:
    """Return the referenced dataset or, for an alias, the latest one that requests it."""
    row = connection.execute(aliases.select_newest(datasets, owner, reference)).first()
    return DatasetRecord.from_optional_row(row)


def fetch_child_ids(database: Database, parent_ids: Sequence[str]) -> dict[str, list[str]]:
    """Return the ids of the children that have not failed, by parent id."""
    query = sa.select(datasets.c.parent_id, datasets.c.id).order_by(datasets.c.id)
    query = query.where(datasets.c.parent_id.in_(parent_ids), datasets.c.status != "failed")
    child_ids: dict[str, list[str]] = {}
    for child in database.fetch_all(query):
        child_ids.setdefault(child.parent_id, []).append(child.id)
    return child_ids


def fetch_job_ids(connection: sa.Connection, dataset_id: str) -> list[str]:
    return list(connection.scalars(sa.select(jobs.c.id).where(jobs.c.dataset_id == dataset_id)))


def match_blocked_append() -> sa.ColumnElement[bool]:
    """Match a dataset that waits for an earlier one of its alias, which will be its parent."""
    earlier = datasets.alias()
    return datasets.c.follows_alias & sa.exists().where(
        earlier.c.owner == datasets.c.owner,
        earlier.c.alias == datasets.c.alias,
        earlier.c.alias_turn < datasets.c.alias_turn,
        earlier.c.status == "reading",
    )


def _get_followed_alias(new_dataset: NewDataset) -> str | None:
    """Return the parent's alias, which the child takes over unless it requests another."""
    alias = aliases.parse_alias_name(new_dataset.parent or "")
    return alias if new_dataset.alias in (None, alias) else None


def _filter_options(options: JsonObject, model: type[Options]) -> JsonObject:
    return {name: value for name, value in options.items() if name in model.model_fields}


def _resolve_parent(
    connection: sa.Connection, owner: str, new_dataset: NewDataset
) -> DatasetRecord | None:
    """Return the parent, or None for an upload or for an alias that has no target yet."""
    reference = new_dataset.parent
    if reference is None:
        return None
    followed_alias = _get_followed_alias(new_dataset)
    may_create = new_dataset.options.get("create")
    if may_create and not re.fullmatch(ALIAS_PATTERN, followed_alias or ""):
        raise make_invalid_parameters_error(
            f"create needs an @alias in the path, and no different alias field; "
            f"got {reference[:100]!r}."
        )
    query = datasets.select().where(aliases.match_reference(datasets, owner, reference))
    parent = DatasetRecord.from_optional_row(connection.execute(query).first())
    if parent is None:
        if followed_alias and (may_create or find_newest(connection, owner, reference)):
            return None
        raise aliases.make_reference_error("dataset", reference)
    is_reread = new_dataset.made_by == "reread"
    if parent.status == "reading" or (parent.status == "failed" and not is_reread):
        raise make_unusable_error(parent)
    if is_reread and not storage_references.has_all_sources(connection, parent.id):
        raise make_missing_source_error()
    return parent


def create_dataset(connection: sa.Connection, owner: str, new_dataset: NewDataset) -> None:
    """Insert the dataset, its `read` task and its storage references."""
    parent = _resolve_parent(connection, owner, new_dataset)
    is_first_of_alias = "create" in new_dataset.options and not find_newest(
        connection, owner, str(new_dataset.parent)
    )
    _insert_dataset(connection, owner, new_dataset)
    dataset_id = new_dataset.id
    connection.execute(
        tasks.insert().values(queue=QUICK_QUEUE, kind="read", owner=owner, dataset_id=dataset_id)
    )
    storage_references.add_reference(
        connection, dataset_id, get_dataset_prefix(dataset_id), ENCODED_ROLE
    )
    if new_dataset.made_by != "reread":
        storage_references.add_source(connection, dataset_id, _build_source(new_dataset))
    if parent:
        row = connection.execute(datasets.select().filter_by(id=dataset_id)).one()
        _attach_to_parent(connection, DatasetRecord.from_row(row), parent)
    elif is_first_of_alias:
        convert_to_upload(connection, dataset_id, new_dataset.options)


def _insert_dataset(connection: sa.Connection, owner: str, new_dataset: NewDataset) -> None:
    followed_alias = _get_followed_alias(new_dataset)
    alias = new_dataset.alias or followed_alias
    source_file = {
        "name": new_dataset.name,
        "size_bytes": new_dataset.size_bytes,
        "added_at": get_utc_now().isoformat(),
    }
    insert = datasets.insert().values(
        id=new_dataset.id,
        owner=owner,
        status="reading",
        made_by=new_dataset.made_by,
        name=new_dataset.name,
        size_bytes=new_dataset.size_bytes,
        options=new_dataset.options,
        given_options=new_dataset.options,
        source_files=[source_file] if new_dataset.made_by in ("upload", "append") else [],
        stored_bytes=RECORD_BYTES,
        follows_alias=followed_alias is not None,
        alias=alias,
        alias_turn=aliases.allocate_sequence_number(connection, datasets, owner, alias),
    )
    connection.execute(insert)


def _build_source(new_dataset: NewDataset) -> SourceRecord:
    options = new_dataset.options
    if new_dataset.made_by == "catalog":
        options = {"catalog": options}
    elif new_dataset.made_by == "append":
        options = _filter_options(options, AppendOptions)
    return SourceRecord(
        prefix=get_upload_prefix(new_dataset.id),
        position=0 if new_dataset.made_by == "upload" else 1,
        name=new_dataset.name,
        size_bytes=new_dataset.size_bytes,
        options=options,
        key_columns=None,
        checksum=new_dataset.checksum,
    )


def convert_to_upload(connection: sa.Connection, dataset_id: str, options: JsonObject) -> None:
    """Make an append with `create`, which has no parent, the first file of its dataset."""
    reading_options = _filter_options(options, ReadingOptions)
    update = datasets.update().filter_by(id=dataset_id, made_by="append")
    connection.execute(
        update.values(
            made_by="upload",
            follows_alias=False,
            options=reading_options,
            given_options=reading_options,
        )
    )
    storage_references.mark_first_source(connection, dataset_id)


def _attach_to_parent(
    connection: sa.Connection, child: DatasetRecord, parent: DatasetRecord
) -> None:
    """Give the child its own references to the parent's files, so the parent can be deleted."""
    upload_prefix = get_upload_prefix(child.id)
    storage_references.inherit_sources(connection, child.id, parent.id, upload_prefix)
    upload_bytes = storage_references.fetch_source_size(connection, child.id, upload_prefix)
    source_files = parent.source_files
    if child.made_by == "append":
        source_files = [*source_files, child.source_files[-1]]
    update = datasets.update().filter_by(id=child.id)
    update = update.values(
        parent_id=parent.id,
        name=parent.name,
        size_bytes=parent.size_bytes + upload_bytes,
        source_files=source_files,
    )
    if child.made_by == "reread":
        # Until the child is ready its `options` are the request's, so a new parent can be merged.
        if parent.status == "ready":
            explicit_options = merge_reread_options(parent.given_options, child.options)
            update = update.values(given_options=explicit_options)
        if "confirmed" in child.options:
            changes = {"confirmed": child.options["confirmed"]}
            storage_references.update_append_options(connection, child.id, upload_prefix, changes)
    else:
        storage_references.add_reference(
            connection, child.id, get_dataset_prefix(parent.id), BASE_ROLE
        )
        key_columns = parent.options.get("transaction_columns", [])
        storage_references.record_key_columns(connection, child.id, upload_prefix, key_columns)
        explicit_options = dict(parent.given_options)
        # A policy that a reread set applies to the earlier files, and not to the new one.
        if policy := explicit_options.pop("repeated_keys", None):
            changes = {"repeated_keys": policy}
            storage_references.update_append_options(
                connection, child.id, upload_prefix, changes, key_columns=key_columns
            )
        update = update.values(options=parent.options, given_options=explicit_options)
    connection.execute(update)


def _finish_dataset(connection: sa.Connection, dataset_id: str, **columns: Any) -> DatasetRecord:
    """Set the final `columns`, and release the files that only the ingest needed."""
    row = update_and_fetch_row(connection, datasets.update().values(**columns), dataset_id)
    assert row is not None
    dataset = DatasetRecord.from_row(row)
    has_all_sources = storage_references.has_all_sources(connection, dataset_id)
    roles = [BASE_ROLE]
    if not (has_all_sources and dataset.options.get("keep_source", True)):
        roles.append(SOURCE_ROLE)
    storage_references.release_roles(connection, dataset_id, roles)
    return dataset


def mark_ready(connection: sa.Connection, dataset_id: str, outcome: DatasetOutcome) -> None:
    """Store the outcome, move the alias, and become the parent of the datasets that follow it."""
    dataset = _finish_dataset(connection, dataset_id, status="ready", **outcome)
    aliases.claim_alias(connection, datasets, dataset)
    if dataset.alias is None:
        return
    followers = datasets.select().filter_by(
        owner=dataset.owner, alias=dataset.alias, status="reading", follows_alias=True
    )
    for row in connection.execute(followers).all():
        _attach_to_parent(connection, DatasetRecord.from_row(row), dataset)


def mark_failed(connection: sa.Connection, dataset_id: str, problem: ProblemError) -> None:
    """Fail the dataset and all its jobs."""
    _finish_dataset(connection, dataset_id, status="failed", error=problem.body, alias=None)
    storage_references.release_roles(connection, dataset_id, [ENCODED_ROLE])
    for job_id in fetch_job_ids(connection, dataset_id):
        job_repository.mark_failed(connection, job_id, problem)


def delete_dataset(connection: sa.Connection, dataset_id: str) -> None:
    """Delete the dataset and its jobs. The garbage collector deletes its files and item rows."""
    for job_id in fetch_job_ids(connection, dataset_id):
        job_repository.delete_job(connection, job_id)
    storage_references.release_references(connection, dataset_id)
    connection.execute(datasets.delete().where(datasets.c.id == dataset_id))


def delete_expired_datasets(database: Database, cutoff: datetime, batch_size: int) -> None:
    """Delete the finished datasets created before `cutoff` that have no alias and no job."""
    expired = sa.select(datasets.c.id).where(
        datasets.c.created_at < cutoff,
        datasets.c.alias.is_(None),
        datasets.c.status != "reading",
        ~sa.exists().where(jobs.c.dataset_id == datasets.c.id),
    )
    while database.fetch_one(expired.limit(1)):
        with database.begin_locked_transaction() as connection:
            for dataset_id in connection.scalars(expired.limit(batch_size)).all():
                delete_dataset(connection, dataset_id)
