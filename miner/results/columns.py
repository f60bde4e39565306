"""Column declarations for result tables."""

import enum
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any


class ColumnType(enum.Enum):
    ITEM_LIST = enum.auto()
    COUNT = enum.auto()
    FLOAT = enum.auto()


@dataclass(frozen=True)
class Column:
    """The annotation that makes a field of a result table a stored column.

    The field's name is the array's name in the result file. `name` is the column's name in SQL,
    JSON and exports. Both are stored formats, so neither may change after a release.
    """

    name: str
    type: ColumnType
    _: KW_ONLY
    computed: tuple[str, ...] = ()
    """Float columns that are computed on output, and follow this column."""
    enabled_by: tuple[str, ...] = ()
    """Makes the column optional: it exists only if one of these mining parameters is set."""
    description: str | None = None
    """For the OpenAPI schema."""
    heading: str | None = None
    """Adds the column to xlsx exports, unless they already have a heading for `name`."""

    @property
    def is_optional(self) -> bool:
        return bool(self.enabled_by)

    def is_enabled(self, parameters: Mapping[str, Any]) -> bool:
        """Return whether a run with these mining `parameters` has the column."""
        values = [parameters.get(name) for name in self.enabled_by]
        # Compared by identity, because 0 is a valid `min_value`.
        return not values or any(value is not None and value is not False for value in values)


def get_display_column_name(list_column_name: str) -> str:
    """Return the name of the column that holds the display names of a list column's items."""
    return "names" if list_column_name == "items" else f"{list_column_name}_names"
