"""Distinguishes titles, comments, unit rows, footers and totals from data rows."""

import math
import re
from collections.abc import Callable

from miner.ingest.cell_parsers import (
    COMMENT_PATTERN,
    FALSE_WORDS,
    MISSING_WORDS,
    NOT_AVAILABLE_WORDS,
    TRUE_WORDS,
)
from miner.ingest.detection.profile import (
    TableProfile,
    TextRow,
    count_filled,
    is_identifier,
    is_number,
)

_NUMERIC_FILE_COMMENT_PATTERN = r"^[#%@]\D*$"
TOTAL_PATTERN = (
    r"(?i)^(?:(?:grand |sub-?|sous-)?tota+l[eis]?(?: g[eé]n[eé]?ral)?|sum|all|somme|suma|"
    r"(?:gesamt|zwischen)?summe|gesamt(?:ergebnis)?|razem|toplam|"
    r"итого|всего|合计|总计|合計|総計|합계|σ)(?:\s*:.*| \d+)?$"
)
_UNIT_PATTERN = (
    r"[(\[].{0,12}[)\]]|[-=_ :]+|[dcst]|discrete|continuous|string|time|class|meta|ignore"
)
_CODE_FENCE_PATTERN = r"```\w*"  # around text that was copied from Markdown
_SENTENCE_PATTERN = r"\w.*[:：]|\d.*\s|\s.*\d|^[-=*_]{3}|\S+\s+\S+\s+\S|[.!。]$"
_PROSE_PATTERNS = ("[:：]", r"(?<![^\s\0])\d[\d./-]*(?![^\s\0])", "[A-ZА-Я]", r"[-=*_]{3}", "[,;]")
_MAX_ANNOTATION_ROWS = 12  # of a title or a footer
_MAX_COMPARED_ROWS = 60
_SUM_TOLERANCE = 0.011  # for a total that was rounded to cents


def is_comment(row: TextRow) -> bool:
    return bool(row and re.match(COMMENT_PATTERN, row[0]))


def join_comment_cells(rows: list[TextRow]) -> list[TextRow]:
    """Return rows that were split at whitespace, with each comment joined into one cell."""
    return [[" ".join(row) + " "] if row and is_comment([row[0] + " "]) else row for row in rows]


def detect_comment_pattern(body: TableProfile, *, is_whitespace_delimited: bool) -> str | None:
    """Return the pattern of a comment's first cell, or None if the data would match it too."""
    rows = body.rows[:_MAX_COMPARED_ROWS]
    comment_cells = {row[0] for row in rows if is_comment(row)}
    is_item = any(not comment_cells.isdisjoint(row[1:]) for row in rows)
    is_majority = sum(map(is_comment, rows)) > max(len(rows) / 2, 1)
    if is_item or (is_majority and not is_whitespace_delimited):
        return None
    data = TableProfile(
        [row for row in rows if not re.match(_NUMERIC_FILE_COMMENT_PATTERN, row[0])]
    )
    if 2 * data.row_count > len(rows) and data.all_cells.is_numeric:
        return f"{COMMENT_PATTERN}|{_NUMERIC_FILE_COMMENT_PATTERN}"
    if is_whitespace_delimited or comment_cells:
        return f"{COMMENT_PATTERN}|^(?:#+|%+|//)$"
    return COMMENT_PATTERN


def detect_padding_word(body: TableProfile) -> str | None:
    """Return the word, such as R's NA, that pads the rows of short baskets."""
    rows = body.rows[: 4 * _MAX_COMPARED_ROWS]
    last_cells = (row[-1] for row in rows if len(row) > 2 and row[-1] == row[-2])
    word = next(
        (cell for cell in last_cells if cell.lower() in ("none", *NOT_AVAILABLE_WORDS)), None
    )
    if word is None or not body.is_rectangular:
        return None
    baskets = [row[: row.index(word)] if word in row else row for row in rows]
    is_trailing = all(
        set(row[len(basket) :]) <= {word} for row, basket in zip(rows, baskets, strict=True)
    )
    items = TableProfile([[cell for cell in basket if not is_number(cell)] for basket in baskets])
    return word if is_trailing and all(baskets) and items.is_like_baskets else None


def is_prose(row: TextRow, body: TableProfile) -> bool:
    """Check whether `row` has more words, or other character classes, than the body's cells."""
    body_values = list(body.all_cells.values)[:500]
    max_space_count = max((value.count(" ") for value in body_values), default=0)
    max_length = max(map(len, body_values), default=0)
    if any(cell.count(" ") > max_space_count or len(cell) > 2 * max_length + 2 for cell in row):
        return True
    row_text = "\0".join(row)
    body_text = "\0".join(body_values)
    return any(
        re.search(pattern, row_text) and not re.search(pattern, body_text)
        for pattern in _PROSE_PATTERNS
    )


