"""Checks a complete dataset for signs of a wrong plan, whether detected or explicit.

Each sign is an ambiguity, unless an option has already resolved it.
"""

import itertools
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from miner.data.dataset import Dataset
from miner.ingest.detection.name_roles import detect_role, detect_role_name, is_store_column
from miner.ingest.detection.non_data_rows import TOTAL_PATTERN
from miner.ingest.detection.profile import (
    TableProfile,
    compute_mobility,
    is_fraction,
    is_identifier,
    is_number,
)
from miner.ingest.keys import KEY_PLACEHOLDERS
from miner.ingest.options import ReadingOptions
from miner.ingest.plan import Alternative, Ambiguity, Plan
from miner.runtime.array_types import U32, BoolArray
from miner.text_format import format_count

MAX_SPANNING_FRACTION = 0.1  # of the transactions, which may span days or stores
_MAX_KEYLESS_FRACTION = 0.02
_LIST_SEPARATORS = [*"|;；\t,，、،・·~/+", " & ", " - "]
_MAX_TESTED_LISTS = 2000
_is_dotted_code = re.compile(r"[A-Z]?\d{3}(\.\d+)?|[A-Z]\d\d(\.\d+)?").fullmatch  # 250.01, E11.9


def has_long_lived_keys(dataset: Dataset) -> bool:
    """Check whether the key is meant to group rows of several days, as a customer id does."""
    key_columns = dataset.options.get("transaction_columns", [])
    return dataset.source_info.keys_span_scopes or "person" in map(detect_role_name, key_columns)


def make_returns_ambiguity(plan: Plan, column: int, value: str) -> Ambiguity:
    name = plan.column_names[column]
    return Ambiguity(
        f"The column {name!r} may be a quantity, and has values such as {value!r}. Returns are not "
        f"purchases: set quantity_column to {name!r} to drop the rows of 0 or less, or add it to "
        "ignore_columns to keep them.",
        [
            Alternative(replace(plan, quantity_column=column), {}),
            Alternative(replace(plan, ignored_columns=[*plan.ignored_columns, column]), {}),
        ],
    )


def make_negative_value_ambiguity(plan: Plan, column: int, value: str) -> Ambiguity:
    name = plan.column_names[column]
    valued_plan = replace(plan, value_column=column)
    return Ambiguity(
        f"The column {name!r} has values such as {value!r} for items that are sold too. If those "
        f"rows are returns, set both quantity_column and value_column to {name!r}.",
        [
            Alternative(replace(valued_plan, quantity_column=column), {"value_column": name}),
            Alternative(valued_plan, {"value_column": name}),
        ],
    )


@dataclass
class KeylessRowStats:
    """Counts the rows that have an item but no key."""

    row_count: int = 0
    run_count: int = 0  # of consecutive keyless rows
    continuation_count: int = 0  # of the runs that follow a transaction's first row

    def add_block(self, is_keyless: BoolArray, has_key: BoolArray, transactions: U32) -> None:
        rows = np.flatnonzero(is_keyless[2:] & has_key[1:-1]) + 1  # the row before each run
        is_first = (transactions[rows] != transactions[rows - 1]) | ~has_key[rows - 1]
        self.row_count += int(np.count_nonzero(is_keyless))
        self.run_count += len(rows)
        self.continuation_count += int(np.count_nonzero(is_first))

    @property
    def are_continuations(self) -> bool:
        return self.continuation_count > max(3, 0.8 * self.run_count)


