"""Defines records: the search's output format, with perfect extensions left unexpanded."""

import math
from typing import NamedTuple

import numpy as np

from miner.engine.output.search_stats import STAT_COLUMNS
from miner.engine.projected_database import PrefixClass
from miner.engine.search_config import SearchConfig, has_optional_extensions
from miner.engine.targets.closed import flag_root, get_disqualifying_flags
from miner.engine.trie import ROOT, NodeRange, Trie
from miner.runtime.array_types import F64, I64, U32
from miner.runtime.jit import inline_kernel, ix, kernel

MAX_LISTED_ITEMSETS = 2**32  # Polars' row limit; sums of such numbers are exact as floats
SHAPE_GRID_SIZE = 64
_PASCAL = np.array(
    [
        [min(math.comb(n, k), MAX_LISTED_ITEMSETS) for k in range(SHAPE_GRID_SIZE)]
        for n in range(SHAPE_GRID_SIZE)
    ],
    float,
)
HEADER_WORDS = 3  # a record starts with its count and its numbers of fixed and optional items


class ThreadOutput(NamedTuple):
    """One thread's output buffers.

    A record is a header, its fixed items and its optional items, as dataset item ids. It represents
    the fixed items with any subset of the optional ones, all with the same count. When itemsets are
    only counted, a record increments `shapes[fixed_count, optional_count]` instead or, if that is
    out of bounds, is written as a header alone.
    """

    records: U32
    shapes: I64
    stats: I64  # a row for each itemset size


def allocate_output(word_count: int, max_length: int) -> ThreadOutput:
    return ThreadOutput(
        np.empty(word_count, np.uint32),
        np.zeros((SHAPE_GRID_SIZE, SHAPE_GRID_SIZE), np.int64),
        np.zeros((max_length + 4, len(STAT_COLUMNS)), np.int64),
    )


@inline_kernel
def get_record_shape(trie: Trie, node: int, config: SearchConfig) -> tuple[int, int]:
    """Return the numbers of fixed and optional items in the record of `node`."""
    size = np.int64(trie.size[node])
    perfect_count = np.int64(trie.perfect_count[node])
    if not has_optional_extensions(config):
        return size + perfect_count, 0
    # At `max_size`, no optional item can be added.
    return size, perfect_count if size < config.max_size else 0


@inline_kernel
def write_items(trie: Trie, node: int, prefix_class: PrefixClass, items: U32) -> None:
    """Fill `items` with the node's path and then, if it is longer, the perfect extensions."""
    path_offset = np.int64(trie.size[node])
    extension_offset = len(items)
    inherited_count = np.int64(trie.perfect_count[ROOT])
    ancestor = node
    while ancestor != ROOT:
        path_offset -= 1
        items[ix(path_offset)] = prefix_class.items[trie.item[ix(ancestor)]]
        ancestor = np.int64(trie.parent[ix(ancestor)])
    for i in range(path_offset):
        items[i] = prefix_class.prefix[i]
    if len(items) == trie.size[node]:
        return
    while trie.perfect_count[ix(node)] > inherited_count:
        parent = np.int64(trie.parent[ix(node)])
        for j in range(np.int64(trie.perfect_count[ix(node)]) - trie.perfect_count[ix(parent)]):
            extension_offset -= 1
            rank = trie.extensions[ix(trie.extension_end[ix(node)] - 1 - j)]
            items[ix(extension_offset)] = prefix_class.items[rank]
        node = parent
    for i in range(len(prefix_class.perfect)):
        items[ix(extension_offset - len(prefix_class.perfect) + i)] = prefix_class.perfect[i]


@inline_kernel
def estimate_record_words(trie: Trie, nodes: NodeRange, config: SearchConfig) -> int:
    """Return an upper bound on the words that `write_records` writes for `nodes`."""
    word_count = HEADER_WORDS * (nodes.end - nodes.start)
    for node in range(nodes.start, nodes.end if config.lists_itemsets else nodes.start):
        fixed_count, optional_count = get_record_shape(trie, ix(node), config)
        word_count += fixed_count + optional_count
    return word_count


