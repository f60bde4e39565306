"""Detects where a file's data starts: after any titles, a header, and rows of units or types.

Scores are in nats: a data row would look like the scored row with the probability exp(-score).
"""

import math
from typing import NamedTuple

from miner.ingest.cell_parsers import MISSING_WORDS, NOT_AVAILABLE_WORDS
from miner.ingest.columns import normalize_column_name
from miner.ingest.detection.features import sum_weights
from miner.ingest.detection.name_roles import detect_role, find_numbered_columns, get_name_stem
from miner.ingest.detection.non_data_rows import (
    count_title_rows,
    find_header_end,
    is_comment,
    profile_data_rows,
)
from miner.ingest.detection.profile import (
    ColumnProfile,
    TableProfile,
    TextRow,
    count_filled,
    is_list,
    is_number,
)
from miner.ingest.options import ReadingOptions

_WEAK_SCORE = 1.2
_STRONG_SCORE = 4.6
_CERTAIN_SCORE = 100
_MAX_TITLE_ROWS = 30
_MAX_SCORED_COLUMNS = 60


class HeaderPosition(NamedTuple):
    skip_rows: int
    header_rows: int  # 0 if there is no header


class _ScoredHeader(NamedTuple):
    score: float
    position: HeaderPosition


def _score_header_names(row: TextRow, body: TableProfile) -> float:
    """Return the evidence from the row's words, such as `order, item` or `Item 1, Item 2`."""
    values = body.all_cells.values
    numbered_columns = find_numbered_columns(row)
    if numbered_columns and len(row) >= body.width and body.rows:
        # Items can be named item1 and item2 too, but then other items share that stem.
        has_index = len(numbered_columns) == len(row) - 1 and not row[0]  # as pandas writes it
        if has_index or get_name_stem(row[numbered_columns[0]]) not in map(get_name_stem, values):
            return 2 * _STRONG_SCORE
    new_cells = [
        cell for cell in row[:_MAX_SCORED_COLUMNS] if cell not in values and not get_name_stem(cell)
    ]
    roles = {role.name for role in map(detect_role, new_cells) if role.is_exact}
    key_roles = roles & {"transaction", "person", "id"}
    starts_with_key_name = row[0] in new_cells and detect_role(row[0]).name in key_roles
    has_key_values = body[0].has_codes or (
        body.is_rectangular and body[0].repeat_count and not body.compute_overlap(0)
    )
    return sum_weights(
        (_STRONG_SCORE, len(row) == 1 and roles & {"item", "transaction"}),
        (_STRONG_SCORE, key_roles and "item" in roles),
        (_STRONG_SCORE, starts_with_key_name and (has_key_values or not body.rows)),
        (_WEAK_SCORE, len(roles) > 1),
    )


def has_header_names(row: TextRow, body: TableProfile) -> bool:
    return _score_header_names(row, body) >= _STRONG_SCORE


def _score_mismatch(cell: str, column: ColumnProfile, body: TableProfile) -> float:
    """Return above 0 for a word among flags, numbers, codes or lists, below 0 if `cell` fits."""
    is_positional = body.is_rectangular or body.has_gaps
    if cell in column.values:
        return -4
    if cell.lower() in MISSING_WORDS:
        return 0
    if not column.filled_count or not (is_positional or column.filled_count == body.row_count):
        return 0
    counts = [
        count for value, count in column.values.items() if value.lower() not in NOT_AVAILABLE_WORDS
    ]
    # If baskets may have one item, repeats of that item say little about the other items.
    sample_size = sum(counts) if is_positional and body.width > 1 else len(counts)
    surprisal = 3.6 + math.log(max(sample_size, 1))
    is_new = cell not in body.all_cells.values
    # A single letter, such as x, y or t, may also be an item.
    has_clear_flags = column.compute_fraction(
        lambda value: len(value) > 1 or value in "01" or body.repeat_fraction
    )
    if column.has_only_flags and (has_clear_flags or body.has_gaps):
        is_column_index = body.row_count > 2 and body.width > 1 and is_new
        return surprisal if not is_number(cell) or is_column_index else 0
    if column.compute_fraction(is_list) > 0.8 or column.is_numeric:
        if is_list(cell) or is_number(cell):
            return -4
        return surprisal if is_new else 0
    has_digits = all("0" in shape for shape in column.shapes)
    if not has_digits or 2 * len(column.shapes) > column.filled_count:
        return 0
    if ColumnProfile([cell]).shapes <= column.shapes:
        return -4
    return 0 if is_number(cell) else surprisal


