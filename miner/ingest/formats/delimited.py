"""Reads delimited text as blocks of complete rows with RFC 4180 quoting."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from miner.data.vocabulary import Vocabulary
from miner.errors import UnreadableFileError
from miner.ingest.formats.csv_tokenizer import split_cells
from miner.ingest.formats.line_counter import count_lines
from miner.ingest.formats.text import join_chunks, terminate_lines
from miner.ingest.options import WHITESPACE
from miner.ingest.raw_table import (
    MIN_SAMPLE_ROWS,
    SAMPLE_CELLS,
    SAMPLE_ROWS,
    TAIL_ROWS,
    RawTable,
    RowBlock,
    SparseCells,
)

_QUOTE, _LINE_FEED = b'"\n'
_EXCEL_SEPARATOR_PATTERN = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_HEADER_CHARACTERS = 10_000
_REWRITE_BATCH_ROWS = 50_000


def _find_row_ends(text: bytes) -> np.ndarray:
    """Return the offsets of the line feeds that are outside quotes."""
    characters = np.frombuffer(text, np.uint8)
    line_feeds = np.flatnonzero(characters == _LINE_FEED)
    return line_feeds[np.searchsorted(np.flatnonzero(characters == _QUOTE), line_feeds) % 2 == 0]


@dataclass
class TextBlock(RowBlock):
    text: bytes
    delimiter: str
    is_last: bool = False
    may_have_comments: bool = True
    is_ragged = True

    def take_head(self) -> RowBlock:
        size = 3 * SAMPLE_CELLS
        while len(ends := _find_row_ends(self.text[:size])) < MIN_SAMPLE_ROWS and size < len(
            self.text
        ):
            size *= 4
        end = ends[:SAMPLE_ROWS][-1] + 1
        return self if end == len(self.text) else TextBlock(self.text[:end], self.delimiter)

    def take_tail(self) -> RowBlock:
        size = 3 * SAMPLE_CELLS
        while True:
            text = self.text[-size:]
            # An odd number of quotes means that the text starts inside a cell.
            ends = _find_row_ends(b'"' + text) - 1 if text.count(b'"') % 2 else _find_row_ends(text)
            if len(ends) > TAIL_ROWS:
                return TextBlock(text[ends[-TAIL_ROWS - 1] + 1 :], self.delimiter)
            if size >= len(self.text):
                return self
            size *= 4

    def find_multiline_rows(self) -> np.ndarray:
        line_feeds = np.flatnonzero(np.frombuffer(self.text, np.uint8) == _LINE_FEED)
        return np.flatnonzero(
            np.diff(np.searchsorted(line_feeds, _find_row_ends(self.text)), prepend=-1) > 1
        )

    def encode_cells(self, vocabulary: Vocabulary) -> SparseCells:
        return split_cells(self.text, self.delimiter, vocabulary)

    def read_columns(self, indices: Sequence[int]) -> list[pl.Series]:
        return self.read_encoded_columns(indices, {})

    def read_encoded_columns(
        self, indices: Sequence[int], vocabularies: Mapping[int, Vocabulary]
    ) -> list[pl.Series]:
        text = self.text
        names = [str(index) for index in range(max(indices) + 1)]
        if self.delimiter == WHITESPACE and (b"  " in text or b"\n " in text or text[0:1] == b" "):
            text = re.sub(rb'("[^"]*")|(?<![^ \n]) +', rb"\1", text)
        categorical_dtypes = {
            names[index]: vocabulary.dtype for index, vocabulary in vocabularies.items()
        }
        rows = pl.scan_csv(
            # Polars detects a leading `x^` as zlib data. The form feed is trimmed later.
            b"\x0c" + text if text.startswith(b"x^") else text,
            has_header=False,
            schema=dict.fromkeys(names, pl.String) | categorical_dtypes,
            separator=self.delimiter,
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
        )
        frame = rows.select({names[index] for index in indices}).collect()
        return [frame[names[index]] for index in indices]


def has_regular_quotes(text: bytes, delimiter: str) -> bool:
    """Return whether all quotes enclose entire cells, as RFC 4180 and Polars require."""
    if _QUOTE not in text:
        return True
    characters = np.frombuffer(text, np.uint8)
    quotes = np.flatnonzero(characters == _QUOTE)
    neighbors = np.concatenate([characters[quotes[::2] - 1], characters[quotes[1::2] + 1]])
    is_cell_boundary = (
        (neighbors == ord(delimiter)) | (neighbors == _LINE_FEED) | (neighbors == _QUOTE)
    )
    return len(quotes) % 2 == 0 and bool(is_cell_boundary.all())


def _normalize_quoting(chunks: Iterator[str], delimiter: str, line_offset: int) -> Iterator[bytes]:
    """Rewrite text with irregular quoting (`12" pizza`, `a, "b, c"`) with RFC 4180 quoting."""
    padding_pattern = re.compile(rf'(?<!")((?:"")*") +(?=[{re.escape(delimiter)}\n])')
    lines = itertools.chain.from_iterable(
        io.StringIO(padding_pattern.sub(r"\1", chunk)) for chunk in chunks
    )
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        batch_line_offset = line_offset + rows.line_num
        text = io.StringIO()
        try:
            writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
            writer.writerows(itertools.islice(rows, _REWRITE_BATCH_ROWS))
        except csv.Error as error:
            line_number = batch_line_offset + text.getvalue().count("\n") + 1
            raise UnreadableFileError(
                f"The row that starts on line {line_number:,} has a quote that is not closed, or "
                f"text after a closing quote ({error}). Close it, and double any quote inside "
                "quotes.",
                line=line_number,
            ) from None
        if not text.tell():
            return
        yield text.getvalue().encode()


def iter_text_blocks(
    chunks: Iterator[bytes], delimiter: str, line_offset: int, eof_signal: list[bool]
) -> Iterator[RowBlock]:
    """Yield blocks of complete rows.

    `line_offset` is the number of lines that precede `chunks`. The producer of `chunks` appends to
    `eof_signal` before it yields the last one.
    """
    if delimiter == WHITESPACE:
        chunks = (chunk.replace(b"\t", b" ") for chunk in chunks)
    remainder = b""
    for chunk in chunks:
        text = remainder + chunk
        if has_regular_quotes(text, delimiter):
            complete_rows = text
            remainder = b""
        else:  # The chunk may end inside a multi-line cell.
            split_offset = int(_find_row_ends(text).max(initial=-1)) + 1
            complete_rows = text[:split_offset]
            remainder = text[split_offset:]
            if not complete_rows or not has_regular_quotes(complete_rows, delimiter):
                remainder = text
                break
        line_count, comment_candidate_count = count_lines(np.frombuffer(complete_rows, np.uint8))
        line_offset += line_count
        is_last = bool(eof_signal) and not remainder
        yield TextBlock(
            complete_rows, delimiter, is_last=is_last, may_have_comments=comment_candidate_count > 0
        )
    if remainder:
        remaining_chunks = map(bytes.decode, itertools.chain([remainder], chunks))
        texts = itertools.chain(_normalize_quoting(remaining_chunks, delimiter, line_offset), [b""])
        for text, next_text in itertools.pairwise(texts):
            yield TextBlock(text, delimiter, is_last=not next_text)


def read_delimited(
    first_chunk: str,
    remaining_chunks: Iterator[str],
    delimiter: str | None,
    detect_delimiter: Callable[[str], str],
    eof_signal: list[bool],
) -> RawTable:
    unterminated_line: list[str] = []

    def record_unterminated_line(chunk: str) -> str:
        if not chunk.endswith("\n"):
            unterminated_line.append(chunk[chunk.rfind("\n") + 1 :])
        return chunk

    chunks = terminate_lines(
        map(record_unterminated_line, itertools.chain([first_chunk], remaining_chunks))
    )
    first_chunk = next(chunks)
    line_offset = 0
    if separator_match := _EXCEL_SEPARATOR_PATTERN.match(first_chunk):
        first_chunk = first_chunk[separator_match.end() :] or "\n"
        line_offset = 1
        delimiter = delimiter or separator_match[1]
    delimiter = delimiter or detect_delimiter(first_chunk)
    if not delimiter.isascii() or delimiter == '"':
        raise UnreadableFileError(
            f"The sep= line names {delimiter!r}, which cannot be a delimiter."
        )
    encoded = itertools.chain([first_chunk.encode()], join_chunks(map(str.encode, chunks)))
    blocks = iter_text_blocks(encoded, delimiter, line_offset, eof_signal)
    return RawTable(
        blocks,
        options={"delimiter": delimiter},
        unterminated_line=unterminated_line,
        has_unquoted_na=_has_unquoted_na(first_chunk, delimiter),
    )


def _has_unquoted_na(text: str, delimiter: str) -> bool:
    """Return whether `text` quotes its strings but not `NA`, as R's `write.csv` does."""
    lines = text[:_HEADER_CHARACTERS].split("\n")[1:-1]
    is_quoted = text.startswith('"') or (lines and all(line[:1] == '"' for line in lines))
    if not is_quoted or '"NA"' in text:
        return False
    return f"{delimiter}NA{delimiter}" in text or f"{delimiter}NA\n" in text
