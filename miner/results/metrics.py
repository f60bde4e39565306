"""What a run cost."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Level(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    size: int
    candidates: int
    """Itemsets of this size that joining siblings gave, not counting perfect extensions."""
    pruned: int
    """Candidates dropped uncounted, because a subset is not frequent."""
    frequent: int
    """Itemsets of this size in the result, with those that perfect extensions add."""
    transactions_scanned: int | None = None
    """With `counting: scan`: the store's entries that were routed through the trie."""


class StoreMetrics(BaseModel):
    """The transaction store of `counting: scan`."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    entries: int
    """Transactions, or for a trie its nodes."""
    bytes: int
    build_seconds: float


class RunMetrics(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    seconds: dict[str, float]
    """Wall time by phase."""
    peak_memory_bytes: int
    """The highest resident memory of the process, sampled during the run."""
    threads: int
    engine: dict[str, Any]
    """The choices that the engine made."""
    nodes_visited: int
    """Trie nodes entered while counting."""
    levels: list[Level]
    trie_nodes: int | None = None
    """With `counting: scan`: the most nodes that the trie had during a pass."""
    trie_bytes: int | None = None
    store: StoreMetrics | None = None
