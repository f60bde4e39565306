"""Finds the rows that a file without ids shares with earlier files, as a cumulative export does.

Single baskets repeat by chance, so the evidence is a window of consecutive equal baskets, long
enough that independent files would not share one.
"""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from miner.data.timestamps import SECONDS_PER_DAY
from miner.ingest.appends.batch import AppendBatch
from miner.runtime.array_types import I64

_EVIDENCE_BITS = 16  # Independent files share a window with a probability below 2**-16.
_PREFIX_EVIDENCE_BITS = 10  # for the one alignment at which the file starts with the whole dataset
_ENTROPY_SAMPLE_SIZE = 100_000
_MAX_WINDOW_LENGTH = 256
_MAX_EDITED_ROWS = 32  # inserted or deleted between two windows of one segment
_MIN_UNIQUE_BASKETS = 20  # in a dataset, to recognise it in another order
_MIN_UNIQUE_FRACTION = 0.2
_MIN_COVERAGE = 0.95  # of the earlier rows; an export may have lost a few
_HASH_MULTIPLIER = np.int64(0x2545F4914F6CDD1D)


class Overlap(NamedTuple):
    earlier_rows: I64
    part: int  # that holds them again


def find_overlaps(batch: AppendBatch) -> list[Overlap]:
    if batch.first_new_row in (0, len(batch.dataset)):
        return []
    hashes = batch.hash_baskets() + batch.seconds // SECONDS_PER_DAY * _HASH_MULTIPLIER
    old_hashes = hashes[: batch.first_new_row]
    first_file_hashes = hashes[batch.first_new_row : batch.part_starts[2]]
    sample = hashes[-_ENTROPY_SAMPLE_SIZE:]
    frequencies = np.unique_counts(sample).counts / len(sample)
    bits_per_row = -math.log2(frequencies @ frequencies)  # collision entropy
    overlaps = _find_shared_segments(batch, hashes, bits_per_row)
    repeated_rows = _find_repeated_dataset(first_file_hashes, old_hashes, bits_per_row)
    if repeated_rows is None:
        return overlaps
    # Segments also cover the rows that the file has edited or deleted, so they take precedence.
    if overlaps and overlaps[0].part == 1 and len(overlaps[0].earlier_rows) >= len(repeated_rows):
        return overlaps
    return [Overlap(repeated_rows, 1), *(overlap for overlap in overlaps if overlap.part > 1)]


def _find_repeated_dataset(new_hashes: I64, old_hashes: I64, bits_per_row: float) -> I64 | None:
    """Return the earlier rows that a file holds, if it has nearly all of them in any order."""
    old_count = len(old_hashes)
    if np.array_equal(new_hashes[:old_count], old_hashes):
        has_evidence = old_count * bits_per_row >= _PREFIX_EVIDENCE_BITS
        return np.arange(old_count) if has_evidence else None
    # A much larger independent file would hold every basket too.
    if not _MIN_COVERAGE * old_count <= len(new_hashes) <= 2 * old_count:
        return None
    new_counts = pl.Series("hash", new_hashes).value_counts(name="new_count")
    old = pl.DataFrame({"hash": old_hashes}).join(new_counts, "hash", "left", maintain_order="left")
    is_repeated = pl.int_range(pl.len()).over("hash") < pl.col("new_count").fill_null(0)
    repeated_rows = np.flatnonzero(old.select(is_repeated).to_series())
    unique_count = old["hash"].is_unique().sum()
    # Where few baskets are unique, an independent file of about this size also has nearly all.
    is_diverse = unique_count >= _MIN_UNIQUE_FRACTION * old_count
    min_coverage = _MIN_COVERAGE if is_diverse and len(new_hashes) <= 1.5 * old_count else 1
    if unique_count >= _MIN_UNIQUE_BASKETS and len(repeated_rows) >= min_coverage * old_count:
        return repeated_rows
    return None


