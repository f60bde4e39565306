"""Parquet timestamps whose time zone is a fixed offset that Polars rejects."""

import base64
import io
import os
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

import miner
from miner.errors import UnreadableFileError

FIXTURE_PATH = Path(__file__).with_name("files") / "fixed_offset.parquet"
INSTANT = datetime(2026, 3, 1, 20, tzinfo=UTC)
PLACEHOLDER_ZONE = "Poland"  # as long as an offset, which Polars cannot write


def replace_schema(content, convert):
    encoded_schema = pl.read_parquet_metadata(io.BytesIO(content))["ARROW:schema"].encode()
    schema = convert(base64.b64decode(encoded_schema))
    return content.replace(encoded_schema, base64.b64encode(schema))


def build_parquet(zone, *, nested):
    times = pl.Series([INSTANT]).dt.convert_time_zone(PLACEHOLDER_ZONE)
    frame = pl.DataFrame({"order": [1], "item": ["tea"], "date": times, "-10": ["x"]})
    if nested:
        frame = frame.group_by("order", "-10").agg(lines=pl.struct("item", "date"))
    file = io.BytesIO()
    frame.write_parquet(file)
    return replace_schema(
        file.getvalue(), lambda schema: schema.replace(PLACEHOLDER_ZONE.encode(), zone.encode())
    )


def test_fixed_offset_changes_neither_environment_nor_file():
    environment = dict(os.environ)
    content = FIXTURE_PATH.read_bytes()
    environments = []
    dataset = miner.read(FIXTURE_PATH, between_blocks=lambda: environments.append(dict(os.environ)))
    assert dataset.time_range["first"] == datetime(2026, 3, 2, 1, 30)
    assert environments[-1] == dict(os.environ) == environment
    assert FIXTURE_PATH.read_bytes() == content
    with pytest.raises(pl.exceptions.ComputeError, match="time zone"):
        pl.Series(dtype=pl.Datetime("us", "+05:30"))


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize(
    ("zone", "expected"),
    [
        ("+05:45", datetime(2026, 3, 2, 1, 45)),
        ("-03:30", datetime(2026, 3, 1, 16, 30)),
        ("+02:00", datetime(2026, 3, 1, 22)),
    ],
)
def test_fixed_offset_keeps_local_time_and_instant(zone, expected, nested):
    prefix = "lines." if nested else ""
    dataset = miner.read(
        build_parquet(zone, nested=nested),
        transaction_columns=["order"],
        item_column=f"{prefix}item",
        time_column=f"{prefix}date",
    )
    assert dataset.to_polars().select("time", "-10").rows() == [(expected, "x")]
    assert dataset.metadata.times.instants.tolist() == [INSTANT.timestamp()]


def test_corrupt_arrow_schema_is_rejected():
    content = replace_schema(
        FIXTURE_PATH.read_bytes(), lambda schema: schema[:8] + b"\xff" * 4 + schema[12:]
    )
    with pytest.raises(UnreadableFileError, match="corrupt"):
        miner.read(content)
