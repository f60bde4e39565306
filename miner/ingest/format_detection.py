"""Detects a source's file format from its content, and opens it as a raw table."""

import io
import itertools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from miner.data.read_warnings import ReadWarnings
from miner.errors import InvalidBasketsError, UnreadableFileError
from miner.ingest.decompression import copy_with_limit, decompress_file, has_signature
from miner.ingest.detection.delimiter import detect_delimiter
from miner.ingest.formats import arff, json_rows
from miner.ingest.formats.dataframes import is_dataframe, read_dataframe
from miner.ingest.formats.delimited import read_delimited
from miner.ingest.formats.parquet import read_parquet
from miner.ingest.formats.spmf import read_spmf
from miner.ingest.formats.text import is_utf8_text, join_chunks, read_chunks, terminate_lines
from miner.ingest.formats.workbook import OLE2_SIGNATURE, SheetSelection, read_workbook
from miner.ingest.options import ReadingOptions
from miner.ingest.raw_table import RawTable

Source = Any  # a path, bytes, a binary file, or a Polars or pandas frame


class SourceOpener(NamedTuple):
    temp_directory: Path
    max_unpacked_bytes: int
    find_delimiter: Callable[[str], str] = detect_delimiter
    # The options of the dataset that the source is appended to.
    inherited_sheet: str | None = None
    inherited_encoding: str | None = None

    def decompress(self, source: Source) -> Source:
        """Return a data frame or the path of an uncompressed file, which can be reopened."""
        if is_dataframe(source):
            return source
        return decompress_file(
            self._resolve_path(source), self.temp_directory, self.max_unpacked_bytes
        )

    def open(self, source: Source, options: ReadingOptions, warnings: ReadWarnings) -> RawTable:
        """Open a result of `decompress` with the reader of its format."""
        if is_dataframe(source):
            return read_dataframe(source)
        if has_signature(source, (b"PK\x03\x04", OLE2_SIGNATURE)):
            return read_workbook(
                source,
                SheetSelection(self.inherited_sheet, options),
                self.max_unpacked_bytes,
            )
        if options.sheet is not None:
            raise UnreadableFileError(
                f"sheet is {options.sheet!r}, but the file is not a workbook. Omit sheet."
            )
        if has_signature(source, b"PAR1\x15"):
            return read_parquet(source, self.max_unpacked_bytes)
        return self._open_text(source, options, warnings)

    def _open_text(self, path: Path, options: ReadingOptions, warnings: ReadWarnings) -> RawTable:
        encoding = options.encoding
        if encoding is None and self.inherited_encoding and not is_utf8_text(path):
            encoding = self.inherited_encoding
            warnings.add("inherited_encoding", 1, encoding)
        eof_flag: list[bool] = []  # `read_chunks` appends to it when it reaches the last chunk
        chunks = read_chunks(path, encoding, warnings, eof_flag)
        texts = join_chunks(chunks)
        first_text = next(texts, "\n")
        all_texts = itertools.chain([first_text], texts)
        if arff.START_PATTERN.match(first_text):
            return arff.read_arff(terminate_lines(all_texts), self.max_unpacked_bytes)
        if options.delimiter is None and json_rows.is_json(first_text):
            return json_rows.read_json(all_texts, warnings)
        return read_spmf(first_text, texts, options) or read_delimited(
            first_text, chunks, options.delimiter, self.find_delimiter, eof_flag
        )

    def _resolve_path(self, source: Source) -> Path:
        """Return the path of a regular file. Any other source is copied to one first."""
        copy_path = self.temp_directory / "source"
        if isinstance(source, str | os.PathLike):
            if Path(source).is_file():
                return Path(source)
            with Path(source).open("rb") as pipe:  # A pipe can be read only once.
                return copy_with_limit(pipe, copy_path, self.max_unpacked_bytes)
        if isinstance(source, bytes):
            source = io.BytesIO(source)
        if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
            raise InvalidBasketsError(
                f"A {type(source).__name__} cannot be read. Pass a path, bytes, a binary file or a "
                "data frame; for lists of labels, use miner.Transactions.from_baskets."
            )
        return copy_with_limit(source, copy_path, self.max_unpacked_bytes)
