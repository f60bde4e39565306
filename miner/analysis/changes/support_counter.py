"""Exact counts of arbitrary itemsets, frequent or not, in one selection of a comparison."""

from collections.abc import Callable

import numpy as np

from miner.association.subset_counts import (
    SubsetCounts,
    build_itemset_lookup,
    build_subset_counts,
    find_itemset_index,
    get_count,
    index_transactions,
)
from miner.data.ragged_array import RaggedArray
from miner.data.transactions import Transactions
from miner.runtime.array_types import I64, U32
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import ix, kernel
from miner.runtime.sorting import shell_sort

_WORK_PER_CALL = 1 << 27  # itemsets times transactions, in the worst case


def choose_slice_size(transaction_count: int) -> int:
    """Return the number of itemsets per kernel call, small enough for a run to stop promptly."""
    return min(max(_WORK_PER_CALL // max(transaction_count, 1), 16), 1 << 14)


@kernel
def count_itemsets(subsets: SubsetCounts, offsets: I64, items: U32, counts: I64) -> None:
    """Fill `counts`, int64 (n,), for the n itemsets in the CSR arrays `offsets` and `items`."""
    for i in range(len(counts)):
        counts[i] = get_count(subsets, items[offsets[i] : offsets[i + 1]])


@kernel
def find_itemsets(subsets: SubsetCounts, offsets: I64, items: U32, indices: I64) -> None:
    """Fill `indices`, int64 (n,), with each itemset's index in `subsets`, or -1."""
    for i in range(len(indices)):
        indices[i] = find_itemset_index(subsets, items[offsets[i] : offsets[i + 1]])


@kernel
def write_unions(
    left_offsets: I64, left_items: U32, right_offsets: I64, right_items: U32, output: U32
) -> None:
    """Write the sorted union of each pair of CSR rows to `output`, at the sum of their offsets."""
    for row in range(len(left_offsets) - 1):
        start = left_offsets[row] + right_offsets[row]
        itemset = output[start : left_offsets[row + 1] + right_offsets[row + 1]]
        left_size = left_offsets[row + 1] - left_offsets[row]
        for i in range(len(itemset)):
            itemset[i] = (
                left_items[ix(left_offsets[row] + i)]
                if i < left_size
                else right_items[ix(right_offsets[row] + i - left_size)]
            )
        shell_sort(itemset)


def compute_unions(left: RaggedArray, right: RaggedArray, context: ExecutionContext) -> RaggedArray:
    """Return the sorted row-wise unions of `left` and `right`, whose rows must be disjoint."""
    items = np.empty(len(left.values) + len(right.values), np.uint32)

    def write_slice(rows: slice) -> None:
        bounds = slice(rows.start, rows.stop + 1)
        write_unions(left.offsets[bounds], left.values, right.offsets[bounds], right.values, items)

    context.run_in_slices(len(left), choose_slice_size(transaction_count=0), write_slice)
    return RaggedArray(left.offsets + right.offsets, items)


def _run_lookups(
    lookup_kernel: Callable[..., None],
    subsets: SubsetCounts,
    itemsets: RaggedArray,
    context: ExecutionContext,
) -> I64:
    output = np.empty(len(itemsets), np.int64)

    def look_up_slice(rows: slice) -> None:
        offsets = itemsets.offsets[rows.start : rows.stop + 1]
        lookup_kernel(subsets, offsets, itemsets.values, output[rows])

    slice_size = choose_slice_size(subsets.transaction_count)
    context.run_in_slices(len(itemsets), slice_size, look_up_slice)
    return output


def find_missing_rows(
    reference: RaggedArray, itemsets: RaggedArray, item_count: int, context: ExecutionContext
) -> I64:
    """Return the indices of the `itemsets` that are not in `reference`."""
    context.reserve(24 * len(reference), "the itemset hash table")
    lookup = build_itemset_lookup(reference, item_count)
    return np.flatnonzero(_run_lookups(find_itemsets, lookup, itemsets, context) < 0)


class SupportCounter:
    """Counts itemsets by lookup if possible, or else in the data. Items index `item_ids`."""

    def __init__(
        self, transactions: Transactions, item_ids: U32, context: ExecutionContext
    ) -> None:
        self.transaction_count = len(transactions)
        self._item_counts = transactions.item_counts[item_ids]
        self._context = context
        self._item_index = index_transactions(transactions, item_ids, context)

    def set_known_counts(self, itemsets: RaggedArray, counts: I64) -> None:
        """Replace the lookup table. This must be called before `count_itemsets`."""
        self._context.raise_if_stopped()
        self._context.reserve(16 * len(counts), "the itemset hash table")
        self.subsets = build_subset_counts(
            self.transaction_count, self._item_counts, itemsets, counts, self._item_index
        )

    def count_itemsets(self, itemsets: RaggedArray) -> I64:
        return _run_lookups(count_itemsets, self.subsets, itemsets, self._context)

    def count_rules(self, antecedents: RaggedArray, consequents: RaggedArray) -> list[I64]:
        """Return the joint, antecedent and consequent counts."""
        unions = compute_unions(antecedents, consequents, self._context)
        return [self.count_itemsets(itemsets) for itemsets in (unions, antecedents, consequents)]
