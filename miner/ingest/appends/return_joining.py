"""Joins the returns of appended files to the dataset's, so that none is lost or counted twice."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from miner.data.dataset import Dataset
from miner.data.line_values import rescale_amounts
from miner.data.returns import NO_ROW, Returns, get_instant_column
from miner.data.timestamps import NO_TIME, SECONDS_PER_DAY
from miner.data.vocabulary import MARKER_TEXT
from miner.errors import DuplicateKeysError
from miner.ingest.appends.batch import AppendBatch
from miner.ingest.appends.file_copies import list_copied_parts
from miner.ingest.appends.key_matching import make_search_text
from miner.ingest.appends.validation import raise_repeated_returns
from miner.ingest.options import AppendOptions
from miner.runtime.array_types import I64, BoolArray
from miner.text_format import format_count


class ReturnJoiner:
    """Holds the returns of all parts, with their `row` and `position` in the batch."""

    def __init__(self, parts: Sequence[Dataset], batch: AppendBatch) -> None:
        self._batch = batch
        self._instant = pl.col(get_instant_column(batch.dataset.metadata.times))
        frames = [Returns.create_empty().lines.with_columns(part=pl.lit(0))]
        joined_values = batch.dataset.details.values
        for index, part in enumerate(parts):
            values = part.details.values
            returns = part.details.returns
            if not (joined_values and values and returns and returns.lines.height):
                continue
            start = int(batch.part_starts[index])
            amounts = returns.lines["amount"].to_numpy()
            frames.append(
                returns.lines.with_columns(
                    amount=rescale_amounts(amounts, joined_values.decimals - values.decimals),
                    row=pl.when(pl.col("row") != NO_ROW)
                    .then(pl.col("row") + start)
                    .otherwise(NO_ROW),
                    position=pl.col("position") + start,
                    part=pl.lit(index),
                )
            )
        self._lines = pl.concat(frames)

    def _get_identities(self) -> pl.DataFrame:
        """Return each line with an `id` and a `day` that do not depend on the export's formats."""
        dataset = self._batch.dataset
        names = dataset.options.get("transaction_columns", [])
        columns = self._lines["key"].str.splitn(MARKER_TEXT, max(len(names), 1)).struct.unnest()
        id_parts = [
            make_search_text(column.fill_null(""))
            for name, column in zip(names, columns.get_columns(), strict=False)
            if name not in dataset.metadata.times.columns
        ]
        identifier = pl.concat_str(id_parts, separator=MARKER_TEXT) if id_parts else self._instant
        # A credit note is one document whatever its date, but an order may be refunded repeatedly.
        needs_day = (pl.col("row") != NO_ROW).any().over("id") | (len(id_parts) < len(names))
        day = self._instant // SECONDS_PER_DAY
        lines = self._lines.with_columns(id=identifier, item_key=pl.col("item").str.to_lowercase())
        return lines.with_columns(day=pl.when(needs_day).then(day))

    def resolve_duplicates(self, options: AppendOptions) -> None:
        """Apply any `repeated_keys` but `separate` to the returns that an earlier file has too."""
        policy = options.repeated_keys
        if self._lines["part"].n_unique() < 2:
            return
        lines = self._get_identities()
        part = pl.col("part")
        if policy == "replace":
            is_replaced = part < part.max().over("id", "day")
            # A return in its sale's file has the sale's time, which a later export does not show.
            is_in_sale_file = (pl.col("row") != NO_ROW) & (
                part == self._batch.find_parts(lines["row"].to_numpy())
            )
            is_in_sale_file &= pl.col("row") == pl.col("position")
            is_replaced |= is_in_sale_file & (part < part.max().over("row", "item_key"))
            self._lines = self._lines.filter(lines.select(~is_replaced).to_series())
            return
        if policy == "merge":
            source_ranges = self._batch.dataset.source_info.source_ranges
            is_new = ~part.is_in(list_copied_parts(source_ranges, self._batch.file_count))
            self._lines = self._lines.filter(is_new)
            lines = lines.filter(is_new)
        repeats = lines.filter(part > part.min().over("id", "day", "item_key", "amount"))
        if repeats.is_empty() or (policy == "merge" and options.confirmed):
            return
        key = repeats["key"][0].replace(MARKER_TEXT, "|")[:80]
        subject = "return[|s] [is|are] in an earlier file too[:|, such as]"
        cause = f"{format_count(repeats.height, subject)} {key!r}."
        if policy == "merge":
            raise_repeated_returns(cause, options)
        raise DuplicateKeysError(
            f"{cause} Set repeated_keys to replace to net them once, or to separate to net them "
            "twice.",
            cause=cause,
            count=repeats.height,
        )

    def drop_voided(self, voided_rows: I64) -> None:
        """Drop the credit notes that a later file has again with only void rows."""
        keys = self._batch.dataset.details.keys
        if keys is None or not (self._lines.height and len(voided_rows)):
            return
        voided = pl.DataFrame(
            {"key": keys.gather(voided_rows), "voiding_part": self._batch.find_parts(voided_rows)}
        )
        lines = self._lines.join(
            voided.unique("key", keep="last"), "key", "left", maintain_order="left"
        )
        is_voided = (pl.col("part") < pl.col("voiding_part")).fill_null(False)
        self._lines = lines.filter(~is_voided).drop("voiding_part")

    def move_rows(self, rows: I64, target_rows: I64 | int) -> None:
        """Give the returns of `rows` to `target_rows`, or to `NO_ROW`."""
        if self._lines.height and len(rows):
            targets = np.broadcast_to(target_rows, len(rows)).copy()
            self._lines = self._lines.with_columns(pl.col("row").replace(rows, targets))

    def attach_by_key(self, is_kept: BoolArray) -> None:
        """Give each return without a transaction to the one of another file that has its key."""
        keys = self._batch.dataset.details.keys
        detached_keys = self._lines.filter(row=NO_ROW)["key"]
        if keys is None or detached_keys.is_empty():
            return
        rows = np.flatnonzero(
            keys.is_in(detached_keys.implode()).fill_null(False).to_numpy() & is_kept
        )
        matches = pl.DataFrame({"key": keys.gather(rows), "match": rows}).unique("key", keep="last")
        lines = self._lines.join(matches, "key", "left", maintain_order="left")
        attached_row = pl.when(pl.col("row") != NO_ROW).then("row")
        self._lines = lines.with_columns(row=pl.coalesce(attached_row, "match", NO_ROW)).drop(
            "match"
        )

    def drop_expired(self, last_expired_instant: float) -> None:
        """Drop old returns. One that has a transaction expires with it."""
        is_recent = (self._instant > last_expired_instant) | (self._instant == NO_TIME)
        self._lines = self._lines.filter(is_recent | (pl.col("row") != NO_ROW))

    def build_returns(self, is_kept: BoolArray) -> Returns:
        """Return the returns of the dataset that consists of the rows in `is_kept`."""
        lines = self._lines.drop("part")
        if lines.is_empty() or is_kept.all():
            return Returns(lines)
        lines = lines.filter(np.append(is_kept, True)[lines["row"].to_numpy()])
        kept_before = np.append(0, np.cumsum(is_kept))
        rows = lines["row"].to_numpy()
        return Returns(
            lines.with_columns(
                row=np.where(rows == NO_ROW, NO_ROW, kept_before[rows]),
                position=kept_before[lines["position"].to_numpy()],
            )
        )
