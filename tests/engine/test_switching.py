"""The differences from other tools that docs/switching.md states."""

import pandas as pd
from mlxtend.frequent_patterns import apriori, association_rules

import miner


def test_a_rule_exactly_at_min_confidence_is_kept_where_mlxtend_loses_it():
    frame = pd.DataFrame({"a": [True] * 5 + [False], "b": [True] * 4 + [False] * 2})
    mlxtend_rules = association_rules(
        apriori(frame, min_support=0.5, use_colnames=True),
        min_threshold=0.8,
        return_metrics=["confidence"],
    )
    baskets = [["a", "b"]] * 4 + [["a"], []]
    rules = miner.rules(baskets, min_support=0.5, min_confidence=0.8).to_polars()
    assert mlxtend_rules["confidence"].tolist() == [1.0]
    assert sorted(rules["confidence"]) == [0.8, 1.0]


def test_min_improvement_compares_with_rules_that_were_not_mined():
    baskets = [["a", "b", "c"]] * 2 + [["d"]]
    parameters = {"min_count": 2, "min_confidence": 1, "min_size": 3}
    assert len(miner.rules(baskets, **parameters)) == 3
    assert len(miner.rules(baskets, min_improvement=0.01, **parameters)) == 0
