"""Lookup of any itemset's count: in a hash table of mined itemsets, or else in the data."""

from typing import NamedTuple

import numpy as np

from miner.data.ragged_array import RaggedArray
from miner.data.transactions import Transactions
from miner.engine.item_index import ItemIndex, build_item_index, count_rows, make_empty_index
from miner.engine.preprocess import NO_ITEMS, build_rank_lookup, recode_transactions
from miner.engine.projected_database import PrefixClass, build_database
from miner.results.tables import ItemsetTable
from miner.runtime.array_types import I64, U32
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import inline_kernel, ix, kernel
from miner.runtime.simd import prefetch

# The largest itemset whose 2**n subsets are all enumerated, as for a rule's improvement.
MAX_ENUMERATED_SIZE = 18
_PREFETCH_BATCH_SIZE = 64  # The first slot is in the CPU cache when the last one is requested.
_HASH_MULTIPLIERS = (0x2545_F491_4F6C_DD1D, 0x5851_F42D_4C95_7F2D)


class SubsetCounts(NamedTuple):
    """A hash table of itemsets and their counts, with linear probing.

    Items are indices into `item_counts`. An itemset's hash is the sum of its items' hashes.
    """

    transaction_count: int
    item_counts: I64
    item_hashes: I64
    offsets: I64  # (itemsets + 1,), into `items`
    items: U32
    counts: I64  # (itemsets,)
    slots: I64  # the high 32 bits of the hash, and the itemset index plus 1; 0 if empty
    item_index: ItemIndex  # counts the itemsets that are not in the table


@inline_kernel
def compute_slot_and_tag(subsets: SubsetCounts, itemset: U32) -> tuple[int, int]:
    """Return the first slot to probe for `itemset`, and the hash bits that its slot stores."""
    hash_value = 0
    for item in itemset:
        hash_value += subsets.item_hashes[item]
    return (hash_value & 0xFFFF_FFFF) * len(subsets.slots) >> 32, hash_value >> 32 << 32


@kernel
def hash_itemsets(subsets: SubsetCounts, batch: I64) -> None:
    """Fill `subsets.item_hashes` and `subsets.slots`.

    `batch` is int64 (n, 2) scratch space. Each slot access is a cache miss, so n slots are
    prefetched before any is written.
    """
    for item in range(len(subsets.item_hashes)):
        mixed = (item + 1) * _HASH_MULTIPLIERS[0]
        mixed = (mixed ^ mixed >> 29) * _HASH_MULTIPLIERS[1]
        subsets.item_hashes[item] = mixed ^ (mixed >> 32 & 0xFFFF_FFFF)
    for batch_start in range(0, len(subsets.counts), len(batch)):
        offsets = subsets.offsets[batch_start : batch_start + len(batch) + 1]
        for i in range(len(offsets) - 1):
            slot, tag = compute_slot_and_tag(subsets, subsets.items[offsets[i] : offsets[i + 1]])
            batch[i, 0] = slot
            batch[i, 1] = tag | batch_start + i + 1
            prefetch(subsets.slots, slot)
        for i in range(len(offsets) - 1):
            slot = batch[i, 0]
            while subsets.slots[ix(slot)]:
                slot = slot + 1 if slot + 1 < len(subsets.slots) else 0
            subsets.slots[ix(slot)] = batch[i, 1]


@inline_kernel
def find_itemset_index(subsets: SubsetCounts, itemset: U32) -> int:
    """Return the index of the sorted `itemset` in the hash table, or -1."""
    slot, tag = compute_slot_and_tag(subsets, itemset)
    while subsets.slots[ix(slot)]:
        index = (subsets.slots[ix(slot)] ^ tag) - 1  # out of range unless the tags are equal
        if 0 <= index < len(subsets.counts):
            start = subsets.offsets[ix(index)]
            if subsets.offsets[ix(index + 1)] - start == len(itemset):
                differing_bits = 0
                for i in range(len(itemset)):
                    differing_bits |= subsets.items[ix(start + i)] ^ itemset[i]
                if not differing_bits:
                    return index
        slot = slot + 1 if slot + 1 < len(subsets.slots) else 0
    return -1


