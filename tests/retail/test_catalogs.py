"""Item names and categories, from a catalog file or from columns of the transaction file."""

import gzip
import io

import polars as pl
import pytest

import miner
from miner.errors import UnreadableFileError
from tests.conftest import get_public_data_path, save_and_reload

ORDERS = b"order,sku\n1,A10\n1,B20\n2,a10\n2,C30\n3,A10\n3,D40\n"
CATALOG = """no,code,title,aisle,dept
1,a10,Tea,Drinks,Food
2,B20,Jam,Jars,Food
3,C30,Mate,drinks,Food
4,E50,Soap,Bath,Home
5,F60,Cola,Drinks,Food
"""
EXPECTED_DESCRIPTIONS = [
    ("Tea", "Drinks", "Food"),
    ("Jam", "Jars", "Food"),
    ("Mate", "Drinks", "Food"),
    (None,) * 3,
]


def make_workbook(text):
    pl.read_csv(text.encode()).write_excel(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CATALOG.encode(),
        gzip.compress(CATALOG.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig")),
        f"Our products, spring 2026\n\n{CATALOG}\n# not sold any more\n".encode(),
        (CATALOG + CATALOG).encode(),
        make_workbook(CATALOG),
        pl.read_csv(CATALOG.encode())[:, ::-1],
    ],
    ids=range(6),
)
def test_catalog_is_read_from_any_format(content, tmp_path):
    dataset = save_and_reload(miner.read(ORDERS).with_catalog(content), tmp_path)
    assert (dataset.levels, dataset.catalog.by_item.rows()) == (
        ["item", "aisle", "dept"],
        EXPECTED_DESCRIPTIONS,
    )
    note_counts = {note["code"]: note["count"] for note in dataset.notes if "D40" in note["detail"]}
    assert note_counts == {"items_without_name": 1, "items_without_category": 1}
    assert miner.mine(dataset, include=["D40"], min_count=1).to_pandas()["names"].tolist() == [
        ["D40"],
        ["Tea", "D40"],
    ]


@pytest.mark.parametrize(
    ("content", "options", "pattern"),
    [
        (
            CATALOG + "6,B20,Jam,Drinks,Food\n",
            {},
            "'B20' is listed under 'Jars' and under 'Drinks'",
        ),
        (CATALOG + "6,A10,Tea,Jars,Food\n", {}, "(?i)'a10' is listed under"),
        (CATALOG + "6,G70,Salt, fine,Jars,Food\n", {}, "Row 7 has more cells"),
        ("code,name\nX1,Tea\n", {}, "no column holds any of the dataset's items"),
        ("code,cost\nA10,1\nB20,2\n", {}, "Set name_column or category_columns"),
        (CATALOG, {"category_columns": ["shelf"]}, "no column 'shelf'"),
        (
            "code,brand,aisle\nA10,pp,aa\nB20,pp,bb\nC30,qq,aa\nD40,qq,bb\n",
            {},
            "Set category_columns",
        ),
        ("", {}, "empty"),
        ("A10,Tea,Drinks\nB20,Jam,Jars\nC30,Mate,Drinks\n", {}, "'A10' looks like an item"),
        ("sku,name,\nA10,Tea,Drinks\nB20,Jam,Jars\nC30,Mate,Drinks\n", {}, "2 columns"),
        (
            "sku,name,,\nA10,Tea,Drinks,Food\nB20,Jam,Jars,Food\nC30,Mate,Drinks,Food\n",
            {},
            "heading",
        ),
    ],
)
def test_invalid_catalog_error_states_the_cause(content, options, pattern):
    with pytest.raises(UnreadableFileError, match=pattern):
        miner.read(ORDERS).with_catalog(content.encode(), **options)


