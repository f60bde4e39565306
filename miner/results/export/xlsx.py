"""Writes a result as an xlsx workbook with readable headings and number formats.

Polars formats whole chunks of rows as XML, where xlsx libraries make a Python call for each cell.
"""

import html
import io
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from miner.errors import InvalidParametersError
from miner.results.chunks import TableSource
from miner.results.columns import ColumnType
from miner.results.kinds import get_result_kind
from miner.results.tables import ResultTable

# Excel's limits. One row is the header.
MAX_SHEET_ROWS = 2**20 - 1
_MAX_CELL_LENGTH = 32_767
_SEPARATOR = " + "
# Indices of the cell styles in `_STYLES`.
_GENERAL, _TEXT, _HEADING, _INTEGER, _PERCENT, _DECIMAL, _SCIENTIFIC = range(7)
_STYLE_BY_COLUMN_TYPE = {
    ColumnType.ITEM_LIST: _TEXT,
    ColumnType.COUNT: _INTEGER,
    ColumnType.FLOAT: _DECIMAL,
}
# The heading and style of each exported column, in sheet order.
_COLUMNS = {
    "items": ("Items", _TEXT),
    "names": ("Names", _TEXT),
    "antecedent": ("If", _TEXT),
    "antecedent_names": ("If (names)", _TEXT),
    "consequent": ("Then", _TEXT),
    "consequent_names": ("Then (names)", _TEXT),
    "count": ("Transactions", _INTEGER),
    "support": ("Support", _PERCENT),
    "confidence": ("Confidence", _PERCENT),
    "lift": ("Lift", _DECIMAL),
    "newly_covered": ("Newly covered", _INTEGER),
    "value": ("Value", _DECIMAL),
    "basket_value": ("Basket value", _DECIMAL),
    "baseline_count": ("Baseline transactions", _INTEGER),
    "baseline_support": ("Baseline support", _PERCENT),
    "baseline_confidence": ("Baseline confidence", _PERCENT),
    "baseline_lift": ("Baseline lift", _DECIMAL),
    "p_value": ("p-value", _SCIENTIFIC),
}
_MARKUP_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# Once markup is escaped, `<` is free to mark an underscore that would start an escape.
_CHARACTER_ESCAPES = {"<": "_x005F_"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}
# `_xHHHH` is an escape only before an underscore, which may be that of the next escape.
_ESCAPE_LOOKALIKE = f"_(x[0-9A-Fa-f]{{4}}[_{''.join(_CHARACTER_ESCAPES)}])"
_MAX_ESCAPE_BYTES = len("_x0000_")  # for one byte of text
_MAX_CELL_MARKUP_BYTES = 80  # a cell's tags, its share of the row's, and any number
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_OFFICE = f"{_SCHEMAS}/officeDocument/2006/relationships"
_PACKAGE = f"{_SCHEMAS}/package/2006"
_STYLES = (
    f'<styleSheet xmlns="{_MAIN}"><fonts><font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills><borders><border/></borders>'
    "<cellStyleXfs><xf/></cellStyleXfs><cellXfs>"
    # Excel's own formats: general, text, text, #,##0, 0.00%, #,##0.00 and 0.00E+00.
    + "".join(
        f'<xf numFmtId="{format_id}" fontId="{int(style == _HEADING)}" xfId="0" '
        'applyNumberFormat="1"/>'
        for style, format_id in enumerate((0, 49, 49, 3, 10, 4, 11))
    )
    + '</cellXfs><cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)
_PARTS = {
    "workbook": "sheet.main",
    "styles": "styles",
    "sheet1": "worksheet",
    "sheet2": "worksheet",
}
_SHEET_END = b"</sheetData></worksheet>"


def _get_part_path(part: str) -> str:
    return f"worksheets/{part}.xml" if part.startswith("sheet") else f"{part}.xml"


def _format_relationships(targets: Mapping[str, str]) -> str:
    relationships = (
        f'<Relationship Id="rId{index}" Type="{_OFFICE}/{part_type}" Target="{target}"/>'
        for index, (target, part_type) in enumerate(targets.items(), 1)
    )
    return (
        f'<Relationships xmlns="{_PACKAGE}/relationships">{"".join(relationships)}</Relationships>'
    )


def _build_static_parts(title: str) -> dict[str, str]:
    media_prefix = "application/vnd.openxmlformats-"
    overrides = (
        f'<Override PartName="/xl/{_get_part_path(part)}" '
        f'ContentType="{media_prefix}officedocument.spreadsheetml.{part_type}+xml"/>'
        for part, part_type in _PARTS.items()
    )
    sheets = (
        f'<sheet name="{name}" sheetId="{index}" r:id="rId{index}"/>'
        for index, name in enumerate((title, "Settings"), 1)
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types"><Default Extension="rels" '
        f'ContentType="{media_prefix}package.relationships+xml"/>{"".join(overrides)}</Types>',
        "_rels/.rels": _format_relationships({"xl/workbook.xml": "officeDocument"}),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_OFFICE}"><bookViews>'
        f"<workbookView/></bookViews><sheets>{''.join(sheets)}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": _format_relationships(
            {_get_part_path(part): _PARTS[part] for part in ("sheet1", "sheet2", "styles")}
        ),
        "xl/styles.xml": _STYLES,
    }


