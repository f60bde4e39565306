"""Thresholds, result types and co-occurrence counting shared by the direct searches."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np

from miner.association.rational_bounds import RationalBound, make_lower_bound, satisfies_bound
from miner.engine.item_index import ItemIndex
from miner.parameters import MiningParameters
from miner.runtime.array_types import F64, U32
from miner.runtime.jit import inline_kernel, ix


class RuleBatch(NamedTuple):
    """Rules with equal antecedent size and one consequent item each. Items are dataset ids."""

    antecedents: U32  # (rules, antecedent size)
    consequents: U32
    counts: U32
    antecedent_counts: U32
    improvements: F64

    def select_rows(self, rows: np.ndarray) -> RuleBatch:
        return RuleBatch(*(column[rows] for column in self))


class DirectSearchResult(NamedTuple):
    batches: list[RuleBatch]
    min_count: int
    test_count: int  # the evaluated rules that reach `min_count`
    note: str | None = None  # why the default threshold was raised


class RuleThresholds(NamedTuple):
    transaction_count: int
    min_count: int
    min_confidence: RationalBound
    min_lift: RationalBound

    @classmethod
    def from_parameters(
        cls, parameters: MiningParameters, transaction_count: int, min_count: int
    ) -> RuleThresholds:
        return cls(
            transaction_count,
            min_count,
            min_confidence=make_lower_bound(parameters.min_confidence or Decimal(0)),
            min_lift=make_lower_bound(parameters.min_lift or Decimal(0)),
        )


@inline_kernel
def meets_thresholds(
    thresholds: RuleThresholds, joint_count: int, antecedent_count: int, consequent_count: int
) -> bool:
    """Return whether a rule reaches `min_confidence` and `min_lift`."""
    is_confident = satisfies_bound(joint_count, antecedent_count, thresholds.min_confidence)
    return is_confident and satisfies_bound(
        joint_count * thresholds.transaction_count,
        antecedent_count * consequent_count,
        thresholds.min_lift,
    )


@inline_kernel
def count_cooccurrences(
    index: ItemIndex, item: int, pair_counts: U32, neighbors: U32
) -> tuple[int, int]:
    """Count the items that share a row with `item`, including `item` itself.

    `pair_counts`, uint32 (items,), must be zero on entry. `neighbors`, uint32 (items + 1,),
    receives the distinct items. Returns their number, and the number of occurrences read.
    """
    rows = index.rows
    neighbor_count = occurrence_count = 0
    for row in index.row_ids[index.row_id_starts[item] : index.row_id_starts[item + 1]]:
        for i in range(rows.starts[row], rows.starts[row + 1]):
            neighbor = rows.items[ix(i)]
            previous_count = pair_counts[neighbor]
            # Branch-free append: always write, and advance only on the first occurrence.
            neighbors[ix(neighbor_count)] = neighbor
            pair_counts[neighbor] = previous_count + 1
            neighbor_count += previous_count == 0
        occurrence_count += np.int64(rows.starts[row + 1] - rows.starts[row])
    return neighbor_count, occurrence_count
