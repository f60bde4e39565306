"""Rejects values that a column such as `Currency` shows to be in several currencies."""

import polars as pl

from miner.errors import UnreadableFileError
from miner.ingest.cell_parsers import MISSING_WORDS
from miner.ingest.detection.name_roles import has_word

_CURRENCY_WORDS = (
    "currency curr$ ccy$ wahrung waehrung devise divisa moneda moeda valuta валюта 币种"
)
_CONVERTED_WORDS = "usd$ eur$ gbp$ chf$ base$ converted"  # as in `price_usd`
_MAX_COMPARED_VALUES = 100


def is_currency_column(name: str, value_name: str) -> bool:
    """Check whether the column `name` gives the currency of the column `value_name`."""
    is_named = has_word(name, _CURRENCY_WORDS) and not has_word(name, "rate$ kurs")
    return is_named and not has_word(value_name, _CONVERTED_WORDS)


def _list_currencies(values: pl.Series) -> set[str]:
    words = set(values.head(_MAX_COMPARED_VALUES).str.to_lowercase()) - MISSING_WORDS
    return {word.upper() for word in words if word.strip("\0")}


def check_single_currency(name: str, values: pl.Series, earlier_values: pl.Series | None) -> None:
    """Raise if the distinct `values` of a file add a second currency to its dataset."""
    earlier = set() if earlier_values is None else _list_currencies(earlier_values)
    currencies = _list_currencies(values) | earlier
    if len(currencies) > max(len(earlier), 1):
        examples = ", ".join(sorted(currencies)[:5])
        raise UnreadableFileError(
            f"The column {name!r} has several currencies ({examples}), which cannot be summed. "
            "Convert the amounts, or set confirmed if they are in one currency already."
        )