@inline_kernel
def get_count(subsets: SubsetCounts, itemset: U32) -> int:
    """Return the number of transactions that contain the sorted `itemset`."""
    if len(itemset) < 2:
        return subsets.item_counts[itemset[0]] if len(itemset) else subsets.transaction_count
    index = find_itemset_index(subsets, itemset)
    return subsets.counts[ix(index)] if index >= 0 else count_rows(subsets.item_index, itemset)


@inline_kernel
def count_subrule(
    subsets: SubsetCounts, antecedent: U32, consequent: U32, mask: int, scratch: U32
) -> tuple[int, int]:
    """Return the joint and antecedent counts of a rule reduced to the antecedent items in `mask`.

    `scratch` rows 0 and 1 receive the reduced antecedent and its sorted union with `consequent`.
    """
    antecedent_size = union_size = j = 0
    for i in range(len(antecedent)):
        if mask >> i & 1:
            while j < len(consequent) and consequent[j] < antecedent[i]:
                scratch[1, union_size] = consequent[j]
                union_size += 1
                j += 1
            scratch[0, antecedent_size] = scratch[1, union_size] = antecedent[i]
            antecedent_size += 1
            union_size += 1
    for item in consequent[j:]:
        scratch[1, union_size] = item
        union_size += 1
    joint_count = get_count(subsets, scratch[1, :union_size])
    return joint_count, get_count(subsets, scratch[0, :antecedent_size])


def index_transactions(
    transactions: Transactions, item_ids: U32, context: ExecutionContext
) -> ItemIndex:
    """Return an index of the unmerged `transactions`, in which item i is `item_ids[i]`."""
    counts = transactions.item_counts[item_ids].astype(np.uint32)
    size_bytes = 8 * transactions.occurrence_count + 16 * int(counts.sum())
    context.reserve(size_bytes, "the transaction index")
    root = PrefixClass(NO_ITEMS, NO_ITEMS, len(transactions), item_ids, counts, 0)
    rows, _ = recode_transactions(
        *transactions.get_writable_arrays(), build_rank_lookup(root, transactions.item_count)
    )
    renumbered_root = root._replace(items=np.arange(len(item_ids), dtype=np.uint32))
    return build_item_index(build_database(renumbered_root, rows, context.pool), len(item_ids))


def build_subset_counts(
    transaction_count: int,
    item_counts: I64,
    itemsets: RaggedArray,
    counts: I64,
    item_index: ItemIndex,
) -> SubsetCounts:
    subsets = SubsetCounts(
        transaction_count=transaction_count,
        item_counts=item_counts,
        item_hashes=np.empty(len(item_counts), np.int64),
        offsets=itemsets.offsets,
        items=itemsets.values.astype(np.uint32, copy=False),
        counts=counts,
        slots=np.zeros(2 * len(counts) + 1, np.int64),
        item_index=item_index,
    )
    hash_itemsets(subsets, np.empty((_PREFETCH_BATCH_SIZE, 2), np.int64))
    return subsets


def build_itemset_lookup(itemsets: RaggedArray, item_count: int) -> SubsetCounts:
    """Return a hash table without counts, which is valid only for `find_itemset_index`."""
    item_counts = np.zeros(item_count, np.int64)
    counts = np.empty(len(itemsets), np.int64)
    return build_subset_counts(0, item_counts, itemsets, counts, make_empty_index())


def index_itemset_table(
    transactions: Transactions,
    table: ItemsetTable,
    context: ExecutionContext,
    *,
    is_downward_closed: bool,
) -> SubsetCounts:
    """Return a lookup for the count of any subset of an itemset in `table`.

    `is_downward_closed` means that `table` also contains every such subset of two or more items,
    so that `transactions` need no index.
    """
    if is_downward_closed or table.items.compute_lengths().max(initial=0) <= 2:
        item_index = make_empty_index()
    else:
        item_index = index_transactions(transactions, table.item_ids, context)
    context.reserve(24 * len(table) + 4 * len(table.items.values), "the itemset hash table")
    item_counts = transactions.item_counts[table.item_ids]
    counts = np.asarray(table.counts, np.int64)
    return build_subset_counts(len(transactions), item_counts, table.items, counts, item_index)
