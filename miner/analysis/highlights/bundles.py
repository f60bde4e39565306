"""Greedy selection of bundles: significant, pairwise disjoint itemsets, highest score first.

Itemsets are tested in rounds, by descending upper bound of their score. Each selected bundle
eliminates every itemset that overlaps it, so most itemsets are never tested.
"""

import math

import numpy as np

from miner.analysis.highlights.independence_tests import (
    BipartitionBuffers,
    IndependenceTest,
    run_independence_tests,
)
from miner.association.fisher import get_log_factorials
from miner.association.subset_counts import SubsetCounts
from miner.results.highlights import SIGNIFICANCE_LEVEL, HighlightSelection
from miner.runtime.array_types import F64, I64, BoolArray
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import ix, kernel

_FIRST_ROUND_SIZE = 2048
_ROUND_GROWTH_FACTOR = 16
_ROWS_PER_SLICE = 1 << 16
_SAMPLE_SIZE = 1 << 16
_CANDIDATE = np.dtype([("row", np.int64), ("score", float), ("lift", float), ("p_value", float)])


def compute_log_levels(item_count: int, max_size: int) -> F64:
    """Return the log of the significance level, by itemset size.

    Pairs get half of the overall level, triples a quarter, and so on. Each fraction is divided
    among all possible itemsets of that size.
    """
    log_combinations = np.array(
        [math.log(max(math.comb(item_count, size), 1)) for size in range(max_size + 1)]
    )
    sizes = np.arange(max_size + 1)
    return math.log(SIGNIFICANCE_LEVEL) - math.log(2) * (sizes - 1) - log_combinations


@kernel
def fill_leverage_bounds(subsets: SubsetCounts, start: int, bounds: F64) -> None:
    """Fill `bounds` (float64) with upper bounds of the leverage, for the itemsets from `start`.

    The bound is reached if the other items occur only with the most frequent item. Like the
    scores, it is scaled by the square of the transaction count.
    """
    for i in range(len(bounds)):
        max_item_count = 0
        for j in range(subsets.offsets[start + i], subsets.offsets[start + i + 1]):
            max_item_count = max(max_item_count, subsets.item_counts[subsets.items[ix(j)]])
        bounds[i] = subsets.counts[start + i] * (subsets.transaction_count - max_item_count)


@kernel
def mark_disjoint_rows(
    subsets: SubsetCounts, rows: I64, is_used: BoolArray, claim_items: bool, is_disjoint: BoolArray
) -> None:
    """Set `is_disjoint`, bool (len(rows),), for the itemsets with no item in the mask `is_used`.

    With `claim_items`, each such itemset adds its items to `is_used` before the next is checked.
    """
    for i, row in enumerate(rows):
        itemset = subsets.items[subsets.offsets[ix(row)] : subsets.offsets[ix(row + 1)]]
        is_disjoint[i] = True
        for item in itemset:
            if is_used[item]:
                is_disjoint[i] = False
                break
        if claim_items and is_disjoint[i]:
            for item in itemset:
                is_used[item] = True


def _estimate_cutoff(bounds: F64, round_size: int) -> float:
    """Return a value that about `round_size` of the `bounds` reach, estimated from a sample."""
    stride = 1 + len(bounds) // _SAMPLE_SIZE
    sample = np.sort(bounds[::stride])
    rank = round_size // stride
    return sample[-rank - 1] if rank < len(sample) else -np.inf


