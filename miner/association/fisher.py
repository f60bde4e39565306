"""Fisher's exact test, upper tail: the chance of such a count, were the sides independent."""

import functools
import math

import numpy as np

from miner.runtime.array_types import F64, I64
from miner.runtime.jit import inline_kernel, ix, kernel

_TABLED = 1 << 17
_MEMO_SLOTS = 1 << 11
_NEGLIGIBLE = 1e-14


@kernel
def fill_log_factorials(table: F64) -> None:
    for number in range(len(table)):
        table[number] = math.lgamma(number + 1.0)


def log_factorials(transactions: int) -> F64:
    return _table_of(min(1 << transactions.bit_length(), _TABLED))


@functools.cache
def _table_of(size: int) -> F64:
    table = np.empty(size)
    fill_log_factorials(table)
    return table


@inline_kernel
def log_factorial(table: F64, number: int) -> float:
    return table[ix(number)] if number < len(table) else math.lgamma(number + 1.0)


@inline_kernel
def log_choose(table: F64, items: int, taken: int) -> float:
    whole = log_factorial(table, items)
    return whole - log_factorial(table, taken) - log_factorial(table, items - taken)


@inline_kernel
def log_chance(table: F64, n: int, x: int, y: int, both: int) -> float:
    """Of exactly this count."""
    return log_choose(table, y, both) + log_choose(table, n - y, x - both) - log_choose(table, n, x)


@inline_kernel
def tail_from(table: F64, n: int, x: int, y: int, both: int) -> float:
    """The upper tail from a count above the mean, where the terms fall quickly."""
    if both > min(x, y):
        return 0.0
    first = log_chance(table, n, x, y, both)
    term = terms = 1.0
    while term > _NEGLIGIBLE * terms:
        term *= float(x - both) * float(y - both) / (float(both + 1) * float(n - x - y + both + 1))
        terms += term
        both += 1
    return math.exp(first) * terms


@inline_kernel
def p_value(table: F64, n: int, x: int, y: int, both: int) -> float:
    if both * n > x * y:
        return min(tail_from(table, n, x, y, both), 1.0)
    # The lower tail is the upper tail of the antecedent without the consequent.
    return 1.0 - tail_from(table, n, x, n - y, x - both + 1)


def empty_memo() -> np.ndarray:
    return np.zeros(_MEMO_SLOTS, [("sides", np.int64), ("both", np.int64), ("p_value", np.float64)])


@inline_kernel
def remembered_p_value(memo: np.ndarray, table: F64, n: int, x: int, y: int, both: int) -> float:
    """Rules are found by falling count, and neighbours often have the same three counts."""
    sides = x << 32 | y
    slot = memo[ix((x * 0x9E37_79B1 + y * 0x632B_E5AB) >> 12 & _MEMO_SLOTS - 1)]
    if slot.sides != sides or slot.both != both:
        slot.sides, slot.both, slot.p_value = sides, both, p_value(table, n, x, y, both)
    return slot.p_value


@kernel
def p_values_of(memo: np.ndarray, table: F64, n: int, counts: I64, p_values: F64) -> None:
    """`counts` is [of the antecedent, of the consequent, of both; rule]."""
    for at in range(len(p_values)):
        x, y, both = counts[0, at], counts[1, at], counts[2, at]
        p_values[at] = remembered_p_value(memo, table, n, x, y, both)
