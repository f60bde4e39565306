"""Collects warnings about rows and labels that were skipped or merged: the public `notes`."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import polars as pl

from miner.data.note import Note
from miner.runtime.array_types import U32
from miner.text_format import format_count

_CUMULATIVE_TEMPLATES = {
    "title_rows": "row[|s] above the data [was|were] skipped",
    "footer_rows": "row[|s] below the data [was|were] skipped",
    "header_rows": "row[|s] of units, types or totals below the header [was|were] skipped",
    "comments": "comment[|s] [was|were] skipped",
    "subtotal_rows": "row[|s] of subtotals [was|were] skipped",
    "control_characters": "stray control character[|s] [was|were] dropped",
    "blank_rows": "blank row[|s] [was|were] skipped",
    "repeated_headers": "repeat[|s] of the header [was|were] skipped",
    "rows_without_key": "row[|s] with no transaction id [was|were] skipped",
    "rows_without_item": "row[|s] with no item [was|were] skipped",
    "rows_without_quantity": "row[|s] with no quantity [was|were] kept",
    "dropped_quantities": "row[|s] with a quantity of 0 or less [was|were] dropped",
    "void_rows": "row[|s] marked as void or cancelled [was|were] dropped",
    "assumed_time": "column[|s] of dates with an unfamiliar name [was|were] taken as the time",
    "negative_quantities": "cell[|s] with a quantity below 0 [was|were] read as absent",
    "rows_without_price": "row[|s] with no price or value count[s|] as value 0",
    "rounded_values": "digit[|s] [was|were] rounded off the values, so that their sums fit",
    "repeated_items": "repeat[|s] of an item within a transaction [was|were] counted once",
    "merged_rows": "row[|s] joined an earlier row with the same transaction id",
    "folded_items": "item[|s] [was|were] merged with one that differs only in letter case",
    "columns_not_kept": "column[|s] [was|were] not kept, because there are too many",
    "missing_columns": "time[|s], a file lacked a column of the earlier ones",
    "merged_transactions": "transaction[|s] joined an earlier file's with the same id",
    "replaced_transactions": "transaction[|s] [was|were] replaced by a later file's",
    "skipped_files": "file[|s] [was|were] already appended, and changed nothing",
    "repeated_files": "file[|s] [was|were] added again, as set by repeated_keys",
    "inherited_encoding": "file[|s] not in UTF-8 [was|were] read in the dataset's encoding",
    "recategorized_items": "item[|s] changed category; the newest was kept",
    "dropped_attributes": "attribute[|s] [was|were] dropped for varying within transactions",
    "overlapping_files": (
        "file[|s] with no ids overlap[s|] an earlier one in time; check for duplicates"
    ),
    "expired_transactions": "transaction[|s] [was|were] dropped by keep_days",
}
# These describe the current state of a dataset, so they are recomputed after each append.
_RECOMPUTED_TEMPLATES = {
    "empty_transactions": "transaction[|s] [has|have] no items",
    "transactions_without_time": "transaction[|s] [has|have] no time, and [is|are] in no period",
    "mixed_attributes": (
        "transaction[|s] [has|have] several values of an attribute; the first was kept"
    ),
    "dropped_columns": (
        "column[|s] that var[ies|y] within transactions [was|were] dropped; item_column can "
        "include one"
    ),
    "binned_columns": "numeric column[|s] [was|were] cut into ranges",
    "missing_values": "missing-value cell[|s] [was|were] skipped",
    "merged_spellings": "spelling[|s] [was|were] merged with a more frequent one",
    "items_without_name": "item[|s] [has|have] no name",
    "items_without_category": "item[|s] lack[s|] a category",
    "case_variants": (
        "item[|s] differ[s|] from another only in letter case, and [was|were] kept apart"
    ),
    "multiline_items": "item[|s] hold[s|] a line break; check the file's quotes",
}
# Part of the stored format: `ReadWarnings` parses the example out of a stored note's detail.
_EXAMPLE_PREFIX = " (such as "


def find_case_variants(labels: pl.Series) -> pl.Series:
    """Return the labels that differ from an earlier one only in letter case."""
    return labels.filter(~labels.str.to_lowercase().is_first_distinct())


class ReadWarnings:
    """Counts warnings by code, with one example each."""

    def __init__(self, previous_notes: Iterable[Note] = ()) -> None:
        """Resume the cumulative counts and their examples from `previous_notes`."""
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._unresolved_details: dict[str, str] = {}
        for note in previous_notes:
            if (code := note["code"]) in _CUMULATIVE_TEMPLATES:
                self._counts[code] += note["count"]
                self._examples[code] = "".join(note["detail"][:-1].partition(_EXAMPLE_PREFIX)[1:])

    def add(self, code: str, count: Any, example: object = None) -> None:
        self._counts[code] += int(count)
        if example is not None:
            self._examples[code] = f"{_EXAMPLE_PREFIX}{str(example)[:80]!r})"

    def get_count(self, code: str) -> int:
        return self._counts[code]

    def merge(self, other: ReadWarnings) -> None:
        self._counts += other._counts
        self._examples |= other._examples

    def add_unresolved(self, code: str, detail: str | None) -> None:
        """Record why a column was not used, unless `detail` is empty."""
        if detail:
            self._unresolved_details[code] = detail

    def inspect_transactions(self, labels: pl.Series, starts: U32) -> Self:
        """Add the warnings for case variants, multi-line labels and empty transactions."""
        variants = find_case_variants(labels)
        multiline_labels = labels.filter(labels.str.contains("\n", literal=True))
        self.add("case_variants", len(variants), variants.first())
        self.add("multiline_items", len(multiline_labels), multiline_labels.first())
        self.add("empty_transactions", np.count_nonzero(starts[1:] == starts[:-1]))
        return self

    def to_list(self) -> list[Note]:
        counts = [
            (code, count, f"{format_count(count, template)}{self._examples.get(code, '')}.")
            for code, template in (_CUMULATIVE_TEMPLATES | _RECOMPUTED_TEMPLATES).items()
            if (count := self._counts[code])
        ]
        unresolved = [(code, 1, detail) for code, detail in self._unresolved_details.items()]
        return [
            {"code": code, "count": count, "detail": detail}
            for code, count, detail in counts + unresolved
        ]
