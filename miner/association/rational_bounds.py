"""Exact comparison of count ratios with a decimal threshold, using 64-bit integers."""

from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from miner.runtime.jit import inline_kernel
from miner.runtime.simd import compare_products

_MAX_TERM = 2**62  # A numerator or denominator is at most a product of two counts.


class RationalBound(NamedTuple):
    numerator: int
    denominator: int
    is_exclusive: bool


def make_lower_bound(threshold: Decimal) -> RationalBound:
    """Return a bound that accepts exactly the count ratios that are at least `threshold`.

    It is the nearest fraction with terms up to `_MAX_TERM`, so no ratio lies strictly between
    the bound and `threshold`.
    """
    exact = min(Fraction(threshold), Fraction(_MAX_TERM))
    if exact > 1:
        nearest = 1 / (1 / exact).limit_denominator(_MAX_TERM)
    else:
        nearest = exact.limit_denominator(_MAX_TERM)
    return RationalBound(nearest.numerator, nearest.denominator, is_exclusive=nearest < exact)


@inline_kernel
def satisfies_bound(numerator: int, denominator: int, bound: RationalBound) -> bool:
    sign = compare_products(numerator, bound.denominator, bound.numerator, denominator)
    return sign >= bound.is_exclusive
