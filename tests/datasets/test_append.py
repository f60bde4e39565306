"""Appending files equals reading their concatenation, and duplicates need `repeated_keys`."""

import gzip
import itertools
import random
from datetime import datetime, timedelta
from decimal import Decimal

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miner
from miner.errors import (
    AmbiguousFileError,
    DuplicateKeysError,
    MissingTimestampsError,
    UnreadableFileError,
)
from tests.conftest import save_and_reload
from tests.datasets.orders import (
    DATE_FORMATS,
    build_expected_rows,
    export_lines,
    flatten_lines,
    generate_orders,
    get_order_time,
    read_orders,
    snapshot_dataset,
)
from tests.ingest.test_formats import make_parquet, make_workbook

DAY_ONE = (
    b"order,item,price,date,shop\n1,tea,2.5,2026-03-01,x\n"
    b"1,jam,1,2026-03-01,x\n2,tea,3,2026-03-01,y\n"
)
DAY_TWO = b"order,item,price,date,shop\n2,oat,0.25,2026-03-02,y\n3,tea,4,2026-03-02,z\n"


def format_baskets(dataset):
    return list(map(" ".join, dataset.decode_rows(slice(None))))


def split_randomly(rows, generator):
    split_indices = sorted(
        generator.sample(range(1, len(rows)), min(generator.randint(1, 4), len(rows) - 1))
    )
    return [rows[left:right] for left, right in itertools.pairwise([0, *split_indices, len(rows)])]


def export_with_random_dialect(lines, date_format, generator):
    return export_lines(lines, date_format, generator.sample(range(7), 7), generator.choice(",;\t"))


@given(generate_orders(), st.sampled_from(DATE_FORMATS), st.randoms(), st.booleans())
def test_appended_chunks_equal_single_file(
    tmp_path_factory, orders, date_format, generator, splits_orders
):
    orders = orders[::-1]  # so that the date order of the first files may be ambiguous
    lines = flatten_lines(orders)
    policy = "merge" if splits_orders else None
    chunks = (
        split_randomly(lines, generator)
        if splits_orders
        else list(map(flatten_lines, split_randomly(orders, generator)))
    )
    files = [export_with_random_dialect(chunk, date_format, generator) for chunk in chunks]
    if len(set(map(tuple, chunks))) < len(chunks):
        return
    single_file_dataset = read_orders(export_lines(lines, date_format))
    assert single_file_dataset.to_polars().to_dicts() == build_expected_rows(orders)
    appended = read_orders(files[0])
    for file in files[1:]:
        appended = miner.append(
            save_and_reload(appended, tmp_path_factory.getbasetemp()), file, repeated_keys=policy
        )
    assert snapshot_dataset(appended) == snapshot_dataset(single_file_dataset)
    assert snapshot_dataset(
        save_and_reload(appended, tmp_path_factory.getbasetemp())
    ) == snapshot_dataset(single_file_dataset)
    assert snapshot_dataset(read_orders(files, repeated_keys=policy)) == snapshot_dataset(
        single_file_dataset
    )


@given(
    generate_orders(),
    generate_orders(),
    st.sampled_from(["merge", "separate", "replace"]),
    st.sampled_from([None, 3, 15]),
)
def test_repeated_keys_and_keep_days_match_model(old, new, policy, days):
    if old == new:
        return
    attributes_by_key = {order[0].order: order[0][-2:] for order in old}
    new = [
        [
            line._replace(
                country=attributes_by_key[line.order][0], store=attributes_by_key[line.order][1]
            )
            for line in order
        ]
        if order[0].order in attributes_by_key
        else order
        for order in new
    ]
    expected = {
        "separate": old + new,
        "replace": old[len(new) :] + new,
        "merge": [left + right for left, right in itertools.zip_longest(old, new, fillvalue=[])],
    }[policy]
    newest = max(map(get_order_time, expected))
    expected = [
        order for order in expected if newest - get_order_time(order) < timedelta(days or 99)
    ]
    first = read_orders(export_lines(flatten_lines(old)))
    # The two files are unrelated, so validation would reject most of these joins.
    options = {"repeated_keys": policy, "keep_days": days, "confirmed": True}
    appended = miner.append(first, export_lines(flatten_lines(new)), **options)
    assert [
        {"Country": None} | row for row in appended.to_polars().to_dicts()
    ] == build_expected_rows(expected)
    assert appended.labels.to_list() == sorted({line.item for line in flatten_lines(expected)})
    assert first.to_polars().to_dicts() == build_expected_rows(old)


