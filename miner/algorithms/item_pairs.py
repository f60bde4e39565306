"""The algorithm for `per_item`: the best one-to-one rules of each item, with fitted weights."""

from dataclasses import replace

from miner.algorithms.direct_rules import DirectRuleAlgorithm
from miner.analysis.recommendations.evaluation import evaluate_recommendations
from miner.analysis.recommendations.weights import fit_rule_weights
from miner.association.direct.common import DirectSearchResult
from miner.association.direct.item_pairs import find_best_item_pairs
from miner.data.selection import HoldoutSplit
from miner.results.recommendation_models import Evaluation
from miner.results.tables import RuleTable


class ItemPairAlgorithm(DirectRuleAlgorithm):
    def _search_rules(self) -> DirectSearchResult:
        return find_best_item_pairs(self._transactions, self._parameters, self._context)

    def _add_columns(self, rules: RuleTable) -> RuleTable:
        with self._context.scale_progress(0.7, 1), self._context.time_phase("weights"):
            weights = fit_rule_weights(self._transactions, rules, self._context)
        return replace(rules, weights=weights)

    def evaluate(self, split: HoldoutSplit, rules: RuleTable) -> Evaluation:
        return evaluate_recommendations(split, rules, self._parameters.exclude, self._context)
