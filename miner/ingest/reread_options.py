"""Merges a dataset's stored options with those of a request to read it again."""

from typing import Any

from miner.data.column_roles import list_option_columns
from miner.ingest.columns import normalize_column_name
from miner.ingest.options import FileOptions, ReadingOptions
from miner.options_base import Trait

_COLUMN_OPTIONS = ReadingOptions.get_field_names(Trait.NAMES_COLUMNS)
_FORMAT_OPTIONS = FileOptions.model_fields.keys() - set(_COLUMN_OPTIONS)


def merge_reread_options(
    stored_options: dict[str, Any], new_options: dict[str, Any]
) -> dict[str, Any]:
    """Return `new_options` over `stored_options`. A new `layout` keeps only the format options."""
    retained = {name: value for name, value in stored_options.items() if name != "repeated_keys"}
    if "layout" in new_options:
        retained = {name: value for name, value in retained.items() if name in _FORMAT_OPTIONS}
    if new_options.get("price_column") or new_options.get("value_column"):
        retained |= {"price_column": None, "value_column": None}
    if new_options.get("sheet") or new_options.get("all_sheets"):
        retained |= {"sheet": None, "all_sheets": None}
    # A column that gets a new role loses its old one, but a key may be the time or the customer.
    exclusive_options = set(_COLUMN_OPTIONS) - {"time_column", "customer_column"}
    reassigned = {
        normalize_column_name(column)
        for name in exclusive_options
        for column in list_option_columns(new_options.get(name))
    }
    for name in exclusive_options & set(retained):
        columns = [
            column
            for column in list_option_columns(retained[name])
            if normalize_column_name(column) not in reassigned
        ]
        retained[name] = columns if isinstance(retained[name], list) else next(iter(columns), None)
    return {name: value for name, value in (retained | new_options).items() if value is not None}
