"""An inverted index that finds the best items for a basket while reading few of the rules.

Each rule is keyed by one item of its antecedent. Under a key there is one group per consequent
item, sorted by rank, so the first applicable rule ends the scan of its group.
"""

from typing import NamedTuple

import numpy as np

from miner.results.chunks import iter_slices
from miner.results.queries import compute_sort_keys
from miner.results.tables import RuleTable
from miner.runtime.array_types import F64, I64, U32, IntegerArray
from miner.runtime.jit import inline_kernel, ix, kernel
from miner.runtime.sorting import argsort_stable, count_occurrences

# The bits of `RecommendationBuffers.flags`.
IN_BASKET = 1
EXCLUDED = 2
_NO_RANK = 0xFFFF_FFFF


class RuleIndex(NamedTuple):
    """Items are indices into the table's labels. A rank is a rule's position in the sort order."""

    group_offsets: U32  # by key item
    group_items: U32  # by group: the consequent item
    entry_offsets: U32  # by group
    ranks: U32  # by entry
    signatures: I64  # by entry: a 64-bit Bloom filter of the antecedent, which rejects most rules
    rows: U32  # by rank
    weights: F64  # by row; empty unless items are scored by the sum of weights
    antecedent_offsets: I64
    antecedent_items: IntegerArray

    @property
    def size_bytes(self) -> int:
        """The size of the first six arrays. The others belong to the table."""
        return sum(array.nbytes for array in self[:6])


class RecommendationBuffers(NamedTuple):
    """Scratch space, by item except for `candidates`. Between baskets, no flag or rank is set."""

    flags: np.ndarray
    ranks: U32
    scores: F64
    candidates: U32

    @classmethod
    def allocate(cls, item_count: int) -> RecommendationBuffers:
        return cls(
            flags=np.zeros(item_count, np.uint8),
            ranks=np.full(item_count, _NO_RANK, np.uint32),
            scores=np.empty(item_count),
            candidates=np.empty(item_count, np.uint32),
        )


@kernel
def fill_keys_and_signatures(
    offsets: I64, items: IntegerArray, usage_counts: I64, keys: U32, signatures: I64
) -> None:
    """Fill `keys`, uint32 (rules,), and `signatures`, int64 (rules,), from the CSR antecedents.

    The key is the item with the lowest usage count, which the fewest baskets contain.
    """
    for row in range(len(keys)):
        key = np.int64(items[offsets[row]])
        signature = 0
        for item in items[offsets[row] : offsets[row + 1]]:
            key = np.int64(item) if usage_counts[item] < usage_counts[key] else key
            signature |= 1 << (np.int64(item) & 63)
        keys[row] = key
        signatures[row] = signature


@kernel
def scatter_entries(keys: U32, cursors: I64, entries: U32, output: U32) -> None:
    """Run the scatter pass of a stable counting sort. `cursors` has each key's next position."""
    for entry in entries:
        output[cursors[keys[entry]]] = entry
        cursors[keys[entry]] += 1


def _sort_entries(entries: U32, keys: U32, key_count: int) -> U32:
    """Return `entries` sorted stably by `keys[entry]`."""
    counts = np.zeros(key_count + 1, np.uint32)
    count_occurrences(keys, counts[1:])
    output = np.empty_like(entries)
    scatter_entries(keys, np.cumsum(counts, dtype=np.int64), entries, output)
    return output


def build_rule_index(table: RuleTable, sort: str) -> RuleIndex:
    antecedents = table.antecedents
    consequents = table.consequents
    label_count = len(table.labels)
    sort_column = "weight" if sort == "score" else sort
    sort_keys = np.empty(len(table), np.int64)
    for start, chunk in iter_slices(table):
        sort_keys[start : start + len(chunk)] = compute_sort_keys(chunk, sort_column, slice(None))
    rows = argsort_stable(sort_keys).astype(np.uint32)

    usage_counts = np.zeros(label_count, np.int64)
    for _, chunk in iter_slices(table):
        usage_counts += np.bincount(chunk.antecedents.values, minlength=label_count)
    keys = np.empty(len(table), np.uint32)
    signatures = sort_keys  # reuses the buffer, to limit peak memory
    fill_keys_and_signatures(
        antecedents.offsets, antecedents.values, usage_counts, keys, signatures
    )

    # There is one entry for each rule and consequent item.
    ranks = np.arange(len(table), dtype=np.uint32)
    if len(consequents.values) == len(table):
        items = consequents.values[rows].astype(np.uint32)
    else:
        ranked_consequents = consequents[rows.astype(np.int64)]
        items = ranked_consequents.values.astype(np.uint32)
        ranks = np.repeat(ranks, ranked_consequents.compute_lengths())
    keys = keys[rows[ranks]]
    order = _sort_entries(np.arange(len(ranks), dtype=np.uint32), items, label_count)
    order = _sort_entries(order, keys, label_count)
    keys, items, ranks = keys[order], items[order], ranks[order]
    is_group_start = np.append(True, (keys[1:] != keys[:-1]) | (items[1:] != items[:-1]))
    group_starts = np.flatnonzero(is_group_start[: len(keys)])
    all_keys = np.arange(label_count + 1, dtype=np.uint32)
    return RuleIndex(
        group_offsets=np.searchsorted(keys[group_starts], all_keys).astype(np.uint32),
        group_items=items[group_starts],
        entry_offsets=np.append(group_starts, len(keys)).astype(np.uint32),
        ranks=ranks,
        signatures=signatures[rows[ranks]],
        rows=rows,
        weights=table.weights if sort == "score" and table.weights is not None else np.empty(0),
        antecedent_offsets=antecedents.offsets,
        antecedent_items=antecedents.values,
    )


