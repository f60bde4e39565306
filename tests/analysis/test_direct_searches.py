"""`predict` and `per_item` against brute force."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

import miner
from miner.analysis.explanation import Explanation, RunSummary
from miner.errors import InvalidParametersError, UnknownItemError
from miner.runtime.execution_context import ExecutionContext
from tests.analysis.brute_force import get_rule_counts, iter_prediction_rules, make_counter
from tests.conftest import get_public_data_path, to_count_dict
from tests.oracle import iter_subsets
from tests.strategies import generate_basket_lists


def assert_tables_are_consistent(result, baskets):
    get_count = make_counter(baskets)
    transaction_count = len(baskets)
    rows = result.rules.table.to_rows()
    for row in rows:
        antecedent_count, consequent_count = (
            get_count(frozenset(row[side])) for side in ("antecedent", "consequent")
        )
        assert (row["antecedent_count"], row["consequent_count"]) == (
            antecedent_count,
            consequent_count,
        )
        assert row["p_value"] == pytest.approx(
            hypergeom.sf(row["count"] - 1, transaction_count, antecedent_count, consequent_count)
        )
    assert [row["lift"] for row in rows] == sorted((row["lift"] for row in rows), reverse=True)
    assert to_count_dict(result) == {
        antecedent | {consequent}: rule_count
        for (antecedent, consequent), rule_count in get_rule_counts(result).items()
    }
    order = [(-row["count"], len(row["items"]), row["items"]) for row in result.table.to_rows()]
    assert order == sorted(order)
    assert bool(result.note) == (not rows)


def assert_explanations_match(result, labels, data):
    summary = RunSummary(result.parameters, result.min_count, result.rules.test_count)
    rules = get_rule_counts(result)
    for items in data.draw(
        st.lists(st.sampled_from(list(iter_subsets(labels, (1, 2, 3)))), max_size=3)
    ):
        consequent, *antecedent = items
        itemset = Explanation(result.transactions, list(items), [], ExecutionContext())
        assert (not itemset.find_reasons(summary)) == (frozenset(items) in to_count_dict(result))
        if antecedent:
            rule = Explanation(result.transactions, antecedent, [consequent], ExecutionContext())
            assert (not rule.find_reasons(summary)) == (
                (frozenset(antecedent), consequent) in rules
            )


@given(generate_basket_lists("abcdefg"), st.data())
def test_predict_matches_brute_force(baskets, data):
    labels = data.draw(st.permutations(sorted(set().union(*baskets))))
    target_count = data.draw(st.integers(1, 2))
    targets, non_targets = labels[:target_count], labels[target_count:]
    exclude = non_targets[: data.draw(st.sampled_from([0, 0, 1]))]
    include = non_targets[1:][: data.draw(st.sampled_from([0, 0, 1]))]
    constraints = {
        "min_confidence": data.draw(st.sampled_from(["0", "0.5", "0.9", "1"])),
        "min_improvement": data.draw(st.sampled_from([None, "0.1"])),
        "min_size": data.draw(st.sampled_from([1, 1, 3])),
        "max_size": data.draw(st.sampled_from([None, None, 3])),
    }
    expected = {
        (antecedent, target): rule_count
        for antecedent, target, rule_count, confidence, improvement in iter_prediction_rules(
            baskets, targets, set(labels) - set(exclude)
        )
        if confidence >= Fraction(constraints["min_confidence"])
        and improvement >= Fraction(constraints["min_improvement"] or 0)
        and constraints["min_size"] <= len(antecedent) + 1 <= (constraints["max_size"] or 99)
        and antecedent.issuperset(include)
    }
    name = data.draw(st.sampled_from(["min_count", "top_k"]))
    value = data.draw(st.integers(1, 5))
    counts = sorted(expected.values(), reverse=True)
    if name == "min_count":
        expected_min_count = value
    else:
        expected_min_count = counts[value - 1] if value <= len(counts) else 1
    result = miner.mine(
        baskets, predict=targets, exclude=exclude, include=include, **constraints, **{name: value}
    )
    assert result.min_count == expected_min_count
    assert get_rule_counts(result) == {
        rule: rule_count
        for rule, rule_count in expected.items()
        if rule_count >= expected_min_count
    }
    assert_tables_are_consistent(result, baskets)
    assert_explanations_match(result, labels, data)


def test_predict_matches_exhaustive_mining_on_sparse_data():
    generator = np.random.default_rng(0)
    occurs = generator.random((6000, 400)) < 0.5 / np.arange(1, 401)
    baskets = miner.Transactions.from_baskets(map(np.flatnonzero, occurs))
    parameters = {"min_count": 4, "min_confidence": 0.6}
    expected = miner.mine(baskets, consequents=["2"], min_improvement="1e-12", **parameters)
    assert (
        get_rule_counts(miner.mine(baskets, predict="2", **parameters))
        == get_rule_counts(expected)
        != {}
    )


@given(generate_basket_lists(), st.data())
def test_per_item_matches_brute_force(baskets, data):
    labels = data.draw(st.permutations(sorted(set().union(*baskets))))
    get_count = make_counter(baskets)
    per_item = data.draw(st.integers(1, 4))
    min_count = data.draw(st.sampled_from([None, 3]))
    confidence = data.draw(st.sampled_from([None, "0.6"]))
    exclude = labels[1:][: data.draw(st.integers(0, 1))]
    items = sorted(set(labels) - set(exclude))
    expected = {}
    for antecedent in items:
        antecedent_count = get_count((antecedent,))
        min_joint_count = max(min_count or 1, Fraction(confidence or 0) * antecedent_count)
        candidates = sorted(
            (-get_count((antecedent, item)), get_count((item,)), item)
            for item in items
            if item != antecedent
        )
        accepted = [
            ((frozenset([antecedent]), consequent), -negated_count)
            for negated_count, consequent_count, consequent in candidates
            if -negated_count * len(baskets) > antecedent_count * consequent_count
            and -negated_count >= min_joint_count
        ]
        expected.update(accepted[:per_item])
    result = miner.mine(
        baskets, per_item=per_item, min_count=min_count, min_confidence=confidence, exclude=exclude
    )
    assert get_rule_counts(result) == expected
    assert_tables_are_consistent(result, baskets)
    assert_explanations_match(result, labels, data)


@pytest.fixture(scope="module")
def shop():
    return miner.read("examples/orders.csv").with_catalog("examples/catalog.csv")


@pytest.mark.parametrize("search", [{"per_item": 99}, {"predict": "tea", "min_count": 3}])
def test_direct_search_supports_values_and_levels_at_any_thread_count(shop, search):
    parameters = {"levels": shop.levels, "min_value": 40, "max_size": 3}
    result = miner.mine(shop, **parameters, **search)
    exhaustive = miner.mine(shop, **parameters, min_count=1, min_confidence=0)

    def get_valued_rules(result):
        rows = result.rules.table.to_rows()
        return {
            (*row["antecedent"], *row["consequent"], row["value"], row["basket_value"])
            for row in rows
        }

    assert set() < get_valued_rules(result) <= get_valued_rules(exhaustive)
    assert (
        miner.mine(shop, **parameters, **search, threads=1)
        .rules.to_polars()
        .equals(result.rules.to_polars())
    )


def test_highlights_cover_all_poisonous_mushrooms():
    table = miner.read(get_public_data_path("files/mushrooms_header.csv"))
    highlights = miner.rules(table, predict="type=p", min_count=8, min_confidence=1).highlights()
    assert len(highlights) <= 8
    assert sum(row["newly_covered"] for row in highlights) == 3916
    rules = get_rule_counts(miner.mine(table, predict="Type", min_support=0.01))
    assert rules[frozenset(["odor=f"]), "type=p"] == 2160
    assert {target for _, target in rules} == {"type=e", "type=p"}


@pytest.mark.parametrize(
    ("parameters", "error", "pattern"),
    [
        ({"predict": "tee"}, UnknownItemError, "Did you mean 'tea'"),
        ({"predict": "tea", "exclude": ["tea"]}, InvalidParametersError, "in predict and exclude"),
        (
            {"predict": "tea", "target": "closed"},
            InvalidParametersError,
            "target cannot be combined with",
        ),
        ({"per_item": 5, "top_k": 9}, InvalidParametersError, "top_k cannot be combined with"),
        ({"per_item": 5, "min_size": 3}, InvalidParametersError, "min_size 3 excludes"),
        ({"holdout": 0.2}, InvalidParametersError, "needs min_confidence, per_item or predict"),
        ({"holdout": 1, "per_item": 5}, InvalidParametersError, "less than 1"),
    ],
)
def test_invalid_direct_search_parameters_are_rejected(shop, parameters, error, pattern):
    with pytest.raises(error, match=pattern):
        miner.mine(shop, **parameters)
