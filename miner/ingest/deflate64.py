"""Reads zip members compressed with Deflate64, which Windows uses for large files."""

import copy
import zipfile
import zlib
from collections.abc import Generator

import inflate64

DEFLATE64 = 9  # the zip method number, which `zipfile` cannot decompress
# The inflater has no limit on its output, and expands its input up to about 30,000 times.
_INPUT_CHUNK_BYTES = 1024


def inflate_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Generator[bytes]:
    """Yield the content of `member` in chunks, and verify its size and CRC-32 at the end."""
    # Described as stored and without a checksum, the member is read as its compressed bytes.
    raw_member = copy.copy(member)
    raw_member.compress_type = zipfile.ZIP_STORED
    raw_member.file_size = member.compress_size
    del raw_member.CRC

    inflater = inflate64.Inflater()
    byte_count = 0
    checksum = 0
    with archive.open(raw_member) as source:
        while compressed := source.read(_INPUT_CHUNK_BYTES):
            try:
                chunk = inflater.inflate(compressed)
            except (ValueError, inflate64.error) as error:
                raise zipfile.BadZipFile(f"Invalid Deflate64 data: {error}") from None
            byte_count += len(chunk)
            checksum = zlib.crc32(chunk, checksum)
            yield chunk
    if (byte_count, checksum) != (member.file_size, member.CRC):
        raise zipfile.BadZipFile(f"Bad size or CRC-32 for file {member.filename!r}")
