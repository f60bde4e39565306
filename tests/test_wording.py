"""Formatting of numbers, plurals and lists in messages."""

from decimal import Decimal
from fractions import Fraction

import pytest

from miner.text_format import format_count, format_number, format_percent, join_quoted


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (format_percent(Fraction(3184, 3185)), "99.97%"),
        (format_percent(1), "100%"),
        (format_percent(0), "0%"),
        (format_percent(1e-7), "0.00001%"),
        (format_percent(Fraction(4999, 10_000), Decimal("0.5")), "49.99%"),
        (format_number(Fraction(149_996, 100_000), Decimal("1.5")), "1.49996"),
        (format_number(Fraction(3, 2), Decimal("1.5")), "1.5"),
        (format_number(Fraction(12_345)), "12,345"),
        (format_count(1, "row[|s] [was|were] skipped"), "1 row was skipped"),
        (format_count(0, "row[|s]"), "0 rows"),
        (format_count(1001, "item[|s] lack[s|] a name"), "1,001 items lack a name"),
        (join_quoted(["a"]), "'a'"),
        (join_quoted(["a", "b", "it's"], "or"), "'a', 'b' or \"it's\""),
    ],
)
def test_text_formatting(actual, expected):
    assert actual == expected