@inline_kernel
def write_records(
    trie: Trie,
    nodes: NodeRange,
    prefix_class: PrefixClass,
    config: SearchConfig,
    output: ThreadOutput,
    word_count: int,
) -> int:
    """Write records for the qualifying `nodes` from word `word_count`; return the new count."""
    disqualifying_flags = get_disqualifying_flags(config)
    for node in range(nodes.start, nodes.end):
        fixed_count, optional_count = get_record_shape(trie, ix(node), config)
        is_result = trie.state[ix(node)] & disqualifying_flags == 0
        if (
            not config.lists_itemsets
            and fixed_count < SHAPE_GRID_SIZE
            and optional_count < SHAPE_GRID_SIZE
        ):
            output.shapes[ix(fixed_count), ix(optional_count)] += is_result
        elif (
            is_result
            and fixed_count <= config.max_size
            and fixed_count + optional_count >= config.min_size
        ):
            output.records[ix(word_count)] = trie.count[ix(node)]
            output.records[ix(word_count + 1)] = fixed_count
            output.records[ix(word_count + 2)] = optional_count
            word_count += HEADER_WORDS
            if config.lists_itemsets:
                write_items(
                    trie,
                    node,
                    prefix_class,
                    output.records[word_count : word_count + fixed_count + optional_count],
                )
                word_count += fixed_count + optional_count
    return word_count


@kernel
def write_prefix_record(
    prefix_class: PrefixClass,
    config: SearchConfig,
    trie: Trie,
    output: ThreadOutput,
    word_count: int,
) -> int:
    """Write the record of the prefix itself, if it qualifies; return the new word count."""
    flag_root(trie, prefix_class)
    return write_records(trie, NodeRange(ROOT, ROOT + 1), prefix_class, config, output, word_count)


@inline_kernel
def read_header(records: U32, offset: int) -> tuple[int, int, int]:
    """Return the count, fixed item count and optional item count of the record at `offset`."""
    return (
        np.int64(records[ix(offset)]),
        np.int64(records[ix(offset + 1)]),
        np.int64(records[ix(offset + 2)]),
    )


@inline_kernel
def get_optional_range(
    fixed_count: int, optional_count: int, config: SearchConfig
) -> tuple[int, int]:
    """Return the half-open range of optional item counts that satisfy the size limits."""
    return max(config.min_size - fixed_count, 0), min(
        optional_count, config.max_size - fixed_count
    ) + 1


@inline_kernel
def count_combinations(item_count: int, chosen_count: int) -> float:
    """Return the binomial coefficient. It is exact up to `MAX_LISTED_ITEMSETS`."""
    if item_count < SHAPE_GRID_SIZE:
        return _PASCAL[ix(item_count), ix(chosen_count)]
    combination_count = 1.0
    for i in range(min(chosen_count, item_count - chosen_count)):
        combination_count = combination_count * (item_count - i) / (i + 1)
        if combination_count > MAX_LISTED_ITEMSETS:
            break
    return combination_count


@inline_kernel
def count_record_itemsets(fixed_count: int, optional_count: int, config: SearchConfig) -> float:
    if fixed_count >= config.min_size and fixed_count + optional_count <= config.max_size:
        return float(1 << min(optional_count, 32))
    itemset_count = 0.0
    min_chosen, chosen_end = get_optional_range(fixed_count, optional_count, config)
    for chosen_count in range(min_chosen, chosen_end):
        itemset_count += count_combinations(optional_count, chosen_count)
    return min(itemset_count, MAX_LISTED_ITEMSETS)


@kernel
def find_chunk_end(records: U32, config: SearchConfig, max_itemsets: int) -> int:
    """Return the end offset of the leading `records` (uint32) with at most `max_itemsets`.

    The first record is always included.
    """
    offset = 0
    itemset_count = 0.0
    while offset < len(records):
        _, fixed_count, optional_count = read_header(records, offset)
        itemset_count += count_record_itemsets(fixed_count, optional_count, config)
        if offset and itemset_count > max_itemsets:
            break
        offset += HEADER_WORDS + fixed_count + optional_count
    return offset


@kernel
def count_batch_itemsets(records: U32, config: SearchConfig, histogram: F64) -> float:
    """Return the number of itemsets in `records` (uint32).

    They are also added to `histogram` (float64 [count]), unless it is empty.
    """
    offset = 0
    itemset_count = 0.0
    while offset < len(records):
        count, fixed_count, optional_count = read_header(records, offset)
        offset += HEADER_WORDS + fixed_count + optional_count
        if count >= config.min_count:
            record_itemsets = count_record_itemsets(fixed_count, optional_count, config)
            itemset_count += record_itemsets
            if len(histogram):
                histogram[count] += record_itemsets
    return itemset_count
