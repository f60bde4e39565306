"""Weights for one-to-one rules, whose sum over a basket is a score for each other item.

Summed confidences would count correlated items many times, such as five plates of one set. So the
weights are fitted jointly by least squares, with one gradient step per basket. Later baskets are
processed last, and so have slightly more influence.
"""

from typing import NamedTuple

import numpy as np

from miner.data.transactions import Transactions
from miner.results.tables import RuleTable
from miner.runtime.array_types import F64, I64, U32
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.jit import ix, kernel
from miner.runtime.simd import prefetch
from miner.runtime.sorting import argsort_stable

# Over all epochs, an item's learning rates sum to about 1. A larger sum would overfit.
_EPOCH_COUNT = 2
_PRIOR_BASKET_COUNT = 50  # added to each item's count, which shrinks the weights of rare items
_STEPS_PER_CALL = 1 << 24
_PREFETCH_DISTANCE = 8


class WeightModel(NamedTuple):
    """The rules, grouped by antecedent. Items are dataset ids."""

    rule_offsets: I64  # by item
    consequents: U32  # by rule
    weights: F64  # by rule
    learning_rates: F64  # by item
    residuals: F64  # by item; zero between baskets


@kernel
def update_weights(model: WeightModel, starts: U32, items: U32, row: int) -> int:
    """Take a gradient step for each CSR transaction from `row`, up to the step limit.

    Returns the next row.
    """
    rule_offsets, consequents, weights, learning_rates, residuals = model
    work = 0
    last = len(items) - 1
    while row < len(starts) - 1 and work < _STEPS_PER_CALL:
        start, end = np.int64(starts[row]), np.int64(starts[row + 1])
        row += 1
        if end - start < 2:
            continue
        for i in range(start, end):
            prefetch(rule_offsets, items[ix(min(i + 2 * _PREFETCH_DISTANCE, last))])
            upcoming_item = items[ix(min(i + _PREFETCH_DISTANCE, last))]
            prefetch(learning_rates, upcoming_item)
            for rule in range(rule_offsets[upcoming_item], rule_offsets[upcoming_item + 1] + 7, 8):
                prefetch(weights, rule)
                prefetch(consequents, rule)
            item = items[ix(i)]
            residuals[item] -= 1
            for rule in range(rule_offsets[item], rule_offsets[item + 1]):
                residuals[consequents[ix(rule)]] += weights[ix(rule)]
        basket = items[start:end]
        for item in basket:
            rate = min(learning_rates[item], 1 / len(basket))  # A higher rate would overshoot.
            for rule in range(rule_offsets[item], rule_offsets[item + 1]):
                weights[ix(rule)] -= rate * residuals[consequents[ix(rule)]]
        for item in basket:
            residuals[item] = 0
            for rule in range(rule_offsets[item], rule_offsets[item + 1]):
                residuals[consequents[ix(rule)]] = 0
            work += 1 + rule_offsets[item + 1] - rule_offsets[item]
    return row


def fit_rule_weights(
    transactions: Transactions, table: RuleTable, context: ExecutionContext
) -> F64:
    """Return a weight for each row of `table`, whose rules must have one item on each side."""
    context.reserve(36 * len(table) + 24 * transactions.item_count, "the rule weights")
    antecedent_ids = table.item_ids[table.antecedents.values]
    order = argsort_stable(antecedent_ids).astype(np.uint32)
    rule_counts = np.bincount(antecedent_ids, minlength=transactions.item_count)
    model = WeightModel(
        rule_offsets=np.append(0, np.cumsum(rule_counts)),
        consequents=table.item_ids[table.consequents.values[order]],
        weights=np.zeros(len(table)),
        learning_rates=1 / _EPOCH_COUNT / (transactions.item_counts + _PRIOR_BASKET_COUNT),
        residuals=np.zeros(transactions.item_count),
    )
    for epoch in range(_EPOCH_COUNT):
        row = 0
        while row < len(transactions):
            context.report_progress((epoch + row / len(transactions)) / _EPOCH_COUNT)
            row = update_weights(model, *transactions.get_writable_arrays(), row)
    weights = np.empty(len(table))
    weights[order] = model.weights
    return weights
