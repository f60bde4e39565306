"""Builds the store of filtered transactions that a scan reads (Bodon, section 4.1)."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from miner.engine.preprocess import (
    FilteredTransactions,
    build_rank_lookup,
    merge_transactions,
    recode_transactions,
)
from miner.engine.projected_database import PrefixClass
from miner.engine.weighted_rows import WeightedRows
from miner.parameters import StoreKind
from miner.results.metrics import StoreMetrics
from miner.runtime.array_types import U32
from miner.runtime.execution_context import ExecutionContext
from miner.scan.red_black_tree import NODE_BYTES, allocate_tree, insert_in_tree, walk_in_order
from miner.scan.sorted_list import insert_sorted
from miner.scan.transaction_trie import (
    TransactionTrie,
    allocate_transaction_trie,
    copy_in_preorder,
    insert_paths,
)

_ROWS_PER_CALL = 2000
_ENTRY_BYTES = {"hash": 8, "sorted_list": 4, "red_black_tree": NODE_BYTES, "unmerged": 0}


class TransactionStore(NamedTuple):
    rows: WeightedRows  # each sorted by rank
    row_ids: U32  # the rows that are in the store, in its order
    trie: TransactionTrie | None
    metrics: StoreMetrics


def sort_row_items(rows: WeightedRows) -> WeightedRows:
    row_indices = np.repeat(np.arange(len(rows.weights), dtype=np.uint64), np.diff(rows.starts))
    keys = row_indices << np.uint64(32) | rows.items[: len(row_indices)]
    return rows._replace(items=pl.Series(keys).sort().to_numpy().astype(np.uint32))


def iter_row_chunks(rows: WeightedRows, context: ExecutionContext) -> Iterator[tuple[int, int]]:
    for start in range(0, len(rows.weights), _ROWS_PER_CALL):
        context.raise_if_stopped()
        yield start, min(start + _ROWS_PER_CALL, len(rows.weights))


def build_trie(rows: WeightedRows, context: ExecutionContext) -> TransactionTrie:
    unordered = allocate_transaction_trie(len(rows.items) + 1)
    node_count = 1
    slots = np.zeros(2 * len(rows.items) + 1, np.uint32)
    for start, end in iter_row_chunks(rows, context):
        node_count = insert_paths(rows, start, end, unordered, node_count, slots)
    ordered = allocate_transaction_trie(node_count)
    copy_in_preorder(unordered, ordered)
    return ordered


def find_distinct_rows(store_kind: StoreKind, rows: WeightedRows, context: ExecutionContext) -> U32:
    """Return the row ids in the order of the store, merging duplicates if the store does."""
    row_ids = np.arange(len(rows.weights), dtype=np.uint32)
    entry_count = 0
    if store_kind == "sorted_list":
        for start, end in iter_row_chunks(rows, context):
            entry_count = insert_sorted(rows, start, end, row_ids, entry_count)
        return row_ids[:entry_count]
    if store_kind == "red_black_tree":
        tree = allocate_tree(len(row_ids))
        for start, end in iter_row_chunks(rows, context):
            insert_in_tree(rows, start, end, tree)
        return row_ids[: walk_in_order(tree, row_ids)]
    return row_ids


def build_store(
    store_kind: StoreKind,
    filtered: FilteredTransactions,
    prefix_class: PrefixClass,
    context: ExecutionContext,
) -> TransactionStore:
    start_time = time.perf_counter()
    if store_kind == "hash":
        rows = merge_transactions(filtered, prefix_class, context)
    else:
        rows, _ = recode_transactions(
            filtered.starts,
            filtered.items,
            build_rank_lookup(prefix_class, len(filtered.item_counts)),
        )
    rows = sort_row_items(rows)
    row_ids = find_distinct_rows(store_kind, rows, context)
    lengths = np.diff(rows.starts)
    row_ids = row_ids[lengths[row_ids] > 0]
    trie = build_trie(rows, context) if store_kind == "trie" else None
    if trie is None:
        entry_count = len(row_ids)
        byte_count = 4 * int(lengths[row_ids].sum()) + (8 + _ENTRY_BYTES[store_kind]) * entry_count
    else:
        entry_count = len(trie.item)
        byte_count = sum(array.nbytes for array in trie)
    metrics = StoreMetrics(
        entries=entry_count, bytes=byte_count, build_seconds=time.perf_counter() - start_time
    )
    return TransactionStore(rows, row_ids, trie, metrics)
