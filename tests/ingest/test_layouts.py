"""Small files in each layout: the baskets, the warnings, and the ambiguity errors."""

import pytest

import miner
from miner.errors import AmbiguousFileError, UnreadableFileError
from tests.ingest.conftest import read_baskets, read_note_counts

LONG = "order,item\n1,a\n2,a\n1,b\n"


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a a b\na\nb\n", {}, ["a b", "a", "b"]),
        ("a b\n\na\n\n", {}, ["a b", "a"]),
        ("x^2,y\ny\n", {}, ["x^2 y", "y"]),
        ("x^,a\nx^,b\n", {"layout": "long"}, ["a b"]),
        ("\ufeff" + LONG + "\ufeff" + LONG, {}, ["a b", "a"]),
        ("p,q,r\n1,1,a\n1,2,b\n", {"transaction_columns": ["p, q"]}, ["a", "b"]),
        ("a b\na c", {}, ["a b", "a c"]),
        ("1 2 3\n1 2 4\n1 3 4\n", {}, ["1 2 3", "1 2 4", "1 3 4"]),
        ("1  2\t3 \r 4\r", {}, ["1 2 3", "4"]),
        ("a,b,\na,,\nc,,\n", {"layout": "baskets"}, ["a b", "a", "c"]),
        ("a,b,\n , ,\nc,,\n", {}, ["a b", "c"]),
        ("NA,null\nNA,None\n", {"layout": "baskets"}, ["NA null", "NA None"]),
        ("007,7\n007,7.0\n", {"layout": "baskets"}, ["007 7", "007 7.0"]),
        ("#2 pencil,kid's café\n#2 pencil\n", {}, ["#2 pencil kid's café", "#2 pencil"]),
        ("cafe\u0301,tea\ncafé\n", {}, ["café tea", "café"]),
        ('12" pizza,cola\ncola, "a, b" ,7" plate\n', {}, ['12" pizza cola', '7" plate a, b cola']),
        ('"a,b","c ""d"""\n"e\nf",g\n', {}, ['a,b c "d"', "e\nf g"]),
        ("Milk,tea\nmilk\n", {"fold_case": True}, ["milk tea", "milk"]),
        ("T1,a,b\nT2,b\nT3\n", {}, ["a b", "b", ""]),
        ("1,a,b\n2,b,c\n3,a\n", {}, ["a b", "b c", "a"]),
        ("Item(s),Item 1,Item 2\n2,a,b\n1,b,\n", {}, ["a b", "b"]),
        (",0,1\n0,a,b\n1,b,\n", {}, ["a b", "b"]),
        ("Item2,Remarks,tid,Item1\nb,ok,1,a\n,ok,2,b\n", {}, ["a b", "b"]),
        ("# Exported: today\n# by, whom\na,b\nb\n", {}, ["a b", "b"]),
        ("items\na,b\nb\n", {}, ["a b", "b"]),
        ("tid,items\n1,a,b\n2,b\n3,a,c\n", {}, ["a b", "b", "a c"]),
        ('tid,items\n1,"a, b"\n2,b\n3,"a,c"\n', {}, ["a b", "b", "a c"]),
        ("id,items\n1,a;b\n2,b\n3,a;c\n", {}, ["a b", "b", "a c"]),
        ("T1\ta,b\nT2\tb,c\n", {}, ["a b", "b c"]),
        ("tid,items\n1,a b\n2,b\n", {"item_delimiter": "space"}, ["a b", "b"]),
        ('n,tags\nx,"[\'a\', ""b\'s, c""]"\ny,[]\nz,"{a, d}"\n', {}, ["a b's, c", "", "a d"]),
        ("['a', 'b']\n['b']\n", {}, ["a b", "b"]),
        (LONG, {}, ["a b", "a"]),
        ("\ufeff" + LONG.replace("\n", "\r\n"), {}, ["a b", "a"]),
        ("sep=;\n" + LONG.replace(",", ";").upper(), {}, ["A B", "A"]),
        ("Sales report, May\n\n" + LONG + LONG[:11] + "3,c\n", {}, ["a b", "a", "c"]),
        ("order item\n1 a\n2  a\n1 b\n", {}, ["a b", "a"]),
        ("Product Name;Note;Invoice No\na;;1\nb;x; 1 \n;;2\nc;;\n", {}, ["a b"]),
        (
            "Bestellung;Artikel;Menge\n1;a;1,5\n1;b;-0,5\n2;b;1.000,0\n",
            {"quantity_column": "menge"},
            ["a", "b"],
        ),
        ("user,film\nann,a\nbo,a\nann,b\n", {}, ["a b", "a"]),
        ("id,film\n1,a\n2,b\n3,a\n", {}, ["a", "b", "a"]),
        ("k,v\n1,a\n1,b\n2,a\n", {}, ["a b", "a"]),
        ("1,a\n2,a\n1,b\n", {"layout": "long"}, ["a b", "a"]),
        (
            "who,day,what\nx,1,a\nx,2,b\nx,1,c\n",
            {"transaction_columns": ["WHO", "day"], "item_column": "what"},
            ["a c", "b"],
        ),
        ("a,b\n1,0\n0,0\n1,1\n", {}, ["a", "", "a b"]),
        (",a,b\n0,True,False\n1,False,True\n", {}, ["a", "b"]),
        ("tid,a,b\n1,yes,no\n2,NO,Yes\n", {}, ["a", "b"]),
        ("a;b;c\n2;0;0\n0;0,5;\n0;0;3\n", {}, ["a", "b", "c"]),
        ("101,102,103\n1,0,0\n0,1,1\n1,1,0\n", {}, ["101", "102 103", "101 102"]),
        ("tea,jam\nyes,no\nno,yes\n", {"layout": "table"}, ["jam=no tea=yes", "jam=yes tea=no"]),
        ("id,size,age\n1,S,30\n2,,40\n3,S,30\n", {}, ["age=30 size=S", "age=40", "age=30 size=S"]),
        ("a,b,c\nx,y,z\n", {"layout": "table", "ignore_columns": ["b"]}, ["a=x c=z"]),
    ],
)
def test_unambiguous_files_are_read(text, options, expected):
    assert read_baskets(text, **options) == expected
    assert read_baskets(text, **miner.read(text.encode(), **options).options) == expected


