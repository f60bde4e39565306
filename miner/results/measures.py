"""The measures of a rule.

The SQL view `rules` (migration 0003) repeats these formulas. The service's tests compare the two.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from miner.runtime.array_types import F64, I64, IntegerArray

Measure = Literal[
    "count",
    "support",
    "confidence",
    "lift",
    "leverage",
    "conviction",
    "zhang",
    "jaccard",
    "cosine",
    "kulczynski",
    "certainty",
    "imbalance",
    "chi_squared",
    "p_value",
    "improvement",
]
MEASURES: tuple[Measure, ...] = get_args(Measure)[1:]
# `p_value` and `improvement` need more than a rule's counts, so they are stored with the rule.
COMPUTED_MEASURES = tuple(name for name in MEASURES if name not in ("p_value", "improvement"))
LOWER_IS_BETTER = ("p_value", "imbalance")


class RuleCounts:
    """Of n transactions, x contain a rule's antecedent, y its consequent and a both."""

    def __init__(self, n: int, x: IntegerArray, y: IntegerArray, a: IntegerArray) -> None:
        self.n = n
        self.x = np.asarray(x, np.int64)
        self.y = np.asarray(y, np.int64)
        self.a = np.asarray(a, np.int64)

    @cached_property
    def xy(self) -> IntegerArray:
        return self.x * self.y

    @cached_property
    def excess(self) -> F64:
        # Subtracted as integers, because the products nearly cancel. A float, to be squared.
        return (self.a * self.n - self.xy).astype(float)

    @cached_property
    def union_count(self) -> IntegerArray:
        return self.x + self.y - self.a

    @cached_property
    def x_not_y(self) -> IntegerArray:
        return self.x * (self.n - self.y)

    def compute_measure(self, name: Measure) -> F64:
        """Return `count` or one of `COMPUTED_MEASURES`, with NaN where it is 0/0."""
        return self.compute_measures(name)[0]

    def compute_lift_sort_keys(self) -> I64:
        """Return keys that are lowest for the highest lift."""
        # The bits of a positive float sort like the float.
        return -self.compute_measure("lift").view(np.int64)

    def compute_measures(self, *names: Measure) -> list[F64]:
        with np.errstate(divide="ignore", invalid="ignore"):
            return [_FORMULAS[name](self) for name in names]


_FORMULAS: dict[str, Callable[[RuleCounts], F64]] = {
    "count": lambda c: c.a.astype(float),
    "support": lambda c: c.a / c.n,
    "confidence": lambda c: c.a / c.x,
    "lift": lambda c: c.a * c.n / c.xy,
    "leverage": lambda c: c.excess / c.n**2,
    "conviction": lambda c: c.x_not_y / (c.n * (c.x - c.a)),
    "zhang": lambda c: c.excess / np.maximum(c.a * (c.n - c.x), c.x * (c.y - c.a)),
    "jaccard": lambda c: c.a / c.union_count,
    "cosine": lambda c: c.a / np.sqrt(c.xy),
    "kulczynski": lambda c: c.a * (c.x + c.y) / (2 * c.xy),
    "certainty": lambda c: c.excess / np.where(c.excess >= 0, c.x_not_y, c.xy),
    "imbalance": lambda c: np.abs(c.x - c.y) / c.union_count,
    "chi_squared": lambda c: c.n * c.excess**2 / (c.xy * ((c.n - c.x) * (c.n - c.y)).astype(float)),
}
