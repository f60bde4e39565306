"""Replaces a dataset's labels, merging the items that get the same label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from miner.data.dataset import Dataset
from miner.data.encoding import EncodedTransactions, OccurrenceBuffer, encode_occurrences
from miner.data.label_lookup import LabelNormalizer
from miner.data.label_normalization import choose_canonical_labels, make_search_key
from miner.data.read_warnings import ReadWarnings
from miner.data.transactions import Transactions
from miner.data.vocabulary import MARKER_CODE, MARKER_TEXT
from miner.runtime.array_types import I64, U32


def regroup_occurrences(
    labels: pl.Series, rows: U32, items: U32, row_count: int, amounts: I64 | None
) -> tuple[EncodedTransactions, I64 | None]:
    """Encode (row, item) pairs as `row_count` transactions, and sum `amounts` by occurrence."""
    occurrences = OccurrenceBuffer()
    codes = items + np.uint32(MARKER_CODE + 1)
    occurrences.add(rows, codes)
    occurrences.declare_rows(np.arange(row_count, dtype=np.uint32))
    texts = pl.concat([pl.Series("item", ["", MARKER_TEXT]), labels.alias("item")])
    encoded = encode_occurrences(occurrences, texts, fold_case=False, notes=ReadWarnings())
    return encoded, None if amounts is None else encoded.sum_by_occurrence([(rows, codes, amounts)])


def relabel_items(dataset: Dataset, labels: pl.Series) -> tuple[Transactions, I64 | None]:
    """Return the transactions and amounts with item i as `labels[i]`. A null drops the item."""
    rows = np.repeat(np.arange(len(dataset), dtype=np.uint32), np.diff(dataset.starts))
    amounts = dataset.details.values.amounts if dataset.details.values else None
    encoded, sums = regroup_occurrences(labels, rows, dataset.items, len(dataset), amounts)
    return Transactions.from_encoded(encoded), sums


def _count_variants(dataset: Dataset) -> pl.DataFrame:
    """Return the `rows` of each label variant: the stored count, or else its item's count."""
    item_counts = pl.DataFrame({"text": dataset.labels, "rows": dataset.item_counts})
    if (stored_counts := dataset.details.variant_counts) is None:
        return item_counts
    stored_counts = stored_counts.filter(
        make_search_key(stored_counts["text"]).is_in(make_search_key(item_counts["text"]).implode())
    )
    return pl.concat(
        [stored_counts, item_counts.filter(~pl.col("text").is_in(stored_counts["text"].implode()))]
    )


def unify_label_variants(parts: Sequence[Dataset]) -> list[Dataset]:
    """Relabel each part with the variants that are most frequent across all `parts`."""
    if not LabelNormalizer.from_options(parts[0].options).merges_variants:
        return list(parts)
    variant_counts = pl.concat(map(_count_variants, parts)).group_by("text").sum()
    canonical = choose_canonical_labels(variant_counts)
    unified_parts = []
    stored_counts = [part.details.variant_counts for part in parts]
    stored_texts = [counts["text"] for counts in stored_counts if counts is not None]
    tracked_texts = pl.concat([canonical["text"], *stored_texts])
    tracked_counts = variant_counts.filter(pl.col("text").is_in(tracked_texts.implode())).sort(
        "text"
    )
    for part in parts:
        transactions: Transactions = part
        details = replace(
            part.details, variant_counts=tracked_counts if tracked_counts.height else None
        )
        labels = part.labels.replace(canonical["text"], canonical["label"])
        if not labels.equals(part.labels):
            transactions, sums = relabel_items(part, labels)
            transactions.options = part.options
            if details.values and sums is not None:
                details = replace(details, values=details.values._replace(amounts=sums))
        unified_parts.append(Dataset(transactions, part.source_info, part.metadata, details))
    return unified_parts
