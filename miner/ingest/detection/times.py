"""Chooses the column of the sale's time, and any column of clock times that completes it."""

import itertools
import re
import time
from dataclasses import replace

import numpy as np
import polars as pl

from miner.data.timestamps import NO_TIME, SECONDS_PER_DAY
from miner.errors import UnreadableFileError
from miner.ingest.cell_parsers import MISSING_WORDS
from miner.ingest.columns import normalize_column_name
from miner.ingest.detection.features import RoleChoice, RoleEvidence, varies_within
from miner.ingest.detection.name_roles import detect_role, has_word
from miner.ingest.metadata.dates import EXCEL_DAY_ZERO_PATTERN, INVALID_DATE, TimeParser
from miner.ingest.plan import Alternative

_OTHER_EVENT_WORDS = (
    "birth dob$ geburt naiss nacim nascim expir exp$ ablauf vencim caduc best.?before use.?by "
    "sign.?up regist join since seit$ depuis desde due$ fallig echeance deadline limit until valid "
    "warrant garant release launch \\bship requir promis pick.?up by$ versand expedi envio deliver "
    "liefer livrais entrega dispatch fulfil estimat eta$ renew updated modified export refund "
    "return cancel hire manufact last$ first$ next$"
)
_OTHER_EVENT_WORDS_IF_ALONE = "member print end$ ending$"  # unless the name has a word for the sale
_CLOCK_WORDS = "time|zeit|hora|heure|ora|时间|время|tijd"
_has_date_shape = re.compile(
    r"\d{4}\D+\d+\D+\d|\w\W+\w+\W+\d{4}|\d/\d+/\d|\d-\D{3}-\d|\d[ T]\d+:\d"
).search
_has_clock_shape = re.compile(rf"(?:{EXCEL_DAY_ZERO_PATTERN})?\d\d?[:h]\d\d").match
_MAX_TESTED_VALUES = 30
_MAX_FUTURE_SECONDS = 31 * SECONDS_PER_DAY


