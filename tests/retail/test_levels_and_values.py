"""Levels and values agree with brute force, and with published figures."""

import threading
from fractions import Fraction
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import miner
from miner.analysis.explanation import Explanation, RunSummary
from miner.analysis.values import calculator, horizontal_sums, vertical_sums
from miner.engine.scheduling import search
from miner.errors import InvalidParametersError, MissingValuesError, StoppedError
from miner.parameters import MiningParameters
from miner.runtime.execution_context import ExecutionContext
from tests.conftest import ROOT, get_public_data_path, load_expected_results, to_count_dict
from tests.engine.test_oracle import search_limits
from tests.retail.shops import level_lists, mine_in_parts, shops
from tests.strategies import TARGETS, engine_options

ORDERS = ROOT / "examples/orders.csv"
CATALOG = ROOT / "examples/catalog.csv"


def filter_by_target(all_itemsets, target, min_count):
    def matches_target(itemset, count):
        superset_counts = [
            superset_count
            for superset, (superset_count, *_) in all_itemsets.items()
            if superset > itemset
        ]
        return {
            "all": True,
            "closed": count not in superset_counts,
            "maximal": max(superset_counts, default=0) < min_count,
            "generators": all(all_itemsets[itemset - {item}][0] > count for item in itemset),
        }[target]

    return {
        itemset: statistics
        for itemset, statistics in all_itemsets.items()
        if itemset and statistics[0] >= min_count and matches_target(itemset, statistics[0])
    }


@settings(max_examples=2 * settings.default.max_examples)
@given(
    shops,
    level_lists,
    st.sampled_from(TARGETS),
    st.sampled_from([1, 2, 5]),
    engine_options,
    search_limits,
    st.data(),
)
def test_itemsets_rules_and_values_match_brute_force(
    shop, levels, target, min_count, engine, limits, data
):
    exclude = data.draw(st.lists(st.sampled_from(shop.items), max_size=1))
    all_itemsets = shop.enumerate_itemsets(levels, exclude)
    labels = sorted(set().union(*all_itemsets))
    include = data.draw(st.lists(st.sampled_from(labels), max_size=1)) if labels else []
    min_value = data.draw(st.sampled_from([None, None, "4.5", "30"]))
    max_size = data.draw(st.sampled_from([2, 9, 9]))
    parts = data.draw(st.sampled_from([1, 3]))
    expected = {
        itemset: (count, float(value), float(basket_value))
        for itemset, (count, value, basket_value) in filter_by_target(
            all_itemsets, target, min_count
        ).items()
        if itemset >= set(include)
        and len(itemset) <= max_size
        and value >= Fraction(min_value or -(10**9))
    }
    options = {"levels": levels, "target": target, "min_count": min_count, "engine": engine}
    options |= {
        "include": include,
        "exclude": exclude,
        "max_size": max_size,
        "min_value": min_value,
    }
    # With no capacity for bitsets, the vertical method uses only the row lists.
    bitset_words = data.draw(st.sampled_from([0, 32, 10**6]))
    with (
        patch.object(search, "LIMITS", limits),
        patch.multiple(
            vertical_sums, _MIN_BITSET_WORDS=bitset_words, _BITSET_WORDS_PER_OCCURRENCE=0
        ),
        patch.object(calculator, "should_sum_horizontally", return_value=data.draw(st.booleans())),
    ):
        result = mine_in_parts(shop.dataset, parts, value=True, min_confidence=0.6, **options)
    rows = result.table.to_rows()
    assert {
        frozenset(row["items"]): (row["count"], row["value"], row["basket_value"]) for row in rows
    } == expected
    assert len(result) == len(rows) == len(expected)
    assert sorted(
        (
            sorted(row["antecedent"]),
            row["consequent"],
            row["antecedent_count"],
            row["value"],
            row["basket_value"],
        )
        for row in result.rules.table.to_rows()
    ) == sorted(
        (sorted(antecedent), [item], all_itemsets[antecedent][0], value, basket_value)
        for itemset, (count, value, basket_value) in expected.items()
        for item in itemset
        if (antecedent := itemset - {item}) and 5 * count >= 3 * all_itemsets[antecedent][0]
    )


@given(shops, level_lists, st.sampled_from(["all", "closed", "generators"]), st.integers(1, 30))
def test_top_k_with_levels_matches_brute_force(shop, levels, target, k):
    all_itemsets = shop.enumerate_itemsets(levels)
    counts = sorted(
        (count for count, *_ in filter_by_target(all_itemsets, target, 1).values()), reverse=True
    )
    expected = filter_by_target(all_itemsets, target, counts[k - 1] if len(counts) >= k else 1)
    result = miner.mine(shop.dataset, levels=levels, target=target, top_k=k)
    assert to_count_dict(result) == {
        itemset: statistics[0] for itemset, statistics in expected.items()
    }


