"""Proposes `one_hot` and `table` plans, in which each column has its own meaning."""

import re
from collections.abc import Iterator
from dataclasses import replace

from miner.ingest.detection.features import Proposal, TableFeatures, sum_weights
from miner.ingest.detection.name_roles import get_name_stem
from miner.ingest.detection.non_data_rows import is_total_column
from miner.ingest.detection.profile import ColumnProfile, is_number

_REPEATED_VALUES_CAUSE = "Values repeat within rows, as in a table without a header."
_is_small_number = re.compile(r"\d{1,3}([.,]\d*)?").fullmatch
_is_zero = re.compile(r"0([.,]0*)?([eE][-+]?0+)?").fullmatch


def _is_often_absent(column: ColumnProfile) -> bool:
    is_sparse = (
        column.filled_count < 0.9 * len(column.cells)
        and column.compute_fraction(_is_small_number) > 0.9
    )
    return column.has_only_flags or is_sparse or column.compute_fraction(_is_zero) > 0


def _may_be_codes(features: TableFeatures, columns: list[int], density: float) -> bool:
    """Check whether 0 may be one answer among several, and not the absence of an item."""
    body = features.body
    has_words = any(
        body[i].has_only_flags and body[i].values and not body[i].is_numeric for i in columns
    )
    names = [features.raw_names[index] for index in columns]
    stems = {get_name_stem(name) for name in names}
    has_questions = any(name.endswith("?") or name.count(" ") > 4 for name in names) or (
        len(stems) < len(names) and None not in stems
    )
    is_orders = features.find_columns("transaction")
    return has_words or (not is_orders and body.row_count > 7 and (has_questions or density > 0.35))


def propose_one_hot(features: TableFeatures) -> Iterator[Proposal]:
    body = features.body
    plan = features.plan
    if not (plan.has_header or plan.layout == "one_hot" or body.is_rectangular or body.has_gaps):
        return
    columns = [index for index in features.unassigned_columns if index not in features.id_columns]
    count_columns = [
        index for index in columns if body[index].has_only_flags or body[index].is_numeric
    ]
    outer_columns = {*count_columns[:1], *count_columns[-1:]} if plan.has_header else ()
    total_columns = [
        index
        for index in outer_columns
        if is_total_column(body, features.raw_names[index], index, count_columns)
    ]
    item_columns = [
        index
        for index in count_columns
        if index not in total_columns and _is_often_absent(body[index])
    ]
    other_columns = sorted(set(columns) - {*item_columns, *total_columns})
    role_columns = [
        index
        for index in other_columns
        if features.roles[index].name not in (None, "item") or body[index].has_dates
    ]
    non_item_columns = features.id_columns + total_columns
    item_count = len(item_columns)
    flag_count = sum(body[index].has_only_flags for index in item_columns)
    # In Weka, every value of a nominal attribute is an item, unless the values are 0 and 1.
    binary_count = sum(set(body[index].values) <= {"0", "1"} for index in item_columns)
    if plan.layout == "one_hot":
        text_columns = sorted(set(role_columns) - set(count_columns))
        yield Proposal(0, features.build_plan("one_hot", non_item_columns + text_columns))
    elif not plan.has_header:
        has_ids = columns[:1] == other_columns == [0] and not body[0].repeat_count
        flags = body.select_columns(item_columns) if has_ids else body
        is_reliable = body.row_count > 4 or (
            body.row_count > 2 and any(map(is_number, flags.all_cells.values))
        )
        has_flag_values = flags.repeat_fraction > 0.5 or set(flags.all_cells.values) == {"0", "1"}
        if is_reliable and has_flag_values and (has_ids or not other_columns):
            one_hot_plan = replace(features.build_plan("one_hot", []), key_columns=other_columns)
            yield Proposal(5, one_hot_plan, _REPEATED_VALUES_CAUSE)
    elif 2 * binary_count > len(columns) or not features.table.nominal_columns:
        nonzero_count = sum(
            body[index].filled_count * (1 - body[index].compute_fraction(_is_zero))
            for index in item_columns
        )
        are_flags = flag_count == item_count > 1
        if len(count_columns) == len(columns) > len(role_columns):
            density = nonzero_count / max(body.row_count * item_count, 1)
            is_sparse = not other_columns and (
                flag_count == item_count
                or (density < 0.7 and not _may_be_codes(features, item_columns, density))
            )
            score = 3.5 + sum_weights(
                (4.5, is_sparse), (8, are_flags and not other_columns), (4, total_columns)
            )
            cause = "The values may be amounts of items, or attributes."
            yield Proposal(score, features.build_plan("one_hot", non_item_columns), cause)
        other_count = len(other_columns)
        count_threshold = max(1, min(other_count - len(role_columns), max(other_count, 3) - 1))
        if other_columns and item_count > count_threshold:
            is_order = features.find_columns("transaction") or not features.find_columns("other")
            is_clear = other_columns == role_columns and are_flags and flag_count > 2 and is_order
            score = 4.6 + sum_weights(
                (5, is_clear),
                (-3, not are_flags and item_count < 4),
                (2, flag_count > 3),
                (3, total_columns),
            )
            cause = "Most columns say yes or no, but not all."
            yield Proposal(
                score, features.build_plan("one_hot", non_item_columns + other_columns), cause
            )


def propose_table(features: TableFeatures) -> Iterator[Proposal]:
    body = features.body
    plan = features.build_plan("table", features.id_columns)
    if plan.has_header:
        columns = features.unassigned_columns
        score = 2.5 + sum_weights(
            (min(len(columns) - len(features.id_columns), 6) / 4, len(columns) > 2),
            (-1.5, len(columns) <= 2 and any(body[index].has_codes for index in columns)),
            (-5, any(body[index].repeat_count for index in plan.key_columns)),
            (3, features.table.nominal_columns),
        )
        yield Proposal(score, plan)
    elif features.plan.layout == "table":
        yield Proposal(0, plan)
    elif (
        body.is_rectangular and body.width > 2 and body.row_count > 4 and body.repeat_fraction > 0.5
    ):
        yield Proposal(4.8, plan, _REPEATED_VALUES_CAUSE)
