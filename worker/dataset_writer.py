"""Stores a dataset: its array files in the store, and its items and summary in SQL."""

import itertools
from decimal import Decimal
from typing import cast

import polars as pl

from app.db.bulk_insert import BulkInsert
from app.repositories import item_rows, quotas, storage_references, tasks
from app.repositories.outcomes import DatasetStorage, DatasetSummary
from app.storage import get_dataset_prefix
from miner.data.dataset import Dataset
from miner.data.label_normalization import make_search_key
from miner.data.selection import select
from miner.data.serialization import dataset_file
from miner.ingest.options import MAX_LISTED_COLUMNS
from miner.options_base import MAX_LABEL_LENGTH
from miner.parameters import Selection
from miner.runtime.execution_context import ExecutionContext
from worker.task_context import TaskContext

_MAX_COLUMN_ROLES = 1000
_PREVIEW_BASKET_COUNT = 10
_PREVIEW_ITEM_COUNT = 100
_ITEMS_PER_TRANSACTION = 10_000  # occupies SQLite's only writer for about 20 ms


def _format_amount(amount: Decimal | None) -> str | None:
    return None if amount is None else str(amount)


def _measure_max_bytes(texts: pl.Series) -> int:
    return cast("int | None", texts.str.len_bytes().max()) or 0


def _measure_longest_label(dataset: Dataset) -> int:
    """Return the size in bytes of the longest label, plus that of the longest name if any."""
    label_bytes = _measure_max_bytes(pl.concat([dataset.labels, dataset.catalog.groups["label"]]))
    if dataset.names is None:
        return label_bytes
    return label_bytes + max(label_bytes, _measure_max_bytes(dataset.names))


def build_dataset_summary(dataset: Dataset) -> DatasetSummary:
    baskets = dataset.decode_rows(slice(_PREVIEW_BASKET_COUNT))
    column_names = dataset.source_info.columns[:MAX_LISTED_COLUMNS]
    timestamps = dataset.time_range or {}
    column_roles = itertools.islice(dataset.column_roles.items(), _MAX_COLUMN_ROLES)
    return DatasetSummary(
        transaction_count=dataset.transaction_count,
        item_count=dataset.item_count,
        occurrence_count=dataset.occurrence_count,
        options=dataset.options,
        notes=dataset.notes,
        attributes=dataset.attributes,
        levels=dataset.levels,
        preview=[basket[:_PREVIEW_ITEM_COUNT] for basket in baskets],
        column_names=[name[:MAX_LABEL_LENGTH] for name in column_names],
        time_range={key: timestamp.isoformat() for key, timestamp in timestamps.items()} or None,
        longest_label=_measure_longest_label(dataset),
        total_value=_format_amount(dataset.total_value),
        returned_value=_format_amount(dataset.returned_value),
        unmatched_return_value=_format_amount(dataset.unmatched_return_value),
        column_roles={name[:MAX_LABEL_LENGTH]: role for name, role in column_roles},
    )


def store_dataset_files(
    context: TaskContext, dataset: Dataset, *, check_quota: bool
) -> DatasetStorage:
    prefix = get_dataset_prefix(context.task.dataset_id)
    writers = dataset_file.build_file_writers(dataset)
    label_bytes = int(dataset.labels.str.len_bytes().sum())
    # An item's row holds its label twice: as it is, and as a search key.
    stored_bytes = 2 * label_bytes + quotas.ROW_BYTES * dataset.item_count
    try:
        # All attempts write equivalent files, so a write after the lease was lost is harmless.
        for name, write_file in writers.items():
            with context.store.create_staging_file() as path:
                write_file(path)
                stored_bytes += path.stat().st_size
                if check_quota:
                    context.check_storage_quota(stored_bytes)
                context.store.put_file(prefix, name, path)
    finally:
        storage_references.schedule_deletion_if_unreferenced(context.database, prefix)
    return DatasetStorage(files=list(writers), stored_bytes=stored_bytes + quotas.RECORD_BYTES)


def _build_item_rows(dataset: Dataset, execution: ExecutionContext) -> pl.DataFrame:
    """Return a row for each item, followed by a row for each group."""
    rows = pl.DataFrame({"label": dataset.labels, "count": dataset.item_counts})
    if dataset.names is not None:
        rows = rows.with_columns(name=dataset.names)
    group_levels = dataset.levels[1:]
    if group_levels:
        group_ids = [
            pl.lit(pl.Series(dataset.catalog.get_group_ids(level)).replace(-1, None))
            for level in group_levels
        ]
        joined_ids = pl.concat_str(group_ids, separator=",", ignore_nulls=True)
        rows = rows.with_columns(group_ids=joined_ids)
    for level in group_levels:
        transactions = select(dataset, Selection(levels=(level,)), execution)
        counts = pl.DataFrame({"label": transactions.labels, "count": transactions.item_counts})
        groups = dataset.catalog.groups.filter(level=level)
        groups = groups.join(counts, "label", maintain_order="left")
        rows = pl.concat([rows, groups.drop("id")], how="diagonal")
    return rows


def _prepare_item_batch(context: TaskContext, rows: pl.DataFrame, first_id: int) -> BulkInsert:
    ids = range(first_id, first_id + _ITEMS_PER_TRANSACTION)
    batch = rows[ids.start : ids.stop]
    batch = batch.with_columns(
        make_search_key(batch[name]).alias(f"lower_{name}")
        for name in ("label", "name")
        if name in batch.columns
    )
    is_retry = context.task.attempt > 1  # An earlier attempt may have inserted these ids.
    return item_rows.prepare_item_insert(
        context.database, context.task.dataset_id, batch, ids, replace=is_retry
    )


def insert_leading_items(context: TaskContext, dataset: Dataset) -> BulkInsert:
    """Insert all batches of items but the last, and return the insert of the last.

    The caller runs that in the transaction that marks the dataset ready. The other batches are
    inserted outside the state lock, which millions of rows would hold for too long.
    """
    rows = _build_item_rows(dataset, context.create_execution_context())
    *leading_offsets, last_offset = range(0, max(rows.height, 1), _ITEMS_PER_TRANSACTION)
    for offset in leading_offsets:
        insert_batch = _prepare_item_batch(context, rows, offset)
        with context.database.begin_low_priority_transaction() as connection:
            tasks.lock_task_row(connection, context.task)
            insert_batch(connection)
    return _prepare_item_batch(context, rows, last_offset)
