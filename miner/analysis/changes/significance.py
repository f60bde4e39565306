"""Significance tests for a change in an itemset's support or in a rule's odds ratio."""

import math
from typing import NamedTuple

import numpy as np

from miner.association.fisher import compute_p_value
from miner.association.subset_counts import MAX_ENUMERATED_SIZE, SubsetCounts, get_count
from miner.runtime.array_types import F64, I64, U32, IntegerArray
from miner.runtime.jit import inline_kernel, kernel

FAMILYWISE_LEVEL = 0.05
ITEMSET_TOO_LONG = -1.0  # returned instead of a p-value


class ChangeTest(NamedTuple):
    current: SubsetCounts
    baseline: SubsetCounts
    log_factorials: F64
    level: float  # after the Bonferroni correction


@inline_kernel
def compare_proportions(
    log_factorials: F64, is_increase: bool, current: tuple[int, int], baseline: tuple[int, int]
) -> float:
    """Return twice Fisher's one-sided p-value. Each proportion is (count, sample size)."""
    count, sample_size = current if is_increase else baseline
    p_value = compute_p_value(
        log_factorials, current[1] + baseline[1], sample_size, current[0] + baseline[0], count
    )
    return min(2 * p_value, 1.0)


@inline_kernel
def is_significant_in_subsets(
    test: ChangeTest, itemset: U32, counts: tuple[int, int], is_increase: bool, subset: U32
) -> bool:
    """Return whether the change is also significant within each proper subset's transactions.

    Otherwise a subset explains it: a more frequent item makes all of its pairs more frequent.
    """
    full_mask = (1 << len(itemset)) - 1
    # Subsets that omit one item come first, because one of them usually decides the result.
    for step in range(len(itemset) + full_mask - 1 if len(itemset) > 1 else 0):
        mask = full_mask ^ 1 << step if step < len(itemset) else step - len(itemset) + 1
        size = 0
        for i, item in enumerate(itemset):
            # Branch-free append: always write, and advance only for an item in the mask.
            subset[size] = item
            size += mask >> i & 1
        current = (counts[0], get_count(test.current, subset[:size]))
        baseline = (counts[1], get_count(test.baseline, subset[:size]))
        if compare_proportions(test.log_factorials, is_increase, current, baseline) > test.level:
            return False
    return True


@kernel
def fill_itemset_p_values(test: ChangeTest, start: int, p_values: F64, subset: U32) -> None:
    """Fill `p_values` (float64) for the itemsets from index `start`, with 1 if unchanged.

    `test.current` and `test.baseline` must list the same itemsets. `subset` is uint32 scratch
    space, longer than any itemset.
    """
    current = test.current
    baseline = test.baseline
    for i in range(len(p_values)):
        itemset = current.items[current.offsets[start + i] : current.offsets[start + i + 1]]
        count = current.counts[start + i]
        baseline_count = baseline.counts[start + i]
        is_increase = (
            count * baseline.transaction_count > baseline_count * current.transaction_count
        )
        p_value = compare_proportions(
            test.log_factorials,
            is_increase,
            (count, current.transaction_count),
            (baseline_count, baseline.transaction_count),
        )
        if p_value <= test.level and len(itemset) > MAX_ENUMERATED_SIZE:
            # There are too many subsets to test, but one that omits one item may still reject it.
            p_value = 1.0
            for omitted in range(len(itemset)):
                for j in range(len(itemset) - 1):
                    subset[j] = itemset[j + (j >= omitted)]  # skips one item without a branch
                remainder = subset[: len(itemset) - 1]
                subset_p_value = compare_proportions(
                    test.log_factorials,
                    is_increase,
                    (count, get_count(current, remainder)),
                    (baseline_count, get_count(baseline, remainder)),
                )
                p_value = ITEMSET_TOO_LONG if subset_p_value <= test.level else 1.0
                if p_value != ITEMSET_TOO_LONG:
                    break
        elif p_value > test.level or not is_significant_in_subsets(
            test, itemset, (count, baseline_count), is_increase, subset
        ):
            p_value = 1.0
        p_values[i] = p_value


@kernel
def convert_to_p_values(z_scores: F64) -> None:
    """Replace each of `z_scores` (float64) with its two-sided normal p-value."""
    for i in range(len(z_scores)):
        z_scores[i] = math.erfc(abs(z_scores[i]) / math.sqrt(2))


def _compute_log_odds_ratios(
    n: int, joint: IntegerArray, antecedent: IntegerArray, consequent: IntegerArray
) -> tuple[F64, F64]:
    """Return the log odds ratios and their variances, with 0.5 added to each contingency cell.

    A ratio is NaN where a side of the rule occurs in none or in all of the `n` transactions.
    """
    a = 0.5 + joint
    b = 0.5 + (antecedent - joint)
    c = 0.5 + (consequent - joint)
    d = 0.5 + (n - antecedent - consequent + joint)
    is_defined = (np.minimum(antecedent, consequent) > 0) & (np.maximum(antecedent, consequent) < n)
    return np.where(is_defined, np.log(a * d / (b * c)), np.nan), 1 / a + 1 / b + 1 / c + 1 / d


def compute_rule_p_values(
    transaction_counts: tuple[int, int], current: list[I64], baseline: list[I64]
) -> F64:
    """Return the p-values of Woolf's test for equal odds ratios.

    `current` and `baseline` each have the rules' joint, antecedent and consequent counts.
    """
    log_odds, variances = _compute_log_odds_ratios(transaction_counts[0], *current)
    baseline_log_odds, baseline_variances = _compute_log_odds_ratios(
        transaction_counts[1], *baseline
    )
    scores = np.nan_to_num((log_odds - baseline_log_odds) / np.sqrt(variances + baseline_variances))
    convert_to_p_values(scores)
    return scores
