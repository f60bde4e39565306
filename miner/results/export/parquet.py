"""Writes result tables as Parquet."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Final

import polars as pl
from polars.io.plugins import register_io_source

from miner.results.chunks import TableSource, estimate_rows_within_bytes
from miner.results.tables import ResultTable

# Polars' "lz4" is LZ4_RAW, which Spark reads only from 3.5. Every reader has Snappy.
PARQUET_COMPRESSION: Final = "snappy"
_ROW_GROUP_BYTES = 16 << 20
_DEFAULT_ROWS_PER_GROUP = 1 << 16
_READ_BYTES = 1 << 20


def sink_parquet(frames: Iterator[pl.DataFrame], path: Path, rows_per_group: int) -> None:
    """Write `frames` to `path`, without holding them all in memory."""
    first_frame = next(frames)

    def iter_frames(*_: object) -> Iterator[pl.DataFrame]:
        yield first_frame
        yield from frames

    register_io_source(iter_frames, schema=first_frame.schema).sink_parquet(
        path, compression=PARQUET_COMPRESSION, row_group_size=rows_per_group
    )


def stream_parquet(tables: TableSource, full_table: ResultTable | None) -> Iterator[bytes]:
    """Yield the file's bytes. The row sizes of `full_table` determine the row group size."""
    # Polars cannot pause a Parquet sink, so the output goes through a temporary file.
    with tempfile.TemporaryDirectory(prefix="basketrie-") as directory:
        path = Path(directory, "export.parquet")
        rows_per_group = _DEFAULT_ROWS_PER_GROUP
        if full_table is not None:
            rows_per_group = estimate_rows_within_bytes(full_table, _ROW_GROUP_BYTES)
        sink_parquet((table.to_string_polars() for table in tables()), path, rows_per_group)
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_READ_BYTES), b"")
