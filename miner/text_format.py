"""Formats labels and numbers for use in messages."""

import itertools
import re
from collections.abc import Iterable, Sequence
from decimal import Context, Decimal
from fractions import Fraction

Number = Decimal | Fraction | float
_MIN_SIGNIFICANT_DIGITS = 3
_MAX_SIGNIFICANT_DIGITS = 120


def join_words(words: Sequence[str], conjunction: str = "and") -> str:
    """Return a list such as "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def join_quoted(labels: Iterable[str], conjunction: str = "and") -> str:
    return join_words(list(map(repr, labels)), conjunction)


def pluralize(template: str, count: int) -> str:
    """Resolve each [singular|plural] in `template`, as in "row[|s] [was|were] skipped"."""
    return re.sub(r"\[(.*?)\|(.*?)\]", r"\1" if count == 1 else r"\2", template)


def format_count(count: int, template: str) -> str:
    """Return `count` followed by the pluralized `template`."""
    return f"{count:,} {pluralize(template, count)}"


def format_decimal(number: Decimal) -> str:
    """Return all significant digits of `number`, without an exponent."""
    return f"{number.normalize(Context(_MAX_SIGNIFICANT_DIGITS)):,f}"


def _compare(number: Decimal | Fraction, bound: Fraction) -> int:
    return (number > bound) - (number < bound)


def format_number(number: Number, *bounds: Number) -> str:
    """Round `number`, keeping enough digits to preserve its order relative to each bound."""
    value = Fraction(number)
    exact_bounds = [Fraction(bound) for bound in bounds]
    integer_digit_count = len(str(int(abs(value))))
    for digit_count in itertools.count(max(_MIN_SIGNIFICANT_DIGITS, integer_digit_count)):
        rounded = Context(digit_count).divide(value.numerator, value.denominator)
        preserves_order = all(
            _compare(rounded, bound) == _compare(value, bound) for bound in exact_bounds
        )
        if preserves_order or digit_count >= _MAX_SIGNIFICANT_DIGITS:
            break
    return format_decimal(rounded)


def format_percent(fraction: Number, *bounds: Number) -> str:
    """Return `fraction` as a percentage. Only exactly 1 is formatted as 100%."""
    percent_bounds = [100 * Fraction(bound) for bound in bounds]
    return format_number(100 * Fraction(fraction), 100, *percent_bounds) + "%"


def format_column_names(names: list[str]) -> str:
    return ", ".join(name[:40] for name in names[:30]) + (", …" if len(names) > 30 else "")
