"""A run with no threshold stays small despite ties, and is complete for the limits it applied."""

import itertools
from collections import Counter
from unittest.mock import patch

import pytest
from hypothesis import given

import miner
from miner import itemset_miner
from miner.analysis.explanation import Explanation, RunSummary
from miner.engine.targets import default_threshold
from miner.runtime.execution_context import ExecutionContext
from tests.conftest import get_public_data_path, to_count_dict
from tests.oracle import Oracle, iter_subsets
from tests.strategies import TARGETS, generate_mining_requests
from tests.test_command_line import run_mine_command


def make_labels(item_count):
    return [f"i{index}" for index in range(item_count)]


@pytest.fixture(scope="module")
def online_retail():
    return miner.read(
        get_public_data_path("files/online_retail_full.csv.gz"),
        transaction_columns=["InvoiceNo"],
        item_column="StockCode",
        quantity_column="Quantity",
    )


def test_ties_in_a_small_segment_raise_the_count(online_retail):
    australia = miner.select(online_retail, where={"Country": ["Australia"]})
    result = miner.mine(australia, min_confidence=0.5)
    expected = miner.mine(australia, min_confidence=0.5, min_count=4)
    assert (result.min_count, len(result)) == (4, 199)
    assert to_count_dict(result) == to_count_dict(expected)
    assert len(result.rules) == len(expected.rules) > 0
    assert "count 3 gives more than 10,000 itemsets" in result.note
    assert miner.mine(australia, top_k=1000, count_only=True).itemset_count == 4_195_865


@pytest.mark.parametrize("target", TARGETS)
def test_every_country_stays_within_the_limit(online_retail, target):
    for country in ("Cyprus", "Iceland", "Italy", "Japan", "Norway", "Poland", "France"):
        parameters = {"where": {"Country": [country]}, "target": target}
        result = miner.mine(online_retail, min_confidence=0.5, **parameters)
        assert 0 < len(result) <= 10_000
        assert miner.count(online_retail, **parameters) == result.counts_by_size


@pytest.mark.parametrize(
    "engine", [{}, {"perfect_extensions": False}, {"counting": "scan"}], ids=str
)
@pytest.mark.parametrize(
    ("item_count", "expected"),
    [(14, {1: 14, 2: 91, 3: 364, 4: 1001}), (40, {1: 40, 2: 780}), (300, {1: 300})],
)
def test_identical_baskets_limit_the_size(item_count, expected, engine):
    baskets = [make_labels(item_count)] * 3
    result = miner.mine(baskets, min_confidence=0.5, engine=engine)
    assert (result.min_count, result.counts_by_size) == (3, expected)
    assert f"count 3 with max_size {max(expected)}" in result.note
    assert miner.count(baskets, engine=engine) == expected


@pytest.mark.parametrize("target", TARGETS)
def test_more_tied_items_than_the_limit_give_an_empty_result_with_the_cause(target):
    result = miner.mine([[label] for label in make_labels(10_001)] * 2, target=target)
    assert (result.min_count, len(result)) == (3, 0)
    assert "count 2 gives more than 10,000 itemsets" in result.note


def test_ties_within_the_limit_are_returned_without_a_note():
    result = miner.mine([make_labels(13)] * 2)
    assert (len(result), result.note) == (2**13 - 1, None)


def test_an_explicit_top_k_keeps_all_ties():
    result = miner.mine([make_labels(14)] * 2, top_k=1000)
    assert (len(result), result.note) == (2**14 - 1, None)


def test_predict_stops_above_tied_rules():
    # Each pair is in two baskets with the target, and no item alone predicts it as well.
    labels = make_labels(150)
    baskets = [[*labels, "target"]] * 2 + [[label] for label in labels]
    baskets += [["hint", "target"]] * 3
    result = miner.mine(baskets, predict="target")
    assert (result.min_count, len(result.rules)) == (3, 1)
    assert "count 2 gives more than 10,000 rules" in result.note
    assert len(miner.rules(baskets, predict="target", top_k=1000)) > 10_000


@given(generate_mining_requests())
def test_restricted_result_is_complete_and_explained(request_):
    baskets, exclude, constraints = request_
    transactions = miner.Transactions.from_baskets(baskets)
    with (
        patch.object(itemset_miner, "DEFAULT_TOP_K", 4),
        patch.multiple(
            default_threshold, DEFAULT_TOP_K=4, MAX_DEFAULT_RESULTS=8, _MIN_RESULT_FRACTION=0.25
        ),
    ):
        result = miner.mine(transactions, exclude=exclude, **constraints)
        counts_by_size = miner.count(transactions, exclude=exclude, **constraints)
    largest_size = max(result.counts_by_size, default=0)
    if "with max_size" in (result.note or ""):
        constraints = constraints | {"max_size": largest_size}
    oracle = Oracle(baskets, exclude)
    expected = oracle.find_itemsets(result.min_count, **constraints)
    assert to_count_dict(result) == expected
    assert len(expected) <= 8
    assert counts_by_size == Counter(map(len, expected))

    summary = RunSummary(result.parameters, result.min_count, 0, largest_size)
    for items in itertools.islice(iter_subsets(oracle.items, (1, 2, 3)), 0, None, 5):
        reasons = Explanation(transactions, sorted(items), [], ExecutionContext()).find_reasons(
            summary
        )
        assert (not reasons) == (items in expected)


@pytest.mark.parametrize("arguments", [[], ["--count-only"]], ids=str)
def test_the_command_prints_the_note(arguments):
    content = (" ".join(make_labels(40)) + "\n") * 3
    process = run_mine_command("-", "--layout=baskets", "--no-header", *arguments, stdin=content)
    assert len(process.stdout.splitlines()) == (3 if arguments else 821)
    assert process.stderr.startswith("Note: The default threshold is count 3 with max_size 2")
