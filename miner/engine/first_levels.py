"""Prepares a branch for the level loop: its bitsets, and a trie of items and counted pairs."""

import numpy as np

from miner.engine.bitsets import (
    Bitsets,
    BitsetShape,
    count_pairs,
    fits_in_buffers,
    get_level_capacity,
    plan_planes,
    set_bits,
    transpose_bitsets,
)
from miner.engine.projected_database import PrefixClass
from miner.engine.projection import ProjectionBuffers, merge_branch
from miner.engine.scheduling import tuning
from miner.engine.scheduling.cost_model import (
    estimate_pair_work,
    estimate_split_work,
    should_merge_rows,
)
from miner.engine.scheduling.tuning import SearchLimits
from miner.engine.search_config import SearchConfig, checks_earlier_items
from miner.engine.trie import FULL, ROOT, NodeRange, Trie, get_capacity, open_node
from miner.runtime.jit import inline_kernel


@inline_kernel
def build_bitsets(
    branch: PrefixClass,
    row_count: int,
    config: SearchConfig,
    projection: ProjectionBuffers,
    bitsets: Bitsets,
    limits: SearchLimits,
) -> tuple[BitsetShape, int, int]:
    """Build the bitsets of a recoded branch, unless splitting it is necessary or cheaper.

    Returns their shape, the work to count their pairs (FULL if not built), and the work to split.
    """
    source = projection.rows
    item_count = len(branch.items)
    if should_merge_rows(branch, row_count, np.int64(source.starts[row_count]), config.min_count):
        source = projection.merged_rows
        row_count = merge_branch(projection, row_count, 2)
    shape = plan_planes(source, row_count, item_count, bitsets)
    work = estimate_pair_work(branch, np.int64(source.starts[row_count]), shape)
    split_work = estimate_split_work(source, row_count)
    if (
        not fits_in_buffers(shape, bitsets)
        or item_count > limits.trie_nodes - tuning.FIRST_PAIR
        or work > split_work
    ):
        return shape, FULL, split_work
    set_bits(source, row_count, shape, bitsets, projection.scratch)
    transpose_bitsets(shape, bitsets)
    return shape, work, split_work


@inline_kernel
def start_subtrees(
    trie: Trie,
    branch: PrefixClass,
    rank_end: int,
    config: SearchConfig,
    shape: BitsetShape,
    bitsets: Bitsets,
) -> tuple[NodeRange, NodeRange]:
    """Add nodes for the next ranks below `rank_end`, cheapest first, with pairs as candidates.

    Returns those nodes, which grow as one group, and their candidates.
    """
    node_count = 0
    end = tuning.FIRST_PAIR
    expected_nodes = 0
    max_nodes = min(tuning.GROUP_NODES, get_level_capacity(bitsets) // (shape.word_count + 1))
    for rank in range(rank_end - 1, branch.first_searched - 1, -1):
        node = node_count + 1
        if (
            expected_nodes > max_nodes
            or node == tuning.FIRST_PAIR
            or end + shape.item_count > get_capacity(trie)
        ):
            break
        node_count = node
        trie.item[node] = rank
        trie.parent[node] = ROOT
        trie.count[node] = branch.counts[rank]
        trie.state[node] = 0
        needs_candidates = open_node(trie, node, len(branch.items) - 1 - rank, config)
        if shape.used_word_count:
            # Other nodes' candidates are pruned by these pairs, even if this node gets none.
            pairs_end = count_pairs(trie, node, config, shape, bitsets, end)
            expected_nodes += 1 << min((pairs_end - end) // (1 + checks_earlier_items(config)), 20)
            end = pairs_end if needs_candidates else end
    return NodeRange(ROOT + 1, node_count + 1), NodeRange(tuning.FIRST_PAIR, end)
