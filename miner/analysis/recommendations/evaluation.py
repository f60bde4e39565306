"""Holdout evaluation: scores rules on later transactions in which some items are hidden."""

from collections.abc import Sequence

import numpy as np

from miner.analysis.recommendations.index import (
    RecommendationBuffers,
    RuleIndex,
    build_rule_index,
    select_top_items,
)
from miner.analysis.recommendations.recommender import count_rules_with_lift
from miner.data.ragged_array import RaggedArray
from miner.data.selection import HoldoutSplit
from miner.data.transactions import Transactions
from miner.results.recommendation_models import Evaluation, RecommendationOptions
from miner.results.recommendations import find_bestsellers
from miner.results.tables import RuleTable
from miner.runtime.array_types import I64, U32, BoolArray, IntegerArray
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import kernel

_RECOMMENDATIONS_PER_BASKET = 10
_RANDOM_SEED = 0
_BASKETS_PER_CALL = 256
_NO_ITEM = -1
_UNRANKED = 2**40  # after every bestseller


@kernel
def recommend_for_baskets(
    index: RuleIndex,
    offsets: I64,
    items: IntegerArray,
    row_limit: int,
    buffers: RecommendationBuffers,
    output: I64,
) -> None:
    """Fill `output`, int64 (baskets, limit, 2), by `select_top_items` for each CSR basket."""
    for i in range(len(offsets) - 1):
        select_top_items(index, items[offsets[i] : offsets[i + 1]], row_limit, buffers, output[i])


def _filter_items(baskets: RaggedArray, mask: BoolArray) -> RaggedArray:
    """Keep the entries of `baskets.values` that `mask` selects. The row count is unchanged."""
    return RaggedArray(np.append(0, np.cumsum(mask))[baskets.offsets], baskets.values[mask])


def _compute_rate(mask: BoolArray) -> float | None:
    return float(mask.mean()) if len(mask) else None


def _reserve_memory(later: Transactions, table: RuleTable, context: ExecutionContext) -> None:
    size_bytes = 48 * later.occurrence_count + 200 * len(later) + 64 * len(table)
    context.reserve(size_bytes, "the evaluation")


def _recommend_items(
    baskets: RaggedArray, item_count: int, table: RuleTable, limit: int, context: ExecutionContext
) -> I64:
    """Return the dataset ids of the best items, shape (baskets, limit), padded with `_NO_ITEM`."""
    label_count = len(table.labels)
    label_indices = np.full(item_count, label_count, np.uint32)
    label_indices[table.item_ids] = np.arange(label_count)
    values = label_indices[baskets.values]
    encoded = _filter_items(RaggedArray(baskets.offsets, values), values < label_count)
    sort = RecommendationOptions().resolve_sort_key(has_weights=table.weights is not None)
    index = build_rule_index(table, sort)
    row_limit = count_rules_with_lift(table, None)
    output = np.full((len(baskets), limit, 2), -1)

    def process_slice(rows: slice) -> None:
        buffers = RecommendationBuffers.allocate(label_count)
        for start in range(rows.start, rows.stop, _BASKETS_PER_CALL):
            context.raise_if_stopped()
            end = min(start + _BASKETS_PER_CALL, rows.stop)
            offsets = encoded.offsets[start : end + 1]
            recommend_for_baskets(
                index, offsets, encoded.values, row_limit, buffers, output[start:end]
            )

    context.run_in_slices(len(baskets), 1 + len(baskets) // (4 * context.pool.size), process_slice)
    # An unfilled slot has index -1, which selects the appended id.
    return np.append(table.item_ids.astype(np.int64), _NO_ITEM)[output[:, :, 0]]


def evaluate_predictions(
    split: HoldoutSplit, table: RuleTable, targets: U32, context: ExecutionContext
) -> Evaluation:
    """Hide `targets` in the later transactions, and predict by the most confident rule.

    `table` has the rules of the earlier transactions. Where none applies, the prediction is that
    the transaction has no target.
    """
    later = split.later
    _reserve_memory(later, table, context)
    is_target = np.isin(later.items, targets)
    hidden = _filter_items(later.baskets, is_target)
    visible = _filter_items(later.baskets, ~is_target)
    predicted = _recommend_items(visible, later.item_count, table, limit=1, context=context)[:, 0]

    target_counts = hidden.compute_lengths()
    has_target = target_counts > 0
    has_prediction = predicted != _NO_ITEM
    matches = _filter_items(hidden, hidden.values == np.repeat(predicted, target_counts))
    is_match = matches.compute_lengths() > 0
    # Measured on the later transactions, so that a shift in the target's rate cannot favor rules.
    best_constant_hits = max(np.count_nonzero(~has_target), later.item_counts[targets].max())
    return Evaluation(
        task="prediction",
        baskets=len(later),
        hit_rate=_compute_rate(np.where(has_prediction, is_match, ~has_target)),
        coverage=_compute_rate(has_prediction),
        bestseller_hit_rate=int(best_constant_hits) / len(later) if len(later) else None,
        precision=_compute_rate(is_match[has_prediction]),
        recall=_compute_rate(is_match[has_target]),
        split_by=split.by,
    )


def evaluate_recommendations(
    split: HoldoutSplit, table: RuleTable, excluded: Sequence[str], context: ExecutionContext
) -> Evaluation:
    """Hide one item of each later basket. `table` has the rules of the earlier transactions."""
    earlier, later, split_by = split
    _reserve_memory(later, table, context)
    baskets = _filter_items(later.baskets, later.get_counts_excluding(excluded)[later.items] > 0)
    baskets = baskets[np.flatnonzero(baskets.compute_lengths() > 1)]
    hidden_positions = np.random.default_rng(_RANDOM_SEED).integers(0, baskets.compute_lengths())
    is_visible = np.ones(len(baskets.values), bool)
    is_visible[baskets.offsets[:-1] + hidden_positions] = False
    hidden = baskets.values[~is_visible]
    visible = _filter_items(baskets, is_visible)
    recommended = _recommend_items(
        visible, later.item_count, table, _RECOMMENDATIONS_PER_BASKET, context
    )

    bestsellers = find_bestsellers(earlier, excluded)
    ranks = np.full(later.item_count, _UNRANKED)
    ranks[bestsellers] = np.arange(len(bestsellers))
    # Visible items are never recommended, so each that outranks the hidden item moves it up.
    outranks_hidden = ranks[visible.values] < np.repeat(ranks[hidden], visible.compute_lengths())
    hidden_ranks = ranks[hidden] - _filter_items(visible, outranks_hidden).compute_lengths()
    return Evaluation(
        baskets=len(hidden),
        hit_rate=_compute_rate((recommended == hidden[:, None]).any(axis=1)),
        coverage=_compute_rate(recommended[:, 0] != _NO_ITEM),
        bestseller_hit_rate=_compute_rate(hidden_ranks < _RECOMMENDATIONS_PER_BASKET),
        split_by=split_by,
    )
