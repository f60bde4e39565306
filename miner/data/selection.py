"""Selects the transactions to mine from a dataset. No other module filters or groups rows."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from miner.data.catalog import resolve_levels
from miner.data.dataset import Dataset
from miner.data.hierarchy import GroupedTransactions, ItemHierarchy
from miner.data.metadata import TransactionMetadata
from miner.data.timestamps import NO_TIME
from miner.data.transactions import Transactions
from miner.options_base import Trait
from miner.parameters import ITEM_LEVEL, Baseline, RowSelection, Selection
from miner.runtime.array_types import BoolArray
from miner.runtime.execution_context import ExecutionContext


class HoldoutSplit(NamedTuple):
    earlier: Transactions
    later: Transactions
    by: Literal["time", "position"]


class TransactionSelector:
    def __init__(
        self,
        source: Transactions,
        selection: Selection,
        context: ExecutionContext,
        exclude: Sequence[str] = (),
    ) -> None:
        """Validate `selection`. Items in `exclude` are removed before items are grouped."""
        self._source = source
        self._execution_context = context
        self._hierarchy = None
        self._mask = (
            self._metadata.compute_mask(selection)
            if selection.get_set_fields(Trait.SELECTS)
            else None
        )
        if selection.has_groups:
            resolve_levels(
                selection.levels, source.levels if isinstance(source, Dataset) else [ITEM_LEVEL]
            )
        if selection.has_groups and isinstance(source, Dataset):
            self._hierarchy = ItemHierarchy(source, selection.levels, exclude)

    @property
    def _metadata(self) -> TransactionMetadata:
        return self._source.metadata if isinstance(self._source, Dataset) else TransactionMetadata()

    def _take_masked(self, mask: BoolArray | None) -> Transactions:
        """Return the transactions in `mask` (all, if None), grouped by the selected levels."""
        source = self._source
        selected = source if mask is None or mask.all() else source.take(np.flatnonzero(mask))
        if self._hierarchy is None or not isinstance(selected, Dataset):
            return selected
        return GroupedTransactions(selected, self._hierarchy, self._execution_context)

    def select_transactions(self) -> Transactions:
        return self._take_masked(self._mask)

    def describe_unused_zones(self, *selections: Baseline | None) -> str | None:
        """Return a note if the zone of a `since` or a `before` had no effect on some times."""
        periods = [selection for selection in selections if isinstance(selection, RowSelection)]
        if not any(period.since or period.before for period in periods):
            return None
        return self._metadata.describe_unused_zones(*periods)

    def select_baseline(self, baseline: Baseline) -> Transactions:
        assert self._mask is not None  # Parameter validation requires a selection.
        return self._take_masked(self._metadata.compute_baseline_mask(self._mask, baseline))

    def split_holdout(self, fraction: Decimal) -> HoldoutSplit:
        """Split off the latest `fraction` of the selection. Missing times sort first."""
        is_early = np.ones(len(self._source), bool) if self._mask is None else self._mask.copy()
        rows = np.flatnonzero(is_early)
        times = self._metadata.times
        is_late = np.zeros_like(is_early)
        if times.is_known:
            instants = times.instants[rows]
            instants[instants == NO_TIME] = -NO_TIME
            rows = rows[np.argsort(instants, kind="stable")]
        late_rows = rows[len(rows) - math.ceil(Fraction(fraction) * len(rows)) :]
        is_early[late_rows] = False
        is_late[late_rows] = True
        return HoldoutSplit(
            self._take_masked(is_early),
            self._take_masked(is_late),
            "time" if times.is_known else "position",
        )


def select(
    source: Transactions, selection: Selection, context: ExecutionContext | None = None
) -> Transactions:
    return TransactionSelector(
        source, selection, context or ExecutionContext()
    ).select_transactions()
