"""Changes match brute force and SciPy, detect planted effects, and ignore random splits."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom, norm

import miner
from miner.errors import InvalidParametersError
from tests.conftest import ROOT, get_public_data_path
from tests.oracle import Oracle, iter_subsets
from tests.retail.shops import mine_in_parts
from tests.strategies import TARGETS, generate_basket_lists


def make_two_store_dataset(*sides):
    rows = [
        (side, list(basket))
        for side, baskets in zip("AB", sides, strict=True)
        for basket in baskets
    ]
    frame = pl.DataFrame(rows, {"store": pl.String, "items": pl.List(pl.String)}, orient="row")
    return miner.read(frame, layout="baskets", item_column="items", confirmed=True)


def compute_fisher_p_value(is_increase, current, baseline):
    count, sample_size = current if is_increase else baseline
    total_count = current[0] + baseline[0]
    return min(2 * hypergeom.sf(count - 1, current[1] + baseline[1], total_count, sample_size), 1)


def compute_log_odds(oracle, antecedent, consequent):
    a, x, y, n = (
        oracle.counts.get(itemset, 0)
        for itemset in (antecedent | consequent, antecedent, consequent, frozenset())
    )
    cells = [cell + 0.5 for cell in (a, x - a, y - a, n - x - y + a)]
    is_defined = min(x, y) > 0 and max(x, y) < n
    log_ratio = math.log(cells[0] * cells[3] / cells[1] / cells[2]) if is_defined else math.nan
    return log_ratio, sum(1 / cell for cell in cells)


@settings(max_examples=settings.default.max_examples // 2)
@given(
    generate_basket_lists("abcde"),
    generate_basket_lists("abcde"),
    st.sampled_from(TARGETS),
    st.sampled_from([1, 3]),
)
def test_changes_agree_with_brute_force(current_baskets, baseline_baskets, target, parts):
    sides = [Oracle(4 * baskets) for baskets in (current_baskets, baseline_baskets)]
    sizes = [len(side.baskets) for side in sides]
    frequent = [
        side.find_itemsets(math.ceil(size / 5), target)
        for side, size in zip(sides, sizes, strict=True)
    ]
    parameters = {"where": "store=A", "baseline": "rest", "min_support": "0.2", "target": target}
    result = mine_in_parts(
        make_two_store_dataset(4 * current_baskets, 4 * baseline_baskets),
        parts,
        min_confidence=0.5,
        **parameters,
    )

    candidates = frequent[0].keys() | frequent[1].keys()
    expected = {}
    for itemset in candidates:
        counts = [side.counts.get(itemset, 0) for side in sides]
        is_increase = counts[0] * sizes[1] > counts[1] * sizes[0]
        p_values = [
            compute_fisher_p_value(
                is_increase,
                *(
                    (count, side.counts.get(subset, 0))
                    for count, side in zip(counts, sides, strict=True)
                ),
            )
            for subset in iter_subsets(itemset, range(len(itemset)))
        ]
        if all(p_value <= 0.05 / len(candidates) for p_value in p_values):
            expected[itemset] = (*counts, pytest.approx(p_values[0]))
    rows = result.changes().table.to_rows()
    assert {
        frozenset(row["items"]): (row["count"], row["baseline_count"], row["p_value"])
        for row in rows
    } == expected
    assert np.all(np.diff([abs(row["support"] - row["baseline_support"]) for row in rows]) < 1e-12)
    assert list(result.changes().summarize_selections().values()) == [
        statistic
        for side in sides
        for statistic in (len(side.baskets), np.mean(list(map(len, side.baskets))))
    ]

    rules = set().union(
        *(
            side.find_rules(itemsets, "0.5")[0]
            for side, itemsets in zip(sides, frequent, strict=True)
        )
    )
    expected = {}
    for antecedent, consequent in rules:
        (odds, variance), (baseline_odds, baseline_variance) = (
            compute_log_odds(side, antecedent, consequent) for side in sides
        )
        p_value = 2 * norm.sf(abs(odds - baseline_odds) / math.sqrt(variance + baseline_variance))
        if p_value <= 0.05 / len(rules):
            expected[antecedent, consequent] = pytest.approx(
                [
                    p_value,
                    *(float(side.compute_confidence(antecedent, consequent)) for side in sides),
                ]
            )
    assert {
        (frozenset(row["antecedent"]), frozenset(row["consequent"])): [
            row["p_value"],
            row["confidence"],
            row["baseline_confidence"],
        ]
        for row in result.changes("rules").table.to_rows()
    } == expected


def find_changes(*sides, **parameters):
    result = miner.mine(
        make_two_store_dataset(*sides),
        where="store=A",
        baseline={"where": "store=B"},
        min_confidence=0.1,
        **parameters,
    )
    return result.changes().table.to_rows(), result.rules.changes().table.to_rows()


def test_random_halves_of_real_data_show_no_change():
    baskets = miner.read(get_public_data_path("files/groceries.csv")).decode_rows(slice(None))
    unchanged_count = 0
    for seed in range(20):
        order = np.random.default_rng(seed).permutation(len(baskets))
        halves = ([baskets[index] for index in half] for half in np.array_split(order, 2))
        unchanged_count += find_changes(*halves, min_support=0.005) == ([], [])
    assert unchanged_count >= 19


def generate_baskets(seed, tea=0.2, jam_with_tea=0.3, jam=0.3):
    generator = np.random.default_rng(seed)
    occurs = generator.random((20_000, 5)) < [tea, 0, 0.3, 0.4, 0.2]
    jam_without_tea = (jam - tea * jam_with_tea) / (1 - tea)  # keeps jam's overall support
    occurs[:, 1] = generator.random(len(occurs)) < np.where(
        occurs[:, 0], jam_with_tea, jam_without_tea
    )
    return [np.array(["tea", "jam", "egg", "rye", "fig"])[row].tolist() for row in occurs]


def test_support_change_is_reported_only_for_itemsets():
    itemsets, rules = find_changes(
        generate_baskets(1, tea=0.4), generate_baskets(2), min_support=0.01
    )
    assert ([row["items"] for row in itemsets], rules) == ([["tea"]], [])


def test_association_change_is_reported_for_rules():
    _, rules = find_changes(
        generate_baskets(1, jam_with_tea=0.7), generate_baskets(2), min_support=0.01, max_size=2
    )
    assert sorted(row["antecedent"] + row["consequent"] for row in rules) == [
        ["jam", "tea"],
        ["tea", "jam"],
    ]
    assert (rules[0]["lift"], rules[0]["baseline_lift"]) == pytest.approx((0.7 / 0.3, 1), rel=0.05)


def test_count_below_the_threshold_is_reported_exactly():
    itemsets, _ = find_changes(
        [["a"]] * 90 + [["b"]] * 10, [["a"]] * 3 + [["b"]] * 97, min_support=0.5
    )
    assert sorted((row["items"], row["count"], row["baseline_count"]) for row in itemsets) == [
        (["a"], 90, 3),
        (["b"], 10, 97),
    ]


@pytest.mark.parametrize(
    ("parameters", "pattern"),
    [
        ({"baseline": "rest"}, "needs a selection"),
        ({"since": "2026-02", "baseline": {"before": "2026-03"}}, "must not overlap"),
        ({"since": "2026-02", "baseline": {}}, "rest"),
        ({"since": "2026-02", "baseline": "others"}, "rest"),
        ({"since": "2026-02", "baseline": {"befor": "2026"}}, "Did you mean before"),
        ({}, "need a baseline"),
    ],
)
def test_invalid_baseline_is_rejected(parameters, pattern):
    with pytest.raises(InvalidParametersError, match=pattern):
        miner.mine(ROOT / "examples/orders.csv", **parameters).changes()


def test_empty_baseline_gives_no_changes():
    result = miner.mine(
        ROOT / "examples/orders.csv", since="2020", baseline="rest", min_confidence=0.5
    )
    assert (
        len(result.changes()),
        len(result.changes("rules")),
        result.changes().baseline_mean_basket_size,
    ) == (0, 0, None)
