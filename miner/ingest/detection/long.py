"""Proposes `long` plans: which columns are the transaction key and the item."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from miner.ingest.detection.features import (
    MAX_CANDIDATE_COLUMNS,
    MAX_SCORED_ROWS,
    MIN_RELIABLE_ROWS,
    Proposal,
    TableFeatures,
    profile_key,
    sum_weights,
    varies_within,
)
from miner.ingest.detection.profile import ColumnProfile, has_currency, is_fraction

# The score that a column's name contributes, by the role that the name suggests.
_COMMON_WEIGHTS = {"other": -3, "void": -3, "quantity": -9, "money": -9}
_KEY_WEIGHTS = _COMMON_WEIGHTS | {
    "transaction": 9,
    "person": 4,
    "id": 3,
    "item": -4,
    "time": -2,
    "store": -2,
}
_ITEM_WEIGHTS = _COMMON_WEIGHTS | {
    "item": 8,
    "transaction": -6,
    "person": -3,
    "time": -4,
    "store": -4,
}
_MAX_KEY_CANDIDATES = 3
_has_separator = re.compile("[,;|]").search
_has_digit = re.compile(r"\d").search
_has_clock = re.compile(r"\d:\d\d").search
_AMBIGUITY_CAUSE = "Cannot detect which columns are the transaction and the item."


class _KeyCandidate(NamedTuple):
    score: float
    columns: list[int]
    key: ColumnProfile  # of the combined columns


def propose_long(features: TableFeatures) -> Iterator[Proposal]:
    plan = replace(features.plan, layout="long")
    body = features.body
    is_explicit = (
        features.plan.layout == "long" or plan.needs_long_layout or plan.item_column is not None
    )
    is_guess = not (plan.has_header or is_explicit)
    has_two_columns = len(features.unassigned_columns) + len(plan.key_columns) == 2
    for key_score, key_columns, key in _find_key_candidates(features, is_guess=is_guess):
        is_reliable = body.row_count >= MIN_RELIABLE_ROWS and key.repeat_count
        column = body[key_columns[0]]
        has_recurring_ids = (
            column.has_codes
            and (column.is_dense or not column.is_numeric)
            and column.filled_count == body.row_count
            and min(column.repeat_count, len(column.values)) > max(body.row_count / 12, 10)
        )
        for item in features.item_candidates:
            if item in key_columns:
                continue
            order_bonus = 0.1 if item > key_columns[0] else 0
            score = key_score + _score_item(features, item, key) + order_bonus - item / 1000
            score += 2 if has_two_columns else -1
            if not (features.roles[key_columns[0]].name or key.is_grouped or is_explicit):
                score -= 1.5 * min(_count_unexplained_columns(features, key_columns, item, key), 2)
            if has_recurring_ids:  # They would be useless items, so a `table` must not win unasked.
                score = max(score, 2 + score / 20)
            # Without a header, only many ids with a distinct shape outweigh the `baskets` layout.
            if is_guess and not (is_reliable and body.has_own_shape(key_columns[0])):
                score = min(score, 5 + score / 100)
            yield Proposal(
                score, replace(plan, key_columns=key_columns, item_column=item), _AMBIGUITY_CAUSE
            )


def _find_key_candidates(features: TableFeatures, *, is_guess: bool) -> list[_KeyCandidate]:
    """Return the explicit key, or else the best single columns and their scoped variants."""
    if key_columns := features.plan.key_columns:
        if is_guess:
            return []
        return [_KeyCandidate(9, key_columns, profile_key(features.body, key_columns))]
    body = features.body
    indices = features.unassigned_columns[:MAX_CANDIDATE_COLUMNS]
    if is_guess:
        is_narrow = body.width <= (3 if features.table.is_whitespace_delimited else 20)
        is_tabular = is_narrow and (body.is_rectangular or body.has_gaps)
        indices = [index for index in indices if is_tabular and _may_be_key(features, index)]
    candidates = []
    for index in indices:
        key = profile_key(features.body, [index])
        candidates.append(_KeyCandidate(_score_key(features, index, key), [index], key))
    candidates = sorted(candidates, key=lambda candidate: -candidate.score)[:_MAX_KEY_CANDIDATES]
    scoped_candidates = []
    for score, (index,), key in candidates:
        if scopes := _find_scope_columns(features, index, key):
            columns = [index, *scopes]
            scoped_candidates.append(
                _KeyCandidate(score + 0.25, columns, profile_key(features.body, columns))
            )
    return candidates + scoped_candidates


def _score_name(features: TableFeatures, index: int, weights: dict[str, int]) -> float:
    role = features.roles[index]
    weight = weights.get(role.name or "", 0)
    if role.is_exact or weight <= 0:
        return weight
    # Of several names such as `PROD_FORM` and `PROD_MAKER`, most only describe the item.
    same_role_count = features.roles[:MAX_CANDIDATE_COLUMNS].count(role)
    return weight / (2 if same_role_count < 3 else 4)


def _find_constant_columns(
    features: TableFeatures, key_index: int, key: ColumnProfile
) -> list[ColumnProfile]:
    """Return the dates and the sparse columns that vary, but not within a key."""
    columns = (
        features.body[index] for index in features.unassigned_columns[:20] if index != key_index
    )
    return [
        column
        for column in columns
        if len(column.values) > 1
        and (column.has_dates or column.needs_fill_down)
        and not varies_within(column, key)
    ]


def _score_key(features: TableFeatures, index: int, key: ColumnProfile) -> float:
    """Return the evidence that column `index` is the key. `key` is that column, filled down."""
    body = features.body
    column = body[index]
    row_count = key.filled_count
    group_count = len(key.values)
    is_generated = column.has_codes and (
        column.is_dense or not column.is_numeric or max(map(len, column.values)) > 3
    )
    # In a large unsorted file, the sample need not contain any id twice.
    may_repeat = key.repeat_count or (
        column.has_codes and not (features.is_complete or column.is_ascending)
    )
    is_shuffled = key.repeat_count and not key.is_grouped
    has_order_column = any(
        features.roles[other].is_exact and body[other].repeat_count
        for other in features.find_columns("transaction")
    )
    # A customer is constant within each order, and the order is then the likelier key.
    has_finer_key = is_shuffled and any(
        len(body[other].values) > group_count
        and body[other].repeat_count > 20
        and not varies_within(column, body[other])
        for other in features.unassigned_columns[:9]
    )
    has_small_groups = group_count > row_count / 12 and (group_count > 2 or row_count < 9)
    is_mostly_unique = features.is_complete and key.repeat_count < row_count / 5
    is_filled_down = row_count > column.filled_count
    constant_columns = _find_constant_columns(features, index, key) if key.repeat_count else []
    is_person = features.roles[index].name == "person"  # whose constant date is a birthday
    has_constant_date = not is_person and any(other.has_dates for other in constant_columns)
    # Some tills write no receipt number, but the same time on each of a receipt's lines.
    is_timestamp = column.has_dates and column.compute_fraction(_has_clock) > 0.9
    is_time_key = is_timestamp and key.repeat_count > row_count / 8 and not has_order_column
    is_time_key = is_time_key and not any(
        body[other].has_codes
        and body[other].repeat_count > row_count / 8
        and not varies_within(column, body[other])
        for other in features.unassigned_columns[:9]
    )
    # Shopify fills an order's other columns only on its first line.
    first_line_count = sum(
        other.needs_fill_down and other.filled_count == group_count for other in constant_columns
    )
    return _score_name(features, index, _KEY_WEIGHTS) + sum_weights(
        (-4, has_order_column and is_person),
        (-min(index, 3) / 6 if features.plan.has_header else -3, index > 0),
        (2.5 if column.is_dense else 1.5, is_generated),
        (1, key.repeat_count and key.is_grouped and column.is_dense),
        (-2, column.has_dates),
        (8, is_time_key),
        (min(3, key.repeat_count), is_shuffled and has_constant_date and not is_timestamp),
        (min(2 * first_line_count, 8), not is_filled_down and not column.has_dates),
        (-1.5, has_finer_key),
        (-6, column.compute_fraction(is_fraction) > 0.2 and not column.has_dates),
        (-4, (column.has_only_flags and row_count > 4) or row_count < body.row_count / 2),
        (-5 if column.is_ascending and body.width > 2 else -3, not may_repeat),
        (min(4, 0.7 * min(key.repeat_count, group_count - 1)), key.is_grouped),
        (1 if has_small_groups else -3, is_shuffled),
        (-1, is_shuffled and column.is_numeric and not is_generated),
        (-1, is_shuffled and is_mostly_unique),  # Nearly all transactions would have one item.
        # A column with blanks and many repeats is sparse, not a key that is written once.
        (-8 if column.repeat_count > column.filled_count / 4 else 1, is_filled_down),
        (-3, row_count > 60 * group_count or (group_count == 1 and row_count > 2)),
    )


def _count_pairs(group_sizes: Iterable[int]) -> float:
    return sum(size * (size - 1) / 2 for size in group_sizes)


def _score_item(features: TableFeatures, index: int, key: ColumnProfile) -> float:
    """Return the evidence that column `index` is the item, given the transaction `key`."""
    column = features.body[index]
    filled_count = column.filled_count
    pairs = Counter(filter(all, zip(key.cells, column.cells[:MAX_SCORED_ROWS], strict=False)))
    basket_sizes = Counter(key_value for key_value, _ in pairs.elements())
    # An item rarely occurs twice in a transaction, but other columns' values collide by chance.
    equal_pair_count = sum(count * (count - 1) for count in column.values.values())
    collision_probability = equal_pair_count / max(filled_count**2 - filled_count, 1)
    expected_collisions = _count_pairs(basket_sizes.values()) * collision_probability
    observed_collisions = _count_pairs(pairs.values())
    is_constant_per_key = len(pairs) == len(basket_sizes) < pairs.total() - 1
    is_amount = column.is_numeric or column.compute_fraction(has_currency) > 0.9
    is_unnamed = features.roles[index].name != "item" and features.body.width > 2
    is_other_layout = column.compute_fraction(_has_separator) > 0.2 or (
        is_unnamed and features.id_columns
    )
    return _score_name(features, index, _ITEM_WEIGHTS) + sum_weights(
        (min(max(0.7 * expected_collisions - 1.2 * observed_collisions, -1), 2.5), True),
        (-9, column.has_dates or not filled_count or is_constant_per_key),
        (-5, is_amount and column.compute_fraction(is_fraction) > 0.3),
        (
            -9,
            column.has_only_flags and (filled_count > 4 or len(column.values) == 1 < filled_count),
        ),
        (-4, len(pairs) < 0.6 * pairs.total() or filled_count < features.body.row_count / 2),
        (-1, column.is_numeric),
        (-4, column.is_numeric and column.amounts.max() < 30 and not key.repeat_count),
        (-1.5, not key.is_grouped and len(column.values) > 2 * len(key.values) > 100),
        (-2, column.is_numeric and column.values.most_common(1)[0][0] in ("0", "1")),
        (-3, column.is_dense and column.is_grouped and column.repeat_count),
        (-5.5, is_other_layout and not key.repeat_count),
        (-6 if column.is_ascending else -1, not column.repeat_count and filled_count > 8),
    )


def _count_unexplained_columns(
    features: TableFeatures, key_columns: list[int], item_column: int, key: ColumnProfile
) -> int:
    """Count the text columns without a role that describe neither the transaction nor the item."""
    body = features.body
    return sum(
        varies_within(body[index], key) and varies_within(body[index], body[item_column])
        for index in features.unassigned_columns[:9]
        if index not in (*key_columns, item_column)
        and not features.roles[index].name
        and not body[index].compute_fraction(_has_digit)
    )


def _find_scope_columns(features: TableFeatures, key_index: int, key: ColumnProfile) -> list[int]:
    """Return the date or store columns that may extend the key, as for a customer's visits."""
    body = features.body
    is_person = features.roles[key_index].name in ("person", "id")

    def splits_key(index: int) -> bool:
        days = (re.sub(r"[ T]?\d+:\d.*", "", cell).lower() for cell in body[index].cells)
        pairs = set(filter(all, zip(key.cells, days, strict=True)))
        return len(pairs) > len(dict(pairs)) or bool(is_person and pairs)

    named_columns = [
        index for index in features.find_columns("time", "store") if features.roles[index].is_exact
    ]
    date_columns = [
        index
        for index in features.unassigned_columns[:20]
        if body[index].has_dates and not features.roles[index].name
    ]
    candidates = (*features.plan.time_columns[:1], *named_columns, *date_columns)
    return [index for index in candidates if index != key_index and splits_key(index)][:3]


def _may_be_key(features: TableFeatures, index: int) -> bool:
    """Check whether an unnamed column is more than the first item of sorted baskets."""
    body = features.body
    column = body[index]
    if not column.has_codes:
        is_narrow_table = body.row_count >= 10 and body.width <= 3
        return bool(column.repeat_count and is_narrow_table and not body.compute_overlap(index))
    has_many_rows = body.row_count >= MIN_RELIABLE_ROWS
    may_repeat = (
        column.repeat_count
        or "" in column.cells
        or not (features.is_complete or column.is_ascending)
    )
    is_independent = body.compute_overlap(index) < 0.25 or (
        column.is_grouped and len(column.values) > body.row_count / 12
    )
    has_distinct_shape = body.has_own_shape(index) and (
        has_many_rows or not features.table.is_whitespace_delimited
    )
    is_distinct = has_distinct_shape or (has_many_rows and is_independent)
    return bool(may_repeat and len(column.values) > 1 and is_distinct)
