"""Finds the highest count that yields k itemsets, by a search with a rising threshold."""

from collections.abc import Callable

import numpy as np

from miner.engine.output.collector import BatchPosition, RecordCollector
from miner.engine.output.records import count_batch_itemsets
from miner.engine.preprocess import FilteredTransactions
from miner.engine.scheduling import tuning
from miner.engine.scheduling.estimates import estimate_threshold
from miner.engine.search_config import SearchConfig
from miner.runtime.array_types import F64, U32
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import kernel


class TopKCollector(RecordCollector):
    """A collector that raises `threshold` whenever k itemsets have a higher count.

    `config.min_count` is `threshold + 1` once there are k itemsets at `threshold` and they are too
    many to retain. The ties at that count, which can be exponentially many, are then irrelevant.
    """

    def __init__(
        self, config: SearchConfig, context: ExecutionContext, k: int, transaction_count: int
    ) -> None:
        super().__init__(config._replace(lists_itemsets=True), context)
        self.k = k
        self.threshold = config.min_count
        self.is_complete = config.lists_itemsets  # whether the retained records are the full result
        self._histogram = np.zeros(transaction_count + 2)
        self._word_count = 0

    @property
    def is_full(self) -> bool:
        return self.itemset_count >= self.k

    def add_batch(self, position: BatchPosition, records: U32) -> None:
        with self._lock:
            self.itemset_count += count_batch_itemsets(records, self.config, self._histogram)
            if self.is_full:
                self.threshold, self.itemset_count = find_kth_count(
                    self._histogram, self.threshold, self.k, self.itemset_count
                )
            self._word_count += len(records)
            self.is_complete &= (
                self._word_count
                <= tuning.TOP_K_RETAINED_WORDS + tuning.TOP_K_RETAINED_WORDS_PER_ITEMSET * self.k
            )
            skips_ties = self.is_full and not self.is_complete
            min_count = self.threshold + 1 if skips_ties else self.threshold
            self.config = self.config._replace(min_count=min_count)
            if self.is_complete:
                self.retain_batch(position, records)


@kernel
def find_kth_count(histogram: F64, count: int, k: int, itemset_count: float) -> tuple[int, float]:
    """Return the highest count with at least `k` itemsets at or above it, and their number.

    `histogram` is float64 [count]. `itemset_count` is the number at or above `count`.
    """
    while itemset_count - histogram[count] >= k:
        itemset_count -= histogram[count]
        count += 1
    return count, itemset_count


def search_top_k(
    filtered: FilteredTransactions,
    config: SearchConfig,
    k: int,
    lowest_count: int,
    context: ExecutionContext,
    search: Callable[[RecordCollector], object],
) -> TopKCollector:
    """Search from an estimated count, and retry with lower ones until `k` itemsets are found."""
    transaction_count = filtered.transaction_count
    target_count = tuning.TOP_K_MARGIN * k
    min_count = transaction_count + 1
    progress = 0.0
    while True:
        min_count = max(
            min(
                estimate_threshold(filtered.item_counts, transaction_count, target_count),
                min_count - 1,
            ),
            lowest_count,
        )
        collector = TopKCollector(
            config._replace(min_count=min_count), context, k, transaction_count + lowest_count
        )
        with context.scale_progress(progress, (progress + 1) / 2):
            search(collector)
        if collector.is_full or min_count == lowest_count:
            return collector
        collector.pop_batches()
        target_count = min(target_count * 2 * (k / max(collector.itemset_count, 1)) ** 1.5, 1e29)
        min_count = min_count * 9 // 10 + 1
        progress = (progress + 1) / 2
