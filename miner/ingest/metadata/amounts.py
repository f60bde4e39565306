"""Parses formatted prices and quantities into exact decimals. A column has one decimal mark."""

from typing import NamedTuple

import numpy as np
import polars as pl

from miner.ingest.cell_parsers import MISSING_WORDS
from miner.runtime.array_types import F64, I64

_MAX_DECIMALS = 9  # Further digits are floating-point error, as in 2.5499999999999998.
_DECIMAL_MARKS = ("point", "comma")
_CURRENCY_PATTERN = (
    r"(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3}|"
    r"(?i:kr|zł|kč|ft|s?fr|rs|rp|rm|lei|tl|eur|euros?|руб|р)\.?|[R元円원])"
)
_MINUS_PATTERN = r"^[-−(]|[-−]$"


def _build_number_pattern(decimal_mark: str, thousands_mark: str) -> str:
    separator = rf"[{thousands_mark}'’ \u00a0\u202f]"
    integer = rf"(?:[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{2,3}})*{separator}[0-9]{{3}}|[0-9]+)"
    fraction = rf"[{decimal_mark}](?:[0-9]*|[-–])"
    return rf"^(?:{integer}(?:{fraction})?|[{decimal_mark}][0-9]+)(?:[eE][-+]?[0-9]{{1,2}})?$"


_NUMBER_PATTERNS = {
    "point": _build_number_pattern(".", ","),
    "comma": _build_number_pattern(",", "."),
}


class InvalidCell(NamedTuple):
    code: int
    problem: str  # completes the sentence "Row 7 has 'x' in 'Price', "


class ParsedAmounts(NamedTuple):
    """Arrays indexed by code."""

    units: I64  # of 10**-decimals
    decimals: int  # the minimum that represents all amounts exactly
    floats: F64


def _normalize_digits(mark: str) -> pl.Expr:
    """Return an expression for the unsigned number, with a point and no thousands marks."""
    character = "." if mark == "point" else ","
    digits = pl.col("digits").str.replace_all(f"[^-+eE0-9{character}]", "")
    return digits.str.replace(",", ".", literal=True)


class AmountParser:
    """Parses the distinct `texts` of one column, by code. Texts whose count is 0 are ignored."""

    def __init__(self, texts: pl.Series, counts: np.ndarray) -> None:
        text = pl.col("text").str.strip_chars()
        number = text.str.replace(_CURRENCY_PATTERN, "").str.strip_chars()
        is_blank = (text == "") | text.str.to_lowercase().is_in(MISSING_WORDS)
        digits = number.str.replace(r"([.,])[-–]$", "$1").str.strip_chars("+-−() \u00a0")
        self._cells = pl.DataFrame({"text": texts, "count": counts}).select(
            "count",
            is_used=(pl.col("count") > 0) & ~is_blank,
            is_blank=is_blank,
            currency=text.str.extract(_CURRENCY_PATTERN, 0),
            is_negative=number.str.replace(r"[.,][-–]$", "").str.contains(_MINUS_PATTERN),
            digits=digits,
            **{mark: digits.str.contains(pattern) for mark, pattern in _NUMBER_PATTERNS.items()},
        )
        self._used_cells = self._cells.with_row_index("code").filter("is_used")

    @property
    def blank_count(self) -> int:
        return int(self._cells["count"].filter(self._cells["is_blank"]).sum())

    @property
    def has_mixed_marks(self) -> bool:
        """Whether every cell is a number with some decimal mark, but no mark fits all cells."""
        point, comma = (self._used_cells[mark] for mark in _DECIMAL_MARKS)
        return bool((point | comma).all() and not (point.all() or comma.all()))

    @property
    def currency(self) -> str | None:
        return next(iter(self._used_cells["currency"].drop_nulls()), None)

    def detect_decimal_mark(self) -> str | None:
        """Return the mark that fits most cells, or None if no cell distinguishes the marks."""
        cells = self._used_cells
        if not (cells["point"] != cells["comma"]).any():
            return None
        point_count, comma_count = (cells.filter(mark)["count"].sum() for mark in _DECIMAL_MARKS)
        return "comma" if comma_count > point_count else "point"

    def _find_cell(self, condition: pl.Expr, problem: str) -> InvalidCell | None:
        codes = self._used_cells.filter(condition)["code"]
        return InvalidCell(codes[0], problem) if len(codes) else None

    def find_float_cell(self) -> InvalidCell | None:
        """Find a cell such as 1.125 among decimal commas, in a format that has numeric types."""
        return self._find_cell(
            pl.col("digits").str.contains(r"^\d+\.\d+$"),
            "but other cells have a decimal comma. Set decimal_mark",
        )

    def find_ambiguous_cell(self, delimiter: str | None) -> InvalidCell | None:
        """Find a cell such as 1,500, whose value depends on the undetected decimal mark."""
        # Files with decimal commas are not separated by commas, and floats do not end in 0.
        pattern = {",": r"\.\d\d0$", ";": r"[.,]"}.get(delimiter or "", r",|\.\d\d0$")
        return self._find_cell(
            pl.col("digits").str.contains(pattern),
            "which could be thousands or decimals. Set decimal_mark",
        )

    def find_invalid_cell(self, mark: str) -> InvalidCell | None:
        """Find a cell that is not a number with `mark`, has another currency, or is too large."""
        unparsed = self._used_cells.filter(~pl.col(mark))
        if unparsed.height:
            cell = unparsed.row(0, named=True)
            if cell["point"] or cell["comma"]:
                return InvalidCell(cell["code"], f"but the column's decimal mark is the {mark}")
            return InvalidCell(cell["code"], "which is not a number")
        if currency := self.currency:
            problem = f"but other cells are in {currency}"
            if invalid_cell := self._find_cell(pl.col("currency") != currency, problem):
                return invalid_cell
        return self._find_cell(
            _normalize_digits(mark).cast(pl.Float64) >= 1e18, "which is too large"
        )

    def parse_floats(self, mark: str) -> F64:
        magnitude = pl.when("is_used").then(_normalize_digits(mark)).cast(pl.Float64)
        sign = 1 - 2 * pl.col("is_negative")
        return self._cells.select(magnitude * sign).to_series().to_numpy()

    def parse_exact(self, mark: str, blank_value: int) -> ParsedAmounts:
        digits = (
            pl.when("is_used").then(_normalize_digits(mark)).otherwise(pl.lit(str(blank_value)))
        )
        magnitude = digits.cast(pl.Decimal(38, _MAX_DECIMALS))
        is_negative = pl.col("is_negative") & pl.col("is_used")
        values = self._cells.select(
            pl.when(is_negative).then(-magnitude).otherwise(magnitude)
        ).to_series()
        fractions = values.cast(pl.String).str.tail(_MAX_DECIMALS).str.strip_chars_end("0")
        decimals: int = fractions.str.len_bytes().max()  # type: ignore[assignment]
        units = values.cast(pl.Decimal(38, decimals)).to_physical()
        # A value that overflows is never used: the caller detects that case from the floats.
        units = units.cast(pl.Int64, wrap_numerical=True)
        return ParsedAmounts(units.to_numpy(), decimals, values.cast(pl.Float64).to_numpy())
