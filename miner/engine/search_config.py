"""The parameters of a search, as the scalars that kernels accept."""

from typing import NamedTuple

from miner.runtime.jit import inline_kernel

ALL, CLOSED, MAXIMAL, GENERATORS = range(4)
ASCENDING, DESCENDING, UNSORTED = range(3)


class SearchConfig(NamedTuple):
    min_count: int
    min_size: int
    max_size: int
    target: int
    item_order: int
    absorbs_perfect: bool  # whether perfect extensions are removed from the search
    lists_itemsets: bool  # whether the itemsets are listed, or only counted
    has_hierarchy: bool  # whether items have ancestors: see `targets/hierarchy_filter.py`


@inline_kernel
def checks_earlier_items(config: SearchConfig) -> bool:
    """Return whether items that come earlier in the order can disqualify an itemset."""
    return config.target == CLOSED or config.target == MAXIMAL


@inline_kernel
def has_optional_extensions(config: SearchConfig) -> bool:
    """Return whether a node represents one itemset for each subset of its perfect extensions."""
    return config.target == ALL
