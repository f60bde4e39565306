"""Stacks a workbook's sheets into one table, matching their columns by name."""

from typing import NamedTuple

import polars as pl

from miner.errors import UnreadableFileError
from miner.ingest.columns import build_column_names, normalize_column_name
from miner.ingest.detection.header import detect_header_positions
from miner.ingest.detection.name_roles import detect_role
from miner.ingest.detection.non_data_rows import count_footer_rows
from miner.ingest.options import FileOptions, ReadingOptions
from miner.ingest.raw_table import DataFrameBlock
from miner.text_format import format_column_names

_SHEET_COLUMN = "sheet"


class _Sheet(NamedTuple):
    names: dict[str, str]  # as written, by normalized name; empty without a header
    rows: pl.DataFrame  # its columns have the normalized names
    header_index: int
    start: int  # of the data rows
    end: int


def _parse_sheet(frame: pl.DataFrame, options: FileOptions) -> _Sheet:
    block = DataFrameBlock(frame, is_last=True)
    rows, is_complete = block.get_sample()
    if not any(rows):
        return _Sheet({}, frame.clear(), 0, 0, 0)
    header_options = ReadingOptions(
        **options.model_dump(include={"header", "skip_rows", "header_rows"})
    )
    position = detect_header_positions(rows, header_options, is_whitespace_delimited=False)[0]
    start = position.skip_rows + position.header_rows
    footer_count = options.skip_footer
    if footer_count is None:
        last_rows = rows[start:] + ([] if is_complete else block.take_tail().to_rows())
        footer_count = count_footer_rows(
            last_rows, None, is_complete=is_complete, may_have_text=True
        )
    header = rows[position.skip_rows] if position.header_rows else []
    keys = build_column_names([normalize_column_name(name) or name for name in header], frame.width)
    names = {key: name for key, name in zip(keys, header, strict=False) if name}
    renamed = frame.rename(dict(zip(frame.columns, keys, strict=True)))
    return _Sheet(
        names, renamed, position.skip_rows, start, max(frame.height - footer_count, start)
    )


def have_same_columns(frames: dict[str, pl.DataFrame], options: FileOptions) -> bool:
    return len({frozenset(_parse_sheet(frame, options).names) for frame in frames.values()}) == 1


def stack_sheets(frames: dict[str, pl.DataFrame], options: FileOptions) -> pl.DataFrame:
    """Return the data rows of all sheets, between the first's header and the last's footer."""
    sheets = {name: _parse_sheet(frame, options) for name, frame in frames.items()}
    first_name, first = next(iter(sheets.items()))
    roles = set(map(detect_role, first.names.values()))
    names = dict(first.names)
    for sheet_name, sheet in sheets.items():
        # Only where columns are the items may a sheet have others.
        min_shared_fraction = 1 if ("item", True) in roles else 0.5
        shared_count = len(sheet.names.keys() & first.names.keys())
        if sheet.rows.height and shared_count < min_shared_fraction * max(
            len(sheet.names), len(first.names)
        ):
            raise UnreadableFileError(
                f"all_sheets: the sheet {sheet_name!r} has other columns than {first_name!r}: "
                f"{format_column_names(list(sheet.names.values())) or 'no header'}. Set sheet."
            )
        names = sheet.names | names
    data = [sheet.rows[sheet.start : sheet.end] for sheet in sheets.values()]
    # With the sheet as a column, validation notices receipt numbers that restart on each.
    if {("transaction", True), ("item", True)} <= roles and _SHEET_COLUMN not in names:
        names[_SHEET_COLUMN] = _SHEET_COLUMN
        data = [
            rows.with_columns(sheet=pl.lit(name)) for name, rows in zip(sheets, data, strict=True)
        ]
    top = [first.rows[: first.start]]
    if first.names:
        below_header = first.rows[first.header_index + 1 : first.start]
        top = [first.rows[: first.header_index], pl.DataFrame(names), below_header]
    last = sheets[list(sheets)[-1]]
    footer = [last.rows[last.end :]] if options.skip_footer else []
    return pl.concat([*top, *data, *footer], how="diagonal")
