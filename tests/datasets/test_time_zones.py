"""Bounds with a zone are compared as instants, and the calendar stays local."""

from datetime import UTC, datetime, timedelta, timezone

import pandas as pd
import polars as pl
import pytest

import miner
from miner.errors import InvalidParametersError
from tests.conftest import save_and_reload

INSTANTS = [datetime(2026, 3, 1, tzinfo=UTC) + timedelta(hours=hour) for hour in range(24)]
NOON_BOUNDS = ["2026-03-01T12:00Z", "2026-03-01T21:00+09:00", "2026-03-01T04:00-08:00"]
KEYS = {"transaction_columns": ["order"], "item_column": "item", "time_column": "date"}


def build_file(texts, first_key=0):
    rows = (f'{key},a,"{text}"\n' for key, text in enumerate(texts, first_key))
    return ("order,item,date\n" + "".join(rows)).encode()


def format_instants(time_format, *offset_hours):
    zones = [timezone(timedelta(hours=hours)) for hours in offset_hours]
    return [
        instant.astimezone(zones[index % len(zones)]).strftime(time_format)
        for index, instant in enumerate(INSTANTS)
    ]


def build_frame(library, times):
    return library.DataFrame({"order": list(range(24)), "item": ["a"] * 24, "date": times})


@pytest.mark.parametrize(
    "source",
    [
        build_file(format_instants("%FT%T%:z", 1, -8, 5.5)),
        build_file(format_instants("%F %T %z", -3.5)),
        build_file(format_instants("%FT%T.000Z", 0)),
        build_file(format_instants("%a, %d %b %Y %T GMT", 0)),
        build_file(format_instants("%a %b %d %T %z %Y", 2)),
        build_file(format_instants("%a %b %d %Y %T GMT%z (Central European Time)", 1)),
        build_file(int(instant.timestamp()) for instant in INSTANTS),
        build_frame(pl, pl.Series(INSTANTS).dt.convert_time_zone("Asia/Tokyo")),
        build_frame(pd, pd.DatetimeIndex(INSTANTS).tz_convert(timezone(timedelta(hours=-3.5)))),
    ],
    ids=range(9),
)
def test_equal_instants_in_any_zone_select_same_orders(source, tmp_path):
    dataset = save_and_reload(miner.read(source, **KEYS), tmp_path)
    afternoon = [str(key) for key in range(12, 24)]
    for bound in NOON_BOUNDS:
        assert miner.select(dataset, since=bound).to_polars()["key"].to_list() == afternoon
        assert len(miner.select(dataset, before=bound)) == 12
    assert miner.select(dataset, last_days=0.5).to_polars()["key"].to_list() == afternoon
    assert miner.mine(dataset, since=NOON_BOUNDS[1]).note is None


def test_calendar_and_bounds_without_a_zone_are_local():
    dataset = miner.read(build_file(format_instants("%FT%T%:z", -8)), **KEYS)
    assert len(miner.select(dataset, where={"time.weekday": "Saturday"})) == 8
    assert len(miner.select(dataset, since="2026-03-01")) == 16


def test_result_note_reports_unused_zone():
    naive = miner.read(build_file(format_instants("%F %T", 0)), **KEYS)
    result = miner.mine(naive, since=NOON_BOUNDS[1])
    assert result.transaction_count == 3
    assert "zone of since was not used for 24 transactions" in result.note
    mixed = miner.append(naive, build_file(format_instants("%FT%TZ", 0), first_key=100))
    assert miner.mine(mixed, since=NOON_BOUNDS[1]).transaction_count == 3 + 12
    assert miner.mine(naive, since="2026-03-01T21:00").note is None


def test_merged_transaction_keeps_the_offset_of_its_earliest_time():
    files = [build_file([text]) for text in ("2026-03-01T10:00+01:00", "2026-03-01T09:00-02:00")]
    dataset = miner.read(files, repeated_keys="merge", **KEYS)
    counts = [
        len(miner.select(dataset, since=f"2026-03-01T{clock_time}Z"))
        for clock_time in ("11:00", "11:01")
    ]
    assert counts == [1, 0]


def test_period_is_validated_as_instants():
    dataset = miner.read(build_file(format_instants("%FT%TZ", 0)), **KEYS)
    assert len(miner.select(dataset, since=NOON_BOUNDS[1], before="2026-03-01T14:00Z")) == 2
    with pytest.raises(InvalidParametersError, match="must be earlier"):
        miner.select(dataset, since=NOON_BOUNDS[2], before=NOON_BOUNDS[1])