def _find_shared_segments(batch: AppendBatch, hashes: I64, bits_per_row: float) -> list[Overlap]:
    required_bits = 2 * math.log2(len(hashes)) + _EVIDENCE_BITS
    if required_bits > bits_per_row * min(_MAX_WINDOW_LENGTH, len(hashes) // 2):
        return []
    window_length = max(math.ceil(required_bits / bits_per_row), 2)
    matches = _match_windows(batch, hashes, window_length)
    shift = pl.col("row") - pl.col("earlier_row")
    starts_segment = (shift.diff().abs() > _MAX_EDITED_ROWS) | (pl.col("part").diff() != 0)
    segments = matches.group_by(segment=starts_segment.fill_null(True).cum_sum()).agg(
        pl.first("part"),
        start=pl.first("row"),
        end=pl.last("row") + window_length,
        earlier_start=pl.first("earlier_row"),
        earlier_end=pl.last("earlier_row") + window_length,
    )
    return [
        Overlap(_list_earlier_rows(batch, hashes, part_segments), part)
        for (part,), part_segments in segments.sort("segment").group_by("part", maintain_order=True)
        if _is_export_overlap(batch, part_segments, part, window_length)
    ]


def _match_windows(batch: AppendBatch, hashes: I64, window_length: int) -> pl.DataFrame:
    """Pair each window's first `earlier_row` with its `row` in the next `part` that has it."""
    window_count = len(hashes) - window_length + 1
    window_hashes = hashes[:window_count].copy()
    for offset in range(1, window_length):
        window_hashes *= _HASH_MULTIPLIER
        window_hashes += hashes[offset : offset + window_count]
    windows = pl.DataFrame({"hash": window_hashes, "row": np.arange(window_count)})
    new_hashes = windows["hash"][batch.first_new_row :]
    windows = windows.filter(pl.col("hash").is_in(new_hashes.implode()))
    windows = windows.filter(pl.col("hash").is_duplicated())
    rows = windows["row"].to_numpy()
    parts = batch.find_parts(rows)
    # Sorted data repeats a basket many times in a row, which is no evidence.
    change_counts = np.append(0, np.cumsum(hashes[1:] != hashes[:-1]))
    last_rows = rows + window_length - 1
    is_varied = 2 * (change_counts[last_rows] - change_counts[rows]) >= window_length
    windows = windows.with_columns(part=parts).filter(
        pl.Series(is_varied & (batch.find_parts(last_rows) == parts))
    )
    # A window that recurs within one part is a pattern of the data.
    windows = windows.filter(pl.len().over("hash", "part") == 1)
    windows = windows.with_columns(earlier_row=pl.col("row").shift().over("hash"))
    return windows.drop_nulls().sort("part", "earlier_row")


def _is_export_overlap(
    batch: AppendBatch, segments: pl.DataFrame, part: int, window_length: int
) -> bool:
    """Check that `segments` lie at an end of the file, or cover half of either side."""
    start, end = batch.part_starts[part : part + 2].tolist()
    is_at_start = (segments["start"] < start + window_length).any()
    is_at_end = (segments["end"] > end - window_length).any()
    covered_count = (segments["end"] - segments["start"]).sum()
    return is_at_start or is_at_end or 2 * covered_count >= min(start, end - start)


def _list_earlier_rows(batch: AppendBatch, hashes: I64, segments: pl.DataFrame) -> I64:
    """Return the segments' earlier rows, with equal neighbours that no window covers."""
    part = segments["part"][0]
    part_start, part_end = batch.part_starts[part : part + 2].tolist()
    earlier_hashes = hashes[:part_start]
    is_shared = np.zeros(part_start, bool)
    bounds = segments.select("start", "end", "earlier_start", "earlier_end")
    for start, end, earlier_start, earlier_end in bounds.iter_rows():
        count_before = _count_equal(
            earlier_hashes[:earlier_start][::-1], hashes[part_start:start][::-1]
        )
        count_after = _count_equal(earlier_hashes[earlier_end:], hashes[end:part_end])
        is_shared[earlier_start - count_before : earlier_end + count_after] = True
    return np.flatnonzero(is_shared)


def _count_equal(hashes: I64, other_hashes: I64) -> int:
    """Return the length of the common prefix, in time proportional to that length."""
    max_length = min(len(hashes), len(other_hashes))
    start = 0
    while start < max_length:
        end = min(2 * start + _MAX_WINDOW_LENGTH, max_length)
        if (differs := hashes[start:end] != other_hashes[start:end]).any():
            return start + int(differs.argmax())
        start = end
    return max_length
