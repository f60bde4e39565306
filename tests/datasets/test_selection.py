"""Mining a selection equals mining a file of only those rows."""

import functools
from datetime import date, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miner
from miner.errors import (
    InvalidParametersError,
    MissingTimestampsError,
    UnknownAttributeError,
    UnknownItemError,
    UnknownValueError,
)
from tests.conftest import get_public_data_path, to_count_dict
from tests.datasets.orders import (
    export_lines,
    flatten_lines,
    generate_orders,
    get_order_time,
    read_orders,
)
from tests.strategies import TARGETS

ATTRIBUTE_GETTERS = {
    "Country": lambda order: order[0].country,
    "Store": lambda order: order[0].store,
    "time.year": lambda order: str(get_order_time(order).year),
    "time.month": lambda order: f"{get_order_time(order):%Y-%m}",
    "time.weekday": lambda order: f"{get_order_time(order):%A}",
    "time.hour": lambda order: str(get_order_time(order).hour),
}
SHOP = miner.read(
    b"order,item,date,Country,size,note\n"
    b"1,tea,2026-03-01 08:00,France,S,x\n1,jam,2026-03-01 08:00,France,S,y\n"
    b"2,tea,2026-03-02 00:00,Spain,s,\n3,oat,2026-03-03 08:00,,M,\n4,fig,,Spain,M,\n"
)


@st.composite
def generate_selections(draw):
    orders = draw(generate_orders())
    selection = {}
    for key in ("where", "where_not"):
        names = draw(st.lists(st.sampled_from(list(ATTRIBUTE_GETTERS)), max_size=2, unique=True))
        values = {name: sorted(set(map(ATTRIBUTE_GETTERS[name], orders))) for name in names}
        selection[key] = {
            name: draw(st.lists(st.sampled_from(values[name]), min_size=1, max_size=3))
            for name in names
        }
    times = sorted(set(map(get_order_time, orders)))
    middle = len(times) // 2
    selection["since"] = draw(st.none() | st.sampled_from(times[:middle] or [None]))
    selection["before"] = draw(st.none() | st.sampled_from(times[middle:]))
    selection["last_days"] = draw(st.sampled_from([None, None, 1, 7, 20]))
    return orders, selection


def is_selected(order, selection, newest):
    time = get_order_time(order)
    return (
        all(ATTRIBUTE_GETTERS[name](order) in values for name, values in selection["where"].items())
        and all(
            ATTRIBUTE_GETTERS[name](order) not in values
            for name, values in selection["where_not"].items()
        )
        and (selection["since"] or time) <= time < (selection["before"] or datetime.max)
        and newest - time < timedelta(days=selection["last_days"] or 1000)
    )


def get_rows(frame):
    return frame.with_columns(pl.col(pl.List).cast(pl.List(pl.String))).rows()


@given(
    generate_selections(),
    st.sampled_from(TARGETS),
    st.sampled_from([{"min_support": 0.2}, {"top_k": 5}, {}]),
)
def test_selection_result_equals_filtered_file(case, target, threshold):
    orders, selection = case
    newest = max(map(get_order_time, orders))
    selected_orders = [order for order in orders if is_selected(order, selection, newest)]
    parameters = {"target": target, "min_confidence": 0.3, "sort_ties": True, **threshold}
    result = miner.mine(read_orders(export_lines(flatten_lines(orders))), **parameters, **selection)
    assert result.transaction_count == result.rules.transaction_count == len(selected_orders)
    if not selected_orders:
        assert (len(result), len(result.rules.to_polars()), "No transaction" in result.note) == (
            0,
            0,
            True,
        )
        return
    expected = miner.mine(read_orders(export_lines(flatten_lines(selected_orders))), **parameters)
    assert get_rows(result.to_polars()) == get_rows(expected.to_polars())
    assert get_rows(result.rules.to_polars()) == get_rows(expected.rules.to_polars())


@functools.cache
def load_online_retail():
    path = get_public_data_path("files/online_retail_full.csv.gz")
    roles = {"transaction_columns": ["InvoiceNo"], "item_column": "Description"}
    options = roles | {"quantity_column": "Quantity"}
    time = pl.col("InvoiceDate").str.to_datetime().min().over("InvoiceNo")
    return miner.read(path, **options), pl.read_csv(path, infer_schema=False), time, options