@pytest.mark.parametrize("chunk_size", [None, 2000, 1 << 19])
def test_values_are_exact_across_many_row_blocks(monkeypatch, chunk_size):
    monkeypatch.setattr(calculator, "should_sum_horizontally", lambda *_: bool(chunk_size))
    monkeypatch.setattr(horizontal_sums, "_CHUNK_OCCURRENCES", chunk_size)
    monkeypatch.setattr(horizontal_sums, "_CHUNK_OCCURRENCES_PER_ITEMSET", 0)
    generator = np.random.default_rng(0)
    occurs = generator.random((3000, 30)) < np.geomspace(0.6, 0.004, 30)
    cents = generator.integers(1, 999, (3000, 30))
    orders, items = np.nonzero(occurs)
    frame = pl.DataFrame({"order": orders, "item": items, "cents": cents[occurs]})
    roles = {"transaction_columns": ["order"], "item_column": "item", "value_column": "cents"}
    for row in miner.mine(frame, min_count=12, value=True, **roles).table.to_rows():
        item_indices = list(map(int, row["items"]))
        rows = occurs[:, item_indices].all(axis=1)
        assert (row["value"], row["basket_value"]) == (
            cents[rows][:, item_indices].sum(),
            (cents * occurs)[rows].sum(),
        )


@pytest.mark.parametrize(
    "expected", load_expected_results("catalogs"), ids=lambda case: "+".join(case.get("levels", ()))
)
def test_public_catalogs_match_expected_results(expected):
    roles = {"transaction_columns": ["order_id"], "item_column": "product_id"}
    baskets = miner.read(
        get_public_data_path(f"files/{expected['baskets']}"),
        **roles if "insta" in expected["baskets"] else {},
    )
    options = {name: expected[name] for name in ("levels", "min_count", "min_confidence")}
    result = miner.mine(
        baskets.with_catalog(get_public_data_path(f"catalogs/{expected['catalog']}")), **options
    )
    totals = (
        len(result),
        len(result.table.items.values),
        result.table.counts.sum(),
        len(result.rules),
    )
    assert totals == tuple(
        expected[name] for name in ("itemsets", "sum_sizes", "sum_counts", "rules")
    )


def test_multilevel_rule_matches_the_arules_example():
    groceries = miner.read(get_public_data_path("files/groceries.csv")).with_catalog(
        get_public_data_path("catalogs/groceries_hierarchy.csv")
    )
    rules = miner.rules(groceries, levels=["item", "level2"], min_support=0.01, min_confidence=0.9)
    assert rules.table.counts.tolist() == [124]


@pytest.mark.parametrize(
    "expected", load_expected_results("values"), ids=lambda case: case.get("file")
)
def test_public_values_match_expected_results(expected):
    options = {name: expected[name] for name in ("min_count", "min_value")}
    result = miner.mine(get_public_data_path(f"values/{expected['file']}"), **options)
    assert (len(result), result.table.values.sum()) == (
        expected["itemsets"],
        expected["sum_of_values"],
    )


def test_explanation_reports_values_and_level_and_value_reasons():
    orders = miner.read(ORDERS).with_catalog(CATALOG)
    parameters = MiningParameters(levels=("item", "aisle"), min_count=2, min_value=10**6)
    row = miner.mine(
        orders, levels=parameters.levels, min_size=2, top_k=1, value=True
    ).table.to_rows()[0]
    grouped = miner.select(orders, levels=parameters.levels)
    statistics = Explanation(grouped, row["items"], [], ExecutionContext()).compute_statistics()
    assert [statistics[key] for key in ("value", "basket_value", "antecedent_names")] == [
        row[key] for key in ("value", "basket_value", "names")
    ]
    reasons = Explanation(
        grouped, ["tea", "aisle=hot drinks"], [], ExecutionContext()
    ).find_reasons(RunSummary(parameters, 2, 0))
    assert [name for name, _ in reasons] == ["levels", "min_value"]


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"levels": ["isle"]}, "Did you mean 'aisle'"),
        (
            {"levels": ["item", "aisle"], "include": ["tea", "aisle=hot drinks"]},
            "ancestor or descendant",
        ),
        ({"levels": ["item", "aisle"], "engine": {"counting": "scan"}}, "one level"),
        ({"value": True, "count_only": True}, "count_only"),
    ],
)
def test_invalid_level_and_value_parameters_are_rejected(options, pattern):
    with pytest.raises(InvalidParametersError, match=pattern):
        miner.mine(miner.read(ORDERS).with_catalog(CATALOG), **options)


def test_missing_values_or_catalog_error_names_the_remedy():
    with pytest.raises(MissingValuesError, match="price_column"):
        miner.mine([["a"]], value=True)
    with pytest.raises(MissingValuesError, match="Row 3"):
        miner.mine(b"order,item,price\n1,a,2\n1,b,free?\n", value=True)
    with pytest.raises(InvalidParametersError, match="catalogue"):
        miner.mine([["a"]], levels=["aisle"])
    assert "min_value" in miner.mine(ORDERS, min_value=10**9).note


def test_value_calculation_can_be_stopped():
    orders = miner.read(ORDERS).with_catalog(CATALOG)
    stop = threading.Event()
    value_calculator = calculator.ValueCalculator(orders, ExecutionContext(stop=stop))
    table = miner.mine(orders).table
    stop.set()
    with pytest.raises(StoppedError):
        value_calculator.add_values(table, None)
