"""Chooses the column that gives a line's value, and whether it is a unit price or a line total."""

import itertools
import math
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from miner.errors import UnreadableFileError
from miner.ingest.detection.features import RoleChoice, RoleEvidence, sum_weights
from miner.ingest.detection.name_roles import PRICE_WORDS, detect_role, has_word
from miner.ingest.detection.profile import has_currency, is_fraction
from miner.ingest.plan import Alternative
from miner.runtime.array_types import F64

# Amounts other than what the customer paid for the line, and numbers that are no amounts.
_OTHER_AMOUNT_WORDS = (
    "cost cogs custo kosten cout einkauf wholesale discount rabatt remise descuento desconto "
    "coupon saving tax vat$ mwst iva$ tva$ \\bship freight frete versand deliver \\bfee tip$ "
    "profit margin commission refund return compare list msrp rrp$ original balance tender change "
    "outstanding weight min$ max$ avg$ average lifetime point percent pct$ id$ no$ code$ rank "
    "band$ level$ tier$"
)
_QUALIFIER_PATTERN = (  # as in `price incl. tax`
    r"(?i)discounted|(?<![a-z])(in[ck]l?|ex[ck]?l?|(in|ex)cluding|with(out)?|after|before|pre|w)"
    r"[\W_]+\w+|(tax|vat)[\W_]+(in|ex)cl\w*"
)
# The log-odds that a column is a line total, by the first group with a word in its name.
_LINE_TOTAL_PRIORS = {
    "unit each$ per$ einzel stuck satuan 单价 単価 단가": -6,
    "total gesamt summe extended ext$ line$ сумма": 6,
    PRICE_WORDS: -4,
    "sales revenue turnover umsatz 金额 金額": 6,
}
_DECISIVE_SCORE = 2.5  # also the prior of a name such as `Amount`
_TOLERANCE = 0.011  # for amounts that were rounded to cents
_REMEDY = "Read the file again with price_column or value_column."


class _Candidate(NamedTuple):
    column: int
    score: float  # the log-odds that it is a line total
    line_values: F64  # of the sampled rows

    @property
    def is_line_total(self) -> bool:
        return self.score > 0


def _compute_slopes(amounts: F64, quantities: F64, items: np.ndarray) -> F64:
    """Return how amounts grow with the quantity, between rows of one item: 0 not, 1 in step."""
    ids = np.unique_inverse(items).inverse_indices
    rows = np.argsort(ids, kind="stable")
    rows = rows[(amounts[rows] > 0) & (quantities[rows] > 0)]
    steps = np.diff(np.log(quantities[rows]))
    is_pair = (np.diff(ids[rows]) == 0) & (steps != 0)
    return np.diff(np.log(amounts[rows]))[is_pair] / steps[is_pair]


