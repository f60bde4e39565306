"""Statistics of a file's first rows, on which detection is based."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from miner.data.vocabulary import MARKER_TEXT, NESTED_PLACEHOLDER
from miner.ingest.cell_parsers import (
    BRACKETED_PATTERN,
    FALSE_WORDS,
    MISSING_WORDS,
    NUMBER_PATTERN,
    TRUE_WORDS,
)
from miner.runtime.array_types import F64

TextRow = list[str]
CellPredicate = Callable[[str], object]

is_number: CellPredicate = re.compile(NUMBER_PATTERN).match
is_date: CellPredicate = re.compile(
    r"\d{4}[-/.年]\d+[-/.月]\d|\d\d?([-/. ])(\d\d?|\D{3,9})\1\d\d|\d\d?:\d"
).match
is_fraction: CellPredicate = re.compile(r"\D{0,3}-?[\d ,.]*[.,]\d*[1-9]\d*\D{0,4}").fullmatch
has_currency: CellPredicate = re.compile("[$€£¥₹₽₩]").search
is_list: CellPredicate = re.compile(f"{BRACKETED_PATTERN}|{MARKER_TEXT}").match
is_identifier: CellPredicate = re.compile(rf"[\w#./:-]*\d[\w./:-]*$|{NESTED_PLACEHOLDER}").match
_FLAG_WORDS = TRUE_WORDS | FALSE_WORDS | MISSING_WORDS | {"1", "1.0", "0.0"}
_SERIAL_PATTERN = re.compile(r"(\D*)(\d{1,18})")
_AMOUNT_PATTERN = re.compile(r"(\D{0,5}?[\d.,' \xa0]*?)(?:(?:\.|,(?!\d{3}\b))(\d+))?\D{0,5}")
_MAX_TESTED_VALUES = 100


def count_filled(row: TextRow) -> int:
    return sum(map(bool, row))


def _estimate_amount(cell: str) -> float:
    """Return the magnitude of a formatted number, or 0."""
    match = _AMOUNT_PATTERN.fullmatch(cell[:30])
    return float(f"0{re.sub(r'\D', '', match[1])[:12]}.{match[2] or 0}") if match else 0


def compute_mobility(texts: list[str], separator: str) -> float:
    """Return the fraction of parts that occur both first and later in `texts`.

    The items of a list change position. The parts of a label such as `Milk, 2%` do not.
    """
    rows = [[part.strip() for part in text.split(separator)] for text in texts]
    mobile_parts = {parts[0] for parts in rows} & {part for parts in rows for part in parts[1:]}
    return sum(part in mobile_parts for parts in rows for part in parts) / sum(map(len, rows))


class ColumnProfile:
    def __init__(self, cells: list[str]) -> None:
        self.cells = cells
        self.values = Counter(filter(None, cells))
        self.filled_count = self.values.total()
        self.repeat_count = self.filled_count - len(self.values)
        self._fractions: dict[CellPredicate, float] = {}

    def compute_fraction(self, predicate: CellPredicate) -> float:
        """Return the fraction of the non-missing cells that satisfy `predicate`."""
        if predicate not in self._fractions:
            sample = itertools.islice(self.values.items(), _MAX_TESTED_VALUES)
            counts = {value: count for value, count in sample if value.lower() not in MISSING_WORDS}
            match_count = sum(count for value, count in counts.items() if predicate(value))
            self._fractions[predicate] = match_count / max(sum(counts.values()), 1)
        return self._fractions[predicate]

    @cached_property
    def has_only_flags(self) -> bool:
        return all(value.lower() in _FLAG_WORDS for value in self.values)

    @property
    def has_dates(self) -> bool:
        return self.compute_fraction(is_date) > 0.7

    @property
    def is_numeric(self) -> bool:
        return self.compute_fraction(is_number) == 1 and not self.has_dates

    @property
    def has_codes(self) -> bool:
        if self.compute_fraction(is_identifier) < 0.9:
            return False
        return not (self.has_dates or self.compute_fraction(is_fraction))

    @cached_property
    def amounts(self) -> F64:
        """Each cell's magnitude as a number, for comparing columns."""
        amounts = {value: _estimate_amount(value) for value in self.values}
        return np.array([amounts.get(cell, 0) for cell in self.cells], float)

    @cached_property
    def shapes(self) -> set[str]:
        """The distinct values, with each run of digits replaced by `0`."""
        return set(re.sub(r"\d+", "0", "\x02".join(self.values)).split("\x02"))

    @cached_property
    def is_grouped(self) -> bool:
        """Whether equal values are always adjacent."""
        return sum(1 for _ in itertools.groupby(filter(None, self.cells))) == len(self.values)

    @cached_property
    def serial_numbers(self) -> list[int]:
        """The numbers of values such as T1, T2, T5, in order. Empty for any other column."""
        matches = list(itertools.takewhile(bool, map(_SERIAL_PATTERN.fullmatch, self.values)))
        prefixes = {match[1] for match in matches if match}
        if len(matches) == len(self.values) > 1 and len(prefixes) == 1:
            return [int(match[2]) for match in matches if match]
        return []

    @property
    def is_ascending(self) -> bool:
        """Whether the cells are unique serial numbers in ascending order."""
        return not self.repeat_count and self.serial_numbers == sorted(self.serial_numbers) != []

    @property
    def is_dense(self) -> bool:
        """Whether the serial numbers have almost no gaps, as generated ids do."""
        serials = self.serial_numbers
        return max(serials, default=9) - min(serials, default=0) < 1.2 * len(serials)

    @cached_property
    def needs_fill_down(self) -> bool:
        """Whether only a group's first row has a value: some are blank, no neighbours are equal."""
        is_sparse = self.cells[:1] != [""] and self.filled_count < len(self.cells)
        return is_sparse and not any(a == b != "" for a, b in itertools.pairwise(self.cells))

    @property
    def filled_down_cells(self) -> Iterable[str]:
        if not self.needs_fill_down:
            return self.cells
        return itertools.accumulate(self.cells, lambda previous, cell: cell or previous)

    @property
    def novelty(self) -> float:
        """The Good-Turing estimate of the probability that the next value is new."""
        return (sum(count == 1 for count in self.values.values()) + 1) / (self.filled_count + 1)


