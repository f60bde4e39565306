"""Prunes itemsets that contain an item and its ancestor, when several levels are mined.

A candidate's last item was a sibling of its parent's, so it is unrelated to the rest of the path,
and only that pair needs a check. Three optimisations assume that any item may extend any itemset,
and are disabled with a hierarchy: perfect extensions, skipping a covered subtree, and the
look-ahead of `maximal`.
"""

from typing import NamedTuple

import numpy as np

from miner.data.ragged_array import RaggedArray
from miner.engine.projected_database import PrefixClass
from miner.engine.trie import NodeRange, Trie
from miner.runtime.array_types import I64, U32, BoolArray
from miner.runtime.jit import inline_kernel, ix


class AncestorIndex(NamedTuple):
    """The ancestors of item i are `ancestors[starts[i]:starts[i + 1]]`."""

    starts: I64
    ancestors: U32


def build_ancestor_index(ancestors: RaggedArray | None) -> AncestorIndex:
    if ancestors is None:
        return AncestorIndex(np.zeros(1, np.int64), np.empty(0, np.uint32))
    return AncestorIndex(ancestors.offsets, ancestors.values)


def compute_relatives_mask(ancestors: RaggedArray, items: U32) -> BoolArray:
    """Return a mask by item id of the ancestors and descendants of `items`."""
    mask = np.zeros(len(ancestors), bool)
    mask[ancestors[items.astype(np.int64)].values] = True
    mask[ancestors.find_row_indices(np.isin(ancestors.values, items))] = True
    return mask


@inline_kernel
def are_related(ancestor_index: AncestorIndex, item: int, other_item: int) -> bool:
    """Return whether either item is an ancestor of the other."""
    is_related = False
    for i in range(ancestor_index.starts[item], ancestor_index.starts[item + 1]):
        is_related |= ancestor_index.ancestors[ix(i)] == other_item
    for i in range(ancestor_index.starts[other_item], ancestor_index.starts[other_item + 1]):
        is_related |= ancestor_index.ancestors[ix(i)] == item
    return is_related


@inline_kernel
def prune_ancestor_pairs(
    trie: Trie, level: NodeRange, prefix_class: PrefixClass, ancestor_index: AncestorIndex
) -> None:
    """Zero the count of each candidate whose last two items are related."""
    for candidate in range(level.start, level.end):
        rank = trie.item[ix(candidate)]
        parent_rank = trie.item[trie.parent[ix(candidate)]]
        if are_related(
            ancestor_index,
            np.int64(prefix_class.items[rank]),
            np.int64(prefix_class.items[parent_rank]),
        ):
            trie.count[ix(candidate)] = 0
