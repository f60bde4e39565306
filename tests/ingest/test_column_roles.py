"""Each column gets the role that its values and its name show, or the file is ambiguous."""

import random
from decimal import Decimal

import pytest

import miner
from miner.errors import AmbiguousFileError, InvalidParametersError, UnreadableFileError
from tests.conftest import save_and_reload
from tests.ingest.conftest import read_baskets, read_note_counts
from tests.ingest.test_formats import make_workbook

PRICES = {"tea": "2.40", "jam": "3.15", "oat": "1.85", "fig": "4.25", "rye": "2.95"}


def generate_lines(order_count=30):
    """Return the order index, item, quantity and unit price of each line."""
    generator = random.Random(1)
    return [
        (order, item, generator.randint(1, 3), Decimal(PRICES[item]))
        for order in range(1, order_count + 1)
        for item in generator.sample(list(PRICES), generator.randint(1, 3))
    ]


LINES = generate_lines()
TOTAL = sum(quantity * price for _, _, quantity, price in LINES)
BASKETS = [
    " ".join(sorted(item for order, item, _, _ in LINES if order == n)) for n in range(1, 31)
]


def export_lines(**columns):
    """Return `LINES` with further columns, each a function of order, quantity and price."""
    rows = [
        [
            order,
            item,
            quantity,
            *(get_cell(order, quantity, price) for get_cell in columns.values()),
        ]
        for order, item, quantity, price in LINES
    ]
    rows.insert(0, ["order", "item", "qty", *columns])
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


def get_unit_price(_order, _quantity, price):
    return price


def get_line_total(_order, quantity, price):
    return quantity * price


def get_order_total(order, _quantity, _price):
    return sum(quantity * price for n, _, quantity, price in LINES if n == order)


def get_order_date(order, _quantity, _price):
    return f"2026-03-{order:02}"


def capture_readings(content):
    with pytest.raises(AmbiguousFileError) as error:
        miner.read(content.encode() if isinstance(content, str) else content)
    return error.value.facts["readings"]


@pytest.mark.parametrize(
    "name", ["price", "price_unit", "Valor Unitário", "items.price", "Net Sales", "sales_value"]
)
@pytest.mark.parametrize(
    ("get_cell", "role"), [(get_unit_price, "price"), (get_line_total, "value")]
)
def test_values_decide_between_unit_price_and_line_total(name, get_cell, role):
    dataset = miner.read(export_lines(**{name: get_cell}))
    assert (dataset.total_value, dataset.column_roles[name]) == (TOTAL, role)


@pytest.mark.parametrize(
    ("name", "factor", "expected_factor"),
    [("Total", "0.8", "0.8"), ("Total", "1.2", "1"), ("Total cost", "0.4", "1")],
)
def test_line_total_counts_after_discounts_and_before_taxes(name, factor, expected_factor):
    columns = {name: lambda *line: round(get_line_total(*line) * Decimal(factor), 2)}
    dataset = miner.read(export_lines(price=get_unit_price, **columns))
    assert dataset.total_value == TOTAL * Decimal(expected_factor)


@pytest.mark.parametrize(
    ("name", "get_cell"),
    [("Total", get_order_total), ("cost", get_unit_price), ("zz", get_unit_price)],
)
def test_unused_amounts_are_named_in_a_note(name, get_cell):
    dataset = miner.read(export_lines(**{name: get_cell}))
    assert dataset.total_value is None
    assert (dataset.notes[-1]["code"], name in dataset.notes[-1]["detail"]) == (
        "values_not_known",
        True,
    )


def test_ambiguity_offers_the_candidates_of_the_ambiguous_role():
    content = export_lines(
        **{"price a": get_unit_price, "price b": lambda *line: 2 * get_unit_price(*line)},
        date=get_order_date,
    )
    readings = capture_readings(content)
    assert [reading["total_value"] for reading in readings] == [float(TOTAL), float(2 * TOTAL)]
    for reading in readings:
        dataset = miner.read(content, **reading["options"])
        assert reading["column_roles"] == dataset.column_roles
        assert reading["time_range"] == {
            "first": "2026-03-01T00:00:00",
            "last": "2026-03-30T00:00:00",
        }


def test_unnamed_quantity_beside_a_price_is_ambiguous():
    readings = capture_readings(export_lines(price=get_unit_price).replace(b"qty", b"n_x"))
    assert [reading["total_value"] for reading in readings] == [
        float(TOTAL),
        float(sum(price for *_, price in LINES)),
    ]


