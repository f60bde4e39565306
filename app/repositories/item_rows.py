"""Writes, verifies and deletes the `items` rows of a dataset."""

from typing import NamedTuple

import polars as pl
import sqlalchemy as sa

from app.db.bulk_insert import BulkInsert, prepare_insert
from app.db.database import Database
from app.db.tables import items


class ItemChecksums(NamedTuple):
    """Sums over a dataset's items. An item's weight is its id plus one."""

    item_count: int
    occurrence_count: int
    weighted_counts: int
    weighted_label_lengths: int


def fetch_item_checksums(database: Database, dataset_id: str | None) -> ItemChecksums:
    count = sa.cast(items.c.count, sa.BigInteger)
    weight = sa.cast(items.c.id, sa.BigInteger) + 1
    query = sa.select(
        sa.func.count(),
        sa.func.sum(count),
        sa.func.sum(count * weight),
        sa.func.sum(sa.func.length(items.c.label) * weight),
    ).where(items.c.dataset_id == dataset_id, items.c.level.is_(None))
    (totals,) = database.fetch_all(query)
    return ItemChecksums(*(int(total or 0) for total in totals))


def prepare_item_insert(
    database: Database, dataset_id: str, rows: pl.DataFrame, ids: range, *, replace: bool
) -> BulkInsert:
    """Prepare to insert `rows` from the start of `ids`. `replace` first deletes that id range."""
    rows = rows.with_row_index("id", ids.start).with_columns(dataset_id=pl.lit(dataset_id))
    insert = prepare_insert(database, items, rows)
    delete = items.delete().where(
        items.c.dataset_id == dataset_id, items.c.id.between(ids.start, ids.stop - 1)
    )

    def insert_items(connection: sa.Connection) -> None:
        if replace:
            connection.execute(delete)
        insert(connection)

    return insert_items


def delete_item_batch(database: Database, dataset_id: str, batch_size: int) -> bool:
    """Delete the items with the highest ids, and return whether more may remain."""
    is_in_dataset = items.c.dataset_id == dataset_id
    max_id = database.fetch_all(sa.select(sa.func.max(items.c.id)).where(is_in_dataset))[0][0]
    if max_id is None:
        return False
    with database.begin_transaction() as connection:
        connection.execute(items.delete().where(is_in_dataset, items.c.id > max_id - batch_size))
    return bool(max_id >= batch_size)
