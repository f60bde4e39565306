"""Random baskets, written in every layout and format, are read back the same."""

import csv
import gzip
import io
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import miner
from miner.errors import AmbiguousFileError
from tests.ingest.test_formats import make_parquet, make_workbook, make_zip

WORDS = [
    "tea",
    "whole milk",
    "crème brûlée",
    "牛奶",
    "хлеб",
    "a,b",
    "c;d",
    "e|f",
    'say "hi"',
    "kid's",
    "NA",
    "007",
    "7.0",
    "=1+1",
    "#2",
    "%",
    "back\\slash",
]
generate_basket_lists = st.lists(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=6, unique=True), min_size=2, max_size=30
)
fewer_examples = settings(max_examples=max(settings.default.max_examples // 10, 1))


def build_layout_rows(layout, baskets):
    """Return the header, the rows, the expected baskets and the reading options for `layout`."""
    labels = sorted(set().union(*baskets))
    width = max(map(len, baskets)) + 1
    keyed_baskets = [(f"T{number}", basket) for number, basket in enumerate(baskets)]
    if layout == "baskets":
        rows = [[key, *basket, *[None] * (width - len(basket))] for key, basket in keyed_baskets]
        return (
            ["Transaction ID", *(f"Item {n + 1}" for n in range(width))],
            rows,
            baskets,
            {"layout": "baskets"},
        )
    if layout == "list in a cell":
        return (
            ["tid", "items"],
            [[key, json.dumps(basket)] for key, basket in keyed_baskets],
            baskets,
            {"layout": "baskets", "item_column": "items"},
        )
    if layout == "long":
        first_lines = [[key, "2", basket[0]] for key, basket in keyed_baskets]
        other_lines = [[key, "1,5", label] for key, basket in keyed_baskets for label in basket[1:]]
        random.Random(0).shuffle(other_lines)
        return (
            ["order_id", "Quantity", "Product"],
            first_lines + other_lines,
            baskets,
            {"layout": "long"},
        )
    if layout == "one_hot":
        rows = [
            [key, *("yes" if label in basket else "no" for label in labels)]
            for key, basket in keyed_baskets
        ]
        return ["tid", *labels], rows, baskets, {"layout": "one_hot"}
    expected = [[f"first={basket[0]}", f"last={basket[-1]}"] for basket in baskets]
    return (
        ["first", "last"],
        [[basket[0], basket[-1]] for basket in baskets],
        expected,
        {"layout": "table"},
    )


def encode_csv(names, rows, delimiter=",", line_end="\n", preamble="", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=line_end, **dialect).writerows(
        [names, *rows]
    )
    return (preamble + text.getvalue()).encode()


def build_objects(names, rows):
    return [dict(zip(names, row, strict=True)) for row in rows]


def encode_arff(names, rows):
    def quote_value(text):
        return "?" if text is None else "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

    attributes = "".join(f"@attribute {quote_value(name)} string\n" for name in names)
    return (
        f"@relation r\n{attributes}@data\n"
        + "\n".join(",".join(map(quote_value, row)) for row in rows)
    ).encode()


FORMATS = {
    "comma": encode_csv,
    "semicolon, BOM, CRLF": lambda *table: encode_csv(*table, ";", "\r\n", "\ufeff"),
    "tab, CR, title": lambda *table: encode_csv(*table, "\t", "\r", "Export\r\r"),
    "pipe, sep=, all quoted": lambda *table: encode_csv(
        *table, "|", preamble="sep=|\n", quoting=csv.QUOTE_ALL
    ),
    "gzip": lambda *table: gzip.compress(encode_csv(*table)),
    "zip": lambda *table: make_zip(data=encode_csv(*table)),
    "xlsx": lambda names, rows: make_workbook(sheet=[names, *rows]),
    "parquet": lambda names, rows: make_parquet(
        dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
    ),
    "json": lambda *table: json.dumps(build_objects(*table), indent=1).encode(),
    "json lines": lambda *table: "\n".join(map(json.dumps, build_objects(*table))).encode(),
    "arff": encode_arff,
}


def read_label_lists(content, **options):
    return miner.read(content, **options).decode_rows(slice(None))


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize("layout", ["baskets", "list in a cell", "long", "one_hot", "table"])
@fewer_examples
@given(generate_basket_lists)
def test_every_layout_round_trips_in_every_format(layout, format_name, baskets):
    names, rows, expected, options = build_layout_rows(layout, baskets)
    content = FORMATS[format_name](names, rows)
    expected = [sorted(basket) for basket in expected]
    try:
        assert read_label_lists(content, **({} if layout != "table" else options)) == expected
    except AmbiguousFileError as error:
        assert expected in [
            read_label_lists(content, **reading["options"]) for reading in error.facts["readings"]
        ]


@given(generate_basket_lists)
def test_ragged_formats_round_trip(baskets):
    expected = [sorted(basket) for basket in baskets]
    item_ids = {word: n for n, word in enumerate(WORDS)}
    names = "".join(f"@ITEM={item_id}={word}\n" for word, item_id in item_ids.items())
    lines = "".join(" ".join(str(item_ids[word]) for word in basket) + "\n" for basket in baskets)
    assert read_label_lists((names + lines).encode()) == expected
    assert read_label_lists(lines.encode(), layout="baskets") == [
        sorted(str(item_ids[word]) for word in basket) for basket in baskets
    ]
    assert read_label_lists(json.dumps(baskets).encode()) == expected
    assert read_label_lists(make_parquet({"items": baskets})) == expected
    assert (
        read_label_lists(encode_csv(baskets[0], baskets[1:]), layout="baskets", delimiter=",")
        == expected
    )
    attributes = "".join(f"@attribute {json.dumps(word)} {{t}}\n" for word in WORDS)
    sparse = "".join(
        "{" + ",".join(f"{n} t" for n in sorted(map(item_ids.get, basket))) + "}\n"
        for basket in baskets
    )
    assert (
        read_label_lists(f"@relation r\n{attributes}@data\n{sparse}".encode(), layout="one_hot")
        == expected
    )


FRAGMENTS = [
    *'",;\t|\n\n\n []{}:\\\r',
    "a",
    "b",
    "1",
    "0",
    "-2",
    "order",
    "item",
    "qty",
    "id",
    "yes",
    "é",
    "sep=",
    "@data\n",
    "@ITEM=",
    "@relation r\n@attribute a {t}\n",
]


@settings(max_examples=4 * settings.default.max_examples)
@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join),
    st.fixed_dictionaries(
        {},
        optional={
            "layout": st.sampled_from(["baskets", "long", "one_hot", "table"]),
            "header": st.booleans(),
            "skip_rows": st.integers(0, 3),
            "delimiter": st.sampled_from(", "),
            "item_column": st.sampled_from(["1", "2"]),
            "transaction_columns": st.just(["1"]),
        },
    ),
)
def test_arbitrary_text_is_read_or_raises_miner_error(text, options):
    try:
        transactions = miner.read(text.encode(), **options)
    except miner.MinerError as error:
        assert error.detail
    else:
        assert transactions.item_counts.all()
        assert all(label == label.strip() != "" for label in transactions.labels)


