"""Preprocesses a search: drops infrequent items, ranks the rest, and merges equal rows."""

import threading
from typing import NamedTuple

import numpy as np

from miner.data.transactions import Transactions
from miner.engine.item_index import ItemIndex, build_item_index, make_empty_index
from miner.engine.projected_database import PrefixClass, ProjectedDatabase, build_database
from miner.engine.scheduling import tuning
from miner.engine.search_config import ASCENDING, DESCENDING, GENERATORS, SearchConfig
from miner.engine.targets.hierarchy_filter import compute_relatives_mask
from miner.engine.targets.witnesses import mark_generators
from miner.engine.weighted_rows import (
    DROPPED,
    WeightedRows,
    allocate_rows,
    compute_slot_count,
    merge_chunk,
    recode_chunk,
    trim_rows,
)
from miner.runtime.array_types import I64, U32
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import ix, kernel

NO_ITEMS = np.empty(0, np.uint32)


class FilteredTransactions(NamedTuple):
    """The transactions that contain all `include` items, and the counts of the other items."""

    transactions: Transactions
    include: U32
    starts: U32
    items: U32
    item_counts: I64
    seed: int

    @property
    def transaction_count(self) -> int:
        return len(self.starts) - 1


@kernel
def select_rows(
    starts: U32,
    items: U32,
    include_mask: U32,
    include_count: int,
    target: WeightedRows,
    counts: I64,
) -> int:
    """Copy the CSR rows that contain all `include_count` items of `include_mask` to `target`.

    `include_mask` (uint32) and `counts` (int64) are indexed by item id. Adds the copied items to
    `counts`, and returns the number of rows copied.
    """
    row_count = occurrence_count = 0
    for row in range(len(starts) - 1):
        match_count = 0
        for offset in range(starts[row], starts[row + 1]):
            match_count += np.int64(include_mask[items[ix(offset)]])
        if match_count == include_count:
            for offset in range(starts[row], starts[row + 1]):
                target.items[ix(occurrence_count)] = items[ix(offset)]
                counts[items[ix(offset)]] += 1
                occurrence_count += 1
            row_count += 1
            target.starts[row_count] = occurrence_count
    return row_count


def apply_item_constraints(
    transactions: Transactions, include: U32, exclude: U32, seed: int, context: ExecutionContext
) -> FilteredTransactions:
    """Select the transactions with all `include` items, and zero the counts of unusable items."""
    starts, items = transactions.get_writable_arrays()
    counts = transactions.item_counts.copy()
    if len(include):
        row_count = int(counts[include].min())
        occurrence_count = min(len(items), row_count * transactions.max_length)
        context.reserve(
            4 * (row_count + occurrence_count), "the transactions that contain the included items"
        )
        selected = allocate_rows(row_count, occurrence_count)
        include_mask = np.zeros(len(counts), np.uint32)
        include_mask[include] = 1
        counts[:] = 0
        row_count = select_rows(starts, items, include_mask, len(include), selected, counts)
        starts = selected.starts[: row_count + 1]
        items = selected.items
    counts[include] = counts[exclude] = 0
    if transactions.ancestors is not None:
        counts[compute_relatives_mask(transactions.ancestors, include)] = 0
    return FilteredTransactions(transactions, include, starts, items, counts, seed)


def build_root_class(filtered: FilteredTransactions, config: SearchConfig) -> PrefixClass:
    """Return the prefix class of the full search, with its frequent items in search order."""
    count = filtered.transaction_count
    counts = filtered.item_counts
    items = np.flatnonzero(counts >= config.min_count).astype(np.uint32)
    perfect = NO_ITEMS
    if config.absorbs_perfect or config.target == GENERATORS:
        is_in_every_row = counts[items] == count
        perfect = NO_ITEMS if config.target == GENERATORS else items[is_in_every_row]
        items = items[~is_in_every_row]
    if config.item_order in (ASCENDING, DESCENDING):
        # NumPy sorts 16-bit keys by radix, which is several times as fast as its other sorts.
        order = np.lexsort([(counts[items] >> shift).astype(np.uint16) for shift in (0, 16)])
        items = items[order if config.item_order == ASCENDING else order[::-1]]
    else:
        items = np.random.default_rng(filtered.seed).permutation(items)
    return PrefixClass(filtered.include, perfect, count, items, counts[items].astype(np.uint32), 0)


def build_rank_lookup(prefix_class: PrefixClass, item_count: int) -> U32:
    """Return the rank of each dataset item id, or DROPPED."""
    ranks = np.full(item_count, DROPPED, np.uint32)
    ranks[prefix_class.items] = np.arange(len(prefix_class.items), dtype=np.uint32)
    return ranks