@pytest.mark.parametrize("layout", ["baskets", "one_hot", "table", "lists"])
@given(st.integers(0, 10**6))
def test_appended_chunks_equal_single_file_in_other_layouts(layout, seed):
    generator = random.Random(seed)
    header, options, generate_row = {
        "baskets": (
            "",
            {"layout": "baskets", "delimiter": ","},
            lambda: ",".join(generator.sample(["a b", "c", "d", "e"], generator.randint(1, 3))),
        ),
        "one_hot": (
            "a,b,shop\n",
            {"layout": "one_hot", "ignore_columns": ["shop"]},
            lambda: f"1,{generator.randrange(2)},{generator.choice('xy')}",
        ),
        "table": (
            "age,kind\n",
            {"layout": "table"},
            lambda: f"{generator.randrange(25)},{generator.choice('xy')}",
        ),
        "lists": (
            "shop,items\n",
            {"layout": "baskets", "item_column": "items", "item_delimiter": "|", "delimiter": ","},
            lambda: f"{generator.choice('xy')},{'|'.join(generator.sample('abcd', 2))}",
        ),
    }[layout]
    rows = [generate_row() + "\n" for _ in range(generator.choice([3, 12, 40]))]
    first, *later = [
        (header + "".join(chunk)).encode() for chunk in split_randomly(rows, generator)
    ]
    options |= {"header": bool(header)}
    appended = miner.read(first, **options)
    for file in later:
        appended = miner.append(appended, file, repeated_keys="separate")
    assert snapshot_dataset(appended) == snapshot_dataset(
        miner.read((header + "".join(rows)).encode(), **options)
    )


@pytest.mark.parametrize(
    "file", [DAY_ONE, b"a,b\nb,c\n", b"a,b\n1,0\n1,1\n", b"size,hue\nS,red\nS,red\nM,red\n"]
)
def test_duplicate_file_requires_repeated_keys(file, tmp_path):
    options = {"layout": "table"} if file.startswith(b"size") else {}
    original = save_and_reload(miner.read(file, **options), tmp_path)
    for duplicate_file in (file, gzip.compress(file.replace(b"\n", b"\r\n"))):
        with pytest.raises(DuplicateKeysError, match="repeated_keys"):
            miner.append(original, duplicate_file)
        with pytest.raises(DuplicateKeysError):
            miner.read(file, duplicate_file, **options)
        for policy in ("merge", "replace"):
            assert snapshot_dataset(
                miner.append(original, duplicate_file, repeated_keys=policy)
            ) == snapshot_dataset(original)
        assert format_baskets(
            miner.append(original, duplicate_file, repeated_keys="separate")
        ) == 2 * format_baskets(original)


def test_duplicate_file_is_detected_after_appends_and_merges():
    appended = miner.read(b"a,b\n", b"a,c\n", b"b,c\n")
    with pytest.raises(DuplicateKeysError):
        miner.append(appended, b"a,c\n")
    merged = miner.read(DAY_ONE, DAY_TWO, repeated_keys="merge")
    for duplicate_file in (DAY_ONE, DAY_TWO):
        assert snapshot_dataset(
            miner.append(merged, duplicate_file, repeated_keys="merge")
        ) == snapshot_dataset(merged)
    assert (format_baskets(merged), merged.total_value) == (
        ["jam tea", "oat tea", "tea"],
        Decimal("10.75"),
    )


def test_equal_baskets_on_another_day_are_not_duplicates():
    options = {"layout": "one_hot", "time_column": "day"}
    assert len(miner.read(b"day,a\n2026-03-01,1\n", b"day,a\n2026-03-02,1\n", **options)) == 2


def test_duplicate_keys_error_lists_keys():
    with pytest.raises(
        DuplicateKeysError, match="1 transaction id is in an earlier file too: '2'"
    ) as exc_info:
        miner.read(DAY_ONE, DAY_TWO)
    assert (exc_info.value.facts["count"], exc_info.value.facts["keys"]) == (1, ["2"])


