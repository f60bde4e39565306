"""Reads Weka's ARFF format, dense and sparse."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from miner.errors import UnreadableFileError
from miner.ingest.cell_parsers import FALSE_WORDS, QUOTED_PATTERN, unquote_string
from miner.ingest.formats.text import read_numbered_lines
from miner.ingest.raw_table import RawTable, RowBlock, SparseBlock

START_PATTERN = re.compile(r"(?:\s|%.*\n)*+@relation\s", re.IGNORECASE)
_VALUE_PATTERN = rf"(?:{QUOTED_PATTERN}|[^,{{}}\s][^,{{}}\t\n]*)"
_COMMENT_PATTERN = rf"""^((?:{QUOTED_PATTERN}|[^'"])*?)(?:^|\s)%.*"""
_UNSPACED_COMMENT_PATTERN = rf"""^((?:{QUOTED_PATTERN}|[^%'"])*)%.*"""
_WEIGHT_PATTERN = r"[,\s]\s*\{\s*(\d+(?:\.\d*)?)\s*\}$"
_OPEN_QUOTE_PATTERN = r"""(^|,)\s*['"]"""
_ATTRIBUTE_PATTERN = re.compile(
    rf"^[ \t]*@attribute\s+({QUOTED_PATTERN}|[^\s{{]+)[ \t]*(.*)",
    re.IGNORECASE | re.MULTILINE,
)
_DATA_PATTERN = re.compile(r"^[ \t]*@data.*\n", re.IGNORECASE | re.MULTILINE)


class AttributeDeclaration(NamedTuple):
    """One `@attribute` line."""

    name: str
    values: list[str] | None  # None unless the attribute is nominal
    is_text: bool

    @property
    def may_contain_percent(self) -> bool:
        return self.is_text or "%" in "".join(self.values or ())


def read_arff(chunks: Iterator[str], max_bytes: int) -> RawTable:
    header = ""
    for chunk in chunks:
        if data_match := _DATA_PATTERN.search(chunk):
            header = header + chunk[: data_match.end()]
            chunks = itertools.chain([chunk[data_match.end() :]], chunks)
            break
        header += chunk
    else:
        raise UnreadableFileError("The ARFF file ends before its @data line: it is truncated.")
    attributes = [
        AttributeDeclaration(
            unquote_string(name),
            _parse_nominal_values(re.sub(_COMMENT_PATTERN, r"\1", type_text))
            if type_text.startswith("{")
            else None,
            type_text.lower().startswith("string"),
        )
        for name, type_text in _ATTRIBUTE_PATTERN.findall(header)
    ]
    nominal_columns = frozenset(name for name, values, _ in attributes if values is not None)
    blocks = _iter_blocks(chunks, attributes, header.count("\n"), max_bytes)
    names = [attribute.name for attribute in attributes]
    return RawTable(
        blocks,
        names,
        nominal_columns=nominal_columns,
        has_only_data_rows=True,
        numeric_columns=frozenset(range(len(names))),
    )


def _parse_nominal_values(type_text: str) -> list[str]:
    return [
        unquote_string(value.strip())
        for value in re.findall(_VALUE_PATTERN, type_text[: type_text.rfind("}")])
    ]


def _iter_blocks(
    chunks: Iterator[str], attributes: list[AttributeDeclaration], line_offset: int, max_bytes: int
) -> Iterator[RowBlock]:
    """Yield a block for each chunk of the data section, which follows `line_offset` lines."""
    # Writers other than Weka leave `50%` unquoted, so a comment then needs a space before it.
    comment_pattern = (
        _COMMENT_PATTERN
        if any(attribute.may_contain_percent for attribute in attributes)
        else _UNSPACED_COMMENT_PATTERN
    )
    for chunk in filter(None, chunks):
        lines = read_numbered_lines(chunk, line_offset + 1)
        line_offset += lines.height
        text = pl.col("line")
        if "%" in chunk:
            text = text.str.replace(comment_pattern, "$1")
        lines = lines.with_columns(text.str.strip_chars()).filter(pl.col("line") != "")
        if not lines.height:
            continue
        if "}" in chunk:
            lines = _expand_weights(lines, max_bytes // len(chunk) * lines.height)
        lines = lines.with_row_index("row").with_columns(
            is_sparse=pl.col("line").str.starts_with("{")
        )
        parts = [
            (_parse_sparse_rows if is_sparse else _parse_dense_rows)(group, attributes).select(
                "row", pl.col("column").cast(pl.Int64), "text"
            )
            for (is_sparse,), group in lines.group_by("is_sparse", maintain_order=True)
        ]
        entries = parts[0] if len(parts) == 1 else pl.concat(parts).sort("row", "column")
        entries = entries.filter(pl.col("text") != "?")
        texts = entries["text"].unique()
        unquoted_texts = {
            text: unquote_string(text) for text in texts.filter(texts.str.contains("^['\"]"))
        }
        yield SparseBlock(
            entries.with_columns(pl.col("text").replace(unquoted_texts)), lines.height
        )


def _expand_weights(lines: pl.DataFrame, max_row_count: int) -> pl.DataFrame:
    """Repeat each row that ends in an instance weight, such as `, {3}`, that many times."""
    weight = pl.col("line").str.extract(_WEIGHT_PATTERN).cast(pl.Float64).fill_null(1)
    if not lines["line"].str.contains(_WEIGHT_PATTERN).any():
        return lines
    _reject_lines(lines, weight % 1 != 0, "has a weight that is not an integer")
    _reject_lines(
        lines, weight.cum_sum() > max_row_count, "has a weight that makes the file too large"
    )
    repeated = pl.all().repeat_by(weight.cast(pl.UInt32)).explode(empty_as_null=False)
    return lines.select(repeated).with_columns(pl.col("line").str.replace(_WEIGHT_PATTERN, ""))


def _reject_lines(lines: pl.DataFrame, is_invalid: pl.Expr, problem: str) -> None:
    """Raise an error for the first of `lines` that matches `is_invalid`."""
    if (invalid_lines := lines.filter(is_invalid).head(1)).height:
        line_number = invalid_lines["number"][0]
        raise UnreadableFileError(
            f"Line {line_number:,} of the ARFF file {problem}.", line=line_number
        )


def _parse_dense_rows(lines: pl.DataFrame, attributes: list[AttributeDeclaration]) -> pl.DataFrame:
    """Return the `row`, `column` and `text` of each value of dense rows."""
    line = pl.col("line")
    cells = pl.col("text")
    if len(attributes) > 1 and not lines["line"].str.contains("[,\t]").any():
        lines = lines.with_columns(text=line.str.extract_all(rf"{QUOTED_PATTERN}|\S+"))
    elif lines["line"].str.contains("['\"\t]").any():
        _reject_lines(
            lines,
            line.str.replace_all(QUOTED_PATTERN, "").str.contains(_OPEN_QUOTE_PATTERN),
            "has an unclosed quote",
        )
        lines = lines.with_columns(text=line.str.extract_all(_VALUE_PATTERN))
    else:
        lines = lines.with_columns(text=line.str.split(","))
    _reject_lines(
        lines, cells.list.len() != len(attributes), f"does not have {len(attributes)} values"
    )
    entries = lines.select("row", "text").explode("text")
    return entries.with_columns(
        cells.str.strip_chars(), column=pl.int_range(pl.len()) % len(attributes)
    )


def _parse_sparse_rows(lines: pl.DataFrame, attributes: list[AttributeDeclaration]) -> pl.DataFrame:
    """Return the `row`, `column` and `text` of each value of sparse rows.

    An omitted value is the attribute's first nominal value, or 0. It gives no entry if it means
    false.
    """
    pair_pattern = rf"\d{{1,9}}\s+{_VALUE_PATTERN}"
    is_well_formed = pl.col("line").str.contains(
        rf"^\{{\s*({pair_pattern}\s*(,\s*{pair_pattern}\s*)*)?\}}$"
    )
    _reject_lines(lines, ~is_well_formed, "is not a sparse row such as {0 yes, 3 1}")
    pairs = lines.select(
        "row", "number", text=pl.col("line").str.extract_all(pair_pattern)
    ).explode("text")
    entries = pairs.with_columns(
        pl.col("text").str.replace(r"^\d+\s+", "").str.strip_chars(),
        column=pl.col("text").str.extract(r"^(\d+)").cast(pl.Int64),
    )
    _reject_lines(
        entries, pl.col("column") >= len(attributes), "names an attribute that is not declared"
    )
    has_nominal = any(values is not None for _, values, _ in attributes)
    defaults = {
        column: values[0] if values else "0"
        for column, (_, values, _) in enumerate(attributes)
        if (
            has_nominal
            if values is None
            else len(values) > 1 and values[0].lower() not in FALSE_WORDS
        )
    }
    default_entries = pl.DataFrame(
        {"column": defaults.keys(), "text": defaults.values()},
        {"column": pl.Int64, "text": pl.String},
    )
    default_entries = (
        lines.select("row")
        .join(default_entries, how="cross")
        .join(entries, ["row", "column"], "anti")
    )
    return pl.concat([entries.select(default_entries.columns), default_entries]).sort(
        "row", "column"
    )
