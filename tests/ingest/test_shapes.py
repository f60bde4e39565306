"""Transposed, nested and annotated JSON, Parquet, SPMF and ARFF, as other programs write them."""

import io
import json
import random
import zipfile
from datetime import time

import pandas as pd
import polars as pl
import pytest

import miner
from miner.errors import AmbiguousFileError, UnreadableFileError
from tests.ingest.conftest import read_baskets
from tests.ingest.test_validation import BASKETS, EXPECTED, LABELS

SAMPLE_BASKETS = BASKETS[:40]
EXPECTED_BASKETS = EXPECTED[:40]
LINES = [[1000 + n, item] for n, basket in enumerate(SAMPLE_BASKETS) for item in basket]
LONG = pd.DataFrame(LINES, columns=["order", "item"])
ONE_HOT_ROWS = [[int(item in basket) for item in LABELS] for basket in SAMPLE_BASKETS]
CARTS = [{"id": n, "cart": {"items": basket}} for n, basket in enumerate(SAMPLE_BASKETS)]
ORDERS = [
    {"order_id": n, "items": [{"name": item, "qty": 1} for item in basket]}
    for n, basket in enumerate(SAMPLE_BASKETS)
]


def encode_parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


SHAPES = [
    *(LONG.to_json(orient=orient) for orient in ("columns", "split", "values", "index")),
    pd.DataFrame(ONE_HOT_ROWS, columns=LABELS).to_json(),
    pd.DataFrame({"id": range(40), "items": SAMPLE_BASKETS}).to_json(),
    json.dumps(LONG.to_dict("list")),
    json.dumps([["Order", "Product"], *LINES]),
    json.dumps([LABELS, *ONE_HOT_ROWS]),
    json.dumps([[f"T{n}", *basket] for n, basket in enumerate(SAMPLE_BASKETS)]),
    json.dumps(list(map(",".join, SAMPLE_BASKETS))),
    json.dumps(CARTS),
    json.dumps({"data": {"orders": ORDERS}}),
    json.dumps([{"items": order["items"]} for order in ORDERS]),
    encode_parquet(pl.DataFrame(CARTS)),
    encode_parquet(pl.DataFrame(ORDERS)),
    encode_parquet(
        pl.DataFrame(
            [[*basket, None, None][:4] for basket in SAMPLE_BASKETS], list("0123"), orient="row"
        )
    ),
    encode_parquet(
        pl.DataFrame({"order": [time(9, 0, 0, n) for n, _ in LINES], "item": [*LONG["item"]]})
    ),
]


@pytest.mark.parametrize("index", range(len(SHAPES)))
def test_every_shape_gives_same_baskets(index):
    assert read_baskets(SHAPES[index]) == EXPECTED_BASKETS


def test_object_keyed_by_customer_is_read_as_baskets():
    assert read_baskets('{"ann": ["tea", "jam"], "bob": ["tea", "oil"]}') == ["jam tea", "oil tea"]


@pytest.mark.parametrize(
    "content",
    [
        "1 -1 2 -2\n3 -2\n",
        "1[2] -1 2[4] -1 -2 SUtility:6\n3[1] -1 -2 SUtility:1\n",
        "1 -1 2 -1\n3 -1\n",
    ],
)
def test_spmf_sequences_require_explicit_layout(content):
    with pytest.raises(AmbiguousFileError, match="sequences"):
        read_baskets(content)
    assert read_baskets(content, layout="baskets") == ["1 2", "3"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("@ITEM=1=a\n@ITEM=2=b\n1 2|7\n2|8\n", ["a b", "b"]),
        ("1 2\n2\n@ITEM=1=a\n@ITEM=2=b\n", ["a b", "b"]),
        ("@relation r\n@attribute c {red,blue}\n@data\nred% first\nblue\n", ["c=red", "c=blue"]),
        ("@relation r\n@attribute c {5%,9%}\n@data\n5%\n9% % last\n", ["c=5%", "c=9%"]),
        ("a,b\nb,a\n\t# note\na,b\n", ["a b"] * 3),
    ],
)
def test_item_names_and_comments_are_handled(content, expected):
    layout = "table" if content.startswith("@relation") else "baskets"
    assert (
        read_baskets(content, layout=layout, delimiter="," if "\t" in content else None) == expected
    )


def test_unclosed_quote_in_comment_is_rejected():
    with pytest.raises(UnreadableFileError, match="Row 3 is a comment with an open quote"):
        read_baskets('a,b\nb,a\n# see,"notes\na,b\n# and 12"\na,b\nb,a\n')


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_zip_with_flipped_bit_is_read_or_rejected(method):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.writestr("baskets.csv", "\n".join(map(",".join, SAMPLE_BASKETS)))
    rejected_count = 0
    for index in range(4, len(file.getvalue()), 2):
        content = bytearray(file.getvalue())
        content[index] ^= 1 << random.Random(index).randrange(8)
        try:
            assert read_baskets(bytes(content)) == EXPECTED_BASKETS
        except UnreadableFileError:
            rejected_count += 1
    assert rejected_count > 20


def test_row_of_50000_distinct_items_is_read():
    row = ",".join(f"i{number}" for number in range(50_000)).encode()
    assert miner.read(row, layout="baskets").item_count == 50_000
