"""The items recommended for a basket, and the bestsellers that can fill the list."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl
lazy import pandas as pd

from miner.data.pandas_interop import create_pandas_frame
from miner.runtime.array_types import U32
lazy from miner.data.transactions import Transactions  # The API need not load Numba.

MAX_BESTSELLERS = 1000


class RecommendationList(list[dict[str, Any]]):
    """Recommendations in rank order, each with its `item` and its `rule`."""

    unknown_items: list[str]
    get_schema: Callable[[], dict[str, Any]]  # so that the columns do not depend on the rows

    def to_polars(self) -> pl.DataFrame:
        """Return a frame with the fields of each rule as columns."""
        rows = []
        for recommendation in self:
            row = dict(recommendation)
            rule = row.pop("rule") or {}
            rows.append(row | rule)
        return pl.DataFrame(rows, self.get_schema())

    def to_pandas(self) -> pd.DataFrame:
        return create_pandas_frame(self.to_polars().to_dict(as_series=False))


def find_bestsellers(transactions: Transactions, excluded: Sequence[str]) -> U32:
    """Return the ids of the most frequent items that are not `excluded`, most frequent first."""
    counts = transactions.get_counts_excluding(excluded)
    limit = min(MAX_BESTSELLERS, int(np.count_nonzero(counts)))
    return np.argsort(-counts, kind="stable")[:limit].astype(np.uint32)
