"""A dataset and the files being appended to it, concatenated but not yet deduplicated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from miner.data.dataset import Dataset
from miner.data.timestamps import NO_TIME
from miner.data.transactions import compute_row_sums, take_rows
from miner.data.vocabulary import MARKER_TEXT
from miner.runtime.array_types import I64

_ITEM_HASH_BOUND = 2**63


@dataclass
class AppendBatch:
    """Part 0 is the earlier dataset, and each later part is one file."""

    dataset: Dataset
    part_starts: I64  # the first row of each part, and then the row count
    newest_row_times: I64  # by part: see `SourceInfo.newest_row_time`

    @property
    def first_new_row(self) -> int:
        return int(self.part_starts[1])

    @property
    def file_count(self) -> int:
        return len(self.part_starts) - 2

    def find_parts(self, rows: I64) -> I64:
        """Return the index of the part that holds each row."""
        return np.searchsorted(self.part_starts, rows, side="right") - 1

    @cached_property
    def seconds(self) -> I64:
        """Each row's local time, or `NO_TIME`. Any date order serves, as all parts share it."""
        readings = self.dataset.metadata.times.seconds_by_order
        return next(iter(readings.values())) if readings else np.full(len(self.dataset), NO_TIME)

    def compute_time_gaps(self, rows: I64, other_rows: I64) -> I64:
        """Return the seconds between pairs of rows, or 0 where either has no time."""
        seconds = self.seconds[rows]
        other_seconds = self.seconds[other_rows]
        has_times = (seconds != NO_TIME) & (other_seconds != NO_TIME)
        return np.where(has_times, np.abs(seconds - other_seconds), 0)

    def hash_baskets(self, rows: I64 | None = None) -> I64:
        """Return a 64-bit hash of the items of each of `rows`, or of all rows."""
        starts, items = self.dataset.get_writable_arrays()
        if rows is not None:
            starts, items = take_rows(starts, items, rows)
        generator = np.random.default_rng(0)
        item_hashes = generator.integers(_ITEM_HASH_BOUND, size=self.dataset.item_count)
        return compute_row_sums(starts, item_hashes[items])

    def list_lines(self, rows: I64) -> pl.DataFrame:
        """Return each `item` of `rows`, with any `amount`, and the row's `index` in `rows`."""
        all_starts, all_items = self.dataset.get_writable_arrays()
        starts, items = take_rows(all_starts, all_items, rows)
        columns = {"index": np.repeat(np.arange(len(rows)), np.diff(starts)), "item": items}
        if values := self.dataset.details.values:
            columns["amount"] = take_rows(all_starts, values.amounts, rows)[1]
        return pl.DataFrame(columns)

    def format_key(self, row: int) -> str:
        keys = self.dataset.details.keys
        assert keys is not None
        return str(keys[int(row)]).replace(MARKER_TEXT, "|")[:80]
