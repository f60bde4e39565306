"""Accumulates search statistics in an int64 array of shape [itemset size, STAT_COLUMNS]."""

from miner.engine.projected_database import PrefixClass
from miner.engine.search_config import SearchConfig, checks_earlier_items
from miner.engine.trie import NodeRange
from miner.runtime.array_types import I64
from miner.runtime.jit import inline_kernel

CANDIDATES, PRUNED, VISITED, SCANNED = STAT_COLUMNS = range(4)


@inline_kernel
def record_projection(
    stats: I64, parent: PrefixClass, rank: int, branch: PrefixClass, config: SearchConfig
) -> None:
    """Record a projection, which counts the branch's item with each item that may extend it."""
    size = len(branch.prefix) + 1
    stats[size, CANDIDATES] += len(parent.items) - 1 - (0 if checks_earlier_items(config) else rank)
    stats[size, VISITED] += 1 + len(branch.items)


@inline_kernel
def record_pairs(
    stats: I64, branch: PrefixClass, rank_end: int, node_count: int, config: SearchConfig
) -> None:
    """Record the pairs that were counted for the `node_count` ranks below `rank_end`."""
    item_count = len(branch.items)
    all_pair_count = node_count * (item_count - 1 if checks_earlier_items(config) else 0)
    later_pair_count = node_count * (2 * (item_count - rank_end) + node_count - 1) // 2
    stats[len(branch.prefix) + 2, CANDIDATES] += max(all_pair_count, later_pair_count)


@inline_kernel
def record_visits(stats: I64, size: int, level: NodeRange, parent_count: int) -> None:
    stats[size, VISITED] += parent_count + level.end - level.start


@inline_kernel
def record_candidates(stats: I64, size: int, joined: NodeRange, remaining: NodeRange) -> None:
    if joined.end > joined.start:
        stats[size, CANDIDATES] += joined.end - joined.start
        stats[size, PRUNED] += joined.end - remaining.end
