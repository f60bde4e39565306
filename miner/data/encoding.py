"""Encodes (row, vocabulary code) pairs as sorted labels and CSR rows of item ids."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from miner.data.csr_kernels import (
    NO_ITEM,
    ROW_MARKER_ID,
    OccurrenceSums,
    accumulate_amounts,
    compact_rows,
    scatter_items,
)
from miner.data.label_normalization import are_case_sensitive_codes, choose_canonical_labels
from miner.data.read_warnings import ReadWarnings, find_case_variants
from miner.data.vocabulary import (
    BLANK_CODE,
    MARKER_CODE,
    NESTED_PLACEHOLDER,
    Vocabulary,
    cast_to_text,
)
from miner.errors import FileTooLargeError, InvalidBasketsError, UnreadableFileError
from miner.options_base import MAX_LABEL_LENGTH
from miner.runtime.array_types import I64, U32, BoolArray
from miner.runtime.sorting import count_occurrences

MAX_OCCURRENCES = 2**31 - 1


class EncodedTransactions(NamedTuple):
    labels: pl.Series
    starts: U32
    items: U32
    item_ids: U32  # indexed by vocabulary code
    row_exists: BoolArray  # indexed by input row
    variant_counts: pl.DataFrame | None  # see `DatasetDetails.variant_counts`
    options: dict[str, Any]  # reading options that were detected while encoding

    def sum_by_occurrence(self, lines: Iterable[tuple[U32, U32, I64]]) -> I64:
        """Return the sum of the amounts for each entry of `items`.

        Each element of `lines` holds parallel arrays of input rows, vocabulary codes and amounts.
        """
        sums = np.zeros(len(self.items), np.int64)
        item_offsets = np.empty(len(self.labels), np.uint32)
        target = OccurrenceSums(self.starts, self.items, sums, item_offsets)
        row_map = np.cumsum(self.row_exists, dtype=np.uint32) - np.uint32(1)
        for input_rows, codes, amounts in lines:
            accumulate_amounts(target, row_map.take(input_rows), self.item_ids.take(codes), amounts)
        return sums


class OccurrenceBuffer:
    """Accumulates (row, vocabulary code) pairs.

    A row becomes a transaction if it has an item or `MARKER_CODE`, which declares a basket that may
    be empty. Rows with neither are blank.
    """

    def __init__(self) -> None:
        self.chunks: list[tuple[U32, U32]] = []
        self.size = 0

    def add(self, rows: U32, codes: U32) -> None:
        self.size += len(codes)
        if self.size > MAX_OCCURRENCES:
            raise FileTooLargeError(f"The file has more than {MAX_OCCURRENCES:,} item occurrences.")
        # Polars returns read-only arrays, for which Numba would compile every kernel again.
        self.chunks.append((rows, np.require(codes, np.uint32, "W")))

    def declare_rows(self, rows: U32) -> None:
        """Declare that `rows` are transactions, even if they have no items."""
        self.add(rows, np.full(len(rows), MARKER_CODE, np.uint32))

    def count_codes(self, code_count: int) -> np.ndarray:
        counts = np.zeros(code_count, np.uint32)
        for _, chunk in self.chunks:
            count_occurrences(chunk, counts)
        return counts


def _normalize_labels(texts: pl.Series, fold_case: bool | None, notes: ReadWarnings) -> pl.Series:
    """Return the normalized label of each text, or null for a blank one."""
    labels = texts.str.strip_chars().str.normalize("NFC").replace("", None)
    if (labels.str.len_chars() > MAX_LABEL_LENGTH).any():
        long_label = labels.filter(labels.str.len_chars() > MAX_LABEL_LENGTH)[0]
        raise FileTooLargeError(
            f"The item {long_label[:40]!r}… is longer than {MAX_LABEL_LENGTH:,} characters. "
            "Check delimiter and the file's quotes, or add its column to ignore_columns."
        )
    if labels.str.contains(f"\0|{NESTED_PLACEHOLDER}").any():
        raise UnreadableFileError(
            "An item is itself a list, an object or binary data. Name a column of plain lists in "
            "item_column, or add the nested column to ignore_columns."
        )
    if not fold_case:
        return labels
    variants = find_case_variants(labels.drop_nulls().unique().sort())
    notes.add("folded_items", len(variants), variants.first())
    return labels.str.to_lowercase().str.normalize("NFC")


def encode_occurrences(
    occurrences: OccurrenceBuffer, texts: pl.Series, fold_case: bool | None, notes: ReadWarnings
) -> EncodedTransactions:
    """Encode `occurrences`, whose codes index `texts`.

    The buffer is emptied chunk by chunk, to keep peak memory low.
    """
    frequencies = occurrences.count_codes(len(texts))
    is_used = frequencies > 0
    is_used[[BLANK_CODE, MARKER_CODE]] = False
    labels = _normalize_labels(texts.filter(pl.Series(is_used)), fold_case, notes)
    variant_counts = None
    options = {}
    if fold_case is None and are_case_sensitive_codes(labels.drop_nulls()):
        options = {"fold_case": False}
    elif fold_case is None:
        variant_counts = pl.DataFrame(
            {"text": labels, "rows": frequencies[is_used].astype(np.int64)}
        ).drop_nulls()
        variant_counts = (
            variant_counts
            if variant_counts["text"].n_unique() == variant_counts.height
            else variant_counts.group_by("text").sum()
        )
        canonical = choose_canonical_labels(variant_counts)
        if canonical.height:
            labels = labels.replace(canonical["text"], canonical["label"])
    ids = np.full(len(texts), NO_ITEM, np.uint32)
    ids[is_used] = (labels.rank("dense") - 1).fill_null(NO_ITEM).to_numpy()
    ids[MARKER_CODE] = ROW_MARKER_ID
    distinct_labels = labels.drop_nulls().unique().sort().alias("item")

    # Counting sort by row. After the scatter, each cursor is at the end of its row.
    max_row = max((int(rows.max(initial=0)) for rows, _ in occurrences.chunks), default=0)
    cursors = np.zeros(max_row + 2, np.uint32)
    for rows, _ in occurrences.chunks:
        count_occurrences(rows, cursors[1:])
    np.cumsum(cursors, out=cursors)
    items = np.empty(occurrences.size, np.uint32)
    while occurrences.chunks:
        scatter_items(*occurrences.chunks.pop(), ids, cursors, items)

    starts = np.zeros(len(cursors), np.uint32)
    row_exists = np.zeros(len(cursors) - 1, bool)
    last_seen_row, scratch = np.zeros((2, len(distinct_labels) + 1), np.uint32)
    transaction_count, duplicate_count = compact_rows(
        cursors[:-1], items, starts, row_exists, last_seen_row, scratch
    )
    starts = starts[: transaction_count + 1].copy()
    notes.add("repeated_items", duplicate_count)
    items = items[: starts[-1]]
    if variant_counts is not None:
        variant_counts = (
            _drop_derivable_counts(variant_counts, distinct_labels, items)
            if duplicate_count or canonical.height
            else None
        )
    return EncodedTransactions(
        distinct_labels, starts, items, ids, row_exists, variant_counts, options
    )


def _drop_derivable_counts(
    variant_counts: pl.DataFrame, labels: pl.Series, items: U32
) -> pl.DataFrame:
    """Return the rows of `variant_counts` that cannot be derived from the item counts."""
    counts = np.zeros(len(labels), np.uint32)
    count_occurrences(items, counts)
    item_counts = pl.DataFrame({"text": labels, "rows": counts.astype(np.int64)})
    return variant_counts.join(item_counts, ["text", "rows"], "anti").sort("text")


def _reject_one_hot_matrix(lists: list[Any], labels: list[Any], label_types: set[type]) -> None:
    """Raise for a one-hot matrix, which would otherwise be read as baskets of two items."""
    is_matrix = len(set(map(len, lists))) == 1 and len(lists[0]) > 2
    is_numeric = all(
        issubclass(label_type, int | float | np.number | np.bool_) for label_type in label_types
    )
    if label_types <= {bool, np.bool_} or (is_matrix and is_numeric and set(labels) <= {0, 1}):
        raise InvalidBasketsError(
            "This is a one-hot matrix of booleans, but a basket is a list of labels. Make it a "
            "data frame whose columns are named for the items, and pass that to miner.read."
        )


def encode_baskets(baskets: Iterable[Iterable[object]], notes: ReadWarnings) -> EncodedTransactions:
    """Encode Python iterables of labels, without case folding."""
    if hasattr(baskets, "columns"):
        raise InvalidBasketsError(
            "from_baskets takes lists of labels. Pass a data frame to miner.read."
        )
    if not isinstance(baskets, Iterable):
        raise InvalidBasketsError(
            f"Pass the baskets, as lists of labels, not {type(baskets).__name__}."
        )
    rows = list(baskets)
    row_types = set(map(type, rows))
    for row_type in row_types:
        is_text = issubclass(row_type, str | bytes)
        if is_text or not issubclass(row_type, Iterable):
            description = "one string" if is_text else row_type.__name__
            raise InvalidBasketsError(
                f"A basket is a list of labels, such as ['milk', 'tea'], not {description}."
            )
    lists = rows if row_types <= {list, tuple, set} else list(map(list, rows))
    labels = list(itertools.chain.from_iterable(lists))
    label_types = set(map(type, labels)) - {type(None)}
    if not label_types <= {str}:
        _reject_one_hot_matrix(lists, labels, label_types)
        # A float that differs from itself is NaN, which data frames use for an empty cell.
        labels = [None if label is None or label != label else str(label) for label in labels]
    occurrences = OccurrenceBuffer()
    vocabulary = Vocabulary()
    row_indices = np.arange(len(rows), dtype=np.uint32)
    lengths = np.fromiter(map(len, lists), np.int64, len(rows))  # type: ignore[arg-type]
    codes = vocabulary.encode(cast_to_text(pl.Series(labels, dtype=pl.String)))
    occurrences.add(
        np.repeat(row_indices, lengths)[codes != BLANK_CODE], codes[codes != BLANK_CODE]
    )
    occurrences.declare_rows(row_indices)
    return encode_occurrences(occurrences, vocabulary.get_texts(), fold_case=False, notes=notes)
