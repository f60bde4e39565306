"""Value sums by scanning the rows of each rarest item, once for all itemsets that share it.

This suits many short transactions, whose bitsets would be long and sparse. Items are ranked from
1 by descending count, so a branch needs only the row prefix that ends with the branch's item.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np

from miner.analysis.values.kernel_inputs import OCCURRENCES_PER_CALL, ValuedTransactions
from miner.data.ragged_array import RaggedArray
from miner.runtime.array_types import I64, U32
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import inline_kernel, ix, kernel
from miner.runtime.simd import (
    LANES,
    allocate_padded,
    count_trailing_zeros,
    load,
    popcount,
    prefetch,
    splat,
    store,
)
from miner.runtime.sorting import count_smaller_keys

_BLOCK_ROWS = 32 * LANES  # one vector of bits; the amounts fit in the CPU cache
_COLUMN_STRIDE = _BLOCK_ROWS + 8  # padded, so that one row's amounts map to different cache sets
_PREFETCH_DISTANCE = 12
# A chunk should fit in the CPU cache, but each chunk costs one pass over all itemsets.
_CHUNK_OCCURRENCES = 1 << 19
_CHUNK_OCCURRENCES_PER_ITEMSET = 12
# A row's total is stored like an item, under a reserved rank and slot.
_TOTAL_RANK = 0
_TOTAL_SLOT = 1
_ZERO_SLOT = 2  # never written


class ItemsetBranches(NamedTuple):
    """Itemsets grouped into branches. Branch r has those whose rarest item has rank r."""

    ranks: U32  # by label index; 0 for an item that is in no itemset of two or more
    branch_offsets: I64  # by branch: its first itemset
    offsets: I64  # by itemset, into `items`
    items: U32  # as ranks


class RowChunk(NamedTuple):
    """Consecutive rows, each stored as its total followed by its items in rank order."""

    ranks: U32
    amounts: I64
    prefix_offsets: I64  # by branch, into `prefixes`
    prefixes: U32  # (prefixes, 2): the start and end of a row prefix in `ranks`
    row_buffer: U32  # one unsorted row: its ranks, and in the second half its occurrence indices


class ColumnBlock(NamedTuple):
    """Up to `_BLOCK_ROWS` row prefixes, transposed. Each item of the branch has a slot.

    Slot 0 receives all other items, which avoids a conditional in `fill_block`.
    """

    slots: U32  # by rank
    bits: U32  # (slots, LANES), flattened
    amounts: I64  # (slots, _COLUMN_STRIDE), flattened
    matching_rows: U32
    cursor: I64  # the branch, and the number of its prefixes already processed


@kernel
def fill_chunk(
    data: ValuedTransactions, start: int, end: int, ranks: U32, chunk: RowChunk, item_sums: I64
) -> None:
    """Copy rows `start` to `end` into `chunk`, and list each branch's row prefixes.

    Also adds each single item's value and basket value to `item_sums`, int64 (labels + 1, 2).
    """
    cursors = chunk.prefix_offsets[1:]
    chunk_size = 0
    half = len(chunk.row_buffer) // 2
    for row in range(start, end):
        size = 0
        total = data.totals[ix(row)]
        for i in range(data.starts[ix(row)], data.starts[ix(row + 1)]):
            item = data.label_indices[data.items[ix(i)]]
            item_sums[item, 0] += data.amounts[ix(i)]
            item_sums[item, 1] += total
            # Branch-free append: always write, and advance only for a ranked item.
            chunk.row_buffer[ix(size)] = ranks[item]
            chunk.row_buffer[ix(half + size)] = i
            size += ranks[item] != 0
        if size > 1:
            chunk.ranks[ix(chunk_size)] = _TOTAL_RANK
            chunk.amounts[ix(chunk_size)] = total
            for j in range(size):
                rank = chunk.row_buffer[j]
                position = chunk_size + 1 + count_smaller_keys(chunk.row_buffer[:size], rank)
                chunk.ranks[ix(position)] = rank
                chunk.amounts[ix(position)] = data.amounts[chunk.row_buffer[ix(half + j)]]
                cursors[rank] += 1
            chunk_size += size + 1
    offset = row_start = 0
    for rank in range(len(cursors)):
        prefix_count = cursors[rank]
        cursors[rank] = offset
        offset += prefix_count
    for i in range(chunk_size):
        rank = chunk.ranks[i]
        row_start = i if rank == _TOTAL_RANK else row_start
        cursor = cursors[rank]
        # Branch-free: a total writes to the unused last prefix, and does not advance its cursor.
        prefix = ix(len(chunk.prefixes) - 1 if rank == _TOTAL_RANK else cursor)
        chunk.prefixes[prefix, 0] = row_start
        chunk.prefixes[prefix, 1] = i + 1
        cursors[rank] = cursor + (rank != _TOTAL_RANK)


@inline_kernel
def fill_block(chunk: RowChunk, start: int, end: int, slot_count: int, block: ColumnBlock) -> int:
    """Transpose prefixes `start` to `end` into `block`, and return the occurrence count."""
    for word in range(0, slot_count * LANES, LANES):
        store(block.bits, word, splat(0))
    occurrence_count = 0
    for row in range(end - start):
        upcoming_start = chunk.prefixes[ix(min(start + row + _PREFETCH_DISTANCE, end - 1)), 0]
        prefetch(chunk.ranks, upcoming_start)
        prefetch(chunk.amounts, upcoming_start)
        prefetch(chunk.amounts, upcoming_start + 6)
        prefix_start = chunk.prefixes[ix(start + row), 0]
        prefix_end = chunk.prefixes[ix(start + row), 1]
        for i in range(prefix_start, prefix_end):
            slot = np.int64(block.slots[chunk.ranks[ix(i)]])
            block.amounts[ix(slot * _COLUMN_STRIDE + row)] = chunk.amounts[ix(i)]
            block.bits[ix(slot * LANES + (row >> 5))] |= 1 << (row & 31)
        occurrence_count += np.int64(prefix_end - prefix_start)
    return occurrence_count


@inline_kernel
def list_set_bits(mask: Any, row_count: int, output: U32) -> int:
    """Write the indices of the set bits of the vector `mask` to `output`, and return the count."""
    store(output, _BLOCK_ROWS + LANES, mask)
    count = 0
    for first_row in range(0, row_count, 64):
        word = _BLOCK_ROWS + LANES + (first_row >> 5)
        bits = np.int64(output[ix(word)]) | np.int64(output[ix(word + 1)]) << 32
        position = count
        count += popcount(bits)
        while True:
            # Six unconditional writes avoid a branch per bit. Surplus entries are never read.
            for _ in range(6):
                output[ix(position)] = first_row + count_trailing_zeros(bits)
                position += 1
                bits &= bits - 1
            if not bits:
                break
    return count


@inline_kernel
def get_column_offset(block: ColumnBlock, itemset: U32, i: int) -> int:
    """Return the offset of item `i` in `block.amounts`, or of zeros if `i` is out of range."""
    slot = np.int64(block.slots[itemset[ix(i)]]) if i < len(itemset) else _ZERO_SLOT
    return _COLUMN_STRIDE * slot


@inline_kernel
def accumulate_block(
    branches: ItemsetBranches, branch: int, row_count: int, block: ColumnBlock, sums: I64
) -> int:
    """Add the rows of `block` to the `sums` of the branch's itemsets, and return the work done."""
    work = 0
    amounts = block.amounts
    for index in range(branches.branch_offsets[branch], branches.branch_offsets[branch + 1]):
        itemset = branches.items[branches.offsets[ix(index)] : branches.offsets[ix(index + 1)]]
        mask = splat(-1)
        value = basket_value = 0
        for item in itemset:
            mask = mask & load(block.bits, block.slots[item] * LANES)
        match_count = list_set_bits(mask, row_count, block.matching_rows)
        # Four items per pass, because each variable-length loop costs a branch misprediction.
        for i in range(0, len(itemset), 4):
            column_0 = get_column_offset(block, itemset, i)
            column_1 = get_column_offset(block, itemset, i + 1)
            column_2 = get_column_offset(block, itemset, i + 2)
            column_3 = get_column_offset(block, itemset, i + 3)
            basket_value = 0
            work = work + LANES + match_count
            for j in range(match_count):
                row = np.int64(block.matching_rows[j])
                basket_value += amounts[ix(_COLUMN_STRIDE * _TOTAL_SLOT + row)]
                value += amounts[ix(column_0 + row)] + amounts[ix(column_1 + row)]
                value += amounts[ix(column_2 + row)] + amounts[ix(column_3 + row)]
        sums[ix(index), 0] += value
        sums[ix(index), 1] += basket_value
    return work