class BundleSelector:
    def __init__(self, subsets: SubsetCounts, item_count: int, context: ExecutionContext) -> None:
        """`item_count` is the number of items that an itemset could have contained."""
        self._subsets = subsets
        self._context = context
        self._sizes = np.diff(subsets.offsets)
        self._max_size = int(self._sizes.max(initial=0))
        self._test = IndependenceTest(
            subsets,
            get_log_factorials(subsets.transaction_count),
            compute_log_levels(item_count, self._max_size),
        )
        self._is_used = np.zeros(len(subsets.item_counts), bool)

    def select_best(self, limit: int, values: F64 | None) -> HighlightSelection:
        """Return up to `limit` bundles, scored by `values` if given, or else by leverage."""
        self._context.reserve(64 * len(self._sizes), "the highlights")
        bounds = self._compute_leverage_bounds() if values is None else values
        untested_rows = np.flatnonzero(self._sizes > 1)
        round_size = _FIRST_ROUND_SIZE
        pending = selected = self._find_significant(untested_rows[:0], values)
        while (len(untested_rows) or len(pending)) and len(selected) < limit:
            untested_bounds = bounds[untested_rows]
            cutoff = _estimate_cutoff(untested_bounds, round_size)
            round_size *= _ROUND_GROWTH_FACTOR
            significant = self._find_significant(untested_rows[untested_bounds >= cutoff], values)
            untested_rows = untested_rows[untested_bounds < cutoff]
            pending = np.append(pending, significant)
            pending = pending[np.lexsort([pending["row"], -pending["score"]])]
            # A candidate's rank is final once no untested itemset can have a higher score.
            is_final = pending["score"] >= (cutoff if len(untested_rows) else -np.inf)
            final, pending = pending[is_final], pending[~is_final]
            is_selected = self._compute_disjoint_mask(final["row"].copy(), claim_items=True)
            selected = np.append(selected, final[is_selected])
            if len(final):
                untested_rows = untested_rows[self._compute_disjoint_mask(untested_rows)]
        selected = selected[:limit]
        columns = [selected["lift"].tolist(), selected["p_value"].tolist()]
        return HighlightSelection(selected["row"].tolist(), columns)

    def _compute_leverage_bounds(self) -> F64:
        bounds = np.empty(len(self._sizes))

        def fill_slice(rows: slice) -> None:
            fill_leverage_bounds(self._subsets, rows.start, bounds[rows])

        self._context.run_in_slices(len(bounds), _ROWS_PER_SLICE, fill_slice)
        return bounds

    def _compute_disjoint_mask(self, rows: I64, *, claim_items: bool = False) -> BoolArray:
        is_disjoint = np.empty(len(rows), bool)

        def mark_slice(chunk: slice) -> None:
            mark_disjoint_rows(
                self._subsets, rows[chunk], self._is_used, claim_items, is_disjoint[chunk]
            )

        # Claiming depends on the order of the rows, so it runs as a single slice.
        slice_size = len(rows) + 1 if claim_items else _ROWS_PER_SLICE
        self._context.run_in_slices(len(rows), slice_size, mark_slice)
        return is_disjoint

    def _find_significant(self, rows: I64, values: F64 | None) -> np.ndarray:
        """Test the itemsets `rows`, and return a `_CANDIDATE` record for each that passes."""
        products = np.empty(len(rows), np.int64)
        p_values = np.empty(len(rows))

        def test_slice(chunk: slice) -> None:
            width = self._max_size + 1
            buffers = BipartitionBuffers(np.empty((2, width), np.uint32), np.empty(width, np.int64))
            start = chunk.start
            while start < chunk.stop:
                self._context.raise_if_stopped()
                remaining = slice(start, chunk.stop)
                start += run_independence_tests(
                    self._test, rows[remaining], products[remaining], p_values[remaining], buffers
                )

        self._context.run_in_slices(len(rows), max(len(rows) // 16, _FIRST_ROUND_SIZE), test_slice)
        is_significant = p_values < 1
        rows = rows[is_significant]
        products = products[is_significant]
        scaled_counts = self._subsets.counts[rows] * self._subsets.transaction_count
        scores = (scaled_counts - products).astype(float) if values is None else values[rows]
        lifts = scaled_counts / products
        return np.rec.fromarrays([rows, scores, lifts, p_values[is_significant]], _CANDIDATE)