@pytest.mark.parametrize("name", ["warranty_end_date", "Ship By", "Member since", "Lieferdatum"])
def test_date_of_another_event_is_not_the_time(name):
    dataset = miner.read(export_lines(**{name: get_order_date}))
    assert (dataset.time_range, dataset.column_roles[name]) == (None, "attribute")
    assert name in dataset.notes[-1]["detail"]


@pytest.mark.parametrize(
    "get_cell",
    [lambda order, *_: f"2020-03-{order % 5 + 10}", lambda order, *_: f"2090-03-{order:02}"],
    ids=["constant for each customer", "in the future"],
)
def test_values_show_that_an_unfamiliar_date_is_not_the_time(get_cell):
    customers = {"customer": lambda order, *_: f"C{order % 5}"}
    assert miner.read(export_lines(**customers, zz=get_cell)).time_range is None
    dataset = miner.read(export_lines(**customers, zz=get_cell, yy=get_order_date))
    assert (dataset.options["time_column"], dataset.notes[0]["code"]) == ("yy", "assumed_time")


def test_unix_time_in_a_nested_field_is_the_time():
    dataset = miner.read(export_lines(**{"events.ts": lambda order, *_: 1_772_323_200 + order}))
    assert dataset.time_range["first"].isoformat() == "2026-03-01T00:00:01"


def test_every_column_has_a_role():
    content = export_lines(
        price=get_unit_price,
        date=get_order_date,
        time=lambda *_: "08:30",
        customer=lambda order, *_: f"C{order % 5}",
        shop=lambda *_: "north",
        size=lambda _order, _quantity, price: "SML"[int(price) % 3],
        remark=lambda *_: "",
        secret=lambda *_: "x",
    )
    dataset = miner.read(content, ignore_columns=["secret"])
    assert dataset.column_roles == {
        "order": "transaction",
        "item": "item",
        "qty": "quantity",
        "price": "price",
        "date": "time",
        "time": "time",
        "customer": "customer",
        "shop": "attribute",
        "size": "dropped: it varies within transactions, or holds nested values",
        "remark": "dropped: it is empty",
        "secret": "dropped: it is in ignore_columns",
    }
    assert [attribute["name"] for attribute in dataset.attributes][:2] == ["customer", "shop"]
    assert [note["count"] for note in dataset.notes if note["code"] == "dropped_columns"] == [1]


def test_customer_of_a_wide_file_is_no_item():
    content = "who,a,b\nann,1,0\nbob,1,1\n"
    assert read_baskets(content, customer_column="who") == ["a", "a b"]


def test_lines_are_keyed_by_their_timestamp():
    rows = sorted(
        (item, f"2026-03-02 09:{order:02}", quantity) for order, item, quantity, _ in LINES
    )
    content = "what,when,qty\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    try:
        baskets = read_baskets(content)
    except AmbiguousFileError as error:
        baskets = read_baskets(content, **error.facts["readings"][0]["options"])
    assert sorted(baskets) == sorted(BASKETS)


