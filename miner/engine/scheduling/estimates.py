"""Estimates the size of a search, assuming independent items. No result depends on it."""

import math

import numpy as np
import polars as pl

from miner.engine.projected_database import ProjectedDatabase
from miner.engine.scheduling import tuning
from miner.runtime.array_types import F64, I64, U32
from miner.runtime.jit import kernel


@kernel
def count_itemsets_by_cost(costs: U32, by_cost: F64, by_item: F64) -> None:
    """Count itemsets by the sum of their items' `costs` (uint32 [item]).

    Fills `by_cost` (float64 [cost]), and `by_item` (float64 [item]) with the number of itemsets
    that each item adds. Both must be zero on entry.
    """
    by_cost[0] = 1
    for i, cost in enumerate(costs):
        for total_cost in range(len(by_cost) - 1, np.int64(cost) - 1, -1):
            by_item[i] += by_cost[total_cost - cost]
            by_cost[total_cost] = min(by_cost[total_cost] + by_cost[total_cost - cost], 1e30)


def estimate_itemset_counts(supports: F64, depth: float) -> tuple[F64, F64]:
    """Estimate the itemset counts down to a support of `exp(-depth)`, by step and by last item."""
    step_count = tuning.ESTIMATE_STEPS
    costs = np.minimum(np.rint(-np.log(supports) / (depth + 1e-9) * (step_count - 1)), step_count)
    by_step = np.zeros(step_count)
    by_item = np.zeros(len(supports))
    count_itemsets_by_cost(costs.astype(np.uint32), by_step, by_item)
    return by_step, by_item


def estimate_threshold(item_counts: I64, transaction_count: int, k: float) -> int:
    """Estimate the `min_count` that yields `k` itemsets."""
    item_limit = int(min(k, tuning.MAX_ESTIMATED_ITEMS))
    counts = pl.Series(item_counts[item_counts > 0]).top_k(item_limit).to_numpy()
    depth = math.log(max(transaction_count, 1))
    for _ in range(2):  # The second scale is finer, which dense data needs.
        by_step, _ = estimate_itemset_counts(counts / transaction_count, depth)
        step_count = int(np.searchsorted(np.cumsum(by_step), k + 1)) + 2
        depth *= min(step_count / tuning.ESTIMATE_STEPS, 1)
    return int(transaction_count * math.exp(-depth))


def estimate_branch_costs(database: ProjectedDatabase, min_count: int) -> F64:
    """Estimate each rank's cost, from the occurrences to project and the itemsets to count."""
    prefix_class = database.prefix_class
    row_count = max(len(database.rows.weights), 1)
    row_counts = np.diff(database.row_id_starts)[::-1].astype(float)
    supports = prefix_class.counts[::-1] / prefix_class.count
    _, itemset_counts = estimate_itemset_counts(supports, math.log(prefix_class.count / min_count))
    occurrence_counts = row_counts * (1 + np.cumsum(row_counts) / row_count)
    return (1 + occurrence_counts + tuning.OCCURRENCES_PER_ITEMSET * itemset_counts)[::-1]