@kernel
def accumulate_branches(
    chunk: RowChunk, branches: ItemsetBranches, block: ColumnBlock, sums: I64
) -> None:
    """Add `chunk` to `sums`, int64 (itemsets, 2), from `block.cursor` up to the work limit."""
    cursor = block.cursor
    work = 0
    block.slots[_TOTAL_RANK] = _TOTAL_SLOT
    while cursor[0] < len(block.slots) and work < OCCURRENCES_PER_CALL:
        branch = cursor[0]
        slot_count = _ZERO_SLOT + 1
        itemset_start = branches.branch_offsets[branch]
        itemset_end = branches.branch_offsets[branch + 1]
        items = branches.items[branches.offsets[itemset_start] : branches.offsets[itemset_end]]
        for item in items:
            if not block.slots[item]:
                block.slots[item] = slot_count
                slot_count += 1
        start = chunk.prefix_offsets[branch] + cursor[1]
        end = chunk.prefix_offsets[branch + 1] if len(items) else start
        while start < end and work < OCCURRENCES_PER_CALL:
            work += fill_block(chunk, start, min(start + _BLOCK_ROWS, end), slot_count, block)
            work += accumulate_block(branches, branch, min(_BLOCK_ROWS, end - start), block, sums)
            start += _BLOCK_ROWS
            cursor[1] += _BLOCK_ROWS
        for item in items:
            block.slots[item] = 0
        if start >= end:
            cursor[0] = branch + 1
            cursor[1] = 0


