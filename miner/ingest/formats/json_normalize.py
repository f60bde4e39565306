"""Extracts the rows of a parsed JSON document, which may wrap, transpose or nest them."""

import itertools
from typing import Any

from miner.errors import UnreadableFileError
from miner.ingest.detection.name_roles import detect_role_name
from miner.ingest.detection.profile import compute_mobility, is_identifier

SCALAR_TYPES = {str, bool, type(None)}
_SAMPLE_ROWS = 200


def collect_types(values: Any) -> set[type]:
    return set(map(type, values))


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list | dict)


def extract_rows(document: Any) -> list[Any]:
    """Return the rows of `document`, each an array or an object."""
    if not isinstance(document, dict):
        if not (document and collect_types(document) <= SCALAR_TYPES):
            return list(document)
        texts = [text for text in document[:_SAMPLE_ROWS] if isinstance(text, str)]
        are_lists = len(texts) > 2 and any(
            compute_mobility(texts, delimiter) for delimiter in ",;|"
        )
        return [[text] for text in document] if are_lists else [document]
    values = list(document.values())
    match document:
        case {"columns": [str(), *_] as names, "data": [list(), *_] as data}:  # pandas' `split`
            if (
                collect_types(names) == {str}
                and collect_types(data) == {list}
                and max(map(len, data)) == len(set(names))
            ):
                return [dict(zip(names, row, strict=False)) for row in data]
    if columns := _extract_columns(document):
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    tables = list(filter(_is_table, values))
    if len(tables) > 1:
        raise UnreadableFileError(
            "The JSON object holds several arrays of rows. Upload one of them."
        )
    wrappers = [
        value for value in values if isinstance(value, dict) and any(map(_is_table, value.values()))
    ]
    if tables or len(wrappers) == 1:
        return tables[0] if tables else extract_rows(wrappers[0])
    return values if collect_types(values) in ({list}, {dict}) else [document]


def _extract_columns(document: dict[str, Any]) -> list[Any]:
    """Return the columns of a column-oriented object, as data frames write it, or [].

    An object of baskets differs in that its keys are ids or customer names.
    """
    values = list(document.values())
    if collect_types(values) not in ({list}, {dict}) or len(set(map(len, values))) > 1:
        return []
    height = len(values[0])
    has_item_column = any(detect_role_name(name) == "item" for name in document)
    if height < 2 or any(map(is_identifier, document)):
        return []
    if collect_types(values) == {dict}:
        index = list(values[0])
        has_shared_index = all(map(is_identifier, index)) and all(
            list(column) == index for column in values
        )
        is_tall = has_item_column or height > len(values) or index[0] == "0"
        return [list(column.values()) for column in values] if has_shared_index and is_tall else []
    has_repeats = any(
        collect_types(column) <= SCALAR_TYPES and len(set(column)) < 0.8 * height
        for column in values
    )
    return values if len(values) > 1 and (has_item_column or has_repeats) else []


def unnest_rows(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Flatten nested objects that contain a list, and expand order lines into rows."""
    sample = rows[:_SAMPLE_ROWS]
    wrapper_names = {
        name
        for row in sample
        for name, value in row.items()
        if isinstance(value, dict) and list in collect_types(value.values())
    }
    if wrapper_names:
        return unnest_rows([_flatten_objects(row, wrapper_names) for row in rows])
    contains_objects: dict[str, bool] = {}
    for row in sample:
        for name, value in row.items():
            if isinstance(value, list):
                contains_objects[name] = contains_objects.get(name) or dict in collect_types(value)
    names = list(dict.fromkeys(itertools.chain.from_iterable(sample)))
    lines_column = find_order_lines_column(names, contains_objects)
    if lines_column is None:
        return rows
    line_rows = []
    for row_number, row in enumerate(rows, 1):
        # With no other column, only the row number identifies an order.
        order = {"row": str(row_number)} | row if len(names) == 1 else row
        lines = row.get(lines_column)
        for line in lines if isinstance(lines, list) and lines else [None]:
            line_rows.append(_flatten_objects(order | {lines_column: line}, {lines_column}))
    return line_rows


def find_order_lines_column(names: list[str], contains_objects: dict[str, bool]) -> str | None:
    """Return the column whose objects are the lines of an order, or None.

    `contains_objects` says for each list column whether its elements are objects.
    """
    candidates = [name for name, has_objects in contains_objects.items() if has_objects]
    if len(candidates) > 1:
        candidates = [name for name in candidates if detect_role_name(name) == "item"]
    has_items = any(detect_role_name(name) == "item" for name in names if name not in candidates)
    is_unambiguous = len(candidates) == 1 and (
        all(contains_objects.values()) or detect_role_name(candidates[0]) == "item"
    )
    return candidates[0] if is_unambiguous and not has_items else None


def _flatten_objects(row: dict[str, Any], names: set[str]) -> dict[str, Any]:
    """Return `row` with each object in `names` replaced by its fields, as `name.field`."""
    flat_row = {}
    for name, value in row.items():
        if name not in names or not isinstance(value, dict | None):
            flat_row[name] = value
        elif value:
            flat_row |= {f"{name}.{field}": field_value for field, field_value in value.items()}
    return flat_row
