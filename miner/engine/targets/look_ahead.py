"""Skips subtrees, by counting a node together with all of its later siblings.

If that is frequent, so is everything below the node. Where itemsets are only counted, a node with n
later siblings then stands for 2**n, as if they were perfect extensions. And if it stays frequent
with an earlier sibling too, nothing below it is maximal.
"""

import numpy as np

from miner.engine.bitsets import Bitsets, BitsetShape, count_with_item, get_level_capacity
from miner.engine.search_config import MAXIMAL, SearchConfig
from miner.engine.trie import ALL_FREQUENT, SKIPPED, NodeRange, Trie
from miner.runtime.jit import inline_kernel, ix
from miner.runtime.simd import LANES, load, store


@inline_kernel
def intersect_cover(
    bitsets: Bitsets, cover_start: int, rank: int, word_count: int, target_start: int
) -> None:
    """Write the cover at `cover_start`, ANDed with the bitset of `rank`, to `target_start`."""
    for word in range(0, word_count, LANES):
        rows = load(bitsets.covers, cover_start + word) & load(
            bitsets.by_item, rank * word_count + word
        )
        store(bitsets.covers, target_start + word, rows)


@inline_kernel
def find_frequent_sibling(
    trie: Trie,
    siblings: NodeRange,
    config: SearchConfig,
    bitsets: Bitsets,
    cover_start: int,
    shape: BitsetShape,
) -> int:
    """Return the last of `siblings` that is frequent within the cover, or -1."""
    for node in range(siblings.end - 1, siblings.start - 1, -1):
        if count_with_item(bitsets, cover_start, trie.item[ix(node)], shape) >= config.min_count:
            return node
    return -1


@inline_kernel
def look_ahead(
    trie: Trie,
    level: NodeRange,
    depth: int,
    config: SearchConfig,
    shape: BitsetShape,
    bitsets: Bitsets,
) -> None:
    """Flag each group of siblings from the last backwards, while their union is frequent."""
    # the half of `covers` whose level is finished
    scratch_start = (~depth & 1) * get_level_capacity(bitsets)
    first_sibling = level.start
    is_maximal = config.target == MAXIMAL
    while first_sibling < level.end:
        parent = trie.parent[ix(first_sibling)]
        sibling_end = np.int64(trie.child_end[parent])
        node = first_sibling if trie.state[parent] & SKIPPED else sibling_end - 1
        cover_start = np.int64(bitsets.cover_starts[parent])
        while node > first_sibling and trie.item[ix(node)] > trie.item[parent]:
            intersect_cover(
                bitsets, cover_start, trie.item[ix(node)], shape.word_count, scratch_start
            )
            earlier = NodeRange(first_sibling if is_maximal else node - 1, node)
            frequent_sibling = find_frequent_sibling(
                trie, earlier, config, bitsets, scratch_start, shape
            )
            if frequent_sibling >= 0 and is_maximal:
                trie.state[ix(node)] = SKIPPED
            elif frequent_sibling >= 0:
                trie.state[ix(frequent_sibling)] = ALL_FREQUENT
            if frequent_sibling != node - 1:
                break
            node -= 1
            cover_start = scratch_start
        first_sibling = sibling_end
