"""Value sums by intersecting per-item row lists, which suits few or long transactions."""

import math
from typing import NamedTuple

import numpy as np

from miner.analysis.values.kernel_inputs import OCCURRENCES_PER_CALL, ValuedTransactions
from miner.data.ragged_array import RaggedArray
from miner.runtime.array_types import I64, U32, BoolArray
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import inline_kernel, ix, kernel
from miner.runtime.simd import (
    LANES,
    allocate_padded,
    count_trailing_zeros,
    load,
    popcount,
    splat,
    store,
)

_MIN_ITEMSETS_PER_PARTITION = 256
_MIN_BITSET_WORDS = 1 << 21
_BITSET_WORDS_PER_OCCURRENCE = 2


class ValueIndex(NamedTuple):
    """For each item: the ascending ids of the rows that contain it, and its amount in each.

    The most frequent items also have their rows as a bitset. `word_offsets` has the position in
    `rows` of each word's first row, so a popcount locates any row's amount.
    """

    offsets: I64  # by item, into `rows` and `amounts`
    rows: U32
    amounts: I64
    totals: I64  # by row
    bitset_starts: I64  # by item; -1 if it has no bitset
    bitsets: U32
    word_offsets: U32
    word_count: int  # per bitset


@kernel
def fill_row_lists(
    data: ValuedTransactions, start: int, end: int, cursors: I64, index: ValueIndex
) -> None:
    """Add rows `start` to `end` to `index`. `cursors`, int64 (items,), are the write positions."""
    for row in range(start, end):
        for i in range(data.starts[ix(row)], data.starts[ix(row + 1)]):
            item = data.label_indices[data.items[ix(i)]]
            if item < len(cursors):
                position = cursors[item]
                amount = data.amounts[ix(i)]
                index.rows[ix(position)] = row
                index.amounts[ix(position)] = amount
                cursors[item] = position + 1


@kernel
def fill_bitsets(index: ValueIndex, items: I64) -> None:
    """Fill `index.bitsets` and `index.word_offsets` for `items`."""
    for item in items:
        start = index.bitset_starts[item]
        # Descending, so that the last write for each word is that of its first row.
        for i in range(index.offsets[item + 1] - 1, index.offsets[item] - 1, -1):
            row = np.int64(index.rows[ix(i)])
            index.bitsets[ix(start + (row >> 5))] |= 1 << (row & 31)
            index.word_offsets[ix(start + (row >> 5))] = i


@inline_kernel
def get_amount(index: ValueIndex, word: int, bit: int) -> int:
    lower_bit_count = popcount(np.int64(index.bitsets[ix(word)]) & (1 << bit) - 1)
    return index.amounts[ix(index.word_offsets[ix(word)] + lower_bit_count)]


@inline_kernel
def sum_by_bitsets(index: ValueIndex, bitset_starts: I64, lane_buffer: U32) -> tuple[int, int]:
    """Return the value and basket value of the itemset whose bitsets are at `bitset_starts`."""
    value = basket_value = 0
    for first_word in range(0, index.word_count, LANES):
        matches = splat(-1)
        for start in bitset_starts:
            matches = matches & load(index.bitsets, start + first_word)
        lane_mask = matches != splat(0)
        store(lane_buffer, 0, matches)
        while lane_mask:
            lane = count_trailing_zeros(lane_mask)
            word = first_word + lane
            bits = np.int64(lane_buffer[ix(lane)])
            lane_mask &= lane_mask - 1
            while bits:
                bit = count_trailing_zeros(bits)
                bits &= bits - 1
                basket_value += index.totals[ix(32 * word + bit)]
                for start in bitset_starts:
                    value += get_amount(index, start + word, bit)
    return value, basket_value


@inline_kernel
def sum_by_row_lists(
    index: ValueIndex, itemset: U32, rarest_item: int, cursors: I64
) -> tuple[int, int]:
    """Return the value and basket value, by probing the other items for each `rarest_item` row."""
    value = basket_value = 0
    for i in range(index.offsets[rarest_item], index.offsets[rarest_item + 1]):
        row = np.int64(index.rows[ix(i)])
        row_value = index.amounts[ix(i)]
        is_match = True
        for j, item in enumerate(itemset):
            start = index.bitset_starts[item]
            if item == rarest_item:
                continue
            if start >= 0:
                is_match = index.bitsets[ix(start + (row >> 5))] >> (row & 31) & 1 != 0
                row_value += get_amount(index, start + (row >> 5), row & 31) if is_match else 0
            else:
                cursor = cursors[j]
                last = index.offsets[item + 1] - 1
                while cursor < last and index.rows[ix(cursor)] < row:
                    cursor += 1
                is_match = index.rows[ix(cursor)] == row
                cursors[j] = cursor
                row_value += index.amounts[ix(cursor)]
            if not is_match:
                break
        if is_match:
            value += row_value
            basket_value += index.totals[ix(row)]
    return value, basket_value


