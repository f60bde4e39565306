"""The `predict` search: rules for a target that are more confident than all their subrules."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from miner.association.direct.antecedents import (
    BEST_COUNT,
    BEST_HITS,
    HITS,
    MISSES,
    AntecedentLevel,
    TargetData,
    build_next_level,
)
from miner.association.direct.common import (
    DirectSearchResult,
    RuleBatch,
    RuleThresholds,
    meets_thresholds,
)
from miner.association.rational_bounds import RationalBound, make_lower_bound, satisfies_bound
from miner.association.subset_counts import index_transactions
from miner.data.transactions import Transactions
from miner.engine.output.collector import get_result_limit, make_too_many_results_error
from miner.engine.targets.default_threshold import describe_raised_count, get_default_limit
from miner.engine.targets.hierarchy_filter import build_ancestor_index, compute_relatives_mask
from miner.errors import InvalidParametersError, TooManyResultsError
from miner.parameters import DEFAULT_TOP_K, MAX_INT32, MIN_DEFAULT_COUNT, MiningParameters
from miner.runtime.array_types import F64, I64, U32
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import kernel

# The default threshold is not lowered further once a search has tested this many antecedents.
_MAX_DEFAULT_TEST_COUNT = 100_000


@kernel
def evaluate_rules(
    level_stats: I64,
    target_count: int,
    thresholds: RuleThresholds,
    min_improvement: RationalBound,
    improvements: F64,
) -> None:
    """Set `improvements`, float64 (antecedents,), for the rules that meet all thresholds.

    Each rule that improves on its best subrule also replaces it in `level_stats`.
    """
    for i, stats in enumerate(level_stats):
        hits = stats[HITS]
        count = stats[HITS] + stats[MISSES]
        numerator = hits * stats[BEST_COUNT] - stats[BEST_HITS] * count
        denominator = count * stats[BEST_COUNT]
        if numerator > 0:
            stats[BEST_HITS] = hits
            stats[BEST_COUNT] = count
            if meets_thresholds(thresholds, hits, count, target_count) and satisfies_bound(
                numerator, denominator, min_improvement
            ):
                improvements[i] = numerator / denominator


def resolve_target_ids(transactions: Transactions, parameters: MiningParameters) -> U32:
    """Return the sorted item ids for `predict`. A column name selects its non-excluded items."""
    excluded_ids = transactions.resolve_item_ids(parameters.exclude, "exclude")
    id_arrays = []
    for label in parameters.predict:
        ids = transactions.find_column_item_ids(label)
        if not len(ids):
            ids = transactions.resolve_item_ids([label], "predict")
        if np.isin(ids, excluded_ids).all():
            raise InvalidParametersError(f"{label!r} is in predict and exclude")
        id_arrays.append(ids)
    return np.setdiff1d(np.concatenate(id_arrays), excluded_ids)


class PredictionSearch:
    def __init__(
        self, transactions: Transactions, parameters: MiningParameters, context: ExecutionContext
    ) -> None:
        self._transactions = transactions
        self._parameters = parameters
        self._context = context
        self._target_ids = resolve_target_ids(transactions, parameters)
        counts = transactions.get_counts_excluding(parameters.exclude)
        self._explicit_min_count = parameters.resolve_min_count(len(transactions))
        self._item_ids = np.flatnonzero(counts >= (self._explicit_min_count or 1)).astype(np.uint32)
        self._included_ids = transactions.resolve_item_ids(parameters.include, "include")
        self._index = index_transactions(transactions, self._item_ids, context)

    def find_rules(self) -> DirectSearchResult:
        """Search at the explicit threshold, or lower the count until there are `top_k` rules."""
        if self._explicit_min_count:
            return self._search_at_count(self._explicit_min_count)
        is_default = not self._parameters.top_k
        top_k = self._parameters.top_k or DEFAULT_TOP_K
        lowest_count = MIN_DEFAULT_COUNT if is_default else 1
        max_target_count = int(self._transactions.item_counts[self._target_ids].max())
        highest_count = max(max_target_count, lowest_count)
        try:
            result = self._search_at_count(highest_count)
        except TooManyResultsError:
            if not is_default:
                raise
            return self._search_above_count(highest_count)
        while len(counts := _collect_rule_counts(result)) < top_k:
            if result.min_count == lowest_count:
                return result
            if is_default and result.test_count > _MAX_DEFAULT_TEST_COUNT:
                return result
            # The steps are small, because one step can multiply the size of the search.
            next_count = max(result.min_count * 3 // 4, lowest_count)
            try:
                result = self._search_at_count(next_count)
            except TooManyResultsError:
                if not is_default:
                    raise
                return result
        kth_count = int(np.sort(counts)[-top_k])
        if is_default and np.count_nonzero(counts >= kth_count) > get_default_limit(self._context):
            return self._search_above_count(kth_count)
        return self._search_at_count(kth_count)

    def _search_above_count(self, tied_count: int) -> DirectSearchResult:
        """Search just above `tied_count`, whose ties exceed the limit of a default threshold."""
        note = describe_raised_count(tied_count + 1, get_default_limit(self._context), "rules")
        return self._search_at_count(tied_count + 1)._replace(note=note)

    def _search_at_count(self, min_count: int) -> DirectSearchResult:
        context = self._context
        limit = get_result_limit(context)
        batches: list[RuleBatch] = []
        rule_count = test_count = 0
        target_ids = self._target_ids[self._transactions.item_counts[self._target_ids] >= min_count]
        with context.track_temporary_memory():
            for index, target_id in enumerate(target_ids.tolist()):
                # Without an explicit threshold, the number of searches is unknown.
                context.report_progress(index / len(target_ids) if self._explicit_min_count else 0)
                with context.track_temporary_memory():
                    for batch, level_test_count in self._search_target(target_id, min_count):
                        batches.append(batch)
                        rule_count += len(batch.counts)
                        test_count += level_test_count
                        if rule_count > limit:
                            raise make_too_many_results_error(limit, "rules")
        return DirectSearchResult(batches, min_count, test_count)

    def _search_target(self, target_id: int, min_count: int) -> Iterator[tuple[RuleBatch, int]]:
        """Yield the accepted rules and the number of tested rules for each antecedent size."""
        parameters = self._parameters
        target_transactions = self._select_transactions(target_id)
        data = TargetData(
            item_ids=self._item_ids,
            ancestor_index=build_ancestor_index(self._transactions.ancestors),
            full_index=self._index,
            target_index=index_transactions(target_transactions, self._item_ids, self._context),
            min_count=min_count,
        )
        thresholds = RuleThresholds.from_parameters(parameters, len(self._transactions), min_count)
        min_improvement = make_lower_bound(parameters.min_improvement or Decimal(0))
        required_ids = np.setdiff1d(self._included_ids, target_id)
        level = self._build_first_level(target_id, target_transactions, min_count)
        for rule_size in range(2, (parameters.max_size or MAX_INT32) + 1):
            if rule_size > 2:
                level = build_next_level(level, data, self._context)
            if not len(level.items):
                return
            improvements = np.zeros(len(level.items))
            evaluate_rules(
                level.stats, len(target_transactions), thresholds, min_improvement, improvements
            )
            if rule_size < parameters.min_size:
                improvements[:] = 0
            batch = self._build_batch(level, improvements, target_id)
            has_required = np.isin(batch.antecedents, required_ids).sum(axis=1) == len(required_ids)
            yield batch.select_rows(has_required), len(improvements)
            can_improve = level.stats[:, MISSES] > 0
            level = AntecedentLevel(level.items[can_improve], level.stats[can_improve])

    def _select_transactions(self, item_id: int) -> Transactions:
        """Return the transactions that contain `item_id`."""
        item = int(np.searchsorted(self._item_ids, item_id))
        starts = self._index.row_id_starts
        rows = np.sort(self._index.row_ids[starts[item] : starts[item + 1]]).astype(np.int64)
        return Transactions.take(self._transactions, rows)

    def _build_batch(self, level: AntecedentLevel, improvements: F64, target_id: int) -> RuleBatch:
        """Return the rules of `level` that have a nonzero entry in `improvements`."""
        rows = np.flatnonzero(improvements)
        hits, misses = level.stats[rows][:, [HITS, MISSES]].T.astype(np.uint32)
        return RuleBatch(
            antecedents=self._item_ids[level.items[rows]],
            consequents=np.full(len(rows), target_id, np.uint32),
            counts=hits,
            antecedent_counts=hits + misses,
            improvements=improvements[rows],
        )

    def _build_first_level(
        self, target_id: int, target_transactions: Transactions, min_count: int
    ) -> AntecedentLevel:
        transactions = self._transactions
        ids = self._item_ids
        target_count = len(target_transactions)
        hits = target_transactions.item_counts[ids]
        misses = transactions.item_counts[ids] - hits
        is_candidate = (
            (hits >= min_count) & (misses < len(transactions) - target_count) & (ids != target_id)
        )
        if transactions.ancestors is not None:
            target_ids = np.array([target_id], np.uint32)
            is_candidate &= ~compute_relatives_mask(transactions.ancestors, target_ids)[ids]
        items = np.flatnonzero(is_candidate)
        # In the column order of `stats`. The only subrule has an empty antecedent.
        columns = (0, items, hits[items], misses[items], target_count, len(transactions))
        stats = np.column_stack(np.broadcast_arrays(*columns))
        return AntecedentLevel(items.astype(np.uint32)[:, None], stats)


def _collect_rule_counts(result: DirectSearchResult) -> U32:
    return np.concatenate([np.empty(0, np.uint32), *(batch.counts for batch in result.batches)])
