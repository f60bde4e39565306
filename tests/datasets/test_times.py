"""Date formats and time column detection. An ambiguous date order is never guessed."""

import io
from datetime import date, datetime, time

import pytest
import xlsxwriter

import miner
from miner.errors import MissingTimestampsError, UnreadableFileError
from tests.conftest import get_public_data_path
from tests.ingest.test_formats import make_parquet


def build_dated_file(*dates, name="Date"):
    return (
        f"order,item,{name}\n" + "".join(f'{n},a,"{text}"\n' for n, text in enumerate(dates))
    ).encode()


def read_times(file, **options):
    dataset = miner.read(file, **options)
    reread = miner.read(file, **dataset.options)
    assert reread.to_polars().equals(dataset.to_polars())
    return dataset.to_polars()["time"].to_list()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2015-07-21", "2015-07-21"),
        ("2015-07-21T08:26:05.750Z", "2015-07-21 08:26:05"),
        ("2015-07-21 23:30:00 -0800", "2015-07-21 23:30"),
        ("2015-07-21T08:26+05:30", "2015-07-21 08:26"),
        ("2015/7/21 8:26", "2015-07-21 08:26"),
        ("2015年7月21日 8:26", "2015-07-21 08:26"),
        ("20150721", "2015-07-21"),
        ("20150721082605", "2015-07-21 08:26:05"),
        ("21-07-2015", "2015-07-21"),
        ("21.07.2015, 08:26 Uhr", "2015-07-21 08:26"),
        ("21. 7. 2015", "2015-07-21"),
        ("7/21/2015 12:05 AM", "2015-07-21 00:05"),
        ("7/21/15 12:05:01\u202fp.m. EST", "2015-07-21 12:05:01"),
        ("21 July 2015", "2015-07-21"),
        ("July 21st, 2015 at 8:26pm", "2015-07-21 20:26"),
        ("21-Jul-15", "2015-07-21"),
        ("21JUL2015:08:26:00", "2015-07-21 08:26"),
        ("Tue, 21 Jul 2015 08:26:00 GMT", "2015-07-21 08:26"),
        ("Tue Jul 21 08:26:00 2015", "2015-07-21 08:26"),
        ("1. März 2026", "2026-03-01"),
        ("mar. 21 juil. 2015 à 8h26", "2015-07-21 08:26"),
        ("1 de marzo de 2026", "2026-03-01"),
        ("42206", "2015-07-21"),
        ("42206,75", "2015-07-21 18:00"),
        ("1437467160", "2015-07-21 08:26"),
        ("1437467160000", "2015-07-21 08:26"),
        ("03/03/2026", "2026-03-03"),
    ],
)
def test_date_formats_are_parsed(text, expected):
    assert read_times(build_dated_file(text)) == [datetime.fromisoformat(expected)]


@pytest.mark.parametrize("text", ["3/1/2011 8:26", "01.03.2026", "03-01-2026"])
@pytest.mark.parametrize("options", [{}, {"time_column": "Date"}])
def test_ambiguous_date_order_is_not_guessed(text, options):
    dataset = miner.read(build_dated_file(text), **options)
    assert (dataset.time_range, dataset.attributes) == (None, [])
    assert "date_order" in dataset.notes[0]["detail"]
    with pytest.raises(MissingTimestampsError, match=f"since.*{text}.*dmy or mdy"):
        miner.mine(dataset, since="2011")
    (dmy,), (mdy,) = (
        read_times(build_dated_file(text), date_order=order) for order in ("dmy", "mdy")
    )
    assert (dmy.day, dmy.month) == (mdy.month, mdy.day) in ((1, 3), (3, 1))


def test_last_row_of_large_file_resolves_date_order(monkeypatch):
    monkeypatch.setattr("miner.ingest.formats.text._CHUNK_CHARACTERS", 30_000)
    monkeypatch.setattr("miner.ingest.formats.text._CHUNKS_PER_BLOCK", 1)
    file = build_dated_file("2026-01-01", *["01/02/2026"] * 5000, "01/13/2026")
    assert set(read_times(file)) == {datetime(2026, 1, day) for day in (1, 2, 13)}
    assert miner.read(file).options["date_order"] == "mdy"


def test_two_digit_year_is_inferred_or_needs_date_order():
    assert read_times(build_dated_file("13/12/10", "14/12/10"))[0] == datetime(2010, 12, 13)
    first = build_dated_file("26-01-13", "26-01-14")
    assert miner.read(first).time_range is None
    assert read_times(first, date_order="ymd")[0] == datetime(2026, 1, 13)