class DatasetValidator(NamedTuple):
    dataset: Dataset
    plan: Plan
    options: ReadingOptions
    body: TableProfile  # of the first rows
    data_row_count: int
    keyless_rows: KeylessRowStats
    other_day_row_count: int  # of the rows that are not on their transaction's first day

    def find_ambiguity(self, base_dataset: Dataset | None) -> Ambiguity | None:
        """Return the first ambiguity of a file, which may be appended to `base_dataset`."""
        ambiguity = self._find_keyless_rows()
        if ambiguity or self.options.confirmed:
            return ambiguity
        return (
            self._find_list_labels()
            or self._find_total_labels()
            or self._find_word_keys()
            or self._find_embedded_fields()
            or self._find_measure_items()
            or self._find_constant_key()
            or self._find_reused_keys(base_dataset)
        )

    def _accept_plan(self) -> Alternative:
        return Alternative(self.plan, {"confirmed": True})

    def _find_keyless_rows(self) -> Ambiguity | None:
        plan = self.plan
        keyless_count = self.keyless_rows.row_count
        is_key_written_once = (
            self.data_row_count - keyless_count <= len(self.dataset)
            or self.keyless_rows.are_continuations
        )
        is_frequent = keyless_count > max(2, _MAX_KEYLESS_FRACTION * self.data_row_count)
        is_suspect = is_frequent or (keyless_count and is_key_written_once)
        if not is_suspect or self.options.fill_down is not None or plan.fill_down:
            return None
        alternatives = [
            Alternative(replace(plan, fill_down=True), {}),
            Alternative(plan, {"fill_down": False}),
        ]
        return Ambiguity(
            format_count(
                keyless_count, "row[|s] [has|have] an item but no transaction id. [It|They] may "
            )
            + "belong to the transaction above, or to none: set fill_down.",
            alternatives if is_key_written_once else alternatives[::-1],
        )

    def _find_list_labels(self) -> Ambiguity | None:
        dataset = self.dataset
        plan = self.plan
        has_single_items = dataset.occurrence_count <= 1.1 * len(dataset)
        is_one_column = plan.layout == "long" or (plan.layout == "baskets" and has_single_items)
        is_resolved = plan.is_bracketed or plan.item_delimiter or plan.extra_item_columns
        if is_resolved or not plan.column_names or not is_one_column:
            return None
        labels = dataset.labels.filter(dataset.labels.str.contains_any(_LIST_SEPARATORS))
        if labels.is_empty():
            return None
        for separator in _LIST_SEPARATORS:
            lists = labels.filter(labels.str.contains(separator, literal=True)).head(
                _MAX_TESTED_LISTS
            )
            if len(lists) and self._are_lists(lists, separator, has_single_items=has_single_items):
                list_plan = replace(
                    plan,
                    layout="baskets",
                    item_column=len(plan.column_names) - 1 if plan.is_wide else plan.item_column,
                    item_delimiter=separator.strip(" "),
                    quantity_column=None,
                )
                return Ambiguity(
                    f"Labels such as {lists[0][:60]!r} may be lists of items.",
                    [Alternative(list_plan, {}), self._accept_plan()],
                )
        return None

    def _are_lists(self, labels: pl.Series, separator: str, *, has_single_items: bool) -> bool:
        """Check whether the parts of `labels` are items too, or change position in a basket."""
        dataset = self.dataset
        is_unambiguous = separator in "|;；\t"
        parts = labels.str.split(separator).list.eval(pl.element().str.strip_chars())
        items = dataset.labels.filter(dataset.labels.is_in(parts.explode().implode()))
        if items.is_empty() and not has_single_items:
            return False
        item_fractions = parts.list.eval(pl.element().is_in(items.implode())).list.mean().to_numpy()
        # `salt & pepper` may be one item, although both of its parts are items too.
        if (item_fractions == 1).sum() > (
            0 if is_unambiguous else 2
        ) and item_fractions.mean() > 0.6:
            return True
        return (
            has_single_items
            and compute_mobility([*labels, *items], separator) > (0 if separator in ",;|" else 0.2)
            and (is_unambiguous or len(labels) > dataset.item_count / 4)
        )

    def _find_total_labels(self) -> Ambiguity | None:
        dataset = self.dataset
        plan = self.plan
        if plan.layout != "long":
            return None
        frequent_labels = dataset.labels.filter(dataset.item_counts > max(len(dataset) / 2, 2))
        totals = frequent_labels.filter(frequent_labels.str.contains(TOTAL_PATTERN))
        if totals.is_empty():
            return None
        filtering_plan = replace(plan, missing_values=[*plan.missing_values, totals[0]])
        return Ambiguity(
            f"Most transactions have a row {totals[0]!r}, which may be a sum and not an item.",
            [Alternative(filtering_plan, {}), self._accept_plan()],
        )

    def _find_word_keys(self) -> Ambiguity | None:
        """Find a word in a key column of codes, such as `Page` between the pages of a report."""
        plan = self.plan
        if plan.layout != "long" or len(plan.key_columns) != 1 or not plan.has_coded_keys:
            return None
        cells = self.body[plan.key_columns[0]].cells
        run_counts = Counter(key for key, _ in itertools.groupby(cells) if key[:4].isalpha())
        for word, run_count in run_counts.items():
            if run_count <= 1 or len(word) <= 3:
                continue
            is_isolated = cells.count(word) == run_count and not is_identifier(word)
            if is_isolated and word not in (*plan.missing_values, *KEY_PLACEHOLDERS):
                filtering_plan = replace(
                    plan, missing_values=[*plan.missing_values, word], fill_down=False
                )
                return Ambiguity(
                    f"Single rows have {word!r} for an id, where the others have a code.",
                    [Alternative(filtering_plan, {"fill_down": False}), self._accept_plan()],
                )
        return None

    def _find_embedded_fields(self) -> Ambiguity | None:
        """Find an amount or an id that no option can remove, because it has no fixed column."""
        body = self.body
        if self.plan.layout != "baskets" or not self.plan.is_wide or body.row_count < 5:
            return None
        rows = body.rows[:100]
        amount_count = 0
        if not (body.is_rectangular or body.has_gaps):
            amount_count = sum(
                bool(is_fraction(row[-1])) and not is_number(row[-2:][0]) for row in rows
            )
        id_count = sum(bool(re.match(r"\S*\d: \S", row[0])) for row in rows)
        if amount_count > 0.9 * len(rows):
            description = "end with an amount"
        elif id_count > 0.9 * len(rows):
            description = "start with an id and a colon"
        else:
            return None
        return Ambiguity(
            f"Rows seem to {description}, which would be read as an item or part of one. Give it "
            "a column of its own, before the items.",
            [self._accept_plan()],
        )

    def _find_measure_items(self) -> Ambiguity | None:
        """Find a detected item column of amounts or dates: the file may have no item column."""
        plan = self.plan
        if (
            plan.layout != "long"
            or plan.item_column is None
            or self.options.item_column is not None
        ):
            return None
        column = self.body[plan.item_column]
        name = plan.column_names[plan.item_column]
        role, is_exact = detect_role(name)
        is_measure = role in ("money", "quantity") and (is_exact or column.is_numeric)
        is_measure |= (
            column.compute_fraction(is_fraction) > 0.3
            and column.compute_fraction(_is_dotted_code) < 1
        )
        if role == "item" or not (is_measure or column.has_dates):
            return None
        return Ambiguity(
            f"No column seems to hold items. The likeliest, {name!r}, holds amounts or dates.",
            [Alternative(plan, {})],
        )

    def _find_constant_key(self) -> Ambiguity | None:
        plan = self.plan
        is_constant = (
            plan.key_columns
            and len(self.dataset) == 1
            and self.dataset.item_count
            and all(len(self.body[key].values) == 1 for key in plan.key_columns)
            and self.data_row_count > max(10, 1.2 * self.dataset.item_count)
        )
        if not is_constant:
            return None
        key_names = " and ".join(plan.column_names[key] for key in plan.key_columns)
        return Ambiguity(
            f"All {self.data_row_count:,} rows have the same {key_names}, and so are one "
            "transaction. Check transaction_columns.",
            [self._accept_plan()],
        )

    def find_key_scopes(self) -> list[int]:
        """Return the columns, such as a date or a store, that often vary within one key."""
        plan = self.plan
        metadata = self.dataset.metadata
        if plan.layout != "long":
            return []
        max_count = MAX_SPANNING_FRACTION * len(self.dataset)
        varying_names = [
            *metadata.varying_columns,
            *(
                name
                for name, column in metadata.columns.items()
                if len(column.mixed_rows) > max_count
            ),
        ]
        scopes = list(filter(is_store_column, varying_names))
        if self.other_day_row_count > max_count:
            scopes += metadata.times.columns[:1]
        return [
            index for index in map(plan.column_names.index, scopes) if index not in plan.key_columns
        ]

    def _find_reused_keys(self, base_dataset: Dataset | None) -> Ambiguity | None:
        """Find ids that restart each day or in each store, which the first rows may not show."""
        plan = self.plan
        if base_dataset is None:
            is_key_final = bool(self.options.transaction_columns)
        else:
            is_key_final = has_long_lived_keys(base_dataset)
        scopes = [] if is_key_final else self.find_key_scopes()
        if not scopes:
            return None
        return Ambiguity(
            f"Rows with the same id often differ in {plan.column_names[scopes[0]]!r}, so ids may "
            "be used again.",
            [
                Alternative(replace(plan, key_columns=plan.key_columns + scopes), {}),
                Alternative(plan, {}) if base_dataset is None else self._accept_plan(),
            ],
        )