@inline_kernel
def is_applicable(index: RuleIndex, row: int, flags: np.ndarray) -> bool:
    for i in range(index.antecedent_offsets[row], index.antecedent_offsets[row + 1]):
        if not flags[index.antecedent_items[ix(i)]] & IN_BASKET:
            return False
    return True


@inline_kernel
def collect_candidates(
    index: RuleIndex, basket: IntegerArray, row_limit: int, buffers: RecommendationBuffers
) -> int:
    """Record the best rank and the score of each recommendable item, and return the item count.

    Only the first `row_limit` rows of the rule table are used.
    """
    absent_bits = -1
    candidate_count = 0
    is_weighted = len(index.weights) > 0
    for item in basket:
        absent_bits &= ~(1 << (np.int64(item) & 63))
    for item in basket:
        for group in range(index.group_offsets[item], index.group_offsets[item + 1]):
            candidate = index.group_items[ix(group)]
            if buffers.flags[candidate]:
                continue
            best_rank = buffers.ranks[candidate]
            for entry in range(index.entry_offsets[ix(group)], index.entry_offsets[ix(group + 1)]):
                rank = index.ranks[ix(entry)]
                if rank > best_rank and not is_weighted:
                    break
                if index.signatures[ix(entry)] & absent_bits:
                    continue
                row = np.int64(index.rows[rank])
                if row < row_limit and (is_weighted or is_applicable(index, row, buffers.flags)):
                    if best_rank == _NO_RANK:
                        buffers.candidates[candidate_count] = candidate
                        buffers.scores[candidate] = 0
                        candidate_count += 1
                    buffers.ranks[candidate] = min(rank, best_rank)
                    buffers.scores[candidate] += index.weights[row] if is_weighted else 0.0
                    break
    return candidate_count


@inline_kernel
def is_ranked_before(buffers: RecommendationBuffers, left: int, right: int) -> bool:
    if buffers.scores[left] != buffers.scores[right]:
        return buffers.scores[left] > buffers.scores[right]
    return (buffers.ranks[left], left) < (buffers.ranks[right], right)


@inline_kernel
def select_top_items(
    index: RuleIndex,
    basket: IntegerArray,
    row_limit: int,
    buffers: RecommendationBuffers,
    output: I64,
) -> int:
    """Fill `output`, int64 (limit, 2), with the best items and their rule rows.

    Returns the number of items.
    """
    for item in basket:
        buffers.flags[item] |= IN_BASKET
    candidates = buffers.candidates[: collect_candidates(index, basket, row_limit, buffers)]
    output_count = 0
    for item in candidates:
        # An insertion sort that keeps only the first len(output) items.
        position = output_count
        output_count = min(output_count + 1, len(output))
        while position and is_ranked_before(buffers, np.int64(item), output[position - 1, 0]):
            if position < len(output):
                output[position, 0] = output[position - 1, 0]
            position -= 1
        if position < len(output):
            output[position, 0] = item
    for i in range(output_count):
        output[i, 1] = index.rows[buffers.ranks[output[i, 0]]]
    for item in candidates:
        buffers.ranks[item] = _NO_RANK
    for item in basket:
        buffers.flags[item] &= EXCLUDED
    return output_count


@kernel
def recommend_for_basket(
    index: RuleIndex,
    basket: IntegerArray,
    row_limit: int,
    buffers: RecommendationBuffers,
    output: I64,
) -> int:
    """Call `select_top_items` from Python."""
    return select_top_items(index, basket, row_limit, buffers, output)
