"""Brute-force reference implementations, written directly from the definitions."""

import itertools
import math
from fractions import Fraction


def iter_subsets(items, sizes=None):
    items = sorted(items)
    for size in sizes or range(len(items) + 1):
        yield from map(frozenset, itertools.combinations(items, size))


class Oracle:
    def __init__(self, baskets, exclude=()):
        self.baskets = [frozenset(basket) - set(exclude) for basket in baskets]
        self.items = frozenset().union(*self.baskets)
        self.counts = {
            subset: sum(subset <= basket for basket in self.baskets)
            for subset in iter_subsets(self.items)
        }

    def matches_target(self, target, itemset, min_count):
        count = self.counts[itemset]
        superset_counts = [self.counts[itemset | {item}] for item in self.items - itemset]
        return {
            "all": True,
            "closed": count not in superset_counts,
            "maximal": all(superset_count < min_count for superset_count in superset_counts),
            "generators": all(self.counts[itemset - {item}] > count for item in itemset),
        }[target]

    def find_itemsets(self, min_count, target="all", min_size=1, max_size=None, include=()):
        return {
            itemset: count
            for itemset, count in self.counts.items()
            if count >= min_count
            and min_size <= len(itemset) <= (max_size or math.inf)
            and itemset >= set(include)
            and self.matches_target(target, itemset, min_count)
        }

    def find_top_k_count(self, k, target="all", **constraints):
        counts = self.find_itemsets(
            1, "closed" if target == "maximal" else target, **constraints
        ).values()
        return sorted(counts, reverse=True)[k - 1] if len(counts) >= k else 1

    def compute_confidence(self, antecedent, consequent):
        return Fraction(self.counts[antecedent | consequent], self.counts[antecedent])

    def compute_improvement(self, antecedent, consequent):
        simpler_confidences = (
            self.compute_confidence(subset, consequent)
            for subset in iter_subsets(antecedent)
            if subset != antecedent
        )
        return self.compute_confidence(antecedent, consequent) - max(simpler_confidences)

    def compute_p_value(self, antecedent, consequent):
        basket_count = len(self.baskets)
        antecedent_count = self.counts[antecedent]
        consequent_count = self.counts[consequent]
        tail = range(
            self.counts[antecedent | consequent], min(antecedent_count, consequent_count) + 1
        )
        return Fraction(
            sum(
                math.comb(consequent_count, joint_count)
                * math.comb(basket_count - consequent_count, antecedent_count - joint_count)
                for joint_count in tail
            ),
            math.comb(basket_count, antecedent_count),
        )

    def find_rules(
        self,
        itemsets,
        min_confidence,
        max_consequent_size=1,
        consequents=(),
        min_lift=0,
        min_improvement=-1,
        max_p_value=None,
    ):
        """Return the rules as (antecedent, consequent) pairs, and the number of rules tested."""
        tested_rules = [
            (itemset - consequent, consequent)
            for itemset in itemsets
            for consequent in iter_subsets(itemset, range(1, max_consequent_size + 1))
            if consequent != itemset and (not consequents or consequent <= set(consequents))
        ]
        return {
            (antecedent, consequent)
            for antecedent, consequent in tested_rules
            if self.compute_confidence(antecedent, consequent) >= Fraction(min_confidence)
            and self.compute_confidence(antecedent, consequent)
            * len(self.baskets)
            / self.counts[consequent]
            >= Fraction(min_lift)
            and self.compute_improvement(antecedent, consequent) >= Fraction(min_improvement)
            and (
                not max_p_value
                or self.compute_p_value(antecedent, consequent)
                <= Fraction(max_p_value) / len(tested_rules)
            )
        }, len(tested_rules)