def score_line_total(amounts: F64, quantities: F64, items: np.ndarray) -> float:
    """Return the log-odds from the data that `amounts` already include the `quantities`."""
    slopes = _compute_slopes(amounts, quantities, items)
    score = 2.2 * min(len(slopes), 4) * (_compute_fit(slopes, 1) - _compute_fit(slopes, 0))
    is_multiple = (quantities > 1) & (quantities % 1 == 0) & (amounts > 0)
    # A line total is divisible by its quantity, which a unit price is only by chance.
    units = np.rint(amounts * 1e4).astype(np.int64)
    dividends, divisors = np.unique(
        [units[is_multiple] // max(math.gcd(*units), 1), quantities[is_multiple]], axis=1
    )
    return score + (-2 if (dividends % divisors).any() else float(min(np.log(divisors).sum(), 4)))


def _compute_fit(slopes: F64, expected: int) -> float:
    """Return the fraction of `slopes` that are `expected`, or near it if discounts explain that."""
    errors = np.abs(slopes - expected)
    is_mostly_near = len(slopes) > 7 and np.median(errors) < 0.2
    return float(np.count_nonzero(errors < (0.4 if is_mostly_near else 0.01)) / max(len(slopes), 1))


def _build_candidate(evidence: RoleEvidence, index: int, quantities: F64) -> _Candidate | None:
    """Return the column as a candidate, unless its name or its values rule it out."""
    name = re.sub(_QUALIFIER_PATTERN, "", evidence.plan.column_names[index])
    column = evidence.body[index]
    is_named = detect_role(name) == ("money", True) or has_word(name, PRICE_WORDS)
    is_named |= name.lower() == "sale" and "." in "".join(column.values)  # otherwise an id
    if has_word(name, _OTHER_AMOUNT_WORDS) or not (
        is_named or column.compute_fraction(has_currency)
    ):
        return None
    priors = (prior for words, prior in _LINE_TOTAL_PRIORS.items() if has_word(name, words))
    prior = next(priors, _DECISIVE_SCORE if is_named else 0.1)
    amounts = column.amounts
    if prior > 0 and not amounts.any():
        return None
    items = evidence.body[evidence.plan.item_column or 0].cells
    order_count, varying_count = evidence.count_varying_transactions(amounts)
    # An order's total repeats on its lines, or stands on only one. A flat price rarely changes.
    is_varied = len(column.values) > (1 if prior > 0 else max(order_count / 2, 4))
    if 10 * varying_count <= order_count and (is_varied or (prior > 0 and not amounts.all())):
        # The sample may have no two lines of one order.
        unit_amounts = set(zip(items, (amounts / quantities).round(2), strict=True))
        is_line_level = prior < 0 or evidence.is_complete or len(unit_amounts) < len(items) / 2
        if order_count > (0 if prior > 0 else 4) or not is_line_level:
            return None
    if (quantities == 1).all():
        return _Candidate(index, math.copysign(math.inf, prior), amounts)
    score = prior + score_line_total(amounts, quantities, np.array(items))
    return _Candidate(index, score, amounts if score > 0 else amounts * quantities)


def _compare_with_price(evidence: RoleEvidence, total: _Candidate, price: _Candidate) -> int:
    """Return 1 if `total` is what was paid, -3 if `price` is, and 0 if either may be."""
    if np.abs(total.line_values - price.line_values).max() < _TOLERANCE:
        return 0
    is_priced = price.line_values > 0
    ratios = total.line_values[is_priced] / price.line_values[is_priced]
    if not len(ratios):
        return 1
    if (
        "" in itertools.compress(evidence.body[total.column].cells, is_priced)
        or np.median(ratios) < 0.5
    ):
        return -3
    excesses = (total.line_values - price.line_values)[is_priced]
    is_discounted = excesses.max() < _TOLERANCE and (excesses[ratios > 0] < -_TOLERANCE).any()
    includes_quantity = evidence.plan.quantity_column is None and ratios.max() > 1.5
    if is_discounted or includes_quantity:
        return 1
    # An unnamed price below the total may be a cost.
    return -3 if has_word(evidence.plan.column_names[price.column], f"{PRICE_WORDS} unit") else 0


def _rank_candidate(
    evidence: RoleEvidence, candidate: _Candidate, candidates: list[_Candidate]
) -> float:
    """Prefer what was paid: a net amount, or a line total after discounts and before taxes."""
    name = evidence.plan.column_names[candidate.column]
    comparisons = [
        _compare_with_price(evidence, candidate, other)
        for other in candidates
        if candidate.is_line_total and not other.is_line_total
    ]
    agreement_count = sum(
        np.abs(candidate.line_values - other.line_values).max() < _TOLERANCE for other in candidates
    )
    return (
        max(comparisons, default=0)
        + 0.25 * agreement_count
        + sum_weights(
            (2, has_word(name, "net liquido sale$ sell vk$ verkauf paid final actual discounted")),
            (-1, has_word(name, "gross brut base$ regular purchase buy achat compra ek$")),
        )
    )


def _make_alternative(evidence: RoleEvidence, column: int, *, is_line_total: bool) -> Alternative:
    option = "value_column" if is_line_total else "price_column"
    plan = replace(evidence.plan, **{option: column})  # type: ignore[arg-type]
    return Alternative(plan, {option: plan.column_names[column]})


def _choose_factor(evidence: RoleEvidence, price_column: int) -> RoleChoice:
    """Return the price with its quantity, unless an unassigned column may be that."""
    plan = evidence.plan
    if plan.quantity_column is not None:
        return RoleChoice([price_column, plan.quantity_column])
    is_explicit = plan.price_column is not None
    is_by_measure = has_word(plan.column_names[price_column], "per$ pro$ kg$ lb$")
    factors = [
        index
        for index in plan.possible_quantities + ([] if is_explicit else plan.ignored_columns)
        if detect_role(plan.column_names[index]).name == "quantity"
        or (
            index not in (price_column, *plan.ignored_columns)
            and not is_explicit
            and (is_by_measure or evidence.may_be_count(index))
        )
    ]
    if not factors:
        return RoleChoice([price_column])
    reason = (
        f"Cannot detect whether prices are multiplied by {plan.format_names(factors)}. "
        "Set quantity_column, or else price_column and ignore_columns."
    )
    if is_explicit:
        raise UnreadableFileError(reason)
    unassigned = [index for index in factors if index not in plan.ignored_columns]
    priced_plan, options = _make_alternative(evidence, price_column, is_line_total=False)
    plans = [replace(priced_plan, quantity_column=index) for index in unassigned]
    if plans:
        plans.append(replace(priced_plan, ignored_columns=plan.ignored_columns + unassigned))
    return RoleChoice([], reason, [Alternative(option_plan, options) for option_plan in plans])


def choose_value_columns(evidence: RoleEvidence, columns: list[int]) -> RoleChoice:
    """Return the value column, or the price column and any quantity column, among `columns`."""
    plan = evidence.plan
    if plan.value_column is not None:
        return RoleChoice([plan.value_column], is_line_total=True)
    if plan.price_column is not None:
        return _choose_factor(evidence, plan.price_column)
    counts = list(filter(evidence.may_be_count, plan.possible_quantities))
    # Without a quantity column, a column that may be one still shows what a line total is.
    factor = next(iter(counts), None) if plan.quantity_column is None else plan.quantity_column
    quantities = (
        np.ones(evidence.body.row_count) if factor is None else evidence.body[factor].amounts
    )
    candidates = [
        candidate
        for index in columns
        if index not in counts
        and (candidate := _build_candidate(evidence, index, np.where(quantities, quantities, 1)))
    ]
    if not candidates:
        return RoleChoice([], _explain_unused_amounts(evidence, columns))
    ranks = [_rank_candidate(evidence, candidate, candidates) for candidate in candidates]
    best = [candidates[index] for index in np.flatnonzero(np.equal(ranks, max(ranks)))]
    first = min(best, key=lambda candidate: candidate.is_line_total)
    if any(np.abs(other.line_values - first.line_values).max() > _TOLERANCE for other in best):
        cause = (
            f"The value could be in any of {plan.format_names([other.column for other in best])}."
        )
    elif abs(first.score) < _DECISIVE_SCORE and len(best) == 1:
        cause = f"{plan.column_names[first.column]!r} may hold unit prices or line totals."
        best.append(first._replace(score=-1 if first.is_line_total else 1))
    elif first.is_line_total:
        return RoleChoice([first.column], is_line_total=True)
    else:
        return _choose_factor(evidence, first.column)
    if factor is not None:  # Each price needs it, also where it is only the likeliest quantity.
        evidence = replace(evidence, plan=replace(plan, quantity_column=factor))
    alternatives = [
        _make_alternative(evidence, other.column, is_line_total=other.is_line_total)
        for other in best
    ]
    return RoleChoice([], f"{cause} {_REMEDY}", alternatives)


def _explain_unused_amounts(evidence: RoleEvidence, columns: list[int]) -> str | None:
    def may_be_money(index: int) -> bool:
        column = evidence.body[index]
        role = detect_role(evidence.plan.column_names[index]).name
        is_decimal = column.is_numeric and column.compute_fraction(is_fraction) > 0.3
        is_money = role == "money" or column.compute_fraction(has_currency)
        return (
            bool(column.amounts.any()) if is_money else role in (None, "transaction") and is_decimal
        )

    if not (amount_columns := list(filter(may_be_money, columns))):
        return None
    names = evidence.plan.format_names(amount_columns)
    return f"The numbers in {names} do not seem to be a line's price or total. {_REMEDY}"