def _is_annotation(row: TextRow, body: TableProfile, *, is_separated: bool, is_top: bool) -> bool:
    """Check whether a first or last row is certainly not data. Validation handles unclear ones."""
    if is_comment(row):
        return True
    cells = [cell for cell in row if cell]
    first_cell, *other_cells = cells
    text = " ".join(cells)
    words = [cell for cell in cells if not is_number(cell)]
    body_values = body.all_cells.values.keys()
    if body.row_count < 2 or not words or not body_values.isdisjoint(words):
        return False
    if re.fullmatch(_CODE_FENCE_PATTERN, text):
        return True
    if re.match(TOTAL_PATTERN, first_cell) and all(map(is_number, other_cells)):
        return bool(other_cells) or ":" in first_cell
    if (
        body.row_count > 3
        and body.all_cells.is_numeric
        and len(body_values) > (2 if body.width > 1 else 10)
    ):
        if len(text.split()) < 3 and not body_values.isdisjoint(cells):
            return False
        return not all(map(is_identifier, words))
    has_ids = (
        body.width > 1
        and body[0].has_codes
        and len(body[0].values) > 2
        and body.compute_overlap(0) < 0.5
    )
    is_short = body.width > 1 and (body.is_rectangular or body.has_gaps) and len(cells) == 1
    is_sentence = re.search(_SENTENCE_PATTERN, text) and is_prose(row, body)
    is_title = " " in first_cell or (" " in text and is_prose(row, body))
    if has_ids and is_identifier(row[0]):
        return False
    return body.row_count > 2 and bool(
        (has_ids and " " in row[0] and not is_number(row[0]))
        or (is_separated and (is_sentence or (is_top and is_title)))
        or (is_sentence and is_short and not body.is_like_baskets)
    )


def _parse_amount(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "." if re.search(r",\d\d?$", cell) else ""))
    except ValueError:
        return None


def _parse_summand(cell: str) -> float:
    """Return a cell's contribution to a sum: 1 for a flag such as x, and NaN for other words."""
    if (amount := _parse_amount(cell)) is not None:
        return amount
    word = cell.lower()
    if not word or word in FALSE_WORDS or word in MISSING_WORDS:
        return 0
    return 1 if word in TRUE_WORDS else math.nan


def _is_total_row(row: TextRow, data_rows: list[TextRow], *, is_complete: bool) -> bool:
    """Check whether `row` sums `data_rows`. If they are incomplete, it must reach their sums."""
    has_label = _parse_amount(row[0]) is None and all(
        data_row[0] != row[0] for data_row in data_rows[-50:]
    )
    amounts = map(_parse_amount, row)
    totals = {index: amount for index, amount in enumerate(amounts) if amount is not None}
    match_count = 0
    exceeding_count = 0  # of the totals that are larger than each of their summands
    for index, total in totals.items():
        summands = [_parse_summand(cells[index]) for cells in data_rows if index < len(cells)]
        column_sum = sum(summands)
        if abs(total - column_sum) < _SUM_TOLERANCE if is_complete else total >= column_sum > 0:
            match_count += 1
            exceeding_count += total > max(summands, default=total)
        elif not has_label:
            return False
    has_evidence = len(data_rows) > 2 if has_label else len(data_rows) > 4 and exceeding_count > 1
    has_total_shape = count_filled(row) - len(totals) <= 1 or match_count > 2
    return (
        exceeding_count > 0 and has_evidence and has_total_shape and 2 * match_count >= len(totals)
    )


def is_total_column(body: TableProfile, name: str, index: int, columns: list[int]) -> bool:
    """Check whether column `index` sums or counts the other `columns` in each row."""
    if len(columns) < 3:
        return False
    if not (
        re.match(TOTAL_PATTERN, name) or (body.row_count > 3 and not body[index].has_only_flags)
    ):
        return False
    other_columns = [
        body[column].cells[:_MAX_COMPARED_ROWS] for column in columns if column != index
    ]
    rows = [
        (list(map(_parse_summand, cells)), _parse_summand(total))
        for cells, total in zip(zip(*other_columns, strict=True), body[index].cells, strict=False)
    ]
    is_sum = all(abs(sum(summands) - total) < _SUM_TOLERANCE for summands, total in rows)
    return is_sum or all(sum(map(bool, summands)) == total for summands, total in rows)


