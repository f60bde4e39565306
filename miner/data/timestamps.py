"""Transaction timestamps, and the calendar attributes derived from them."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np
import polars as pl

from miner.errors import MissingTimestampsError, UnreadableFileError
from miner.runtime.array_types import I32, I64, BoolArray

NO_TIME = np.iinfo(np.int64).max  # so that the earliest of several times is their minimum
NO_OFFSET = np.iinfo(np.int32).min
ANY_ORDER = "any"
SECONDS_PER_MINUTE = 60
SECONDS_PER_DAY = 86_400
MISDATED_GAP_DAYS = 300  # A wrong year makes such a gap; a seasonal closure does not.
_SECONDS_PER_HOUR = 3600
_EPOCH = datetime(1970, 1, 1)
_ROWS_PER_CHUNK = 1 << 20
_HOUR_START = pl.from_epoch(pl.col("hour") * _SECONDS_PER_HOUR)
CALENDAR_ATTRIBUTES = {
    "time.year": _HOUR_START.dt.year().cast(pl.String),
    "time.month": _HOUR_START.dt.strftime("%Y-%m"),
    "time.weekday": _HOUR_START.dt.strftime("%A"),
    "time.hour": _HOUR_START.dt.hour().cast(pl.String),
}


def _get_tomorrow() -> int:
    """Return the latest day since 1970 that a clock in any zone can show."""
    return int(time.time()) // SECONDS_PER_DAY + 1


def find_last_plausible_day(days: I64) -> int:
    """Return the last of the sorted `days`, ignoring future ones that follow a long gap."""
    is_misdated = (np.diff(days) > MISDATED_GAP_DAYS) & (days[1:] > _get_tomorrow())
    return int(days[is_misdated.argmax()] if is_misdated.any() else days[-1])


def _count_distinct_years(seconds: I64) -> int:
    return len(np.unique(seconds[seconds != NO_TIME].astype("M8[s]").astype("M8[Y]")))


@dataclass(frozen=True)
class Timestamps:
    """The local time of each transaction, in seconds since 1970.

    While the date order is ambiguous, `seconds_by_order` has an array for each candidate order, so
    that an appended file can resolve it. If it is empty, `unresolved_reason` says why a column was
    not used.
    """

    columns: list[str] = field(default_factory=list)
    seconds_by_order: dict[str, I64] = field(default_factory=dict)
    unresolved_reason: str | None = None
    offsets: I32 | None = None  # seconds ahead of UTC, or NO_OFFSET; None if no time has one

    @classmethod
    def concatenate(cls, parts: Sequence[Timestamps], row_counts: list[int]) -> Timestamps:
        """Concatenate `parts`, keeping the date orders that are valid for all of them."""
        if not parts[0].seconds_by_order:
            return parts[0]
        parts = [
            part
            if part.seconds_by_order
            else cls(seconds_by_order={ANY_ORDER: np.full(row_count, NO_TIME)})
            for part, row_count in zip(parts, row_counts, strict=True)
        ]
        ordered_parts = [part for part in parts if ANY_ORDER not in part.seconds_by_order]
        first = (ordered_parts or parts)[0]
        orders = [
            order
            for order in first.seconds_by_order
            if all(order in part.seconds_by_order for part in ordered_parts)
        ]
        if not orders:
            raise UnreadableFileError(
                f"The files do not write day and month in the same order in {first.columns[0]!r}. "
                "Append them one at a time, each with its date_order."
            )
        seconds_by_order = {
            order: np.concatenate(
                [
                    part.seconds_by_order[order if order in part.seconds_by_order else ANY_ORDER]
                    for part in parts
                ]
            )
            for order in orders
        }
        offsets = None
        if any(part.offsets is not None for part in parts):
            offsets = np.concatenate(
                [
                    np.full(row_count, NO_OFFSET, np.int32)
                    if part.offsets is None
                    else part.offsets
                    for part, row_count in zip(parts, row_counts, strict=True)
                ]
            )
        return cls(
            parts[0].columns, seconds_by_order, first.unresolved_reason, offsets
        ).prune_date_orders()

    def prune_date_orders(self) -> Timestamps:
        """Return a copy without the redundant and the implausible date orders."""
        seconds_by_order = dict(self.seconds_by_order)
        # If two fields could be a two-digit year, the year is the one with fewer distinct values.
        if len(seconds_by_order) > 1 and "ymd" in seconds_by_order:
            year_last = next(iter(seconds_by_order.values()))
            if _count_distinct_years(seconds_by_order["ymd"]) > _count_distinct_years(year_last):
                del seconds_by_order["ymd"]
        first, *others = seconds_by_order.values()
        if others and all(np.array_equal(first, other) for other in others):
            seconds_by_order = {ANY_ORDER: first}
        return replace(
            self,
            seconds_by_order=seconds_by_order,
            unresolved_reason=self.unresolved_reason if len(seconds_by_order) > 1 else None,
        )

    @property
    def is_known(self) -> bool:
        return len(self.seconds_by_order) == 1

    @property
    def date_order(self) -> str | None:
        return (
            next(iter(self.seconds_by_order.keys() - {ANY_ORDER}), None) if self.is_known else None
        )

    def require_known(self, parameter: str) -> Timestamps:
        """Return self, or raise an error that names `parameter` if the times are unknown."""
        if not self.is_known:
            cause = (
                self.unresolved_reason or "No column of dates was found. Read it with time_column."
            )
            raise MissingTimestampsError(
                f"{parameter} needs the transactions' time, which is not known. {cause}"
            )
        return self

    @property
    def seconds(self) -> I64:
        (seconds,) = self.seconds_by_order.values()
        return seconds

    @cached_property
    def span(self) -> tuple[int, int] | None:
        """The minimum and the maximum of `seconds`, ignoring missing times."""
        if not self.is_known or (first := self.seconds.min(initial=NO_TIME)) == NO_TIME:
            return None
        return int(first), int(self.seconds.max(where=self.seconds != NO_TIME, initial=first))

    @property
    def range(self) -> dict[str, datetime] | None:
        if self.span is None:
            return None
        first, last = (_EPOCH + timedelta(seconds=seconds) for seconds in self.span)
        return {"first": first, "last": last}

    @cached_property
    def instants(self) -> I64:
        """Seconds since 1970 in UTC. A time without an offset is taken as written."""
        if self.offsets is None:
            return self.seconds
        return self.seconds - np.where(self.offsets == NO_OFFSET, 0, self.offsets)

    def count_without_offset(self) -> int:
        """Count the transactions that have a time but no UTC offset."""
        has_time = self.seconds != NO_TIME
        if self.offsets is None:
            return int(np.count_nonzero(has_time))
        return int(np.count_nonzero(has_time & (self.offsets == NO_OFFSET)))

    def is_before(self, bound: datetime) -> BoolArray:
        """Compare instants where both sides have an offset, and local clocks elsewhere."""
        local_bound = math.ceil((bound.replace(tzinfo=None) - _EPOCH).total_seconds())
        is_before = self.seconds < local_bound
        if self.offsets is None or (bound_offset := bound.utcoffset()) is None:
            return is_before
        utc_bound = local_bound - round(bound_offset.total_seconds())
        return np.where(self.offsets == NO_OFFSET, is_before, self.instants < utc_bound)

    def find_newest_instant(self) -> int:
        """Return the instant that `last_days` and `keep_days` count back from."""
        instants = self.instants[self.instants != NO_TIME]
        if not len(instants):
            return 0
        if instants.max() // SECONDS_PER_DAY <= _get_tomorrow():
            return int(instants.max())
        last_day = find_last_plausible_day(np.unique(instants // SECONDS_PER_DAY))
        return int(instants[instants // SECONDS_PER_DAY <= last_day].max())

    def find_cutoff(self, days: float) -> int:
        """Return the instant that is `days` before the newest."""
        return self.find_newest_instant() - round(days * SECONDS_PER_DAY)

    def is_within_last_days(self, days: float) -> BoolArray:
        """Return a mask of the times less than `days` before the newest, and of missing times."""
        return self.instants > self.find_cutoff(days)

    def take(self, rows: I64) -> Timestamps:
        seconds_by_order = {
            order: seconds[rows] for order, seconds in self.seconds_by_order.items()
        }
        offsets = None if self.offsets is None else self.offsets[rows]
        return replace(self, seconds_by_order=seconds_by_order, offsets=offsets)

    def merge_rows(self, later: I64, earlier: I64) -> Timestamps:
        """Return a copy in which row `earlier[i]` has the minimum of its time and `later[i]`'s."""
        seconds_by_order = {
            order: seconds.copy() for order, seconds in self.seconds_by_order.items()
        }
        offsets = None if self.offsets is None else self.offsets.copy()
        for seconds in seconds_by_order.values():
            later_seconds = seconds[later]
            is_earlier = later_seconds < seconds[earlier]
            np.minimum.at(seconds, earlier, later_seconds)
            if offsets is not None:
                is_earliest = is_earlier & (later_seconds == seconds[earlier])
                offsets[earlier[is_earliest]] = offsets[later[is_earliest]]
        return replace(self, seconds_by_order=seconds_by_order, offsets=offsets)

    @cached_property
    def hour_counts(self) -> pl.DataFrame:
        """Each distinct `hour` with its `count`. Calendar attributes are computed from these."""
        chunk_starts = range(0, len(self.seconds) + 1, _ROWS_PER_CHUNK)
        hours = (
            self.seconds[start : start + _ROWS_PER_CHUNK] // _SECONDS_PER_HOUR
            for start in chunk_starts
        )
        counts = pl.concat(pl.Series("hour", chunk).value_counts() for chunk in hours)
        counts = counts.filter(pl.col("hour") != NO_TIME // _SECONDS_PER_HOUR)
        return counts.group_by("hour").sum().sort("hour")

    def get_calendar_attribute(self, name: str) -> CalendarAttribute:
        return CalendarAttribute(
            self, self.hour_counts.with_columns(value=CALENDAR_ATTRIBUTES[name])
        )

    def to_polars(self) -> pl.Series:
        return pl.from_epoch(pl.Series(self.seconds).replace(int(NO_TIME), None))


class CalendarAttribute:
    """An attribute derived from the time. It acts as an `Attribute`, but stores no codes."""

    def __init__(self, times: Timestamps, hours: pl.DataFrame) -> None:
        self._times = times
        self._hours = hours
        self._totals = hours.group_by("value", maintain_order=True).agg(pl.sum("count"))
        self.values = pl.concat([pl.Series("value", [""]), self._totals["value"]])

    def count_values(self) -> I64:
        counts = self._totals["count"].to_numpy().astype(np.int64)
        return np.append(len(self._times.seconds) - counts.sum(), counts)

    def compute_mask(self, code_mask: BoolArray) -> BoolArray:
        values = self.values.filter(pl.Series(code_mask)).implode()
        hours = self._hours.filter(pl.col("value").is_in(values))["hour"]
        mask = pl.Series(self._times.seconds // _SECONDS_PER_HOUR).is_in(hours.implode()).to_numpy()
        if code_mask[0]:  # The empty value stands for a missing time.
            return mask | (self._times.seconds == NO_TIME)
        return mask
