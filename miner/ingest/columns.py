"""Names a file's columns, and resolves the column names in the options to indices."""

import unicodedata
from collections import Counter
from dataclasses import replace

from miner.errors import FileTooLargeError, UnreadableFileError
from miner.ingest.options import MAX_COLUMNS, MAX_LISTED_COLUMNS, ReadingOptions
from miner.ingest.plan import Plan
from miner.text_format import format_column_names

_LONG_LAYOUT_OPTIONS = (
    "quantity_column",
    "price_column",
    "value_column",
    "name_column",
    "category_columns",
)


def normalize_column_name(name: str) -> str:
    """Return `orderid` for each of `Order ID`, `order_id` and `orderId`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).lower()))


def build_column_names(raw_names: list[str], width: int) -> list[str]:
    """Return `width` names, with `column_N` for a blank one and a suffix for a duplicate."""
    if len(raw_names) > MAX_COLUMNS:
        raise FileTooLargeError(
            f"The file has {len(raw_names):,} columns; the limit is {MAX_COLUMNS:,}."
        )
    names = []
    counts = Counter[str]()
    for index in range(min(width, MAX_COLUMNS)):
        raw_name = raw_names[index] if index < len(raw_names) else ""
        name = str(raw_name).strip() or f"column_{index + 1}"
        counts[name] += 1
        names.append(name if counts[name] == 1 else f"{name}_{counts[name]}")
    return names


def find_duplicate_columns(raw_names: list[str]) -> dict[int, int]:
    """Map each column whose name occurs earlier to the first column with that name."""
    names = [str(name).strip() for name in raw_names]
    first_indices = {name: index for index, name in reversed(list(enumerate(names)))}
    return {
        index: first_indices[name]
        for index, name in enumerate(names)
        if name and first_indices[name] != index
    }


def find_column(names: list[str], query: str, option: str) -> int:
    """Return the index of `query`, the value of `option`: a name, or a position from 1."""
    for normalize in (str, str.lower, normalize_column_name):
        normalized_query = normalize(query)
        for index, name in enumerate(names):
            if normalized_query and normalize(name) == normalized_query:
                return index
    if query.isdecimal() and len(query) < 9 and 1 <= int(query) <= len(names):
        return int(query) - 1
    raise UnreadableFileError(
        f"{option}: the file has no column {query!r}. "
        f"Its columns are {format_column_names(names)}.",
        columns=names[:MAX_LISTED_COLUMNS],
    )


def assign_columns(plan: Plan, options: ReadingOptions) -> Plan:
    """Return `plan` with the column roles that `options` name."""

    def resolve_columns(option: str) -> list[int]:
        value = getattr(options, option) or []
        names = [value] if isinstance(value, str) else list(value)
        accepts_list = isinstance(value, tuple) or option in ("time_column", "item_column")
        if accepts_list and len(names) == 1 and names[0] not in plan.column_names:
            names = [name.strip() for name in names[0].split(",")]  # entered in one form field
        return [find_column(plan.column_names, name, option) for name in names]

    def resolve_column(option: str) -> int | None:
        return next(iter(resolve_columns(option)), None)

    item_columns = resolve_columns("item_column")
    resolved_plan = replace(
        plan,
        key_columns=resolve_columns("transaction_columns"),
        ignored_columns=resolve_columns("ignore_columns"),
        item_column=next(iter(item_columns), None),
        extra_item_columns=item_columns[1:],
        customer_column=resolve_column("customer_column"),
        void_column=resolve_column("void_column"),
        quantity_column=resolve_column("quantity_column"),
        price_column=resolve_column("price_column"),
        value_column=resolve_column("value_column"),
        name_column=resolve_column("name_column"),
        category_columns=resolve_columns("category_columns"),
        time_columns=resolve_columns("time_column"),
        item_delimiter=options.item_delimiter,
    )
    _validate_roles(resolved_plan, options)
    return resolved_plan


def _validate_roles(plan: Plan, options: ReadingOptions) -> None:
    assigned = plan.assigned_columns
    assigned += set(plan.descriptive_columns) - {*plan.key_columns, *plan.ignored_columns}
    assigned += [] if plan.void_column is None else [plan.void_column]
    if len(set(assigned)) < len(assigned):
        [(column, _)] = Counter(assigned).most_common(1)
        name = plan.column_names[column]
        raise UnreadableFileError(f"The column {name!r} is named twice. Give it one role.")
    if len(plan.time_columns) > 2:
        raise UnreadableFileError(
            "time_column names one column, or a date column and a clock time column; "
            f"got {len(plan.time_columns)}."
        )
    if plan.layout not in ("auto", "long"):
        for option in _LONG_LAYOUT_OPTIONS:
            if getattr(options, option):
                raise UnreadableFileError(f"{option} needs the layout long, not {plan.layout}.")
    if plan.extra_item_columns and plan.layout == "baskets":
        raise UnreadableFileError("Several item_column values need the layout long, not baskets.")
    if plan.item_column is not None and plan.layout in ("one_hot", "table"):
        raise UnreadableFileError(f"item_column has no meaning in the layout {plan.layout}.")
