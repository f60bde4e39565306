"""Matches labels from user input to those of a dataset, and suggests near matches."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from miner.data.label_normalization import make_search_key, make_variant_keys
from miner.errors import UnknownItemError
from miner.text_format import join_quoted

MAX_NEAR_MATCH_CANDIDATES = 20_000
_ACCENT_TRANSLATION = dict.fromkeys(range(0x300, 0x370), "") | str.maketrans(
    {"œ": "oe", "æ": "ae", "ß": "ss"}
)


class LabelNormalizer(NamedTuple):
    """Normalizes an input label in the way that the dataset's labels were normalized."""

    is_lower_case: bool = False
    merges_variants: bool = False  # whether any variant of a label matches its item

    @classmethod
    def from_options(cls, reading_options: Mapping[str, Any]) -> LabelNormalizer:
        fold_case = reading_options.get("fold_case")
        return cls(
            is_lower_case=bool(fold_case),
            merges_variants=fold_case is None and "layout" in reading_options,
        )

    def normalize(self, label: str) -> str:
        label = unicodedata.normalize("NFC", label.strip())
        return label.lower() if self.is_lower_case else label

    def find_indices(self, sorted_labels: pl.Series, labels: Sequence[str]) -> list[int | None]:
        """Return the index of each of `labels` in `sorted_labels`, or None."""
        if not labels or not len(sorted_labels):
            return [None] * len(labels)
        normalized_labels = list(map(self.normalize, labels))
        insertion_points = sorted_labels.search_sorted(pl.Series(normalized_labels)).clip(
            0, len(sorted_labels) - 1
        )
        candidates = sorted_labels.gather(insertion_points)
        indices = [
            index if label == candidate else None
            for index, label, candidate in zip(
                insertion_points, normalized_labels, candidates, strict=True
            )
        ]
        if None not in indices or not self.merges_variants:
            return indices
        input_labels = pl.Series(normalized_labels)
        candidate_indices = (
            make_search_key(sorted_labels).is_in(make_search_key(input_labels).implode()).arg_true()
        )
        indices_by_key = dict(
            zip(
                make_variant_keys(sorted_labels.gather(candidate_indices)),
                candidate_indices,
                strict=True,
            )
        )
        keys = make_variant_keys(input_labels)
        return [
            indices_by_key.get(key) if index is None else index
            for index, key in zip(indices, keys, strict=True)
        ]

    def resolve_labels(
        self, sorted_labels: pl.Series, labels: Sequence[str]
    ) -> dict[str, str | None]:
        """Map each of `labels` to its match in `sorted_labels`, or to None."""
        indices = self.find_indices(sorted_labels, labels)
        return {
            label: None if index is None else sorted_labels[index]
            for label, index in zip(labels, indices, strict=True)
        }


def _strip_accents(text: str) -> str:
    return (
        text
        if text.isascii()
        else unicodedata.normalize("NFKD", text).translate(_ACCENT_TRANSLATION)
    )


def find_near_matches(text: str, candidates: Iterable[str]) -> list[str]:
    """Return the `candidates` that resemble `text`, with those that contain it as a word first.

    `candidates` must be sorted by descending frequency.
    """
    candidates_by_key = {candidate.lower(): candidate for candidate in candidates}
    query = text.strip().lower()
    unaccented_query = _strip_accents(query)
    word_pattern = re.compile(rf"\b{re.escape(unaccented_query)}\b")
    substring_matches = sorted(
        (key for key in candidates_by_key if unaccented_query in _strip_accents(key)),
        key=lambda key: (key != query, not word_pattern.search(_strip_accents(key))),
    )[:3]
    fuzzy_matches = difflib.get_close_matches(query[:100], candidates_by_key, n=3)
    return [candidates_by_key[key] for key in dict.fromkeys(substring_matches + fuzzy_matches)]


def format_suggestion(near_matches: Sequence[str]) -> str:
    return f" Did you mean {join_quoted(near_matches, 'or')}?" if near_matches else ""


def make_unknown_item_error(
    label: str, parameter: str, near_matches: list[str]
) -> UnknownItemError:
    detail = f"{parameter}: the dataset has no item {label!r}.{format_suggestion(near_matches)}"
    return UnknownItemError(detail, item=label, near_matches=near_matches)
