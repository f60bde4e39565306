"""Parses dates and clock times in many formats. Each distinct date and clock is parsed once."""

import re
import time
import unicodedata
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from miner.data.timestamps import NO_OFFSET, NO_TIME, SECONDS_PER_DAY
from miner.data.vocabulary import Vocabulary
from miner.ingest.cell_parsers import MISSING_WORDS
from miner.runtime.array_types import I32, I64

DATE_ORDERS = ("dmy", "mdy", "ymd")
INVALID_DATE = np.iinfo(np.int64).min  # for a text that is neither blank nor a date
SecondsByOrder = tuple[int, int, int]  # seconds, for each of `DATE_ORDERS`

# English, German, French, Spanish, Italian, Portuguese and Dutch, without accents.
_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz maerz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre setiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_WEEKDAY_NAMES = (
    "monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag "
    "freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes "
    "miercoles jueves viernes sabado domingo lunedi martedi mercoledi giovedi venerdi sabato "
    "domenica segunda terca quarta quinta sexta maandag dinsdag woensdag donderdag vrijdag "
    "zaterdag zondag"
)


def _iter_abbreviations(names: str, min_length: int) -> Iterator[str]:
    return (name[:end] for name in names.split() for end in range(min_length, len(name) + 1))


_MONTHS = {
    word: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for word in _iter_abbreviations(names, 3)
}
del _MONTHS["jui"]  # juin or juillet
_FILLER_WORDS = {
    *_iter_abbreviations(_WEEKDAY_NAMES, 2),
    *["st", "nd", "rd", "th", "er", "o", "of", "de", "del", "at", "um", "a", "feira"],
}
_MISSING_TEXTS = MISSING_WORDS | {"", "nat", "0000-00-00"}
_TOKEN_PATTERN = re.compile(r"[a-z]+|\d+|[^\s./,:_'\-@年月日년월일]")
_CLOCK_PATTERN = re.compile(
    r"t?(\d{1,2})[:h](\d\d)(?::(\d\d))? *(?:([ap])\.? ?m\.?)? *"
    r"(?:uhr|h|z|utc|gmt|[a-z]{1,3}[sd]?t)? *(?:[-+]\d\d?(?::?\d\d)?)? *(?:\(.*\)|\[.*\]|utc)?"
)
_UTC_OFFSET_PATTERN = (
    r"(?<sign>[-+])(?<hours>\d\d?)(?::?(?<minutes>\d\d))? *(?:\(.*\)|\[.*\]|utc)?$"
)
_UTC_SUFFIX_PATTERN = r"[\d ](?:z|utc|gmt) *(?:\(.*\)|\[.*\])?$"
_CLOCK_SUFFIX_PATTERN = r"(?:T|(?-u:\b))[0-9]{1,2}[:h][0-9]{2}.*"
_YEAR_AFTER_CLOCK_PATTERN = r"^(.+) (\d+:\d\d:\d\d(?: [A-Z]+| [-+]\d{4})?) (\d{4})$"
_EPOCH = date(1970, 1, 1).toordinal()
_EXCEL_EPOCH = date(1899, 12, 30).toordinal() - _EPOCH
_EXCEL_DAY_RANGE = (10_000, 80_000)  # 1927 to 2119
EXCEL_DAY_ZERO_PATTERN = r"(?:1899-12-3[01]|1900-01-0[01]) "  # Excel's prefix of a clock time
_MIN_UNIX_TIME = 1e8  # 1973
_COMPACT_TIMESTAMP_RANGE = (1.9e13, 2.1e13)  # such as 20260301083000


def _compute_date_seconds(year: str, month: str | int, day: str) -> int:
    if len(year) not in (2, 4) or len(day) > 2 or len(str(month)) > 2:
        return INVALID_DATE
    century = 0
    if len(year) == 2:
        century = 1900 if int(year) >= 69 else 2000
    try:
        return (
            date(century + int(year), int(month), int(day)).toordinal() - _EPOCH
        ) * SECONDS_PER_DAY
    except ValueError:
        return INVALID_DATE


