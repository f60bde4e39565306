"""Reads JSON and JSON Lines: baskets as arrays, or rows as objects."""

import itertools
import json
import operator
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from miner.data.read_warnings import ReadWarnings
from miner.data.vocabulary import NESTED_PLACEHOLDER, cast_to_text
from miner.errors import FileTooLargeError, UnreadableFileError
from miner.ingest.detection.header import has_header_names
from miner.ingest.detection.profile import TableProfile, compute_mobility
from miner.ingest.formats.json_normalize import (
    SCALAR_TYPES,
    collect_types,
    extract_rows,
    unnest_rows,
)
from miner.ingest.options import MAX_COLUMNS, MAX_JSON_NESTING
from miner.ingest.raw_table import RawTable, SparseBlock, iter_dataframe_blocks

_START_PATTERN = re.compile(
    r'\s*(\[\s*([\[{"\]]|-?\d[\d.]*\s*(,|\]\s*(\n|$)))|\{\s*("[^"\n]*"\s*:|\}))'
)
_COMMENT_LINE_PATTERN = re.compile(r"(?m)^[ \t]*(?:#|//|% ).*")
# A few lines of words above the first object.
_TITLE_PATTERN = re.compile(r'(?:[^\n{\["]{0,200}\n){1,12}(?=\{\s*"[^"\n]*"\s*:)')
_MAX_CELLS_PER_VALUE = 20  # Objects that would need more padding in a frame are read sparsely.
_STRING_PATTERN = r'"(?:[^"\\]|\\.)*"'
_LINE_BREAK_PATTERN = re.compile(r"(?<=\S)[ \t]*\n(?=\s*\S)")


def _strip_comments_and_title(text: str, warnings: ReadWarnings) -> str:
    """Remove the text of comments and of a title. Lines keep their numbers."""
    if "#" in text or "//" in text or "% " in text:
        text, comment_count = _COMMENT_LINE_PATTERN.subn("", text)
        warnings.add("comments", comment_count)
    if (title := _TITLE_PATTERN.match(text)) and (lines := title[0].strip().splitlines()):
        warnings.add("title_rows", len(lines), lines[0])
        return "\n" * title[0].count("\n") + text[title.end() :]
    return text


def is_json(first_text: str) -> bool:
    return bool(
        _START_PATTERN.match(_strip_comments_and_title(first_text[:10_000], ReadWarnings()))
    )


def _check_nesting_depth(text: str) -> None:
    without_strings = pl.Series([text]).str.replace_all(_STRING_PATTERN, "")[0]
    characters = np.frombuffer(without_strings.encode(), np.uint8) | 0x20  # maps [] to {}
    brackets = characters[(characters == ord("{")) | (characters == ord("}"))]
    if np.cumsum(np.where(brackets == ord("{"), 1, -1)).max(initial=0) > MAX_JSON_NESTING:
        raise FileTooLargeError(f"The JSON is nested more than {MAX_JSON_NESTING} deep.")


def _parse_json(text: str) -> Any:
    """Parse `text`, keeping numbers as their source text. JSON Lines become one array."""
    _check_nesting_depth(text)
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
    try:
        value, end = decoder.raw_decode(text, len(text) - len(text.lstrip()))
        if not text[end:].strip():
            return value
        return decoder.decode("[" + _LINE_BREAK_PATTERN.sub(",\n", text) + "]")
    except json.JSONDecodeError as error:
        raise UnreadableFileError(
            f"The JSON is invalid or truncated on line {error.lineno:,}, column {error.colno:,}: "
            f"{error.msg}. If the file is delimited text, set delimiter.",
            line=error.lineno,
        ) from None


def _encode_nested_value(value: Any) -> str:
    """Return a text that is equal for equal values. It is valid in a key, but not as an item."""
    return NESTED_PLACEHOLDER + json.dumps(value, sort_keys=True)


def _convert_to_strings(values: list[Any]) -> pl.Series:
    if not collect_types(values) <= SCALAR_TYPES:
        values = [
            value if type(value) in SCALAR_TYPES else _encode_nested_value(value)
            for value in values
        ]
    try:
        return pl.Series(values, dtype=pl.String, strict=bool not in collect_types(values))
    except UnicodeError, TypeError:
        raise UnreadableFileError("A JSON string holds half of a surrogate pair.") from None


