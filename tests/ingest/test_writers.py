"""Files as spreadsheets, databases, R, Weka and SPMF write them."""

import io
import json
import zipfile
from pathlib import Path

import pytest
import xlsxwriter

import miner
from miner.errors import UnreadableFileError
from tests.ingest.conftest import read_baskets, read_note_counts
from tests.ingest.test_formats import make_parquet, make_workbook, make_zip

FILES = Path(__file__).with_name("files")
LONG = [["order", "item"], [1, "tea"], [1, "jam"], [2, "tea"]]
EXPECTED = ["jam tea", "tea"]
ITEMS = ["tea", "jam", "tea"]


def build_workbook(write_cells):
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed) as book:
        write_cells(book, book.add_worksheet())
    return packed.getvalue()


@pytest.mark.parametrize("name", ["orders.xls", "uuid_keys.parquet", "fixed_offset.parquet"])
def test_fixture_files_from_other_writers_are_read(name):
    assert read_baskets((FILES / name).read_bytes()) == EXPECTED


@pytest.mark.parametrize(
    "options", [{}, {"skip_rows": 2}, {"transaction_columns": ["2"], "item_column": "3"}]
)
def test_worksheet_positions_include_leading_blanks(options):
    content = make_workbook(
        sheet={row_index + 2: [None, *row] for row_index, row in enumerate(LONG)}
    )
    assert read_baskets(content, **options) == EXPECTED


@pytest.mark.parametrize("lines", [["tea,jam", "tea"], ["order;item", "1;tea", "1;jam", "2;tea"]])
def test_csv_pasted_into_one_column_is_split(lines):
    more_lines = ["jam,oat", "oat,tea"] if "," in lines[0] else ["3;jam", "3;oat", "4;oat", "4;tea"]
    content = make_workbook(sheet=[[line] for line in lines + more_lines])
    assert read_baskets(content) == [*EXPECTED, "jam oat", "oat tea"]


@pytest.mark.parametrize("error", ["#N/A", "#SPILL!", "#CALC!"])
def test_error_cell_is_empty(error):
    def write_cells(_, sheet):
        for row_index, row in enumerate([*LONG, [2]]):
            sheet.write_row(row_index, 0, row)
        sheet.write_formula(4, 1, "=X1", None, "#N/A")

    content = build_workbook(write_cells)
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        parts = {name: book.read(name).replace(b"#N/A", error.encode()) for name in book.namelist()}
    assert read_baskets(make_zip(**parts)) == EXPECTED


def test_zero_padded_number_format_is_applied():
    def write_cells(book, sheet):
        sheet.write_row(0, 0, ["order", "sku"])
        sheet.write_column(1, 0, [1, 1, 2])
        sheet.write_column(1, 1, [123, 45678, 123], book.add_format({"num_format": "00000;@"}))

    assert read_baskets(build_workbook(write_cells)) == ["00123 45678", "00123"]


@pytest.mark.parametrize(
    "keys",
    [
        [b"\xff\x00", b"\xff\x00", b"\xfe\x00"],
        [{"till": 1, "n": 7}, {"till": 1, "n": 7}, {"till": 2, "n": 7}],
    ],
    ids=["binary", "nested"],
)
def test_binary_and_nested_parquet_keys_group_rows(keys):
    assert read_baskets(make_parquet({"order_id": keys, "item": ITEMS})) == EXPECTED


def test_nested_json_keys_group_rows():
    rows = [
        {"order_id": {"$oid": key}, "item": item} for key, item in zip("aab", ITEMS, strict=True)
    ]
    assert read_baskets(json.dumps(rows)) == EXPECTED


def test_parquet_with_a_fixed_offset_keeps_its_local_time():
    content = FILES / "fixed_offset.parquet"  # The first order is at 20:00 UTC on 1 March.
    assert miner.mine(content, min_count=1, since="2026-03-02").transaction_count == 2


def build_arff(rows, *attributes):
    return (
        "@relation r\n"
        + "".join(f"@attribute {attribute}\n" for attribute in attributes)
        + "@data\n"
        + rows
    )