def _score_header_values(
    row: TextRow, body: TableProfile, *, is_whitespace_delimited: bool
) -> float:
    """Return the evidence from the values: the row mismatches its columns, or is new in all."""
    cells = [(cell, body[index]) for index, cell in enumerate(row[:_MAX_SCORED_COLUMNS]) if cell]
    new_columns = [column for cell, column in cells if cell not in body.all_cells.values]
    new_count = len(new_columns)
    is_tabular = body.is_rectangular and len(row) == body.width
    has_index = body[0].is_ascending and (is_tabular or body[0].serial_numbers[0] <= 1)
    if not row[0] and has_index and new_count == len(cells):
        return _STRONG_SCORE  # R and pandas do not name the index column.
    if (is_whitespace_delimited and not is_tabular) or count_filled(row) <= body.width / 2:
        is_data = row[0] in body.all_cells.values or (
            is_whitespace_delimited and all(map(is_number, row))
        )
        return -_STRONG_SCORE if is_data else 0
    mismatches = [_score_mismatch(cell, column, body) for cell, column in cells]
    if min(mismatches) < 0 or new_count <= 0.8 * len(cells):
        return sum(mismatches) - 2 * (len(cells) - new_count)
    novelty = -sum(math.log(column.novelty) for column in new_columns)
    is_varied = 2 * sum(len(column.values) > 1 for column in new_columns) >= new_count > 1
    if (
        is_tabular
        and not is_whitespace_delimited
        and novelty
        and not any(map(body.compute_overlap, range(new_count)))
    ):
        novelty = max(novelty, _WEAK_SCORE)
    # A first basket can be new by chance, above all in the last columns, which are nearly empty.
    may_be_basket = body.is_like_baskets or is_whitespace_delimited or len(row) > body.width
    is_novelty_insignificant = may_be_basket and novelty < 2 * _STRONG_SCORE
    is_header = (
        is_varied
        and len(row) >= body.width
        and not (is_novelty_insignificant or any(map(is_number, row)))
    )
    return sum(mismatches) + (novelty if is_header else 0)


def _score_header_rows(
    rows: list[TextRow], options: ReadingOptions, *, is_whitespace_delimited: bool
) -> list[_ScoredHeader]:
    """Score each row as the header, up to the first row that is certainly data."""
    indices = [index for index in range(options.skip_rows or 0, len(rows)) if rows[index]]
    required_names = {
        normalize_column_name(name) for name in options.get_named_columns() if not name.isdecimal()
    }
    max_count = _MAX_TITLE_ROWS if options.skip_rows is None else 1
    headers = []
    for rank, index in enumerate(indices[:max_count]):
        row = rows[index]
        width = count_filled(row)
        title_widths = [
            count_filled(rows[above]) for above in indices[:rank] if not is_comment(rows[above])
        ]
        end = index + options.header_rows if options.header_rows else find_header_end(rows, index)
        body = profile_data_rows(rows[end:], row)
        value_score = _score_header_values(
            row, body, is_whitespace_delimited=is_whitespace_delimited
        )
        is_unseparated = body.row_count <= 5 and rows[index - 1] and index != count_title_rows(rows)
        has_wide_title = max(title_widths, default=0) > max(width / 2, 2)
        score = sum_weights(
            (max(value_score, 0) + _score_header_names(row, body), True),
            (
                _CERTAIN_SCORE,
                required_names and required_names <= set(map(normalize_column_name, row)),
            ),
            (-_STRONG_SCORE, has_wide_title and not is_whitespace_delimited),
            # In a short file, any two unusual rows could be taken for a title and a header.
            (-5 if width in title_widths else -2, title_widths and is_unseparated),
            (-3, len(set(row) - {""}) < width),
            (-_CERTAIN_SCORE, is_comment(row) and not len(row) == body.width > 1),
        )
        headers.append(_ScoredHeader(score, HeaderPosition(index, end - index)))
        lacks_required_names = required_names and max(headers).score < _CERTAIN_SCORE / 2
        if value_score < 0 and not is_comment(row) and not lacks_required_names:
            break
    return headers


def detect_header_positions(
    rows: list[TextRow], options: ReadingOptions, *, is_whitespace_delimited: bool
) -> list[HeaderPosition]:
    """Return one position, or two if it is ambiguous whether the file has a header."""

    def get_width(position: HeaderPosition) -> int:
        return count_filled(rows[position.skip_rows])

    headers = []
    if options.header is not False:
        headers = _score_header_rows(rows, options, is_whitespace_delimited=is_whitespace_delimited)
    # Among rows that are certainly not data, the one with the most names is the header.
    strong_headers = [
        (score > _CERTAIN_SCORE / 2, get_width(position), score, position)
        for score, position in headers
        if score >= _STRONG_SCORE
    ]
    if strong_headers:
        return [max(strong_headers)[-1]]
    skip_rows = count_title_rows(rows) if options.skip_rows is None else options.skip_rows
    if not options.comments and options.skip_rows is None and is_comment(rows[0]):
        skip_rows = 0
    headerless = HeaderPosition(skip_rows, 0)
    if not headers:
        return [headerless]
    best_score, best = max(headers, key=lambda header: header.score)
    if options.header or options.layout in ("one_hot", "table"):
        table_width = 0 if options.layout == "baskets" else TableProfile(rows).width
        wide_positions = (
            position
            for _, position in headers
            if position.skip_rows >= skip_rows and 2 * get_width(position) > table_width
        )
        first = next(wide_positions, headers[0].position)
        is_preferred = get_width(best) > get_width(first) or [] in rows[: best.skip_rows]
        return [best if best_score >= _WEAK_SCORE and is_preferred else first]
    if best_score >= _WEAK_SCORE and options.layout != "baskets":
        return [best, headerless]
    return [headerless]
