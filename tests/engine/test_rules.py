"""Rules, their measures, explanations and threshold sweeps."""

import math
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import association_rules, fpgrowth
from scipy.stats import hypergeom

import miner
from miner.analysis.explanation import Explanation, RunSummary
from miner.analysis.thresholds import sweep_support_thresholds
from miner.errors import InvalidParametersError, TooManyResultsError
from miner.parameters import MiningParameters
from miner.results.measures import RuleCounts
from miner.runtime.execution_context import ExecutionContext
from tests.conftest import ROOT, parse_transactions, to_count_dict
from tests.oracle import iter_subsets
from tests.strategies import generate_mining_requests

MEASURE_NAMES = (
    "confidence lift leverage conviction zhang jaccard cosine kulczynski certainty imbalance "
    "chi_squared p_value"
)


def mine_rules_by_name(baskets, **parameters):
    baskets = parse_transactions(baskets) if isinstance(baskets, str) else baskets
    rows = miner.rules(baskets, **parameters).to_polars().to_dicts()
    return {f"{''.join(row['antecedent'])}>{''.join(row['consequent'])}": row for row in rows}


def make_transactions_with_counts(transaction_count, x_count, y_count, joint_count):
    return miner.Transactions.from_baskets(
        [["x", "y"]] * joint_count
        + [["x"]] * (x_count - joint_count)
        + [["y"]] * (y_count - joint_count)
        + [[]] * (transaction_count - x_count - y_count + joint_count)
    )


@pytest.fixture(scope="module")
def example():
    return miner.read(ROOT / "examples" / "baskets.csv")


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        (
            (10, 4, 5, 3),
            [0.75, 1.5, 0.1, 2, 5 / 9, 0.5, 3 / 20**0.5, 0.675, 0.5, 1 / 6, 5 / 3, 11 / 42],
        ),
        ((10, 2, 5, 2), [1, 2, 0.1, math.inf, 0.625, 0.4, 2 / 10**0.5, 0.7, 1, 0.6, 2.5, 2 / 9]),
        ((10, 5, 8, 3), [0.6, 0.75, -0.1, 0.5, -0.4, 0.3, 3 / 40**0.5, 0.4875, -0.25, 0.3, 2.5, 1]),
        ((4, 2, 4, 2), [1, 1, 0, None, 0, 0.5, 0.5**0.5, 0.75, None, 0.5, None, 1]),
    ],
)
def test_measures_match_the_worked_values(counts, expected):
    rule = mine_rules_by_name(
        make_transactions_with_counts(*counts), min_count=1, min_confidence=0
    )["x>y"]
    assert [rule[name] for name in MEASURE_NAMES.split()] == pytest.approx(expected)


