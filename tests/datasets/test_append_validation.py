"""An append neither loses nor duplicates orders: it gives the right count, or a specific error."""

import functools
import random
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

import miner
from miner.errors import AmbiguousFileError, DuplicateKeysError, UnreadableFileError
from tests.conftest import get_public_data_path, save_and_reload
from tests.datasets.nights import (
    FIRST_DAY,
    PRICES,
    change_keys,
    encode_lines,
    export_orders,
    format_lines,
    generate_night,
    generate_nights,
)

DAY_FIRST = "%d/%m/%Y %H:%M"
ROLES = {"transaction_columns": ["receipt"], "item_column": "item", "quantity_column": "quantity"}
HISTORY = generate_nights(range(23))  # from 20 January to 11 February
NEXT_NIGHT = generate_night(23)


def read_orders(orders, *export_arguments, **options):
    return miner.read(export_orders(orders, *export_arguments), **ROLES | options)


@functools.cache
def read_history(time_format=DAY_FIRST):
    return read_orders(HISTORY, time_format)


def capture_readings(cause, function, *arguments, **options):
    with pytest.raises(AmbiguousFileError, match=cause) as exc_info:
        function(*arguments, **options)
    return [reading["options"] for reading in exc_info.value.facts["readings"]]


def sum_values(orders):
    return sum(order.value for order in orders)


@pytest.mark.parametrize(
    "wrong_date", ["12/02/2062", "12/02/2027", "12/02/2025", "01/01/1970", "02/12/2026"]
)
@pytest.mark.parametrize("is_first_file", [False, True])
def test_misdated_row_is_named(wrong_date, is_first_file):
    lines = format_lines(NEXT_NIGHT + generate_night(24), DAY_FIRST)
    lines[5] = lines[5].replace("12/02/2026", wrong_date)
    with pytest.raises(AmbiguousFileError, match=f"Row 7 has '{wrong_date}") as exc_info:
        if is_first_file:
            miner.read(encode_lines(lines), **ROLES)
        else:
            miner.append(read_history(), encode_lines(lines), keep_days=365)
    assert exc_info.value.facts["row"] == 7


def test_wholly_misdated_file_is_rejected():
    for year in (2062, 2027, 2006):
        night = [replace(order, time=order.time.replace(year=year)) for order in NEXT_NIGHT]
        with pytest.raises(AmbiguousFileError, match="Row 2 has"):
            miner.append(read_history(), export_orders(night, DAY_FIRST))


def test_month_first_file_in_day_first_data_is_ambiguous():
    file = export_orders(NEXT_NIGHT, "%m/%d/%Y %H:%M")
    options, _ = capture_readings("Row 2 has '02/12/2026", miner.append, read_history(), file)
    assert options == {"date_order": "mdy"}
    appended = miner.append(read_history(), file, **options)
    assert appended.time_range["last"].date() == datetime(2026, 2, 12).date()


def test_confirmed_future_date_does_not_move_the_newest_time():
    night = [replace(NEXT_NIGHT[0], time=datetime(2062, 2, 12)), *NEXT_NIGHT[1:]]
    file = export_orders(night, DAY_FIRST)
    appended = miner.append(read_history(), file, keep_days=365, confirmed=True)
    appended = miner.append(appended, export_orders(generate_night(24), DAY_FIRST), keep_days=365)
    assert len(appended) == 25 * 40
    assert len(miner.select(appended, last_days=0.5)) == 41


@pytest.mark.parametrize(
    "orders",
    [
        generate_night(200),  # after a seasonal closure
        generate_night(-100),  # a backfill
        [*generate_night(-150, order_count=1), *NEXT_NIGHT],  # an old order exported again
        generate_nights(range(30, 400, 30), order_count=1),
    ],
    ids=range(4),
)
def test_ordinary_date_gaps_are_accepted(orders):
    appended = miner.append(read_history(), export_orders(orders, DAY_FIRST))
    assert len(appended) == len(HISTORY) + len(orders)


@pytest.mark.slow
def test_each_night_of_a_year_is_accepted():
    files = [export_orders(generate_night(day, 6), DAY_FIRST) for day in range(0, 365, 9)]
    assert len(miner.read(files, **ROLES)) == 6 * len(files)


