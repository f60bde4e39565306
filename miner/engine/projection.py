"""Projects one branch of a database: the rows with its item, and the items frequent in them."""

from typing import NamedTuple

import numpy as np

from miner.engine.item_index import ItemIndex
from miner.engine.projected_database import PrefixClass, ProjectedDatabase
from miner.engine.scheduling import tuning
from miner.engine.search_config import (
    ASCENDING,
    DESCENDING,
    GENERATORS,
    SearchConfig,
    checks_earlier_items,
)
from miner.engine.targets.hierarchy_filter import AncestorIndex, are_related
from miner.engine.targets.witnesses import has_prefix_witnesses
from miner.engine.weighted_rows import (
    DROPPED,
    WeightedRows,
    allocate_rows,
    compute_slot_count,
    hash_rows,
    merge_rows,
    recode_rows,
)
from miner.runtime.array_types import I64, U32
from miner.runtime.jit import inline_kernel, ix
from miner.runtime.simd import (
    LANES,
    allocate_padded,
    compress_store,
    get_lane_indices,
    load,
    mask_first_lanes,
    popcount,
    prefetch,
    splat,
    store,
)
from miner.runtime.sorting import shell_sort

_KEY_FIELD_MASK = 2**31 - 1  # A sort key packs a count and a rank, in 31 bits each.
_WORDS_PER_ITEM = 10


class ProjectionBuffers(NamedTuple):
    """Buffers for one branch. Between branches, `rank_counts` is 0 and `ranks` is DROPPED."""

    rows: WeightedRows
    merged_rows: WeightedRows
    slots: U32
    hashes: U32
    scratch: U32  # each occurrence's weight, then counts by rank, then new offsets
    rank_counts: U32
    ranks: U32
    frequent_ranks: U32  # the parent database's ranks, in the branch's order
    keys: I64
    prefix: U32
    perfect: U32
    items: U32
    counts: U32


def estimate_projection_bytes(row_count: int, occurrence_count: int, item_count: int) -> int:
    return 4 * (9 * row_count + 3 * occurrence_count + _WORDS_PER_ITEM * item_count)


def allocate_projection(
    row_count: int, occurrence_count: int, item_count: int
) -> ProjectionBuffers:
    return ProjectionBuffers(
        allocate_rows(row_count, occurrence_count),
        allocate_rows(row_count, occurrence_count),
        np.empty(compute_slot_count(row_count), np.uint32),
        np.empty(row_count, np.uint32),
        allocate_padded(max(occurrence_count + LANES, item_count)),
        np.zeros(item_count + LANES, np.uint32),
        np.full(item_count, DROPPED, np.uint32),
        allocate_padded(item_count),
        np.empty(item_count, np.int64),
        *(allocate_padded(item_count) for _ in range(4)),
    )


@inline_kernel
def gather_rows(
    database: ProjectedDatabase, rank: int, min_rank: int, buffers: ProjectionBuffers
) -> int:
    """Copy the rows that contain `rank` to `buffers.rows`, and return their number.

    Only the other ranks from `min_rank` are copied. `buffers.scratch` gets each one's weight.
    """
    source = database.rows
    target = buffers.rows
    branch_ranks = splat(rank)
    min_ranks = splat(min_rank)
    row_count = occurrence_count = 0
    row_ids = database.row_ids[database.row_id_starts[rank] : database.row_id_starts[rank + 1]]
    for i in range(len(row_ids)):
        row = row_ids[i]
        # Prefetch in two stages: a row's offset must be loaded before its items can be.
        distant_row = row_ids[min(i + 2 * tuning.PREFETCH_DISTANCE, len(row_ids) - 1)]
        prefetch(source.starts, distant_row)
        prefetch(source.weights, distant_row)
        near_start = source.starts[row_ids[min(i + tuning.PREFETCH_DISTANCE, len(row_ids) - 1)]]
        prefetch(source.items, near_start)
        prefetch(source.items, near_start + LANES)
        offset = np.int64(source.starts[row])
        end = np.int64(source.starts[row + 1])
        weight = source.weights[row]
        while offset < end:
            ranks = load(source.items, offset)
            keep_mask = (
                (ranks >= min_ranks) & (ranks != branch_ranks) & mask_first_lanes(end - offset)
            )
            compress_store(target.items, occurrence_count, ranks, keep_mask)
            store(buffers.scratch, occurrence_count, splat(weight))
            occurrence_count += popcount(keep_mask)
            offset += LANES
        target.weights[ix(row_count)] = weight
        row_count += 1
        target.starts[ix(row_count)] = occurrence_count
    return row_count


@inline_kernel
def count_items(
    buffers: ProjectionBuffers,
    occurrence_count: int,
    start_rank: int,
    end_rank: int,
    min_count: int,
) -> int:
    """Count the gathered ranks, all in `start_rank:end_rank`, and return how many are frequent.

    Writes those to `frequent_ranks` and their counts to `counts`, and clears `rank_counts`.
    """
    rank_counts = buffers.rank_counts
    items = buffers.rows.items
    frequent_count = 0
    for offset in range(occurrence_count):
        rank_counts[items[offset]] += buffers.scratch[offset]
    # Scan the shorter of occurrences and ranks, to avoid time quadratic in the item count.
    if occurrence_count * LANES < end_rank - start_rank:
        for rank in items[:occurrence_count]:
            buffers.frequent_ranks[ix(frequent_count)] = rank
            buffers.counts[ix(frequent_count)] = rank_counts[rank]
            # Branch-free compaction: an infrequent rank is overwritten by the next one.
            frequent_count += rank_counts[rank] >= min_count
            rank_counts[rank] = 0
        return frequent_count
    for rank in range(start_rank, end_rank, LANES):
        counts = load(rank_counts, rank)
        store(rank_counts, rank, splat(0))
        frequent_mask = counts >= splat(min_count)
        compress_store(
            buffers.frequent_ranks, frequent_count, splat(rank) + get_lane_indices(), frequent_mask
        )
        compress_store(buffers.counts, frequent_count, counts, frequent_mask)
        frequent_count += popcount(frequent_mask)
    return frequent_count


