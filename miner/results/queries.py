"""Filters and sorts over result tables. Queries return row indices."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from miner.data.label_lookup import LabelNormalizer
from miner.data.ragged_array import RaggedArray, RowIndexer
from miner.errors import InvalidParametersError
from miner.options_base import Options, Text, Trait
from miner.parameters import MAX_INT32, PositiveInt32
from miner.results.chunks import iter_slices
from miner.results.measures import LOWER_IS_BETTER, Measure
from miner.results.tables import (
    BASKET_VALUE_COLUMN,
    VALUE_COLUMN,
    ItemsetTable,
    ResultTable,
    RuleTable,
)
from miner.runtime.array_types import I64, BoolArray

FilterLabels = Annotated[tuple[Text, ...], Field(max_length=100), Trait.NAMES_ITEMS]

_MIN_ROWS_PER_SORT = 1 << 18
_MAX_SCANS_PER_SORT = 40
_MAX_SORT_KEY = 2**63 - 1


class FilteredSlice(NamedTuple):
    start_row: int
    table: ResultTable
    mask: BoolArray  # the rows of `table` that pass the filter


class _SortPosition(NamedTuple):
    key: int
    row: int


class RowFilter(Options):
    # A subclass declares a field `sort`, whose default is the order of the stored rows.

    @property
    def sort_key(self) -> str | None:
        """The requested sort key, or None for the stored order."""
        sort: str = vars(self)["sort"]
        return None if sort == type(self).model_fields["sort"].default else sort

    def filter_slices(self, table: Any, start_row: int) -> Iterator[FilteredSlice]:
        """Yield consecutive slices of `table` from `start_row`, each with its mask."""
        raise NotImplementedError


class ItemsetFilter(RowFilter):
    contains: FilterLabels = ()
    """Only itemsets that contain all of these items. Repeat the parameter for several."""
    min_size: PositiveInt32 | None = None
    max_size: PositiveInt32 | None = None
    min_count: PositiveInt32 | None = None
    sort: Literal["count", "size", "value", "basket_value"] = "count"
    """The sort key. The order is descending."""

    def filter_slices(self, table: ItemsetTable, start_row: int) -> Iterator[FilteredSlice]:
        required_items = find_label_indices(table, self.contains)
        min_count = self.min_count or 0
        for start, chunk in iter_slices(table, start_row):
            if chunk.counts[0] < min_count:  # Counts are descending.
                return
            sizes = chunk.items.compute_lengths()
            mask = compute_contains_mask(required_items, chunk.items) & (chunk.counts >= min_count)
            mask &= (sizes >= (self.min_size or 0)) & (sizes <= (self.max_size or MAX_INT32))
            yield FilteredSlice(start, chunk, mask)


class RuleFilter(RowFilter):
    antecedent: FilterLabels = ()
    """Only rules with all of these items on the left."""
    consequent: FilterLabels = ()
    """Only rules with all of these items on the right."""
    contains: FilterLabels = ()
    """Only rules with all of these items, on either side."""
    min_confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    min_lift: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    sort: Literal[Measure, "value", "basket_value"] = "lift"
    """Ascending for `p_value` and `imbalance`, otherwise descending. Nulls from 0/0 come last."""

    def filter_slices(self, table: RuleTable, start_row: int) -> Iterator[FilteredSlice]:
        required_items = find_label_indices(table, self.contains)
        antecedent_items = find_label_indices(table, self.antecedent)
        consequent_items = find_label_indices(table, self.consequent)
        lower_bounds = {"confidence": self.min_confidence, "lift": self.min_lift}
        for start, chunk in iter_slices(table, start_row):
            mask = compute_contains_mask(required_items, chunk.antecedents, chunk.consequents)
            mask &= compute_contains_mask(antecedent_items, chunk.antecedents)
            mask &= compute_contains_mask(consequent_items, chunk.consequents)
            for measure, bound in lower_bounds.items():
                if bound:
                    mask &= chunk.compute_column(measure) >= bound
            yield FilteredSlice(start, chunk, mask)


def find_label_indices(table: ResultTable, labels: Sequence[str]) -> set[int]:
    """Return indices into `table.labels`. An unknown label gets an index that no row contains."""
    indices = LabelNormalizer().find_indices(table.labels, labels)
    return {len(table.labels) if index is None else index for index in indices}


def compute_contains_mask(label_indices: set[int], *columns: RaggedArray) -> BoolArray:
    """Return a mask of the rows in which each index occurs in at least one of `columns`."""
    mask = np.ones(len(columns[0]), bool)
    for index in label_indices:
        if mask.any():
            masks = [column.compute_contains_mask(index) for column in columns]
            mask &= np.logical_or.reduce(masks)
    return mask


def compute_sort_keys(table: ResultTable, sort: str, rows: RowIndexer) -> I64:
    """Return keys that are lowest for the best row, and highest where the value is NaN."""
    values = table.compute_column(sort, rows)
    if values.dtype.kind != "f":
        return -values.astype(np.int64, copy=False)
    # The arithmetic also turns -0.0 into 0.0.
    ascending_values = values + 0.0 if sort in LOWER_IS_BETTER else 0.0 - values
    # A float's bits sort like the float, once the bits of negative values are inverted.
    bits = ascending_values.view(np.int64)
    return np.where(np.isnan(values), _MAX_SORT_KEY - 1, bits ^ ((bits >> 63) & _MAX_SORT_KEY))


def check_sort(sort: str | None, *, has_values: bool) -> None:
    if sort in (VALUE_COLUMN.name, BASKET_VALUE_COLUMN.name) and not has_values:
        raise InvalidParametersError(
            f"sort: the run has no {sort}. Mine again with value set to true."
        )


def iter_matching_rows(
    table: ResultTable, row_filter: RowFilter, start_row: int | None = None, batch_size: int = 0
) -> Iterator[I64]:
    """Yield batches of matching row indices in the requested order, starting at `start_row`.

    Ties keep their stored order. A sort rescans the table for each `batch_size` rows, which bounds
    its memory.
    """
    sort = row_filter.sort_key
    if sort is None:
        for start, _, mask in row_filter.filter_slices(table, start_row or 0):
            yield start + np.flatnonzero(mask)
        return
    batch_size = batch_size or max(_MIN_ROWS_PER_SORT, len(table) // _MAX_SCANS_PER_SORT)
    position = _SortPosition(-_MAX_SORT_KEY, 0)
    if start_row is not None:
        position = _SortPosition(_compute_row_key(table, sort, start_row), start_row)
    while True:
        rows = _select_top_rows(row_filter.filter_slices(table, 0), sort, position, batch_size)
        if len(rows):
            yield rows
        if len(rows) < batch_size:
            return
        last_row = int(rows[-1])
        position = _SortPosition(_compute_row_key(table, sort, last_row), last_row + 1)


def find_first_matches(
    table: ResultTable, row_filter: RowFilter, start_row: int | None, limit: int
) -> I64:
    """Return at most `limit` matching row indices, starting at `start_row`."""
    rows = np.empty(0, np.int64)
    for batch in iter_matching_rows(table, row_filter, start_row, limit):
        rows = np.append(rows, batch[: limit - len(rows)])
        if len(rows) == limit:
            break
    return rows


def _compute_row_key(table: ResultTable, sort: str, row: int) -> int:
    return int(compute_sort_keys(table[row : row + 1], sort, slice(None))[0])


def _select_top_rows(
    slices: Iterator[FilteredSlice], sort: str, position: _SortPosition, limit: int
) -> I64:
    """Return the first `limit` rows in sort order that are at or after `position`."""
    key_batches = [np.empty(0, np.int64)]
    row_batches = [np.empty(0, np.int64)]
    cutoff_key = _MAX_SORT_KEY
    for start, chunk, mask in slices:
        indices = np.flatnonzero(mask)
        keys = compute_sort_keys(chunk, sort, slice(None) if mask.all() else indices)
        min_keys = position.key + (start + indices < position.row)
        is_candidate = (keys < cutoff_key) & (keys >= min_keys)
        key_batches.append(keys[is_candidate])
        row_batches.append(start + indices[is_candidate])
        if sum(map(len, key_batches)) > 1.5 * limit:
            keys = np.concatenate(key_batches)
            cutoff_key = int(np.partition(keys, limit - 1)[limit - 1])
            is_retained = keys < cutoff_key
            tie_count = limit - np.count_nonzero(is_retained)
            is_retained[np.flatnonzero(keys == cutoff_key)[:tie_count]] = True
            key_batches = [keys[is_retained]]
            row_batches = [np.concatenate(row_batches)[is_retained]]
    order = np.argsort(np.concatenate(key_batches), kind="stable")
    return np.concatenate(row_batches)[order[:limit]]
