"""The `per_item` search: each item's best one-to-one rules, counted one item at a time."""

from typing import NamedTuple

import numpy as np

from miner.association.direct.common import (
    DirectSearchResult,
    RuleBatch,
    RuleThresholds,
    count_cooccurrences,
    meets_thresholds,
)
from miner.association.subset_counts import index_transactions
from miner.data.transactions import Transactions
from miner.engine.item_index import ItemIndex
from miner.engine.output.collector import get_result_limit, make_too_many_results_error
from miner.engine.targets.hierarchy_filter import AncestorIndex, are_related, build_ancestor_index
from miner.parameters import MiningParameters
from miner.runtime.array_types import I64, U32, BoolArray
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import inline_kernel, ix, kernel

_OCCURRENCES_PER_CALL = 1 << 23
_RULES_PER_CALL = 1 << 16
_PARTITIONS_PER_THREAD = 4
_LOW_BITS = 0xFFFF_FFFF


class PairItems(NamedTuple):
    """The frequent items, ranked by ascending count.

    Of two consequents with equal joint counts, the lower rank therefore has the higher lift.
    """

    ids: U32
    counts: I64
    consequent_mask: BoolArray
    ancestor_index: AncestorIndex


class PairBuffers(NamedTuple):
    pair_counts: U32
    neighbors: U32
    heap: I64  # a min-heap of keys: the joint count, then the complemented rank; 0 if empty
    rules: U32  # (3, rules): antecedent id, consequent id, joint count


@inline_kernel
def replace_heap_minimum(heap: I64, key: int) -> None:
    parent = 0
    while 2 * parent + 1 < len(heap):
        child = 2 * parent + 1
        # Selects the smaller child arithmetically, because the comparison is unpredictable.
        child += child + 1 < len(heap) and heap[ix(child + 1)] < heap[ix(child)]
        if heap[ix(child)] >= key:
            break
        heap[ix(parent)] = heap[ix(child)]
        parent = child
    heap[ix(parent)] = key


@kernel
def select_consequents(
    index: ItemIndex,
    items: PairItems,
    antecedent_ranks: I64,
    thresholds: RuleThresholds,
    buffers: PairBuffers,
) -> tuple[int, int, int]:
    """Write the best rules for a prefix of `antecedent_ranks` to `buffers.rules`.

    Returns the numbers of antecedents processed, rules written and rules tested.
    """
    pair_counts, neighbors, heap_buffer, rules = buffers
    processed_count = rule_count = test_count = work = 0
    while (
        processed_count < len(antecedent_ranks)
        and work < _OCCURRENCES_PER_CALL
        and rule_count + len(heap_buffer) <= rules.shape[1]
    ):
        rank = antecedent_ranks[processed_count]
        neighbor_count, occurrence_count = count_cooccurrences(index, rank, pair_counts, neighbors)
        heap = heap_buffer[: min(neighbor_count, len(heap_buffer))]
        antecedent_count = items.counts[rank]
        antecedent_id = items.ids[rank]
        heap[:] = 0
        for neighbor in neighbors[:neighbor_count]:
            count = np.int64(pair_counts[neighbor])
            pair_counts[neighbor] = 0
            if (
                count < thresholds.min_count
                or neighbor == rank
                or not items.consequent_mask[neighbor]
            ):
                continue
            if len(items.ancestor_index.ancestors) and are_related(
                items.ancestor_index, antecedent_id, items.ids[neighbor]
            ):
                continue
            key = count << 32 | _LOW_BITS - np.int64(neighbor)
            consequent_count = items.counts[neighbor]
            test_count += 1
            is_positive = count * thresholds.transaction_count > antecedent_count * consequent_count
            if (
                key > heap[0]
                and is_positive
                and meets_thresholds(thresholds, count, antecedent_count, consequent_count)
            ):
                replace_heap_minimum(heap, key)
        for key in heap:
            # Branch-free append: an empty heap entry is written too, but does not advance.
            consequent_id = items.ids[_LOW_BITS - (key & _LOW_BITS) if key else 0]
            rules[0, rule_count] = antecedent_id
            rules[1, rule_count] = consequent_id
            rules[2, rule_count] = key >> 32
            rule_count += key != 0
        processed_count += 1
        work += occurrence_count
    return processed_count, rule_count, test_count


def find_best_item_pairs(
    transactions: Transactions,
    parameters: MiningParameters,
    context: ExecutionContext,
    antecedent_ids: U32 | None = None,
) -> DirectSearchResult:
    """Return the `per_item` most confident rules of each of `antecedent_ids`, or of every item."""
    counts = transactions.get_counts_excluding(parameters.exclude)
    min_count = parameters.resolve_min_count(len(transactions)) or 1
    infrequent_count = np.count_nonzero(counts < min_count)
    ids = np.argsort(counts, kind="stable").astype(np.uint32)[infrequent_count:]
    consequent_ids = transactions.resolve_item_ids(parameters.consequents, "consequents")
    items = PairItems(
        ids=ids,
        counts=counts[ids],
        consequent_mask=(
            np.isin(ids, consequent_ids) if len(consequent_ids) else np.ones(len(ids), bool)
        ),
        ancestor_index=build_ancestor_index(transactions.ancestors),
    )
    if antecedent_ids is None:
        antecedent_ranks = np.arange(len(ids))
    else:
        antecedent_ranks = np.flatnonzero(np.isin(ids, antecedent_ids))
    thresholds = RuleThresholds.from_parameters(parameters, len(transactions), min_count)
    rules_per_item = parameters.per_item or 0
    partition_count = _PARTITIONS_PER_THREAD * context.pool.size
    batches: list[U32] = []
    test_counts: list[int] = []

    def process_partition(partition_index: int) -> None:
        buffers = PairBuffers(
            pair_counts=np.zeros(len(ids), np.uint32),
            neighbors=np.empty(len(ids) + 1, np.uint32),
            heap=np.empty(rules_per_item, np.int64),
            rules=np.empty((3, rules_per_item + _RULES_PER_CALL), np.uint32),
        )
        pending_ranks = antecedent_ranks[partition_index::partition_count].copy()
        partition_size = len(pending_ranks)
        while len(pending_ranks):
            pending_fraction = len(pending_ranks) / partition_size
            context.report_progress((partition_index + 1 - pending_fraction) / partition_count)
            processed_count, rule_count, test_count = select_consequents(
                index, items, pending_ranks, thresholds, buffers
            )
            context.reserve(24 * rule_count, "the rules found")
            batches.append(buffers.rules[:, :rule_count].copy())
            test_counts.append(test_count)
            pending_ranks = pending_ranks[processed_count:]
            if sum(batch.shape[1] for batch in batches) > get_result_limit(context):
                raise make_too_many_results_error(get_result_limit(context), "rules")

    with context.track_temporary_memory():
        index = index_transactions(transactions, ids, context)
        context.pool.run_indexed(process_partition, partition_count)
    antecedents, consequents, joint_counts = np.hstack([np.empty((3, 0), np.uint32), *batches])
    rules = RuleBatch(
        antecedents=antecedents[:, None],
        consequents=consequents,
        counts=joint_counts,
        antecedent_counts=counts.astype(np.uint32)[antecedents],
        improvements=np.broadcast_to(np.nan, len(joint_counts)),
    )
    return DirectSearchResult([rules], min_count, sum(test_counts))
