"""Each file format's variants, corrupt files, and size limits."""

import gzip
import io
import subprocess
import sys
import zipfile
import zlib

import inflate64
import polars as pl
import pytest
import xlsxwriter

from miner.errors import (
    AmbiguousFileError,
    FileTooLargeError,
    InvalidParametersError,
    UnreadableFileError,
)
from miner.ingest.deflate64 import DEFLATE64
from tests.ingest.conftest import read_baskets, read_note_counts

ARFF = (
    "% made up\n@RELATION shop\n@attribute 'hot tea' {t}\n@ATTRIBUTE jam {no, yes}\n@attribute "
    "bag {small,'very big'}\n@data\n"
)


def make_zip(**files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def make_workbook(**sheets):
    packed = io.BytesIO()
    with xlsxwriter.Workbook(
        packed, {"strings_to_formulas": False, "strings_to_urls": False}
    ) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row_index, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(row_index, 0, row)
    return packed.getvalue()


def make_parquet(frame):
    packed = io.BytesIO()
    pl.DataFrame(frame).write_parquet(packed)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('[[1,"a"],["1","a"],[],[7.0,7,true,null]]', ["1 a", "1 a", "", "7 7.0 true"]),
        ('["a","b"]\n\n["b"]\n', ["a b", "b"]),
        ('{"t1": ["a"], "t2": ["a", "b"]}', ["a", "a b"]),
        ('{"version": 1, "baskets": [["a"], ["b"]]}', ["a", "b"]),
        ('{"id": 1, "items": ["a", 2], "meta": {"x": 1}}\n{"id": 2, "items": []}', ["2 a", ""]),
        ('[{"order": 1, "item": "a"}, {"item": "b", "order": 1}]', ["a b"]),
        ('[{"a": true, "b": false}, {"b": true}]', ["a", "b"]),
        (
            "@CONVERTED_FROM_TEXT\n@ITEM=1=green tea\n@ITEM=2=a=b\n# note\n1 2\n2 3\n",
            ["a=b green tea", "3 a=b"],
        ),
        (
            ARFF + "t,yes,'very big'\n% note\n?, no ,small\n",
            ["bag=very big hot tea=t jam=yes", "bag=small jam=no"],
        ),
        (
            ARFF + "{0 t, 2 'very big'}\n{1 yes}\n{}\n",
            ["bag=very big hot tea=t", "bag=small jam=yes", "bag=small"],
        ),
        (
            (
                "@relation r\n@attribute a numeric\n@attribute b numeric\n@data\n{0 2}\n{}\n{1 "
                "1}\n{0 1}"
            ),
            ["a", "", "b", "a"],
        ),
        (make_zip(**{"x/data.csv": "a,b\n", "__MACOSX/x/._data.csv": "junk"}), ["a b"]),
        (gzip.compress(b"a,b\n") + gzip.compress(b"b\n"), ["a b", "b"]),
        (
            make_workbook(one=[["Report"], [], ["Order", "Item"], [1, 7], [1, "007"]], empty=[]),
            ["007 7"],
        ),
        (make_parquet({"order": [1, 1, 2], "sku": [10, 11, 10]}), ["10 11", "10"]),
        (make_parquet({"id": [1, 2, 3], "items": [["a", "b,c"], [], ["a"]]}), ["a b,c", "", "a"]),
        (pl.DataFrame({"a": [True, False], "b": [1.0, float("nan")]}), ["a b", ""]),
        ("PAR1,x\nx\n", ["PAR1 x", "x"]),
        ("[promo] tea,jam\njam\n", ["[promo] tea jam", "jam"]),
    ],
)
def test_format_variants_are_read(content, expected):
    assert read_baskets(content) == expected


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_non_utf8_encoding_must_be_explicit(encoding):
    content = "thé,crème\nthé\n".encode(encoding)
    with pytest.raises(UnreadableFileError, match=rf"at byte \d+.*{encoding}"):
        read_baskets(content)
    assert read_baskets(content, encoding=encoding) == ["crème thé", "thé"]


def test_isolated_nul_is_dropped_with_warning():
    assert read_note_counts("a,b\n" * 100 + "\0a\n") == {"control_characters": 1}