def test_append_applies_the_catalog_to_new_items(tmp_path):
    dataset = save_and_reload(miner.read(ORDERS).with_catalog(CATALOG.encode()), tmp_path)
    appended = miner.append(dataset, b"order,sku\n4,E50\n")
    assert appended.catalog.by_item.rows() == [*EXPECTED_DESCRIPTIONS, ("Soap", "Bath", "Home")]
    assert miner.count(appended, levels=["DEPT"], min_count=1) == {1: 2}


def test_upload_columns_give_categories_and_the_most_frequent_name():
    header = "order,stock code,description,aisle\n"
    first = header + "1,100,Tea,drinks\n1,200,Jam,jars\n2,100,Tea,drinks\n2,300,Fig,\n"
    dataset = miner.read(
        first.encode(),
        item_column="stock code",
        transaction_columns=["order"],
        category_columns=["aisle"],
    )
    assert dataset.options["name_column"] == "description"
    later = header + "".join(f"{n},100,Green tea,drinks\n" for n in (3, 4, 5)) + "6,300,Fig,fruit\n"
    appended = miner.append(dataset, later.encode())
    assert appended.catalog.by_item.rows() == [
        ("Green tea", "drinks"),
        ("Jam", "jars"),
        ("Fig", "fruit"),
    ]
    assert miner.append(dataset, b"order,stock code\n9,200\n").catalog.by_item.equals(
        dataset.catalog.by_item
    )
    with pytest.raises(UnreadableFileError, match="'200' is listed under"):
        miner.append(dataset, f"{header}7,200,Jam,drinks\n8,200,Jam,jars\n".encode())


def test_online_retail_name_column_is_detected():
    roles = {
        "transaction_columns": ["InvoiceNo"],
        "item_column": "StockCode",
        "quantity_column": "Quantity",
    }
    (top,) = miner.mine(
        get_public_data_path("files/online_retail_full.csv.gz"), top_k=1, **roles
    ).table.to_rows()
    assert (top["items"], top["names"]) == (["85123A"], ["WHITE HANGING HEART T-LIGHT HOLDER"])


NUMERIC_BASKETS = [[str(n), str(n + 1)] for n in range(1, 30)]


def read_with_numbered_catalog(header, code=str):
    codes = enumerate((n for n in range(1, 41) if n != 2), 1)
    rows = "".join(f"{row_number},{code(n)},Product {n}\n" for row_number, n in codes)
    return miner.read(pl.DataFrame({"items": NUMERIC_BASKETS})).with_catalog(
        f"{header}\n{rows}".encode()
    )


@pytest.mark.parametrize("first", ["No", "id", "", "row"])
def test_row_number_column_is_not_the_item_column(first):
    dataset = read_with_numbered_catalog(f"{first},product_id,product_name")
    assert dict(zip(dataset.labels, dataset.names, strict=True))["10"] == "Product 10"


@pytest.mark.parametrize(("header", "code"), [("no,ref,name", str), ("no,sku,name", "X{}".format)])
def test_row_numbers_that_match_better_than_codes_are_ambiguous(header, code):
    with pytest.raises(UnreadableFileError, match="Set item_column"):
        read_with_numbered_catalog(header, code)


def test_catalog_accepts_shared_names_duplicate_rows_and_error_cells():
    rows = "A10,Tea,Drinks,Food\n" * 3 + "A10,Ate,Drinks,Food\nB20,Tea,#N/A,Food\n"
    rows += "".join(f"{code},Tea,Drinks,Food\n" for code in ("C30", "D40", "E50"))
    dataset = miner.read(ORDERS).with_catalog(f"sku,product_name,aisle,dept\n{rows}".encode())
    assert dataset.catalog.by_item.rows()[:2] == [("Tea", "Drinks", "Food"), ("Tea", None, "Food")]
    assert [n["count"] for n in dataset.notes if n["code"] == "items_without_category"] == [1]


def test_a_replaced_order_corrects_its_category():
    dataset = miner.read(
        b"order,item,aisle\n1,tea,drinks\n2,jam,wrong\n", category_columns=["aisle"]
    )
    corrected = miner.append(dataset, b"order,item,aisle\n2,jam,jars\n", repeated_keys="replace")
    assert corrected.catalog.by_item["aisle"].to_list() == ["jars", "drinks"]


