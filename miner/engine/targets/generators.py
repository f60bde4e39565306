"""Drops the candidates that are not generators: a proper subset has the same count.

The items of a candidate's path are checked in the branch's bitsets, and those of the branch's
prefix in the full dataset, by `witnesses.py`.
"""

import numpy as np

from miner.engine.bitsets import Bitsets, BitsetShape
from miner.engine.targets.criteria import TargetCriteria
from miner.engine.targets.witnesses import has_prefix_witnesses
from miner.engine.trie import ROOT, NodeRange, Trie
from miner.runtime.array_types import U32
from miner.runtime.jit import inline_kernel, ix
from miner.runtime.simd import LANES, load, splat

_MAX_CHECKED_ITEMS = 62  # at a time, since they are tracked as the bits of one integer


@inline_kernel
def has_path_witnesses(ranks: U32, shape: BitsetShape, bitsets: Bitsets) -> bool:
    """Return whether, for each of `ranks` but the last, some row lacks only that rank."""
    for start in range(0, len(ranks) - 1, _MAX_CHECKED_ITEMS):
        checked_count = min(_MAX_CHECKED_ITEMS, len(ranks) - 1 - start)
        unproven_mask = (1 << checked_count) - 1
        word = 0
        while unproven_mask and word < shape.word_count:
            lacks_none = splat(-1)
            lacks_one = splat(0)
            for rank in ranks:
                rows = load(bitsets.by_item, rank * shape.word_count + word)
                lacks_one = (lacks_one & rows) | (lacks_none & (rows ^ splat(-1)))
                lacks_none = lacks_none & rows
            for i in range(checked_count):
                rows = load(bitsets.by_item, ranks[ix(start + i)] * shape.word_count + word)
                unproven_mask &= ~(np.int64(((lacks_one & rows) != lacks_one) > 0) << i)
            word += LANES
        if unproven_mask:
            return False
    return True


@inline_kernel
def keep_generators(
    trie: Trie, level: NodeRange, criteria: TargetCriteria, shape: BitsetShape, bitsets: Bitsets
) -> None:
    """Zero the count of each candidate that is not a generator, as no superset can be one."""
    config, prefix_class, witnesses, _, itemset = criteria
    prefix_size = len(prefix_class.prefix)
    for candidate in range(level.start, level.end):
        count = trie.count[ix(candidate)]
        node = np.int64(trie.parent[ix(candidate)])
        if count < config.min_count or count == trie.count[node]:
            continue
        size = np.int64(trie.size[node]) + 1
        path = itemset[prefix_size:size]
        i = size - prefix_size - 1
        path[i] = trie.item[ix(candidate)]
        while node != ROOT:
            i -= 1
            path[ix(i)] = trie.item[ix(node)]
            node = np.int64(trie.parent[ix(node)])
        if len(path) == 2:  # Rows of one item have no bits, so compare the counts instead.
            is_generator = count != prefix_class.counts[path[1]]
        else:
            is_generator = has_path_witnesses(path, shape, bitsets)
        if is_generator:
            for i in range(len(path)):
                path[i] = prefix_class.items[path[i]]
            is_generator = has_prefix_witnesses(witnesses, itemset[:size], prefix_size)
        if not is_generator:
            trie.count[ix(candidate)] = 0
