"""Kernels that build, validate, copy and remap rows in compressed sparse row (CSR) form."""

from typing import NamedTuple

import numpy as np

from miner.runtime.array_types import I64, U32, BoolArray, IntegerArray
from miner.runtime.jit import inline_kernel, ix, kernel
from miner.runtime.sorting import count_smaller_keys, shell_sort

NO_ITEM = 0xFFFF_FFFF  # the id of a text that is empty after normalization
ROW_MARKER_ID = NO_ITEM - 1  # not an item: it only declares that its row exists
_MAX_RANK_SORT_LENGTH = 128  # longer rows use Shell sort
_TABLE_WRITES_PER_SEARCH = 16  # lookup-table writes that cost as much as one binary search


@kernel
def scatter_items(rows: U32, codes: U32, ids: U32, cursors: U32, items: U32) -> None:
    """Write `ids[codes[i]]` to `items` at the cursor of row `rows[i]`, and advance that cursor.

    All arrays are uint32. `rows` and `codes` are parallel; `cursors` has an entry for each row.
    """
    for i in range(len(codes)):
        items[cursors[rows[i]]] = ids[codes[i]]
        cursors[rows[i]] += 1


@kernel
def compact_rows(
    ends: U32, items: U32, starts: U32, row_exists: BoolArray, last_seen_row: U32, scratch: U32
) -> tuple[int, int]:
    """Sort, deduplicate and compact the rows of `items` in place, dropping rows that do not exist.

    `ends` (uint32) and the output `row_exists` (bool) have an entry for each input row. `starts`
    (uint32, one longer) receives the new offsets. `last_seen_row` (zeroed) and `scratch` are
    uint32, with one entry more than there are item ids. Return the number of rows that remain and
    the number of duplicate items removed.
    """
    row_count = duplicate_count = start = write_offset = 0
    for row in range(len(ends)):
        size = 0
        exists = False
        for item in items[start : ends[row]]:
            exists |= item != NO_ITEM
            if item < ROW_MARKER_ID:
                is_new = last_seen_row[item] != row + 1
                scratch[ix(size)] = item
                last_seen_row[item] = row + 1
                size = size + is_new
                duplicate_count = duplicate_count + (not is_new)
        distinct = scratch[:size]
        start = np.int64(ends[row])
        if size > _MAX_RANK_SORT_LENGTH:
            shell_sort(distinct)
        for i, item in enumerate(distinct):
            items[
                ix(
                    write_offset
                    + (i if size > _MAX_RANK_SORT_LENGTH else count_smaller_keys(distinct, item))
                )
            ] = item
        write_offset = write_offset + size
        row_count = row_count + exists
        starts[row_count] = write_offset
        row_exists[row] = exists
    return row_count, duplicate_count


@kernel
def validate_and_count(starts: U32, items: U32, counts: U32) -> int:
    """Add the rows' items to `counts`. Return the maximum row length, or -1 if a row is invalid.

    All arrays are uint32; `counts` is indexed by item id. Rows are strictly increasing if ids
    descend only at row starts. Flat loops count all descents and those at row starts, which avoids
    branch mispredictions.
    """
    max_length = min_length = 0
    for row in range(len(starts) - 1):
        size = np.int64(starts[ix(row + 1)]) - np.int64(starts[ix(row)])
        max_length = max(max_length, size)
        min_length = min(min_length, size)
    if min_length < 0 or starts[-1] > len(items):
        return -1
    values = items[starts[0] : starts[-1]]
    if not len(values):
        return 0
    max_id = values[0]
    descent_count = 0
    for i in range(1, len(values)):
        max_id = max(max_id, values[ix(i)])
        descent_count += values[ix(i)] <= values[ix(i - 1)]
    for row in range(1, len(starts) - 1):
        i = starts[ix(row)]
        if starts[0] < i < starts[ix(row + 1)]:
            descent_count -= items[i] <= items[ix(i - 1)]
    if descent_count or max_id >= len(counts):
        return -1
    for item in values:
        counts[item] += 1
    return max_length


@kernel
def copy_rows(values: IntegerArray, source_starts: U32, starts: U32, target: IntegerArray) -> None:
    """Fill `target[starts[r]:starts[r + 1]]` from `values[source_starts[r]:]`, for each row r."""
    for row in range(len(source_starts)):
        shift = np.int64(source_starts[row]) - np.int64(starts[row])
        for i in range(np.int64(starts[row]), np.int64(starts[row + 1])):
            target[ix(i)] = values[ix(i + shift)]


@kernel
def remap_ids(items: U32, ids: U32, target: U32) -> None:
    """Set `target[i] = ids[items[i]]` (uint32). Unlike `np.take`, make no int64 copy of `items`."""
    for i in range(len(items)):
        target[i] = ids[items[i]]


class OccurrenceSums(NamedTuple):
    """CSR rows with an accumulator for each item occurrence."""

    starts: U32
    items: U32
    sums: I64  # parallel to `items`
    item_offsets: U32  # scratch, indexed by item id: its index into `items` in the current row


@kernel
def accumulate_amounts(target: OccurrenceSums, rows: U32, ids: U32, amounts: I64) -> None:
    """Add `amounts[i]` to the occurrence of item `ids[i]` in row `rows[i]`.

    `rows`, `ids` (uint32) and `amounts` (int64) are parallel. Ids that are not items are skipped.
    """
    starts = target.starts
    items = target.items
    sums = target.sums
    item_offsets = target.item_offsets
    i = 0
    while i < len(amounts):
        run_end = i + 1
        while run_end < len(amounts) and rows[ix(run_end)] == rows[ix(i)]:
            run_end += 1
        row_start = np.int64(starts[rows[i]])
        row_end = np.int64(starts[rows[i] + 1])
        # A row's lines are usually adjacent, and a lookup table is then faster than searching.
        use_table = row_end - row_start <= _TABLE_WRITES_PER_SEARCH * (run_end - i)
        for offset in range(row_start, row_end if use_table else row_start):
            item_offsets[items[ix(offset)]] = offset
        for line in range(i, run_end):
            item = ids[ix(line)]
            if item < ROW_MARKER_ID:
                item_offset = (
                    np.int64(item_offsets[item])
                    if use_table
                    else find_item_offset(items, row_start, row_end, item)
                )
                sums[ix(item_offset)] += amounts[ix(line)]
        i = run_end


@inline_kernel
def find_item_offset(items: U32, start: int, end: int, item: int) -> int:
    """Return the index of `item` in the sorted `items[start:end]`, by branchless binary search."""
    size = end - start
    while size > 1:
        half = size >> 1
        start = start + half * (items[ix(start + half)] <= item)
        size = size - half
    return start


@kernel
def sum_row_amounts(starts: U32, amounts: I64, sums: I64) -> None:
    """Set `sums[r]` to the sum of `amounts[starts[r]:starts[r + 1]]` (int64)."""
    for row in range(len(sums)):
        total = 0
        for offset in range(starts[row], starts[row + 1]):
            total += amounts[ix(offset)]
        sums[row] = total
