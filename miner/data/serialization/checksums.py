"""CRC-32 checksums of stored files. An array file's trailer covers all preceding bytes."""

import functools
import time
from pathlib import Path

from isal.isal_zlib import crc32

TRAILER_BYTES = 64
_CHUNK_BYTES = 1 << 18
_CACHE_TTL_SECONDS = 60  # Disk corruption does not change a file's timestamps.


def compute_checksum(content: bytes | memoryview, previous_checksum: int = 0) -> int:
    return int(crc32(content, previous_checksum))


def compute_file_checksum(path: Path, size: int | None = None) -> int:
    """Return the checksum of the first `size` bytes of the file, or of all of it."""
    remaining_bytes = path.stat().st_size if size is None else size
    checksum = 0
    buffer = memoryview(bytearray(_CHUNK_BYTES))
    with path.open("rb", buffering=0) as file:
        while remaining_bytes > 0 and (byte_count := file.readinto(buffer[:remaining_bytes])):
            checksum = compute_checksum(buffer[:byte_count], checksum)
            remaining_bytes -= byte_count
    return checksum


def make_checksum_trailer(checksum: int) -> bytes:
    return (b"basketrie crc32 %08x" % checksum).ljust(TRAILER_BYTES)


def has_valid_checksum(path: Path) -> bool:
    """Return whether the file matches its trailer. Briefly cached while the file is unmodified."""
    status = path.stat()
    time_bucket = time.monotonic() // _CACHE_TTL_SECONDS
    return _verify_trailer(path, status.st_size, (status.st_ino, status.st_ctime_ns, time_bucket))


@functools.lru_cache(maxsize=256)
def _verify_trailer(path: Path, size: int, _cache_key: object) -> bool:
    with path.open("rb") as file:
        trailer_offset = max(size - TRAILER_BYTES, 0)
        file.seek(trailer_offset)
        return file.read() == make_checksum_trailer(compute_file_checksum(path, trailer_offset))
