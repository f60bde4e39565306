"""Reads workbooks: xlsx, xlsb, xls and ods."""

import contextlib
import re
import zipfile
from pathlib import Path
from typing import NamedTuple

import fastexcel
import polars as pl

from miner.errors import AmbiguousFileError, FileTooLargeError, UnreadableFileError
from miner.ingest.decompression import ARCHIVE_ERRORS, has_signature
from miner.ingest.formats.sheets import have_same_columns, stack_sheets
from miner.ingest.formats.workbook_patch import needs_cell_rewrite, rewrite_cells
from miner.ingest.options import FileOptions
from miner.ingest.raw_table import RawTable, iter_dataframe_blocks
from miner.text_format import join_quoted

OLE2_SIGNATURE = b"\xd0\xcf\x11\xe0"
_BYTES_PER_CELL = 32
_READ_ERRORS: tuple[type[Exception], ...] = (fastexcel.FastExcelError, *ARCHIVE_ERRORS)
_EXTENT_PATTERN = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')
_CELL_WITH_VALUE_PATTERN = (
    r"<(?:\w+:)?c(?:\s[^>]*[^/>])?>\s*<[^/]"  # a start tag, and that of a child
)
_CELL_REFERENCE_PATTERN = r"""\sr=["'](?<column>[A-Z]{1,3})(?<row>[0-9]{1,9})["']"""


def _count_cells(column: str, row: int) -> int:
    """Return the number of cells from A1 to the cell at `column` and `row`."""
    digits = (ord(letter) - ord("A") + 1 for letter in reversed(column))
    return row * sum(digit * 26**power for power, digit in enumerate(digits))


def _find_value_extent(sheet_xml: bytes) -> tuple[str, int] | None:
    """Return the last column and row with a value, or None if a value has no cell reference."""
    cells = pl.Series([sheet_xml.decode(errors="replace")]).str.extract_all(
        _CELL_WITH_VALUE_PATTERN
    )[0]
    if cells.is_empty():
        return "A", 0
    references = cells.str.extract_groups(_CELL_REFERENCE_PATTERN).struct.unnest()
    if references["row"].has_nulls():
        return None
    last_column = max(references["column"].unique(), key=lambda column: (len(column), column))
    return last_column, references.select(pl.col("row").cast(pl.Int64).max()).item()


def _check_extents(path: Path, max_bytes: int) -> None:
    """Raise if the bounding rectangle of a sheet's values exceeds `max_bytes`.

    The parser allocates that rectangle, which one distant cell can make very large.
    """
    max_cell_count = max_bytes // _BYTES_PER_CELL
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as part:
                extent = _EXTENT_PATTERN.search(part.read(4096))
            if not extent:
                continue
            declared_extent = extent[1].decode(), int(extent[2])
            if _count_cells(*declared_extent) <= max_cell_count:
                continue
            # The declared extent includes formatted blanks, which the parser skips.
            column, row = _find_value_extent(archive.read(name)) or declared_extent
            if _count_cells(column, row) > max_cell_count:
                raise FileTooLargeError(
                    f"A sheet has values up to column {column} and row {row:,}. At "
                    f"{_BYTES_PER_CELL} bytes a cell, that exceeds the limit of {max_bytes:,} "
                    "bytes. Delete any stray cells, or save the sheet as CSV.",
                    max_unpacked_bytes=max_bytes,
                )


class SheetSelection(NamedTuple):
    inherited_name: str | None  # of the dataset's earlier files; it applies if it exists
    options: FileOptions


def read_workbook(path: Path, selection: SheetSelection, max_bytes: int) -> RawTable:
    """Read the selected worksheets, or the only one with data."""
    try:
        if has_signature(path, OLE2_SIGNATURE):
            return _read_worksheets(path.read_bytes(), selection)
        _check_extents(path, max_bytes)
        with zipfile.ZipFile(path) as archive:
            if not needs_cell_rewrite(archive):
                # fastexcel supports only Excel's oldest error values, and raises for the others.
                with contextlib.suppress(fastexcel.FastExcelError):
                    return _read_worksheets(path.read_bytes(), selection)
            return _read_worksheets(rewrite_cells(archive), selection)
    except _READ_ERRORS as error:
        raise UnreadableFileError(
            f"The workbook is corrupt or encrypted: {str(error).splitlines()[0]}"
        ) from None


def _read_worksheets(content: bytes, selection: SheetSelection) -> RawTable:
    workbook = fastexcel.read_excel(content)
    names = workbook.sheet_names
    sheet_name = selection.options.sheet
    if (
        sheet_name is None
        and not selection.options.all_sheets
        and selection.inherited_name in names
    ):
        sheet_name = selection.inherited_name
    if sheet_name is not None:
        names = [name for name in names if name == sheet_name] or [
            name for name in names if name.lower() == sheet_name.lower()
        ]
        if not names:
            raise UnreadableFileError(
                f"There is no sheet {sheet_name!r}, only {join_quoted(workbook.sheet_names)}."
            )
    # Blank rows and columns at the start stay, so that positions are those that Excel shows.
    sheets = (
        workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names
    )
    data_sheets = [
        sheet
        for sheet in sheets
        if sheet.height and sheet.width and (sheet_name or sheet.visible == "visible")
    ]
    if not data_sheets:
        return RawTable(iter([]))
    frames = {sheet.name: _convert_sheet(sheet) for sheet in data_sheets}
    if len(frames) == 1:
        [(name, frame)] = frames.items()
        return RawTable(
            iter_dataframe_blocks(frame),
            options={} if selection.options.all_sheets else {"sheet": name},
        )
    if selection.options.all_sheets:
        return RawTable(iter_dataframe_blocks(stack_sheets(frames, selection.options)))
    cause = (
        f"The workbook has data on several sheets. Set sheet to {join_quoted(list(frames), 'or')}"
    )
    readings = [{"meaning": f"The sheet {name}", "options": {"sheet": name}} for name in frames]
    if have_same_columns(frames, selection.options):
        cause += ", or set all_sheets"
        readings.insert(0, {"meaning": "All sheets as one table", "options": {"all_sheets": True}})
    else:
        cause += "; their headers differ, so they are not one table"
    raise AmbiguousFileError(f"{cause}.", readings=readings)


def _convert_sheet(sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
    blank_columns = range(sheet.selected_columns[0].absolute_index)
    return sheet.to_polars().select(
        *(pl.lit(None, pl.String).alias(str(index)) for index in blank_columns), pl.all()
    )