@pytest.mark.parametrize(
    "file",
    [
        b"Sales, 2 March\n\nSHOP;Date;Price;ITEM;Order\nz;2 March 2026;4,50;tea;3\n",
        make_workbook(
            Export=[["order", "item", "price", "date", "shop"], [3, "tea", 4.5, "2026-03-02", "z"]]
        ),
        make_parquet(
            {
                "order": [3],
                "item": ["tea"],
                "price": [4.5],
                "date": [datetime(2026, 3, 2)],
                "shop": ["z"],
            }
        ),
        b'[{"order": 3, "item": "tea", "price": 4.50, "date": "2026-03-02", "shop": "z"}]',
    ],
)
def test_appended_file_may_have_another_format(file):
    single_file_dataset = miner.read(DAY_ONE + b"3,tea,4.5,2026-03-02,z\n")
    assert snapshot_dataset(miner.read(DAY_ONE, file)) == snapshot_dataset(single_file_dataset)


def test_appended_file_may_add_or_omit_columns():
    appended = miner.read(DAY_ONE, b"order,item,price,date,till\n3,tea,1,2026-03-02,7\n")
    assert appended.to_polars().select("shop", "till").rows() == [
        ("x", None),
        ("y", None),
        (None, "7"),
    ]
    assert [note["code"] for note in appended.notes] == ["missing_columns"]
    assert format_baskets(miner.read(b"a,b\n1,0\n1,1\n", b"c,B\n1,1\n")) == ["a", "a b", "b c"]
    wide = miner.read(b"Item 1,Item 2\na,b\n", b"Item 1,Item 2,Item 3,Remark\na,c,d,late\n")
    assert format_baskets(wide) == ["a b", "a c d"]


@pytest.mark.parametrize(
    ("first", "file", "error_type", "cause"),
    [
        (DAY_ONE, b"order,price,date\n3,1,2026-03-02\n", UnreadableFileError, "no column 'item'"),
        (
            DAY_ONE,
            b"order,item,price\n3,a,1\n",
            UnreadableFileError,
            "no column 'date'.*ignore_columns",
        ),
        (DAY_ONE, b"3,a,1,2026-03-02,z\n", UnreadableFileError, "none of the dataset's columns"),
        (DAY_ONE, b"order,item,price,date\n3,a,1,soon\n", UnreadableFileError, "Row 2 has 'soon'"),
        (
            b"order,item,date\n1,a,13/01/2026\n",
            b"order,item,date\n2,a,01/14/2026\n",
            UnreadableFileError,
            "day first",
        ),
        (b"a,b\nb\n", b"a;c\nb;c\n", AmbiguousFileError, "delimiter"),
        (b"a,b\nb\n", b"Item 1,Item 2\na,c\n", AmbiguousFileError, "header"),
    ],
)
def test_incompatible_file_is_rejected(first, file, error_type, cause):
    with pytest.raises(error_type, match=cause):
        miner.append(miner.read(first), file)


def test_appended_file_has_separate_format_options():
    assert format_baskets(miner.append(miner.read(DAY_ONE), b"3,a,1,2026-03-02,z\n", header=False))[
        2:
    ] == ["a"]
    assert format_baskets(miner.read(b"a,b\nb\n", b"whole milk\nrye bread\n"))[2:] == [
        "whole milk",
        "rye bread",
    ]


def test_error_includes_file_name(tmp_path):
    (tmp_path / "two.csv").write_text("order,thing,price,date\n3,a,1,\n")
    with pytest.raises(UnreadableFileError, match=r"two.csv: item_column"):
        miner.read(DAY_ONE, tmp_path / "two.csv")


def test_appended_file_resolves_date_order():
    first = miner.read(b"order,item,date\n1,a,01/02/2026\n")
    with pytest.raises(MissingTimestampsError, match=r"keep_days.*date_order"):
        miner.append(first, b"order,item,date\n2,a,02/02/2026\n", keep_days=5)
    appended = miner.append(first, b"order,item,date\n2,a,13/02/2026\n")
    assert (appended.time_range["first"], appended.options["date_order"]) == (
        datetime(2026, 2, 1),
        "dmy",
    )
    assert (first.time_range, appended.notes) == (None, [])


def test_header_only_file_adds_nothing():
    first = miner.read(DAY_ONE)
    assert snapshot_dataset(
        miner.append(first, DAY_ONE.partition(b"\n")[0] + b"\n")
    ) == snapshot_dataset(first)


def build_priced_file(*rows):
    return ("order,item,price\n" + "".join(f"{row}\n" for row in rows)).encode()


