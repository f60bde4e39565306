"""The algorithm for `predict`: rules that conclude a target item."""

from miner.algorithms.direct_rules import DirectRuleAlgorithm
from miner.algorithms.protocol import AlgorithmInput
from miner.analysis.recommendations.evaluation import evaluate_predictions
from miner.association.direct.common import DirectSearchResult
from miner.association.direct.prediction import PredictionSearch, resolve_target_ids
from miner.data.selection import HoldoutSplit
from miner.results.recommendation_models import Evaluation
from miner.results.tables import RuleTable


class PredictionAlgorithm(DirectRuleAlgorithm):
    def __init__(self, inputs: AlgorithmInput) -> None:
        resolve_target_ids(inputs.transactions, inputs.parameters)  # to validate them
        super().__init__(inputs)

    def _search_rules(self) -> DirectSearchResult:
        return PredictionSearch(self._transactions, self._parameters, self._context).find_rules()

    def evaluate(self, split: HoldoutSplit, rules: RuleTable) -> Evaluation:
        target_ids = resolve_target_ids(split.later, self._parameters)
        return evaluate_predictions(split, rules, target_ids, self._context)
