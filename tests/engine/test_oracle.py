"""Every combination of parameters matches the brute-force oracle."""

from collections import Counter
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import miner
from miner.engine.scheduling import search
from miner.engine.scheduling.tuning import SearchLimits
from tests.conftest import to_count_dict
from tests.oracle import Oracle
from tests.strategies import SCAN_OPTIONS, TARGETS, engine_options, generate_mining_requests

# Small inputs never reach the default limits, so these force every cause of a branch split.
search_limits = st.sampled_from(
    [
        SearchLimits(),
        SearchLimits(branch_work=0, call_work=1),
        SearchLimits(branch_work=40),
        SearchLimits(trie_nodes=516),
        SearchLimits(trie_nodes=540),
        SearchLimits(branch_words=20),
    ]
)
with_more_examples = settings(max_examples=4 * settings.default.max_examples)


def assert_matches_oracle(request, min_count, **arguments):
    baskets, exclude, constraints = request
    expected = Oracle(baskets, exclude).find_itemsets(min_count, **constraints)
    arguments |= constraints | {"min_count": min_count, "exclude": exclude}
    transactions = miner.Transactions.from_baskets(baskets)
    assert to_count_dict(miner.mine(transactions, **arguments)) == expected
    assert miner.count(transactions, **arguments) == Counter(map(len, expected))


@with_more_examples
@given(
    generate_mining_requests(), st.sampled_from([1, 1, 2, 3, 5, 12]), engine_options, search_limits
)
def test_bitset_search_matches_the_oracle(request_, min_count, engine, limits):
    with patch.object(search, "LIMITS", limits):
        assert_matches_oracle(request_, min_count, engine=engine)


@with_more_examples
@given(
    generate_mining_requests(),
    st.sampled_from([1, 1, 2, 3, 5, 12]),
    engine_options,
    st.sampled_from(SCAN_OPTIONS),
)
def test_scan_search_matches_the_oracle(request_, min_count, order_options, scan_options):
    assert_matches_oracle(request_, min_count, engine=order_options | scan_options)


@pytest.mark.parametrize("target", TARGETS)
def test_every_combination_of_scan_options_matches_the_oracle(target):
    baskets = [
        "abcde",
        "abcd",
        "abcd",
        "abce",
        "bcdef",
        "acdf",
        "abf",
        "cef",
        "a",
        "abcdef",
        "bdef",
    ]
    expected = Oracle(baskets).find_itemsets(2, target)
    transactions = miner.Transactions.from_baskets(map(list, baskets))
    for scan_options in SCAN_OPTIONS:
        for perfect_extensions in (True, False):
            engine = scan_options | {"perfect_extensions": perfect_extensions}
            assert (
                to_count_dict(miner.mine(transactions, min_count=2, target=target, engine=engine))
                == expected
            )


@with_more_examples
@given(
    generate_mining_requests(),
    st.sampled_from([1, 2, 5, 20, 100, 10**6]),
    st.booleans(),
    search_limits,
)
def test_top_k_matches_the_oracle(request_, k, count_only, limits):
    baskets, exclude, constraints = request_
    oracle = Oracle(baskets, exclude)
    threshold = oracle.find_top_k_count(k, **constraints)
    expected = oracle.find_itemsets(threshold, **constraints)
    with patch.object(search, "LIMITS", limits):
        transactions = miner.Transactions.from_baskets(baskets)
        result = miner.mine(
            transactions, top_k=k, exclude=exclude, count_only=count_only, **constraints
        )
    assert result.min_count == threshold
    assert result.counts_by_size == Counter(map(len, expected))
    assert count_only or to_count_dict(result) == expected


@given(generate_mining_requests(), st.sampled_from([3, 30, 10**7]))
def test_default_threshold_is_at_least_two_and_fits(request_, limit):
    baskets, exclude, constraints = request_
    oracle = Oracle(baskets, exclude)
    transactions = miner.Transactions.from_baskets(baskets)
    result = miner.mine(transactions, exclude=exclude, max_results=limit, **constraints)
    assert to_count_dict(result) == oracle.find_itemsets(result.min_count, **constraints)
    assert len(result) <= limit
    if len(oracle.find_itemsets(2, **constraints)) <= limit:
        assert result.min_count == 2
    elif constraints["target"] != "maximal":
        assert len(oracle.find_itemsets(result.min_count - 1, **constraints)) > limit


confidences = st.sampled_from(
    ["0", "0.25", "0.5", "0.6", "0.75", "0.6666666666666666666666667", "1"]
)


@with_more_examples
@given(
    generate_mining_requests("abcdef"),
    st.integers(1, 3),
    st.fixed_dictionaries(
        {"min_confidence": confidences},
        optional={
            "max_consequent_size": st.integers(1, 5),
            "min_lift": st.sampled_from(["0.5", "1", "1.25", "1.0000000000000000000000001"]),
            "min_improvement": st.sampled_from(["-0.1", "0", "0.0001", "0.25"]),
            "max_p_value": st.sampled_from(["0.05", "1"]),
            "consequents": st.integers(1, 3),
        },
    ),
)
def test_rules_match_the_oracle(request_, min_count, rule_options):
    baskets, exclude, constraints = request_
    rule_options["consequents"] = sorted(set().union(*baskets))[
        : rule_options.get("consequents", 0)
    ]
    oracle = Oracle(baskets, exclude)
    expected, expected_test_count = oracle.find_rules(
        oracle.find_itemsets(min_count, **constraints), **rule_options
    )
    transactions = miner.Transactions.from_baskets(baskets)
    result = miner.rules(
        transactions, min_count=min_count, exclude=exclude, **constraints, **rule_options
    )
    frame = result.to_polars()
    assert (result.test_count, len(result)) == (expected_test_count, len(expected))
    assert frame["lift"].is_sorted(descending=True)
    for rule in frame.iter_rows(named=True):
        antecedent = frozenset(rule["antecedent"])
        consequent = frozenset(rule["consequent"])
        expected.remove((antecedent, consequent))
        counts = [rule["count"], rule["antecedent_count"], rule["consequent_count"]]
        assert counts == [
            oracle.counts[side] for side in (antecedent | consequent, antecedent, consequent)
        ]
        assert rule["p_value"] == pytest.approx(
            float(oracle.compute_p_value(antecedent, consequent)), rel=1e-9
        )
        improvement = (
            float(oracle.compute_improvement(antecedent, consequent))
            if "min_improvement" in rule_options
            else None
        )
        assert rule["improvement"] == improvement
