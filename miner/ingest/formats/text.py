"""Decodes a text file into chunks of complete lines."""

import io
import itertools
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from miner.data.read_warnings import ReadWarnings
from miner.errors import FileTooLargeError, UnreadableFileError
from miner.ingest.options import MAX_ROW_CHARACTERS

# Chunks that fit the CPU cache are decoded several times as fast as entire blocks.
_CHUNK_CHARACTERS = 1 << 18
_CHUNKS_PER_BLOCK = 32
_MIN_CHARACTERS_PER_CONTROL = 200


def _drop_control_characters(chunk: str, notes: ReadWarnings) -> str:
    """Drop the isolated NUL and SOH characters that some exports contain.

    Raise if they are frequent or form a run, which indicates binary data or UTF-16.
    """
    cleaned_chunk = chunk.replace("\0", "").replace("\x01", "")
    if (len(chunk) - len(cleaned_chunk)) * _MIN_CHARACTERS_PER_CONTROL > len(
        chunk
    ) or "\0\0\0" in chunk:
        raise UnreadableFileError(
            "The file holds control characters: it is corrupt, binary data in no supported "
            "format, or text that needs encoding set to utf-16."
        )
    notes.add("control_characters", len(chunk) - len(cleaned_chunk))
    return cleaned_chunk


def is_utf8_text(path: Path) -> bool:
    """Check whether a file decodes as UTF-8, and is not ASCII in UTF-16 or ISO 2022."""
    has_control_bytes = False
    is_ascii = True
    with path.open(encoding="utf-8") as file:
        try:
            while chunk := file.read(_CHUNK_CHARACTERS):
                has_control_bytes |= "\0" in chunk or "\x1b" in chunk
                is_ascii &= chunk.isascii()
        except UnicodeDecodeError:
            return False
    return not (is_ascii and has_control_bytes)


def read_chunks(
    path: Path, encoding: str | None, notes: ReadWarnings, eof_signal: list[bool]
) -> Iterator[str]:
    """Yield decoded chunks. Append to `eof_signal` before yielding the last one."""
    size = path.stat().st_size
    with path.open("rb") as raw, io.TextIOWrapper(raw, encoding or "utf-8") as file:
        try:
            while chunk := file.read(_CHUNK_CHARACTERS):
                chunk += file.readline(MAX_ROW_CHARACTERS)
                if size - raw.tell() < _CHUNK_CHARACTERS // 2:
                    chunk += file.read()  # so that a footer is not split across chunks
                    eof_signal.append(True)
                # Concatenated files also have byte order marks in the middle.
                chunk = chunk.replace("\ufeff", "")
                yield (
                    _drop_control_characters(chunk, notes)
                    if "\0" in chunk or "\x01" in chunk
                    else chunk
                )
        except UnicodeError as error:
            undecoded_bytes = len(getattr(error, "object", b"")) - getattr(error, "start", 0)
            byte_offset = raw.tell() - undecoded_bytes
            raise UnreadableFileError(
                f"The file is not {encoding or 'UTF-8'} text at byte {byte_offset:,}. "
                "If it is text, set encoding: cp1252 for a Western European Excel file, utf-16 for "
                "Excel's Unicode text, gbk for Chinese. Otherwise it is binary data in no "
                "supported format."
            ) from None


def join_chunks[Chunk: (bytes, str)](chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Concatenate consecutive chunks into blocks."""
    while batch := list(itertools.islice(chunks, _CHUNKS_PER_BLOCK)):
        yield batch[0][:0].join(batch)


def terminate_lines(chunks: Iterator[str]) -> Iterator[str]:
    """Yield each chunk with a final line feed. Raise if its last line is too long."""
    for chunk in chunks:
        if chunk.endswith("\n"):
            yield chunk
        elif len(chunk) - chunk.rfind("\n") > MAX_ROW_CHARACTERS:
            raise FileTooLargeError(f"A row is longer than {MAX_ROW_CHARACTERS:,} characters.")
        else:
            yield chunk + "\n"


def read_numbered_lines(chunk: str, first_number: int) -> pl.DataFrame:
    """Return each `line` with its `number`. The first line gains a leading space."""
    # The space stops Polars from detecting text that starts with `x^` as zlib data.
    return pl.read_lines(
        f" {chunk}".encode(), row_index_name="number", row_index_offset=first_number
    )
