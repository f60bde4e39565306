"""Writes result tables as CSV, JSON Lines and line-based formats such as FIMI and SPMF."""

import codecs
import string
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from miner.data.ragged_array import RaggedArray
from miner.results.chunks import TableSource
from miner.results.kinds import get_result_kind
from miner.results.tables import ResultTable

ITEM_SEPARATOR = "|"
# A spreadsheet that splits on another separator than the comma ignores quotes that do not start
# its cell. So a cell can also start inside a label, after any such separator or line break.
_CELL_START = r"""(?:^|[;|\p{Cc}\p{Zl}\p{Zp}])[\s"]*"""
_FORMULA_START = r"[=+\-@'＝＋－＠]"  # and the guard itself, so that guarding can be undone
_NEEDS_QUOTES = r'[,;\t"\r\n]'
_JSON_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def escape_for_spreadsheet[Strings: (pl.Series, pl.Expr)](labels: Strings) -> Strings:
    """Escape `|` and `\\` with `\\`, and put `'` before what a spreadsheet would evaluate."""
    escaped = labels.str.replace_all(r"([\\|])", r"\$1")
    guarded = escaped.str.replace_all(f"({_CELL_START})({_FORMULA_START})", "${1}'${2}")
    return guarded.str.replace(r"^([\t\r])", "'$1")


def quote_cells(cells: pl.Series) -> pl.Series:
    """Quote as CSV requires, and also for `;` and tab, on which spreadsheets may split too."""
    indices = (cells.str.contains(_NEEDS_QUOTES) | (cells == "")).arg_true()
    escaped = cells.gather(indices).str.replace_all('"', '""', literal=True)
    return cells.scatter(indices, '"' + escaped + '"')


def format_csv(frame: pl.DataFrame, *, include_header: bool) -> bytes:
    """Return `frame` as CSV. Its text must have passed through `escape_for_spreadsheet`."""
    quoted = frame.with_columns(map(quote_cells, frame.select(pl.col(pl.String))))
    return quoted.write_csv(include_header=include_header, quote_style="never").encode()


def quote_tokens(labels: pl.Series) -> pl.Series:
    """Quote, as in JSON, labels that could be parsed as several tokens or as line syntax."""
    quoted = '"' + labels.str.replace_many(_JSON_ESCAPES) + '"'
    return quoted.zip_with(labels.str.contains(r'[\s"]|^[#(]|^==>$'), labels)


def join_list_columns(
    table: ResultTable, escape: Callable[[pl.Series], pl.Series], separator: str
) -> pl.DataFrame:
    """Return `table` as a frame in which each item list is one string of escaped labels."""

    def join_column(column: RaggedArray, labels: pl.Series) -> pl.Series:
        # Escaping every label for each chunk would be slow, if the chunk has fewer items.
        if len(labels) > len(column.values):
            labels = labels.gather(column.values)
            column = RaggedArray(column.offsets, np.arange(len(labels)))
        return column.to_string_lists(escape(labels)).list.join(separator)

    columns = {
        name: join_column(column, table.labels) for name, column in table.get_list_columns().items()
    }
    columns |= table.get_scalar_columns()
    if table.names is not None:
        for name, column in table.get_name_columns().items():
            columns[name] = join_column(column, table.names)
    return pl.DataFrame(columns)


def format_lines(frame: pl.DataFrame, template: str) -> bytes:
    """Return one line for each row. The fields of `template` are column names."""
    segments = list(string.Formatter().parse(template))
    pattern = "".join(f"{literal}{{}}" if name else literal for literal, name, _, _ in segments)
    column_names = [name for _, name, _, _ in segments if name]
    lines = frame.select(pl.format(pattern, *column_names))
    return lines.write_csv(include_header=False, quote_style="never").encode()


def write_csv(tables: TableSource, *, bom: bool) -> Iterator[bytes]:
    yield codecs.BOM_UTF8 if bom else b""
    for index, table in enumerate(tables()):
        frame = join_list_columns(table, escape_for_spreadsheet, ITEM_SEPARATOR)
        yield format_csv(frame, include_header=index == 0)


def write_jsonl(tables: TableSource) -> Iterator[bytes]:
    return (table.to_string_polars().write_ndjson().encode() for table in tables())


def write_lines(tables: TableSource, export_format: str) -> Iterator[bytes]:
    """Write a line-based format, with the template that the result kind declares for it."""
    for table in tables():
        template = get_result_kind(table).line_templates[export_format]
        yield format_lines(join_list_columns(table, quote_tokens, " "), template)
