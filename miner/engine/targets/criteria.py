"""The inputs that every target needs to filter the candidates of a prefix class."""

from typing import NamedTuple

from miner.engine.item_index import ItemIndex
from miner.engine.projected_database import PrefixClass
from miner.engine.search_config import SearchConfig
from miner.engine.targets.hierarchy_filter import AncestorIndex
from miner.runtime.array_types import U32


class TargetCriteria(NamedTuple):
    config: SearchConfig
    prefix_class: PrefixClass
    witnesses: ItemIndex  # empty unless the target is generators
    ancestor_index: AncestorIndex
    itemset: U32  # scratch: the prefix, followed by capacity for a path
