"""Itemset counts over a descending sequence of support thresholds."""

import itertools
import math
import threading
import time
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple, TypedDict

from miner.data.transactions import Transactions
from miner.errors import StoppedError
from miner.itemset_miner import ItemsetMiner
from miner.parameters import MiningParameters
from miner.runtime.execution_context import ExecutionContext

MAX_EXACT_JSON_INTEGER = 2**53  # Most clients parse JSON numbers as float64.
_FIRST_POINT_TIMEOUT_FACTOR = 3  # so that a large dataset gets at least one point
_DEFAULT_PARAMETERS = MiningParameters()


class ThresholdPoint(TypedDict):
    min_count: int
    min_support: float
    itemsets: int


class ThresholdSweep(NamedTuple):
    points: list[ThresholdPoint]
    is_complete: bool  # False after a timeout


class _DeadlineEvent(threading.Event):
    """An event that counts as set once `deadline` has passed or `stop` is set."""

    def __init__(self, deadline: float, stop: threading.Event | None) -> None:
        super().__init__()
        self._deadline = deadline
        self._stop = stop

    def is_set(self) -> bool:
        return time.monotonic() >= self._deadline or bool(self._stop and self._stop.is_set())


def _iter_supports() -> Iterator[Decimal]:
    """Yield 1, 0.9, ..., 0.1, then 0.07, 0.05, 0.03, 0.02, 0.01, 0.007, and so on."""
    yield from (Decimal(tenths) / 10 for tenths in range(10, 0, -1))
    for exponent in itertools.count(2):
        yield from (Decimal(digit).scaleb(-exponent) for digit in (7, 5, 3, 2, 1))


def sweep_support_thresholds(
    transactions: Transactions,
    max_itemsets: int,
    timeout_seconds: float,
    stop: threading.Event | None = None,
    base_parameters: MiningParameters = _DEFAULT_PARAMETERS,
    **context_options: Any,
) -> ThresholdSweep:
    """Count itemsets exactly at each support, until `max_itemsets` or the timeout is exceeded."""
    points: list[ThresholdPoint] = []
    start_time = time.monotonic()
    previous_count = int(transactions.item_counts.max(initial=0)) + 1
    for support in _iter_supports():
        if previous_count == 1:
            break
        min_count = math.ceil(support * len(transactions))
        if min_count >= previous_count:
            continue
        timeout_factor = 1 if points else _FIRST_POINT_TIMEOUT_FACTOR
        deadline = _DeadlineEvent(start_time + timeout_seconds * timeout_factor, stop)
        parameters = base_parameters.model_copy(update={"min_count": min_count, "count_only": True})
        try:
            context = ExecutionContext(stop=deadline, **context_options)
            itemsets = ItemsetMiner(transactions, parameters, context).mine_itemsets()
        except StoppedError:
            return ThresholdSweep(points, is_complete=False)
        itemset_count = itemsets.itemset_count
        if itemset_count <= MAX_EXACT_JSON_INTEGER:
            points.append(
                {"min_count": min_count, "min_support": float(support), "itemsets": itemset_count}
            )
        if itemset_count > max_itemsets:
            break
        previous_count = min_count
    return ThresholdSweep(points, is_complete=True)
