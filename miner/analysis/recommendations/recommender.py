"""Recommendations for a basket as JSON-compatible values, each with the rule that supports it."""

import bisect
import itertools
import math
import threading
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from miner.analysis.recommendations.index import (
    EXCLUDED,
    RecommendationBuffers,
    build_rule_index,
    recommend_for_basket,
)
from miner.data.ragged_array import RaggedArray
from miner.errors import InvalidParametersError
from miner.results.recommendation_models import RecommendationOptions
from miner.results.tables import RuleTable
from miner.runtime.array_types import I64

# Limits for each list column of the rules in one response.
_MAX_COLUMN_ITEMS = 1 << 19
_MAX_COLUMN_CHARACTERS = 6 << 20
_LABEL_OVERHEAD_BYTES = 160  # for a string's entries in a list and a dict, excluding its text
NamedItem = tuple[str, str | None]  # a label, and its display name if the items have names


def count_rules_with_lift(table: RuleTable, min_lift: float | None) -> int:
    """Return the number of rules that reach `min_lift` or, if it is None, have a lift above 1.

    `table` is sorted by descending lift, so these are its first rows.
    """

    def is_below_threshold(row: int) -> bool:
        observed = int(table.counts[row]) * table.transaction_count
        expected = int(table.antecedent_counts[row]) * int(table.consequent_counts[row])
        return observed <= expected if min_lift is None else observed / expected < min_lift

    return bisect.bisect_left(range(len(table)), True, key=is_below_threshold)


class Recommender:
    """A thread-safe recommender for one rule table and one `sort` key."""

    def __init__(self, table: RuleTable, sort: str) -> None:
        self._table = table
        self._index = build_rule_index(table, sort)
        self._labels: list[str] = table.labels.to_list()
        self._names = None if table.names is None else table.names.to_list()
        self._label_indices = dict(zip(self._labels, itertools.count()))
        self._default_row_limit = count_rules_with_lift(table, None)
        self._buffers = RecommendationBuffers.allocate(len(self._labels))
        self._buffers_lock = threading.Lock()
        self.size_bytes = self._index.size_bytes + sum(
            int(strings.estimated_size()) + _LABEL_OVERHEAD_BYTES * len(strings)
            for strings in (table.labels, table.names)
            if strings is not None
        )

    def recommend(
        self,
        basket: Collection[str],
        excluded: Collection[str],
        options: RecommendationOptions,
        bestsellers: Iterable[NamedItem],
    ) -> list[dict[str, Any]]:
        """Return up to `options.limit` items. All labels must be the dataset's canonical ones."""
        basket_items = np.array(self._find_label_indices(basket), np.uint32)
        excluded_items = self._find_label_indices(excluded)
        if options.min_lift is None:
            row_limit = self._default_row_limit
        else:
            row_limit = count_rules_with_lift(self._table, options.min_lift)
        output = np.empty((options.limit, 2), np.int64)
        buffers = self._buffers
        with self._buffers_lock:
            buffers.flags[excluded_items] = EXCLUDED
            count = recommend_for_basket(self._index, basket_items, row_limit, buffers, output)
            buffers.flags[excluded_items] = 0
            items, rows = output[:count].T
            scores = buffers.scores[items].tolist()

        recommendations: list[dict[str, Any]] = []
        rules = self._serialize_rules(rows)
        for item, rule, score in zip(items.tolist(), rules, scores, strict=True):
            name = None if self._names is None else self._names[item]
            recommendation = _make_recommendation(self._labels[item], name, rule)
            if len(self._index.weights):
                recommendation["score"] = score
            recommendations.append(recommendation)
        if options.fill:
            skipped_labels = {*basket, *excluded, *(entry["item"] for entry in recommendations)}
            fallbacks = (
                _make_recommendation(label, name, rule=None)
                for label, name in bestsellers
                if label not in skipped_labels
            )
            recommendations += itertools.islice(fallbacks, options.limit - len(recommendations))
        return recommendations

    def _find_label_indices(self, labels: Collection[str]) -> list[int]:
        """Return the sorted, distinct indices of those `labels` that occur in the table."""
        indices = self._label_indices
        return sorted({indices[label] for label in labels if label in indices})

    def _serialize_rules(self, rows: I64) -> list[dict[str, Any]]:
        """Return the same as `to_rows`, without Polars, which is ten times slower for few rows."""
        table = self._table
        sides = {
            name: _get_item_lists(column, rows) for name, column in table.get_list_columns().items()
        }
        columns: dict[str, list[Any]] = {
            name: _decode_items(item_lists, self._labels) for name, item_lists in sides.items()
        }
        for name, column in table.compute_scalar_arrays(rows).items():
            columns[name] = [None if math.isnan(value) else value for value in column.tolist()]
        if self._names is not None:
            for name, item_lists in sides.items():
                columns[f"{name}_names"] = _decode_items(item_lists, self._names)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _make_recommendation(
    label: str, name: str | None, rule: dict[str, Any] | None
) -> dict[str, Any]:
    recommendation = {"item": label, "rule": rule}
    if name is not None:
        recommendation["name"] = name
    return recommendation


def _make_size_error(rule_count: int) -> InvalidParametersError:
    return InvalidParametersError(
        f"limit: the rules for {rule_count:,} recommendations exceed the maximum response size. "
        "Lower it."
    )


def _get_item_lists(column: RaggedArray, rows: I64) -> list[list[int]]:
    starts = column.offsets[rows].tolist()
    ends = column.offsets[rows + 1].tolist()
    if sum(ends) - sum(starts) > _MAX_COLUMN_ITEMS:
        raise _make_size_error(len(rows))
    return [column.values[start:end].tolist() for start, end in zip(starts, ends, strict=True)]


def _decode_items(item_lists: list[list[int]], strings: list[str]) -> list[list[str]]:
    decoded = [[strings[item] for item in items] for items in item_lists]
    if sum(map(len, itertools.chain.from_iterable(decoded))) > _MAX_COLUMN_CHARACTERS:
        raise _make_size_error(len(item_lists))
    return decoded
