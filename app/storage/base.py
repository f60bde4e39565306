"""The interface of a file store, and the staging and verification that all stores share."""

import contextlib
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path

from miner.errors import CorruptFileError
lazy from miner.data.serialization.array_file import is_valid_array_file  # It imports Polars.

type FileValidator = Callable[[Path], bool]

_STAGING_TTL_SECONDS = 24 * 3600


class Store(ABC):
    """Files by prefix and name, each written atomically. Every failure is an `OSError`."""

    def __init__(self, staging_directory: Path) -> None:
        self._staging_directory = staging_directory
        staging_directory.mkdir(parents=True, exist_ok=True)

    @abstractmethod
    def put_file(self, prefix: str, name: str, staged_path: Path) -> None:
        """Move a file from `create_staging_file` into the store."""

    @abstractmethod
    def get_local_path(self, prefix: str, name: str) -> Path:
        """Return the file's path on this host. Open it at once, because a cache may evict it."""

    @abstractmethod
    def has_files(self, prefix: str) -> bool: ...

    @abstractmethod
    def delete_prefix(self, prefix: str) -> None: ...

    def evict_cached_file(self, prefix: str, name: str) -> bool:
        """Drop the cached copy of a file. Return False if this store has no cache."""
        return False

    def check_health(self) -> None:
        """Raise `OSError` unless the store is writable."""
        with self.create_staging_file() as path:
            path.write_bytes(b"ready")

    @contextlib.contextmanager
    def create_staging_file(self, prefix: str | None = None) -> Iterator[Path]:
        """Yield a temporary local path to write before `put_file`.

        A local store puts it under `prefix`, so that a partial file left by a killed process is
        deleted with that prefix.
        """
        directory = self._staging_directory if prefix is None else self._prepare_staging(prefix)
        path = directory / uuid.uuid4().hex
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    def _prepare_staging(self, prefix: str) -> Path:
        """Return the directory in which to stage the files of `prefix`."""
        return self._staging_directory

    def sweep_staging(self, min_age_seconds: float = _STAGING_TTL_SECONDS) -> None:
        """Delete the staging files that killed processes left."""
        for path in self._staging_directory.iterdir():
            with contextlib.suppress(FileNotFoundError):
                if path.stat().st_mtime <= time.time() - min_age_seconds:
                    path.unlink()

    def get_verified_path(
        self, prefix: str, name: str, is_valid: FileValidator | None = None
    ) -> Path:
        """Return the local path of a file that passes `is_valid`, or raise `CorruptFileError`.

        The default validator is that of array files. An invalid cached copy is downloaded again.
        """
        is_valid = is_valid or is_valid_array_file
        try:
            path = self.get_local_path(prefix, name)
            if is_valid(path):
                return path
            if self.evict_cached_file(prefix, name):
                path = self.get_local_path(prefix, name)
                if is_valid(path):
                    return path
        except FileNotFoundError:
            self.check_health()  # If the entire store is missing, that is an outage.
            raise CorruptFileError(f"The stored file {prefix}/{name} is missing.") from None
        raise CorruptFileError(f"The stored file {prefix}/{name} is damaged.")
