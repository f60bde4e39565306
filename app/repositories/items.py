"""Queries on a dataset's items and groups. `lower_label` and `lower_name` hold search keys."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import items

_ITEMS_PER_FETCH = 50_000


class ItemRecord(NamedTuple):
    label: str
    transaction_count: int
    name: str | None


def fetch_most_frequent(
    database: Database,
    dataset_id: str,
    *,
    limit: int,
    offset: int = 0,
    search_key: str = "",
    include_groups: bool = False,
) -> list[ItemRecord]:
    """Return the items whose label or name contains `search_key`, by descending count."""
    query = _select_items(dataset_id)
    if search_key:
        query = query.where(
            items.c.lower_label.contains(search_key, autoescape=True)
            | items.c.lower_name.contains(search_key, autoescape=True)
        )
    if not include_groups:
        query = query.where(items.c.level.is_(None))
    query = query.order_by(items.c.count.desc(), items.c.id).offset(offset).limit(limit)
    return [ItemRecord._make(row) for row in database.fetch_all(query)]


def fetch_by_ids(database: Database, dataset_id: str, item_ids: Sequence[int]) -> list[ItemRecord]:
    """Return the items that exist, in the order of `item_ids`."""
    query = _select_items(dataset_id).add_columns(items.c.id).where(items.c.id.in_(item_ids))
    items_by_id = {row.id: ItemRecord._make(row[:-1]) for row in database.fetch_all(query)}
    return [items_by_id[item_id] for item_id in item_ids if item_id in items_by_id]


def fetch_names(
    database: Database, dataset_id: str, labels: Sequence[str]
) -> dict[str, str | None]:
    query = _select_items(dataset_id).where(items.c.label.in_(labels))
    return {row.label: row.name for row in database.fetch_all(query)}


def fetch_matching_labels(
    database: Database, dataset_id: str, labels: Sequence[str], search_keys: Sequence[str]
) -> list[str]:
    """Return the labels that are in `labels`, or whose search key is in `search_keys`."""
    query = sa.select(items.c.label).where(
        items.c.dataset_id == dataset_id,
        items.c.label.in_(labels) | items.c.lower_label.in_(search_keys),
    )
    return [row.label for row in database.fetch_all(query)]


def has_search_key_prefix(database: Database, dataset_id: str, prefix: str) -> bool:
    query = sa.select(items.c.id).where(
        items.c.dataset_id == dataset_id, items.c.lower_label.startswith(prefix, autoescape=True)
    )
    return database.fetch_one(query.limit(1)) is not None


def fetch_groups_by_label(
    database: Database, dataset_id: str, *, include_groups: bool
) -> dict[str, tuple[str, ...]]:
    """Map every label to the labels of its groups, or to () without `include_groups`."""
    group_column = items.c.group_ids if include_groups else sa.null().label("group_ids")
    query = sa.select(items.c.id, items.c.label, group_column).filter_by(dataset_id=dataset_id)
    query = query.order_by(items.c.id).limit(_ITEMS_PER_FETCH)
    labels: list[str] = []
    encoded_groups: list[str | None] = []  # comma-separated ids
    while rows := database.fetch_all(query.where(items.c.id >= len(labels))):
        labels += (row.label for row in rows)
        encoded_groups += (row.group_ids for row in rows)

    def decode_groups(encoded: str | None) -> tuple[str, ...]:
        group_ids = map(int, encoded.split(",")) if encoded else ()
        return tuple(labels[group_id] for group_id in group_ids if group_id < len(labels))

    # Items with the same groups share one tuple.
    decoded = {encoded: decode_groups(encoded) for encoded in set(encoded_groups)}
    return dict(zip(labels, map(decoded.__getitem__, encoded_groups), strict=True))


def _select_items(dataset_id: str) -> sa.Select[Any]:
    return sa.select(*items.c["label", "count", "name"]).filter_by(dataset_id=dataset_id)
