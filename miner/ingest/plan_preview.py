"""Runs candidate plans on a file's first block, to show their results and to merge equal ones.

A *reading* is the public form of a plan: a dict with its `meaning`, `options` and any preview.
"""

import itertools
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple, NotRequired, TypedDict

from miner.data.dataset import Dataset
from miner.data.note import Note
from miner.data.read_warnings import ReadWarnings
from miner.errors import AmbiguousFileError, UnreadableFileError
from miner.ingest.finalize import finalize_dataset
from miner.ingest.options import MAX_LISTED_COLUMNS, ReadingOptions
from miner.ingest.plan import Alternative, Ambiguity, Plan
from miner.ingest.plan_executor import OpenedSource, compute_digest
from miner.text_format import format_column_names

MAX_READINGS = 8
_PREVIEW_BASKET_COUNT = 3
_PREVIEW_ITEM_COUNT = 10
_MAX_AMBIGUITY_DEPTH = 3  # An alternative may itself be ambiguous, and so may its alternatives.


class Reading(TypedDict):
    """All fields after `options` are present if the plan has a preview."""

    meaning: str
    options: dict[str, Any]
    preview: NotRequired[list[list[str]]]
    transaction_count: NotRequired[int]
    item_count: NotRequired[int]
    occurrence_count: NotRequired[int]
    column_roles: NotRequired[dict[str, str]]
    time_range: NotRequired[dict[str, str] | None]
    total_value: NotRequired[float | None]
    is_whole: NotRequired[bool]
    notes: NotRequired[list[Note]]


class PlanPreview(NamedTuple):
    plan: Plan
    options: dict[str, Any]  # that select the plan
    dataset: Dataset
    is_complete: bool  # whether `dataset` covers the complete file

    @property
    def digest(self) -> str:
        return compute_digest(self.dataset, [])

    def to_reading(self) -> Reading:
        baskets = self.dataset.decode_rows(slice(_PREVIEW_BASKET_COUNT))
        times = (self.dataset.time_range or {}).items()
        total_value = self.dataset.total_value
        meaning = self.plan.describe()
        if self.options.get("fill_down") is False:
            meaning += "; rows without an id are dropped"
        if (has_multipliers := self.options.get("item_multipliers")) is not None:
            role = "a quantity" if has_multipliers else "part of the item"
            meaning += f"; a number such as x2 is {role}"
        return {
            "meaning": meaning,
            "options": self.options,
            "preview": [basket[:_PREVIEW_ITEM_COUNT] for basket in baskets],
            "transaction_count": len(self.dataset),
            "item_count": self.dataset.item_count,
            "occurrence_count": self.dataset.occurrence_count,
            "column_roles": dict(
                itertools.islice(self.dataset.column_roles.items(), MAX_LISTED_COLUMNS)
            ),
            "time_range": {name: time.isoformat() for name, time in times} or None,
            "total_value": None if total_value is None else float(total_value),
            "is_whole": self.is_complete,
            "notes": self.dataset.notes,
        }


class PlanPreviewer(NamedTuple):
    source: OpenedSource
    options: ReadingOptions

    def _iter_previews(self, alternative: Alternative, depth: int = 0) -> Iterator[PlanPreview]:
        """Yield a plan's preview, or its alternatives' if it is ambiguous, or none if it fails."""
        plan = _clear_resolved_quantities(alternative.plan)
        plan_options = plan.to_options() | alternative.extra_options
        has_structure = plan.has_header or plan.key_columns or plan.ignored_columns
        if plan.layout == "baskets" and plan.is_wide and has_structure:
            plan_options["confirmed"] = True  # Otherwise detection would search for ids and lists.
        options = ReadingOptions.parse(self.options.dump_explicit_fields() | plan_options)
        warnings = ReadWarnings()
        try:
            outcome = self.source.execute_plan(plan, options, warnings, is_preview=True)
            if not isinstance(outcome, Ambiguity):
                outcome = outcome._replace(dataset=finalize_dataset(outcome.dataset, warnings))
        except UnreadableFileError:
            return
        if not isinstance(outcome, Ambiguity):
            is_complete = self.source.first_block.is_last or self.source.sample.is_complete
            yield PlanPreview(plan, plan_options, outcome.dataset, is_complete)
        elif depth < _MAX_AMBIGUITY_DEPTH:
            for nested_plan, nested_options in outcome.alternatives:
                nested = Alternative(nested_plan, alternative.extra_options | nested_options)
                yield from self._iter_previews(nested, depth + 1)

    def preview_distinct(self, alternatives: list[Alternative]) -> list[PlanPreview]:
        """Return the previews of `alternatives`, keeping the first of those with equal baskets."""
        groups = [
            list(self._iter_previews(alternative)) for alternative in alternatives[:MAX_READINGS]
        ]
        previews_by_digest: dict[str, PlanPreview] = {}
        for preview in order_by_likelihood(groups):
            previews_by_digest.setdefault(preview.digest, preview)
        return list(previews_by_digest.values())[:MAX_READINGS]


def make_reading(meaning: str, options: dict[str, Any], **changes: Any) -> Reading:
    """Return a reading without a preview, which `changes` to `options` select."""
    return {"meaning": meaning, "options": options | changes}


def order_by_likelihood[T](groups: list[list[T]]) -> list[T]:
    """Return the first element of each group, and then the remaining elements."""
    return [group[0] for group in groups if group] + [
        element for group in groups for element in group[1:]
    ]


def _clear_resolved_quantities(plan: Plan) -> Plan:
    """Return `plan` without the possible quantity columns that its roles rule out."""
    if plan.quantity_column is not None:
        return replace(plan, possible_quantities=[])
    assigned = {*plan.ignored_columns, *plan.key_columns}
    return replace(
        plan,
        possible_quantities=[index for index in plan.possible_quantities if index not in assigned],
    )


def make_ambiguity_error(
    cause: str, readings: list[Reading], columns: list[str] | None, **facts: Any
) -> AmbiguousFileError:
    """Return the public error, whose message lists the options of the first `readings`."""
    choices = "; or ".join(
        json.dumps(reading["options"], ensure_ascii=False)[:300] for reading in readings[:4]
    )
    detail = cause
    if columns:
        detail += f" The columns are {format_column_names(columns)}."
        facts["columns"] = columns[:MAX_LISTED_COLUMNS]
    return AmbiguousFileError(
        f"{detail} Send it again with: {choices}.", cause=cause, readings=readings, **facts
    )
