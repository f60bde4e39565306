"""Kernels that split itemsets into rules, extending a consequent only while confidence holds."""

from typing import NamedTuple

import numpy as np

from miner.association.fisher import compute_p_value, get_cached_p_value
from miner.association.rational_bounds import RationalBound, satisfies_bound
from miner.association.subset_counts import (
    MAX_ENUMERATED_SIZE,
    SubsetCounts,
    count_subrule,
    get_count,
)
from miner.runtime.array_types import F64, I64, U32
from miner.runtime.jit import inline_kernel, ix, kernel

ANTECEDENT_TOO_LONG = -1  # returned instead of a rule count
_STEPS_PER_CALL = 100_000

# A generated rule. The positions of its consequent within its itemset are stored separately.
RULE_RECORD = np.dtype(
    [
        ("p_value", np.float64),
        ("improvement", np.float64),
        ("itemset_index", np.uint32),
        ("size", np.uint32),
        ("consequent_size", np.uint32),
        ("count", np.uint32),
        ("antecedent_count", np.uint32),
        ("consequent_count", np.uint32),
    ]
)


class RuleConstraints(NamedTuple):
    min_confidence: RationalBound
    min_lift: RationalBound
    min_improvement: RationalBound
    has_min_improvement: bool
    max_p_value: float  # after the Bonferroni correction
    max_consequent_size: int
    consequent_mask: U32  # by item: 1 if it is allowed in a consequent
    log_factorials: F64


class RuleSides(NamedTuple):
    antecedent: U32
    consequent: U32


class RuleBuffers(NamedTuple):
    cursor: I64  # resumable state: the itemset index, the consequent size, then its positions
    records: np.ndarray  # of `RULE_RECORD`
    consequent_positions: U32  # concatenated, in the order of `records`
    p_value_cache: np.ndarray
    scratch: U32  # (4, max itemset size + 1)


@inline_kernel
def split_itemset(itemset: U32, positions: I64, antecedent: U32, consequent: U32) -> None:
    """Copy the items at the sorted `positions` to `consequent`, and the rest to `antecedent`."""
    consequent_size = 0
    for i in range(len(itemset)):
        is_consequent = consequent_size < len(positions) and positions[ix(consequent_size)] == i
        # Branch-free: the item is written to both outputs, and only one of them advances.
        antecedent[ix(i - consequent_size)] = consequent[ix(consequent_size)] = itemset[i]
        consequent_size += is_consequent


@inline_kernel
def compute_improvement(
    subsets: SubsetCounts,
    sides: RuleSides,
    joint_count: int,
    antecedent_count: int,
    bound: RationalBound,
    scratch: U32,
) -> tuple[float, int]:
    """Return the rule's confidence minus that of its best subrule, and the step count.

    The improvement is NaN as soon as it is known to be below `bound`.
    """
    antecedent, consequent = sides
    full_mask = (1 << len(antecedent)) - 1
    # The confidence of the best subrule so far, as a fraction.
    best_numerator, best_denominator = 0, 1
    # Subrules that omit one item come first, because one of them usually decides the result.
    for step in range(len(antecedent) + full_mask):
        mask = full_mask ^ 1 << step if step < len(antecedent) else step - len(antecedent)
        numerator, denominator = count_subrule(subsets, antecedent, consequent, mask, scratch)
        if numerator * best_denominator > best_numerator * denominator:
            best_numerator, best_denominator = numerator, denominator
            difference = joint_count * best_denominator - best_numerator * antecedent_count
            if not satisfies_bound(difference, antecedent_count * best_denominator, bound):
                return np.nan, step
    difference = joint_count * best_denominator - best_numerator * antecedent_count
    return difference / (antecedent_count * best_denominator), full_mask


