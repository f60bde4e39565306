"""Maps the items of transactions to the requested `levels`: items, their groups, or both."""

import itertools
from collections.abc import Sequence

import numpy as np
import polars as pl

from miner.data.catalog import resolve_levels
from miner.data.csr_kernels import NO_ITEM, OccurrenceSums, accumulate_amounts, compact_rows
from miner.data.dataset import Dataset
from miner.data.label_lookup import LabelNormalizer
from miner.data.line_values import LineValues
from miner.data.ragged_array import RaggedArray
from miner.data.transactions import Transactions
from miner.errors import InvalidParametersError
from miner.parameters import ITEM_LEVEL, MAX_INT32
from miner.runtime.array_types import I64, U32
from miner.runtime.execution_context import ExecutionContext

_OCCURRENCES_PER_CHUNK = 1 << 18


class ItemHierarchy:
    """Maps each item to its id on each level. A selection and its baseline share one."""

    def __init__(
        self, dataset: Dataset, level_names: Sequence[str], exclude: Sequence[str]
    ) -> None:
        catalog = dataset.catalog
        self._dataset = dataset
        levels = resolve_levels(level_names, catalog.levels)
        item_ids = np.arange(dataset.item_count)
        stored_level_ids = np.column_stack(
            [item_ids if level == ITEM_LEVEL else catalog.get_group_ids(level) for level in levels]
        )
        ids = np.unique(stored_level_ids[stored_level_ids >= 0])
        labels = pl.concat([dataset.labels, catalog.groups["label"]]).gather(ids)
        order = labels.arg_sort().to_numpy()
        self.labels = labels.gather(order)
        self.stored_ids = ids[order].astype(np.uint32)
        self.names = None
        if catalog.item_names is not None and ITEM_LEVEL in levels:
            self.names = pl.concat([catalog.item_names, catalog.groups["name"]]).gather(ids[order])

        id_map = np.full(dataset.item_count + catalog.groups.height + 1, NO_ITEM, np.uint32)
        id_map[self.stored_ids] = np.arange(len(ids))
        # Shape (dataset items, levels), finest level first. -1 selects the trailing `NO_ITEM`.
        self.level_ids: U32 = id_map[stored_level_ids]
        self.ancestors = _compute_ancestors(self.level_ids, len(ids))
        excluded_ids = [item_id for item_id in self.find_items(exclude) if item_id is not None]
        # Excluded items do not count towards their groups.
        first_group_column = 1 if ITEM_LEVEL in levels else 0
        self.level_ids[excluded_ids, first_group_column:] = NO_ITEM

    def find_items(self, labels: Sequence[str]) -> list[int | None]:
        """Return the dataset's item id for each label, or None."""
        return LabelNormalizer.from_options(self._dataset.options).find_indices(
            self._dataset.labels, labels
        )


def _compute_ancestors(level_ids: U32, id_count: int) -> RaggedArray:
    """Return the ancestors of each id: all coarser categories that share an item with it."""
    pairs = [np.empty(0, np.int64)]
    for finer, coarser in itertools.combinations(level_ids.T.astype(np.int64), 2):
        pairs.append((finer * id_count + coarser)[(finer != NO_ITEM) & (coarser != NO_ITEM)])
    descendants, ancestors = np.divmod(np.unique(np.concatenate(pairs)), max(id_count, 1))
    return RaggedArray(
        np.searchsorted(descendants, np.arange(id_count + 1)), ancestors.astype(np.uint32)
    )


def _split_into_chunks(starts: U32, level_count: int) -> list[tuple[int, int]]:
    """Return (start, end) row ranges that each expand to about `_OCCURRENCES_PER_CHUNK` ids."""
    split_offsets = np.arange(
        0, int(starts[-1]), _OCCURRENCES_PER_CHUNK // level_count + 1, dtype=np.uint32
    )
    bounds = np.unique([0, *np.searchsorted(starts, split_offsets), len(starts) - 1])
    return list(itertools.pairwise(bounds.tolist()))