def parse_date(text: str) -> SecondsByOrder:
    """Return the seconds since 1970 under each date order, `NO_TIME` or `INVALID_DATE`."""
    normalized = unicodedata.normalize("NFKD", text.strip().lower())
    normalized = unicodedata.normalize(
        "NFC", "".join(c for c in normalized if not unicodedata.combining(c))
    )
    if normalized in _MISSING_TEXTS:
        return NO_TIME, NO_TIME, NO_TIME
    tokens = _TOKEN_PATTERN.findall(normalized[:60])
    numbers = [token for token in tokens if token.isdecimal()]
    words = [token for token in tokens if not token.isdecimal()]
    months = [_MONTHS[word] for word in words if word in _MONTHS]
    if not all(word in _MONTHS or word in _FILLER_WORDS for word in words):
        numbers = []
    elif len(numbers) == 1 and len(numbers[0]) == 8 and numbers[0].startswith(("19", "20")):
        digits = numbers[0]
        numbers = [digits[:4], digits[4:6], digits[6:]]
    seconds = INVALID_DATE
    if len(numbers) == 2 and months:
        year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
        seconds = _compute_date_seconds(year, months[-1], day)  # An earlier `mar` is a weekday.
    elif len(numbers) == 3 and not months:
        first, second, third = numbers
        if len(first) < 4:
            year_first = _compute_date_seconds(first, second, third)
            return (
                _compute_date_seconds(third, second, first),
                _compute_date_seconds(third, first, second),
                year_first,
            )
        seconds = _compute_date_seconds(first, second, third)
    return seconds, seconds, seconds


def parse_clock(text: str) -> int:
    """Return the seconds since midnight. `_parse_offsets` reads the zone."""
    normalized = unicodedata.normalize("NFKC", text).strip().lower()
    if normalized in _MISSING_TEXTS:
        return 0
    match = _CLOCK_PATTERN.fullmatch(normalized)
    if not match:
        return INVALID_DATE
    hour, minute, second = (int(group or 0) for group in match.group(1, 2, 3))
    meridiem = match[4]
    if hour > (12 if meridiem else 24) or minute > 59 or second > 60:
        return INVALID_DATE
    if meridiem:
        hour = hour % 12 + (12 if meridiem == "p" else 0)
    seconds = hour * 3600 + minute * 60 + second
    return min(seconds, SECONDS_PER_DAY - 1)  # 24:00 stays on the day that is written