class TimeChooser:
    """Classifies a column by its first distinct values, most of which must parse."""

    def __init__(self, evidence: RoleEvidence, candidates: list[int]) -> None:
        self._evidence = evidence
        self._candidates = candidates
        self._names = evidence.plan.column_names
        self._parser = TimeParser()
        self._seconds_by_column: dict[int, np.ndarray] = {}

    def _sample_values(self, index: int) -> list[str]:
        skipped = {self._names[index].lower(), *MISSING_WORDS}
        values = self._evidence.body[index].values
        usable = (value for value in values if value.lower() not in skipped)
        return list(itertools.islice(usable, _MAX_TESTED_VALUES))

    def _parse_seconds(self, index: int) -> np.ndarray:
        if index not in self._seconds_by_column:
            parsed = self._parser.parse(pl.Series(self._sample_values(index), dtype=pl.String))
            self._seconds_by_column[index] = parsed.seconds.max(axis=1)
        return self._seconds_by_column[index]

    def _get_valid_seconds(self, index: int) -> np.ndarray:
        seconds = self._parse_seconds(index)
        return seconds[(seconds != INVALID_DATE) & (seconds != NO_TIME)]

    def _has_dates(self, index: int) -> bool:
        # A number is a date only if the column name says so, and 1.2.10 may be a version.
        value = "".join(self._sample_values(index)[:1])
        is_plausible = detect_role(self._names[index]).name == "time" or _has_date_shape(value)
        if not is_plausible or _has_clock_shape(value):
            return False
        return 2 * len(self._get_valid_seconds(index)) > len(self._parse_seconds(index))

    def _has_clocks(self, index: int) -> bool:
        values = pl.Series(self._sample_values(index), dtype=pl.String)
        is_named = re.search(_CLOCK_WORDS, self._names[index].lower())
        if not (is_named or _has_clock_shape("".join(values[:1]))):
            return False
        return bool(
            2 * np.count_nonzero(self._parser.parse_clocks(values)[0] != INVALID_DATE) > len(values)
        )

    def _add_clock_column(self, date_column: int) -> list[int]:
        """Return `date_column` and, if it has no clock times, any column that supplies them."""
        if (self._get_valid_seconds(date_column) % SECONDS_PER_DAY).any():
            return [date_column]
        names = {index: normalize_column_name(self._names[index]) for index in self._candidates}
        # A duration looks like a clock time too, so the column name must confirm it.
        clocks = [
            index
            for index, name in names.items()
            if index != date_column
            and (
                re.search(f"({_CLOCK_WORDS})(ofday)?$", name) or not self._evidence.plan.has_header
            )
            and self._has_clocks(index)
        ]
        prefix = re.sub("date|datum", "", normalize_column_name(self._names[date_column]))
        paired_pattern = f"({re.escape(prefix)}|uhr)?({_CLOCK_WORDS})"
        if len(clocks) > 1:
            clocks = [index for index in clocks if re.fullmatch(paired_pattern, names[index])]
        return [date_column, *clocks] if len(clocks) == 1 else [date_column]

    def resolve_explicit_columns(self) -> RoleChoice:
        """Return the date and any clock column. `time_column` names one, or both in any order."""
        columns = self._evidence.plan.time_columns
        if len(columns) == 2:
            return RoleChoice(columns[::-1] if self._has_clocks(columns[0]) else columns)
        if not self._has_clocks(columns[0]):
            return RoleChoice(self._add_clock_column(columns[0]))
        if date_columns := self.choose_columns(None).columns:
            return RoleChoice([date_columns[0], columns[0]])
        raise UnreadableFileError(
            f"time_column: {self._names[columns[0]]!r} has clock times but no dates. Name the "
            "date's column and this one, with a comma between them."
        )

    def _rank_column(self, index: int, customer_column: int | None) -> int:
        """Return 2 if the name means the sale's time, 0 if it is another date, and otherwise 1."""
        evidence = self._evidence
        name = self._names[index]
        is_sale = has_word(name, "sale purchase transaction receipt order")
        if has_word(name, _OTHER_EVENT_WORDS) or (
            has_word(name, _OTHER_EVENT_WORDS_IF_ALONE) and not is_sale
        ):
            return 0
        if detect_role(name) in (("time", True), ("transaction", True)):
            return 2
        is_future = np.median(self._get_valid_seconds(index)) > time.time() + _MAX_FUTURE_SECONDS
        is_property = any(
            owner is not None and evidence.is_property_of(index, owner)
            for owner in (customer_column, evidence.plan.item_column)
        )
        return 0 if is_future or is_property else 1

    def choose_columns(self, customer_column: int | None) -> RoleChoice:
        plan = self._evidence.plan
        dates = list(filter(self._has_dates, self._candidates))
        if not dates:
            return RoleChoice([])
        ranks = {index: self._rank_column(index, customer_column) for index in dates}
        best = [index for index in dates if ranks[index] == max(1, *ranks.values())]
        remedy = "Read the file again with time_column."
        names = plan.format_names(best or dates)
        if not best:
            return RoleChoice([], f"The dates in {names} do not seem to be the sale's. {remedy}")
        # Columns may repeat one time, as its date alone or in another format.
        first_days = {self._get_valid_seconds(index)[0] // SECONDS_PER_DAY for index in best}
        body = self._evidence.body
        finest = max(best, key=lambda index: len(body[index].values))
        if len(first_days) == 1 and not any(varies_within(body[i], body[finest]) for i in best):
            return RoleChoice(self._add_clock_column(finest), is_assumed=ranks[finest] == 1)
        alternatives = [
            Alternative(replace(plan, time_columns=[index]), {"time_column": self._names[index]})
            for index in best
        ]
        return RoleChoice([], f"The time could be in any of {names}. {remedy}", alternatives)

    def explain_date_items(self, item_columns: list[int]) -> str | None:
        """Return a warning if a `table` has a date column, which yields items by default."""
        for index in item_columns:
            name = self._names[index]
            if detect_role(name).name == "time" and self._has_dates(index):
                return f"{name!r} was read as items. Read the file again with it as time_column."
        return None
