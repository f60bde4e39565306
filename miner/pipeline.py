"""The phases of a run, shared by the library, the command line and the workers."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from decimal import Decimal

import numpy as np

from miner.algorithms.itemsets import ItemsetAlgorithm
from miner.algorithms.protocol import AlgorithmInput
from miner.algorithms.registry import create_algorithm
from miner.analysis.parameter_suggestions import ParameterSuggester
from miner.data.selection import TransactionSelector
from miner.data.transactions import Transactions
from miner.engine.scheduling.parts import SearchPart
from miner.errors import TooManyResultsError
from miner.itemset_miner import PartialResult
from miner.options_base import Trait
from miner.parameters import MiningParameters
from miner.results.mining_result import MiningResult
from miner.results.recommendation_models import Evaluation
from miner.results.tables import ItemsetTable
from miner.runtime.execution_context import ExecutionContext

_MINING_PROGRESS_WITH_HOLDOUT = 0.55


class Pipeline:
    """Selects transactions, runs an algorithm on them, and evaluates its result."""

    def __init__(
        self, source: Transactions, parameters: MiningParameters, context: ExecutionContext
    ) -> None:
        """Validate `parameters` against the data, so that errors precede any search."""
        self._source = source
        self._parameters = parameters
        self._context = context
        has_selection = parameters.get_set_fields(Trait.SELECTS) or parameters.has_groups
        baseline = None
        with context.time_phase("select") if has_selection else nullcontext():
            self._selector = TransactionSelector(source, parameters, context, parameters.exclude)
            self._transactions = self._selector.select_transactions()
            if parameters.baseline is not None:
                baseline = self._selector.select_baseline(parameters.baseline)
        for name, labels in parameters.get_set_fields(Trait.NAMES_ITEMS).items():
            self._transactions.resolve_item_ids(labels, name)
        inputs = AlgorithmInput(self._transactions, baseline, parameters, context)
        self._algorithm = create_algorithm(inputs)

    def run(self, parts: Sequence[PartialResult] = ()) -> MiningResult:
        """Return the result. For a split run, `parts` holds the outputs of `mine_part`.

        A `TooManyResultsError` carries parameter suggestions that have been verified.
        """
        reserved_bytes = self._context.reserved_bytes
        try:
            return self.run_without_suggestions(parts)
        except TooManyResultsError as error:
            # A copy, because the original's traceback holds the failed run's arrays.
            limit_error = TooManyResultsError(error.detail, **error.facts)
        self._context.release(self._context.reserved_bytes - reserved_bytes)
        item_counts = self._transactions.item_counts
        min_count = self._parameters.resolve_min_count(len(self._transactions)) or 1
        suggester = ParameterSuggester(
            self._parameters,
            self._produces_rows,
            (min_count, int(item_counts.max())),
            int(np.count_nonzero(item_counts)),
        )
        raise suggester.add_suggestions(limit_error)

    def run_without_suggestions(self, parts: Sequence[PartialResult] = ()) -> MiningResult:
        """Return the result. If it is too large, raise without searching for other parameters."""
        parameters = self._parameters
        context = self._context
        mining_progress = _MINING_PROGRESS_WITH_HOLDOUT if parameters.holdout else 1
        with context.scale_progress(0, mining_progress):
            result = self._algorithm.mine(parts)
        if parameters.holdout:
            with context.scale_progress(mining_progress, 1), context.track_temporary_memory():
                result = replace(result, evaluation=self._evaluate(parameters.holdout))
        zone_note = self._selector.describe_unused_zones(parameters, parameters.baseline)
        result = result.with_note(zone_note)
        context.report_completion()
        result.metrics.seconds.update(context.seconds)
        result.metrics.peak_memory_bytes = context.peak_memory_bytes
        return result

    def mine_part(self, part: SearchPart) -> PartialResult:
        return self._algorithm.mine_part(part)

    def stream_itemsets(self, consume: Callable[[ItemsetTable], object]) -> None:
        """Pass itemsets to `consume` as they are found. Only the default algorithm can stream."""
        assert isinstance(self._algorithm, ItemsetAlgorithm)
        self._algorithm.stream_itemsets(consume)

    def _produces_rows(self, parameters: MiningParameters) -> bool:
        with self._context.track_temporary_memory(), self._context.scale_progress(0, 0):
            result = Pipeline(self._source, parameters, self._context).run_without_suggestions()
        rules = result.rule_table
        return bool(result.itemset_count if rules is None else len(rules))

    def _evaluate(self, holdout: Decimal) -> Evaluation:
        context = self._context
        split = self._selector.split_holdout(holdout)
        # The split has already applied the selection and the levels.
        training_parameters = self._parameters.reset_fields(
            "holdout", "baseline", "levels", *self._parameters.get_set_fields(Trait.SELECTS)
        )
        with context.scale_progress(0, 0.8):
            rules = (
                Pipeline(split.earlier, training_parameters, context)
                .run_without_suggestions()
                .rule_table
            )
        assert rules is not None
        with context.time_phase("evaluate"):
            return self._algorithm.evaluate(split, rules)
