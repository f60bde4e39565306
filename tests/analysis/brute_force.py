"""Brute-force reference implementations of itemset counts and prediction rules."""

import functools
from fractions import Fraction

from tests.oracle import iter_subsets


def make_counter(baskets):
    """Return a cached function that counts the `baskets` containing an itemset."""
    basket_sets = list(map(set, baskets))
    return functools.cache(lambda items: sum(basket.issuperset(items) for basket in basket_sets))


def iter_prediction_rules(baskets, targets, labels):
    """Yield (antecedent, target, count, confidence, improvement) for each improving rule."""
    get_count = make_counter(baskets)

    def compute_confidence(antecedent, target):
        joint_count = get_count(frozenset({*antecedent, target}))
        return Fraction(joint_count, get_count(frozenset(antecedent)))

    for target in targets:
        for antecedent in map(frozenset, iter_subsets(set(labels) - {target})):
            count = get_count(antecedent | {target})
            if not antecedent or not count:
                continue
            confidence = compute_confidence(antecedent, target)
            subsets = iter_subsets(antecedent, range(len(antecedent)))
            improvement = confidence - max(compute_confidence(subset, target) for subset in subsets)
            if improvement > 0:
                yield antecedent, target, count, confidence, improvement


def get_rule_counts(result):
    """Return the counts of the rules of `result`, keyed by (antecedent, consequent item)."""
    rows = result.rules.table.to_rows()
    counts = {(frozenset(row["antecedent"]), *row["consequent"]): row["count"] for row in rows}
    assert len(counts) == len(rows)
    return counts