@pytest.mark.parametrize(
    ("selection", "build_filter"),
    [
        ({"where": {"Country": ["Germany"]}}, lambda _: pl.col("Country") == "Germany"),
        (
            {"where_not": {"Country": "United Kingdom"}},
            lambda _: pl.col("Country") != "United Kingdom",
        ),
        (
            {"since": "2011-11-01", "before": "2011-12-01"},
            lambda time: (time.dt.year() == 2011) & (time.dt.month() == 11),
        ),
        ({"where": {"time.weekday": ["Sunday"]}}, lambda time: time.dt.weekday() == 7),
    ],
)
def test_online_retail_selection_equals_filtered_file(selection, build_filter):
    dataset, frame, time, options = load_online_retail()
    expected = miner.read(frame.filter(build_filter(time)).write_csv().encode(), **options)
    result = miner.mine(dataset, min_support=0.02, **selection)
    assert result.transaction_count == len(expected) < len(dataset)
    assert to_count_dict(result) == to_count_dict(miner.mine(expected, min_support=0.02)) != {}


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({"where": {"Country": "France"}}, ["jam tea"]),
        ({"where": "country= spain"}, ["tea", "fig"]),
        ({"where": ["Country=France", "Country=Spain", "size=M"]}, ["fig"]),
        ({"where": '{"size": ["s"]}'}, ["tea"]),
        ({"where": {"Country": [""]}}, ["oat"]),
        ({"where_not": {"Country": "Spain", "size": "S"}}, ["oat"]),
        ({"where": {"time.hour": [8, "00"], "time.year": 2026}}, ["jam tea", "tea", "oat"]),
        ({"where_not": {"time.weekday": "sunday"}}, ["tea", "oat", "fig"]),
        ({"since": date(2026, 3, 2)}, ["tea", "oat"]),
        ({"before": "2026-03-02"}, ["jam tea"]),
        ({"since": "2026-03", "before": "2026-03-01T08:00:01+09:00"}, ["jam tea"]),
        ({"last_days": 2}, ["tea", "oat"]),
        ({"since": "2027"}, []),
    ],
)
def test_selection_syntaxes_select_expected_rows(selection, expected):
    assert list(map(" ".join, miner.select(SHOP, **selection).decode_rows(slice(None)))) == expected


@pytest.mark.parametrize(
    ("selection", "error_type", "cause", "near_matches"),
    [
        ({"where": {"Contry": "x"}}, UnknownAttributeError, "no attribute 'Contry'", ["Country"]),
        (
            {"where_not": {"Country": "Frnace"}},
            UnknownValueError,
            "where_not.*'Frnace'",
            ["France"],
        ),
        ({"where": {"note": "x"}}, UnknownAttributeError, "several values", None),
        ({"where": {"date": "x"}}, UnknownAttributeError, "It is the time", None),
        ({"where": {"time.month": "2026-3"}}, UnknownValueError, "time.month", ["2026-03"]),
        ({"where": {"Country": []}}, InvalidParametersError, "at least 1", None),
        ({"where": "France"}, InvalidParametersError, "Country=France", None),
        ({"since": "01/03/2026"}, InvalidParametersError, "ISO date", None),
        ({"since": "2026-03-02", "before": "2026-03-02"}, InvalidParametersError, "earlier", None),
        ({"last_days": 0}, InvalidParametersError, "last_days", None),
        ({"include": ["rye"], "last_days": 1}, UnknownItemError, "rye", None),
    ],
)
def test_invalid_selection_reports_cause_and_near_matches(
    selection, error_type, cause, near_matches
):
    with pytest.raises(error_type, match=cause) as exc_info:
        miner.mine(SHOP, **selection)
    assert near_matches is None or exc_info.value.facts["near_matches"] == near_matches


@pytest.mark.parametrize("engine", [{}, {"counting": "scan"}])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("parameter", ["include", "exclude", "consequents"])
def test_items_are_validated_against_unfiltered_dataset(parameter, target, engine):
    parameters = {parameter: ["oat"], "target": target, "engine": engine, "min_confidence": 0}
    result = miner.mine(SHOP, where={"Country": "France"}, min_count=1, **parameters)
    assert bool(len(result)) == (parameter != "include" and target != "generators")
    assert len(miner.mine(SHOP, since="2027", **parameters)) == 0


def test_selection_without_metadata_is_rejected():
    with pytest.raises(MissingTimestampsError, match=r"last_days.*time_column"):
        miner.mine([["a"]], last_days=3)
    with pytest.raises(UnknownAttributeError, match="It has none"):
        miner.mine(b"a b\n", where={"Country": "France"})


def test_selection_can_be_mined_and_appended_to():
    spanish = miner.select(SHOP, where={"Country": "Spain"})
    assert spanish.to_polars().select("key", "size").rows() == [("2", "s"), ("4", "M")]
    assert miner.mine(spanish, where={"size": "M"}).transaction_count == 1
    appended = miner.append(spanish, b"order,item,date\n1,rye,9999-12-31 24:00\n", confirmed=True)
    assert (appended.labels.to_list(), appended.time_range["last"].year) == (
        ["fig", "rye", "tea"],
        9999,
    )