@kernel
def measure_rule(
    subsets: SubsetCounts,
    sides: RuleSides,
    itemset: U32,
    min_improvement: RationalBound,
    log_factorials: F64,
    scratch: U32,
) -> tuple[int, int, int, float, float]:
    """Return a rule's joint, antecedent and consequent counts, its p-value and its improvement.

    `itemset` is the sorted union of `sides`, and `scratch` is uint32 (4, len(itemset)). The
    improvement is NaN if it is below `min_improvement` or cannot be computed.
    """
    antecedent, consequent = sides
    joint_count = get_count(subsets, itemset)
    antecedent_count = get_count(subsets, antecedent)
    consequent_count = get_count(subsets, consequent)
    improvement = np.nan
    if antecedent_count and len(antecedent) <= MAX_ENUMERATED_SIZE:
        improvement, _ = compute_improvement(
            subsets, sides, joint_count, antecedent_count, min_improvement, scratch
        )
    p_value = compute_p_value(
        log_factorials, subsets.transaction_count, antecedent_count, consequent_count, joint_count
    )
    return joint_count, antecedent_count, consequent_count, p_value, improvement


@kernel
def enumerate_rules(
    subsets: SubsetCounts, itemset_end: int, constraints: RuleConstraints, buffers: RuleBuffers
) -> tuple[int, int]:
    """Generate rules from `buffers.cursor` until `itemset_end`, the step limit or a full buffer.

    Returns the number of entries written to `buffers.records` (or `ANTECEDENT_TOO_LONG`) and to
    `buffers.consequent_positions`.
    """
    cursor, records, output_positions, p_value_cache, scratch = buffers
    index = cursor[0]
    consequent_size = cursor[1]
    positions = cursor[2:]
    n = subsets.transaction_count
    rule_count = position_count = step_count = 0
    while index < itemset_end and step_count < _STEPS_PER_CALL and rule_count < len(records):
        itemset = subsets.items[subsets.offsets[ix(index)] : subsets.offsets[ix(index + 1)]]
        if position_count + len(itemset) > len(output_positions):
            break
        positions[ix(consequent_size - 1)] += 1
        position = positions[ix(consequent_size - 1)]
        if position >= len(itemset) or len(itemset) < 2:
            if consequent_size == 1:
                index += 1
                positions[0] = -1
            consequent_size = max(consequent_size - 1, 1)
            continue
        if not constraints.consequent_mask[itemset[ix(position)]]:
            continue
        step_count += 1
        split_itemset(itemset, positions[:consequent_size], scratch[2], scratch[3])
        antecedent = scratch[2, : len(itemset) - consequent_size]
        consequent = scratch[3, :consequent_size]
        count = subsets.counts[ix(index)]
        antecedent_count = get_count(subsets, antecedent)
        if not satisfies_bound(count, antecedent_count, constraints.min_confidence):
            continue
        consequent_count = get_count(subsets, consequent)
        improvement = np.nan
        is_accepted = satisfies_bound(
            count * n, antecedent_count * consequent_count, constraints.min_lift
        )
        if is_accepted:
            table = constraints.log_factorials
            p_value = get_cached_p_value(
                p_value_cache, table, n, antecedent_count, consequent_count, count
            )
        else:
            p_value = 1.0
        is_accepted &= p_value <= constraints.max_p_value
        if is_accepted and constraints.has_min_improvement:
            if len(antecedent) > MAX_ENUMERATED_SIZE:
                return ANTECEDENT_TOO_LONG, 0
            sides = RuleSides(antecedent, consequent)
            improvement, subrule_steps = compute_improvement(
                subsets, sides, count, antecedent_count, constraints.min_improvement, scratch
            )
            is_accepted = not np.isnan(improvement)
            step_count += subrule_steps
        if is_accepted:
            record = records[ix(rule_count)]
            record.itemset_index = index
            record.size = len(itemset)
            record.consequent_size = consequent_size
            record.count = count
            record.antecedent_count = antecedent_count
            record.consequent_count = consequent_count
            record.p_value = p_value
            record.improvement = improvement
            for i in range(consequent_size):
                output_positions[ix(position_count + i)] = positions[i]
            rule_count += 1
            position_count += consequent_size
        if consequent_size < min(constraints.max_consequent_size, len(itemset) - 1):
            positions[ix(consequent_size)] = position
            consequent_size += 1
    cursor[0] = index
    cursor[1] = consequent_size
    return rule_count, position_count