def _escape_text(text: pl.Expr) -> pl.Expr:
    escaped = text.str.replace_many(_MARKUP_ESCAPES)
    # Twice, because adjacent matches share an underscore, and Polars' patterns cannot look ahead.
    marked = escaped.str.replace_all(_ESCAPE_LOOKALIKE, "<$1").str.replace_all(
        _ESCAPE_LOOKALIKE, "<$1"
    )
    return marked.str.replace_many(_CHARACTER_ESCAPES)


def _format_cells(column: pl.Expr, style: int) -> pl.Expr:
    """Return the cells' XML. Text is an inline string, never a formula, so it needs no guard."""
    if style in (_TEXT, _HEADING):
        text = _escape_text(column)
        return pl.format(
            f'<c s="{style}" t="inlineStr"><is><t xml:space="preserve">{{}}</t></is></c>', text
        )
    return pl.format(f'<c s="{style}"><v>{{}}</v></c>', column).fill_null("<c/>")


def _format_rows(frame: pl.DataFrame, cells: Iterable[pl.Expr]) -> bytes:
    rows = frame.select(pl.concat_str(pl.lit("<row>"), *cells, pl.lit("</row>")).str.join(""))
    return str(rows.item()).encode()


def _format_sheet_start(headings: Mapping[str, int], row_count: int) -> bytes:
    """Return a sheet's XML up to its first data row. `headings` maps a heading to its width."""
    widths = (
        f'<col min="{index}" max="{index}" width="{width}" customWidth="1"/>'
        for index, width in enumerate(headings.values(), 1)
    )
    header = "".join(
        f'<c s="{_HEADING}" t="inlineStr"><is><t>{html.escape(heading)}</t></is></c>'
        for heading in headings
    )
    return (
        f'<worksheet xmlns="{_MAIN}">'
        f'<dimension ref="A1:{chr(ord("@") + len(headings))}{row_count + 1}"/>'
        '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" '
        'activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f"<cols>{''.join(widths)}</cols><sheetData><row>{header}</row>"
    ).encode()


def _get_sheet_columns(table: ResultTable) -> dict[str, tuple[str, int]]:
    """Return the heading and style of each column to export, by column name."""
    sheet_columns = dict(_COLUMNS)
    for column in table.get_column_declarations().values():
        if column.heading:
            style = _STYLE_BY_COLUMN_TYPE[column.type]
            sheet_columns.setdefault(column.name, (column.heading, style))
    column_names = table[:0].to_string_polars().columns
    return {name: layout for name, layout in sheet_columns.items() if name in column_names}


def _build_sheet_frame(table: ResultTable) -> pl.DataFrame:
    return table.to_string_polars().with_columns(pl.col(pl.List(pl.String)).list.join(_SEPARATOR))


def _format_settings_sheet(settings: Mapping[str, Any]) -> bytes:
    sheet = _format_sheet_start({"Setting": 30, "Value": 60}, len(settings))
    for name, value in settings.items():
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        row = pl.DataFrame(
            {"name": name, "value": value if is_number else str(value)[:_MAX_CELL_LENGTH]}
        )
        sheet += _format_rows(
            row,
            [
                _format_cells(pl.col("name"), _TEXT),
                _format_cells(pl.col("value"), _GENERAL if is_number else _TEXT),
            ],
        )
    return sheet + _SHEET_END