def _is_subheader(row: TextRow, body: TableProfile) -> bool:
    """Check whether `row` has units, types, totals or dashes, between the header and the data."""
    cells = [(cell, body[index]) for index, cell in enumerate(row[:_MAX_COMPARED_ROWS]) if cell]
    if re.match(TOTAL_PATTERN, row[0]) and _is_total_row(row, body.rows, is_complete=False):
        return True
    if body.row_count < 2 or any(
        cell in body.all_cells.values or is_number(cell) for cell, _ in cells
    ):
        return False
    # Orange writes a column's type, or lists its values.
    if all(
        re.fullmatch(_UNIT_PATTERN, cell) or set(cell.split()) >= set(column.values) != set()
        for cell, column in cells
    ):
        return not body.is_like_baskets and not re.fullmatch(r"\w", "".join(row))
    word_count = sum(
        column.is_numeric and cell.lower() not in MISSING_WORDS for cell, column in cells
    )
    is_keyless = not row[0] and body[0].filled_count == body.row_count
    min_word_count = 1 if is_keyless or len(cells) == 1 else 2
    return word_count >= min_word_count and not any(map(is_identifier, row))


def _count_leading_annotations(rows: list[TextRow], is_total: Callable[[int], bool] | None) -> int:
    """Return the number of rows before the data, including blank ones."""
    searched_rows = rows[: _MAX_ANNOTATION_ROWS + 2 * _MAX_COMPARED_ROWS]
    indices = [index for index, row in enumerate(searched_rows) if row]
    first_row = rows[indices[0]] if indices else []
    # In most files, the first row's words recur below. It is then data, unless it is a total.
    words = {cell for cell in first_row if cell and not is_number(cell)}
    later_rows = (rows[index] for index in indices[_MAX_ANNOTATION_ROWS:_MAX_COMPARED_ROWS])
    may_be_annotation = is_comment(first_row) or (words and all(map(words.isdisjoint, later_rows)))
    max_count = min(_MAX_ANNOTATION_ROWS if may_be_annotation else 1, len(indices) - 1)
    for count in range(max_count, 0, -1):
        start = indices[count]
        if first_row in rows[start:] or (count > len(indices) / 2 and not is_comment(first_row)):
            continue
        data_rows = [rows[index] for index in indices[count:] if not is_comment(rows[index])]
        body = TableProfile(data_rows[:_MAX_COMPARED_ROWS])
        is_separated = not rows[start - 1] and all(rows[start : indices[-1]][:4])
        candidates = (
            rows[index]
            for index in indices[:count]
            if not (is_total and index == indices[count - 1] and is_total(index))
        )
        if all(
            _is_annotation(row, body, is_separated=is_separated, is_top=not is_total)
            for row in candidates
        ):
            return start
    return 0


def count_title_rows(rows: list[TextRow]) -> int:
    """Return the number of rows above data that has no header."""
    return _count_leading_annotations(rows, None)


def count_footer_rows(
    rows: list[TextRow], comment_pattern: str | None, *, is_complete: bool, may_have_text: bool
) -> int:
    """Return the number of rows below the data.

    `rows` end with the file's last row, and are all of its data if `is_complete`.
    """
    reversed_rows = rows[::-1]

    def is_total(index: int) -> bool:
        row = reversed_rows[index]
        rows_above = reversed_rows[index + 1 :]
        if len(row) < 2 or not is_number(row[-1]):
            return False
        continues_group = row[0] in (cells[0] for cells in rows_above[:2] if cells and cells[0])
        if continues_group and not (is_complete and len(row) > 3 and all(map(is_number, row))):
            return False
        return _is_total_row(row, list(filter(None, rows_above)), is_complete=is_complete)

    last_row: TextRow = next(filter(None, reversed_rows), [])
    if not may_have_text or (not comment_pattern and is_comment(last_row)):
        return int(bool(rows) and is_total(0))
    return _count_leading_annotations(reversed_rows, is_total)


def profile_data_rows(rows: list[TextRow], header: TextRow) -> TableProfile:
    """Profile `rows` without comments, repeated headers, and last rows that may be a footer."""
    if len(header) == 1 and header in rows[:8]:  # It is an item, not a header.
        header = []
    rows = [row for row in rows[:200] if row and row != header and not is_comment(row)]
    tail_start = max(len(rows) - 3, 2)
    has_ids = bool(rows) and is_identifier(rows[0][0])

    def is_data(row: TextRow) -> object:
        if has_ids:
            return is_identifier(row[0] or "0")
        return " " not in row[0] or count_filled(row) > 2

    return TableProfile([*rows[:tail_start], *filter(is_data, rows[tail_start:])])


def find_header_end(rows: list[TextRow], header_index: int) -> int:
    """Return the index of the first data row, after the header and up to two subheader rows."""
    end = header_index + 1
    indices = [index for index in range(end, min(header_index + 9, len(rows))) if rows[index]]
    for count in range(1, min(len(indices), 3)):
        body = profile_data_rows(rows[indices[count] :], rows[header_index])
        if all(_is_subheader(rows[index], body) for index in indices[:count]):
            end = indices[count]
    return end