def test_shopify_export_is_keyed_by_the_order_name():
    rows = [
        "Name,Email,Financial Status,Paid at,Total,Lineitem quantity,Lineitem name,Lineitem price,"
        "Billing Name"
    ]
    previous_order = None
    for order, item, quantity, price in LINES:
        status = "voided" if order == 3 else "paid"
        first_cells = [status, get_order_date(order // 2 + 1, 0, 0), "9.99", f"Buyer {order % 2}"]
        status, day, total, buyer = first_cells if order != previous_order else [""] * 4
        email = f"buyer{order % 2}@example.com"
        rows.append(
            f"#{1000 + order},{email},{status},{day},{total},{quantity},{item},{price},{buyer}"
        )
        previous_order = order
    dataset = miner.read("\n".join([*rows, ""]).encode())
    assert list(map(" ".join, dataset.decode_rows(slice(None)))) == BASKETS[:2] + BASKETS[3:]
    assert dataset.total_value == TOTAL - get_order_total(3, 0, 0)
    assert dataset.options["customer_column"] == "Email"


@pytest.mark.parametrize(
    ("name", "sale", "void"),
    [
        ("Void", "", "Y"),
        ("is_voided", "0", "1"),
        ("Status", "1", "VOID"),
        ("state", "ok", "Cancelled"),
    ],
)
def test_void_lines_are_no_sales(name, sale, void):
    content = (
        f"order,item,price,{name}\n1,tea,2,{sale}\n1,jam,3,{void}\n2,oat,4,{void}\n3,tea,2,{sale}\n"
    )
    assert (read_baskets(content), miner.read(content.encode()).total_value) == (["tea", "tea"], 4)
    assert read_note_counts(content)["void_rows"] == 2
    assert read_baskets(content, keep_voided=True) == ["jam tea", "oat", "tea"]


@pytest.mark.parametrize("item_name", ["item", "items"])
def test_order_that_is_exported_again_as_void_is_deleted(item_name):
    options = {"layout": "long" if item_name == "item" else "baskets", "item_column": item_name}
    header = f"order,{item_name},status\n"
    dataset = miner.read(f"{header}1,tea,paid\n2,jam,paid\n".encode(), **options)
    later = f"{header}2,jam,void\n3,oat,void\n4,fig,paid\n".encode()
    appended = miner.append(dataset, later, repeated_keys="replace")
    assert appended.decode_rows(slice(None)) == [["tea"], ["fig"]]


def test_several_currencies_are_never_summed():
    euros = b"order,item,price,currency\n1,tea,2,EUR\n2,jam,3,eur\n"
    dollars = b"3,tea,2,USD\n"
    dataset = miner.read(euros + dollars)
    assert (dataset.total_value, "EUR, USD" in dataset.notes[-1]["detail"]) == (None, True)
    with pytest.raises(UnreadableFileError, match="several currencies"):
        miner.read(euros + dollars, price_column="price")
    with pytest.raises(UnreadableFileError, match="several currencies"):
        miner.append(miner.read(euros), b"order,item,price,currency\n" + dollars)
    with pytest.raises(UnreadableFileError, match="several currencies"):
        miner.read(b"order,item,qty,price,ccy\n1,a,1,2,EUR\n2,a,-1,300,JPY\n", price_column="price")
    assert miner.read(euros + dollars, confirmed=True).total_value == 7


@pytest.mark.parametrize(
    "template", ["{n}× {item}", "{n} x {item}", "{item} x{n}", "{item} (×{n})"]
)
def test_multipliers_are_removed_from_labels(template):
    cells = [
        ", ".join(template.format(n=n, item=item) for order, item, n, _ in LINES if order == index)
        for index in range(1, 31)
    ]
    content = "order,items\n" + "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells))
    assert read_baskets(content) == BASKETS


def test_pack_size_may_be_part_of_a_label():
    content = "eggs x6,tea\neggs x12,jam,tea\ntea,jam\n"
    results = [
        read_baskets(content, **reading["options"])[0] for reading in capture_readings(content)
    ]
    assert results == ["eggs tea", "eggs x6 tea"]


@pytest.mark.parametrize(
    "header", ["floor,let", "q1,q2", "sleep,mood"], ids=["yes/no", "numbered", "dense"]
)
def test_zero_may_be_a_coded_value(header):
    generator = random.Random(0)
    answers = ["yes", "no"] if "let" in header else "0123"
    rows = [f"{generator.choice('000123')},{generator.choice(answers)}\n" for _ in range(60)]
    layouts = [
        reading["options"]["layout"] for reading in capture_readings(f"{header}\n{''.join(rows)}")
    ]
    assert "table" in layouts[:3]


def test_one_hot_after_an_id_without_a_header_is_offered():
    content = "".join(f"T{n},1,{n % 2},0\n" for n in range(20))
    assert capture_readings(content)[0]["preview"][:2] == [["column_2"], ["column_2", "column_3"]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("tea,jam,tea \n1,0,0\n0,1,1\n1,1,0\n", ["tea", "jam tea", "jam tea"]),
        (
            ",basket\n1,rye,oat\n2,jam\n3,oat,rye,fig\n4,jam,fig\n5,oat\n",
            ["oat rye", "jam", "fig oat rye", "fig jam", "oat"],
        ),
        ("1 10 2 a b\n1 15 1 c\n2 10 3 a b c\n2 20 2 b c\n", ["a b", "c", "a b c", "b c"]),
        ('// saved\n{"items": ["a", "b"]}\n# more\n{"items": ["c"]}\n', ["a b", "c"]),
        ('March orders\n\n{"items": ["a", "b"]}\n{"items": ["c"]}\n', ["a b", "c"]),
        (
            "soy milk,rye bread\ngreen tea\nsoy milk,green tea\n",
            ["rye bread soy milk", "green tea", "green tea soy milk"],
        ),
        ("order,item,store\n1,a,HILL\n1,b,Hill\n2,a,Bay\n2,c,Bay\n", ["a b", "a c"]),
    ],
)
def test_file_is_unambiguous(content, expected):
    assert read_baskets(content) == expected


def test_store_in_capitals_does_not_split_a_receipt():
    content = "order,item,store\n1,a,Hill\n1,b,HILL\n1,c,Bay\n"
    assert read_baskets(content, transaction_columns=["order", "store"]) == ["a b", "c"]


@pytest.mark.parametrize("item_column", [["product", "size"], "product, size"])
def test_item_may_be_several_columns(item_column):
    content = b"order,product,size\n1,tee,S\n1,tee,M\norder,product,size\n2,cap,\n"
    dataset = miner.read(content, item_column=item_column)
    appended = miner.append(dataset, b"size,order,product\nS,3,tee\n")
    assert appended.decode_rows(slice(None)) == [["tee / M", "tee / S"], ["cap"], ["tee / S"]]


def test_sheets_are_read_as_one_table():
    content = make_workbook(
        first=[["order", "item"], [1, "tea"], [1, "jam"], [2, "oat"]],
        second=[["Second week"], [], ["Item", "Order"], ["fig", 3], ["tea", 3], ["tea", 4]],
    )
    assert capture_readings(content)[0]["options"]["all_sheets"] is True
    assert read_baskets(content, all_sheets=True) == ["jam tea", "oat", "fig tea", "tea"]


def test_receipt_numbers_that_restart_on_each_sheet_are_kept_apart():
    rows = [["order", "item"], *([order, item] for order, item, _, _ in LINES)]
    assert read_baskets(make_workbook(monday=rows, tuesday=rows), all_sheets=True) == BASKETS * 2


def test_sheet_with_other_columns_is_rejected():
    content = make_workbook(
        orders=[["order", "item"], [1, "tea"], [2, "oat"]],
        staff=[["customer", "city", "age"], ["C1", "Bay", 30], ["C2", "Hill", 40]],
    )
    with pytest.raises(UnreadableFileError, match="'staff' has other columns"):
        miner.read(content, all_sheets=True)


def make_age_table(ages):
    return ("age,kind\n" + "".join(f"{age},x\n" for age in ages)).encode()


def test_bin_edges_start_their_ranges():
    dataset = miner.read(
        make_age_table([5, 18, 29, 30, 65]), layout="table", bins={"Age": [18, 30, 65]}
    )
    assert [basket[0] for basket in dataset.decode_rows(slice(None))] == [
        "age=under 18",
        "age=18 to 29",
        "age=18 to 29",
        "age=30 to 64",
        "age=65 or more",
    ]
    assert dataset.options["bins"] == {"age": [18, 30, 65]}


@pytest.mark.parametrize("step", [1, 7, 0.25, 1 / 3])
def test_used_edges_give_the_same_items_again(step, tmp_path):
    ages = [n * step for n in range(-5, 40)]
    dataset = miner.read(make_age_table(ages), layout="table", bins=3)
    again = miner.read(make_age_table(ages[3:]), layout="table", bins=dataset.options["bins"])
    assert again.decode_rows(slice(None)) == dataset.decode_rows(slice(3, None))
    # An append cuts all values again, into as many ranges as were requested.
    appended = miner.append(save_and_reload(dataset, tmp_path), make_age_table([900]))
    assert appended.item_count == 4


@pytest.mark.parametrize(
    ("bins", "error", "message"),
    [
        ({"age": [3, 1]}, InvalidParametersError, "ascending"),
        ({"height": [1]}, UnreadableFileError, "no column 'height'"),
        ({"kind": [1]}, UnreadableFileError, "not numeric"),
    ],
)
def test_invalid_bin_edges_are_rejected(bins, error, message):
    with pytest.raises(error, match=message):
        miner.read(make_age_table([1, 2]), layout="table", bins=bins)


SHORT_LINES = [
    (1, "tea", 1, 3),
    (1, "jam", 2, 2),
    (2, "tea", 1, 3),
    (2, "ham", 3, 5),
    (3, "jam", 1, 2),
    (3, "ham", 2, 5),
]


def export_short_lines(header, cells):
    """Return six lines that are worth 37, of which the second order has 18, with `cells` added."""
    rows = (
        ",".join(map(str, (*line, cell))) for line, cell in zip(SHORT_LINES, cells, strict=True)
    )
    return "\n".join([f"order,item,quantity,price,{header}", *rows, ""]).encode()


@pytest.mark.parametrize(
    ("header", "cells", "expected_total"),
    [
        ("purchase_price", [1, 1, 1, 2, 1, 2], 37),
        ("amount_paid", [3, 4, 0, 0, 2, 10], 37),
        ("total", [3, 4, 3, "", 2, 10], 37),
        ("total", [9, 0, 20, 0, 14, 0], 37),
        ("Amount", [0.3, 0.4, 0.3, 1.5, 0.2, 1.1], 37),
        ("is_cancelable", ["true"] * 6, 37),
        ("subscription status", ["cancelled"] * 6, 37),
        ("Void", ["Y", "", "", "", "N", ""], 34),
        ("order_flag", [1, 1, "void", "void", 0, 0], 19),
        ("status", ["ok", "ok", "wc-cancelled", "wc-cancelled", "ok", "ok"], 19),
        ("Storno", "NNJJNN", 19),
        ("cancelled_at", ["", "", "2026-03-20", "2026-03-20", "", ""], 19),
        ("status,cancelled_at", ["paid,", ",", "paid,2026-03-20", ",", "paid,", ","], 19),
        ("deleted,state", ["0,ok", "0,ok", "0,cancel", "0,cancel", "0,ok", "0,ok"], 19),
    ],
)
def test_total_beside_another_column(header, cells, expected_total):
    assert miner.read(export_short_lines(header, cells)).total_value == expected_total


def test_void_column_of_an_appended_file_applies():
    dataset = miner.read(b"order,item\n1,tea\n")
    assert len(miner.append(dataset, b"order,item,voided\n2,tea,yes\n3,jam,no\n")) == 2


@pytest.mark.parametrize(
    ("rows", "expected_total"),
    [
        ("1,jam,1,4,0\n1,jam,-1,4,1\n", 3),
        ("1,jam,1,4,1\n1,jam,-1,4,1\n", 3),
        ("1,jam,1,4,0\nC2,jam,-1,4,1\n", 3),
        ("2,jam,1,4,1\nC3,jam,-1,4,1\n", 3),
        ("1,jam,1,4,0\nC2,jam,-1,4,void\n", 7),
    ],
)
def test_marked_reversal_is_a_return_unless_its_sale_is_marked(rows, expected_total):
    content = f"order,item,qty,price,cancelled\n1,tea,1,3,0\n{rows}".encode()
    assert miner.read(content, item_column="item").total_value == expected_total


def test_line_totals_after_the_first_rows_are_ambiguous():
    header = b"order,item,qty,price\n"
    singles = b"".join(b"%d,%s,1,3\n" % (n // 2 + 100, (b"a", b"b")[n % 2]) for n in range(1200))
    totals = export_lines(price=get_line_total).removeprefix(header)
    assert capture_readings(header + singles + totals)[0]["total_value"] == float(3600 + TOTAL)
    with pytest.raises(AmbiguousFileError, match="grows with the quantity"):
        miner.append(miner.read(header + singles), header + totals)


def test_price_by_weight_is_ambiguous_and_a_flat_price_is_not():
    content = "order,item,kg,price_per_kg\n1,fig,0.35,2\n1,nut,0.25,3\n2,fig,0.5,2\n"
    assert capture_readings(content)[0]["total_value"] == 2.45
    flat_prices = export_lines(price=lambda order, *_: 5 + order // 31)
    assert miner.read(flat_prices).total_value == 5 * sum(line[2] for line in LINES)


@pytest.mark.parametrize("name", ["Name", "SalesOrderNumber"])
def test_order_id_is_preferred_to_a_timestamp_or_a_customer(name):
    rows = (
        f"#{1000 + order},2026-03-02 09:{min(order, 29):02},{item}\n" for order, item, *_ in LINES
    )
    assert read_baskets(f"{name},Created at,product\n{''.join(rows)}") == BASKETS


def test_explicit_row_counts_apply_to_each_sheet():
    sheets = {
        f"week {n}": [["Sales"], ["order", "item"], [n, "tea"], [n, "jam"], [9, "end"]]
        for n in (1, 2)
    }
    baskets = read_baskets(make_workbook(**sheets), all_sheets=True, skip_rows=1, skip_footer=1)
    assert baskets == ["jam tea"] * 2
