"""Published results on real data."""

from collections import Counter

import polars as pl
import pytest

import miner
from tests.conftest import get_public_data_path, load_benchmark_dataset, load_expected_results
from tests.strategies import TARGETS


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "workload",
    load_expected_results("benchmarks"),
    ids=lambda workload: f"{workload.get('dataset')}-{workload.get('min_count')}",
)
def test_benchmark_workloads_match_the_published_counts(workload, target):
    baskets = load_benchmark_dataset(workload["dataset"])
    expected = workload[target]
    parameters = {"min_count": workload["min_count"], "target": target}
    by_size = miner.count(baskets, **parameters)
    assert sum(by_size.values()) == expected["itemsets"]
    assert (
        sum(size * itemset_count for size, itemset_count in by_size.items())
        == expected["sum_of_sizes"]
    )
    if expected["itemsets"] < 10_000_000:
        frame = miner.mine(baskets, **parameters).to_polars()
        sizes = frame["items"].list.len().cast(pl.Int64)
        assert (frame.height, sizes.sum(), frame["count"].sum()) == tuple(expected.values())
        assert (sizes - 1000 * frame["count"]).is_sorted()


def test_groceries_rules_match_the_published_counts():
    baskets = miner.read(get_public_data_path("files/groceries.csv"))
    result = miner.mine(baskets, min_support=0.001, min_confidence=0.5)
    assert (len(result), len(result.rules)) == (13_492, 5668)
    assert len(miner.rules(baskets, min_support=0.005, min_confidence=0.5)) == 120


def test_weka_supermarket_matches_the_published_counts():
    counts = miner.count(miner.read(get_public_data_path("files/supermarket.arff")), min_count=694)
    assert list(counts.values()) == [44, 380, 910, 633, 105, 1]


def test_closed_chess_itemsets_match_the_published_count():
    assert (
        Counter(
            miner.count(load_benchmark_dataset("chess"), min_count=2000, target="closed")
        ).total()
        == 68_967
    )
