"""Inputs of 40 to 100 items, which fill the kernels' 16-lane vectors several times over."""

from collections import Counter

import numpy as np
import pytest

import miner
from tests.conftest import IS_FAST_TIER, to_count_dict
from tests.strategies import TARGETS

MAX_ITEMSETS = 6000


def make_wide_baskets(seed):
    """Return baskets with items of all frequencies, correlated groups and duplicate items."""
    rng = np.random.default_rng(seed)
    item_count = rng.integers(40, 101)
    row_count = rng.choice([30, 70, 300, 1200])
    item_matrix = rng.random((row_count, item_count)) < rng.uniform(
        0.02, rng.uniform(0.1, 0.5), item_count
    )
    for _ in range(rng.integers(5)):
        item_matrix[np.ix_(rng.random(row_count) < 0.2, rng.choice(item_count, 5))] = True
    for _ in range(rng.integers(4)):
        item_matrix[:, rng.integers(item_count)] = item_matrix[:, rng.integers(item_count)]
    return [[f"i{item}" for item in np.flatnonzero(row)] for row in item_matrix]


def find_frequent(item_bitsets, min_count, max_size):
    """Return each frequent itemset's rows as an integer bitset, or None above `MAX_ITEMSETS`."""
    frequent_itemsets = {}
    level = {(): -1}
    while level and len(next(iter(level))) < max_size:
        level = {
            (*itemset, item): rows & item_rows
            for itemset, rows in level.items()
            for item, item_rows in item_bitsets.items()
            if itemset[-1:] < (item,) and (rows & item_rows).bit_count() >= min_count
        }
        frequent_itemsets |= level
        if len(frequent_itemsets) > MAX_ITEMSETS:
            return None
    return frequent_itemsets


@pytest.mark.parametrize("seed", range(4 if IS_FAST_TIER else 40))
def test_every_target_agrees_with_the_definitions(seed):
    baskets = make_wide_baskets(seed)
    max_size = [100, 100, 2, 3][seed % 4]
    labels = sorted(set().union(*baskets))
    item_bitsets = {
        label: sum((label in basket) << index for index, basket in enumerate(baskets))
        for label in labels
    }
    min_count = 1
    while (frequent_itemsets := find_frequent(item_bitsets, min_count, max_size)) is None:
        min_count += 1 + min_count // 3
    assert sum(len(itemset) == 1 for itemset in frequent_itemsets) > 16

    def matches_target(target, itemset, rows):
        superset_counts = [
            (rows & item_rows).bit_count()
            for item, item_rows in item_bitsets.items()
            if item not in itemset
        ]
        subsets = (itemset[:index] + itemset[index + 1 :] for index in range(len(itemset)))
        return {
            "all": True,
            "closed": rows.bit_count() not in superset_counts,
            "maximal": max(superset_counts) < min_count,
            "generators": all(
                frequent_itemsets.get(subset, 2 ** len(baskets) - 1) != rows for subset in subsets
            ),
        }[target]

    transactions = miner.Transactions.from_baskets(baskets)
    for target in TARGETS:
        expected = {
            frozenset(itemset): rows.bit_count()
            for itemset, rows in frequent_itemsets.items()
            if matches_target(target, itemset, rows)
        }
        parameters = {"min_count": min_count, "max_size": max_size, "target": target}
        for engine in ({}, {"perfect_extensions": False}, {"item_order": "descending"}):
            assert to_count_dict(miner.mine(transactions, engine=engine, **parameters)) == expected
        assert miner.count(transactions, **parameters) == Counter(map(len, expected))


@pytest.mark.parametrize("repeats", [0, 3000])
def test_long_dense_bitsets_are_counted_exactly(repeats):
    """Four items lack one row each, 16 others make the rows distinct, and repeats add weights."""
    rows = np.append(np.arange(2**16), np.arange(repeats) * 7)
    item_matrix = np.column_stack(
        [rows[:, None] != [1, 2, 3, 4], rows[:, None] >> np.arange(16) & 1]
    )
    transactions = miner.Transactions.from_baskets(map(np.flatnonzero, item_matrix))
    item_bitsets = {
        f"{index}": int("".join(map(str, item_rows)), 2)
        for index, item_rows in enumerate(item_matrix.T.tolist())
    }
    expected = {
        frozenset(itemset): rows.bit_count()
        for itemset, rows in find_frequent(item_bitsets, 30_000, 5).items()
    }
    for order in ("ascending", "descending"):
        result = miner.mine(transactions, min_count=30_000, engine={"item_order": order})
        assert to_count_dict(result) == expected


def test_pairs_of_huge_overlapping_baskets_need_memory_only_for_the_pairs():
    rng = np.random.default_rng(0)
    baskets = [rng.choice(1500, 1300, replace=False) for _ in range(4)]
    item_matrix = np.array([np.isin(np.arange(1500), basket) for basket in baskets], int)
    pair_count = np.count_nonzero(np.triu(item_matrix.T @ item_matrix, 1) >= 2)
    result = miner.mine(baskets, min_count=2, min_size=2, max_size=2, memory_bytes=150 * 2**20)
    assert len(result) == pair_count