def test_chi_squared_does_not_overflow():
    transaction_count = 2 * 10**9
    assert RuleCounts(
        transaction_count,
        [transaction_count // 2],
        [transaction_count // 2],
        [transaction_count // 2],
    ).compute_measure("chi_squared")[0] == pytest.approx(transaction_count)


@pytest.mark.parametrize(
    "counts",
    [(200_000, 90_000, 80_000, 36_200), (200_000, 90_000, 80_000, 35_800), (9000, 20, 30, 12)],
)
def test_p_values_match_scipy(counts):
    transaction_count, x_count, y_count, joint_count = counts
    rule = mine_rules_by_name(
        make_transactions_with_counts(*counts), min_count=1, min_confidence=0
    )["x>y"]
    assert rule["p_value"] == pytest.approx(
        hypergeom.sf(joint_count - 1, transaction_count, x_count, y_count), rel=1e-7, abs=0
    )


def test_measures_match_mlxtend_where_definitions_agree(example):
    baskets = example.decode_rows(slice(None))
    one_hot = pd.DataFrame(
        {label: [label in basket for basket in baskets] for label in example.labels}
    )
    mlxtend_rules = association_rules(
        fpgrowth(one_hot, 0.039, use_colnames=True), min_threshold=0.301
    )
    actual_rules = (
        miner.rules(example, min_support=0.039, min_confidence=0.301, max_consequent_size=9)
        .to_polars()
        .to_dicts()
    )
    actual_rules = {
        (frozenset(rule["antecedent"]), frozenset(rule["consequent"])): rule
        for rule in actual_rules
    }
    assert len(actual_rules) == len(mlxtend_rules) > 100
    names = {
        name: name
        for name in (
            "support",
            "confidence",
            "lift",
            "leverage",
            "conviction",
            "jaccard",
            "kulczynski",
        )
    }
    for rule in mlxtend_rules.to_dict("records"):
        actual_rule = actual_rules[rule["antecedents"], rule["consequents"]]
        for name, mlxtend_name in (names | {"zhang": "zhangs_metric"}).items():
            assert actual_rule[name] == pytest.approx(rule[mlxtend_name])


def test_small_inputs_give_the_expected_rules():
    assert "a>b" in mine_rules_by_name("a b x3 / a / c x6", min_count=3, min_confidence=0.75)
    from_maximal = mine_rules_by_name(
        "a b x2 / a", min_count=2, target="maximal", min_confidence=0.5
    )
    assert {name: rule["confidence"] for name, rule in from_maximal.items()} == {
        "a>b": 2 / 3,
        "b>a": 1,
    }
    assert len(mine_rules_by_name("a b c x2", min_confidence=1)) == 9
    assert len(mine_rules_by_name("a b c x2", min_confidence=1, max_consequent_size=2)) == 12
    improved = mine_rules_by_name(
        "a b c x2 / a c / b / d", min_count=1, min_confidence=0, min_improvement=-1
    )
    assert (improved["a>c"]["improvement"], improved["ab>c"]["improvement"]) == (0.4, 0)
    ruleless_result = miner.mine(
        parse_transactions("a b c / a b / a c / b c"), min_count=1, min_confidence=0.9
    )
    assert (
        len(ruleless_result),
        len(ruleless_result.rules),
        "min_confidence" in ruleless_result.note,
    ) == (7, 0, True)


def test_rules_are_generated_from_more_than_64_items():
    baskets = miner.Transactions.from_baskets([range(80)] * 2 + [range(79)])
    assert (
        len(
            miner.rules(
                baskets, min_count=2, target="maximal", min_confidence=1, max_consequent_size=2
            )
        )
        == 79 + 3081
    )
    with pytest.raises(InvalidParametersError, match="max_size"):
        miner.rules(baskets, min_count=2, target="maximal", min_confidence=1, min_improvement=0)


def test_max_results_applies_to_rules(example):
    parameters = {"min_confidence": 0, "max_consequent_size": 5, "max_results": 3000}
    with pytest.raises(TooManyResultsError, match="3,000 rules") as caught:
        miner.rules(example, min_count=4, **parameters)
    assert (
        1000
        < len(miner.rules(example, min_count=caught.value.facts["min_count"], **parameters))
        <= 3000
    )


@given(
    generate_mining_requests("abcd"),
    st.integers(1, 4),
    st.fixed_dictionaries(
        {"min_confidence": st.sampled_from([0, 0.5, 1])},
        optional={
            "max_consequent_size": st.just(2),
            "min_lift": st.just(1),
            "min_improvement": st.just(0.05),
            "max_p_value": st.just(1),
        },
    ),
)
def test_an_explanation_gives_reasons_exactly_for_what_is_missing(
    request_, min_count, rule_options
):
    baskets, exclude, constraints = request_
    parameters = rule_options | constraints | {"min_count": min_count, "exclude": exclude}
    transactions = miner.Transactions.from_baskets(baskets)
    result = miner.mine(transactions, **parameters)
    reported = {(itemset, frozenset()) for itemset in to_count_dict(result)}
    reported |= {
        (frozenset(antecedent), frozenset(consequent))
        for antecedent, consequent, *_ in result.rules.to_polars().rows()
    }
    summary = RunSummary(MiningParameters.parse(parameters), min_count, result.rules.test_count)
    for itemset in list(iter_subsets(transactions.labels))[1::2]:
        for consequent in list(iter_subsets(itemset))[:-1][:5]:
            explanation = Explanation(
                transactions, list(itemset - consequent), list(consequent), ExecutionContext()
            )
            assert explanation.compute_statistics()["count"] == sum(
                itemset <= set(basket) for basket in baskets
            )
            assert (not explanation.find_reasons(summary)) == (
                (itemset - consequent, consequent) in reported
            )


def test_threshold_sweep_is_exact_and_ends_above_the_limit(example):
    rows, is_complete = sweep_support_thresholds(example, 1000, 600)
    assert is_complete
    assert rows[-2]["itemsets"] <= 1000 < rows[-1]["itemsets"]
    for row in rows:
        result = miner.mine(example, min_support=row["min_support"])
        assert (result.min_count, len(result)) == (row["min_count"], row["itemsets"])


def test_threshold_sweep_is_incomplete_after_a_timeout(example):
    assert sweep_support_thresholds(example, 10**9, 0) == ([], False)


def test_threshold_sweep_can_stop_during_its_first_point():
    item_matrix = np.random.default_rng(0).random((2000, 120)) < 0.99
    dense_transactions = miner.Transactions.from_baskets(map(np.flatnonzero, item_matrix))
    assert sweep_support_thresholds(dense_transactions, 10**9, 0.1) == ([], False)
    stop = threading.Event()
    stop.set()
    assert sweep_support_thresholds(dense_transactions, 10**9, 3600, stop) == ([], False)
