"""Finds dates that are probably mistyped, or have day and month in the other order.

One such date would move the dataset's newest time, from which `keep_days` and `last_days` count.
A day table has a `count`, and a column of days since 1970 for each date order.
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from miner.data.timestamps import (
    ANY_ORDER,
    MISDATED_GAP_DAYS,
    NO_TIME,
    SECONDS_PER_DAY,
    Timestamps,
    find_last_plausible_day,
)
from miner.ingest.metadata.dates import DATE_ORDERS
from miner.ingest.options import FileOptions
from miner.ingest.plan_preview import make_ambiguity_error, make_reading

_MAX_OUTLIER_FRACTION = 0.1  # of the rows, at each end
_MIN_ROW_COUNT = 5  # to tell a majority from its outliers
_MIN_LATE_CHECK_ROW_COUNT = 20  # In fewer rows, a gap of some weeks is no evidence.
_MAX_ISOLATED_ROW_COUNT = 2
_MIN_GAP_RATIO = 4  # of an outlier's gap to the largest gap among the other dates
_MIN_GAP_DAYS = 60
_MIN_SWAP_GAP_DAYS = 20  # Swapping day and month moves a date by 27 days or more.
_MIN_PAST_GAP_DAYS = 5 * 365  # Old orders are often exported again, so the past needs more.
_MAX_YEAR_TYPO_SPAN_DAYS = 45  # In a longer file, any date is whole years from some other.
_DAYS_PER_YEAR = 365.25
_SWAPPED_ORDER = {"dmy": "mdy", "mdy": "dmy"}


class DayRange(NamedTuple):
    first: int
    last: int


class Timeline:
    """The days of the files read so far, with which the next file is compared."""

    def __init__(self, times: Timestamps | None = None) -> None:
        self._table = pl.DataFrame(schema=dict.fromkeys([*DATE_ORDERS, "count"], pl.Int64))
        if times is not None and times.seconds_by_order:
            days = pl.DataFrame(
                {
                    order: values // SECONDS_PER_DAY
                    for order, values in times.seconds_by_order.items()
                }
            )
            days = (
                days.group_by(pl.all())
                .len("count")
                .filter(pl.first() != NO_TIME // SECONDS_PER_DAY)
            )
            self._add_days(days, list(times.seconds_by_order))

    def _add_days(self, table: pl.DataFrame, orders: list[str]) -> None:
        days = {order: order if order in orders else orders[0] for order in DATE_ORDERS}
        self._table = self._table.vstack(table.select(**days, count="count").cast(pl.Int64))

    def add_file(
        self,
        day_table: pl.DataFrame | None,
        times: Timestamps,
        options: FileOptions,
        reading_options: dict[str, Any],
    ) -> None:
        """Validate a file's dates unless `options` are confirmed, and record them.

        An error offers `reading_options`, with those that resolve it.
        """
        if day_table is None or day_table.is_empty() or not times.seconds_by_order:
            return
        orders = list(times.seconds_by_order)
        if orders == [ANY_ORDER]:
            orders = [next(order for order in DATE_ORDERS if not day_table[order].has_nulls())]
        if not options.confirmed:
            if len(orders) == 1 and options.date_order is None:
                self._check_date_order(day_table, orders[0], times.columns[0], reading_options)
            # A first file's date_order settles its column; an appended file's answers for each row.
            checks_swaps = self._table.is_empty() or options.date_order is None
            outliers = [
                self._find_outliers(day_table, order, checks_swaps=checks_swaps) for order in orders
            ]
            # While the date order is open, a date is an outlier only if it is one in all orders.
            outlier_days = day_table.filter(pl.all_horizontal(outliers))
            if outlier_days.height:
                row, text = outlier_days.select("row", "text").row(0)
                raise make_ambiguity_error(
                    f"Row {row:,} has {text.strip()[:40]!r} in {times.columns[0]!r}, which is far "
                    "from the other dates. Check its year, and the order of day and month.",
                    [make_reading("The dates are right", reading_options, confirmed=True)],
                    None,
                    row=row,
                )
        self._add_days(day_table, orders)

    def _check_date_order(
        self, day_table: pl.DataFrame, order: str, column: str, reading_options: dict[str, Any]
    ) -> None:
        """Reject a file that continues the timeline far better with day and month swapped."""
        swapped_order = _SWAPPED_ORDER.get(order)
        if not swapped_order or self._table.is_empty() or day_table[swapped_order].has_nulls():
            return
        newest_day = self._table[order].to_numpy().max()
        span, swapped_span = (
            np.ptp(np.append(day_table[name].to_numpy(), newest_day))
            for name in (order, swapped_order)
        )
        if span <= max(2 * swapped_span, swapped_span + _MIN_SWAP_GAP_DAYS):
            return
        differing = day_table.filter(pl.col(order) != pl.col(swapped_order))
        if 2 * differing["count"].sum() < day_table["count"].sum():
            return
        row, text = differing.select("row", "text").row(0)
        raise make_ambiguity_error(
            f"Row {row:,} has {text.strip()[:40]!r} in {column!r}. With the dataset's date_order "
            f"{order} it is far from the newest date, but with {swapped_order} it is close.",
            [
                make_reading(f"The file's dates are {name}", reading_options, date_order=name)
                for name in (swapped_order, order)
            ],
            None,
            row=row,
        )

    def _find_outliers(
        self, day_table: pl.DataFrame, order: str, *, checks_swaps: bool
    ) -> pl.Series:
        """Return a mask of the rows of `day_table` that are outliers under one date order."""
        day = pl.col(order)
        file_days = day_table.select(day=day, count="count")
        earlier_days = self._table.select(day=day, count="count")
        all_days = pl.concat([earlier_days, file_days])

        is_outlier = day < _find_dense_range(all_days, _MIN_PAST_GAP_DAYS).first
        is_outlier |= day > _find_dense_range(all_days, MISDATED_GAP_DAYS).last
        is_outlier |= day > find_last_plausible_day(np.unique(all_days["day"].to_numpy()))

        dense = _find_dense_range(file_days, _MIN_GAP_DAYS)
        newest_day = int(np.max(earlier_days["day"].to_numpy(), initial=dense.last))
        has_enough_rows = pl.sum("count") >= _MIN_LATE_CHECK_ROW_COUNT
        is_outlier |= has_enough_rows & (day > newest_day + _MIN_GAP_DAYS)
        if dense.last - dense.first <= _MAX_YEAR_TYPO_SPAN_DAYS:
            days_into_span = (day - dense.first + 1) % _DAYS_PER_YEAR
            is_outlier |= (day < dense.first) & (days_into_span <= dense.last - dense.first + 2)

        # A wrong month makes a shorter gap, which is suspect only before a row or two.
        tight = _find_dense_range(file_days, _MIN_SWAP_GAP_DAYS)
        newest_day = int(np.max(earlier_days["day"].to_numpy(), initial=tight.last))
        is_late = has_enough_rows & (day > newest_day + _MIN_SWAP_GAP_DAYS)
        is_outlier |= is_late & (pl.col("count").filter(is_late).sum() <= _MAX_ISOLATED_ROW_COUNT)

        if checks_swaps and (swapped_order := _SWAPPED_ORDER.get(order)):
            fits_swapped = pl.col(swapped_order).is_between(tight.first - 1, tight.last + 1)
            is_outlier |= ~day.is_between(*tight) & fits_swapped.fill_null(False)
        return day_table.select(is_outlier.alias(order)).to_series()


def _find_dense_range(table: pl.DataFrame, min_gap_days: int) -> DayRange:
    """Return the range of the majority of `table`, up to the first large gap on each side."""
    table = table.group_by("day").sum().sort("day")
    days = table["day"].to_numpy()
    cumulative_counts = np.cumsum(table["count"].to_numpy())
    row_count = int(cumulative_counts[-1])
    if row_count < _MIN_ROW_COUNT:
        return DayRange(int(days[0]), int(days[-1]))
    max_outlier_count = max(int(_MAX_OUTLIER_FRACTION * row_count), 1)
    ranks = [max_outlier_count + 1, row_count - max_outlier_count]
    core_start, core_end = np.searchsorted(cumulative_counts, ranks)
    gaps = np.diff(days)
    max_gap = max(min_gap_days, _MIN_GAP_RATIO * gaps[core_start:core_end].max(initial=0))
    breaks = np.flatnonzero(gaps > max_gap)
    first_index = breaks[breaks < core_start].max(initial=-1) + 1
    last_index = breaks[breaks >= core_end].min(initial=len(days) - 1)
    return DayRange(int(days[first_index]), int(days[last_index]))
