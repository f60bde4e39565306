"""Records each transaction's earliest time, under every date order that the dates allow."""

from dataclasses import replace

import numpy as np
import polars as pl

from miner.data.timestamps import ANY_ORDER, NO_OFFSET, NO_TIME, SECONDS_PER_DAY, Timestamps
from miner.errors import UnreadableFileError
from miner.ingest.keys import ensure_capacity
from miner.ingest.metadata.block_rows import BlockRows
from miner.ingest.metadata.dates import DATE_ORDERS, INVALID_DATE, TimeParser
from miner.runtime.array_types import I32, I64, U32
from miner.text_format import join_quoted

_ORDER_DESCRIPTIONS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


class TimestampBuilder:
    def __init__(
        self, column_names: dict[int, str], date_order: str | None, *, is_explicit: bool
    ) -> None:
        """`column_names` has the date column and any clock column. Explicit ones must parse."""
        self._columns = list(column_names)
        self._names = list(column_names.values())
        self._is_explicit = is_explicit
        self._parser = TimeParser()
        self._orders = [date_order] if date_order else list(DATE_ORDERS)  # that fit all dates
        self._earliest = {ANY_ORDER: np.zeros(0, np.int64)}
        self._ambiguous_example = ""
        self._unresolved_reason: str | None = None
        self._offsets: I32 | None = None  # of each transaction's earliest row
        self._day_tables: list[pl.DataFrame] = []
        self._newest = dict.fromkeys(DATE_ORDERS, -int(NO_TIME))
        self.other_day_row_count = 0  # of the rows after their transaction's earliest known day

    def add_block(self, rows: BlockRows) -> None:
        if self._unresolved_reason:
            return
        changed_rows = rows.find_changed_rows(self._columns)
        if not len(changed_rows):
            return
        row_numbers = rows.first_row_number + changed_rows
        texts = [rows.columns[column].gather(changed_rows) for column in self._columns]
        parsed = self._parser.parse(*texts)
        seconds_by_order = dict(zip(DATE_ORDERS, parsed.seconds.T, strict=True))
        invalid_rows = {
            order: np.flatnonzero(seconds_by_order[order] == INVALID_DATE) for order in self._orders
        }
        if all(map(len, invalid_rows.values())):
            best_order = max(invalid_rows, key=lambda order: invalid_rows[order][0])
            index = int(invalid_rows[best_order][0])
            is_date = (parsed.seconds[index] != INVALID_DATE).any()
            text = " ".join(column[index] or "" for column in texts)
            self._reject_cell(int(row_numbers[index]), text, best_order if is_date else None)
            return
        self._orders = [order for order in self._orders if not len(invalid_rows[order])]
        self._record_ambiguity(seconds_by_order, texts[0])
        self._record_earliest(rows.transactions[changed_rows], seconds_by_order, parsed.offsets)
        for order in self._orders:
            seconds = seconds_by_order[order]
            self._newest[order] = int(
                seconds.max(where=seconds != NO_TIME, initial=self._newest[order])
            )
        self._record_days(parsed.seconds, texts[0], row_numbers)

    @property
    def newest_row_time(self) -> int:
        """In seconds. While the date order is ambiguous, the minimum over all orders."""
        return min(self._newest[order] for order in self._orders)

    def _record_ambiguity(self, seconds_by_order: dict[str, I64], texts: pl.Series) -> None:
        """Track the orders separately once they disagree, and keep an example of such a date."""
        dmy, mdy, ymd = seconds_by_order.values()
        if ANY_ORDER in self._earliest and ((dmy != mdy) | (dmy != ymd)).any():
            self._earliest = {order: self._earliest[ANY_ORDER].copy() for order in self._orders}
        if len(self._orders) > 1 and not self._ambiguous_example:
            seconds, *other_seconds = (seconds_by_order[order] for order in self._orders)
            differs = (seconds != other_seconds).any(axis=0)
            if differs.any():
                self._ambiguous_example = texts[int(differs.argmax())].strip()[:40]

    def _record_earliest(
        self, transactions: U32, seconds_by_order: dict[str, I64], offsets: I32
    ) -> None:
        seconds_by_order = seconds_by_order | {ANY_ORDER: seconds_by_order["dmy"]}
        for order in list(self._earliest):
            earliest = ensure_capacity(
                self._earliest.pop(order), int(transactions.max()) + 1, NO_TIME
            )
            if order == ANY_ORDER or order in self._orders:
                np.minimum.at(earliest, transactions, seconds_by_order[order])
                self._earliest[order] = earliest
        order, earliest = next(iter(self._earliest.items()))
        seconds = seconds_by_order[order]
        has_time = seconds != NO_TIME
        delays = seconds - earliest[transactions]
        self.other_day_row_count += int(
            np.count_nonzero(has_time & (delays >= SECONDS_PER_DAY // 2))
        )
        is_earliest = has_time & (delays == 0) & (offsets != NO_OFFSET)
        if is_earliest.any():
            self._record_offsets(transactions[is_earliest], offsets[is_earliest])

    def _record_offsets(self, transactions: U32, offsets: I32) -> None:
        recorded = np.zeros(0, np.int32) if self._offsets is None else self._offsets
        self._offsets = ensure_capacity(recorded, int(transactions.max()) + 1, NO_OFFSET)
        self._offsets[transactions] = offsets

    def _record_days(self, seconds: I64, texts: pl.Series, row_numbers: I64) -> None:
        days = seconds // SECONDS_PER_DAY
        # Most files are sorted by time, so grouping runs costs far less than grouping rows.
        is_new_day = np.append(True, (days[1:] != days[:-1]).any(axis=1))
        starts = np.flatnonzero(is_new_day)
        runs = pl.DataFrame(days[starts], list(DATE_ORDERS), orient="row").with_columns(
            count=np.diff(starts, append=len(days)),
            row=row_numbers[starts],
            text=texts.gather(starts),
        )
        self._day_tables.append(_group_days(runs))

    def build_day_table(self) -> pl.DataFrame | None:
        """Return a row for each distinct date, with its `count` and its first `row` and `text`.

        The columns in `DATE_ORDERS` hold days since 1970, or null where that order is invalid.
        """
        if self._unresolved_reason or not self._day_tables:
            return None
        table = _group_days(pl.concat(self._day_tables))
        table = table.filter(pl.col(DATE_ORDERS[0]) != NO_TIME // SECONDS_PER_DAY)
        return table.with_columns(
            pl.col(DATE_ORDERS).replace(int(INVALID_DATE // SECONDS_PER_DAY), None)
        )

    def _reject_cell(self, row_number: int, text: str, order: str | None) -> None:
        """Discard all times, or raise if the column is explicit. `text` is invalid in `order`."""
        if order:
            problem = f"not a date with the {_ORDER_DESCRIPTIONS[order]}"
            remedy = "Write all dates in one format, or correct date_order"
        else:
            problem = "not a date or time"
            remedy = "Correct or clear that cell"
        self._unresolved_reason = (
            f"Row {row_number:,} has {text.strip()[:40]!r} in {join_quoted(self._names)}, "
            f"which is {problem}. {remedy}."
        )
        if self._is_explicit:
            raise UnreadableFileError(self._unresolved_reason, row=row_number)

    def build_timestamps(self, transactions: I64) -> Timestamps:
        """Return the times of `transactions`, which are indices from parsing."""
        if self._unresolved_reason:
            return Timestamps(self._names, unresolved_reason=self._unresolved_reason)
        size = int(transactions.max(initial=0)) + 1
        seconds_by_order = {
            order: ensure_capacity(seconds, size, NO_TIME)[transactions]
            for order, seconds in self._earliest.items()
        }
        offsets = None
        if self._offsets is not None:
            offsets = ensure_capacity(self._offsets, size, NO_OFFSET)[transactions]
        times = Timestamps(self._names, seconds_by_order, offsets=offsets).prune_date_orders()
        if times.is_known:
            return times
        descriptions = " or the ".join(
            _ORDER_DESCRIPTIONS[order] for order in times.seconds_by_order
        )
        reason = (
            f"The dates in {self._names[0]!r}, such as {self._ambiguous_example!r}, could have the "
            f"{descriptions}. Read the file again with date_order set to "
            f"{' or '.join(times.seconds_by_order)}."
        )
        return replace(times, unresolved_reason=reason)


def _group_days(runs: pl.DataFrame) -> pl.DataFrame:
    return runs.group_by(DATE_ORDERS, maintain_order=True).agg(
        pl.sum("count"), pl.first("row", "text")
    )