VOCABULARIES = {
    "words": ["tea", "whole milk", "bread", "eggs", "jam", "rice", "soap", "ham", "salt", "7up"],
    "letters": list("abcdefnxyt"),
    "numbers": [str(number) for number in range(12)],
    "numbered": [f"item{number}" for number in range(1, 9)],
    "codes": [f"I{number}" for number in range(1, 6)],
    "many": [f"sku-{number}" for number in range(3000)],
}


@pytest.mark.parametrize("delimiter", ", ")
@pytest.mark.parametrize("vocabulary_name", VOCABULARIES)
def test_small_basket_file_is_never_misread(vocabulary_name, delimiter):
    """In small files, random rows can resemble headers, and random columns can resemble ids."""
    generator = random.Random(0)
    labels = [label for label in VOCABULARIES[vocabulary_name] if delimiter not in label]
    rejected_count = 0
    for _ in range(settings.default.max_examples):
        rows = generator.choice([2, 3, 5, 9, 30])
        width = generator.randint(2, 5)
        min_length = generator.choice([1, width])
        baskets = [
            generator.sample(labels, generator.randint(2 if row == 0 else min_length, width))
            for row in range(rows)
        ]
        baskets = list(map(sorted, baskets)) if generator.random() < 0.5 else baskets
        content = "\n".join(map(delimiter.join, baskets)).encode()
        try:
            assert read_label_lists(content) == list(map(sorted, baskets)), content
        except AmbiguousFileError:
            rejected_count += 1
            assert read_label_lists(content, layout="baskets") == list(map(sorted, baskets)), (
                content
            )
    assert rejected_count < settings.default.max_examples / 10