class GroupedTransactions(Transactions):
    """Transactions that contain a group if they contain any of its items."""

    def __init__(
        self, source: Dataset, hierarchy: ItemHierarchy, context: ExecutionContext
    ) -> None:
        self.source = source
        self.hierarchy = hierarchy
        level_count = hierarchy.level_ids.shape[1]
        if level_count * source.occurrence_count > MAX_INT32:
            raise InvalidParametersError(
                f"levels: {level_count} levels give {level_count * source.occurrence_count:,} "
                f"item occurrences; the limit is {MAX_INT32:,}. Use fewer levels or transactions."
            )
        context.reserve(
            8 * level_count * source.occurrence_count, "the transactions with their groups"
        )
        row_ranges = _split_into_chunks(source.starts, level_count)
        lengths = np.zeros(len(source) + 1, np.uint32)
        item_chunks = [np.empty(0, np.uint32)] * (len(row_ranges) + 1)

        def group_chunk(index: int) -> None:
            context.raise_if_stopped()
            start_row, end_row = row_ranges[index]
            ends, items = self._expand_rows(start_row, end_row)
            starts = np.zeros(end_row - start_row + 1, np.uint32)
            row_exists = np.zeros(end_row - start_row, bool)
            last_seen_row, scratch = np.zeros((2, len(hierarchy.labels) + 1), np.uint32)
            row_count, _ = compact_rows(ends, items, starts, row_exists, last_seen_row, scratch)
            lengths[start_row + 1 : end_row + 1][row_exists] = np.diff(starts[: row_count + 1])
            item_chunks[index] = items[: starts[row_count]]

        context.pool.run_indexed(group_chunk, len(row_ranges))
        super().__init__(
            hierarchy.labels,
            np.cumsum(lengths, dtype=np.uint32),
            np.concatenate(item_chunks),
            copy=False,
        )
        self.options = source.options
        self.notes = source.notes

    def _expand_rows(self, start_row: int, end_row: int) -> tuple[U32, U32]:
        """Return the end offsets and the ids on all levels, with duplicates, of a range of rows."""
        starts = self.source.starts
        level_ids = self.hierarchy.level_ids
        items = level_ids.take(
            self.source.items[starts[start_row] : starts[end_row]], axis=0
        ).ravel()
        return (starts[start_row + 1 : end_row + 1] - starts[start_row]) * np.uint32(
            level_ids.shape[1]
        ), items

    @property
    def names(self) -> pl.Series | None:
        return self.hierarchy.names

    @property
    def ancestors(self) -> RaggedArray | None:
        return self.hierarchy.ancestors if len(self.hierarchy.ancestors.values) else None

    def get_stored_ids(self, ids: U32) -> U32:
        return self.hierarchy.stored_ids[ids]

    def resolve_item_ids(self, labels: Sequence[str], parameter: str) -> U32:
        """Resolve `labels`. `exclude` may name an item even if the item level is not mined.

        `ItemHierarchy` has already removed such an item from its groups.
        """
        if parameter == "exclude":
            level_ids = LabelNormalizer.from_options(self.options).find_indices(
                self._labels, labels
            )
            matches = zip(labels, level_ids, self.hierarchy.find_items(labels), strict=True)
            labels = [
                label
                for label, level_id, item_id in matches
                if level_id is not None or item_id is None
            ]
        return super().resolve_item_ids(labels, parameter)

    def _check_level(self, label: str, parameter: str) -> None:
        self.source._check_level(label, parameter)

    def get_line_values(self, context: ExecutionContext) -> tuple[LineValues, I64]:
        values, totals = self.source.get_line_values(context)
        context.reserve(8 * self.occurrence_count, "the values of the groups")
        sums = np.zeros(self.occurrence_count, np.int64)
        level_count = self.hierarchy.level_ids.shape[1]
        starts = self.source.starts
        row_ranges = _split_into_chunks(self.source.starts, level_count)

        def sum_chunk(index: int) -> None:
            context.raise_if_stopped()
            start_row, end_row = row_ranges[index]
            ends, items = self._expand_rows(start_row, end_row)
            rows = np.repeat(
                np.arange(start_row, end_row, dtype=np.uint32), np.diff(ends, prepend=np.uint32(0))
            )
            target = OccurrenceSums(
                *self.get_writable_arrays(), sums, np.empty(self.item_count, np.uint32)
            )
            accumulate_amounts(
                target,
                rows,
                items,
                np.repeat(values.amounts[starts[start_row] : starts[end_row]], level_count),
            )

        context.pool.run_indexed(sum_chunk, len(row_ranges))
        return values._replace(amounts=sums), totals
