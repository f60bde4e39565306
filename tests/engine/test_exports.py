"""Exported files, parsed as other tools would parse them."""

import csv
import io
import json
import re
from xml.etree import ElementTree

import polars as pl
import pytest

import miner
from miner.errors import InvalidParametersError
from miner.results.export import formats
from tests.conftest import parse_transactions

SPECIAL_LABELS = [
    "=1+1",
    "+x",
    "@home",
    "-5",
    "'quoted",
    "a|b",
    "back\\",
    'say "hi", <b>&',
    "two\nlines",
    "crème 牛奶",
    "#SUP:",
]


def export_to_bytes(table, format_name):
    return b"".join(
        formats.export_tables(
            format_name,
            lambda: (table[start : start + 3] for start in range(0, max(len(table), 1), 3)),
            formats.ExportMetadata(1),
        )
    )


@pytest.fixture(scope="module")
def special_result():
    return miner.mine(
        miner.Transactions.from_baskets([SPECIAL_LABELS, ["plain"]]),
        min_count=1,
        max_size=2,
        min_confidence=0,
    )


def test_ordinary_labels_are_unchanged():
    result = miner.mine(parse_transactions("a b / a"), min_count=1, min_confidence=1)
    assert (
        export_to_bytes(result.table, "csv")
        == b"items,count,support\na,2,1.0\nb,1,0.5\na|b,1,0.5\n"
    )
    assert export_to_bytes(result.table, "fimi") == b"a (2)\nb (1)\na b (1)\n"
    assert export_to_bytes(result.table, "spmf") == b"a #SUP: 2\nb #SUP: 1\na b #SUP: 1\n"
    assert export_to_bytes(result.rules.table, "spmf") == b"b ==> a #SUP: 1 #CONF: 1.0\n"


def test_csv_cells_are_not_formulas_and_decode_to_their_labels(special_result):
    cells = [
        row["items"]
        for row in csv.DictReader(
            io.StringIO(export_to_bytes(special_result.table, "csv").decode())
        )
    ]
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
    parts = [re.findall(r"(?:\\.|[^|\\])+", cell) for cell in cells]
    labels = [[re.sub(r"\\(.)", r"\1", part.removeprefix("'")) for part in cell] for cell in parts]
    assert labels == special_result.to_polars()["items"].to_list()


def test_fimi_lines_decode_to_their_labels(special_result):
    lines = [
        re.findall(r'"(?:\\.|[^"\\])*"|\S+', line)[:-1]
        for line in export_to_bytes(special_result.table, "fimi").decode().splitlines()
    ]
    labels = [[json.loads(token) if token[0] == '"' else token for token in line] for line in lines]
    assert labels == special_result.to_polars()["items"].to_list()


def test_json_and_parquet_preserve_labels(special_result):
    for table in (special_result.table, special_result.rules.table):
        assert pl.read_parquet(export_to_bytes(table, "parquet")).to_dicts() == table.to_rows()
        lines = [
            json.loads(line, parse_constant=pytest.fail)
            for line in export_to_bytes(table, "jsonl").splitlines()
        ]
        assert lines == [
            row | ({"conviction": None} if "conviction" in row else {}) for row in table.to_rows()
        ]


def test_pmml_contains_the_rules(special_result):
    model = ElementTree.fromstring(export_to_bytes(special_result.rules.table, "pmml")).find(
        "{*}AssociationModel"
    )
    items = {item.get("id"): item.get("value") for item in model.findall("{*}Item")}
    itemsets = {
        itemset.get("id"): [items[ref.get("itemRef")] for ref in itemset]
        for itemset in model.findall("{*}Itemset")
    }
    rules = [
        (
            itemsets[rule.get("antecedent")],
            itemsets[rule.get("consequent")],
            float(rule.get("lift")),
        )
        for rule in model.findall("{*}AssociationRule")
    ]
    assert (
        rules == special_result.rules.to_polars().select("antecedent", "consequent", "lift").rows()
    )
    assert [
        int(model.get(f"numberOf{element_name}")) for element_name in ("Items", "Itemsets", "Rules")
    ] == [
        len(items),
        len(itemsets),
        len(rules),
    ]


def test_an_empty_result_is_still_a_valid_file():
    table = miner.mine(parse_transactions("a / b"), min_count=2).table
    assert export_to_bytes(table, "csv") == b"items,count,support\n"
    assert export_to_bytes(table, "jsonl") == export_to_bytes(table, "fimi") == b""
    assert pl.read_parquet(export_to_bytes(table, "parquet")).shape == (0, 3)
    assert ElementTree.fromstring(export_to_bytes(table, "pmml")).get("version") == "4.4"


def test_format_rejects_content_that_it_cannot_represent(special_result):
    with pytest.raises(InvalidParametersError, match="cannot represent rules"):
        formats.check_format("fimi", special_result.rules.table)
    with pytest.raises(InvalidParametersError, match="control character"):
        formats.check_format(
            "pmml", miner.mine(miner.Transactions.from_baskets([["a\x07b"]] * 2)).table
        )
