"""Level-wise generation of the antecedents that can improve the prediction of one target.

An antecedent's hits are its transactions with the target, and its misses are those without. If
removing an item leaves the misses unchanged, that item only loses hits. The same holds for every
superset, so none can be more confident than its subrule, and the antecedent is pruned.
"""

from typing import NamedTuple

import numpy as np

from miner.association.direct.common import count_cooccurrences
from miner.association.subset_counts import SubsetCounts, build_itemset_lookup, find_itemset_index
from miner.data.ragged_array import RaggedArray
from miner.engine.item_index import ItemIndex, count_rows
from miner.engine.targets.hierarchy_filter import AncestorIndex, are_related
from miner.runtime.array_types import I64, U32
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import inline_kernel, ix, kernel

# The columns of `AntecedentLevel.stats`. BEST_HITS / BEST_COUNT is the best subrule's confidence.
_STAT_COUNT = 6
PARENT, LAST_ITEM, HITS, MISSES, BEST_HITS, BEST_COUNT = range(_STAT_COUNT)
_CANDIDATES_PER_CALL = 1 << 15
_WORDS_PER_CALL = 1 << 27
_PARTITIONS_PER_THREAD = 8


class AntecedentLevel(NamedTuple):
    """Antecedents of one size, in lexicographic order. Items index `TargetData.item_ids`."""

    items: U32  # (antecedents, size)
    stats: I64  # (antecedents, _STAT_COUNT)


class TargetData(NamedTuple):
    item_ids: U32
    ancestor_index: AncestorIndex
    full_index: ItemIndex  # of all transactions
    target_index: ItemIndex  # of the transactions that contain the target
    min_count: int


class AntecedentBuffers(NamedTuple):
    pair_counts: U32
    neighbors: U32
    candidate: U32
    subset: U32
    output_stats: I64  # the same columns as `AntecedentLevel.stats`


@inline_kernel
def merge_subset_stats(subset_stats: I64, stats: I64) -> None:
    """Update `stats` to the lower miss count and the more confident best subrule."""
    stats[MISSES] = min(stats[MISSES], subset_stats[MISSES])
    if subset_stats[BEST_HITS] * stats[BEST_COUNT] > stats[BEST_HITS] * subset_stats[BEST_COUNT]:
        stats[BEST_HITS], stats[BEST_COUNT] = subset_stats[BEST_HITS], subset_stats[BEST_COUNT]


@inline_kernel
def evaluate_candidate(
    lookup: SubsetCounts, level_stats: I64, data: TargetData, buffers: AntecedentBuffers, stats: I64
) -> bool:
    """Return whether `buffers.candidate` is frequent and can improve on its subrules.

    On entry, `stats` has the merged statistics of the two parents. It receives the candidate's.
    """
    candidate = buffers.candidate
    subset = buffers.subset
    for omitted in range(len(candidate) - 2):
        for i in range(len(subset)):
            subset[i] = candidate[i + (i >= omitted)]  # skips one item without a branch
        subset_index = find_itemset_index(lookup, subset)
        if subset_index < 0:
            return False
        merge_subset_stats(level_stats[ix(subset_index)], stats)
    if len(candidate) == 2:
        hits = np.int64(buffers.pair_counts[candidate[1]])
    else:
        hits = count_rows(data.target_index, candidate)
    if hits < data.min_count:
        return False
    min_subset_misses = stats[MISSES]
    misses = count_rows(data.full_index, candidate) - hits
    stats[HITS] = hits
    stats[MISSES] = misses
    return stats[MISSES] < min_subset_misses


@kernel
def join_antecedents(
    lookup: SubsetCounts,
    level_stats: I64,
    node_range: tuple[int, int],
    data: TargetData,
    buffers: AntecedentBuffers,
) -> tuple[int, int]:
    """Join each antecedent in `node_range` with its later siblings, up to the per-call limits.

    Returns the next node, and the number of rows written to `buffers.output_stats`.
    """
    node, node_end = node_range
    candidate = buffers.candidate
    output_count = work = 0
    while node < node_end and output_count < _CANDIDATES_PER_CALL and work < _WORDS_PER_CALL:
        for i in range(len(candidate) - 1):
            candidate[i] = lookup.items[lookup.offsets[node] + i]
        item = level_stats[node, LAST_ITEM]
        neighbor_count = 0
        sibling = node + 1
        if len(candidate) == 2:
            neighbor_count, occurrence_count = count_cooccurrences(
                data.target_index, item, buffers.pair_counts, buffers.neighbors
            )
            work += occurrence_count
        while (
            sibling < len(level_stats) and level_stats[sibling, PARENT] == level_stats[node, PARENT]
        ):
            stats = buffers.output_stats[output_count]
            sibling_item = level_stats[sibling, LAST_ITEM]
            stats[PARENT] = node
            stats[LAST_ITEM] = sibling_item
            candidate[-1] = sibling_item
            stats[MISSES] = level_stats[node, MISSES]
            stats[BEST_HITS], stats[BEST_COUNT] = 0, 1
            merge_subset_stats(level_stats[node], stats)
            merge_subset_stats(level_stats[sibling], stats)
            if not (
                len(data.ancestor_index.ancestors)
                and are_related(
                    data.ancestor_index, data.item_ids[item], data.item_ids[sibling_item]
                )
            ):
                # Branch-free: the next candidate overwrites the row of a rejected one.
                output_count += evaluate_candidate(lookup, level_stats, data, buffers, stats)
            sibling += 1
            work += data.full_index.word_count
        for neighbor in buffers.neighbors[:neighbor_count]:
            buffers.pair_counts[neighbor] = 0
        node += 1
    return node, output_count


def build_next_level(
    level: AntecedentLevel, data: TargetData, context: ExecutionContext
) -> AntecedentLevel:
    """Return the antecedents with one more item.

    The best-subrule columns of `level.stats` must already include each antecedent's own rule.
    """
    node_count, size = level.items.shape
    item_count = len(data.item_ids)
    context.reserve(24 * node_count, "the antecedents")
    antecedents = RaggedArray(np.arange(node_count + 1) * size, level.items.ravel())
    lookup = build_itemset_lookup(antecedents, item_count)
    partition_count = min(_PARTITIONS_PER_THREAD * context.pool.size, 1 + node_count // 64)
    batches: list[list[I64]] = [[] for _ in range(partition_count)]

    def process_partition(partition_index: int) -> None:
        buffers = AntecedentBuffers(
            pair_counts=np.zeros(item_count, np.uint32),
            neighbors=np.zeros(item_count + 1, np.uint32),
            candidate=np.zeros(size + 1, np.uint32),
            subset=np.zeros(size, np.uint32),
            output_stats=np.empty((_CANDIDATES_PER_CALL + item_count + 1, _STAT_COUNT), np.int64),
        )
        node = node_count * partition_index // partition_count
        node_end = node_count * (partition_index + 1) // partition_count
        while node < node_end:
            context.raise_if_stopped()
            node, output_count = join_antecedents(
                lookup, level.stats, (node, node_end), data, buffers
            )
            context.reserve(output_count * (200 + 12 * size), "the antecedents")
            batches[partition_index].append(buffers.output_stats[:output_count].copy())

    context.pool.run_indexed(process_partition, partition_count)
    stats = np.concatenate(
        [level.stats[:0], *(batch for partition in batches for batch in partition)]
    )
    last_items = stats[:, LAST_ITEM].astype(np.uint32)
    return AntecedentLevel(np.column_stack([level.items[stats[:, PARENT]], last_items]), stats)