@kernel
def sum_itemsets(
    index: ValueIndex, offsets: I64, items: U32, sums: I64, scratch: I64, lane_buffer: U32
) -> int:
    """Fill `sums`, int64 (itemsets, 2), for a prefix of the CSR itemsets, and return its length."""
    i = work = 0
    while i < len(offsets) - 1 and work < OCCURRENCES_PER_CALL:
        itemset = items[offsets[i] : offsets[i + 1]]
        rarest_item = 0
        min_count = 1 << 62
        has_bitsets = True
        for item in itemset:
            count = index.offsets[item + 1] - index.offsets[item]
            if count < min_count:
                rarest_item = np.int64(item)
                min_count = count
            has_bitsets &= index.bitset_starts[item] >= 0
        use_bitsets = has_bitsets and len(itemset) > 1 and index.word_count < 2 * LANES * min_count
        for j, item in enumerate(itemset):
            scratch[j] = index.bitset_starts[item] if use_bitsets else index.offsets[item]
        if use_bitsets:
            itemset_sums = sum_by_bitsets(index, scratch[: len(itemset)], lane_buffer)
        else:
            itemset_sums = sum_by_row_lists(index, itemset, rarest_item, scratch)
        sums[i, 0], sums[i, 1] = itemset_sums
        i += 1
        work += min_count * len(itemset)
    return i


def _build_index(
    data: ValuedTransactions, item_counts: I64, is_intersected: BoolArray, context: ExecutionContext
) -> ValueIndex:
    """Build the index, with bitsets for the most frequent items in the mask `is_intersected`."""
    row_count = len(data.totals)
    offsets = np.append(0, np.cumsum(item_counts))
    occurrence_count = int(offsets[-1])
    word_count = (row_count // (32 * LANES) + 1) * LANES
    max_words = max(_BITSET_WORDS_PER_OCCURRENCE * occurrence_count, _MIN_BITSET_WORDS)
    bitset_count = min(max_words // word_count, int(is_intersected.sum()))
    bitset_items = np.argsort(np.where(is_intersected, -item_counts, 0))[:bitset_count]
    bitset_starts = np.full(len(item_counts), -1)
    bitset_starts[bitset_items] = np.arange(bitset_count) * word_count
    total_words = bitset_count * word_count
    context.reserve(12 * occurrence_count + 8 * total_words, "the value index")
    index = ValueIndex(
        offsets=offsets,
        rows=np.empty(occurrence_count, np.uint32),
        amounts=np.empty(occurrence_count, np.int64),
        totals=data.totals,
        bitset_starts=bitset_starts,
        bitsets=np.zeros(total_words + LANES, np.uint32),
        word_offsets=np.empty(total_words, np.uint32),
        word_count=word_count,
    )
    cursors = offsets[:-1].copy()
    rows_per_call = max(row_count * OCCURRENCES_PER_CALL // max(len(data.items), 1), 1)
    for start in range(0, row_count, rows_per_call):
        context.raise_if_stopped()
        fill_row_lists(data, start, min(start + rows_per_call, row_count), cursors, index)
    partitions = np.array_split(bitset_items, 1 + occurrence_count // OCCURRENCES_PER_CALL * 4)

    def fill_partition(partition_index: int) -> None:
        context.raise_if_stopped()
        fill_bitsets(index, partitions[partition_index])

    context.pool.run_indexed(fill_partition, len(partitions))
    return index


def compute_vertical_sums(
    data: ValuedTransactions, item_counts: I64, itemsets: RaggedArray, context: ExecutionContext
) -> I64:
    """Return each itemset's value and basket value, shape (itemsets, 2)."""
    sums = np.empty((len(itemsets), 2), np.int64)
    sizes = itemsets.compute_lengths()
    max_size = int(sizes.max())
    items = itemsets.values.astype(np.uint32)
    is_intersected = np.zeros(len(item_counts), bool)
    is_intersected[itemsets.values[np.repeat(sizes > 1, sizes)]] = True
    index = _build_index(data, item_counts, is_intersected, context)
    partition_size = max(_MIN_ITEMSETS_PER_PARTITION, len(itemsets) // 1000)
    completed_count = 0  # unsynchronized, because it only drives progress

    def sum_partition(partition_index: int) -> None:
        nonlocal completed_count
        start = partition_index * partition_size
        end = min(start + partition_size, len(itemsets))
        scratch = np.empty(max_size, np.int64)
        lane_buffer = allocate_padded(LANES)
        while start < end:
            offsets = itemsets.offsets[start : end + 1]
            count = sum_itemsets(index, offsets, items, sums[start:], scratch, lane_buffer)
            start += count
            completed_count += count
            context.report_progress(completed_count / len(itemsets))

    context.pool.run_indexed(sum_partition, math.ceil(len(itemsets) / partition_size))
    return sums
