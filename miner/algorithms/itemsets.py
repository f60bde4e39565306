"""The default algorithm: frequent itemsets, then their values, rules and changes."""

from collections.abc import Callable, Sequence

import numpy as np

from miner.algorithms.protocol import AlgorithmInput
from miner.algorithms.values import create_value_calculator
from miner.analysis.changes.comparator import BaselineComparator
from miner.analysis.empty_result import explain_empty_result
from miner.analysis.recommendations.evaluation import evaluate_recommendations
from miner.association.generation import RuleGenerator
from miner.data.selection import HoldoutSplit
from miner.data.transactions import Transactions
from miner.engine.scheduling.parts import SearchPart
from miner.itemset_miner import ItemsetMiner, PartialResult
from miner.results.mining_result import MiningResult
from miner.results.recommendation_models import Evaluation
from miner.results.tables import ItemsetTable, RuleTable


class ItemsetAlgorithm:
    def __init__(self, inputs: AlgorithmInput) -> None:
        self._baseline = inputs.baseline
        self._parameters = inputs.parameters
        self._context = inputs.context
        self._value_calculator = create_value_calculator(inputs)
        self._miner = ItemsetMiner(inputs.transactions, inputs.parameters, inputs.context)

    def mine(self, parts: Sequence[PartialResult]) -> MiningResult:
        parameters = self._parameters
        context = self._context
        has_baseline = self._baseline is not None
        optional_phases = [parameters.has_values, parameters.generates_rules, has_baseline]
        progress_ranges = context.split_progress(1 + sum(optional_phases))
        with next(progress_ranges):
            frequent = self._miner.mine_itemsets(parts)
        result = frequent
        if self._value_calculator:
            with next(progress_ranges), context.time_phase("values"):
                table, is_retained = self._value_calculator.add_values(
                    result.itemset_table, parameters.min_value
                )
                if not is_retained.all():
                    table = table[np.flatnonzero(is_retained)]
                result = result.with_itemsets(table)
        if parameters.generates_rules:
            with next(progress_ranges), context.time_phase("rules"):
                is_unfiltered = result.itemset_count == frequent.itemset_count
                generator = RuleGenerator(result, parameters, context, is_unfiltered=is_unfiltered)
                rules = generator.generate_table()
                result = result.with_table(rules, test_count=generator.test_count)
                del generator  # Frees its subset table before the comparison.
        if self._baseline is not None:
            with next(progress_ranges):
                result = self._add_changes(result, frequent, self._baseline)
        return result.with_note(explain_empty_result(result, frequent.itemset_count))

    def mine_part(self, part: SearchPart) -> PartialResult:
        # Without a threshold, most of the work is to find one, and that cannot be split.
        return self._miner.mine_part(part) if self._parameters.has_threshold else {}

    def evaluate(self, split: HoldoutSplit, rules: RuleTable) -> Evaluation:
        return evaluate_recommendations(split, rules, self._parameters.exclude, self._context)

    def stream_itemsets(self, consume: Callable[[ItemsetTable], object]) -> None:
        self._miner.stream_itemsets(consume)

    def _generate_all_rules(self, frequent: MiningResult) -> RuleTable:
        generator = RuleGenerator(frequent, self._parameters, self._context, is_unfiltered=True)
        return generator.generate_table()

    def _add_changes(
        self, result: MiningResult, frequent: MiningResult, baseline_transactions: Transactions
    ) -> MiningResult:
        """Compare with the baseline. `frequent` is `result` before `min_value` was applied."""
        context = self._context
        with context.scale_progress(0, 0.5):
            baseline_miner = ItemsetMiner(baseline_transactions, self._parameters, context)
            baseline = baseline_miner.mine_itemsets()
        with (
            context.scale_progress(0.5, 1),
            context.time_phase("compare"),
            context.track_temporary_memory(),
        ):
            comparator = BaselineComparator(frequent, baseline, context)
            result = result.with_changes(comparator.compare_itemsets())
            rules = result.rule_table
            if rules is None:
                return result
            # Changes ignore `min_value`, or they would depend on which selection is the baseline.
            if result.itemset_count != frequent.itemset_count:
                rules = self._generate_all_rules(frequent)
            baseline_rules = self._generate_all_rules(baseline)
            return result.with_changes(comparator.compare_rules(rules, baseline_rules))
