"""Sorts the itemsets of equal count and size alphabetically."""

import numpy as np

from miner.engine.scheduling import tuning
from miner.runtime.array_types import I64, U32, IntegerArray
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import inline_kernel, ix, kernel

MAX_AUTO_SORTED_ROWS = (
    # Larger results are sorted only on request: sorting can double the time of an expansion.
    10_000
)


@inline_kernel
def argsort_by_insertion(values: IntegerArray, size: int, order: U32) -> None:
    """Write the lexicographic order of the rows of `size` values to `order`."""
    for row in range(len(order)):
        position = row
        while position:
            other_start = np.int64(order[position - 1]) * size
            column = 0
            while (
                column < size - 1
                and values[ix(other_start + column)] == values[ix(row * size + column)]
            ):
                column += 1
            if values[ix(other_start + column)] < values[ix(row * size + column)]:
                break
            order[position] = order[position - 1]
            position -= 1
        order[position] = row


@inline_kernel
def argsort_by_radix(values: IntegerArray, size: int, orders: U32, digit_counts: U32) -> int:
    """Sort rows of `size` values by LSD radix sort. Return the final row of `orders` [2, row]."""
    row_count = len(values) // size
    current = 0
    for row in range(row_count):
        orders[0, row] = row
    for column in range(size - 1, -1, -1):
        for shift in range(0, 8 * values.itemsize, 8):
            for digit in range(len(digit_counts)):
                digit_counts[digit] = 0
            for row in range(row_count):
                digit_counts[ix((values[ix(row * size + column)] >> shift & 255) + 1)] += 1
            for digit in range(256):
                digit_counts[digit + 1] += digit_counts[digit]
            for i in range(row_count):
                source_row = orders[current, i]
                digit = ix(values[ix(source_row * size + column)] >> shift & 255)
                orders[1 - current, digit_counts[digit]] = source_row
                digit_counts[digit] += 1
            current = 1 - current
    return current


@kernel
def sort_buckets(
    row_counts: I64,
    sizes: I64,
    items: IntegerArray,
    scratch: IntegerArray,
    orders: U32,
    digit_counts: U32,
) -> None:
    """Sort the itemsets of each bucket in place in `items`.

    `row_counts` and `sizes` are int64 [bucket]. `scratch` (the dtype of `items`) and `orders`
    (uint32 [2, row]) must fit the largest bucket. `digit_counts` is uint32 [257].
    """
    start = 0
    for bucket in range(len(row_counts)):
        row_count = row_counts[bucket]
        size = sizes[bucket]
        final_order = 0
        values = items[start : start + row_count * size]
        start = start + row_count * size
        if row_count > tuning.MAX_INSERTION_SORT_ROWS:
            final_order = argsort_by_radix(values, size, orders, digit_counts)
        else:
            argsort_by_insertion(values, size, orders[0, :row_count])
        for i in range(len(values)):
            scratch[i] = values[i]
        for row in range(row_count):
            for i in range(size):
                values[ix(row * size + i)] = scratch[ix(orders[final_order, row] * size + i)]


def sort_ties(row_counts: I64, sizes: I64, items: IntegerArray, context: ExecutionContext) -> None:
    """Sort each bucket in `items`. Bucket b has `row_counts[b]` itemsets of `sizes[b]` items."""
    row_ends = np.cumsum(row_counts)
    value_starts = np.append(0, np.cumsum(row_counts * sizes))
    cuts = np.searchsorted(
        row_ends, np.arange(tuning.TIES_PER_CALL, row_counts.sum(), tuning.TIES_PER_CALL)
    )
    bounds = sorted({0, *cuts.tolist(), len(row_counts)})

    def sort_chunk(index: int) -> None:
        context.raise_if_stopped()
        chunk = slice(bounds[index], bounds[index + 1])
        scratch = np.empty((row_counts[chunk] * sizes[chunk]).max(), items.dtype)
        orders = np.empty((2, row_counts[chunk].max()), np.uint32)
        digit_counts = np.empty(257, np.uint32)
        sort_buckets(
            row_counts[chunk],
            sizes[chunk],
            items[value_starts[chunk.start] :],
            scratch,
            orders,
            digit_counts,
        )

    context.pool.run_indexed(sort_chunk, len(bounds) - 1)