@pytest.mark.parametrize(
    "rows",
    [
        "S,red % first\nS,red\nM,blue\n",
        "S\tred\nS\tred\nM\tblue\n",
        "S,red\n{}\n{0 M, 1 blue}\n",
        "S,red,{2}\nM,blue\n",
        "{0 S, 1 red}, {2}\nM,blue\n",
    ],
)
def test_arff_row_variants_are_read(rows):
    content = build_arff(rows, "size {S,M}", "tint {red,blue}")
    assert read_baskets(content) == ["size=S tint=red", "size=S tint=red", "size=M tint=blue"]


def test_arff_in_long_layout_is_read():
    content = build_arff("1,tea\n1,jam\n2,tea\n", "order numeric", "item {tea,jam}")
    assert read_baskets(content) == EXPECTED


def test_one_hot_arff_can_be_read_as_table():
    content = build_arff("1,0\n1,1\n", "tea {0,1}", "jam {0,1}")
    assert read_baskets(content) == ["tea", "jam tea"]
    assert read_baskets(content, layout="table") == ["jam=0 tea=1", "jam=1 tea=1"]


@pytest.mark.parametrize("names", ["", "@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=-1=|\n"])
def test_spmf_sequences_are_rejected(names):
    with pytest.raises(UnreadableFileError, match="sequence"):
        read_baskets(names + "1 -1 2 3 -1 -2\n2 -1 1 -1 -2\n")


def test_na_among_numbers_is_missing():
    content = "income,job\n10,cook\nNA,NA\n30,cook\n"
    assert read_baskets(content, layout="table") == ["income=10 job=cook", "", "income=30 job=cook"]
    assert read_note_counts(content, layout="table")["missing_values"] == 2


def test_na_is_missing_where_r_leaves_it_unquoted():
    content = '"","job","tint"\n"1","cook","red"\n"2",NA,"red"\n"3","cook","blue"\n'
    assert read_baskets(content, layout="table") == [
        "job=cook tint=red",
        "tint=red",
        "job=cook tint=blue",
    ]


def test_na_among_codes_is_a_code():
    content = "country,income\nDE,10\nNA,NA\nFR,30\n"
    assert read_baskets(content, layout="table")[1] == "country=NA"


def test_mixed_decimal_marks_are_rejected():
    values = [f"{n}.{part}" for n in range(1, 8) for part in (5, 25)]
    content = "weight;kind\n" + "".join(f"{value};a\n" for value in [*values, "2,5"])
    with pytest.raises(UnreadableFileError, match="'weight' has '2,5'"):
        read_baskets(content, layout="table")


def build_weight_table(first="1.5", extra_rows=""):
    return f"kind,weight\n{extra_rows}a,{first}\n" + "".join(f"a,{n}.25\n" for n in range(2, 20))


@pytest.mark.parametrize(
    "content",
    [
        build_weight_table("１.５"),
        build_weight_table(extra_rows=",-\n"),
        f"```csv\n{build_weight_table()}```\n",
    ],
)
def test_full_width_digits_units_and_code_fences_are_tolerated(content):
    assert read_baskets(content, layout="table") == read_baskets(
        build_weight_table(), layout="table"
    )


def test_excel_error_value_in_csv_is_missing():
    assert read_baskets(build_weight_table("#DIV/0!"), layout="table")[:2] == [
        "kind=a",
        "kind=a weight=2.25 to 5.25",
    ]


def test_one_hot_values_may_have_exponents():
    content = "tea,jam,oat\n" + "1,0,0\n0,1,0\n1,0,1\n".replace("0", "0.0e+00")
    assert read_baskets(content) == ["tea", "jam", "oat tea"]


def test_ods_error_cell_is_empty():
    def format_cell(value):
        type_attribute = ' calcext:value-type="error"' if value == "#N/A" else ""
        text = f"<text:p>{value}</text:p>"
        start_tag = f'<table:table-cell office:value-type="string"{type_attribute}>'
        return f"{start_tag}{text}</table:table-cell>"

    rows = (
        f"<table:table-row>{''.join(map(format_cell, row))}</table:table-row>"
        for row in [*LONG, [2, "#N/A"]]
    )
    content = (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="a">'
        f"{''.join(rows)}</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": content,
    }
    assert read_baskets(make_zip(**parts)) == EXPECTED