def _compute_max_text_bytes(table: ResultTable) -> int:
    """Return an upper bound on the bytes of the table's labels and names in a sheet."""
    ids = np.concatenate([lists.values for lists in table.get_list_columns().values()])
    text_bytes = 0
    for texts in (table.labels, table.names):
        if texts is not None:
            lengths = texts.gather(ids).str.len_bytes().cast(pl.Int64)
            text_bytes += _MAX_ESCAPE_BYTES * int(lengths.sum()) + len(_SEPARATOR) * len(ids)
    return text_bytes


def _check_cell_lengths(table: ResultTable) -> None:
    texts = pl.DataFrame({"label": table.labels, "name": table.names}).cast(pl.String)
    max_label_bytes = texts.select(pl.max_horizontal(pl.all().str.len_bytes().max())).item() or 0
    columns = table.get_list_columns().values()
    max_item_count = max(int(column.compute_lengths().max(initial=0)) for column in columns)
    if max_item_count * (max_label_bytes + len(_SEPARATOR)) <= _MAX_CELL_LENGTH:
        return
    max_length = pl.max_horizontal(pl.col(pl.String).str.len_chars().max())
    if _build_sheet_frame(table).select(max_length).item() > _MAX_CELL_LENGTH:
        raise InvalidParametersError(
            f"Some itemsets exceed the xlsx limit of {_MAX_CELL_LENGTH:,} characters per cell. "
            "Export them as CSV or Parquet."
        )


def _measure_sheet(tables: Iterable[ResultTable]) -> tuple[int, int]:
    """Return the row count and a bound on the text's bytes. Raise if they exceed Excel's limits."""
    row_count = 0
    max_text_bytes = 0
    for table in tables:
        row_count += len(table)
        if row_count > MAX_SHEET_ROWS:
            raise InvalidParametersError(
                f"The export exceeds the xlsx limit of {MAX_SHEET_ROWS:,} rows. Set a filter or "
                "limit, or export as CSV or Parquet."
            )
        _check_cell_lengths(table)
        max_text_bytes += _compute_max_text_bytes(table)
    return row_count, max_text_bytes


class _OutputBuffer(io.RawIOBase):
    """An unseekable file that buffers the zip writer's output until it is drained."""

    def __init__(self) -> None:
        self._content = bytearray()

    def write(self, content: Any) -> int:
        self._content += content
        return len(content)

    def drain(self) -> bytes:
        content = bytes(self._content)
        self._content.clear()
        return content


def write_xlsx(tables: TableSource, settings: Mapping[str, Any]) -> Iterator[bytes]:
    """Check Excel's limits immediately, and return an iterator that writes the workbook lazily."""
    row_count, max_text_bytes = _measure_sheet(tables())
    first_table = next(iter(tables()))
    columns = _get_sheet_columns(first_table)
    widths = {
        heading: 45 if style == _TEXT else max(len(heading) + 3, 13)
        for heading, style in columns.values()
    }
    cells = [_format_cells(pl.col(name), style) for name, (_, style) in columns.items()]
    title = get_result_kind(first_table).name.replace("_", " ").capitalize()
    # A streamed member must declare Zip64 before its size is known. Some spreadsheet programs
    # reject Zip64, so it is used only if the sheet could reach the limit.
    max_sheet_bytes = max_text_bytes + _MAX_CELL_MARKUP_BYTES * len(columns) * (row_count + 1)
    needs_zip64 = max_sheet_bytes > zipfile.ZIP64_LIMIT

    def iter_chunks() -> Iterator[bytes]:
        buffer = _OutputBuffer()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in _build_static_parts(title).items():
                archive.writestr(name, content)
            archive.writestr(f"xl/{_get_part_path('sheet2')}", _format_settings_sheet(settings))
            sheet_path = f"xl/{_get_part_path('sheet1')}"
            with archive.open(sheet_path, "w", force_zip64=needs_zip64) as sheet:
                sheet.write(_format_sheet_start(widths, row_count))
                for table in tables():
                    sheet.write(_format_rows(_build_sheet_frame(table), cells))
                    yield buffer.drain()
                sheet.write(_SHEET_END)
        yield buffer.drain()

    return iter_chunks()


def _format_setting(value: Any) -> Any:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_format_setting(child)}" for name, child in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list) else value


def build_settings_rows(
    dataset_name: str, summary: Mapping[str, Any], parameters: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the rows of the settings sheet. Parameters keep their names, to repeat the job."""
    rows: dict[str, Any] = {"Dataset": dataset_name}
    for name, value in summary.items():
        if value is not None:
            rows[name.replace("_", " ").capitalize()] = value
    return rows | {name: _format_setting(value) for name, value in parameters.items()}
