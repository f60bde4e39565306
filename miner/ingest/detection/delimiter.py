"""Detects the delimiter of a text."""

import re
from collections import Counter

from miner.errors import AmbiguousFileError
from miner.ingest.cell_parsers import BRACKETED_PATTERN, COMMENT_PATTERN
from miner.ingest.detection.profile import compute_mobility
from miner.ingest.options import WHITESPACE

# The less likely a character is inside a label or a number, the earlier it is listed.
_DELIMITER_NAMES = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma"}
_QUOTED_CELL_PATTERN = re.compile(r'(?<![^\s,;|])"[^"]*(?:""[^"]*)*"')
_INTEGERS_PATTERN = re.compile(r"[\d\s-]+")
_SAMPLE_CHARACTERS = 100_000
_SAMPLE_LINES = 300
_MAX_TITLE_LINES = 5
_MIN_LINE_FRACTION = 0.1  # that must contain a delimiter for it to win over whitespace


def make_delimiter_error(delimiters: list[str]) -> AmbiguousFileError:
    names = [_DELIMITER_NAMES.get(delimiter, "space") for delimiter in delimiters]
    readings = [
        {"meaning": f"Separated by {name}", "options": {"delimiter": name}} for name in names
    ]
    return AmbiguousFileError(
        f"The cells could be separated by {' or by '.join(names)}. Set delimiter.",
        readings=readings,
    )


def detect_delimiter(text: str) -> str:
    """Return the delimiter of `text`, or raise `AmbiguousFileError` if several fit."""
    lines = _sample_lines(text)
    body = lines[_MAX_TITLE_LINES:-2] if len(lines) > 3 * _MAX_TITLE_LINES else lines
    is_quoted = "_" in body and not re.search("[\t;|,]|_ | _", "\n".join(body))
    if not body or is_quoted or all(re.match(BRACKETED_PATTERN, line) for line in body):
        return "\t"  # Each line is one cell that contains a list.
    integer_lines = [line for line in body if _INTEGERS_PATTERN.fullmatch(line)]
    is_numeric = len(integer_lines) > max(len(body) - _MAX_TITLE_LINES, 0.6 * len(body))
    if is_numeric and " " in "".join(integer_lines):
        return WHITESPACE

    fractions = {char: sum(char in line for line in body) / len(body) for char in _DELIMITER_NAMES}
    candidates = [char for char in _DELIMITER_NAMES if fractions[char]]
    if not candidates:
        if _are_single_labels(body):
            raise make_delimiter_error(["\t", WHITESPACE])
        return WHITESPACE
    if regular := [char for char in candidates if _is_regular(body, char)]:
        # A header contains the outer delimiter.
        best = min(regular, key=lambda char: not _is_regular(lines, char))
        competitors = [char for char in candidates if fractions[char] == 1 and char not in regular]
        # With `a;b,c` in every line, only a header or an id column shows which one is outer.
        if (
            not competitors
            or any(best in line and competitors[0] not in line for line in lines)
            or _has_id_column(body, best)
        ):
            return best
        raise make_delimiter_error([best, competitors[0]])
    best = max(candidates, key=fractions.__getitem__)
    competitors = [
        char for char in candidates if char != best and fractions[char] > fractions[best] / 2
    ]
    if competitors:
        raise make_delimiter_error([best, *competitors])
    # It may be the punctuation of a title or a footer.
    is_only_outside = len(body) > 2 and not any(best in line for line in body[1:-1])
    is_prose = len(body) > 4 or (fractions[best] < 0.5 and f"{best} " in body[0] + body[-1])
    is_rare = fractions[best] < _MIN_LINE_FRACTION or (is_only_outside and is_prose)
    if is_rare and sum(" " in line for line in body) > len(body) / 2:
        raise make_delimiter_error([best, WHITESPACE])
    return best


def _sample_lines(text: str) -> list[str]:
    """Return the first non-blank lines without comments, with `_` for each quoted cell."""
    sample = text[:_SAMPLE_CHARACTERS]
    if '"' in sample:
        sample = _QUOTED_CELL_PATTERN.sub("_", sample)
    complete_lines = sample.split("\n")[:-1] or [sample]
    lines = [line.strip(" ") for line in complete_lines if line.strip()][:_SAMPLE_LINES]
    return [line for line in lines if not re.match(COMMENT_PATTERN, line)] or lines


def _is_regular(lines: list[str], delimiter: str) -> bool:
    """Check whether nearly all lines have the same number of cells, and more than one."""
    delimiter_count, line_count = Counter(line.count(delimiter) for line in lines).most_common(1)[0]
    max_outlier_count = 2 if len(lines) > 5 else 0
    return delimiter_count > 0 and line_count >= min(
        0.98 * len(lines), len(lines) - max_outlier_count
    )


def _are_single_labels(lines: list[str]) -> bool:
    """Check whether each line may be one label, as `whole milk` is: its words keep their order."""
    labels = list(set(lines))
    word_counts = {len(line.split()) for line in lines}
    is_text = all(re.search(r"[^\W\d]{3}", label) for label in labels)
    is_short = is_text and len(word_counts) > 1 and max(word_counts) < 7
    phrases = [line for line in lines if " " in line]
    is_recurring = len(set(phrases)) < 0.6 * len(phrases)
    return is_short and is_recurring and len(labels) > 4 and compute_mobility(labels, " ") < 0.25


def _has_id_column(lines: list[str], delimiter: str) -> bool:
    return all(re.fullmatch(r"[\w-]*\d[\w-]*", line.partition(delimiter)[0]) for line in lines)
