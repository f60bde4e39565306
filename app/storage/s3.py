"""The file store in an S3 bucket, with a local LRU cache of bounded size."""

import contextlib
import os
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, override
from urllib.parse import quote

lazy from obstore.exceptions import BaseError
lazy from obstore.store import S3Store

from app.storage.base import Store

_EVICTION_GRACE_SECONDS = 10  # A file accessed this recently may be about to be opened.
_ENDPOINT_VARIABLES = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")  # by precedence
_RESPONSE_TIMEOUT_SECONDS = 30
# The read timeout also runs while a part is sent, and concurrent parts share the bandwidth. These
# values suffice for 0.3 Mbit/s.
_LARGE_FILE_BYTES = 1 << 20
_UPLOAD_TIMEOUT_SECONDS = 600
_MAX_CONCURRENT_PARTS = 4


def _create_client(url: str, read_timeout_seconds: int) -> Any:
    endpoint = next(filter(None, map(os.environ.get, _ENDPOINT_VARIABLES)), "")
    options: Any = {"timeout": "3600s", "read_timeout": f"{read_timeout_seconds}s"}
    if endpoint.lower().startswith("http://"):
        options["allow_http"] = True
    # Some S3-compatible stores lack DeleteObjects, and a prefix holds few objects.
    return S3Store.from_url(
        url, client_options=options, retry_config={"max_retries": 2}, disable_bulk_delete=True
    )


@contextlib.contextmanager
def _convert_errors() -> Iterator[None]:
    try:
        yield
    except BaseError as error:
        raise OSError(str(error).partition("\n")[0]) from error


class S3BucketStore(Store):
    def __init__(self, url: str, cache_directory: Path, max_cache_bytes: int) -> None:
        super().__init__(cache_directory / "staging")
        self._cache_directory = cache_directory
        self._max_cache_bytes = max_cache_bytes
        self._client = _create_client(url, _RESPONSE_TIMEOUT_SECONDS)
        self._upload_client = _create_client(url, _UPLOAD_TIMEOUT_SECONDS)

    @override
    def put_file(self, prefix: str, name: str, staged_path: Path) -> None:
        is_large = staged_path.stat().st_size >= _LARGE_FILE_BYTES
        client = self._upload_client if is_large else self._client
        with _convert_errors():
            client.put(f"{prefix}/{name}", staged_path, max_concurrency=_MAX_CONCURRENT_PARTS)
        self._add_to_cache(staged_path, self._get_cache_path(prefix, name))

    @override
    def get_local_path(self, prefix: str, name: str) -> Path:
        cache_path = self._get_cache_path(prefix, name)
        try:
            stat = cache_path.stat()
            # Not on every access, because touching a file invalidates its cached checksum.
            if abs(time.time() - stat.st_atime) > _EVICTION_GRACE_SECONDS / 2:
                os.utime(cache_path, ns=(time.time_ns(), stat.st_mtime_ns))
        except FileNotFoundError:
            with self.create_staging_file() as staged_path, _convert_errors():
                with staged_path.open("wb") as file:
                    file.writelines(self._client.get(f"{prefix}/{name}").stream())
                self._add_to_cache(staged_path, cache_path)
        return cache_path

    @override
    def evict_cached_file(self, prefix: str, name: str) -> bool:
        self._get_cache_path(prefix, name).unlink(missing_ok=True)
        return True

    @override
    def has_files(self, prefix: str) -> bool:
        with _convert_errors():
            return bool(next(iter(self._client.list(prefix, chunk_size=1)), None))

    @override
    def delete_prefix(self, prefix: str) -> None:
        with _convert_errors():
            self._client.delete([file["path"] for file in self._client.list(prefix).collect()])
        for path in self._cache_directory.glob(self._get_cache_path(prefix, "").name + "*"):
            path.unlink(missing_ok=True)

    @override
    def check_health(self) -> None:
        """Raise `OSError` unless an object can be written, listed and deleted."""
        super().check_health()
        prefix = f"staging/{uuid.uuid4().hex}"  # R2 allows one write a second to the same key.
        with _convert_errors():
            # These come first, so that a store that rejects them accumulates no probe objects.
            self.has_files(prefix)
            with contextlib.suppress(FileNotFoundError):
                self._client.delete(f"{prefix}/absent")
            self._client.put(f"{prefix}/probe", b"ready")
            self._client.delete(f"{prefix}/probe")

    def _get_cache_path(self, prefix: str, name: str) -> Path:
        return self._cache_directory / quote(f"{prefix}/{name}", safe="")

    def _add_to_cache(self, staged_path: Path, cache_path: Path) -> None:
        """Move a file into the cache, and evict the least recently used files over the limit."""
        os.utime(staged_path)
        staged_path.replace(cache_path)
        remaining_bytes = self._max_cache_bytes
        with contextlib.suppress(FileNotFoundError):  # Another process is evicting too.
            stats = {
                path: path.stat() for path in self._cache_directory.iterdir() if path.is_file()
            }
            for path, stat in sorted(stats.items(), key=lambda entry: -entry[1].st_atime):
                remaining_bytes -= stat.st_size
                if remaining_bytes < 0 and stat.st_atime < time.time() - _EVICTION_GRACE_SECONDS:
                    path.unlink()
