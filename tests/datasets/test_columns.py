"""Attribute columns and line values."""

import csv
import gzip
from decimal import Decimal

import pytest

import miner
from miner.errors import UnreadableFileError
from tests.conftest import get_public_data_path


def build_priced_file(*prices, name="Price", delimiter="\t"):
    rows = [["order", "item", name], *([str(n), "a", price] for n, price in enumerate(prices))]
    return "".join(delimiter.join(row) + "\n" for row in rows).encode()


def read_attribute_counts(file, **options):
    return {
        attribute["name"]: {value["value"]: value["count"] for value in attribute["commonest"]}
        for attribute in miner.read(file, **options).attributes
    }


def test_attribute_has_one_value_per_transaction():
    file = b"order,item,land,line,empty\n1,,FR,1,\n2,a, ES ,1,\n1,a,,2,\n2,b,ES,2,\n3,a,,1,\n"
    assert read_attribute_counts(file) == {"land": {"ES": 1, "FR": 1}}
    assert read_attribute_counts(file, ignore_columns=["land"]) == {}


@pytest.mark.parametrize(("mixed_count", "expected"), [(10, {"land": {"FR": 200}}), (11, {})])
def test_attribute_may_have_several_values_in_five_percent_of_transactions(mixed_count, expected):
    rows = [f"{n},a,FR\n" for n in range(200)] + [f"{n},b,ES\n" for n in range(mixed_count)]
    assert read_attribute_counts(("order,item,land\n" + "".join(rows)).encode()) == expected


def test_column_that_varies_by_line_is_dropped(monkeypatch):
    monkeypatch.setattr("miner.ingest.formats.text._CHUNK_CHARACTERS", 30_000)
    monkeypatch.setattr("miner.ingest.formats.text._CHUNKS_PER_BLOCK", 1)
    rows = "".join(f"{n // 2},a{n % 2},{n},{n // 2 % 3}\n" for n in range(9000))
    dataset = miner.read(f"order,item,line,till\n{rows}".encode())
    assert (list(dataset.metadata.columns), dataset.metadata.varying_columns) == (
        ["till"],
        ["line"],
    )
    assert dataset.to_polars()["till"].to_list() == list("012") * 1500


def test_attributes_are_read_in_other_layouts():
    assert read_attribute_counts(
        b"a,b,shop\n1,0,x\n0,0,x\n", layout="one_hot", ignore_columns=["shop"]
    ) == {"shop": {"x": 2}}
    assert read_attribute_counts(b'{"shop": "x", "items": ["a"], "more": {"b": 1}}') == {
        "shop": {"x": 1}
    }
    keys = {"transaction_columns": ["store", "receipt"]}
    assert read_attribute_counts(b"store,receipt,item\nx,1,a\ny,1,a\n", **keys)["store"] == {
        "x": 1,
        "y": 1,
    }


@pytest.mark.parametrize(
    ("prices", "total"),
    [
        (["0.1", "0.2"], "0.3"),
        (["2,50", "1.000"], "1002.5"),
        (["£1,234.50", "£ 1,000"], "2234.5"),
        (["1 234,50 €", "-0,5 €", "3,- €"], "1237"),
        (["CHF 1'234.50", "(4.50)", "2-"], "1228"),
        (["$-2", "-$3", "", "NA"], "-5"),
        (["2.5499999999999998", "1e-3"], "2.551"),
        (["1.125"], "1.125"),
        (["12,34,567.00"], "1234567"),
        (["4000000000000000.01", "0.01"], "4000000000000000.02"),
    ],
)
def test_price_formats_are_parsed(prices, total):
    dataset = miner.read(build_priced_file(*prices))
    assert dataset.total_value == Decimal(total)
    assert miner.read(build_priced_file(*prices), **dataset.options).total_value == Decimal(total)


@pytest.mark.parametrize(
    ("prices", "cause"),
    [
        (
            ["1.5", "2.25", "2,5"],
            "Row 4 has '2,5' in 'Price', but the column's decimal mark is the point",
        ),
        (["1", "free"], "Row 3 has 'free' in 'Price', which is not a number"),
        (["1", "2k"], "Row 3 has '2k'"),
        (["£1", "$1"], "but other cells are in"),
        (["1,500"], "Row 2 has '1,500'.*decimal_mark"),
        (["15.000"], "decimal_mark"),
        (["1e30"], "too large"),
    ],
)
def test_invalid_price_raises_only_with_explicit_price_column(prices, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        miner.read(build_priced_file(*prices), price_column="price")
    dataset = miner.read(build_priced_file(*prices))
    assert (dataset.total_value, "price_column" in dataset.options) == (None, False)
    assert dataset.notes[-1]["code"] == "values_not_known"


def test_decimal_mark_option_is_applied():
    totals = [
        miner.read(build_priced_file("1,500"), decimal_mark=decimal_mark).total_value
        for decimal_mark in ",."
    ]
    assert totals == [Decimal("1.5"), 1500]


def test_line_value_is_quantity_times_price():
    file = b"order;item;Menge;Preis;Summe\n1;a;2;1,10;9\n1;b;0,5;3;9\n1;a;;1,10;9\n2;a;-1;1,10;9\n"
    dataset = miner.read(file, net_returns=False)
    assert (dataset.details.values.amounts.tolist(), dataset.total_value) == (
        [330, 150],
        Decimal("4.8"),
    )
    assert miner.read(file, quantity_column="Menge", value_column="Summe").total_value == 18
    assert miner.read(file.rpartition(b"2;a")[0]).total_value == Decimal("4.8")


@pytest.mark.parametrize("names", ["amount,price", "price a,price b"])
def test_ambiguous_price_columns_give_no_values_if_the_baskets_are_specified(names):
    dataset = miner.read(f"order,item,{names}\n1,a,2,3\n".encode(), item_column="item")
    assert (dataset.total_value, dataset.notes[-1]["code"]) == (None, "values_not_known")


def test_decimals_are_rounded_to_avoid_overflow():
    dataset = miner.read(build_priced_file("0.123456789", "100000000000"))
    assert (dataset.total_value, dataset.notes[0]["code"]) == (
        Decimal("100000000000.1234568"),
        "rounded_values",
    )


def test_online_retail_total_matches_decimal_sum():
    path = get_public_data_path("files/online_retail_full.csv.gz")
    with gzip.open(path, "rt", newline="") as file:
        lines = [(int(row["Quantity"]), row["UnitPrice"]) for row in csv.DictReader(file)]
    dataset = miner.read(path, item_column="StockCode")
    assert dataset.total_value == sum(quantity * Decimal(price) for quantity, price in lines)
    assert round(dataset.total_value) == 9_747_748
    is_cancelled_item = dataset.items == dataset.labels.index_of("23843")
    assert dataset.details.values.amounts[is_cancelled_item].tolist() == [0]
    assert [attribute["name"] for attribute in dataset.attributes][:2] == ["CustomerID", "Country"]
