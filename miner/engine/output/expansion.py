"""Expands records into itemsets, each written directly to its final offset in the result.

The result is sorted by descending count, then ascending size. A bucket holds the itemsets of one
count and size.
"""

from typing import NamedTuple

import numpy as np

from miner.data.ragged_array import RaggedArray, get_id_dtype
from miner.engine.output.records import (
    HEADER_WORDS,
    count_combinations,
    get_optional_range,
    read_header,
)
from miner.engine.output.tie_sort import MAX_AUTO_SORTED_ROWS, sort_ties
from miner.engine.scheduling import tuning
from miner.engine.search_config import SearchConfig
from miner.runtime.array_types import I64, U32, IntegerArray
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import inline_kernel, ix, kernel
from miner.runtime.simd import LANES, allocate_padded, compress_store_exact, load, popcount
from miner.runtime.sorting import count_smaller_keys


class ExpansionBuffers(NamedTuple):
    items: U32  # a record's items, sorted
    masks: U32  # for each vector of `items`, the lanes that the current itemset has
    sorted_indices: U32  # the index in `items` of each of the record's items
    combination: U32  # the chosen optional items, as indices into the record


class ExpansionTarget(NamedTuple):
    first_buckets: U32  # by count: the bucket of size 1
    cursors: I64  # by bucket: where in `items` its next itemset goes
    items: IntegerArray


@kernel
def find_max_sizes(records: U32, config: SearchConfig, max_sizes: U32) -> int:
    """Raise `max_sizes` (uint32 [count]) to the largest itemset size with each count.

    Returns the estimated work of expanding `records`.
    """
    offset = work = 0
    while offset < len(records):
        count, fixed_count, optional_count = read_header(records, offset)
        offset += HEADER_WORDS + fixed_count + optional_count
        if count >= config.min_count:
            max_sizes[ix(count)] = max(
                max_sizes[ix(count)], min(fixed_count + optional_count, config.max_size)
            )
            work += tuning.ITEMSETS_PER_RECORD + (1 << min(optional_count, 20))
    return work


@kernel
def count_bucket_rows(
    records: U32, config: SearchConfig, first_buckets: U32, row_counts: I64
) -> None:
    """Add the itemsets of `records` to `row_counts` (int64 [bucket])."""
    offset = 0
    while offset < len(records):
        count, fixed_count, optional_count = read_header(records, offset)
        offset += HEADER_WORDS + fixed_count + optional_count
        if count >= config.min_count:
            min_chosen, chosen_end = get_optional_range(fixed_count, optional_count, config)
            for chosen_count in range(min_chosen, chosen_end):
                bucket = first_buckets[ix(count)] + fixed_count + chosen_count - 1
                row_counts[ix(bucket)] += np.int64(count_combinations(optional_count, chosen_count))


@inline_kernel
def sort_record(ids: U32, codes: U32, buffers: ExpansionBuffers) -> None:
    for i in range(len(ids)):
        sorted_index = count_smaller_keys(ids, ids[i])
        buffers.items[ix(sorted_index)] = codes[ids[i]]
        buffers.sorted_indices[i] = sorted_index


@inline_kernel
def write_all_subsets(
    record_size: int, fixed_count: int, buffers: ExpansionBuffers, cursors: I64, items: IntegerArray
) -> None:
    """Write every itemset of a record that fits two vectors and that no size limit cuts.

    `cursors` is indexed by itemset size minus one.
    """
    optional_mask = 0
    for sorted_index in buffers.sorted_indices[fixed_count:record_size]:
        optional_mask |= 1 << sorted_index
    low = load(buffers.items, 0)
    high = load(buffers.items, LANES)
    fixed_mask = (1 << record_size) - 1 - optional_mask
    subset_mask = 0
    while True:
        itemset_mask = fixed_mask | subset_mask
        size = popcount(itemset_mask)
        low_count = popcount(itemset_mask & 0xFFFF)
        end = cursors[ix(size - 1)]
        cursors[ix(size - 1)] = end + size
        compress_store_exact(items, end, low, itemset_mask)
        if record_size > LANES:
            compress_store_exact(items, end + low_count, high, itemset_mask >> LANES)
        subset_mask = (subset_mask - optional_mask) & optional_mask
        if not subset_mask:
            return


