"""Statistics for any itemset or rule, and the reasons why a run did not report it."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from miner.analysis.values.calculator import ValueCalculator
from miner.association.direct.item_pairs import find_best_item_pairs
from miner.association.direct.prediction import resolve_target_ids
from miner.association.fisher import get_log_factorials
from miner.association.generation import compute_bonferroni_level
from miner.association.rational_bounds import make_lower_bound
from miner.association.rule_enumeration import RuleSides, measure_rule
from miner.association.subset_counts import build_subset_counts, index_transactions
from miner.data.ragged_array import RaggedArray
from miner.data.transactions import Transactions
from miner.engine.preprocess import NO_ITEMS, apply_item_constraints
from miner.engine.targets.hierarchy_filter import compute_relatives_mask
from miner.errors import DataNotRetainedError, InvalidParametersError, MissingValuesError
from miner.options_base import Trait
from miner.parameters import MiningParameters
from miner.results.tables import ItemsetTable, RuleTable
from miner.runtime.array_types import I64, U32
from miner.runtime.execution_context import ExecutionContext
from miner.text_format import (
    format_count,
    format_decimal,
    format_number,
    format_percent,
    join_quoted,
)

_MAX_SAMPLE_BASKETS = 5
_MAX_SAMPLE_BASKET_SIZE = 200
Reason = tuple[str, str]  # a parameter name, and how it excludes the itemset or rule


class RunSummary(NamedTuple):
    """The properties of a finished run that an explanation depends on."""

    parameters: MiningParameters
    min_count: int
    rule_tests: int
    largest_size: int | None = None  # of its itemsets; a default threshold may have limited it


class RuleMeasurement(NamedTuple):
    """The output of `measure_rule`, in the order of the columns of `RuleTable`."""

    joint_count: int
    antecedent_count: int
    consequent_count: int
    p_value: float
    improvement: float


class Explanation:
    """Explains a rule or, if `consequent` is empty, the itemset `antecedent`."""

    def __init__(
        self,
        transactions: Transactions,
        antecedent: Sequence[str],
        consequent: Sequence[str],
        context: ExecutionContext,
    ) -> None:
        self._transactions = transactions
        self._context = context
        self._antecedent = transactions.resolve_item_ids(antecedent, "antecedent")
        self._consequent = transactions.resolve_item_ids(consequent, "consequent")
        self._items = np.union1d(self._antecedent, self._consequent)
        if len(self._items) < len(self._antecedent) + len(self._consequent):
            shared = self._format_labels(np.intersect1d(self._antecedent, self._consequent))
            raise InvalidParametersError(
                f"An item cannot be on both sides of a rule: {shared}. Remove it from one side."
            )
        # The transactions that contain all of the items.
        self._matches = apply_item_constraints(transactions, self._items, NO_ITEMS, 0, context)
        self._count = self._matches.transaction_count
        # The hash table is empty, so every subset is counted in the data.
        self._subsets = build_subset_counts(
            len(transactions),
            transactions.item_counts[self._items],
            itemsets=RaggedArray(np.zeros(1, np.int64), NO_ITEMS),
            counts=np.empty(0, np.int64),
            item_index=index_transactions(transactions, self._items, context),
        )

    def compute_statistics(self) -> dict[str, Any]:
        """Return the counts, measures, values and sample baskets, keyed by JSON field name."""
        transaction_count = len(self._transactions)
        sample_starts = self._matches.starts[: _MAX_SAMPLE_BASKETS + 1]
        sample_baskets = [
            self._get_labels(self._matches.items[start:end][:_MAX_SAMPLE_BASKET_SIZE])
            for start, end in itertools.pairwise(sample_starts)
        ]
        statistics: dict[str, Any] = {
            "antecedent": self._get_labels(self._antecedent),
            "consequent": self._get_labels(self._consequent),
            "count": self._count,
            "support": self._count / transaction_count if transaction_count else None,
            "transaction_count": transaction_count,
            "sample_baskets": sample_baskets,
        }
        for side, ids in (("antecedent", self._antecedent), ("consequent", self._consequent)):
            names = self._transactions.get_display_names(ids)
            if names is not None:
                statistics[f"{side}_names"] = names.to_list()
        with contextlib.suppress(MissingValuesError, DataNotRetainedError):
            calculator = ValueCalculator(self._transactions, self._context)
            amounts = calculator.convert_to_amounts(self._compute_value_sums(calculator))
            statistics["value"], statistics["basket_value"] = amounts.tolist()
        if len(self._consequent):
            statistics |= self._compute_rule_measures()
        return statistics

    def find_reasons(self, summary: RunSummary) -> list[Reason]:
        """Return why the run omitted the itemset or rule. The list is empty if it was reported."""
        reasons = list(self._iter_itemset_reasons(summary))
        if not reasons:
            reasons = list(self._iter_default_size_reasons(summary))
        if len(self._consequent):
            return [*reasons, *self._iter_rule_reasons(summary, self._antecedent, self._consequent)]
        name = summary.parameters.direct_search
        if not reasons and name and not self._has_reported_rule(summary):
            detail = "The job lists only the itemsets of its rules, and no rule has this itemset."
            reasons.append((name, detail))
        return reasons

    def _get_labels(self, ids: U32) -> list[str]:
        return self._transactions.labels.gather(ids).to_list()

    def _format_labels(self, ids: U32) -> str:
        return join_quoted(self._get_labels(ids))

    def _measure_rule(
        self, antecedent: U32, consequent: U32, min_improvement: Decimal | None = None
    ) -> RuleMeasurement:
        """Measure a rule over dataset ids. An improvement below `min_improvement` becomes NaN."""

        def find_indices(ids: U32) -> U32:
            return np.searchsorted(self._items, ids).astype(np.uint32)

        measures = measure_rule(
            self._subsets,
            RuleSides(find_indices(antecedent), find_indices(consequent)),
            find_indices(np.union1d(antecedent, consequent)),
            make_lower_bound(Decimal(-1) if min_improvement is None else min_improvement),
            get_log_factorials(len(self._transactions)),
            np.empty((4, len(self._items)), np.uint32),
        )
        return RuleMeasurement(*measures)

    def _compute_rule_measures(self) -> dict[str, Any]:
        """Return the scalar columns that a rule table would have for this rule."""
        no_labels = pl.Series([], dtype=pl.String)
        empty_side = RaggedArray(np.zeros(2, np.int64), NO_ITEMS)
        columns = map(np.atleast_1d, self._measure_rule(self._antecedent, self._consequent))
        table = RuleTable(
            len(self._transactions), no_labels, NO_ITEMS, empty_side, empty_side, *columns
        )
        return pl.DataFrame(table.get_scalar_columns()).row(0, named=True)

    def _compute_value_sums(self, calculator: ValueCalculator) -> I64:
        """Return the itemset's value and basket value, in minor units."""
        if not self._count:
            return np.zeros(2, np.int64)
        size = len(self._items)
        labels = self._transactions.labels.gather(self._items)
        items = RaggedArray(np.array([0, size]), np.arange(size))
        table = ItemsetTable(0, labels, self._items, items, np.zeros(1, int))
        return calculator.compute_sums(table)[0]

    def _iter_single_item_splits(self) -> Iterator[tuple[U32, U32]]:
        """Yield the other items and the item itself, for each item."""
        for index in range(len(self._items)):
            yield np.delete(self._items, index), self._items[index : index + 1]

    def _has_reported_rule(self, summary: RunSummary) -> bool:
        return len(self._items) > 1 and any(
            not any(self._iter_rule_reasons(summary, antecedent, consequent))
            for antecedent, consequent in self._iter_single_item_splits()
        )

    def _iter_itemset_reasons(self, summary: RunSummary) -> Iterator[Reason]:
        parameters = summary.parameters
        items = self._items
        size = len(items)
        excluded_ids = self._transactions.resolve_item_ids(parameters.exclude, "exclude")
        if len(ids := np.intersect1d(items, excluded_ids)):
            labels = self._format_labels(ids)
            yield "exclude", f"The itemset contains {labels}, which the job excluded."
        if self._count < summary.min_count:
            name = next(iter(parameters.get_set_fields(Trait.SETS_THRESHOLD)), "top_k")
            yield name, f"The count is {self._count:,}, below the minimum of {summary.min_count:,}."
        included_ids = self._transactions.resolve_item_ids(parameters.include, "include")
        if len(ids := np.setdiff1d(included_ids, items)):
            labels = self._format_labels(ids)
            yield "include", f"The itemset lacks {labels}, which the job required."
        if size < parameters.min_size:
            yield "min_size", f"The size is {size}, below the minimum of {parameters.min_size}."
        if parameters.max_size and size > parameters.max_size:
            yield "max_size", f"The size is {size}, above the maximum of {parameters.max_size}."
        if ancestors := self._transactions.ancestors:
            related_ids = items[compute_relatives_mask(ancestors, items)[items]]
            if len(related_ids):
                labels = self._format_labels(related_ids)
                yield (
                    "levels",
                    f"The itemset contains {labels}. An item is never combined with its own group.",
                )
        if parameters.min_value is not None:
            yield from self._iter_value_reasons(parameters.min_value)
        if self._count >= summary.min_count:
            yield from self._iter_target_reasons(summary, excluded_ids)

    def _iter_value_reasons(self, min_value: Decimal) -> Iterator[Reason]:
        calculator = ValueCalculator(self._transactions, self._context)
        sums = self._compute_value_sums(calculator)
        if not calculator.meets_min_value(sums, min_value)[0]:
            value = float(calculator.convert_to_amounts(sums)[0])
            yield "min_value", f"The value is {value:,}, below the minimum of {min_value:,}."

    def _iter_default_size_reasons(self, summary: RunSummary) -> Iterator[Reason]:
        """Check the default threshold's size limit, for an itemset that meets every parameter."""
        size = len(self._items)
        largest_size = summary.largest_size
        if summary.parameters.has_threshold or summary.parameters.is_direct or largest_size is None:
            return
        if size > largest_size:
            yield (
                "max_size",
                f"The size is {size}, and the default threshold kept sizes up to {largest_size}.",
            )

    def _iter_target_reasons(self, summary: RunSummary, excluded_ids: U32) -> Iterator[Reason]:
        target = summary.parameters.target
        extension_counts = self._matches.item_counts.copy()
        extension_counts[excluded_ids] = 0
        label = self._transactions.labels[int(extension_counts.argmax())]
        count = int(extension_counts.max())
        if target == "closed" and count == self._count:
            yield "target", f"The itemset is not closed: with {label!r} the count stays {count:,}."
        elif target == "maximal" and count >= summary.min_count:
            yield (
                "target",
                f"The itemset is not maximal: with {label!r} it is still frequent, at {count:,}.",
            )
        elif target == "generators":
            for subset, item in self._iter_single_item_splits():
                if self._measure_rule(item, subset).consequent_count == self._count:
                    (label,) = self._get_labels(item)
                    yield (
                        "target",
                        f"The itemset is not a generator: without {label!r} the count is the same.",
                    )
                    return

    def _iter_rule_reasons(
        self, summary: RunSummary, antecedent: U32, consequent: U32
    ) -> Iterator[Reason]:
        parameters = summary.parameters
        if not parameters.generates_rules:
            yield "min_confidence", "The job had no min_confidence, so it generated no rules."
            return
        rule = self._measure_rule(antecedent, consequent, parameters.min_improvement)
        max_size = parameters.max_consequent_size or 1
        if len(consequent) > max_size:
            yield (
                "max_consequent_size",
                f"The right side has {len(consequent)} items, above the maximum of {max_size}.",
            )
        allowed_ids = self._transactions.resolve_item_ids(parameters.consequents, "consequents")
        if len(allowed_ids) and len(ids := np.setdiff1d(consequent, allowed_ids)):
            labels = self._format_labels(ids)
            yield "consequents", f"The right side contains {labels}, which the job did not allow."
        if not rule.joint_count:
            return
        lift = Fraction(
            rule.joint_count * len(self._transactions),
            rule.antecedent_count * rule.consequent_count,
        )
        if parameters.predict:
            yield from self._iter_prediction_reasons(parameters, antecedent, consequent)
        if parameters.per_item:
            yield from self._iter_item_pair_reasons(parameters, antecedent, consequent, lift)
        yield from _iter_threshold_reasons(summary, rule, lift)

    def _iter_prediction_reasons(
        self, parameters: MiningParameters, antecedent: U32, consequent: U32
    ) -> Iterator[Reason]:
        target_ids = resolve_target_ids(self._transactions, parameters)
        if len(ids := np.setdiff1d(consequent, target_ids)):
            labels = self._format_labels(ids)
            yield "predict", f"The rule concludes {labels}, which the job did not predict."
        elif self._measure_rule(antecedent, consequent).improvement <= 0:
            yield "predict", "A simpler rule is at least as confident."

    def _iter_item_pair_reasons(
        self, parameters: MiningParameters, antecedent: U32, consequent: U32, lift: Fraction
    ) -> Iterator[Reason]:
        if len(self._items) > 2:
            yield "per_item", "The job generated only rules with one item on each side."
        elif lift <= 1:
            yield "per_item", "The lift is not above 1."
        else:
            result = find_best_item_pairs(self._transactions, parameters, self._context, antecedent)
            best_ids = result.batches[0].consequents
            if len(best_ids) == parameters.per_item and consequent[0] not in best_ids:
                yield (
                    "per_item",
                    f"The rule is not among the {len(best_ids):,} most confident for its item.",
                )


