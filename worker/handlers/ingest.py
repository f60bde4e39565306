"""The `read` task: builds a dataset from an upload, from retained uploads, or from its parent."""

import logging
from collections.abc import Sequence
from functools import partial

import sqlalchemy as sa

from app.queue.publisher import MINING_QUEUE
from app.repositories import aliases, datasets, storage_references
from app.repositories.outcomes import DatasetOutcome
from app.repositories.records import DatasetRecord, JsonObject, SourceRecord
from app.repositories.tasks import LeaseLostError
from miner.data.dataset import Dataset
from miner.data.note import Note
from miner.errors import CorruptFileError, UnreadableFileError
from miner.ingest.catalogs import attach_catalog
from miner.ingest.multi_file import AppendedFile, append_files, read_files
from miner.ingest.options import AppendOptions, CatalogOptions, ReadingOptions
from miner.ingest.reader import FileReader
from worker.dataset_writer import build_dataset_summary, insert_leading_items, store_dataset_files
from worker.task_context import TaskContext
from worker.task_inputs import StoredSource, fetch_task_dataset, load_dataset

log = logging.getLogger(__name__)


def ingest_dataset(context: TaskContext) -> None:
    record = fetch_task_dataset(context)
    if record.parent_id is None and record.options.get("create"):
        # The dataset that would have been its parent has failed.
        context.lease.commit_change(
            partial(datasets.convert_to_upload, dataset_id=record.id, options=record.options)
        )
        record = fetch_task_dataset(context)
    dataset = _build_dataset(context, record)
    outcome: DatasetOutcome = {
        **build_dataset_summary(dataset),
        **store_dataset_files(context, dataset, check_quota=True),
        "source_files": _add_file_counts(record, dataset),
    }
    insert_last_items = insert_leading_items(context, dataset)

    def store_outcome(connection: sa.Connection) -> None:
        insert_last_items(connection)
        datasets.mark_ready(connection, record.id, outcome)

    context.complete_task(store_outcome)
    # An embedded pool process cannot reach the in-memory broker, so its server publishes instead.
    if not context.settings.is_embedded:
        context.queue.wake_workers(MINING_QUEUE)


def _create_reader(context: TaskContext) -> FileReader:
    return FileReader(context.settings.max_unpacked_bytes, context.lease.raise_if_lost)


def _build_dataset(context: TaskContext, record: DatasetRecord) -> Dataset:
    if record.made_by != "upload" and record.parent_id is None:
        # It waited for the first dataset of an alias, which has failed.
        raise aliases.make_reference_error("dataset", "@")
    sources = storage_references.fetch_sources(context.database, record.id)
    has_all_sources = bool(sources) and sources[0].position == 0
    if record.made_by in ("append", "catalog"):
        try:
            return _extend_parent(context, record, sources)
        except CorruptFileError as error:
            if not has_all_sources:
                raise
            log.warning("reading all sources, because the parent is corrupt: %s", error.detail)
    if not has_all_sources:
        raise datasets.make_missing_source_error()
    # When a corrupt parent is replaced, all files but the request's have already been accepted.
    accepted_count = 0 if record.made_by == "reread" else len(sources) - 1
    return read_sources(
        context,
        sources,
        record.given_options,
        accepted_count,
        require_last_catalog=record.made_by == "catalog",
    )


def _extend_parent(
    context: TaskContext, record: DatasetRecord, sources: Sequence[SourceRecord]
) -> Dataset:
    """Apply the last source, an appended file or a catalog, to the parent's encoded dataset."""
    base_prefix = storage_references.fetch_base_prefix(context.database, record.id)
    if base_prefix is None:
        raise LeaseLostError
    parent = load_dataset(context, base_prefix)
    source = sources[-1]
    if record.made_by == "catalog":
        return _attach_stored_catalog(context, parent, source)
    options = AppendOptions.parse(_get_options(source))
    appended_file = AppendedFile(StoredSource(context.store, source), options)
    return append_files(_create_reader(context), parent, [appended_file])


def _get_options(source: SourceRecord) -> JsonObject:
    return source.options or {}


def _attach_stored_catalog(context: TaskContext, dataset: Dataset, source: SourceRecord) -> Dataset:
    options = CatalogOptions.parse(_get_options(source)["catalog"])
    path = StoredSource(context.store, source)
    return attach_catalog(_create_reader(context), dataset, path, options)


def read_sources(
    context: TaskContext,
    sources: Sequence[SourceRecord],
    explicit_options: JsonObject,
    accepted_count: int,
    *,
    require_last_catalog: bool = False,
    detects_roles: bool = True,
) -> Dataset:
    """Read a dataset's uploads. Appends among the first `accepted_count` count as confirmed."""
    catalogs = [source for source in sources if "catalog" in _get_options(source)]
    first_source, *appended_sources = (source for source in sources if source not in catalogs)
    accepted_prefixes = {source.prefix for source in sources[:accepted_count]}
    reading_options = dict(explicit_options)
    duplicate_key_policy = reading_options.pop("repeated_keys", None)

    appended_files = []
    for source in appended_sources:
        options = dict(_get_options(source))
        key_columns = source.key_columns
        if duplicate_key_policy:
            options["repeated_keys"] = duplicate_key_policy
            key_columns = None
        if source.prefix in accepted_prefixes:
            options["confirmed"] = True
        path = StoredSource(context.store, source)
        appended_files.append(
            AppendedFile(path, AppendOptions.parse(options), source.name, key_columns)
        )
    dataset = read_files(
        _create_reader(context)._replace(detects_roles=detects_roles),
        StoredSource(context.store, first_source),
        ReadingOptions.parse(reading_options),
        appended_files,
        _get_options(first_source).get("keep_days"),  # set by an append with `create`
    )

    for catalog in catalogs:
        try:
            dataset = _attach_stored_catalog(context, dataset, catalog)
        except UnreadableFileError as error:
            # A reread can change the items, so that an earlier catalog no longer matches them.
            if require_last_catalog and catalog is catalogs[-1]:
                raise
            detail = f"The catalogue {catalog.name} no longer applies. {error.detail}"
            warning: Note = {"code": "catalog_not_used", "count": 1, "detail": detail}
            dataset.notes = [*dataset.notes, warning]
    return dataset


def _add_file_counts(record: DatasetRecord, dataset: Dataset) -> list[JsonObject]:
    """Return the record's `source_files`, with the counts of the files that were just read."""
    source_files = list(record.source_files)
    read_count = {"catalog": 0, "append": 1}.get(record.made_by, len(source_files))
    for index in range(-read_count, 0):
        file = dataset.source_info.files[index]
        source_files[index] = source_files[index] | {
            "transaction_count": file.transaction_count,
            "replaced_count": file.replaced_count,
            "expired_count": file.expired_count,
        }
    return source_files
