"""Proposes `baskets` plans: a row lists a basket's items, one per cell or all in one cell."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from miner.ingest.detection.features import (
    MAX_CANDIDATE_COLUMNS,
    MIN_RELIABLE_ROWS,
    Proposal,
    TableFeatures,
    sum_weights,
)
from miner.ingest.detection.name_roles import (
    detect_role_name,
    find_numbered_columns,
    get_name_stem,
)
from miner.ingest.detection.profile import (
    ColumnProfile,
    TableProfile,
    compute_mobility,
    count_filled,
    is_list,
    is_number,
)

_SEPARATORS = ",;|\n、，；،"
_RARE_SEPARATORS = "/+ "
_MAX_LEADING_COLUMNS = 5


def propose_with_header(features: TableFeatures) -> Iterator[Proposal]:
    """Propose one item per cell, for a file with a header."""
    body = features.body
    width = len(features.raw_names)
    unassigned = features.unassigned_columns
    id_columns = features.id_columns
    exceeds_header = sum(len(row) > width for row in body.rows) > body.row_count / 10
    numbered_columns = [
        index
        for index in find_numbered_columns(features.raw_names)
        if index in unassigned and not exceeds_header
    ]
    if numbered_columns:
        non_item_columns = [index for index in unassigned if index not in numbered_columns]
    else:
        non_item_columns = id_columns[:3]
        # A column that shares no value with the others does not contain the same items.
        disjoint_columns = [
            index
            for index in unassigned[:9]
            if body[index].filled_count >= MIN_RELIABLE_ROWS and body.compute_overlap(index) < 0.1
        ]
        if len({*disjoint_columns, *id_columns}) < len(unassigned) - 1:
            non_item_columns += disjoint_columns
    item_columns = {*unassigned, *range(width, body.width)} - set(non_item_columns)
    items = body.select_columns(sorted(item_columns))
    stem = get_name_stem(features.raw_names[numbered_columns[0]]) if numbered_columns else None
    has_item_names = stem and (
        detect_role_name(stem) == "item" or re.fullmatch("col(umn)?|field|unnamed", stem)
    )
    score = sum_weights(
        (9, items.is_like_baskets),
        (4, items.is_like_baskets and (numbered_columns or not items.is_rectangular)),
        (
            9,
            numbered_columns
            and not (items.is_rectangular or items.has_gaps or items.repeat_fraction),
        ),
        (22, has_item_names and items.repeat_fraction < 0.3),
        (20, exceeds_header and not any(body[index].repeat_count for index in id_columns[:1])),
        (8, width == 1),
        (
            -12,
            items.repeat_fraction > 0.1
            and len(items.all_cells.values) < 8
            and items.all_cells.is_numeric,
        ),
        (
            -22,
            width > 1
            and items.all_cells.has_only_flags
            and (items.repeat_fraction or not has_item_names),
        ),
    )
    yield Proposal(score - 4, features.build_plan("baskets", non_item_columns))


def propose_without_header(features: TableFeatures) -> Iterator[Proposal]:
    """Propose one item per cell, after any leading id, date or count columns."""
    plan = replace(features.plan, layout="baskets")
    body = features.body
    has_many_rows = body.row_count >= MIN_RELIABLE_ROWS
    has_roles = plan.key_columns or plan.ignored_columns or plan.descriptive_columns
    leading_columns = []
    if features.table.layout == "auto" and not has_roles and body.row_count > 1:
        leading_columns = features.unassigned_columns[:-1][:_MAX_LEADING_COLUMNS]
    # What precedes a basket's size is no item either, such as a customer and a time.
    size_column = next((index for index in leading_columns if _is_size_column(body, index)), -1)
    for index in leading_columns:
        column = body[index]
        keyed_plan = replace(plan, key_columns=[index])
        ignoring_plan = replace(plan, ignored_columns=[*plan.ignored_columns, index])
        is_id = column.has_codes and not (column.repeat_count or plan.key_columns)
        is_filled = column.filled_count == body.row_count
        if is_filled and (column.has_dates or index == size_column):
            plan = ignoring_plan
        elif is_id and (column.is_ascending or has_many_rows) and body.has_own_shape(index):
            plan = keyed_plan
        elif index < size_column:
            plan = ignoring_plan
        else:
            is_serial = column.is_ascending and (
                has_many_rows or (body.row_count > 4 and column.is_dense)
            )
            precedes_items = (
                has_many_rows and len(column.values) > 1 and body.compute_overlap(index + 1) > 0.5
            )
            if is_id and (is_serial or (body.row_count > 3 and body.has_own_shape(index))):
                yield Proposal(4.5, keyed_plan, "A column may be an id, or items.")
            elif precedes_items and not (
                features.table.is_whitespace_delimited or body.compute_overlap(index)
            ):
                cause = "A column's values occur in no other column, so they may not be items."
                yield Proposal(4.5, ignoring_plan, cause)
            numbers = list(
                itertools.takewhile(lambda i: body[i].is_numeric, leading_columns[index:])
            )
            are_fields = (
                numbers and body.row_count > 3 and body[numbers[-1]].filled_count == body.row_count
            )
            if are_fields and not any(
                is_number(cell) for row in body.rows for cell in row[numbers[-1] + 1 :]
            ):
                ignoring_plan = replace(plan, ignored_columns=plan.ignored_columns + numbers)
                yield Proposal(
                    4.4, ignoring_plan, "Rows start with numbers, which may not be items."
                )
            break
    yield Proposal(4, plan)


def _is_size_column(body: TableProfile, index: int) -> bool:
    column = body[index]
    if (
        body.row_count <= 3
        or column.has_only_flags
        or column.novelty == 1
        or column.values["0"] >= body.row_count / 5
    ):
        return False
    return all(
        cell == str(count_filled(row[index + 1 :]))
        for cell, row in zip(column.cells, body.rows, strict=True)
    )


def propose_list_column(features: TableFeatures) -> Iterator[Proposal]:
    """Propose each column whose cells may be lists of items, with each plausible separator."""
    plan = features.plan
    body = features.body
    is_explicit = plan.item_column is not None and plan.layout == "baskets"
    is_ragged = body.width > 8 and not (plan.has_header or body.is_rectangular or body.has_gaps)
    candidates = features.item_candidates
    if is_ragged and not plan.item_delimiter:
        candidates = candidates[:3]
    for index in candidates:
        column = body[index]
        other_columns = [other for other in features.unassigned_columns if other != index]
        keys = plan.key_columns or [
            key for key in features.find_columns("transaction")[:1] if key != index
        ]
        list_plan = replace(plan, layout="baskets", item_column=index, key_columns=keys)
        has_item_name = features.roles[index] == ("item", True)
        name_score = 4 if has_item_name else 0
        id_columns = keys[:1] or ([] if plan.has_header else other_columns[:1])
        may_be_list = (
            plan.has_header
            or is_explicit
            or all(_is_row_metadata(body[other]) for other in other_columns[:MAX_CANDIDATE_COLUMNS])
        )
        if separator := plan.item_delimiter:
            list_count = sum(separator in value for value in column.values)
            list_fraction = list_count / max(len(column.values), 1)
            yield Proposal(20 + name_score + 8 * list_fraction + index / 100, list_plan)
        elif column.compute_fraction(is_list) > 0.8 and (
            plan.has_header or column.filled_count == body.row_count
        ):
            yield Proposal(16 + name_score, list_plan)
        elif may_be_list and body.width <= len(plan.column_names) and not column.has_dates:
            prior = sum_weights(
                (20, is_explicit),
                (5, has_item_name),
                (
                    5,
                    has_item_name and re.search(r"(?i)(s|list|set)\W*$", features.raw_names[index]),
                ),
                (3 if other_columns or plan.layout == "auto" else -5, len(other_columns) <= 1),
                (-8, any(body[key].repeat_count > body.row_count / 10 for key in id_columns)),
            )
            is_likely = is_explicit or not other_columns
            for separator in _SEPARATORS + _RARE_SEPARATORS:
                score = _score_separator(column, separator, is_likely=is_likely)
                if score or (is_explicit and separator == ","):
                    yield Proposal(prior + score, replace(list_plan, item_delimiter=separator))


def _is_row_metadata(column: ColumnProfile) -> bool:
    return column.filled_count > 0.9 * len(column.cells) and (column.has_codes or column.has_dates)


def _score_separator(column: ColumnProfile, separator: str, *, is_likely: bool) -> float:
    """Return the evidence that `separator` splits the column's cells into items."""
    values = list(column.values)[:200]
    count_threshold = 0 if is_likely and separator not in "/+" else len(values) / 5
    if sum(separator in value for value in values) <= count_threshold:
        return 0
    mobility = compute_mobility(values, separator)
    has_many_values = len(values) > 10
    if separator in _RARE_SEPARATORS:
        is_only_separator = not re.search(f"[{_SEPARATORS}]", "".join(values))
        is_certain = (mobility > 0.6 and has_many_values) or (
            separator == " " and is_number(" ".join(values))
        )
        return sum_weights(
            (3, is_only_separator and mobility > 0.2),
            (5, is_only_separator and mobility and is_certain),
        )
    is_decimal = column.is_numeric and all(value.count(separator) < 2 for value in values)
    penalty = sum_weights((-7, has_many_values and mobility < 0.05), (-14, is_decimal))
    return 5.5 + 7 * min(3 * mobility, 1) + penalty
