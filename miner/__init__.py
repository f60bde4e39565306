"""Exact itemset mining: `read` a file, then `mine` or `count` its itemsets, or find `rules`."""

# Lazy, so that importing the parameters alone does not load Numba and Polars.
lazy from miner.api import append, count, mine, read, rules, select
lazy from miner.data.dataset import Dataset
lazy from miner.data.transactions import Transactions
lazy from miner.errors import MinerError
lazy from miner.views import Itemsets, Rules

__all__ = [
    "Dataset",
    "Itemsets",
    "MinerError",
    "Rules",
    "Transactions",
    "append",
    "count",
    "mine",
    "read",
    "rules",
    "select",
]


def __dir__() -> list[str]:
    return __all__
