"""The two hooks in the level loop at which a target restricts the search."""

from miner.engine.bitsets import Bitsets, BitsetShape
from miner.engine.search_config import ALL, GENERATORS, MAXIMAL, SearchConfig, checks_earlier_items
from miner.engine.targets.closed import flag_parents
from miner.engine.targets.criteria import TargetCriteria
from miner.engine.targets.generators import keep_generators
from miner.engine.targets.hierarchy_filter import prune_ancestor_pairs
from miner.engine.targets.look_ahead import look_ahead
from miner.engine.trie import NodeRange, Trie
from miner.runtime.jit import inline_kernel


@inline_kernel
def apply_target_filters(
    trie: Trie, level: NodeRange, criteria: TargetCriteria, shape: BitsetShape, bitsets: Bitsets
) -> None:
    """Filter a level's counted candidates, before the frequent ones are kept."""
    if criteria.config.has_hierarchy:
        prune_ancestor_pairs(trie, level, criteria.prefix_class, criteria.ancestor_index)
    if criteria.config.target == GENERATORS:
        keep_generators(trie, level, criteria, shape, bitsets)
    if checks_earlier_items(criteria.config):
        flag_parents(trie, level, criteria.config, drops_unused=True)


@inline_kernel
def apply_subtree_pruning(
    trie: Trie,
    level: NodeRange,
    depth: int,
    config: SearchConfig,
    shape: BitsetShape,
    bitsets: Bitsets,
) -> None:
    """Flag the nodes of a level that need no candidates, before siblings are joined."""
    is_count_only = config.target == ALL and config.absorbs_perfect and not config.lists_itemsets
    if is_count_only or (config.target == MAXIMAL and not config.has_hierarchy):
        look_ahead(trie, level, depth, config, shape, bitsets)