@pytest.mark.parametrize(
    ("dates", "options", "cause"),
    [
        (["13/01/2026", "01/13/2026"], {}, "Row 3 has '01/13/2026'.*day first"),
        (["13/01/2026"], {"date_order": "mdy"}, "Row 2 has '13/01/2026'.*month first"),
        (["2026-01-01", "2026-01-02", "2026-02-30"], {}, "Row 4 has '2026-02-30'.*not a date"),
        (["2026-01-01", "2026-01-02", "2026-01-03 25:00"], {}, "Row 4"),
        (["2026-01-01", "2026-01-02", "08:00"], {}, "Row 4"),
    ],
)
def test_invalid_date_raises_only_when_time_is_required(dates, options, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        miner.read(build_dated_file(*dates), time_column="date", **options)
    with pytest.raises(MissingTimestampsError, match=cause):
        miner.mine(build_dated_file(*dates), last_days=1, **options)


def test_transaction_time_is_minimum_of_its_rows():
    file = b"order,item,date\n1,a,2026-01-03\n2,a,NA\n1,b,2026-01-02\n1,c,\n"
    keys = {"transaction_columns": ["order"]}
    assert read_times(file, **keys) == [datetime(2026, 1, 2), None]
    assert [note["code"] for note in miner.read(file, **keys).notes] == [
        "transactions_without_time"
    ]


@pytest.mark.parametrize("time_column", [None, "Date", "Time", "Date,Time", "time, date"])
def test_date_and_clock_columns_are_combined(time_column):
    file = b"Date,Time,Duration,order,item\n30.10.2016,9:58 PM,0:05,1,a\n30.10.2016,,0:07,2,a\n"
    assert read_times(file, time_column=time_column) == [
        datetime(2016, 10, 30, 21, 58),
        datetime(2016, 10, 30),
    ]


def test_native_date_and_time_cells_are_read():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yy"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["order", "item", "Datum", "Uhrzeit"])
        sheet.write_row(1, 0, [1, "a", date(2026, 3, 1)])
        sheet.write_datetime(1, 3, time(8, 26), book.add_format({"num_format": "hh:mm"}))
    columns = {"order": [1], "item": ["a"], "day": [date(2026, 3, 1)], "time": [time(8, 26)]}
    assert (
        read_times(content.getvalue())
        == read_times(make_parquet(columns))
        == [datetime(2026, 3, 1, 8, 26)]
    )


@pytest.mark.parametrize(
    ("names", "cells", "expected_column"),
    [
        ("Ship Date,Order Date", "2026-01-02,2026-01-01", "Order Date"),
        ("when,birth_date", "2026-01-01,1980-01-01", "when"),
        ("paid,shipped", "2026-01-01,2026-01-02", "paid"),
        ("birthday", "1980-01-01", None),
        ("customer", "42206", None),
        ("version", "1.2.10", None),
    ],
)
def test_time_column_is_detected_only_if_unambiguous(names, cells, expected_column):
    assert (
        miner.read(f"order,item,{names}\n1,a,{cells}\n".encode()).options.get("time_column")
        == expected_column
    )


def test_time_column_gives_no_items():
    for file, layout, expected in (
        (b"day,a,b\n2026-01-01,1,0\n", "one_hot", ["a"]),
        (b"2026-01-01,a,b\n", "baskets", ["a", "b"]),
        (b"date,size\n2026-01-01,S\n", "table", ["size=S"]),
    ):
        dataset = miner.read(file, layout=layout, time_column="1")
        assert dataset.to_polars().rows() == [(expected, datetime(2026, 1, 1))]
    with pytest.raises(MissingTimestampsError, match="'date' was read as items"):
        miner.mine(file, layout="table", last_days=1)


@pytest.mark.parametrize(
    ("name", "options", "first", "last"),
    [
        ("BreadBasket_DMS.csv", {}, "2016-10-30 09:58:11", "2017-04-09 15:04:24"),
        (
            "Groceries_dataset.csv",
            {"transaction_columns": ["Member_number", "Date"]},
            "2014-01-01",
            "2015-12-30",
        ),
    ],
)
def test_public_files_have_expected_time_range(name, options, first, last):
    time_range = miner.read(get_public_data_path(f"files/{name}"), **options).time_range
    assert list(time_range.values()) == [
        datetime.fromisoformat(first),
        datetime.fromisoformat(last),
    ]
