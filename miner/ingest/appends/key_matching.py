"""Finds the transactions that have the same key in different files, however each writes it."""

from typing import NamedTuple

import numpy as np
import polars as pl

from miner.data.timestamps import NO_TIME, SECONDS_PER_DAY, SECONDS_PER_MINUTE
from miner.data.vocabulary import MARKER_TEXT
from miner.ingest.appends.batch import AppendBatch
from miner.ingest.keys import strip_zero_fraction
from miner.runtime.array_types import I64

# In seconds: exports may drop the seconds or the clock time.
_TIME_PRECISIONS = (1, SECONDS_PER_MINUTE, SECONDS_PER_DAY)


class KeyMatches(NamedTuple):
    """Arrays of rows. `earlier` and `later` are pairs, and so are `superseded` and `successors`."""

    earlier: I64  # the last row of part 0 with the key, or else the first row with it
    later: I64  # each row whose key is in an earlier part
    superseded: I64  # each row whose key is in a later part
    successors: I64  # the index of the first such part


def match_keys(batch: AppendBatch) -> KeyMatches:
    if batch.dataset.details.keys is None:
        return KeyMatches(*np.empty((4, 0), np.int64))
    candidates = _find_candidates(batch)
    for precision in _TIME_PRECISIONS:
        candidates = _unify_variants(batch, candidates, precision)
    key = ["text", "seconds"]
    repeats = candidates.filter(pl.col("part").n_unique().over(key) > 1)
    last_old_row = pl.col("row").filter(pl.col("part") == 0).last()
    pairs = repeats.with_columns(
        earlier=pl.coalesce(last_old_row, pl.first("row")).over(key),
        first_part=pl.first("part").over(key),
    ).filter(pl.col("part") > pl.col("first_part"))
    parts = repeats.select(*key, "part").unique(maintain_order=True)
    parts = parts.with_columns(successor=pl.col("part").shift(-1).over(key)).drop_nulls()
    superseded = repeats.join(parts, [*key, "part"], maintain_order="left")
    return KeyMatches(
        pairs["earlier"].to_numpy(),
        pairs["row"].to_numpy(),
        superseded["row"].to_numpy(),
        superseded["successor"].to_numpy(),
    )


def _find_candidates(batch: AppendBatch) -> pl.DataFrame:
    """Return the rows whose key resembles another's, if one of the two is new."""
    frame = _split_keys(batch)
    coarse_key = pl.col("search_text").hash() ^ (pl.col("seconds") // SECONDS_PER_DAY).hash()
    frame = frame.with_columns(coarse_key=coarse_key).drop_nulls()
    new_keys = frame.filter(pl.col("row") >= batch.first_new_row)["coarse_key"]
    frame = frame.filter(pl.col("coarse_key").is_in(new_keys.implode()))
    frame = frame.filter(pl.col("coarse_key").is_duplicated())
    return frame.with_columns(part=batch.find_parts(frame["row"].to_numpy()))


def _split_keys(batch: AppendBatch) -> pl.DataFrame:
    """Split each key into its time in `seconds` (0 for none) and the `text` of its other columns.

    `search_text` is the text without what a spreadsheet may change: case, padding and seconds.
    """
    dataset = batch.dataset
    assert dataset.details.keys is not None
    names = dataset.options["transaction_columns"]
    columns = [dataset.details.keys]
    if len(names) > 1:
        columns = columns[0].str.splitn(MARKER_TEXT, len(names)).struct.unnest().get_columns()
    times = dataset.metadata.times
    seconds = np.zeros(len(dataset), np.int64)
    if times.seconds_by_order and times.columns[0] in names:
        has_time = batch.seconds != NO_TIME
        if dataset.source_info.is_key_daily or not set(times.columns) <= set(names):
            seconds = batch.seconds - batch.seconds % SECONDS_PER_DAY
        elif times.is_known and not times.count_without_offset():
            seconds = times.instants
        else:
            seconds = batch.seconds
        seconds = np.where(has_time, seconds, 0)
        columns = [
            column.set(pl.Series(has_time), "") if name in times.columns else column
            for name, column in zip(names, columns, strict=True)
        ]
    texts = [strip_zero_fraction(column) for column in columns]
    return pl.select(
        row=pl.int_range(len(dataset), dtype=pl.Int64),
        seconds=pl.Series(seconds),
        text=pl.concat_str(texts, separator=MARKER_TEXT),
        search_text=pl.concat_str(map(make_search_text, texts), separator=MARKER_TEXT),
    )


def make_search_text(texts: pl.Series) -> pl.Series:
    if not texts.str.contains("^0|[^0-9]").any():
        return texts
    if texts.str.contains(":", literal=True).any():
        texts = texts.str.replace(r"(\d:\d\d):\d\d(\.\d+)?", "$1")
    if texts.str.contains(",", literal=True).any():
        texts = texts.str.replace(r",0+$", "").str.replace_all(",", "", literal=True)
    return texts.str.to_lowercase().str.strip_chars_start("#'0")


def _unify_variants(batch: AppendBatch, candidates: pl.DataFrame, precision: int) -> pl.DataFrame:
    """Give a key the form of another part's key that it equals at `precision` seconds.

    `007` and `7` may be different orders. So keys are unified only if at least half of all such
    pairs have the same basket on the same day.
    """
    search_key = ["search_text", "seconds"]
    targets = candidates.unique(search_key, keep="first", maintain_order=True)
    targets = targets.select(*search_key, target_row="row", target_part="part", target_text="text")
    variants = candidates.with_columns(
        exact_seconds="seconds", seconds=pl.col("seconds") - pl.col("seconds") % precision
    ).join(targets, search_key)
    is_other_form = (pl.col("text") != pl.col("target_text")) | (
        pl.col("exact_seconds") != pl.col("seconds")
    )
    variants = variants.filter(is_other_form, pl.col("part") != pl.col("target_part"))
    if variants.is_empty():
        return candidates
    rows = variants["row"].to_numpy()
    target_rows = variants["target_row"].to_numpy()
    is_same = batch.hash_baskets(rows) == batch.hash_baskets(target_rows)
    is_same &= batch.compute_time_gaps(rows, target_rows) < SECONDS_PER_DAY
    # The same id in the same minute is the same order, even if edited.
    if precision == SECONDS_PER_MINUTE:
        has_same_id = (pl.col("text") == pl.col("target_text")) & (pl.col("text") != "")
        is_same |= variants.select(has_same_id).to_series().to_numpy()
    if is_same.mean() < 0.5:
        return candidates
    return candidates.update(variants.select("row", "seconds", text="target_text"), on="row")