def test_file_that_would_expire_entirely_is_ambiguous():
    file = export_orders(generate_night(-100), DAY_FIRST)
    (options,) = capture_readings("whole file", miner.append, read_history(), file, keep_days=30)
    assert miner.append(read_history(), file, **options).files[-1]["expired_count"] == 40


@pytest.mark.parametrize("policy", [None, "separate", "replace"])
@pytest.mark.parametrize("roles", [ROLES, {}])
def test_ids_that_restart_within_a_file_extend_the_key(policy, roles, tmp_path):
    nights = [generate_night(day, first_key=1) for day in range(5)]
    first = save_and_reload(miner.read(export_orders(nights[0], "%F"), **roles), tmp_path)
    file = export_orders(nights[1] + nights[2] + nights[3], "%F")
    options, _ = capture_readings("used again", miner.append, first, file, repeated_keys=policy)
    appended = miner.append(first, file, **options)
    assert (len(appended), appended.options["transaction_columns"]) == (160, ["receipt", "date"])
    appended = miner.append(
        appended, export_orders(nights[3] + nights[4], "%F"), repeated_keys="replace"
    )
    single_file_dataset = read_orders(
        [order for night in nights for order in night],
        "%F",
        transaction_columns=["receipt", "date"],
    )
    assert appended.to_polars().equals(
        single_file_dataset.to_polars().select(appended.to_polars().columns)
    )


def test_key_that_spans_days_in_the_first_file_may_do_so_later(tmp_path):
    first = save_and_reload(read_orders(generate_nights(range(2), first_key=1)), tmp_path)
    file = export_orders(generate_nights(range(2, 4), first_key=1))
    assert len(miner.append(first, file, repeated_keys="merge")) == 40


def test_key_can_only_be_extended():
    with pytest.raises(UnreadableFileError, match=r"must include the dataset's key \(receipt\)"):
        miner.append(read_history(), export_orders(NEXT_NIGHT), transaction_columns=["country"])


@pytest.mark.parametrize("policy", ["replace", "merge"])
def test_ids_that_restart_each_night_are_ambiguous(policy):
    first = read_orders(generate_night(0, first_key=1))
    file = export_orders(generate_night(1, first_key=1))
    readings = capture_readings("another date", miner.append, first, file, repeated_keys=policy)
    assert [len(miner.append(first, file, **options)) for options in readings] == [80, 80, 40]


def test_restarted_ids_without_dates_are_distinguished_from_corrections():
    night = generate_night(0, first_key=1)
    first = read_orders(night, "-")
    file = export_orders(generate_night(1, first_key=1), "-")
    capture_readings("unrelated items", miner.append, first, file, repeated_keys="replace")
    corrected = export_orders(
        [replace(order, items=(*order.items[1:], "salt")) for order in night], "-"
    )
    assert len(miner.append(first, corrected, repeated_keys="replace")) == 40


@pytest.mark.parametrize("format_key", ["{}.0", "00{}", "#{}", '"{},0"'])
def test_reformatted_ids_are_recognised(format_key):
    orders = change_keys(HISTORY[-40:] + NEXT_NIGHT, format_key.format)
    file = export_orders(orders, DAY_FIRST)
    with pytest.raises(DuplicateKeysError, match="40 transaction ids"):
        miner.append(read_history(), file)
    appended = miner.append(read_history(), file, repeated_keys="replace")
    assert (len(appended), appended.files[-1]["replaced_count"]) == (len(HISTORY) + 40, 40)


def test_similar_ids_of_other_orders_are_not_merged():
    first = read_orders(change_keys(generate_night(0, first_key=1), "a{}".format))
    other_till = change_keys(generate_night(1, first_key=1), "A{}".format)
    assert len(miner.append(first, export_orders(other_till))) == 80


def test_float_ids_within_one_file_are_one_key():
    assert len(miner.read(b"order,item\n1,a\n1.0,b\n1.10,a\n", transaction_columns=["order"])) == 2


@pytest.mark.parametrize(
    ("key_columns", "formats"),
    [
        (["receipt", "date"], ("%F %H:%M", "%F %T")),
        (["receipt", "date"], ("%F %T", DAY_FIRST)),
        (["receipt", "date"], ("%F", "%F %T")),
        (["date"], ("%F %H:%M", "%F %T")),
    ],
)
def test_key_times_may_change_precision(key_columns, formats):
    first = read_orders(HISTORY, formats[0], transaction_columns=key_columns)
    file = export_orders(HISTORY[-40:] + NEXT_NIGHT, formats[1])
    appended = miner.append(first, file, repeated_keys="replace")
    assert (len(appended), appended.total_value) == (960, sum_values(HISTORY + NEXT_NIGHT))


