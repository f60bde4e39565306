"""Highlights against brute force, on real data, and on noise."""

import math
import random
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.stats import hypergeom

import miner
from miner.analysis.highlights import bundles
from miner.errors import InvalidParametersError
from tests.analysis.brute_force import make_counter
from tests.conftest import get_public_data_path
from tests.oracle import iter_subsets
from tests.strategies import TARGETS, generate_basket_lists


def generate_planted_baskets(seed):
    generator = random.Random(seed)
    labels = "abcdefghij"
    patterns = [
        (generator.sample(labels, generator.randint(2, 6)), generator.random() / 3)
        for _ in range(3)
    ]
    return [
        {label for label in labels if generator.random() < 0.15}.union(
            *(items for items, probability in patterns if generator.random() < probability)
        )
        for _ in range(300)
    ]


@given(
    st.integers(0, 10**6), st.sampled_from(TARGETS), st.integers(1, 5), st.sampled_from([2, 2048])
)
@example(8897, "all", 1, 2)  # Selecting eliminates all untested itemsets while some are pending.
def test_bundles_match_brute_force(seed, target, min_size, first_round):
    baskets = generate_planted_baskets(seed)
    result = miner.mine(baskets, min_count=12, target=target, min_size=min_size)
    get_count = make_counter(baskets)
    n = len(baskets)
    significant = []
    for row_index, row in enumerate(result.table.to_rows()):
        items = frozenset(row["items"])
        joint_count = row["count"]
        if len(items) > 1:
            parts = map(frozenset, iter_subsets(items, range(1, len(items))))
            x, y = np.array([(get_count(part), get_count(items - part)) for part in parts]).T
            p_value = hypergeom.sf(joint_count - 1, n, x, y).max()
            if p_value <= 0.05 / 2 ** (len(items) - 1) / math.comb(10, len(items)):
                significant.append(
                    (
                        max(x * y) - joint_count * n,
                        row_index,
                        items,
                        joint_count * n / max(x * y),
                        p_value,
                    )
                )
    expected = []
    for *_, items, lift, p_value in sorted(significant):
        if all(items.isdisjoint(selected_items) for selected_items, _, _ in expected):
            expected.append((items, pytest.approx(lift), pytest.approx(p_value, rel=1e-6, abs=0)))
    with patch.object(bundles, "_FIRST_ROUND_SIZE", first_round):
        highlights = result.highlights()
        assert list(result.highlights(1)) == list(highlights)[:1]
    assert [(set(row["items"]), row["lift"], row["p_value"]) for row in highlights] == expected
    assert bool(highlights.note) == (not expected)


def test_long_bundle_is_found_without_enumerating_all_bipartitions():
    items = [f"part {n}" for n in range(40)]
    (row,) = miner.mine([items] * 50 + [["other"]] * 950, target="closed").highlights()
    assert (len(row["items"]), row["lift"]) == (40, 20)


@given(generate_basket_lists("abcdefg"))
def test_each_covering_rule_has_the_maximum_gain(baskets):
    result = miner.mine(
        baskets, predict=sorted(set().union(*baskets))[:2], min_count=1, min_confidence=0
    )
    uncovered = {item: list(map(set, baskets)) for item in "abcdefg"}

    def find_covered_baskets(rule):
        (target,) = rule["consequent"]
        return [basket for basket in uncovered[target] if {*rule["antecedent"], target} <= basket]

    rules = result.rules.table.to_rows()
    for row in result.highlights(1000):
        covered = find_covered_baskets(row)
        (target,) = row["consequent"]
        assert (
            row["newly_covered"]
            == len(covered)
            == max(len(find_covered_baskets(rule)) for rule in rules)
        )
        uncovered[target] = [basket for basket in uncovered[target] if basket not in covered]
    assert not any(map(find_covered_baskets, rules))


def test_value_sort_orders_highlights_and_requires_values():
    orders = miner.read("examples/orders.csv")
    highlights = miner.mine(orders, value=True).highlights(sort="value")
    values = list(highlights.to_pandas()["value"])
    assert values == sorted(values, reverse=True) != []
    assert "worth" in highlights.format_sentences()[0]
    with pytest.raises(InvalidParametersError, match="no value"):
        miner.mine(orders).highlights(sort="value")


def test_online_retail_has_many_bundles():
    path = get_public_data_path("files/online_retail_full.csv.gz")
    roles = {"transaction_columns": ["InvoiceNo"]}
    highlights = miner.mine(
        path, item_column="Description", quantity_column="Quantity", **roles
    ).highlights()
    items = [item for row in highlights for item in row["items"]]
    assert len(highlights) >= 10
    assert len(items) == len(set(items))


def test_data_without_associations_has_a_note():
    roles = {"transaction_columns": ["Member_number", "Date"], "item_column": "itemDescription"}
    highlights = miner.mine(
        get_public_data_path("files/Groceries_dataset.csv"), **roles
    ).highlights()
    assert (len(highlights), len(highlights.to_polars())) == (0, 0)
    assert "chance" in highlights.note


def test_shuffled_data_has_no_highlights():
    groceries = miner.read(get_public_data_path("files/groceries.csv"))
    occurs = np.arange(len(groceries))[:, None] < groceries.item_counts
    assert len(miner.mine(groceries).highlights()) > 5
    shuffled_matrices = (np.random.default_rng(seed).permuted(occurs, axis=0) for seed in range(20))
    highlight_lists = [
        miner.mine(list(map(np.flatnonzero, matrix)), min_count=3).highlights()
        for matrix in shuffled_matrices
    ]
    assert sum(map(bool, highlight_lists)) <= 1
