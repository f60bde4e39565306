"""Fisher's test over the bipartitions of an itemset, to find the one closest to independence."""

from typing import NamedTuple

import numpy as np

from miner.association.fisher import compute_log_pmf, compute_p_value
from miner.association.subset_counts import SubsetCounts, get_count
from miner.runtime.array_types import F64, I64, U32
from miner.runtime.jit import inline_kernel, ix, kernel

_MAX_STEPS_PER_ITEMSET = 1 << 16  # An itemset that needs more counts as not significant.
_STEPS_PER_CALL = 1 << 14


class IndependenceTest(NamedTuple):
    subsets: SubsetCounts
    log_factorials: F64
    log_levels: F64  # by itemset size, corrected for multiple testing


class BipartitionBuffers(NamedTuple):
    parts: U32  # (2, max itemset size + 1): the items of each part
    assignments: I64  # by item position: its part, or -1 before the first is tried


@inline_kernel
def evaluate_bipartition(
    test: IndependenceTest, left_count: int, right_count: int, joint_count: int, log_level: float
) -> float:
    """Return the p-value, or 1 if it exceeds the level."""
    n = test.subsets.transaction_count
    table = test.log_factorials
    # The first term of the tail is cheap, and usually exceeds the level by itself.
    if (
        joint_count * n <= left_count * right_count
        or compute_log_pmf(table, n, left_count, right_count, joint_count) > log_level
    ):
        return 1.0
    p_value = compute_p_value(table, n, left_count, right_count, joint_count)
    return p_value if p_value == 0 or np.log(p_value) <= log_level else 1.0


@inline_kernel
def search_bipartitions(
    test: IndependenceTest, itemset: U32, count: int, buffers: BipartitionBuffers
) -> tuple[int, float, int]:
    """Return the largest product of the two parts' counts, the largest p-value, and the steps."""
    subsets = test.subsets
    parts, assignments = buffers
    size = len(itemset)
    log_level = test.log_levels[size]
    max_product = 0
    max_p_value = 0.0
    # Single-item parts come first, because one of them usually fails or gives the maximum.
    for omitted in range(size if size > 2 else 1):
        for i in range(size - 1):
            parts[0, i] = itemset[i + (i >= omitted)]  # skips one item without a branch
        left_count = get_count(subsets, parts[0, : size - 1])
        right_count = subsets.item_counts[itemset[omitted]]
        max_product = max(max_product, left_count * right_count)
        p_value = evaluate_bipartition(test, left_count, right_count, count, log_level)
        max_p_value = max(max_p_value, p_value)
        if max_p_value == 1:
            return max_product, max_p_value, omitted + 1
    # Branch and bound over the items' assignments. Each item lowers its part's count, and so the
    # product and the p-value. A partial assignment that exceeds neither maximum is pruned.
    parts[0, 0] = itemset[0]
    assignments[1] = -1
    depth = 1 if size > 3 else 0
    right_size = 0
    step_count = size
    while depth:
        right_size -= assignments[depth] == 1
        assignments[depth] += 1
        if assignments[depth] == 2:
            depth -= 1
            continue
        part = assignments[depth]
        right_size += part
        step_count += 1
        left_size = depth + 1 - right_size
        parts[part, (right_size if part else left_size) - 1] = itemset[depth]
        can_exceed = True
        is_complete = depth == size - 1
        if right_size:
            left_count = get_count(subsets, parts[0, :left_size])
            right_count = get_count(subsets, parts[1, :right_size])
            p_value = evaluate_bipartition(test, left_count, right_count, count, log_level)
            can_exceed = left_count * right_count > max_product or p_value > max_p_value
            if is_complete:
                max_product = max(max_product, left_count * right_count)
                max_p_value = max(max_p_value, p_value)
        if max_p_value == 1 or step_count > _MAX_STEPS_PER_ITEMSET:
            return max_product, 1.0, step_count
        if can_exceed and not is_complete:
            depth += 1
            assignments[depth] = -1
    return max_product, max_p_value, step_count


@kernel
def run_independence_tests(
    test: IndependenceTest, rows: I64, products: I64, p_values: F64, buffers: BipartitionBuffers
) -> int:
    """Test a prefix of the itemsets `rows`, up to the step limit, and return its length.

    `products` (int64) and `p_values` (float64) receive the maxima from `search_bipartitions`.
    """
    subsets = test.subsets
    i = work = 0
    while i < len(rows) and work < _STEPS_PER_CALL:
        row = rows[i]
        itemset = subsets.items[subsets.offsets[ix(row)] : subsets.offsets[ix(row + 1)]]
        products[i], p_values[i], step_count = search_bipartitions(
            test, itemset, subsets.counts[row], buffers
        )
        i += 1
        work += step_count
    return i