def test_zero_quantities_void_an_order_and_a_return_does_not():
    orders = [replace(HISTORY[-1], quantity=0), replace(HISTORY[-2], quantity=-1), *NEXT_NIGHT]
    orders.append(replace(generate_night(24)[0], quantity=0))
    appended = read_history()
    for replaced_count in (1, 40):
        appended = miner.append(appended, export_orders(orders, DAY_FIRST), repeated_keys="replace")
        assert appended.to_polars()["key"].to_list() == [
            order.key for order in HISTORY[:-1] + NEXT_NIGHT
        ]
        counts = appended.files[-1]["transaction_count"], appended.files[-1]["replaced_count"]
        assert counts == (40, replaced_count)


def test_confirmed_applies_only_to_its_request():
    with_subtotals = [f"{order.key},{order.time},Subtotal,1,9,Spain" for order in NEXT_NIGHT]
    first = export_orders(HISTORY)
    file = encode_lines(format_lines(NEXT_NIGHT) + with_subtotals)
    capture_readings("Subtotal", miner.append, miner.read(first, confirmed=True, **ROLES), file)
    assert "Subtotal" in miner.read(first, file, confirmed=True, **ROLES).labels


@pytest.mark.parametrize("first_encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", None])
def test_utf8_file_never_inherits_another_encoding(first_encoding, encoding):
    first = read_orders(HISTORY[:40], "%F", first_encoding, encoding=first_encoding)
    appended = miner.append(first, export_orders(NEXT_NIGHT, "%F", encoding or first_encoding))
    assert appended.labels.to_list() == sorted(PRICES)
    assert [note["code"] for note in appended.notes] == ([] if encoding else ["inherited_encoding"])
    assert appended.options["encoding"] == first_encoding


def test_merge_of_repeated_lines_is_ambiguous():
    file = export_orders(HISTORY[-40:] + NEXT_NIGHT, DAY_FIRST)
    options, _ = capture_readings(
        "value twice", miner.append, read_history(), file, repeated_keys="merge"
    )
    appended = miner.append(read_history(), file, **options)
    assert appended.total_value == sum_values(HISTORY + NEXT_NIGHT)


def generate_baskets(count, seed=0, item_count=11):
    generator = random.Random(seed)
    items = list(PRICES)[:item_count]
    return [",".join(generator.sample(items, generator.randint(1, 3))) for _ in range(count)]


def encode_baskets(baskets):
    return "\n".join([*baskets, ""]).encode()


BASKETS = generate_baskets(550)


@pytest.mark.parametrize(
    ("earlier", "later", "expected_count"),
    [
        ([BASKETS[:500]], BASKETS, 550),
        ([BASKETS[:200], BASKETS[200:500]], BASKETS, 550),
        ([BASKETS[:500]], BASKETS[480:], 550),
        ([BASKETS[50:]], BASKETS, 550),
        ([BASKETS[:500]], sorted(BASKETS), 550),
        ([BASKETS[:500]], BASKETS[:250] + BASKETS[251:], 549),
        ([BASKETS[:6]], BASKETS[:8], 8),
    ],
    ids=["cumulative", "two files", "rolling", "newest first", "sorted", "one deleted", "short"],
)
def test_overlap_without_ids_is_recognised(earlier, later, expected_count):
    first = miner.read(list(map(encode_baskets, earlier)), layout="baskets", delimiter=",")
    file = encode_baskets(later)
    with pytest.raises(DuplicateKeysError, match="cumulative"):
        miner.append(first, file)
    for policy in ("replace", "merge"):
        assert len(miner.append(first, file, repeated_keys=policy)) == expected_count
    assert len(miner.append(first, file, repeated_keys="separate")) == len(first) + len(later)


def test_cumulative_exports_read_together_count_once():
    files = [encode_baskets(BASKETS[:end]) for end in (300, 400, 500, 550)]
    dataset = miner.read(files, layout="baskets", repeated_keys="replace")
    assert len(dataset) == 550
    assert [file["replaced_count"] for file in dataset.files] == [0, 300, 400, 500]


