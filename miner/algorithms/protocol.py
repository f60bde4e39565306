"""The interface between the pipeline and a mining algorithm."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from miner.data.selection import HoldoutSplit
from miner.data.transactions import Transactions
from miner.engine.scheduling.parts import SearchPart
from miner.itemset_miner import PartialResult
from miner.parameters import MiningParameters
from miner.results.mining_result import MiningResult
from miner.results.recommendation_models import Evaluation
from miner.results.tables import RuleTable
from miner.runtime.execution_context import ExecutionContext


class AlgorithmInput(NamedTuple):
    transactions: Transactions  # as selected
    baseline: Transactions | None
    parameters: MiningParameters
    context: ExecutionContext


class Algorithm(Protocol):
    """One run of an algorithm. Its constructor validates the parameters against the data."""

    def mine(self, parts: Sequence[PartialResult]) -> MiningResult:
        """Return the result, merged from the outputs of `mine_part` if `parts` is not empty."""

    def mine_part(self, part: SearchPart) -> PartialResult:
        """Mine one part of a split run. Return an empty dict to leave all work to `mine`."""

    def evaluate(self, split: HoldoutSplit, rules: RuleTable) -> Evaluation:
        """Score `rules`, mined from `split.earlier`, on `split.later`."""