def test_numeric_columns_ignore_decimal_mark():
    first = miner.read(b"order;item;price\n7;a;1,50\n7;b;2,50\n")
    columns = {"order": [8], "item": ["a"], "price": [1.125]}
    for file in (
        make_parquet(columns),
        pd.DataFrame(columns),
        make_workbook(s=[list(columns), [8, "a", 1.125]]),
    ):
        assert miner.append(first, file).total_value == Decimal("5.125")
    assert miner.read(pd.DataFrame(columns), decimal_mark="comma").total_value == Decimal("1.125")
    mixed = make_workbook(s=[list(columns), [8, "a", 1.125], [8, "b", "2,50"]])
    assert miner.read(mixed).total_value is None


def test_dataframe_number_format_is_independent_of_other_rows():
    frames = [pd.DataFrame({"order": [n, n], "item": [1.0, x]}) for n, x in ((1, 2.5), (2, 2.0))]
    assert miner.read(frames).labels.to_list() == ["1", "2", "2.5"]
    appended = miner.read(
        b"order,item,who\n1,a,7.0\n", pd.DataFrame({"order": [2], "item": ["a"], "who": [7.0]})
    )
    assert [len(miner.select(appended, where={"who": value})) for value in (7, 7.0)] == [2, 2]


def test_keyless_files_with_shared_date_give_warning():
    files = b"day,a\n2026-03-01,1\n", b"day,a\n2026-03-01,1\n2026-03-02,1\n"
    assert (
        miner.read(files, layout="one_hot", time_column="day").notes[0]["code"]
        == "overlapping_files"
    )


def test_note_keeps_example_and_accumulates_count():
    first = miner.read(b"March\n" + build_priced_file("1,tea,1", "1,jam,2", "2,tea,1", "2,oat,3"))
    second = miner.append(first, build_priced_file("3,tea,1", "3,jam,2"))
    third = miner.append(second, b"May\n" + build_priced_file("4,tea,1", "4,jam,2"))
    assert [dataset.notes[0]["detail"] for dataset in (second, third)] == [
        "1 row above the data was skipped (such as 'March').",
        "2 rows above the data were skipped (such as 'May').",
    ]


def test_partly_replaced_file_cannot_be_merged_again():
    first = build_priced_file("1,a,1", "2,a,1")
    second = build_priced_file("1,c,1", "3,c,1")
    appended = miner.append(
        miner.read(first, second, repeated_keys="merge"),
        build_priced_file("1,a,5"),
        repeated_keys="replace",
    )
    for file in (first, second):
        with pytest.raises(DuplicateKeysError, match="replaced since"):
            miner.append(appended, file, repeated_keys="merge")
    restored = miner.append(appended, first, repeated_keys="replace")
    assert miner.append(restored, first, repeated_keys="merge").total_value == 3


def test_date_in_key_is_compared_by_value():
    files = [f"member,date,item\n1,{date},a\n".encode() for date in ("21-07-2015", "2015-07-21")]
    with pytest.raises(DuplicateKeysError):
        miner.read(files, transaction_columns=["member", "date"])


def test_currency_and_date_order_are_checked_across_files():
    with pytest.raises(UnreadableFileError, match=r"in \$, but the earlier ones are in £"):
        miner.read(build_priced_file("1,a,£1"), build_priced_file("2,a,$1"))
    days = [
        f"order,item,date\n{n},a,{date}\n".encode()
        for n, date in enumerate(["01.03.26", "21.03.26", "03/22/2026", "x"])
    ]
    appended = miner.read(days[:2])
    assert appended.time_range["last"] == datetime(2026, 3, 21)
    appended = miner.append(appended, days[2], date_order="mdy")
    assert (appended.time_range["last"], appended.options["date_order"]) == (
        datetime(2026, 3, 22),
        "dmy",
    )
    assert miner.read(days[0] + b"7,a,02.03.26\n8,a,x\n", days[1]).attributes == []


def test_suggested_append_options_are_accepted():
    first = miner.read(b"order,item,zz\n1,a,1\n")
    returns = b"order,item,zz\n2,a,1\n2,b,-1\n"
    with pytest.raises(AmbiguousFileError) as exc_info:
        miner.append(first, returns)
    appended = [
        miner.append(first, returns, **reading["options"])
        for reading in exc_info.value.facts["readings"]
    ]
    assert list(map(format_baskets, appended)) == [["a", "a"], ["a", "a b"]]
    assert appended[0].options["quantity_column"] == "zz"
    without_columns = miner.append(
        miner.read(DAY_ONE), b"order,item\n3,a\n", ignore_columns=["price", "date"]
    )
    assert without_columns.to_polars().row(2) == (["a"], "3", None, 0, None)
