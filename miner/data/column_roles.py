"""Accounts for each column of a dataset's files: its role, or why it was dropped."""

from collections.abc import Mapping
from typing import Any

lazy from miner.data.metadata import TransactionMetadata  # It imports Polars.

# A column has the first role that names it: a key may also be the time or the customer.
_ROLES_BY_OPTION = {
    "transaction_columns": "transaction",
    "item_column": "item",
    "price_column": "price",
    "value_column": "value",
    "quantity_column": "quantity",
    "customer_column": "customer",
    "name_column": "name",
    "category_columns": "category",
    "void_column": "void",
}
VARYING_COLUMN = "dropped: it varies within transactions, or holds nested values"


def list_option_columns(value: Any) -> list[str]:
    """Return the column names in the value of a reading option."""
    return [value] if isinstance(value, str) else list(value or ())


def describe_column_roles(
    column_names: list[str], options: Mapping[str, Any], metadata: TransactionMetadata
) -> dict[str, str]:
    """Return each column's role, `attribute`, or `dropped: ` and the reason."""
    roles: dict[str, str] = {}
    for option, role in _ROLES_BY_OPTION.items():
        roles = dict.fromkeys(list_option_columns(options.get(option)), role) | roles
    time_role = "time" if metadata.times.seconds_by_order else "dropped: a cell is not a date"
    roles = dict.fromkeys(metadata.times.columns, time_role) | roles
    for name, attribute in metadata.columns.items():
        unusable_role = VARYING_COLUMN if len(attribute.values) > 1 else "dropped: it is empty"
        roles.setdefault(name, "attribute" if attribute.is_usable else unusable_role)
    roles = dict.fromkeys(metadata.varying_columns, VARYING_COLUMN) | roles
    ignored_names = list_option_columns(options.get("ignore_columns"))
    roles = dict.fromkeys(ignored_names, "dropped: it is in ignore_columns") | roles
    default_role = "dropped: see the notes" if "item_column" in options else "item"
    # Baskets without a header have no fixed columns, except for those with another role.
    return {name: roles.get(name, default_role) for name in column_names or sorted(roles)}