def _flatten_lists(lists: list[list[Any]]) -> pl.DataFrame:
    """Return the `row` and `text` of each element of `lists`."""
    lengths = np.fromiter(map(len, lists), np.int64, len(lists))
    items = _convert_to_strings(list(itertools.chain.from_iterable(lists)))
    return pl.DataFrame({"row": np.repeat(np.arange(len(lists)), lengths), "text": items})


def _build_column(values: list[Any]) -> pl.Series:
    """Return `values` as a series of strings, or of string lists if all are arrays or null."""
    if list not in collect_types(values) or not collect_types(values) <= {list, type(None)}:
        return _convert_to_strings(values)
    lists = _flatten_lists([value or [] for value in values]).group_by("row").agg("text")
    rows = pl.DataFrame({"row": np.flatnonzero([value is not None for value in values])})
    non_null_lists = rows.join(lists, "row", "left").with_columns(pl.col("text").fill_null([]))
    all_rows = pl.DataFrame({"row": np.arange(len(values))})
    return all_rows.join(non_null_lists, "row", "left", maintain_order="left")["text"]


def _read_arrays(rows: list[list[Any]]) -> RawTable:
    """Read arrays as baskets, unless a sample shows that they are the rows of a table."""
    entries = _flatten_lists(rows).with_columns(column=pl.int_range(pl.len()).over("row"))
    cast_to_text(entries["text"])
    block = SparseBlock(entries, len(rows))
    table = RawTable(iter([block]), None, "baskets", {"header": False}, has_only_data_rows=True)
    first_row, *other_rows = list(filter(None, block.get_sample().rows)) or [[]]
    body = TableProfile(other_rows)
    if body.row_count < 2:
        return table
    is_one_hot = (
        body.is_rectangular and body.all_cells.has_only_flags and body.repeat_fraction > 0.5
    )
    has_header = body.is_rectangular and (
        has_header_names(first_row, body)
        or (is_one_hot and first_row[0] not in body.all_cells.values)
    )
    has_ids = body.width > 1 and body.row_count > 3 and body[0].has_codes and body.has_own_shape(0)
    has_lists = body.width == 1 and any(
        compute_mobility(body[0].cells, delimiter) for delimiter in ",;|"
    )
    if has_header or is_one_hot or has_ids or has_lists:
        table.layout = "auto"
    if has_header:
        table.options = {}
    return table


def read_json(chunks: Iterator[str], warnings: ReadWarnings) -> RawTable:
    rows = extract_rows(_parse_json(_strip_comments_and_title("".join(chunks), warnings)))
    if collect_types(rows) <= {list}:
        return _read_arrays(rows)
    if collect_types(rows) != {dict}:
        expected_type = dict if isinstance(rows[0], dict) else list
        row_number = next(
            index for index, row in enumerate(rows, 1) if not isinstance(row, expected_type)
        )
        raise UnreadableFileError(
            f"JSON rows must be all arrays or all objects, but row {row_number:,} is not."
        )
    rows = unnest_rows(rows)
    names = list(dict.fromkeys(itertools.chain.from_iterable(rows)))
    if len(names) * len(rows) > _MAX_CELLS_PER_VALUE * sum(map(len, rows)) + MAX_COLUMNS:
        return _read_sparse_objects(rows, names)
    columns = [_build_column(list(map(operator.methodcaller("get", name), rows))) for name in names]
    frame = pl.DataFrame([values.alias(str(index)) for index, values in enumerate(columns)])
    return RawTable(iter_dataframe_blocks(frame), _convert_to_strings(names).to_list())


def _read_sparse_objects(rows: list[dict[str, Any]], names: list[str]) -> RawTable:
    """Read objects such as {"milk": 2}, for which a dense frame would be mostly padding."""
    keys = (
        _convert_to_strings(list(itertools.chain.from_iterable(rows)))
        .cast(pl.Enum(names))
        .to_physical()
    )
    entries = _flatten_lists(list(map(list, map(dict.values, rows)))).with_columns(column=keys)
    cast_to_text(entries["text"])
    return RawTable(iter([SparseBlock(entries.sort("row", "column"), len(rows))]), names)
