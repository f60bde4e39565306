"""Collects the records and statistics that the threads of a search produce."""

import math
import threading
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from miner.engine.output.records import (
    HEADER_WORDS,
    MAX_LISTED_ITEMSETS,
    ThreadOutput,
    count_batch_itemsets,
)
from miner.engine.output.search_stats import STAT_COLUMNS
from miner.engine.search_config import SearchConfig
from miner.errors import TooManyResultsError
from miner.runtime.array_types import U32
from miner.runtime.execution_context import ExecutionContext

BatchPosition = tuple[
    int, ...
]  # A batch's path in the search tree. Sorting by it gives a deterministic order.
NO_HISTOGRAM = np.empty(0)


def get_result_limit(context: ExecutionContext) -> int:
    return min(context.max_results or MAX_LISTED_ITEMSETS, MAX_LISTED_ITEMSETS - 1)


def make_too_many_results_error(
    limit: int, noun: str, fitting_count: int | None = None
) -> TooManyResultsError:
    """Return the error for more than `limit` results. At `fitting_count`, the result fits."""
    detail = f"The result has more than {limit:,} {noun}."
    return TooManyResultsError(detail, max_results=limit, min_count=fitting_count)


class RecordCollector:
    """Retains records if itemsets are listed, and otherwise only counts their shapes."""

    def __init__(self, config: SearchConfig, context: ExecutionContext) -> None:
        self.config = config
        self.context = context
        self.itemset_count = 0.0
        self.assignment_checksum = 0  # of how the branches were assigned to parts
        self.stats = np.zeros((2, len(STAT_COLUMNS)), np.int64)
        self.extra_metrics: dict[str, Any] = {}  # additional fields of `RunMetrics`
        self._batches: list[tuple[BatchPosition, U32]] = []
        self._shapes: Counter[tuple[int, int]] = Counter()
        self._lock = threading.Lock()

    def add_batch(self, position: BatchPosition, records: U32) -> None:
        """Add a batch of records. If itemsets are listed, `records` is retained without a copy."""
        if not self.config.lists_itemsets:
            headers = records.reshape(-1, HEADER_WORDS)
            shapes, record_counts = np.unique(headers[:, 1:], axis=0, return_counts=True)
            self._add_shapes(shapes, record_counts)
            return
        itemset_count = count_batch_itemsets(records, self.config, NO_HISTOGRAM)
        with self._lock:
            self.itemset_count += itemset_count
        if self.itemset_count > get_result_limit(self.context):
            raise make_too_many_results_error(get_result_limit(self.context), "itemsets")
        self.retain_batch(position, records)

    def retain_batch(self, position: BatchPosition, records: U32) -> None:
        self.context.reserve(records.nbytes, "the itemsets found")
        self._batches.append((position, records))

    def merge_thread_output(self, output: ThreadOutput) -> None:
        """Add the shape counts and statistics of a thread that has finished."""
        self._add_shapes(np.argwhere(output.shapes), output.shapes[output.shapes != 0])
        self._add_stats(output.stats)

    def _add_stats(self, stats: np.ndarray) -> None:
        with self._lock:
            shorter, longer = sorted([self.stats, stats.copy()], key=len)
            longer[: len(shorter)] += shorter
            self.stats = longer

    def _add_shapes(self, shapes: np.ndarray, record_counts: np.ndarray) -> None:
        with self._lock:
            self._shapes.update(
                dict(zip(map(tuple, shapes.tolist()), record_counts.tolist(), strict=True))
            )

    def export_arrays(self) -> dict[str, np.ndarray]:
        """Return the collected state for `merge_arrays`. The keys are stored in part files."""
        records = np.concatenate([np.empty(0, np.uint32), *self.pop_batches()])
        shapes = np.array(
            [(*shape, record_count) for shape, record_count in self._shapes.items()], np.int64
        )
        return {"records": records, "shapes": shapes.reshape(-1, 3), "effort": self.stats}

    def merge_arrays(self, part_index: int, arrays: Mapping[str, np.ndarray]) -> None:
        """Add the output of `export_arrays` for the part `part_index`."""
        if len(arrays["records"]):
            self.add_batch((part_index,), arrays["records"])
        self._add_shapes(arrays["shapes"][:, :2], arrays["shapes"][:, 2])
        self._add_stats(arrays["effort"])

    def pop_batches(self) -> list[U32]:
        """Remove and return the batches, in an order that is independent of thread scheduling."""
        batches = sorted(self._batches, key=lambda batch: batch[0])
        self._batches = []
        self.context.release(sum(records.nbytes for _, records in batches))
        return [records for _, records in batches]

    def compute_counts_by_size(self) -> dict[int, int]:
        """Return the exact itemset counts by size. A record with n optional items has 2**n."""
        shapes_by_optional: dict[int, list[tuple[int, int]]] = {}
        for (fixed_count, optional_count), record_count in self._shapes.items():
            shapes_by_optional.setdefault(optional_count, []).append((fixed_count, record_count))
        counts = [0] * (max(map(sum, self._shapes), default=0) + 1)
        max_optional = max(shapes_by_optional, default=0)
        self.context.reserve(
            max_optional * min(max_optional, self.config.max_size) // 8,
            "arbitrary-precision itemset counts",
        )
        for optional_count, shapes in shapes_by_optional.items():
            self.context.raise_if_stopped()
            min_chosen = max(self.config.min_size - max(shapes)[0], 0)
            combination_count = math.comb(optional_count, min_chosen)
            for chosen_count in range(min_chosen, min(optional_count, self.config.max_size) + 1):
                for fixed_count, record_count in shapes:
                    counts[fixed_count + chosen_count] += record_count * combination_count
                combination_count = (
                    combination_count * (optional_count - chosen_count) // (chosen_count + 1)
                )
        requested_sizes = range(self.config.min_size, self.config.max_size + 1)
        return {
            size: counts[size]
            for size in range(len(counts))
            if counts[size] and size in requested_sizes
        }
