"""The buffers that one thread reuses for every branch."""

from typing import NamedTuple

from miner.engine.bitsets import Bitsets, allocate_bitsets, estimate_bitset_bytes
from miner.engine.projection import (
    ProjectionBuffers,
    allocate_projection,
    estimate_projection_bytes,
)
from miner.engine.scheduling.tuning import SearchLimits
from miner.engine.trie import Trie, allocate_trie, estimate_trie_bytes


class SearchWorkspace(NamedTuple):
    projection: ProjectionBuffers
    trie: Trie
    bitsets: Bitsets


def estimate_workspace_bytes(
    row_count: int, occurrence_count: int, item_count: int, limits: SearchLimits
) -> int:
    return (
        estimate_projection_bytes(row_count, occurrence_count, item_count)
        + estimate_trie_bytes(2 * limits.trie_nodes)
        + estimate_bitset_bytes(row_count)
    )


def allocate_workspace(
    row_count: int, occurrence_count: int, item_count: int, limits: SearchLimits
) -> SearchWorkspace:
    node_count = limits.trie_nodes
    return SearchWorkspace(
        allocate_projection(row_count, occurrence_count, item_count),
        allocate_trie(node_count),
        allocate_bitsets(row_count, node_count),
    )
