"""Rows that are not data, and ambiguities that appear only after the first block."""

import random

import pytest

import miner
from miner.errors import AmbiguousFileError
from miner.ingest.formats import text
from tests.ingest.conftest import read_baskets, read_note_counts

LABELS = ["tea", "jam", "oat", "rye", "fig", "nut", "egg"]
rng = random.Random(1)
BASKETS = [sorted(rng.sample(LABELS, rng.randint(2, 4))) for _ in range(2500)]
EXPECTED = list(map(" ".join, BASKETS))


@pytest.fixture(autouse=True)
def use_small_blocks(monkeypatch):
    monkeypatch.setattr(text, "_CHUNK_CHARACTERS", 12_000)
    monkeypatch.setattr(text, "_CHUNKS_PER_BLOCK", 1)


def build_long_file(header="order,item,qty", first_only=False, suffix=",1"):
    return f"{header}\n" + "".join(
        f"{'' if first_only and index else 1000 + n},{item}{suffix}\n"
        for n, basket in enumerate(BASKETS)
        for index, item in enumerate(basket)
    )


def capture_readings(content, **options):
    with pytest.raises(AmbiguousFileError) as error:
        read_baskets(content, **options)
    return error.value.facts["readings"]


@pytest.mark.parametrize(
    "footer", ["Total,,{rows}\n", "\nExported on 2026-03-01 by the till,,\n", "Итого,,{rows}"]
)
def test_footer_in_later_block_is_skipped(footer):
    content = build_long_file() + footer.format(rows=sum(map(len, BASKETS)))
    assert read_baskets(content) == EXPECTED
    assert read_note_counts(content)["footer_rows"] == 1


def test_ids_are_filled_down_across_blocks():
    assert read_baskets(build_long_file(first_only=True)) == EXPECTED


def test_blank_ids_in_later_block_are_ambiguous():
    content = build_long_file() + "".join(f"{9000 + n},tea,1\n,jam,1\n" for n in range(400))
    results = [
        read_baskets(content, **reading["options"])[-1] for reading in capture_readings(content)
    ]
    assert sorted(results) == ["jam tea", "tea"]


@pytest.mark.parametrize("name", ["Qté", "Net Qty", "Quantity (pcs)", "Lineitem quantity"])
def test_return_in_later_block_stays_out_of_the_baskets(name):
    assert read_baskets(build_long_file(f"order,item,{name}") + "1000,plum,-1\n") == EXPECTED


@pytest.mark.parametrize("name", ["zz", "Qty on hand"])
def test_negative_quantity_in_later_block_is_ambiguous(name):
    content = build_long_file(f"order,item,{name}") + "1000,plum,-1\n"
    drop_returns, keep_returns = capture_readings(content)
    assert read_baskets(content, **drop_returns["options"]) == EXPECTED
    assert "plum" in read_baskets(content, **keep_returns["options"])[0]
    assert name in drop_returns["meaning"]


def test_item_with_zero_amount_is_retained():
    assert read_baskets("order,item,Amount\n1,tea,2.50\n1,cup,0\n2,tea,2.50\n") == [
        "cup tea",
        "tea",
    ]


def test_units_row_is_skipped():
    content = build_long_file("order,item,qty,price\n,,pcs,EUR", suffix=",1,2.50")
    assert read_baskets(content) == EXPECTED
    assert read_note_counts(content)["header_rows"] == 1


def test_order_column_is_preferred_to_customer_as_key():
    rows = (
        f"{n},p{(n * 7 + index) % 997},2026-01-01,c{850_000 + n * 37}\n"
        for n in range(300)
        for index in range(4)
    )
    dataset = miner.read(("order,item,date,customer\n" + "".join(rows)).encode())
    assert dataset.options["transaction_columns"] == ["order"]


def test_daily_receipt_numbers_suggest_composite_key():
    rows = (
        f"2026-03-{13 + n // 500},{n % 500 + 1},{item}\n"
        for n, basket in enumerate(BASKETS)
        for item in basket
    )
    content = "date,receipt,item\n" + "".join(rows)
    assert read_baskets(content, **capture_readings(content)[0]["options"]) == EXPECTED