def test_several_worksheets_require_sheet_option():
    content = make_workbook(May=[["a", "b"]], June=[["c"]])
    with pytest.raises(AmbiguousFileError, match=r"May.*June"):
        read_baskets(content)
    assert read_baskets(content, sheet="june") == ["c"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b",,\n,,\n", "empty"),
        (b"[]", "empty"),
        (b"\x00\x01\x02" * 20, "binary"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "binary"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "corrupt or encrypted"),
        ('a,b\nc,"d\ne,f\n', "line 2 has a quote"),
        ('a,b\n"c,d\ne\n"f",g\n', "line 2 has a quote"),
        (gzip.compress(b"a,b\n" * 1000)[:-12], "truncated"),
        (make_zip(a="a,b\n" * 1000)[:-30], "truncated"),
        (make_zip(a="a", b="b"), "holds 2"),
        (gzip.compress(gzip.compress(gzip.compress(b"a"))), "compressed more than"),
        (make_workbook(one=[["a"]])[:-200], "truncated"),
        (make_zip(**{"xl/workbook.xml": "<"}), "corrupt"),
        (make_parquet({"a": [1]})[:-20], "truncated"),
        ('[["a"],\n["b"', "line 2"),
        ('["a"]\n["b"\n["c"]\n', "invalid or truncated on line"),
        ('[["a"], 5]', "row 2"),
        ('[["a", ["b"]]]', "itself a list"),
        ('[["a\\u0000"]]', "NUL"),
        ('[["a\\ud800"]]', "surrogate"),
        (ARFF[:60], "truncated"),
        (ARFF + "t,yes,small\nt,yes\n", "Line 8"),
        (ARFF + "{0 t\n", "Line 7"),
        (ARFF + "{9 t}\n", "not declared"),
    ],
)
def test_corrupt_file_is_rejected_with_cause(content, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        read_baskets(content)


@pytest.mark.parametrize(
    "options", [{"encoding": "base64"}, {"delimiter": "::"}, {"bins": 1}, {"layot": "long"}]
)
def test_invalid_option_is_rejected(options):
    with pytest.raises(InvalidParametersError, match=next(iter(options))):
        read_baskets("a,b\n", **options)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param("a," + "x" * 1001, "1,000 characters", id="label"),
        pytest.param("[" * 100_000, "nested more than 32", id="nesting"),
        pytest.param(
            ",".join(f"item {n}" for n in range(100_001)) + "\na,b\n", "100,000", id="columns"
        ),
        pytest.param(gzip.compress(b"a\n" * 2**21), "limit of 2,000,000", id="gzip"),
        pytest.param(make_zip(a=b"a\n" * 2**21), "limit of 2,000,000", id="zip"),
        pytest.param(
            make_workbook(one={0: ["a"], 1_000_000: ["b"]}), "limit of 2,000,000", id="far cell"
        ),
        pytest.param(
            make_parquet({"order": [1] * 10**6, "item": ["a"] * 10**6}),
            "limit of 2,000,000",
            id="parquet",
        ),
    ],
)
def test_file_over_limit_is_rejected(content, cause):
    with pytest.raises(FileTooLargeError, match=cause):
        read_baskets(content, max_unpacked_bytes=2_000_000)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on data memory")
@pytest.mark.slow
def test_gzip_bomb_is_rejected_within_memory_limit(tmp_path):
    (tmp_path / "bomb").write_bytes(gzip.compress(b"a,b\n" * 2**24) * 200)  # 13 GB
    script = """import resource, sys, miner, psutil
miner.read(b"a,b")
cap = psutil.Process().memory_info().data + 2**27
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
try:
    miner.read(sys.argv[1], max_unpacked_bytes=2**29)
except miner.MinerError as error:
    print(error.code)"""
    assert (
        subprocess.check_output([sys.executable, "-c", script, tmp_path / "bomb"])
        == b"file_too_large\n"
    )


@pytest.mark.parametrize("late_row", ["x,y\n", '7" plate,y\n'])
def test_result_is_independent_of_chunk_size(monkeypatch, late_row):
    text = 'a,"b\nb\nb",c\n\nd\n' * 40 + late_row + '"e,e",a\n' * 40
    expected = read_baskets(text)
    for size in (30, 37, 101):
        monkeypatch.setattr("miner.ingest.formats.text._CHUNK_CHARACTERS", size)
        monkeypatch.setattr("miner.ingest.formats.text._CHUNKS_PER_BLOCK", 1)
        assert read_baskets(text, layout="baskets", delimiter=",") == expected
    assert len(expected) == 121


def build_zip(compressed, content, method):
    """Return a zip whose one member has the given compressed bytes and method number."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("baskets.csv", compressed)
        # The central directory is written from this entry, and is what readers go by.
        member = archive.getinfo("baskets.csv")
        member.compress_type = method
        member.file_size = len(content)
        member.CRC = zlib.crc32(content)
    return packed.getvalue()


def compress_deflate64(content):
    deflater = inflate64.Deflater()
    return deflater.deflate(content) + deflater.flush()


def test_deflate64_zip_is_read():
    # The repeat lies over 32 KiB back, which plain Deflate cannot refer to.
    content = "".join(f"a{index},b{index * 7919 % 4001}\n" for index in range(4000)).encode() * 2
    packed = build_zip(compress_deflate64(content), content, DEFLATE64)
    assert read_baskets(packed, layout="baskets") == read_baskets(content, layout="baskets")


def test_corrupt_deflate64_zip_is_rejected():
    content = b"a,b\nb,c\n" * 1000
    compressed = compress_deflate64(content)
    for corrupt_stream in (compressed[:-9], b"\xff" * 20, compress_deflate64(content[::-1])):
        with pytest.raises(UnreadableFileError, match="corrupt"):
            read_baskets(build_zip(corrupt_stream, content, DEFLATE64))


def test_size_limit_applies_to_deflate64_zip_with_false_size():
    packed = build_zip(compress_deflate64(b"a\n" * 2**21), b"a\n", DEFLATE64)
    with pytest.raises(FileTooLargeError, match="limit of 2,000,000"):
        read_baskets(packed, max_unpacked_bytes=2_000_000)


def test_unsupported_zip_method_is_reported():
    with pytest.raises(UnreadableFileError, match="compression method 98"):
        read_baskets(build_zip(b"ppmd", b"a,b\n", 98))


def build_workbook_with_far_cell(value):
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed) as book:
        sheet = book.add_worksheet()
        for index, row in enumerate([["order", "item"], [1, "tea"], [1, "jam"], [2, "tea"]]):
            sheet.write_row(index, 0, row)
        sheet.write("AMJ1048576", value, book.add_format({"bg_color": "red"}))
    return packed.getvalue()


def test_formatted_blank_cell_does_not_count_towards_limit():
    assert read_baskets(build_workbook_with_far_cell(None)) == ["jam tea", "tea"]


def test_distant_cell_is_rejected_with_its_position():
    with pytest.raises(FileTooLargeError, match="column AMJ and row 1,048,576"):
        read_baskets(build_workbook_with_far_cell("x"))