def split_at_clock(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the dates, and the clock times without fractions of a second."""
    if texts.head(10).str.contains(_YEAR_AFTER_CLOCK_PATTERN).any():
        texts = texts.str.replace(_YEAR_AFTER_CLOCK_PATTERN, "$1 $3 $2")
    dates = texts.str.replace(_CLOCK_SUFFIX_PATTERN, "")
    return dates, texts.str.slice(dates.str.len_chars()).str.replace(r"[.,]\d+", "")


def _parse_numeric_timestamps(texts: pl.Series) -> pl.Series:
    """Return seconds for Excel day numbers, Unix times and 20260301083000; null otherwise."""
    number = pl.col("text").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    # Unix times end where dates with an hour, such as 2030010108, could begin.
    max_unix_time = time.time() + 366 * SECONDS_PER_DAY
    compact = pl.col("text").str.to_datetime("%Y%m%d%H%M%S", strict=False).dt.epoch("s")
    seconds = (
        pl.when(number.is_between(*_EXCEL_DAY_RANGE))
        .then(((number + _EXCEL_EPOCH) * SECONDS_PER_DAY).round())
        .when(number.is_between(_MIN_UNIX_TIME, max_unix_time))
        .then(number.floor())
        .when((number / 1000).is_between(_MIN_UNIX_TIME, max_unix_time))
        .then(number // 1000)
        .when(number.is_between(*_COMPACT_TIMESTAMP_RANGE))
        .then(compact)
    )
    return texts.to_frame("text").select(seconds.cast(pl.Int64)).to_series()


def _parse_day_fractions(texts: pl.Series) -> pl.Series:
    """Return seconds for Excel's unformatted clock times, such as 0.75; null for other texts."""
    numbers = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return (
        (numbers.set(~numbers.is_between(0, 1, "left"), None) * SECONDS_PER_DAY)
        .round()
        .cast(pl.Int64)
    )


def _parse_dates(texts: pl.Series) -> I64:
    return np.array(list(map(parse_date, texts)), np.int64).reshape(-1, len(DATE_ORDERS))


def _parse_clock_texts(texts: pl.Series) -> I64:
    """Return seconds since midnight. Polars parses `HH:MM:SS`, which has 86,400 values."""
    parsed = (
        texts.str.strip_prefix("T").str.to_time("%H:%M:%S", strict=False).to_physical() // 10**9
    )
    seconds = parsed.fill_null(0).to_numpy(writable=True)
    seconds[parsed.is_null().to_numpy()] = list(map(parse_clock, texts.filter(parsed.is_null())))
    return seconds


def _parse_offsets(clock_texts: pl.Series) -> I32:
    """Return the seconds ahead of UTC, or `NO_OFFSET`. Names such as CST are ambiguous."""
    if not clock_texts.str.contains("[^T0-9: ]").any():
        return np.full(len(clock_texts), NO_OFFSET, np.int32)
    text = pl.col("text").str.strip_chars().str.to_lowercase()
    groups = text.str.extract_groups(_UTC_OFFSET_PATTERN).struct
    hours = (groups.field("sign") + groups.field("hours")).cast(pl.Int32)
    minutes = (groups.field("sign") + groups.field("minutes")).cast(pl.Int32).fill_null(0)
    offsets = pl.coalesce(
        3600 * hours + 60 * minutes,
        pl.when(text.str.contains(_UTC_SUFFIX_PATTERN)).then(0),
        int(NO_OFFSET),
    )
    return clock_texts.to_frame("text").select(offsets.cast(pl.Int32)).to_series().to_numpy()


class ParsedTimes(NamedTuple):
    seconds: I64  # a column for each of `DATE_ORDERS`; may hold `NO_TIME` or `INVALID_DATE`
    offsets: I32  # seconds ahead of UTC, or `NO_OFFSET`


class TimeParser:
    def __init__(self) -> None:
        self._dates = Vocabulary()
        self._clocks = Vocabulary()

    def parse(self, texts: pl.Series, clock_texts: pl.Series | None = None) -> ParsedTimes:
        """Parse each text. `clock_texts` replace the texts' own clock times."""
        texts = texts.str.strip_chars()
        numbers = texts.cast(pl.Float64, strict=False)
        timestamps = None
        if numbers.is_not_null().any() or _has_decimal_comma(texts):
            timestamps = _parse_numeric_timestamps(texts)
            texts = texts.set(timestamps.is_not_null(), None)
        dates, clocks = split_at_clock(texts)
        days = self._dates.map_codes(_parse_dates, self._dates.encode(dates))
        if timestamps is not None:
            days = np.where(
                timestamps.is_null().to_numpy()[:, None], days, _to_column_vector(timestamps)
            )
        if clock_texts is None:
            clock_codes = self._clocks.encode(clocks)
            seconds = self._clocks.map_codes(_parse_clock_texts, clock_codes)
            offsets = self._clocks.map_codes(_parse_offsets, clock_codes)
            if timestamps is not None:
                is_unix_time = numbers.is_between(_MIN_UNIX_TIME, _COMPACT_TIMESTAMP_RANGE[0])
                offsets[(is_unix_time & timestamps.is_not_null()).fill_null(False).to_numpy()] = 0
        else:
            seconds, offsets = self.parse_clocks(clock_texts)
            days = np.where(
                (days == NO_TIME) | (days == INVALID_DATE), days, days - days % SECONDS_PER_DAY
            )
        if (dates == "").any():  # A clock time alone is not a date.
            days[((dates == "") & (clocks != "")).fill_null(False).to_numpy()] = INVALID_DATE
        days[(seconds == INVALID_DATE) & (days[:, 0] != NO_TIME)] = INVALID_DATE
        is_missing = (days == NO_TIME) | (days == INVALID_DATE)
        return ParsedTimes(np.where(is_missing, days, days + seconds[:, None]), offsets)

    def parse_clocks(self, texts: pl.Series) -> tuple[I64, I32]:
        """Return seconds since midnight, and offsets. Excel may prefix a clock with its day 0."""
        texts = texts.str.strip_chars().str.replace(f"^{EXCEL_DAY_ZERO_PATTERN}", "")
        fractions = _parse_day_fractions(texts)
        texts = texts.set(fractions.is_not_null(), None).str.replace(r"[.,]\d+", "")
        codes = self._clocks.encode(texts)
        seconds = (
            self._clocks.map_codes(_parse_clock_texts, codes) + fractions.fill_null(0).to_numpy()
        )
        return seconds, self._clocks.map_codes(_parse_offsets, codes)


def _has_decimal_comma(texts: pl.Series) -> bool:
    return bool(texts.head(100).str.contains(r"^\d+,\d+$").any())


def _to_column_vector(numbers: pl.Series) -> I64:
    return numbers.fill_null(0).to_numpy()[:, None]