@pytest.mark.parametrize("item_count", [3, 11])
@pytest.mark.parametrize("arrange", [list, sorted])
def test_independent_files_without_ids_do_not_overlap(item_count, arrange):
    counts = [5, 40, 300, 2000, 10, 2000]
    files = [
        encode_baskets(arrange(generate_baskets(count, seed, item_count)))
        for seed, count in enumerate(counts)
    ]
    assert len(miner.read(files, layout="baskets", delimiter=",")) == sum(counts)


@pytest.mark.parametrize(
    "name", ["groceries.csv", "Market_Basket_Optimisation.csv", "mushrooms_header.csv"]
)
def test_real_files_split_in_two_do_not_overlap(name):
    lines = get_public_data_path(f"files/{name}").read_bytes().splitlines(keepends=True)
    single_file_dataset = miner.read(b"".join(lines))
    header = lines[: single_file_dataset.options["header"]]
    first = miner.read(b"".join(lines[:4000]), **single_file_dataset.options)
    assert len(miner.append(first, b"".join(header + lines[4000:]))) == len(single_file_dataset)


def format_with_two_countries(orders):
    lines = format_lines(orders, DAY_FIRST)
    return lines + [f"{order.key},{order.time:{DAY_FIRST}},salt,1,1,Peru" for order in orders]


def test_attribute_survives_some_orders_with_two_values():
    first = read_orders(HISTORY[:800], DAY_FIRST)
    appended = miner.append(first, encode_lines(format_with_two_countries(HISTORY[800:810])))
    assert len(miner.select(appended, where={"country": ["France", "Spain"]})) == 810


def test_dropping_an_attribute_requires_confirmation():
    first = read_orders(HISTORY[:80], DAY_FIRST)
    file = encode_lines(format_with_two_countries(HISTORY[80:120]))
    readings = capture_readings("several values of 'country'", miner.append, first, file)
    retained, dropped = (miner.append(first, file, **options) for options in readings)
    assert retained.attributes[0]["name"] == "country"
    assert "dropped_attributes" in [note["code"] for note in dropped.notes]


def test_files_list_what_each_added(tmp_path):
    (tmp_path / "first.csv").write_bytes(export_orders(HISTORY[:120]))
    first = save_and_reload(miner.read(tmp_path / "first.csv", **ROLES), tmp_path)
    file = export_orders(HISTORY[110:160])
    appended = save_and_reload(
        miner.append(first, file, repeated_keys="replace", keep_days=2.5), tmp_path
    )
    assert [list(entry.values())[:2] + list(entry.values())[3:] for entry in appended.files] == [
        ["first.csv", (tmp_path / "first.csv").stat().st_size, 120, 0, 0],
        [None, len(file), 50, 10, 40],
    ]
    assert appended.files[0]["added_at"] == first.files[0]["added_at"]
    assert appended.time_range["first"] > FIRST_DAY + timedelta(days=1)


def shift_times(orders, **duration):
    return [replace(order, time=order.time + timedelta(**duration)) for order in orders]


@pytest.mark.parametrize(("late_count", "days"), [(1, 28), (1, 59), (6, 40), (40, 100)])
def test_dates_that_jump_ahead_do_not_expire_the_dataset(late_count, days):
    orders = shift_times(NEXT_NIGHT[:late_count], days=days) + NEXT_NIGHT[late_count:]
    file = export_orders(orders, "%F %T")
    capture_readings("far from|jump from", miner.append, read_history(), file, keep_days=28)


def test_weekend_gap_expires_orders_without_confirmation():
    file = export_orders(generate_night(25), DAY_FIRST)
    assert len(miner.append(read_history(), file, keep_days=2)) == 40


@pytest.mark.parametrize("policy", ["replace", "merge"])
def test_same_ids_in_another_store_are_ambiguous(policy):
    north, south = (
        export_orders([replace(order, country=store) for order in NEXT_NIGHT]).replace(
            b"country", b"store"
        )
        for store in ("North", "South")
    )
    first = miner.read(north, **ROLES)
    readings = capture_readings("another store", miner.append, first, south, repeated_keys=policy)
    assert len(miner.append(first, south, **readings[0])) == 80