class TableProfile:
    """The statistics of non-blank data rows. Indexing returns a column's profile."""

    def __init__(self, rows: list[TextRow]) -> None:
        self.rows = rows
        self.row_count = len(rows)
        self.width = max(map(len, rows), default=0)
        self.is_rectangular = list(map(len, rows)).count(self.width) >= 0.9 * self.row_count
        self._columns: dict[int, ColumnProfile] = {}

    def __getitem__(self, index: int) -> ColumnProfile:
        if index not in self._columns:
            cells = [row[index] if index < len(row) else "" for row in self.rows]
            self._columns[index] = ColumnProfile(cells)
        return self._columns[index]

    @cached_property
    def all_cells(self) -> ColumnProfile:
        """All cells as one column."""
        return ColumnProfile(list(itertools.chain.from_iterable(self.rows)))

    @cached_property
    def has_gaps(self) -> bool:
        return sum("" in row for row in self.rows) > self.row_count / 10

    @cached_property
    def repeat_fraction(self) -> float:
        """The fraction of rows that contain a value twice, which is rare in a basket."""
        rows = self.rows[:_MAX_TESTED_VALUES]
        return sum(len(set(row) - {""}) < count_filled(row) for row in rows) / max(len(rows), 1)

    def select_columns(self, indices: list[int]) -> TableProfile:
        rows = ([row[index] for index in indices if index < len(row)] for row in self.rows[:300])
        return TableProfile([row for row in rows if any(row)])

    def compute_overlap(self, index: int) -> float:
        """Return the fraction of a column's cells whose value also occurs in another column."""
        column = self[index]
        totals = self.all_cells.values
        shared_count = sum(count for value, count in column.values.items() if totals[value] > count)
        return shared_count / max(column.filled_count, 1)

    def has_own_shape(self, index: int) -> bool:
        """Check that no other cell differs from one of the column's only in its digits."""
        other_cells = ColumnProfile(list(self.all_cells.values - self[index].values))
        return self[index].shapes.isdisjoint(other_cells.shapes)

    @cached_property
    def is_like_baskets(self) -> bool:
        """Whether a value may occur in any column, but only once in a row."""
        indices = range(min(self.width, 5))
        is_shared = 2 * sum(self.compute_overlap(index) > 0 for index in indices) > len(indices)
        has_flags = any(
            self[index].has_only_flags and self[index].filled_count > 2 for index in indices
        )
        return is_shared and not (has_flags or self.has_gaps) and self.repeat_fraction < 0.3
