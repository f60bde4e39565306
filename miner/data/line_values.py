"""The monetary value of each item occurrence, as fixed-point integers so that sums are exact."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from miner.data.read_warnings import ReadWarnings
from miner.errors import FileTooLargeError, MissingValuesError, UnreadableFileError
from miner.runtime.array_types import I64

MAX_AMOUNT_SUM = 2.0**62


class LineValues(NamedTuple):
    amounts: I64  # parallel to the transactions' `items`, in units of 10**-decimals
    decimals: int
    currency: str | None = None  # if the cells name one

    @classmethod
    def create_zeros(cls, occurrence_count: int) -> LineValues:
        return cls(np.zeros(occurrence_count, np.int64), 0)

    @classmethod
    def concatenate(cls, parts: Sequence[LineValues], notes: ReadWarnings) -> LineValues:
        currencies = list(dict.fromkeys(part.currency for part in parts if part.currency))
        if len(currencies) > 1:
            raise UnreadableFileError(
                f"The values are in {currencies[1]}, but the earlier ones are in {currencies[0]}. "
                "Convert them, or add their column to ignore_columns."
            )
        absolute_sum = sum(
            np.abs(part.amounts).sum(dtype=float) / 10**part.decimals for part in parts
        )
        decimals = choose_decimals(absolute_sum, max(part.decimals for part in parts), notes)
        rescaled_amounts = [
            rescale_amounts(part.amounts, decimals - part.decimals) for part in parts
        ]
        return cls(np.concatenate(rescaled_amounts), decimals, next(iter(currencies), None))

    def to_decimal(self, amount: int) -> Decimal:
        return Decimal(f"{amount}e-{self.decimals}")

    @property
    def total(self) -> Decimal:
        return self.to_decimal(int(self.amounts.sum()))


def make_missing_values_error(unresolved_reason: str | None) -> MissingValuesError:
    remedy = unresolved_reason or "Read a long file with price_column or value_column."
    return MissingValuesError(f"value: the dataset has no values. {remedy}")


def choose_decimals(absolute_sum: float, max_decimals: int, notes: ReadWarnings) -> int:
    """Return the most decimals, up to `max_decimals`, at which `absolute_sum` fits in int64."""
    valid_decimals = [
        decimals
        for decimals in range(max_decimals + 1)
        if absolute_sum * 10**decimals < MAX_AMOUNT_SUM
    ]
    if not valid_decimals:
        raise FileTooLargeError(
            f"The values add up to {absolute_sum:.3g}, which is too large. Check that "
            "price_column or value_column names the right column."
        )
    notes.add("rounded_values", max_decimals - valid_decimals[-1])
    return valid_decimals[-1]


def rescale_amounts(amounts: I64, digits: int) -> I64:
    """Return `amounts` with `digits` more decimals. A negative `digits` rounds half up."""
    if digits >= 0:
        return amounts * 10**digits if digits else amounts
    return (amounts + 10**-digits // 2) // 10**-digits
