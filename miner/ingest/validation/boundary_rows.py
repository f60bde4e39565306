"""Finds a title or a footer that is only evident from the item counts of the complete file."""

import re
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from miner.data.dataset import Dataset
from miner.ingest.columns import build_column_names
from miner.ingest.detection.non_data_rows import TOTAL_PATTERN, is_comment, is_prose
from miner.ingest.detection.profile import TableProfile, TextRow, count_filled, is_identifier
from miner.ingest.options import ReadingOptions
from miner.ingest.plan import Alternative, Ambiguity, Plan

_MIN_BASKET_PROBABILITY = 0.03  # that all of a basket's items occur nowhere else
_MAX_CHECKED_ROWS = 10


class BoundaryRowValidator(NamedTuple):
    dataset: Dataset
    plan: Plan
    body: TableProfile
    base_dataset: Dataset | None
    is_whitespace_delimited: bool

    def find_ambiguity(
        self, first_rows: list[TextRow], last_rows: list[TextRow], options: ReadingOptions
    ) -> Ambiguity | None:
        """Return an ambiguity if some of the first or last data rows may be a title or a footer."""
        plan = self.plan
        if plan.layout not in ("baskets", "long"):
            return None
        singletons = self.dataset.labels.filter(pl.Series(self.dataset.item_counts == 1))
        if self.base_dataset is not None:
            singletons = singletons.filter(~singletons.is_in(self.base_dataset.labels.implode()))
        if options.skip_rows is None and not plan.has_header:
            title_count = self._count_suspect_rows(first_rows, singletons, is_top=True)
            if title_count:
                return self._make_title_ambiguity(first_rows, title_count)
        if options.skip_footer is None:
            footer_count = self._count_suspect_rows(last_rows[::-1], singletons, is_top=False)
            if footer_count:
                return self._make_footer_ambiguity(last_rows, footer_count)
        return None

    def _make_title_ambiguity(self, rows: list[TextRow], count: int) -> Ambiguity:
        plan = self.plan
        skipping_plan = replace(
            plan, skip_rows=plan.skip_rows + count, first_data_row=plan.first_data_row + count
        )
        alternatives = [
            Alternative(skipping_plan, {}),
            Alternative(plan, {"skip_rows": plan.skip_rows}),
        ]
        if count == 1 and self.body.is_rectangular and len(rows[0]) == self.body.width > 1:
            table_plan = Plan(
                "table",
                build_column_names(rows[0], self.body.width),
                has_header=True,
                skip_rows=plan.skip_rows,
                first_data_row=plan.first_data_row + 1,
            )
            alternatives.insert(0, Alternative(table_plan, {}))
        return Ambiguity(_format_cause("first", rows, "title"), alternatives)

    def _make_footer_ambiguity(self, rows: list[TextRow], count: int) -> Ambiguity:
        skip_footer = self.plan.skip_footer or 0
        alternatives = [
            Alternative(replace(self.plan, skip_footer=skip_footer + count), {}),
            Alternative(self.plan, {"skip_footer": skip_footer}),
        ]
        return Ambiguity(_format_cause("last", rows[::-1], "footer"), alternatives)

    def _count_suspect_rows(
        self, rows: list[TextRow], singletons: pl.Series, *, is_top: bool
    ) -> int:
        """Count the leading `rows` that may not be data. `singletons` are items that occur once."""
        plan = self.plan
        if plan.item_column is None or plan.fill_down:
            return self._count_non_basket_rows(rows, singletons, is_top=is_top)
        separator = plan.item_delimiter
        has_lists = (
            is_top
            and separator
            and self.body[plan.item_column].compute_fraction(lambda cell: separator in cell) > 0.6
        )
        key_column = plan.key_columns[0] if plan.key_columns else 0
        has_coded_keys = (
            plan.key_columns and self.body[key_column].compute_fraction(is_identifier) > 0.8
        )
        count = 0
        for index, row in enumerate(rows[:_MAX_CHECKED_ROWS]):
            if not row or is_comment(row):
                continue
            key = _get_cell(row, key_column)
            has_word_key = has_coded_keys and len(key) > 3 and not is_identifier(key)
            is_list_header = has_lists and not any(rows[:index])
            if _get_cell(row, plan.item_column) not in singletons or not (
                has_word_key or is_list_header
            ):
                break
            count = index + 1
        return count

    def _count_non_basket_rows(
        self, rows: list[TextRow], singletons: pl.Series, *, is_top: bool
    ) -> int:
        """Count the leading `rows` that contain only `singletons` and do not look like baskets."""
        non_item_columns = {*self.plan.key_columns, *self.plan.ignored_columns}
        count = 0
        for index, row in enumerate(rows[:_MAX_CHECKED_ROWS]):
            if not row or is_comment(row):
                continue
            items = [
                cell for column, cell in enumerate(row) if cell and column not in non_item_columns
            ]
            are_singletons = pl.Series(items, dtype=pl.String).is_in(singletons.implode()).all()
            if not are_singletons or (non_item_columns and count_filled(row) > 1):
                break
            if self._is_unlike_basket(row, len(singletons), is_top=is_top):
                count = index + 1
        return count

    def _is_unlike_basket(self, row: TextRow, singleton_count: int, *, is_top: bool) -> bool:
        cells = list(filter(None, row))
        word_count = len(" ".join(cells).split())
        other_rows = TableProfile(
            [other_row for other_row in self.body.rows[:200] if other_row != row]
        )
        other_singleton_count = max(singleton_count - len(cells), 0)
        other_occurrence_count = max(self.dataset.occurrence_count - len(cells), 0)
        new_item_probability = (other_singleton_count + 1) / (other_occurrence_count + 1)
        if other_rows.row_count > 2:
            is_sentence = word_count > len(cells) + 1 or (
                self.is_whitespace_delimited and word_count > 2
            )
            if is_prose(row, other_rows) and (
                is_sentence
                or ":" in "".join(row)
                or (
                    other_rows.row_count > 9
                    and new_item_probability ** len(cells) < _MIN_BASKET_PROBABILITY
                )
            ):
                return True
            if re.match(f"{TOTAL_PATTERN}|^#[^\\W\\d].* ", cells[0]):
                return True
        # A column of lists may have its name above it.
        if is_top and len(row) == 1 and "inner_delimiter" in self.dataset.options:
            return True
        is_improbable = new_item_probability < _MIN_BASKET_PROBABILITY and max(map(len, cells)) > 3
        return is_improbable and (is_top or word_count > 2)


def _get_cell(row: TextRow, column: int) -> str:
    return row[column] if column < len(row) else ""


def _format_cause(position: str, rows: list[TextRow], row_type: str) -> str:
    text = " ".join(filter(None, next(filter(None, rows))))
    return (
        f"The words of the {position} row, {text[:60]!r}, occur nowhere else. It may be a "
        f"{row_type}, or a basket."
    )
