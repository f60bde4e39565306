"""Extracts a file from gzip or zip archives, with a limit on the uncompressed size."""

import contextlib
import errno
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Container, Iterable
from pathlib import Path
from typing import IO

from isal import igzip, isal_zlib

from miner.errors import FileTooLargeError, UnreadableFileError
from miner.ingest.deflate64 import DEFLATE64, inflate_member

_CHUNK_BYTES = 1 << 20
_MAX_ARCHIVE_DEPTH = 2
_WORKBOOK_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}
_ZIP_METHODS = {
    *_WORKBOOK_METHODS,
    DEFLATE64,
    zipfile.ZIP_BZIP2,
    zipfile.ZIP_LZMA,
    zipfile.ZIP_ZSTANDARD,
}
ARCHIVE_ERRORS = (
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    lzma.LZMAError,
    zlib.error,
    isal_zlib.error,
    EOFError,
    RuntimeError,
)


def make_too_large_error(max_bytes: int) -> FileTooLargeError:
    return FileTooLargeError(
        f"Unpacked, the file is larger than the limit of {max_bytes:,} bytes. "
        "Remove the columns that are not needed, or split it.",
        max_unpacked_bytes=max_bytes,
    )


def has_signature(path: Path, signature: bytes | tuple[bytes, ...]) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(signature)


def is_workbook(archive: zipfile.ZipFile) -> bool:
    names = archive.namelist()
    is_excel = any(name.startswith("xl/workbook.") for name in names)
    is_open_document = {"mimetype", "content.xml"} <= set(names)
    return is_excel or is_open_document


def _write_with_limit(chunks: Iterable[bytes], target: Path, max_bytes: int) -> Path:
    with target.open("wb") as file:
        for chunk in chunks:
            if file.tell() + len(chunk) > max_bytes:
                raise make_too_large_error(max_bytes)
            file.write(chunk)
    return target


def copy_with_limit(source: IO[bytes] | gzip.GzipFile, target: Path, max_bytes: int) -> Path:
    return _write_with_limit(iter(lambda: source.read(_CHUNK_BYTES), b""), target, max_bytes)


def check_compression(members: Iterable[zipfile.ZipInfo], methods: Container[int]) -> None:
    """Raise if a member is compressed by a method other than `methods`."""
    for member in members:
        is_encrypted = member.flag_bits & 1  # AES has a method number too
        if member.compress_type not in methods and not is_encrypted:
            raise UnreadableFileError(
                f"The zip member {member.filename[:60]!r} uses compression method "
                f"{member.compress_type}, which is not supported here. Use Deflate."
            )


def _extract_member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path, max_bytes: int
) -> Path:
    check_compression([member], _ZIP_METHODS)
    if member.compress_type == DEFLATE64:
        with contextlib.closing(inflate_member(archive, member)) as chunks:
            return _write_with_limit(chunks, target, max_bytes)
    with archive.open(member) as source:
        return copy_with_limit(source, target, max_bytes)


def _get_single_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(("._", ".DS_Store"))
    ]
    if len(members) != 1:
        names = ", ".join(member.filename[:60] for member in members[:5])
        raise UnreadableFileError(
            f"A zip file must hold one file, but this holds {len(members)}: {names}"
        )
    return members[0]


def decompress_file(path: Path, temp_directory: Path, max_bytes: int) -> Path:
    """Return the path of the uncompressed file: `path` itself, or one in `temp_directory`."""
    for depth in range(_MAX_ARCHIVE_DEPTH + 1):
        target = temp_directory / f"unpacked-{depth}"
        try:
            if has_signature(path, b"\x1f\x8b"):
                with igzip.IGzipFile(path) as compressed:  # twice as fast as `gzip`
                    path = copy_with_limit(compressed, target, max_bytes)
            elif has_signature(path, (b"PK\x03\x04", b"PK\x05\x06")):
                with zipfile.ZipFile(path) as archive:
                    if sum(member.file_size for member in archive.infolist()) > max_bytes:
                        raise make_too_large_error(max_bytes)
                    if is_workbook(archive):
                        check_compression(archive.infolist(), _WORKBOOK_METHODS)
                        return path
                    path = _extract_member(archive, _get_single_member(archive), target, max_bytes)
            elif path.stat().st_size > max_bytes:
                raise make_too_large_error(max_bytes)
            else:
                return path
        except Exception as error:
            # A wrong offset, or bad bzip2 data, is an OSError too.
            is_bad_data = isinstance(error, OSError) and error.errno in (None, errno.EINVAL)
            if not (is_bad_data or isinstance(error, ARCHIVE_ERRORS)):
                raise
            written_bytes = target.stat().st_size if target.exists() else 0
            raise UnreadableFileError(
                f"The archive is truncated, corrupt or encrypted, after {written_bytes:,} "
                f"decompressed bytes: {error}. Compress or upload it again."
            ) from None
    raise UnreadableFileError(
        f"The file is compressed more than {_MAX_ARCHIVE_DEPTH} times. Decompress it first."
    )
