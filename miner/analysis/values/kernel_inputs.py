"""The input arrays and the work limit that both value-summation methods use.

This module imports no kernel decorator, so `kernel_cache` lists it by path.
"""

from typing import NamedTuple

from miner.runtime.array_types import I64, U32

OCCURRENCES_PER_CALL = 1 << 21


class ValuedTransactions(NamedTuple):
    """Transactions in CSR form, with an amount for each item occurrence."""

    starts: U32
    items: U32
    amounts: I64
    totals: I64  # by row
    label_indices: U32  # by dataset id: the index in the result's labels, or the label count
