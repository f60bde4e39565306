"""Per-transaction times and attributes, and the masks that a selection computes from them.

This module uses no kernel, so that the API can validate a selection without loading Numba.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from miner.data.attributes import MAX_MIXED_FRACTION, Attribute, summarize_attribute
from miner.data.label_lookup import MAX_NEAR_MATCH_CANDIDATES, find_near_matches, format_suggestion
from miner.data.label_normalization import make_search_key, make_variant_keys
from miner.data.timestamps import CALENDAR_ATTRIBUTES, NO_TIME, CalendarAttribute, Timestamps
from miner.errors import (
    InvalidParametersError,
    UnknownAttributeError,
    UnknownValueError,
)
from miner.options_base import Trait
from miner.parameters import Baseline, RowSelection, parse_iso_datetime
from miner.runtime.array_types import I64, BoolArray
from miner.text_format import format_count, join_quoted, join_words, pluralize

Condition = Callable[[], BoolArray]
_MAX_LISTED_NAMES = 30
_INTEGRAL_FLOAT_PATTERN = r"^(-?\d+)\.0$"


@dataclass(frozen=True)
class TransactionMetadata:
    times: Timestamps = field(default_factory=Timestamps)
    # Includes columns with too many mixed rows, since appended files may lower that fraction.
    columns: dict[str, Attribute] = field(default_factory=dict)
    # Columns that were dropped because they vary within transactions.
    varying_columns: list[str] = field(default_factory=list)

    @property
    def attributes(self) -> dict[str, Attribute]:
        return {name: column for name, column in self.columns.items() if column.is_usable}

    def require_retained(self, parameter: str, description: str) -> None:
        """Raise if the stored format lacks the data, `description`, that `parameter` needs."""

    def take(self, rows: I64) -> TransactionMetadata:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, times=self.times.take(rows), columns=columns)

    def list_attribute_names(self) -> list[str]:
        return list(
            dict.fromkeys([*self.attributes, *(CALENDAR_ATTRIBUTES if self.times.is_known else ())])
        )

    def _get_attribute(self, name: str) -> Attribute | CalendarAttribute:
        return self.attributes.get(name) or self.times.get_calendar_attribute(name)

    def summarize_attributes(self) -> list[dict[str, Any]]:
        attributes = {name: self._get_attribute(name) for name in self.list_attribute_names()}
        return [
            summarize_attribute(name, attribute.values, attribute.count_values())
            for name, attribute in attributes.items()
        ]

    def build_conditions(self, selection: RowSelection) -> list[Condition]:
        """Validate `selection`, and return a callable that computes a mask for each condition."""
        set_fields = selection.get_set_fields(Trait.SELECTS)
        if set_fields:
            self.require_retained(next(iter(set_fields)), "times or attributes")
        conditions = [
            self._build_value_condition(parameter, name, values)
            for parameter in ("where", "where_not")
            for name, values in getattr(selection, parameter).items()
        ]
        since = selection.since
        before = selection.before
        days = selection.last_days
        if since or before or days:
            times = self.times.require_known(
                "since" if since else "before" if before else "last_days"
            )
            conditions.append(lambda: times.seconds != NO_TIME)
        if since:
            conditions.append(lambda: ~times.is_before(parse_iso_datetime(since)))
        if before:
            conditions.append(lambda: times.is_before(parse_iso_datetime(before)))
        if days:
            conditions.append(lambda: times.is_within_last_days(days))
        return conditions

    def describe_unused_zones(self, *selections: RowSelection) -> str | None:
        """Return a note if a bound has a zone that some times cannot be compared with."""
        parameters = [
            name
            for name in ("since", "before")
            if any(
                (bound := getattr(selection, name)) and parse_iso_datetime(bound).tzinfo
                for selection in selections
            )
        ]
        if not parameters or not (count := self.times.count_without_offset()):
            return None
        transactions = format_count(count, "transaction[|s] whose time has no UTC offset")
        return (
            f"The zone of {join_words(parameters)} was not used for {transactions}: the clock "
            "times were compared as written."
        )

    def compute_mask(self, selection: RowSelection) -> BoolArray:
        """Return the mask of the transactions that match `selection`, which must not be empty."""
        return functools.reduce(
            np.logical_and, (condition() for condition in self.build_conditions(selection))
        )

    def compute_baseline_mask(self, selection_mask: BoolArray, baseline: Baseline) -> BoolArray:
        """Return the mask of `baseline`. Raise if it overlaps `selection_mask`."""
        mask = (
            self.compute_mask(baseline) if isinstance(baseline, RowSelection) else ~selection_mask
        )
        overlap_count = int(np.count_nonzero(mask & selection_mask))
        if overlap_count:
            verb = pluralize("[is|are]", overlap_count)
            raise InvalidParametersError(
                f"baseline: {overlap_count:,} of its transactions {verb} in the job's own "
                'selection too. The two selections must not overlap: narrow one, or use "rest".'
            )
        return mask

    def _build_value_condition(
        self, parameter: str, input_name: str, values: Sequence[str]
    ) -> Condition:
        """Build the condition for one entry of `where` or `where_not`."""
        name = self._resolve_attribute_name(parameter, input_name)
        attribute = self._get_attribute(name)
        texts = pl.Series(values).str.strip_chars().str.normalize("NFC")
        if name == "time.hour":
            texts = texts.str.replace(r"^0(\d)$", "$1")
        known_values = attribute.values
        if texts.str.contains(r"^-?[\d.]+$").any():
            # A data frame writes an integer as 17850 or as 17850.0.
            known_values = known_values.str.replace(_INTEGRAL_FLOAT_PATTERN, "$1")
            texts = texts.str.replace(_INTEGRAL_FLOAT_PATTERN, "$1")

        known_keys = make_search_key(known_values)
        input_keys = make_search_key(texts)
        candidate_codes = known_keys.is_in(input_keys.implode()).arg_true()
        candidate_keys = known_keys.gather(candidate_codes)
        unknown_values = texts.filter(~input_keys.is_in(candidate_keys.implode()))
        if len(unknown_values):
            raise _make_unknown_value_error(parameter, name, unknown_values[0], attribute)

        # Any variant matches a value. Case distinguishes codes only if one matches exactly.
        candidates = known_values.gather(candidate_codes)
        candidate_variants = make_variant_keys(candidates, letters_differ=True)
        input_variants = make_variant_keys(texts, letters_differ=True)
        inexact_keys = input_keys.filter(~input_variants.is_in(candidate_variants.implode()))
        is_match = candidate_variants.is_in(input_variants.implode())
        is_match |= candidate_keys.is_in(inexact_keys.implode())
        code_mask = known_values.is_in(texts.implode()).scatter(candidate_codes, is_match)
        if parameter == "where_not":
            code_mask = ~code_mask
        return lambda: attribute.compute_mask(code_mask.to_numpy())

    def _resolve_attribute_name(self, parameter: str, input_name: str) -> str:
        """Return the attribute that `input_name` refers to, ignoring case."""
        names = self.list_attribute_names()
        if input_name in names:
            return input_name
        lower_name = input_name.strip().lower()
        matches = [name for name in names if name.lower() == lower_name]
        if matches:
            return matches[0]
        if lower_name in CALENDAR_ATTRIBUTES:
            self.times.require_known(lower_name)
        near_matches = find_near_matches(input_name, names)
        if lower_name in (name.lower() for name in self.times.columns):
            remedy = (
                "It is the time: use since, before, last_days or "
                + ", ".join(CALENDAR_ATTRIBUTES)
                + "."
            )
        elif lower_name in (name.lower() for name in [*self.columns, *self.varying_columns]):
            remedy = (
                f"That column is empty, or has several values in over {MAX_MIXED_FRACTION:.0%} "
                "of the transactions."
            )
        elif names:
            remedy = (
                format_suggestion(near_matches).strip()
                or f"It has {', '.join(names[:_MAX_LISTED_NAMES])}."
            )
        else:
            remedy = "It has none: they are a file's columns besides keys and items."
        detail = f"{parameter}: the dataset has no attribute {input_name!r}. {remedy}"
        raise UnknownAttributeError(detail, attribute=input_name, near_matches=near_matches)


def _make_unknown_value_error(
    parameter: str, name: str, value: str, attribute: Attribute | CalendarAttribute
) -> UnknownValueError:
    order = np.argsort(-attribute.count_values()[1:], kind="stable")[:MAX_NEAR_MATCH_CANDIDATES]
    most_frequent = attribute.values.gather(order + 1).to_list()
    near_matches = find_near_matches(value, most_frequent)
    examples = join_quoted(most_frequent[:7])
    remedy = format_suggestion(near_matches) or f" Its most frequent values are {examples}."
    detail = f"{parameter}: no transaction has the {name} {value!r}.{remedy}"
    return UnknownValueError(detail, attribute=name, value=value, near_matches=near_matches)