def _build_branches(
    item_order: I64, itemsets: RaggedArray, rarest_items: I64
) -> tuple[ItemsetBranches, I64]:
    """Group the itemsets of two or more items, and also return their rows in `itemsets`."""
    ranks = np.zeros(len(item_order) + 1, np.uint32)
    ranks[item_order] = np.arange(len(item_order), 0, -1)
    rows = np.flatnonzero(itemsets.compute_lengths() > 1)
    rows = rows[np.argsort(ranks[rarest_items[rows]], kind="stable")]
    sorted_itemsets = itemsets[rows]
    branch_sizes = np.bincount(ranks[rarest_items[rows]], minlength=len(ranks))
    ranks[np.bincount(sorted_itemsets.values, minlength=len(ranks)) == 0] = 0
    branches = ItemsetBranches(
        ranks=ranks,
        branch_offsets=np.append(0, np.cumsum(branch_sizes)),
        offsets=sorted_itemsets.offsets,
        items=ranks.take(sorted_itemsets.values),
    )
    return branches, rows


def _find_chunk_bounds(
    data: ValuedTransactions, itemset_count: int, thread_count: int
) -> list[int]:
    """Return the row bounds of chunks of similar size, equally many for each thread."""
    target_size = max(_CHUNK_OCCURRENCES, _CHUNK_OCCURRENCES_PER_ITEMSET * itemset_count)
    target_size = min(target_size, 4 * OCCURRENCES_PER_CALL)
    chunk_count = thread_count * (len(data.items) // (thread_count * target_size) + 1)
    occurrence_starts = np.linspace(0, len(data.items), chunk_count + 1)[:-1].astype(np.uint32)
    return [*np.searchsorted(data.starts, occurrence_starts).tolist(), len(data.totals)]


def _allocate_chunk(max_occurrences: int, rank_count: int) -> RowChunk:
    capacity = max_occurrences * 3 // 2  # A stored row has one total for at least two items.
    return RowChunk(
        ranks=np.empty(capacity, np.uint32),
        amounts=np.empty(capacity, np.int64),
        prefix_offsets=np.empty(rank_count + 1, np.int64),
        prefixes=np.empty((max_occurrences, 2), np.uint32),
        row_buffer=np.empty(2 * rank_count, np.uint32),
    )


def _allocate_block(max_slots: int, rank_count: int) -> ColumnBlock:
    return ColumnBlock(
        slots=np.zeros(rank_count, np.uint32),
        bits=allocate_padded(max_slots * LANES),
        amounts=np.zeros(_COLUMN_STRIDE * max_slots, np.int64),
        matching_rows=allocate_padded(_BLOCK_ROWS + 2 * LANES),
        cursor=np.empty(2, np.int64),
    )


def compute_horizontal_sums(
    data: ValuedTransactions,
    item_order: I64,
    itemsets: RaggedArray,
    rarest_items: I64,
    context: ExecutionContext,
) -> I64:
    """Return each itemset's value and basket value, shape (itemsets, 2).

    `item_order` has the label indices by ascending count. `rarest_items` is by itemset.
    """
    branches, rows = _build_branches(item_order, itemsets, rarest_items)
    rank_count = len(branches.ranks)
    max_branch_items = int(np.diff(branches.offsets[branches.branch_offsets]).max(initial=0))
    max_slots = _ZERO_SLOT + 1 + min(len(item_order), max_branch_items)
    thread_count = min(context.pool.size, 1 + len(data.items) // _CHUNK_OCCURRENCES)
    bounds = _find_chunk_bounds(data, len(rows), thread_count)
    max_occurrences = int(np.diff(data.starts[bounds]).max()) + 1
    thread_bytes = (
        26 * max_occurrences + 8 * _BLOCK_ROWS * max_slots + 16 * len(rows) + 32 * rank_count
    )
    context.reserve(thread_count * thread_bytes + 12 * len(branches.items), "the value index")
    itemset_sums = np.zeros((thread_count, len(rows), 2), np.int64)
    item_sums = np.zeros((thread_count, rank_count, 2), np.int64)
    chunk_counter = itertools.count()

    def process_chunks(thread_index: int) -> None:
        chunk = _allocate_chunk(max_occurrences, rank_count)
        block = _allocate_block(max_slots, rank_count)
        for i in range(thread_index, len(bounds) - 1, thread_count):
            context.report_progress(next(chunk_counter) / len(bounds))
            chunk.prefix_offsets[:] = 0
            block.cursor[:] = 0
            fill_chunk(
                data, bounds[i], bounds[i + 1], branches.ranks, chunk, item_sums[thread_index]
            )
            while block.cursor[0] < rank_count:
                context.raise_if_stopped()
                accumulate_branches(chunk, branches, block, itemset_sums[thread_index])

    context.pool.run_indexed(process_chunks, thread_count)
    sums = item_sums.sum(axis=0)[rarest_items]
    sums[rows] = itemset_sums.sum(axis=0)
    return sums
