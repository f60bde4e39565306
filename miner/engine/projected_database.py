"""A prefix class with its rows, indexed by item so that its branches can be projected."""

from typing import NamedTuple

import numpy as np

from miner.engine.scheduling import tuning
from miner.engine.weighted_rows import WeightedRows
from miner.runtime.array_types import U32
from miner.runtime.jit import ix, kernel
from miner.runtime.simd import LANES
from miner.runtime.sorting import count_occurrences
from miner.runtime.threads import SERIAL_POOL, ThreadPool


class PrefixClass(NamedTuple):
    """The itemsets that start with `prefix`. An item's rank is its index in `items`.

    Ranks below `first_searched` are check-only: they belong to other prefix classes, and are
    counted only because they can show that an itemset is not closed or not maximal.
    """

    prefix: U32  # dataset item ids, as are `perfect` and `items`
    perfect: U32  # items in every transaction of the prefix
    count: int  # of the prefix
    items: U32  # the items that extend the prefix to a frequent itemset
    counts: U32  # of those itemsets
    first_searched: int


class ProjectedDatabase(NamedTuple):
    """The rows that contain rank r are `row_ids[row_id_starts[r]:row_id_starts[r + 1]]`."""

    prefix_class: PrefixClass
    rows: WeightedRows
    row_id_starts: U32
    row_ids: U32


@kernel
def order_by_length(starts: U32, cursors: U32, order: U32) -> None:
    """Write the row ids to `order` (uint32 [row]), sorted by row length in vectors.

    `cursors` (uint32, zero on entry) limits the number of length classes. A projection reads rows
    in this order, which makes the loop over a row predictable.
    """
    max_class = ix(len(cursors) - 2)
    for row in range(len(order)):
        cursors[
            ix(min((starts[row + 1] - starts[row] - ix(1)) // ix(LANES), max_class) + ix(1))
        ] += 1
    for length_class in range(len(cursors) - 2):
        cursors[length_class + 1] += cursors[length_class]
    for row in range(len(order)):
        length_class = min((starts[row + 1] - starts[row] - ix(1)) // ix(LANES), max_class)
        order[cursors[ix(length_class)]] = row
        cursors[ix(length_class)] += 1


@kernel
def fill_row_ids(
    rows: WeightedRows, order: U32, cursors: U32, direction: int, row_ids: U32
) -> None:
    """Fill each rank's list in `row_ids` from its start (`direction` 1) or its end (-1).

    All arrays are uint32: `order` [row], `cursors` [rank], `row_ids` [occurrence].
    """
    for row in order[::direction]:
        for offset in range(rows.starts[row], rows.starts[row + 1]):
            rank = rows.items[ix(offset)]
            row_ids[cursors[rank]] = row
            cursors[rank] += direction


def build_database(
    prefix_class: PrefixClass, rows: WeightedRows, pool: ThreadPool
) -> ProjectedDatabase:
    """Index `rows` by item.

    Two threads fill the row id lists from opposite ends, so neither needs the other's counts.
    """
    occurrence_count = int(rows.starts[-1])
    item_count = len(prefix_class.items)
    thread_count = (
        2 if pool.size > 1 and occurrence_count > tuning.MIN_INDEX_OCCURRENCES_PER_THREAD else 1
    )
    order = np.empty(len(rows.weights), np.uint32)
    row_counts = np.zeros(item_count + 1, np.uint32)
    setup_tasks = (
        lambda: count_occurrences(rows.items[:occurrence_count], row_counts[1:]),
        lambda: order_by_length(rows.starts, np.zeros(tuning.LENGTH_CLASSES, np.uint32), order),
    )
    (pool if thread_count == 2 else SERIAL_POOL).run_indexed(lambda index: setup_tasks[index](), 2)

    starts = np.cumsum(row_counts, dtype=np.uint32)
    row_ids = np.empty(occurrence_count, np.uint32)
    sample = order[:: tuning.ROW_SAMPLE_STEP]
    cumulative_lengths = np.cumsum(rows.starts[sample + 1] - rows.starts[sample])
    middle = (
        int(np.searchsorted(cumulative_lengths, cumulative_lengths[-1] // 2))
        * tuning.ROW_SAMPLE_STEP
        if thread_count == 2
        else len(order)
    )
    fill_tasks = (
        lambda: fill_row_ids(rows, order[:middle], starts[:-1].copy(), 1, row_ids),
        lambda: fill_row_ids(rows, order[middle:], starts[1:] - np.uint32(1), -1, row_ids),
    )
    pool.run_indexed(lambda index: fill_tasks[index](), thread_count)
    return ProjectedDatabase(prefix_class, rows, starts, row_ids)
