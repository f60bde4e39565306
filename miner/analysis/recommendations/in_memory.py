"""Recommendations from a result that is in memory."""

import weakref
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl

from miner.analysis.recommendations.basket import resolve_basket
from miner.analysis.recommendations.recommender import NamedItem, Recommender
from miner.data.hierarchy import GroupedTransactions
from miner.data.label_lookup import LabelNormalizer
from miner.data.transactions import Transactions
from miner.results.mining_result import MiningResult
from miner.results.recommendation_models import RecommendationOptions
from miner.results.recommendations import RecommendationList, find_bestsellers
from miner.results.tables import RuleTable

# The rule index for each result and sort key, built on first use.
_recommenders = weakref.WeakKeyDictionary[MiningResult, dict[str, Recommender]]()


class _TransactionsLookup:
    """An `ItemLookup` on the transactions that were mined."""

    def __init__(self, transactions: Transactions) -> None:
        self._transactions = transactions

    def resolve_labels(self, input_labels: Sequence[str]) -> dict[str, str | None]:
        normalizer = LabelNormalizer.from_options(self._transactions.options)
        return normalizer.resolve_labels(self._transactions.labels, input_labels)

    def find_groups(self, input_labels: Sequence[str]) -> dict[str, list[str]]:
        transactions = self._transactions
        if not isinstance(transactions, GroupedTransactions):
            return {}
        labels = transactions.labels
        item_ids = transactions.hierarchy.find_items(input_labels)
        groups = {}
        for input_label, item_id in zip(input_labels, item_ids, strict=True):
            if item_id is not None:
                group_ids = transactions.hierarchy.level_ids[item_id]
                groups[input_label] = labels.gather(group_ids[group_ids < len(labels)]).to_list()
        return groups


def recommend_items(
    result: MiningResult, items: Iterable[object], options: RecommendationOptions
) -> RecommendationList:
    """Return the items to add to the basket `items`. `result` must have rules."""
    table = result.rule_table
    assert table is not None
    sort = options.resolve_sort_key(has_weights=table.weights is not None)
    recommenders = _recommenders.setdefault(result, {})
    if sort not in recommenders:
        recommenders[sort] = Recommender(table, sort)
    input_labels = [str(items)] if isinstance(items, str | int) else list(map(str, items))
    basket = resolve_basket(_TransactionsLookup(result.transactions), input_labels, options.exclude)
    recommendations = RecommendationList(
        recommenders[sort].recommend(
            basket.labels, basket.excluded_labels, options, _iter_bestsellers(result)
        )
    )
    recommendations.unknown_items = basket.unknown_items
    recommendations.get_schema = partial(_build_schema, table, sort)
    return recommendations


def _build_schema(table: RuleTable, sort: str) -> dict[str, Any]:
    schema: dict[str, Any] = {"item": pl.String}
    if table.names is not None:
        schema["name"] = pl.String
    if sort == "score":
        schema["score"] = pl.Float64
    return schema | table[:0].to_string_polars().schema


def _iter_bestsellers(result: MiningResult) -> Iterator[NamedItem]:
    transactions = result.transactions
    item_ids = find_bestsellers(transactions, result.parameters.exclude)
    labels = transactions.labels.gather(item_ids)
    names = transactions.get_display_names(item_ids)
    yield from zip(labels, [None] * len(labels) if names is None else names, strict=True)