@inline_kernel
def has_pairs(prefix_size: int, config: SearchConfig) -> bool:
    """Return whether a branch with `prefix_size` items must count more than single items."""
    return checks_earlier_items(config) or prefix_size + 1 < config.max_size


@inline_kernel
def set_branch_item(
    parent: PrefixClass, rank: int, count: int, new_rank: int, buffers: ProjectionBuffers
) -> None:
    buffers.frequent_ranks[ix(new_rank)] = rank
    buffers.items[ix(new_rank)] = parent.items[ix(rank)]
    buffers.counts[ix(new_rank)] = count


@inline_kernel
def rank_items(parent: PrefixClass, keys: I64, first_rank: int, buffers: ProjectionBuffers) -> None:
    """Rank the branch's searched items in the order of `keys`, starting at `first_rank`."""
    uses_counting_sort = len(keys) <= tuning.MAX_COUNTING_SORT_KEYS
    if not uses_counting_sort:
        shell_sort(keys)
    for i in range(len(keys)):
        key = keys[i]
        position = i
        if uses_counting_sort:  # Counting the smaller keys vectorises and never mispredicts.
            position = 0
            for j in range(len(keys)):
                position += keys[j] < key
        set_branch_item(
            parent,
            key & _KEY_FIELD_MASK,
            buffers.scratch[key & _KEY_FIELD_MASK],
            first_rank + position,
            buffers,
        )


@inline_kernel
def project_branch(
    database: ProjectedDatabase,
    rank: int,
    config: SearchConfig,
    witnesses: ItemIndex,
    ancestor_index: AncestorIndex,
    buffers: ProjectionBuffers,
) -> tuple[PrefixClass, int, bool]:
    """Project the branch of `rank` into `buffers`.

    Returns its prefix class, its row count, and whether it can contain any result.
    """
    parent = database.prefix_class
    min_rank = 0 if checks_earlier_items(config) else rank
    row_count = gather_rows(database, rank, min_rank, buffers)
    frequent_count = count_items(
        buffers, buffers.rows.starts[row_count], min_rank, len(parent.items), config.min_count
    )

    size = len(parent.prefix) + 1
    perfect_count = len(parent.perfect)
    count = parent.counts[rank]
    for i in range(size - 1):
        buffers.prefix[i] = parent.prefix[i]
    for i in range(perfect_count):
        buffers.perfect[i] = parent.perfect[i]
    buffers.prefix[size - 1] = parent.items[rank]

    key_count = ranked_count = check_only_count = 0
    needs_order = has_pairs(size, config)
    is_viable = True
    for i in range(frequent_count):
        other_rank = np.int64(buffers.frequent_ranks[i])
        pair_count = np.int64(buffers.counts[i])
        if config.has_hierarchy and are_related(
            ancestor_index, np.int64(parent.items[rank]), np.int64(parent.items[other_rank])
        ):
            continue
        if config.target == GENERATORS:
            buffers.prefix[size] = parent.items[other_rank]
            if pair_count in (count, parent.counts[other_rank]) or not has_prefix_witnesses(
                witnesses, buffers.prefix[: size + 1], size - 1
            ):
                continue
        elif pair_count == count and other_rank < rank and not config.has_hierarchy:
            is_viable = False
        elif pair_count == count and config.absorbs_perfect:
            buffers.perfect[perfect_count] = parent.items[other_rank]
            perfect_count += 1
            continue
        if other_rank < rank or not needs_order:
            set_branch_item(parent, other_rank, pair_count, ranked_count, buffers)
            ranked_count += 1
            check_only_count += other_rank < rank
            continue
        priority = pair_count if config.item_order == ASCENDING else 0
        priority = _KEY_FIELD_MASK - pair_count if config.item_order == DESCENDING else priority
        buffers.keys[key_count] = priority << 31 | other_rank
        buffers.scratch[other_rank] = pair_count
        key_count += 1

    rank_items(parent, buffers.keys[:key_count], ranked_count, buffers)
    item_count = ranked_count + key_count
    branch = PrefixClass(
        buffers.prefix[:size],
        buffers.perfect[:perfect_count],
        np.int64(count),
        buffers.items[:item_count],
        buffers.counts[:item_count],
        check_only_count,
    )
    return (
        branch,
        row_count,
        is_viable and size + perfect_count + item_count - check_only_count >= config.min_size,
    )


@inline_kernel
def recode_branch(buffers: ProjectionBuffers, row_count: int, item_count: int) -> None:
    """Recode the gathered rows in place, from the database's ranks to the branch's."""
    for rank in range(item_count):
        buffers.ranks[buffers.frequent_ranks[rank]] = rank
    recode_rows(buffers.rows, row_count, buffers.ranks, buffers.rows, buffers.scratch)
    for rank in range(item_count):
        buffers.ranks[buffers.frequent_ranks[rank]] = DROPPED


@inline_kernel
def merge_branch(buffers: ProjectionBuffers, row_count: int, min_length: int) -> int:
    """Merge the rows of at least `min_length` items into `merged_rows`; return their number."""
    slots = buffers.slots[: 2 * row_count + 1]
    for slot in range(len(slots)):
        slots[slot] = 0
    hash_rows(buffers.rows, row_count, buffers.hashes)
    return merge_rows(
        buffers.rows, buffers.hashes[:row_count], min_length, buffers.merged_rows, 0, slots
    )