def test_baskets_similar_to_header_are_retained():
    content = "tea,jam,oat\ntea,jam,fig\ntea,jam\nrye\n"
    assert read_baskets(content, header=True, layout="baskets") == ["fig jam tea", "jam tea", "rye"]


def test_title_above_small_table_is_skipped():
    content = "Sales report for March 2026\nsize,colour\nM,green\nM,red\nS,red\nS,green\nM,red\n"
    expected = [f"colour={row[2:]} size={row[0]}" for row in content.splitlines()[2:]]
    try:
        assert read_baskets(content) == expected
    except AmbiguousFileError as error:
        assert read_baskets(content, **error.facts["readings"][0]["options"]) == expected


def test_multiword_item_per_line_is_suggested():
    lines = ["whole milk", "tea", "rye bread", "plum jam", "green tea", "tea"] * 3
    content = "\n".join(lines)
    assert lines in [
        read_baskets(content, **reading["options"]) for reading in capture_readings(content)[:3]
    ]


def test_explicit_options_are_validated():
    content = "order,item\n" + "".join(
        f"{n},{'|'.join(basket)}\n" for n, basket in enumerate(BASKETS)
    )
    split_items, literal_items = capture_readings(content, layout="long", item_column="item")
    assert read_baskets(content, **split_items["options"]) == EXPECTED
    assert read_baskets(content, **literal_items["options"]) == list(map("|".join, BASKETS))


def test_suggestion_preview_matches_its_result():
    content = "order,item,zz\n1,tea,1\n1,jam,-1\n2,tea,2\n"
    for reading in capture_readings(content):
        dataset = miner.read(content.encode(), **reading["options"])
        assert reading["preview"] == dataset.decode_rows(slice(3))
        assert (reading["transaction_count"], reading["item_count"], reading["is_whole"]) == (
            len(dataset),
            dataset.item_count,
            True,
        )


def read_candidates(content):
    """Return the baskets of the detected options, or of each of the first three suggestions."""
    try:
        return [read_baskets(content)]
    except AmbiguousFileError as error:
        return [
            read_baskets(content, **reading["options"]) for reading in error.facts["readings"][:3]
        ]


@pytest.mark.parametrize("delimiter", ["|", "；", "・", "~", " / ", " + ", " & ", " - "])
@pytest.mark.parametrize("single_item_count", [0, 1500])
def test_item_lists_are_detected_at_any_row_with_any_delimiter(delimiter, single_item_count):
    baskets = [basket[:1] for basket in BASKETS[:single_item_count]] + BASKETS[:40]
    content = "order,product\n" + "".join(
        f"{n},{delimiter.join(basket)}\n" for n, basket in enumerate(baskets)
    )
    assert list(map(" ".join, baskets)) in read_candidates(content)


def test_label_that_contains_two_others_is_not_split():
    content = build_long_file() + "1000,tea & jam,1\n"
    assert "tea & jam" in read_baskets(content)[0]


@pytest.mark.parametrize("options", [{}, {"comments": False}])
def test_ids_with_comment_prefix_are_data(options):
    content = build_long_file().replace("\n", "\n# ").removesuffix("# ")
    assert read_baskets(content, **options) == EXPECTED


@pytest.mark.parametrize("footer", ["Rows,752,\n", "Yhteensä,147,99\n", "Total,752 items,99\n"])
def test_footer_is_detected_in_any_language(footer):
    assert read_candidates(build_long_file() + footer)[0] == EXPECTED


@pytest.mark.parametrize("blank", ["NA", "-", '""""'])
def test_ditto_marker_repeats_previous_id(blank):
    assert EXPECTED in read_candidates(
        build_long_file(first_only=True).replace("\n,", f"\n{blank},")
    )


def test_few_blank_ids_at_end_are_filled_down():
    content = build_long_file() + "".join(f"{9000 + n},tea,1\n,jam,1\n" for n in range(5))
    assert read_candidates(content)[0] == EXPECTED + ["jam tea"] * 5