@inline_kernel
def toggle_item(buffers: ExpansionBuffers, choice: int) -> None:
    sorted_index = buffers.sorted_indices[choice]
    buffers.masks[sorted_index >> 4] ^= 1 << (sorted_index & 15)


@inline_kernel
def write_combinations(
    buffers: ExpansionBuffers,
    record_size: int,
    fixed_count: int,
    chosen_count: int,
    items: IntegerArray,
    end: int,
) -> int:
    """Write one itemset for each choice of `chosen_count` optional items; return the new `end`."""
    for vector in range((record_size + LANES - 1) // LANES):
        buffers.masks[vector] = 0
    for i in range(fixed_count + chosen_count):
        buffers.combination[ix(max(i - fixed_count, 0))] = i
        toggle_item(buffers, i)
    while True:
        for start in range(0, record_size, LANES):
            mask = buffers.masks[ix(start >> 4)]
            compress_store_exact(items, end, load(buffers.items, start), mask)
            end += popcount(mask)
        # Advance the last index that can advance, and reset the later ones to follow it.
        pivot = chosen_count - 1
        while pivot >= 0 and buffers.combination[ix(pivot)] == record_size - chosen_count + pivot:
            toggle_item(buffers, buffers.combination[ix(pivot)])
            pivot -= 1
        if pivot < 0:
            return end
        choice = buffers.combination[ix(pivot)]
        toggle_item(buffers, choice)
        for i in range(pivot, chosen_count):
            choice += 1
            buffers.combination[ix(i)] = choice
            toggle_item(buffers, choice)


@kernel
def expand_records(
    records: U32,
    config: SearchConfig,
    codes: U32,
    target: ExpansionTarget,
    buffers: ExpansionBuffers,
) -> None:
    """Write the itemsets of `records` at their buckets' cursors.

    `codes` (uint32 [item id]) maps dataset item ids to the values written.
    """
    first_buckets, cursors, items = target
    offset = 0
    while offset < len(records):
        count, fixed_count, optional_count = read_header(records, offset)
        record_size = fixed_count + optional_count
        start = offset + HEADER_WORDS
        offset = offset + HEADER_WORDS + record_size
        if count < config.min_count:
            continue
        ids = records[start:offset]
        size_cursors = cursors[first_buckets[ix(count)] :]
        if not optional_count and fixed_count >= config.min_size:
            end = size_cursors[ix(fixed_count - 1)]
            for item_id in ids:
                items[ix(end + count_smaller_keys(ids, item_id))] = codes[item_id]
            size_cursors[ix(fixed_count - 1)] = end + fixed_count
            continue
        sort_record(ids, codes, buffers)
        if fixed_count >= config.min_size and record_size <= min(config.max_size, 2 * LANES):
            write_all_subsets(record_size, fixed_count, buffers, size_cursors, items)
            continue
        min_chosen, chosen_end = get_optional_range(fixed_count, optional_count, config)
        for chosen_count in range(min_chosen, chosen_end):
            size = fixed_count + chosen_count
            size_cursors[size - 1] = write_combinations(
                buffers, record_size, fixed_count, chosen_count, items, size_cursors[size - 1]
            )


class Buckets(NamedTuple):
    counts: I64
    sizes: I64
    row_ends: I64
    value_ends: I64


@kernel
def fill_offsets_and_counts(buckets: Buckets, first_row: int, offsets: I64, counts: I64) -> None:
    """Fill `offsets` and `counts` (int64 [row]) for the result rows from `first_row`."""
    row = 0
    for bucket in range(len(buckets.counts)):
        count = buckets.counts[bucket]
        size = buckets.sizes[bucket]
        end = buckets.row_ends[bucket] - first_row
        for i in range(row, min(end, len(counts))):
            offsets[ix(i)] = buckets.value_ends[bucket] - (end - i) * size
            counts[ix(i)] = count
        row = max(row, end)


def partition_batches(batches: list[U32], work: list[int], max_partitions: int) -> list[list[U32]]:
    """Split `batches` into consecutive partitions of about equal work."""
    preceding_work = 0
    total_work = sum(work) + 1
    partitions: list[list[U32]] = [
        []
        for _ in range(min(max_partitions, 1 + total_work // tuning.MIN_EXPANSION_WORK_PER_THREAD))
    ]
    for batch, batch_work in zip(batches, work, strict=True):
        partitions[(preceding_work + batch_work // 2) * len(partitions) // total_work].append(batch)
        preceding_work += batch_work
    return partitions


def list_itemsets(
    batches: list[U32],
    config: SearchConfig,
    item_ids: U32,
    transaction_count: int,
    context: ExecutionContext,
) -> tuple[RaggedArray, I64, dict[int, int]]:
    """Return the itemsets as indices into `item_ids`, their counts, and their number by size.

    Clears `batches`, to free their memory early.
    """
    max_sizes = np.zeros(transaction_count + 1, np.uint32)
    work = [find_max_sizes(batch, config, max_sizes) for batch in batches]
    distinct_counts = np.flatnonzero(max_sizes != 0)[::-1]
    bucket_spans = max_sizes[distinct_counts].astype(np.int64)
    first_buckets = max_sizes  # Reuses the array, whose values are no longer needed.
    first_buckets[distinct_counts] = np.cumsum(bucket_spans) - bucket_spans
    bucket_counts = np.repeat(distinct_counts, bucket_spans)
    sizes = np.arange(len(bucket_counts)) - first_buckets[bucket_counts] + 1

    partitions = partition_batches(
        batches, work, 1 if context.pool.size == 1 else 2 * context.pool.size
    )
    partition_row_counts = np.zeros((len(partitions), len(sizes)), np.int64)

    def count_partition(index: int) -> None:
        for batch in partitions[index]:
            count_bucket_rows(batch, config, first_buckets, partition_row_counts[index])

    context.pool.run_indexed(count_partition, len(partitions))
    bucket_row_counts = partition_row_counts.sum(axis=0)
    row_count = int(bucket_row_counts.sum())
    value_count = int((bucket_row_counts * sizes.astype(float)).sum())
    item_dtype = get_id_dtype(len(item_ids))
    record_bytes = sum(batch.nbytes for batch in batches)
    context.reserve(16 * row_count + value_count * item_dtype().itemsize, "the result")

    buckets = Buckets(
        bucket_counts, sizes, np.cumsum(bucket_row_counts), np.cumsum(bucket_row_counts * sizes)
    )
    cursors = (
        buckets.value_ends
        - (bucket_row_counts - np.cumsum(partition_row_counts, axis=0) + partition_row_counts)
        * sizes
    )
    codes = np.zeros(int(item_ids.max(initial=0)) + 1, np.uint32)
    codes[item_ids] = np.arange(len(item_ids))
    items = np.empty(value_count, item_dtype)

    def expand_partition(index: int) -> None:
        buffers = ExpansionBuffers(
            *(allocate_padded(len(item_ids) + LANES) for _ in ExpansionBuffers._fields)
        )
        target = ExpansionTarget(first_buckets, cursors[index], items)
        for batch in partitions[index]:
            context.raise_if_stopped()
            expand_records(batch, config, codes, target, buffers)

    with context.reserve_temporarily(record_bytes, "the result"):
        context.pool.run_indexed(expand_partition, len(partitions))
    if context.sort_ties or row_count <= MAX_AUTO_SORTED_ROWS:
        sort_ties(bucket_row_counts, sizes, items, context)
    slice_count = min(len(partitions), context.pool.size)
    batches.clear()
    partitions.clear()

    offsets = np.empty(row_count + 1, np.int64)
    counts = np.empty(row_count, np.int64)
    offsets[row_count] = value_count

    def fill_partition(index: int) -> None:
        row_slice = slice(row_count * index // slice_count, row_count * (index + 1) // slice_count)
        fill_offsets_and_counts(buckets, row_slice.start, offsets[row_slice], counts[row_slice])

    context.pool.run_indexed(fill_partition, slice_count)
    by_size = np.bincount(sizes, bucket_row_counts).astype(np.int64)
    counts_by_size = {
        size: itemset_count for size, itemset_count in enumerate(by_size.tolist()) if itemset_count
    }
    return RaggedArray(offsets, items), counts, counts_by_size
