"""Reads rows that were saved as one cell each: quoted lines, or CSV pasted into a worksheet."""

import itertools
import re
from collections.abc import Iterator

import polars as pl

from miner.data.vocabulary import Vocabulary
from miner.errors import AmbiguousFileError, UnreadableFileError
from miner.ingest.detection.delimiter import detect_delimiter
from miner.ingest.detection.profile import is_list
from miner.ingest.formats.delimited import iter_text_blocks
from miner.ingest.options import WHITESPACE
from miner.ingest.raw_table import RawTable, RowBlock, RowSample


def detect_inner_delimiter(sample: RowSample) -> str | None:
    """Return the delimiter inside single-cell rows, or None if there is no unambiguous one."""
    rows = [row for row in sample.rows if row]
    if len({len(row) for row in rows}) != 1 or any(any(row[:-1]) for row in rows):
        return None
    cells = [row[-1] for row in rows]
    if any(map(is_list, cells)):
        return None
    delimited_count = sum(bool(re.search("[,;|\t]", cell)) for cell in cells)
    if 4 * delimited_count <= len(cells):
        return None
    try:
        delimiter = detect_delimiter("\n".join([*cells, ""]))
    except AmbiguousFileError:
        return None
    return None if delimiter == WHITESPACE else delimiter


def read_nested_csv(table: RawTable, first_block: RowBlock, delimiter: str) -> RawTable:
    """Parse the single column of `table` as delimited text. `first_block` was already consumed."""
    eof_signal: list[bool] = []

    def iter_chunks() -> Iterator[str]:
        for block in itertools.chain([first_block], table.blocks):
            vocabulary = Vocabulary()
            cells = block.encode_cells(vocabulary)
            if len(cells.columns) and cells.columns.min() < cells.columns.max():
                raise UnreadableFileError(
                    "Some rows were saved as one cell, and others as several. Save them all alike, "
                    "or set item_column and item_delimiter."
                )
            if block.is_last:
                eof_signal.append(True)
            rows = pl.repeat("", cells.height, eager=True).scatter(
                cells.rows, vocabulary.get_texts().gather(cells.codes)
            )
            yield rows.str.join("\n").item() + "\n"

    options = table.options | {"inner_delimiter": delimiter}
    return RawTable(
        iter_text_blocks(map(str.encode, iter_chunks()), delimiter, 0, eof_signal), options=options
    )
