"""The plan for parsing one file: the reading options, resolved to rows and column indices."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from miner.ingest.options import Layout
from miner.text_format import format_column_names


@dataclass(frozen=True)
class Plan:
    """All columns are indices into `column_names`. Copies share lists, so never modify one."""

    layout: Layout
    column_names: list[str]
    has_header: bool
    skip_rows: int
    first_data_row: int
    key_columns: list[int] = field(default_factory=list)
    item_column: int | None = None
    extra_item_columns: list[int] = field(default_factory=list)  # the rest of a compound item
    item_delimiter: str | None = None
    quantity_column: int | None = None
    ignored_columns: list[int] = field(default_factory=list)
    time_columns: list[int] = field(default_factory=list)  # explicit ones, which yield no items
    price_column: int | None = None
    value_column: int | None = None
    name_column: int | None = None
    category_columns: list[int] = field(default_factory=list)
    customer_column: int | None = None
    void_column: int | None = None
    # Unassigned columns that may be the quantity. A value below 0 makes the plan ambiguous.
    possible_quantities: list[int] = field(default_factory=list)
    duplicate_columns: dict[int, int] = field(default_factory=dict)  # to the first of that name
    fill_down: bool = False
    has_coded_keys: bool = False  # If so, a placeholder such as `NA` or `-` is not a key.
    missing_values: list[str] = field(default_factory=list)  # cells that yield no item
    is_bracketed: bool = False  # whether item lists are written as [a, b]
    repeated_header: list[str] = field(default_factory=list)  # skipped wherever it recurs
    comment_pattern: str | None = None  # matches the first cell of a comment
    skip_footer: int | None = None  # None until the end of the file has been read
    # Whether a key whose rows are void or 0 gives an empty transaction, to replace an earlier one.
    keeps_voided_transactions: bool = False
    date_key: int | None = None  # a key column whose clock time is ignored

    @property
    def is_wide(self) -> bool:
        """Whether every column without another role contains items."""
        return self.item_column is None

    @property
    def needs_long_layout(self) -> bool:
        columns = (self.quantity_column, self.price_column, self.value_column, self.name_column)
        return bool(self.category_columns or self.extra_item_columns) or any(
            column is not None for column in columns
        )

    @property
    def item_columns(self) -> list[int]:
        return [] if self.item_column is None else [self.item_column, *self.extra_item_columns]

    @property
    def assigned_columns(self) -> list[int]:
        """The columns with an exclusive role. A time column may also be a key, or ignored."""
        value_column = None if self.value_column == self.quantity_column else self.value_column
        optional_columns = (self.quantity_column, self.price_column, value_column, self.name_column)
        return [
            *self.key_columns,
            *self.item_columns,
            *self.ignored_columns,
            *self.category_columns,
            *(column for column in optional_columns if column is not None),
        ]

    @property
    def descriptive_columns(self) -> list[int]:
        """The explicit time and customer columns, which yield no items."""
        return self.time_columns + ([] if self.customer_column is None else [self.customer_column])

    @property
    def unassigned_columns(self) -> list[int]:
        return sorted(set(range(len(self.column_names))) - set(self.assigned_columns))

    @property
    def attribute_columns(self) -> list[int]:
        """The columns that may describe a transaction, as each part of a compound key does."""
        columns = self.ignored_columns if self.is_wide else self.unassigned_columns
        columns = columns + (self.key_columns if len(self.key_columns) > 1 else [])
        if self.customer_column is None:
            return columns
        return list(dict.fromkeys([self.customer_column, *columns]))

    def format_names(self, columns: list[int]) -> str:
        return format_column_names(self._get_names(columns))

    def _get_name(self, column: int | None) -> str | None:
        return None if column is None else self.column_names[column]

    def _get_names(self, columns: list[int]) -> list[str]:
        return [self.column_names[column] for column in columns]

    def to_options(self) -> dict[str, Any]:
        """Return the reading options that select this plan."""
        header_rows = self.first_data_row - self.skip_rows
        options = {
            "layout": self.layout,
            "header": self.has_header,
            "skip_rows": self.skip_rows or None,
            "header_rows": header_rows if header_rows > 1 else None,
            "skip_footer": self.skip_footer or None,
            "transaction_columns": self._get_names(self.key_columns) or None,
            "fill_down": self.fill_down or None,
            "item_column": self._get_names(self.item_columns)
            if self.extra_item_columns
            else self._get_name(self.item_column),
            "item_delimiter": self.item_delimiter,
            "quantity_column": self._get_name(self.quantity_column),
            "missing_values": self.missing_values or None,
            "ignore_columns": self._get_names(self.ignored_columns) or None,
        }
        return {name: value for name, value in options.items() if value is not None}

    def describe(self) -> str:
        """Return the `meaning` of this plan, as it is shown to users."""
        keys = " and ".join(self._get_names(self.key_columns))
        clauses = [self._describe_layout(keys)]
        if keys and self.layout != "long":
            clauses.append(f"{keys} identifies the transaction")
        if self.fill_down:
            clauses.append(f"a row without {keys} belongs to the one above")
        if self.quantity_column is not None:
            clauses.append(
                f"rows whose {self._get_name(self.quantity_column)} is 0 or less are dropped"
            )
        for column, role in (
            (self.price_column, "the unit price"),
            (self.value_column, "the line's total"),
            (next(iter(self.time_columns), None), "the time"),
        ):
            if column is not None:
                clauses.append(f"{self._get_name(column)} is {role}")
        clauses += [f"{word!r} is no item" for word in self.missing_values[:3]]
        if self.ignored_columns:
            clauses.append(f"{', '.join(self._get_names(self.ignored_columns[:8]))} left out")
        for position, count in (("first", self.skip_rows), ("last", self.skip_footer)):
            if count:
                subject = "row is" if count == 1 else f"{count} rows are"
                clauses.append(f"the {position} {subject} skipped")
        if not self.has_header:
            clauses.append("no row is a header")
        return "; ".join(clauses)

    def _describe_layout(self, keys: str) -> str:
        item = " with ".join(self._get_names(self.item_columns))
        match self.layout:
            case "long":
                return f"A transaction is the rows with the same {keys}; the item is {item}"
            case "baskets" if item:
                separator = f", parted by {self.item_delimiter!r}" if self.item_delimiter else ""
                return f"{item} lists a basket's items{separator}"
            case "baskets":
                return "Each cell of a row is an item"
            case "one_hot":
                return "Each column is an item, present where its value is true or above 0"
            case _:
                return "Each cell is an item column=value"


class Alternative(NamedTuple):
    """One way to resolve an ambiguity."""

    plan: Plan
    extra_options: dict[str, Any]  # needed in addition to `plan.to_options()`


@dataclass(frozen=True)
class Ambiguity:
    """The outcome when several plans fit a file. The likeliest alternative is first."""

    cause: str
    alternatives: list[Alternative]