@pytest.mark.parametrize("time_format", ["%F", "%F %T"])
def test_ids_that_restart_on_the_same_day_are_ambiguous(time_format):
    first = read_orders(generate_night(0, first_key=1), time_format)
    second_shift = shift_times(generate_night(1, first_key=1), hours=-17)
    file = export_orders(second_shift, time_format)
    capture_readings("unrelated items", miner.append, first, file, repeated_keys="replace")


@pytest.mark.parametrize("policy", ["replace", "merge"])
def test_few_restarted_ids_among_others_are_ambiguous(policy):
    restarted = generate_night(23, order_count=20, first_key=1001)
    others = HISTORY[-80:] if policy == "replace" else generate_night(23, order_count=80)
    file = export_orders(others + restarted, DAY_FIRST)
    capture_readings("another date", miner.append, read_history(), file, repeated_keys=policy)


def test_overlapping_merge_under_a_customer_key_is_ambiguous(tmp_path):
    def export_days(*days):
        return export_orders(generate_nights(days, first_key=1)).replace(b"receipt", b"customer")

    first = miner.read(export_days(0, 1), **ROLES | {"transaction_columns": ["customer"]})
    first = save_and_reload(first, tmp_path)
    capture_readings("overlaps", miner.append, first, export_days(1, 2), repeated_keys="merge")
    appended = miner.append(first, export_days(2), repeated_keys="merge")
    assert appended.total_value == sum_values(generate_nights(range(3)))


def test_key_extended_by_the_time_ignores_the_clock(tmp_path):
    def export_with_line_times(day):
        orders = generate_night(day, first_key=1)
        salt_lines = [replace(order, items=("salt",)) for order in shift_times(orders, seconds=9)]
        return export_orders(orders + salt_lines)

    appended = miner.read(export_with_line_times(0), **ROLES)
    appended = miner.append(
        appended, export_with_line_times(1), transaction_columns=["receipt", "date"]
    )
    appended = miner.append(save_and_reload(appended, tmp_path), export_with_line_times(2))
    assert len(appended) == 120
    assert len(miner.append(appended, export_with_line_times(0), repeated_keys="replace")) == 120


@pytest.mark.parametrize(
    ("first_time", "second_time"), [("09:00+01:00", "08:00Z"), ("09:00", "09:00:41")]
)
def test_edited_order_is_matched_by_its_rewritten_time(first_time, second_time):
    files = [
        f"order,date,item\n1,2026-03-01T{time},{item}\n".encode()
        for time, item in ((first_time, "tea"), (second_time, "jam"))
    ]
    dataset = miner.read(files, transaction_columns=["order", "date"], repeated_keys="replace")
    assert dataset.decode_rows(slice(None)) == [["jam"]]


def test_reordered_export_that_lacks_a_basket_is_recognised():
    baskets = generate_baskets(220, seed=5)
    first = miner.read(encode_baskets(baskets[:200]), layout="baskets", delimiter=",")
    unique_basket = next(basket for basket in baskets if baskets.count(basket) == 1)
    file = encode_baskets(sorted(basket for basket in baskets if basket != unique_basket))
    with pytest.raises(DuplicateKeysError, match="cumulative"):
        miner.append(first, file)


def test_suggested_options_resolve_subtotal_rows_on_append():
    subtotals = [f"{order.key},{order.time},Subtotal,1,9,{order.country}" for order in NEXT_NIGHT]
    file = encode_lines(format_lines(NEXT_NIGHT) + subtotals)
    options, _ = capture_readings("Subtotal", miner.append, read_history(), file)
    appended = miner.append(read_history(), file, **options)
    assert appended.total_value == sum_values(HISTORY + NEXT_NIGHT)


def test_one_purchase_among_many_returns_is_accepted():
    returns = [replace(order, quantity=-1) for order in NEXT_NIGHT[1:]]
    file = export_orders([NEXT_NIGHT[0], *returns], DAY_FIRST)
    assert len(miner.append(read_history(), file)) == len(HISTORY) + 1


def test_explicit_date_order_resolves_ambiguous_row():
    late_edit = generate_night(14, order_count=1, first_key=1)  # 3 February
    file = export_orders(late_edit + generate_night(42), DAY_FIRST)  # 3 March
    capture_readings("Row 2 has '03/02/2026", miner.append, read_history(), file)
    assert len(miner.append(read_history(), file, date_order="dmy")) == len(HISTORY) + 41
