"""Finds and removes the quantities that some exports write into labels, as in `2× tea`."""

import polars as pl

_PREFIX_PATTERN = r"^\s*\d+(?:[.,]\d+)?\s*(?:×\s*|[xX*]\s+|x(\p{Lu}\p{Ll}))"
_SUFFIX_PATTERN = r"(?:\s*×\s*\d+|\s+[xX*]\s?\d+|\s*\((?:[×xX]\s?\d+|\d+\s?[×xX])\))\s*$"
_MULTIPLIER_PATTERN = f"{_PREFIX_PATTERN}|{_SUFFIX_PATTERN}"
_MIN_MARKED_FRACTION = 0.2  # of the labels; fewer are names such as `iPhone X2`


def strip_multipliers(labels: pl.Series) -> pl.Series:
    """Remove one multiplier from each label. `2× battery x4` keeps its pack size."""
    return labels.str.replace(_MULTIPLIER_PATTERN, "${1}")


def detect_multipliers(labels: pl.Series) -> bool | None:
    """Return whether the distinct `labels` have multipliers, or None if they may be pack sizes."""
    is_marked = labels.str.contains(_MULTIPLIER_PATTERN)
    if not is_marked.any():
        return False
    labels = labels.str.strip_chars()
    marked = labels.filter(is_marked)
    stems = strip_multipliers(labels.unique()).str.to_lowercase()
    stems = stems.filter(stems.str.contains(r"\w"))
    is_shared = stems.is_duplicated()
    marked_fraction = marked.n_unique() / max(len(stems), 1)
    # No pack is labelled as one piece.
    has_ones = marked.str.contains(r"^1\D|[×xX*]\s?1\)?$").any()
    if marked_fraction > 0.9 and (has_ones or marked.str.contains(r"^\d+\s*×").all()):
        return True
    shared_fraction = stems.filter(is_shared).n_unique() / max(stems.n_unique(), 1)
    if marked_fraction < _MIN_MARKED_FRACTION and shared_fraction < 0.05:
        return False
    return True if shared_fraction > 0.5 and is_shared.sum() > 5 else None