def recode_transactions(starts: U32, items: U32, ranks: U32) -> tuple[WeightedRows, U32]:
    """Return the rows delimited by `starts` as ranks, each of weight 1, and their hashes."""
    row_count = len(starts) - 1
    occurrence_count = int(starts[-1] - starts[0])
    source = WeightedRows(starts, items, np.ones(row_count, np.uint32))
    target = allocate_rows(row_count, occurrence_count)._replace(weights=source.weights)
    hashes = np.empty(row_count, np.uint32)
    recode_chunk(source, ranks, target, np.empty(occurrence_count + 1, np.uint32), hashes)
    return trim_rows(target, row_count), hashes


def merge_transactions(
    filtered: FilteredTransactions, prefix_class: PrefixClass, context: ExecutionContext
) -> WeightedRows:
    """Return the distinct recoded transactions as weighted rows.

    Threads recode chunks in parallel but merge them in order, so the row order is deterministic.
    """
    row_count = filtered.transaction_count
    occurrence_count = int(prefix_class.counts.sum())
    ranks = build_rank_lookup(prefix_class, len(filtered.item_counts))
    chunk_offsets = np.arange(
        tuning.CHUNK_OCCURRENCES,
        int(filtered.starts[-1]),
        tuning.CHUNK_OCCURRENCES,
        dtype=np.uint32,
    )
    bounds = [0, *np.searchsorted(filtered.starts, chunk_offsets).tolist(), row_count]
    target = allocate_rows(row_count, occurrence_count)
    slots = np.zeros(compute_slot_count(row_count), np.uint32)
    may_merge = [threading.Event() for _ in bounds]
    may_merge[0].set()
    merged_count = 0

    def process_chunk(chunk_index: int) -> None:
        nonlocal merged_count
        try:
            context.raise_if_stopped()
            chunk = recode_transactions(
                filtered.starts[bounds[chunk_index] : bounds[chunk_index + 1] + 1],
                filtered.items,
                ranks,
            )
            may_merge[chunk_index].wait()
            merged_count = merge_chunk(*chunk, target, merged_count, slots)
        except BaseException:
            # A failed chunk also waits for its predecessor, so that merges never overlap.
            may_merge[chunk_index].wait()
            raise
        finally:
            may_merge[chunk_index + 1].set()

    context.pool.run_indexed(process_chunk, len(bounds) - 1)
    return trim_rows(target, merged_count)


def build_root_database(
    filtered: FilteredTransactions, prefix_class: PrefixClass, context: ExecutionContext
) -> ProjectedDatabase:
    word_count = 2 * int(prefix_class.counts.sum()) + 7 * len(filtered.starts)
    context.reserve(4 * word_count, "the transactions and their index")
    return build_database(
        prefix_class, merge_transactions(filtered, prefix_class, context), context.pool
    )


def prepare_search(
    filtered: FilteredTransactions, config: SearchConfig, context: ExecutionContext
) -> tuple[PrefixClass, ItemIndex, ProjectedDatabase | None] | None:
    """Return the root prefix class, a witness index and an optional root database.

    The index is empty unless the target is generators. Its database is returned if the search can
    reuse it. Returns None if the included items rule out every itemset.
    """
    prefix_class = build_root_class(filtered, config)
    include = filtered.include
    if prefix_class.count < config.min_count or len(include) > config.max_size:
        return None
    if config.target != GENERATORS:
        return prefix_class, make_empty_index(), None

    unfiltered = apply_item_constraints(
        filtered.transactions, NO_ITEMS, NO_ITEMS, filtered.seed, context
    )
    if (unfiltered.item_counts[include] == len(filtered.transactions)).any():
        return None
    items = np.concatenate([include, prefix_class.items])
    counts = unfiltered.item_counts[items].astype(np.uint32)
    database = build_root_database(
        unfiltered, prefix_class._replace(items=items, counts=counts), context
    )
    context.reserve(8 * len(database.row_ids), "the bitsets of the generator check")
    witnesses = build_item_index(database, len(unfiltered.item_counts))
    if not len(include):
        return prefix_class, witnesses, database

    def compute_generator_mask(other_items: U32, last_items: U32) -> np.ndarray:
        mask = np.empty(len(last_items), np.uint32)
        mark_generators(witnesses, np.append(other_items, np.uint32(0)), last_items, mask)
        return mask == 1

    # Two rotations, because the last item of an itemset is not checked.
    for itemset in (include, np.roll(include, 1)):
        if not compute_generator_mask(itemset[:-1], itemset[-1:]).all():
            return None
    is_generator = compute_generator_mask(include, prefix_class.items)
    return (
        prefix_class._replace(
            items=prefix_class.items[is_generator], counts=prefix_class.counts[is_generator]
        ),
        witnesses,
        None,
    )
