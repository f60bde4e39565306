"""Recommendations against brute force, and their evaluation against an independent one."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miner
from miner.errors import InvalidParametersError
from tests.conftest import get_public_data_path
from tests.strategies import generate_basket_lists

SEARCHES = [
    ({"per_item": 3}, None),
    ({"per_item": 3}, "confidence"),
    ({"min_count": 2, "min_confidence": 0.1}, None),
    ({"min_count": 1, "min_confidence": 0.5, "max_consequent_size": 2}, "leverage"),
]


@given(generate_basket_lists("abcdefg"), st.sampled_from(SEARCHES), st.data())
def test_items_are_ranked_by_their_rules(baskets, search, data):
    parameters, sort = search
    item_sets = st.sets(st.sampled_from("abcdefgz"), max_size=4)
    result = miner.mine(baskets, **parameters)
    labels = [item for basket in baskets for item in basket]
    is_weighted = "per_item" in parameters and not sort
    sort_key = "weight" if is_weighted else sort or "confidence"
    rules = result.rules.table.to_rows()
    for _ in range(3):
        basket = data.draw(item_sets)
        exclude = data.draw(item_sets)
        min_lift = data.draw(st.sampled_from([None, 0, 1.2]))
        limit = data.draw(st.sampled_from([1, 2, 10]))
        best_rules = {}
        scores = {}
        for rule in sorted(rules, key=lambda row: -row[sort_key]):
            meets_min_lift = rule["lift"] > 1 if min_lift is None else rule["lift"] >= min_lift
            if meets_min_lift and basket.issuperset(rule["antecedent"]):
                for item in sorted(set(rule["consequent"]) - basket - exclude):
                    best_rules.setdefault(item, rule)
                    scores[item] = scores.get(item, 0) + rule.get("weight", 0)
        options = {"sort": sort, "exclude": list(exclude), "min_lift": min_lift}
        ranked = result.recommend(basket, limit, **options)
        assert all(entry["rule"] == best_rules[entry["item"]] for entry in ranked)
        if is_weighted:
            top_scores = sorted(scores.values(), reverse=True)[:limit]
            assert [entry["score"] for entry in ranked] == pytest.approx(top_scores)
        else:
            assert [entry["item"] for entry in ranked] == list(best_rules)[:limit]
        assert set(ranked.unknown_items) == basket - set(labels)
        fallback_items = sorted(
            set(labels) - basket - exclude - set(best_rules),
            key=lambda item: (-labels.count(item), item),
        )
        filled = ranked + [{"item": item, "rule": None} for item in fallback_items]
        assert result.recommend(basket, limit, fill=True, **options) == filled[:limit]


def test_signature_collisions_do_not_match_a_rule():
    labels = [f"{n:03}" for n in range(130)]
    baskets = [[label] for label in labels] + [
        ["000", "001", "002"],
        ["000", "003"],
        ["001", "003"],
    ] * 2
    result = miner.mine(baskets, min_count=1, min_confidence=1)
    assert [entry["item"] for entry in result.recommend(["000", "001"])] == ["002"]
    assert result.recommend(["000", "065"]) == result.recommend(["064", "001"]) == []


def test_basket_items_are_normalized_and_extended_with_their_groups():
    shop = miner.read("examples/orders.csv").with_catalog("examples/catalog.csv")
    result = miner.rules(shop, levels=shop.levels[1], per_item=3)
    ranked = result.recommend(["TEA", "no such"])
    assert ranked.unknown_items == ["no such"]
    assert len(ranked.to_pandas()) == len(ranked) > 0
    with pytest.raises(InvalidParametersError, match="per_item"):
        miner.mine(shop, min_confidence=0.5).recommend(["tea"], sort="score")


@pytest.mark.parametrize(
    "parameters", [{"per_item": 5}, {"min_support": 0.02, "min_confidence": 0.3}]
)
@pytest.mark.parametrize("has_times", [False, True])
def test_evaluation_uses_the_rules_of_the_earlier_transactions(parameters, has_times):
    baskets = miner.read("examples/baskets.csv").decode_rows(slice(None))
    days = (
        np.random.default_rng(1).permutation(len(baskets)) if has_times else np.arange(len(baskets))
    )
    lines = pl.DataFrame(
        {
            "order": range(len(baskets)),
            "item": baskets,
            "date": pl.Series(days, dtype=pl.Int32).cast(pl.Date),
        }
    )
    if not has_times:
        lines = lines.drop("date")
    dataset = miner.read(lines.explode("item"))
    result = miner.mine(dataset, holdout=0.3, **parameters)
    assert result.rules.to_polars().equals(miner.rules(dataset, **parameters).to_polars())

    is_late = days >= 0.7 * len(days)
    earlier = miner.mine(
        [basket for basket, late in zip(baskets, is_late, strict=True) if not late], **parameters
    )
    later = [
        basket for basket, late in zip(baskets, is_late, strict=True) if late and len(basket) > 1
    ]
    scores = []
    for basket, hidden_index in zip(
        later, np.random.default_rng(0).integers(0, list(map(len, later))), strict=True
    ):
        visible = basket[:hidden_index] + basket[hidden_index + 1 :]
        by_rules = [entry["item"] for entry in earlier.recommend(visible)]
        bestsellers = [
            entry["item"] for entry in earlier.recommend(visible, min_lift=1e9, fill=True)
        ]
        scores.append(
            [basket[hidden_index] in by_rules, basket[hidden_index] in bestsellers, bool(by_rules)]
        )
    rates = dict(
        zip(("hit_rate", "bestseller_hit_rate", "coverage"), np.mean(scores, axis=0), strict=True)
    )
    split_fields = {"baskets": len(later), "split_by": "time" if has_times else "position"}
    assert result.evaluation.model_dump(exclude_defaults=True) == rates | split_fields


def test_evaluation_without_baskets_has_no_hit_rate():
    evaluation = miner.mine([["a"]], per_item=5, holdout=0.5).evaluation
    assert (evaluation.baskets, evaluation.hit_rate) == (0, None)


def test_summed_weights_outperform_the_best_single_rule_on_real_data():
    roles = {
        "transaction_columns": ["InvoiceNo"],
        "item_column": "StockCode",
        "quantity_column": "Quantity",
    }
    result = miner.mine(
        get_public_data_path("files/online_retail_full.csv.gz"), per_item=50, holdout=0.2, **roles
    )
    assert result.evaluation.hit_rate > 0.27  # The best single rule gets 0.25.
    assert result.evaluation.bestseller_hit_rate < 0.05
