"""The base of algorithms that search for rules without first listing all frequent itemsets."""

import abc
from collections.abc import Sequence

from miner.algorithms.protocol import AlgorithmInput
from miner.algorithms.values import create_value_calculator
from miner.analysis.empty_result import explain_empty_result
from miner.association.direct.common import DirectSearchResult
from miner.association.direct.table_builder import build_result_tables
from miner.engine.scheduling.parts import SearchPart
from miner.itemset_miner import PartialResult, resolve_item_constraints
from miner.results.metrics import RunMetrics
from miner.results.mining_result import MiningResult
from miner.results.tables import RuleTable


class DirectRuleAlgorithm(abc.ABC):
    def __init__(self, inputs: AlgorithmInput) -> None:
        self._transactions = inputs.transactions
        self._parameters = inputs.parameters
        self._context = inputs.context
        self._value_calculator = create_value_calculator(inputs)
        with self._context.time_phase("prepare"):
            resolve_item_constraints(self._transactions, self._parameters)  # to validate them

    @abc.abstractmethod
    def _search_rules(self) -> DirectSearchResult: ...

    def _add_columns(self, rules: RuleTable) -> RuleTable:
        """Return `rules` with any columns that are specific to the algorithm."""
        return rules

    def mine(self, parts: Sequence[PartialResult]) -> MiningResult:
        transactions = self._transactions
        parameters = self._parameters
        context = self._context
        with (
            context.scale_progress(0, 0.5),
            context.time_phase("search"),
            context.track_temporary_memory(),
        ):
            search = self._search_rules()
        with context.time_phase("rules"):
            tables = build_result_tables(transactions, search, parameters, context)
        search = search._replace(batches=[])  # Frees the rules, which the tables now hold.
        frequent_count = len(tables.itemsets)
        if self._value_calculator:
            with context.scale_progress(0.5, 0.7), context.time_phase("values"):
                tables = tables.apply_values(
                    *self._value_calculator.add_values(tables.itemsets, parameters.min_value)
                )
        rules = self._add_columns(tables.rules)
        metrics = RunMetrics(
            seconds={},
            peak_memory_bytes=0,
            threads=context.pool.size,
            engine={"counting": "bitsets"},
            nodes_visited=search.test_count,
            levels=[],
        )
        result = MiningResult(transactions, parameters, search.min_count, {}, metrics)
        result = result.with_itemsets(tables.itemsets)
        result = result.with_table(rules, test_count=search.test_count)
        explanation = explain_empty_result(result, frequent_count)
        return result.with_note(search.note).with_note(explanation)

    def mine_part(self, part: SearchPart) -> PartialResult:
        return {}