def test_numeric_table_columns_are_binned():
    text = "age,kind\n" + "".join(f"{age},k\n" for age in range(1, 21)) + "?,k\n"
    dataset = miner.read(text.encode(), layout="table")
    assert dict(zip(dataset.labels, dataset.item_counts, strict=True)) == {
        "age=1 to 5": 5,
        "age=6 to 10": 5,
        "age=11 to 15": 5,
        "age=16 to 20": 5,
        "age=?": 1,
        "kind=k": 21,
    }
    with_commas = "x;y\n" + "".join(f"{n},5;k\n" for n in range(12))
    assert set(read_baskets(with_commas, layout="table", bins=2)) == {
        "x=0.5 to 5.5 y=k",
        "x=6.5 to 11.5 y=k",
    }


def test_notes_count_what_was_skipped_or_merged():
    assert read_note_counts("a a b\n\na\n\n") == {"blank_rows": 2, "repeated_items": 1}
    assert read_note_counts("Milk,tea\nmilk\n") == {"merged_spellings": 1}
    assert read_note_counts("Milk,tea\nmilk\n", fold_case=False) == {"case_variants": 1}
    text = "Report\n\norder,item,qty\n1,a,1\n1,a,2\n,b,1\n2,,1\n\n2,c,0\n2,d,\n"
    assert read_note_counts(text, quantity_column="qty") == dict.fromkeys(
        [
            "title_rows",
            "blank_rows",
            "rows_without_key",
            "rows_without_item",
            "rows_without_quantity",
            "dropped_quantities",
            "repeated_items",
        ],
        1,
    )


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("1,a\n2,a\n1,b\n", [["a b", "a"], ["1 a", "2 a", "1 b"]]),
        ("order,item,zz\n1,a,1\n1,b,-1\n", [["a"], ["a b"]]),
        ("order,sku,description\n1,s1,a\n1,s2,b\n", [["s1 s2"], ["a b"]]),
        ("customer,date,item\n1,1/2/2020,a\n1,2/2/2020,b\n", [["a", "b"], ["a b"]]),
        ("receipt,store,item\n1,north,a\n1,south,b\n", [["a", "b"], ["a b"]]),
        ("a,b\n1,5\n2,7\n3,5\n", [["a b"] * 3, ["a=1 b=5", "a=2 b=7", "a=3 b=5"]]),
        ("tid,items\n1,a b\n2,b c\n3,a c\n", [["a b", "b c", "a c"]] * 2),
        ('order,item\n1,"a, 2%"\n2,b\n', [["2% a", "b"], ["a, 2%", "b"]]),
        (
            "a,b,c,who\n1,0,0,x1\n0,1,1,x1\n",
            [["a", "b c"], ["a=1 b=0 c=0 who=x1", "a=0 b=1 c=1 who=x1"]],
        ),
        ("a;b,c\nd,e\nf;g\n", [["a b,c", "d,e", "f g"], ["a;b c", "d e", "f;g"]]),
    ],
)
def test_ambiguous_file_is_rejected_with_valid_suggestions(text, readings):
    with pytest.raises(AmbiguousFileError) as exc_info:
        read_baskets(text)
    suggestions = exc_info.value.facts["readings"]
    outcomes = [read_baskets(text, **reading["options"]) for reading in suggestions]
    assert outcomes[0] == readings[0]
    assert all(reading in outcomes[:3] for reading in readings)
    for reading, outcome in zip(suggestions, outcomes, strict=True):
        assert list(map(" ".join, reading["preview"])) == outcome[:3]
        assert reading["transaction_count"] == len(outcome)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (LONG, {"item_column": "sku"}, "no column 'sku'.*order, item"),
        (LONG, {"item_column": "item", "ignore_columns": ["item"]}, "twice"),
        (LONG + "2,salt, fine\n" + "2,b\n" * 20, {}, "Row 5 has more cells"),
        ("order,item,note\n1,a,x\n1,b", {}, "Row 3 is cut short"),
        ("order,item,qty\n1,a,two\n", {"quantity_column": "qty"}, "Row 2 has 'two'"),
        ("a,b\n1,0\n0,maybe\n", {"layout": "one_hot"}, "Row 3 has 'maybe' in the column 'b'"),
        ("a\nb\n", {"layout": "long"}, "needs a column"),
        ("order,item\n", {}, "no items"),
    ],
)
def test_invalid_file_error_gives_location(text, options, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        read_baskets(text, **options)
