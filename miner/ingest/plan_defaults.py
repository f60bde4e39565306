"""Derives the fields of a plan that need no scoring, for both first and appended files."""

import re
from dataclasses import replace

from miner.ingest.cell_parsers import NUMBER_WITH_UNIT_PATTERN
from miner.ingest.columns import build_column_names, find_duplicate_columns
from miner.ingest.detection.features import MAX_CANDIDATE_COLUMNS, TableFeatures
from miner.ingest.detection.header import HeaderPosition
from miner.ingest.detection.name_roles import detect_role_name, has_word
from miner.ingest.detection.non_data_rows import (
    count_footer_rows,
    detect_comment_pattern,
    detect_padding_word,
)
from miner.ingest.detection.profile import TableProfile, is_fraction, is_list, is_number
from miner.ingest.keys import KEY_PLACEHOLDERS
from miner.ingest.options import ReadingOptions
from miner.ingest.plan import Plan
from miner.ingest.raw_table import RawTable, RowSample

_MAX_POSSIBLE_QUANTITIES = 5
_is_positive = re.compile(r"[^-−(]*[1-9][^-]*").fullmatch


def extract_features(
    sample: RowSample, table: RawTable, position: HeaderPosition, options: ReadingOptions
) -> TableFeatures:
    """Profile the data rows of `sample`. In the result's plan, no column has a role yet."""
    has_header = position.header_rows > 0
    header = []
    first_data_row = 0
    if table.column_names is None:
        first_data_row = position.skip_rows + position.header_rows
        if has_header:
            header = sample.rows[position.skip_rows]
    rows = sample.rows[first_data_row:]

    comment_pattern = None
    if options.comments and table.is_freeform:
        comment_pattern = detect_comment_pattern(
            TableProfile(list(filter(None, rows))),
            is_whitespace_delimited=table.is_whitespace_delimited,
        )
    skip_footer = options.skip_footer
    if sample.is_complete:
        if skip_footer is None:
            skip_footer = 0
            if not table.has_only_data_rows:
                skip_footer = count_footer_rows(
                    rows,
                    comment_pattern,
                    is_complete=True,
                    may_have_text=table.column_names is None,
                )
        rows = rows[: max(len(rows) - skip_footer, 0)]
    rows = [row for row in rows if row not in ([], header)]
    if comment_pattern:
        rows = [row for row in rows if not re.match(comment_pattern, row[0])]
    body = TableProfile(rows)

    raw_names = table.column_names or header
    if (
        header
        and body.is_rectangular
        and body.width == len(header) + 1
        and not body[0].repeat_count
    ):
        is_index = body[0].is_dense and detect_role_name(header[0]) not in ("transaction", "id")
        if table.is_whitespace_delimited or is_index:
            raw_names = ["", *header]  # R writes no name for the index column.
    names = build_column_names(raw_names, len(raw_names) if has_header else body.width)
    # A header whose names are all items is a basket that the user declared a header.
    repeated_header = [] if all(name in body.all_cells.values for name in header) else header

    missing_values = list(options.missing_values)
    may_be_padded = options.layout in ("auto", "baskets") and not missing_values
    if may_be_padded and (padding := detect_padding_word(body)):
        missing_values = [padding]
        body = TableProfile([[cell for cell in row if cell != padding] for row in body.rows])

    plan = Plan(
        options.layout,
        names,
        has_header=has_header,
        skip_rows=position.skip_rows,
        first_data_row=first_data_row,
        missing_values=missing_values,
        repeated_header=repeated_header,
        comment_pattern=comment_pattern,
        skip_footer=skip_footer,
        duplicate_columns=find_duplicate_columns(raw_names),
    )
    padded_names = (raw_names + [""] * len(names))[: len(names)]
    return TableFeatures(plan, body, padded_names, table, sample.is_complete)


def complete_plan(plan: Plan, features: TableFeatures, options: ReadingOptions) -> Plan:
    """Return `plan` with the fields that follow from its layout and its column roles."""
    body = features.body
    is_long = plan.layout == "long"
    fill_down = options.fill_down
    if fill_down is None:
        fill_down = is_long and any(
            body[index].needs_fill_down and features.roles[index].name != "person"
            for index in plan.key_columns
        )
    if is_long and plan.quantity_column is None:
        plan = _assign_quantity(plan, features)
    return replace(
        plan,
        fill_down=fill_down,
        is_bracketed=plan.item_column is not None
        and body[plan.item_column].compute_fraction(is_list) > 0.8,
        has_coded_keys=all(
            body[index].compute_fraction(_is_code_or_placeholder) > 0.7
            for index in plan.key_columns
        ),
    )


def _assign_quantity(plan: Plan, features: TableFeatures) -> Plan:
    """Return `plan` with its one unambiguous quantity column, or else with the possible ones."""
    body = features.body
    assigned_columns = {*plan.item_columns, *plan.key_columns}
    named = [
        index
        for index in features.find_columns("quantity")
        if index not in assigned_columns
        and (body[index].compute_fraction(_is_quantity) == 1 or not body[index].filled_count)
    ]
    exact_name_columns = [index for index in named if features.roles[index].is_exact]
    if len(exact_name_columns) > 1:
        exact_name_columns = [
            index
            for index in exact_name_columns
            if not has_word(features.raw_names[index], "stock invoic total")
        ] or exact_name_columns
    # In a stock ledger, sales are the negative rows.
    if (
        len(exact_name_columns) == 1
        and body[exact_name_columns[0]].compute_fraction(_is_positive) > 0.2
    ):
        return replace(plan, quantity_column=exact_name_columns[0])
    unnamed = [
        index
        for index in features.unassigned_columns[:MAX_CANDIDATE_COLUMNS]
        if index not in assigned_columns
        and not exact_name_columns
        and index not in named
        and _may_be_quantity(features, index)
    ]
    unnamed.sort(key=lambda index: body[index].compute_fraction(is_fraction))
    return replace(
        plan, possible_quantities=(exact_name_columns or named + unnamed)[:_MAX_POSSIBLE_QUANTITIES]
    )


def _is_code_or_placeholder(cell: str) -> object:
    return cell in KEY_PLACEHOLDERS or re.search(r"\d", cell)


def _is_quantity(cell: str) -> object:
    return is_number(cell) or re.match(NUMBER_WITH_UNIT_PATTERN, cell)


def _may_be_quantity(features: TableFeatures, index: int) -> bool:
    """Check for a numeric column named `amount`, or without a role and with a small mode."""
    column = features.body[index]
    if not column.is_numeric:
        return False
    if features.roles[index].name:
        return bool(re.fullmatch("(?i)amount|betrag|montant|importe", features.raw_names[index]))
    return bool(re.fullmatch(r"-?\d\d?([.,]\d+)?", column.values.most_common(1)[0][0]))