@pytest.mark.parametrize("word", ["NA", "NULL"])
def test_null_word_padding_gives_no_items(word):
    rows = (
        ",".join([*rng.sample(basket, len(basket)), *[word] * (4 - len(basket))])
        for basket in BASKETS
    )
    assert read_baskets("item1,item2,item3,item4\n" + "\n".join(rows)) == EXPECTED


@pytest.mark.parametrize("line", ["{id},Subtotal,3", "Page,{id},"])
def test_subtotal_and_page_rows_are_skipped(line):
    rows = []
    for index, basket in enumerate(BASKETS[:200]):
        rows += [f"{1000 + index},{item},1" for item in basket]
        if "Sub" in line or index % 20 == 9:
            rows.append(line.format(id=1000 + index))
    assert read_candidates("order,item,qty\n" + "\n".join(rows))[0] == EXPECTED[:200]


def test_negative_quantity_with_unit_is_dropped():
    assert read_candidates(build_long_file(suffix=",2 pcs") + "1000,plum,-1 pcs\n")[0] == EXPECTED


@pytest.mark.parametrize(
    ("row_format", "cause"), [("{1},{0}.25", "amount"), ("T{0}: {1}", "colon")]
)
def test_amount_or_id_inside_basket_row_is_reported(row_format, cause):
    content = "\n".join(
        row_format.format(n, ",".join(basket)) for n, basket in enumerate(BASKETS[:12])
    )
    with pytest.raises(AmbiguousFileError, match=cause):
        read_baskets(content)


@pytest.mark.parametrize(
    "content",
    [
        "0\n1\n1\n1\n",
        "0\n0\n0\n3,0,1,2\n",
        "tea\n007\n007\n007\n",
        "tea\nNA\nNA\n007\n",
        "tea\nc;d\ntea,7\ntea\nc;d\n7\n",
    ],
)
def test_unusual_short_baskets_are_read_unchanged(content):
    expected = [" ".join(sorted(line.split(","))) for line in content.splitlines()]
    assert read_baskets(content, layout="baskets", delimiter=",") == expected


def test_unlabelled_total_row_is_skipped():
    content = "tea,jam,oat,rye\n1,1,0,1\n0,1,1,0\n0,0,1,1\n0,1,0,1\n0,1,1,0\n1,4,3,3\n"
    assert len(read_baskets(content)) == 5


@pytest.mark.parametrize("comment", ["# a note", "// a note", "  % a note", '"# a note, quoted"'])
@pytest.mark.parametrize("index", [2, 2000])
def test_comment_is_skipped_with_any_prefix(comment, index):
    lines = list(map(",".join, BASKETS))
    assert read_baskets("\n".join([*lines[:index], comment, *lines[index:]])) == EXPECTED


def test_slash_comment_is_skipped_in_space_delimited_file():
    assert read_baskets("\n".join([*EXPECTED[:5], "// a note", *EXPECTED[5:]])) == EXPECTED


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("order,price", ["1.25", "2.50", "3.99", "12.00", "0.85"]),
        ("order,netto", ["1.25", "2.5", "3.99", "12.0", "0.85"]),
        ("order,quantity", ["3", "14", "2", "7", "5"]),
    ],
)
def test_amount_column_is_not_detected_as_items(header, values):
    rows = [f"{1000 + row // 3},{values[row % 5]}" for row in range(300)]
    with pytest.raises(AmbiguousFileError, match="No column seems to hold items") as exc_info:
        read_baskets("\n".join([header, *rows]))
    assert (
        len(
            read_baskets(
                "\n".join([header, *rows]), **exc_info.value.facts["readings"][0]["options"]
            )
        )
        == 100
    )


def test_codes_with_decimal_point_are_items():
    codes = ["250.01", "401.9", "272.4", "311", "530.81"]
    rows = [f"{1000 + row // 3},{codes[row % 5]}" for row in range(300)]
    assert read_baskets("\n".join(["patient,diagnosis", *rows]))[0] == "250.01 272.4 401.9"


def test_single_basket_is_not_skipped_as_title():
    assert len(read_baskets(" ".join(map(str, range(3500))))) == 1
