"""Detects variants of one label (case, quotes, spacing), and chooses the canonical one."""

import polars as pl

_ASCII_REPLACEMENTS = (
    dict.fromkeys("‘’‚‛", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("\u200b\u2060\ufeff\u00ad", "")  # invisible characters
    | {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}  # the full-width forms
)
# Case is significant in `aB3xK9`, whose capitals are random, and in a single letter. It is not in
# `iPhone`, `McCain` or `85123a`, which contain a word or letters of only one case.
_OPAQUE_PATTERN = r"\p{Ll}\d*\p{Lu}.*\p{Ll}\d*\p{Lu}"
_MIXED_CASE_PATTERN = r"\p{Ll}\d*\p{Lu}"
_WORD_PATTERN = r"\p{Ll}{3}"
_SINGLE_LETTER_PATTERN = r"(?:^|=)\p{L}$"
# With this many opaque codes, the other labels, such as `abcdef` and `ABCDEF`, are codes too.
_MIN_CODE_COUNT = 20
_MIN_CODE_FRACTION = 0.35
_MIN_SINGLE_LETTER_FRACTION = 0.02  # Among thousands of longer codes, `m` is a typo for `M`.


def normalize_punctuation(texts: pl.Series) -> pl.Series:
    """Replace typographic quotes and full-width forms with ASCII, and collapse whitespace."""
    needs_normalization = texts.str.contains(r"[^ -~]|  ")
    if not needs_normalization.any():
        return texts
    normalized = (
        texts.filter(needs_normalization)
        .str.replace_many(_ASCII_REPLACEMENTS)
        .str.replace_all(r"\s+", " ")
    )
    return texts.clone().scatter(needs_normalization.arg_true(), normalized)


def make_search_key(texts: pl.Series) -> pl.Series:
    """Return keys that are equal for all variants of a label, and for codes that differ in case."""
    return normalize_punctuation(texts).str.to_lowercase()


def _is_opaque_code(texts: pl.Series) -> pl.Series:
    """Return a mask of the texts that look like case-sensitive codes, such as `aB3xK9`."""
    text = pl.col("text").str.replace(r"^.*=", "")
    is_mixed = text.str.contains(_OPAQUE_PATTERN) & text.str.contains(
        r"\d|\p{Ll}\p{Lu}\p{Ll}?\p{Lu}"
    )
    is_mixed |= text.str.contains(_MIXED_CASE_PATTERN) & ~text.str.contains(_WORD_PATTERN)
    return texts.to_frame("text").select(is_mixed & ~text.str.contains(" ")).to_series()


def make_variant_keys(texts: pl.Series, *, letters_differ: bool = False) -> pl.Series:
    """Return keys that are equal for the variants of one label.

    With `letters_differ`, single letters of different case are different labels.
    """
    normalized = normalize_punctuation(texts)
    keeps_case = _is_opaque_code(normalized) | (
        normalized.str.contains(_SINGLE_LETTER_PATTERN) & letters_differ
    )
    return normalized.zip_with(keeps_case, normalized.str.to_lowercase())


def are_case_sensitive_codes(labels: pl.Series) -> bool:
    """Return whether `labels` as a whole are codes in which letter case is significant."""
    sample = labels.gather_every(len(labels) // 1000 + 1)
    return _is_opaque_code(sample).sum() >= max(_MIN_CODE_COUNT, _MIN_CODE_FRACTION * len(sample))


def choose_canonical_labels(variant_counts: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `variant_counts` that have other variants, with their canonical `label`.

    `variant_counts` has a distinct `text` and its frequency in `rows`. The most frequent variant is
    canonical. Ties go to one with normalized punctuation, and then to the first in sort order.
    """
    if not variant_counts["text"].str.contains(r"[^0-9]").any():
        return variant_counts.clear().with_columns(label=pl.col("text"))
    variants = variant_counts.filter(make_search_key(variant_counts["text"]).is_duplicated())
    if variants.is_empty():
        return variants.with_columns(label=pl.col("text"))
    letters_differ = (
        variant_counts["text"].str.contains(_SINGLE_LETTER_PATTERN).sum()
        > _MIN_SINGLE_LETTER_FRACTION * variant_counts.height
    )
    variants = variants.with_columns(
        key=make_variant_keys(variants["text"], letters_differ=letters_differ),
        is_odd=normalize_punctuation(variants["text"]) != variants["text"],
    )
    variants = variants.filter(pl.len().over("key") > 1).sort(
        "rows", "is_odd", "text", descending=[True, False, False]
    )
    return variants.select("text", "rows", label=pl.first("text").over("key"))
