"""Matches user input against the labels and names of a stored dataset's items."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from app.db.database import Database
from app.repositories import items
from app.repositories.records import DatasetRecord, JobRecord, JobWithDatasetRecord
from miner.data.label_lookup import MAX_NEAR_MATCH_CANDIDATES, LabelNormalizer, find_near_matches
from miner.data.label_normalization import make_search_key
from miner.data.serialization import format_v1

_MAX_SUGGESTIONS = 6


def normalize_search_text(text: str) -> str:
    return make_search_key(pl.Series([LabelNormalizer().normalize(text)]))[0]


def resolve_labels(
    database: Database, record: DatasetRecord | JobWithDatasetRecord, input_labels: Sequence[str]
) -> dict[str, str | None]:
    """Map each input label to its canonical label in the record's dataset, or to None."""
    if not input_labels:
        return {}
    options = record.options
    if record.files is None:
        options = format_v1.upgrade_options(options)
    normalizer = LabelNormalizer.from_options(options)
    normalized = pl.Series([normalizer.normalize(label) for label in input_labels])
    dataset_id = record.dataset_id if isinstance(record, JobRecord) else record.id
    matches = items.fetch_matching_labels(
        database, dataset_id, normalized.to_list(), make_search_key(normalized).to_list()
    )
    candidates = pl.Series(matches, dtype=pl.String).sort()
    return normalizer.resolve_labels(candidates, input_labels)


def suggest_labels(
    database: Database, dataset_id: str, unknown_labels: Sequence[str]
) -> dict[str, list[str]]:
    """Map each unknown label to the labels of the items with a similar label or name."""
    if not unknown_labels:
        return {}
    candidates = items.fetch_most_frequent(
        database, dataset_id, limit=MAX_NEAR_MATCH_CANDIDATES, include_groups=True
    )
    labels_by_text = defaultdict[str, list[str]](list)  # Items can share a name.
    for item in candidates:
        for text in filter(None, (item.name, item.label)):
            labels_by_text[text].append(item.label)
    suggestions = {}
    for unknown_label in unknown_labels:
        similar_texts = find_near_matches(unknown_label, labels_by_text)
        labels = dict.fromkeys(label for text in similar_texts for label in labels_by_text[text])
        suggestions[unknown_label] = list(labels)[:_MAX_SUGGESTIONS]
    return suggestions


def has_column(database: Database, dataset_id: str, column_name: str) -> bool:
    """Return whether the dataset has items of the form `column_name=value`."""
    prefix = make_search_key(pl.Series([f"{column_name.strip()}="]))[0]
    return items.has_search_key_prefix(database, dataset_id, prefix)
