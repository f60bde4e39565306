"""Exports are safe and lossless in spreadsheets and other readers, for any labels."""

import csv
import io
import re
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import openpyxl
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import miner
from miner.results.export import formats
from tests.engine.test_exports import export_to_bytes

csv_labels = st.lists(
    st.text("a=+-@';,|\t\r\n \"\\", min_size=1, max_size=6), min_size=2, max_size=2
)
xlsx_fragments = st.sampled_from(["_", "_x1000", "_x005F", "x0041", "\x07", "<", "&lt;", "a"])


@pytest.fixture(scope="module")
def itemset_table():
    """The rows `a`, `b` and `a|b`, whose labels and names a test replaces."""
    return miner.mine([["a", "b"]], min_count=1).table


def format_csv_exports(table, labels):
    """Return the CSV of a result with names, and that of recommendations."""
    named_table = replace(table, labels=pl.Series(labels), names=pl.Series(labels[::-1]))
    frame = pl.DataFrame({"item": labels, "score": 1.0, "name": labels, "antecedent": [labels] * 2})
    contents = (
        export_to_bytes(named_table, "csv"),
        formats.export_frame(frame, formats.ExportOptions()),
    )
    return [content.decode() for content in contents]


def decode_csv_labels(cell):
    """Undo the escapes as docs/api.md describes them."""
    parts = re.findall(r"(?s)(?:\\.|[^|\\])+", cell)
    unescaped = (re.sub(r"\\(.)", r"\1", part) for part in parts)
    return [re.sub(r"""((?:^|[;|\t\r\n])[\s"]*)'""", r"\1", part) for part in unescaped]


@given(csv_labels)
@example(["a;=2+2", 'b;"=2+2"'])
@example(["a\t@x", "b\n-1;\t+2"])
def test_no_separator_starts_a_formula(itemset_table, labels):
    for text in format_csv_exports(itemset_table, labels):
        cells = [cell for row in csv.reader(io.StringIO(text, newline="")) for cell in row]
        # A reader with another separator may ignore every quote.
        for separator in ";\t|":
            cells += re.split(f"[{separator}\r\n]", text)
        assert [cell for cell in cells if re.match(r'[\s"]*[=+\-@]', cell)] == []


@given(csv_labels)
@example(["'\t=a", "\t'=a"])
def test_csv_labels_decode_to_the_originals(itemset_table, labels):
    result_text, recommendation_text = format_csv_exports(itemset_table, labels)
    *_, row = csv.DictReader(io.StringIO(result_text, newline=""))
    assert decode_csv_labels(row["items"]) == labels
    assert decode_csv_labels(row["names"]) == labels[::-1]
    row, _ = csv.DictReader(io.StringIO(recommendation_text, newline=""))
    assert decode_csv_labels(row["antecedent"]) == labels


def test_cells_with_other_separators_are_quoted(itemset_table):
    table = replace(itemset_table, labels=pl.Series(["a;=2+2", "b\tc -5, -2"]))
    assert export_to_bytes(table[:2], "csv").splitlines()[1:] == [
        b'"a;\'=2+2",1,1.0',
        b'"b\tc -5, -2",1,1.0',
    ]


def test_xlsx_preserves_text_that_only_resembles_an_escape(itemset_table):
    labels = ["pack_x1000", "box_xBEEF5_"]
    content = export_to_bytes(replace(itemset_table, labels=pl.Series(labels))[:2], "xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert [cell.value for cell in sheet["A"]] == ["Items", *labels]


@given(st.lists(xlsx_fragments, min_size=1, max_size=6).map("".join))
@example("_x0041_x0042_x0043_")
@example("pack_x1000\x07")
def test_xlsx_escapes_decode_to_the_label(itemset_table, label):
    content = export_to_bytes(replace(itemset_table, labels=pl.Series([label, "b"]))[:1], "xlsx")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        sheet = ElementTree.fromstring(archive.read("xl/worksheets/sheet1.xml"))
    text = sheet.findall(".//{*}t")[-1].text
    assert re.sub("_x([0-9A-Fa-f]{4})_", lambda match: chr(int(match[1], 16)), text) == label


@pytest.mark.parametrize("label", ["a", "\x07" * 900], ids=["markup", "escapes"])
def test_a_sheet_has_zip64_only_near_the_zip_limit(monkeypatch, label):
    table = miner.mine([[f"{label}{index}" for index in range(8)]], min_count=1).table
    with zipfile.ZipFile(io.BytesIO(export_to_bytes(table, "xlsx"))) as archive:
        member = archive.getinfo("xl/worksheets/sheet1.xml")
        expected = archive.read(member)
    assert member.extract_version < zipfile.ZIP64_VERSION

    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", len(expected) - 1)
    with zipfile.ZipFile(io.BytesIO(export_to_bytes(table, "xlsx"))) as archive:
        assert archive.read(member.filename) == expected


def test_parquet_is_compressed_with_snappy(itemset_table):
    frame = pl.DataFrame({"count": [1]})
    for content in (
        export_to_bytes(itemset_table, "parquet"),
        formats.export_frame(frame, formats.ExportOptions(format="parquet")),
    ):
        # In the footer's Thrift, a column's path is followed by its codec, where Snappy is 1.
        assert b"\x18\x05count\x15\x02" in content