def get_descriptions(dataset):
    return dict(zip(dataset.labels, dataset.catalog.by_item.rows(), strict=True))


@pytest.mark.parametrize("file_order", [(0, 1), (1, 0)])
def test_newest_category_wins_in_one_or_several_files(file_order):
    header = "order,item,aisle,date\n"
    bodies = ["1,tea,drinks,2026-03-01\n1,jam,jars,2026-03-01\n", "2,TEA,offers,2026-03-02\n"]
    bodies = [bodies[index] for index in file_order]
    options = {"category_columns": ["aisle"], "fold_case": True}
    single_file = miner.read((header + "".join(bodies)).encode(), **options)
    multiple_files = miner.read([(header + body).encode() for body in bodies], **options)
    for dataset in (single_file, multiple_files):
        assert get_descriptions(dataset) == {"jam": (None, "jars"), "tea": (None, "offers")}
        assert "recategorized_items" in [note["code"] for note in dataset.notes]


def test_later_file_sets_the_category_without_times():
    files = [b"order,item,aisle\n1,tea,drinks\n", b"order,item,aisle\n2,tea,offers\n"]
    dataset = miner.read(files, category_columns=["aisle"])
    assert get_descriptions(dataset) == {"tea": (None, "offers")}


@pytest.mark.parametrize(
    ("second_catalog", "expected_changes"),
    [
        (
            "code,title\nD40,Salt\nA10,Chai\n",
            {"D40": ("Salt", None, None), "A10": ("Chai", "Drinks", "Food")},
        ),
        ("code,title,Aisle\nD40,Salt,Jars\n", {"D40": ("Salt", "Jars", None)}),
        ("code,aisle,dept\nA10,Bath,Home\n", {"A10": ("Tea", "Bath", "Home")}),
    ],
)
def test_second_catalog_changes_only_its_items(second_catalog, expected_changes, tmp_path):
    dataset = save_and_reload(miner.read(ORDERS).with_catalog(CATALOG.encode()), tmp_path)
    updated = dataset.with_catalog(second_catalog.encode())
    assert updated.levels == dataset.levels
    assert get_descriptions(updated) == get_descriptions(dataset) | expected_changes


def test_other_levels_for_few_items_are_rejected():
    dataset = miner.read(ORDERS).with_catalog(CATALOG.encode())
    with pytest.raises(UnreadableFileError, match="lists only 1 of the 5 items"):
        dataset.with_catalog(b"code,brand\nA10,Acme\n", category_columns=["brand"])
    rebranded = b"code,brand\nA10,Acme\nB20,Acme\nC30,Best\n"
    assert dataset.with_catalog(rebranded, category_columns=["brand"]).levels == ["item", "brand"]


def test_uploads_categorize_items_missing_from_the_catalog(tmp_path):
    dataset = miner.read(
        b"order,item,aisle\n1,tea,drinks\n1,jam,jars\n", category_columns=["aisle"]
    )
    dataset = save_and_reload(dataset.with_catalog(b"item,aisle\ntea,offers\n"), tmp_path)
    appended = miner.append(dataset, b"order,item,aisle\n2,tea,drinks\n2,jam,top\n2,fig,fruit\n")
    assert appended.catalog.by_item["aisle"].to_list() == ["fruit", "top", "offers"]


@pytest.mark.parametrize(
    ("label", "levels", "level"), [("aisle=Jars", ["item"], "aisle"), ("A10", ["aisle"], "item")]
)
def test_label_of_an_unmined_level_error_names_the_level(label, levels, level):
    with pytest.raises(miner.MinerError, match=f"of the level '{level}'"):
        miner.mine(
            miner.read(ORDERS).with_catalog(CATALOG.encode()), include=[label], levels=levels
        )
