"""Computation of itemset values, by the summation method with the lower estimated cost."""

import math
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import numpy as np

from miner.analysis.values.horizontal_sums import compute_horizontal_sums
from miner.analysis.values.kernel_inputs import ValuedTransactions
from miner.analysis.values.vertical_sums import compute_vertical_sums
from miner.data.transactions import Transactions
from miner.results.tables import ItemsetTable
from miner.runtime.array_types import F64, I64, BoolArray
from miner.runtime.execution_context import ExecutionContext

# Reading this many bitset rows costs about as much as one occurrence in the horizontal method.
_BITSET_ROWS_PER_STEP = 512


def should_sum_horizontally(
    transactions: Transactions, item_counts: I64, rarest_items: I64, sizes: I64
) -> bool:
    """Compare the costs of the two methods. `rarest_items` and `sizes` are by itemset.

    The vertical method reads each itemset's bitsets. The horizontal method reads the rows of each
    distinct rarest item.
    """
    lengths = np.diff(transactions.starts).astype(float)
    # Weighted by length, because a long row belongs to more items.
    mean_row_length = (lengths**2).sum() / max(transactions.occurrence_count, 1)
    steps = np.minimum(len(transactions) // _BITSET_ROWS_PER_STEP, item_counts[rarest_items])
    vertical_cost = (steps * sizes)[sizes > 1].sum()
    horizontal_cost = item_counts[np.unique(rarest_items[sizes > 1])].sum() * mean_row_length
    return bool(horizontal_cost < 2 * vertical_cost)


class ValueCalculator:
    def __init__(self, transactions: Transactions, context: ExecutionContext) -> None:
        """Load the line values, and raise immediately if `transactions` have none."""
        self._transactions = transactions
        self._context = context
        self._line_values, self._totals = transactions.get_line_values(context)

    def add_values(
        self, table: ItemsetTable, min_value: Decimal | None
    ) -> tuple[ItemsetTable, BoolArray]:
        """Return `table` with its value columns, and a mask of the rows that reach `min_value`."""
        values, basket_values = self.compute_sums(table).T
        if min_value is None:
            mask = np.ones(len(table), bool)
        else:
            mask = self.meets_min_value(values, min_value)
        table = replace(
            table,
            values=self.convert_to_amounts(values),
            basket_values=self.convert_to_amounts(basket_values),
        )
        return table, mask

    def compute_sums(self, table: ItemsetTable) -> I64:
        """Return each itemset's value and basket value in minor units, shape (itemsets, 2)."""
        if not len(table):
            return np.empty((0, 2), np.int64)
        context = self._context
        itemsets = table.items
        context.reserve(32 * len(table), "the values")
        with context.track_temporary_memory():
            context.reserve(9 * len(itemsets.values), "the values")
            data = self._build_kernel_input(table)
            item_counts = self._transactions.item_counts[table.item_ids]
            item_order = np.argsort(item_counts)
            ranks = np.argsort(item_order).astype(itemsets.values.dtype)
            rarest_items = item_order[
                np.minimum.reduceat(ranks[itemsets.values], itemsets.offsets[:-1])
            ]
            if should_sum_horizontally(
                self._transactions, item_counts, rarest_items, itemsets.compute_lengths()
            ):
                return compute_horizontal_sums(data, item_order, itemsets, rarest_items, context)
            return compute_vertical_sums(data, item_counts, itemsets, context)

    def convert_to_amounts(self, sums: I64) -> F64:
        return sums / 10**self._line_values.decimals

    def meets_min_value(self, sums: I64, min_value: Decimal) -> BoolArray:
        min_sum = math.ceil(Fraction(min_value) * 10**self._line_values.decimals)
        return sums >= min(max(min_sum, -(2**63)), 2**63 - 1)

    def _build_kernel_input(self, table: ItemsetTable) -> ValuedTransactions:
        label_count = len(table.item_ids)
        label_indices = np.full(self._transactions.item_count, label_count, np.uint32)
        label_indices[table.item_ids] = np.arange(label_count)
        starts, items = self._transactions.get_writable_arrays()
        amounts = np.require(self._line_values.amounts, requirements="W")
        return ValuedTransactions(starts, items, amounts, self._totals, label_indices)