def _iter_threshold_reasons(
    summary: RunSummary, rule: RuleMeasurement, lift: Fraction
) -> Iterator[Reason]:
    parameters = summary.parameters
    confidence = Fraction(rule.joint_count, rule.antecedent_count)
    min_confidence = parameters.min_confidence or Decimal()
    if confidence < min_confidence:
        yield (
            "min_confidence",
            f"The confidence is {format_percent(confidence, min_confidence)} "
            f"({rule.joint_count:,} of {rule.antecedent_count:,}), "
            f"below {format_decimal(100 * min_confidence)}%.",
        )
    min_lift = parameters.min_lift or Decimal()
    if lift < min_lift:
        yield (
            "min_lift",
            f"The lift is {format_number(lift, 1, min_lift)}, below {format_decimal(min_lift)}.",
        )
    if parameters.min_improvement is not None and np.isnan(rule.improvement):
        yield (
            "min_improvement",
            "The confidence exceeds that of the best simpler rule by less than "
            f"{format_decimal(100 * parameters.min_improvement)} percentage points.",
        )
    if rule.p_value > compute_bonferroni_level(parameters.max_p_value, summary.rule_tests):
        yield (
            "max_p_value",
            f"The p-value is {rule.p_value:.3g}, above the level of "
            f"{format_percent(parameters.max_p_value or 0)} divided by "
            f"{format_count(summary.rule_tests, 'test[|s]')}.",
        )
