"""Parses the text of cells as numbers, booleans or lists."""

import json
import re

import polars as pl

from miner.data.vocabulary import MARKER_TEXT

TRUE_WORDS = frozenset({"true", "t", "yes", "y", "x", "✓", "wahr", "ja", "vrai", "oui", "sí", "si"})
FALSE_WORDS = frozenset({"false", "f", "no", "n", "0", "?", "-", "falsch", "nein", "faux", "non"})
_SHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?")
NOT_AVAILABLE_WORDS = ("na", "n/a", "nan", "null", "<na>", *_SHEET_ERRORS)
MISSING_WORDS = frozenset({"?", "-", "none", *NOT_AVAILABLE_WORDS})

COMMENT_PATTERN = r"^(?:#+|%+|//) "
QUOTED_PATTERN = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
BRACKETED_PATTERN = r"(?s)^(?:\[.*\]|\{.*\}|\(.*\))$"
NUMBER_WITH_UNIT_PATTERN = r"^(\W?\d[\d.,]*) ?[^\W\d]{1,8}\.?$"  # as in `2 pcs`
NUMBER_PATTERN = r"^[-+−(]?(?:\d[\d.,' \u00a0]*|[.,]\d+)(?:[eE][-+]?\d+)?[-)]?$"


def parse_signs(texts: pl.Series) -> pl.Series:
    """Return 1, 0 or -1 for a number with either decimal mark, and null for other text."""
    text = pl.col("text").str.strip_chars()
    is_zero = ~text.str.replace(r"[eE].*", "").str.contains("[1-9]")
    sign = pl.when(is_zero).then(0).when(text.str.contains(r"^[-−(]|-$")).then(-1).otherwise(1)
    is_number = text.str.contains(NUMBER_PATTERN) & ~text.str.contains(
        r"[.,]\d\d?[.,]\d\d?[.,]|\.\d\d?\."
    )
    return texts.to_frame("text").select(pl.when(is_number).then(sign)).to_series()


def parse_presence(texts: pl.Series) -> pl.Series:
    """Return 1 for true or above 0, 0 for false, -1 below 0, and null for other text."""
    words = texts.str.strip_chars().str.to_lowercase()
    values_by_word = dict.fromkeys([*FALSE_WORDS, *MISSING_WORDS, "", MARKER_TEXT], 0.0)
    word_values = words.replace_strict(
        values_by_word | dict.fromkeys(TRUE_WORDS, 1.0), default=None
    )
    return word_values.fill_null(parse_signs(texts))


def split_lists(cells: pl.Series, delimiter: str, *, is_bracketed: bool) -> pl.Series:
    """Return each cell's items. Those of a bracketed list keep quotes, after `MARKER_TEXT`."""
    text = pl.col("cell").str.strip_chars()
    if cells.str.starts_with(MARKER_TEXT).any():
        return cells.str.split(MARKER_TEXT)
    escaped_delimiter = re.escape(delimiter)
    content = text.str.slice(1, text.str.len_chars().cast(pl.Int64).clip(2) - 2)
    tokens = content.str.extract_all(
        rf"{QUOTED_PATTERN}|[^{escaped_delimiter}\s][^{escaped_delimiter}]*"
    )
    marked_tokens = tokens.list.eval(MARKER_TEXT + pl.element())
    # Among unbracketed lists, `(none)` is a label.
    is_list = text.str.contains(BRACKETED_PATTERN if is_bracketed else r"(?s)^(?:\[.*\]|\{.*\})$")
    items = pl.when(is_list).then(marked_tokens).otherwise(text.str.split(delimiter))
    return cells.to_frame("cell").select(items).to_series()


def unquote_string(text: str) -> str:
    """Return the value of a JSON, Python or ARFF string literal, or other `text` unchanged."""
    if not re.fullmatch(QUOTED_PATTERN, text):
        return text
    # Keep the escapes that JSON supports, and replace any other with its character.
    json_text = re.sub(
        r'\\([^"\\/bfnrtu])|(\\.)|(")', lambda match: match[1] or match[2] or '\\"', text[1:-1]
    )
    try:
        return str(json.loads(f'"{json_text}"', strict=False).encode().decode())
    except ValueError:
        return text[1:-1]
