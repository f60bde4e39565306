"""The file store in a local or shared directory."""

import contextlib
import os
import shutil
from pathlib import Path
from typing import override

from app.storage.base import Store


def fsync_path(path: Path) -> None:
    """Flush a file or a directory to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class LocalStore(Store):
    def __init__(self, root: Path) -> None:
        super().__init__(root / "staging")
        self._root = root

    @override
    def put_file(self, prefix: str, name: str, staged_path: Path) -> None:
        target_path = self.get_local_path(prefix, name)
        target_path.parent.mkdir(parents=True, exist_ok=True)
        fsync_path(staged_path)
        staged_path.replace(target_path)
        fsync_path(target_path.parent)

    @override
    def get_local_path(self, prefix: str, name: str) -> Path:
        return self._root / prefix / name

    @override
    def has_files(self, prefix: str) -> bool:
        return any(path.is_file() for path in (self._root / prefix).rglob("*"))

    @override
    def delete_prefix(self, prefix: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(self._root / prefix)

    @override
    def _prepare_staging(self, prefix: str) -> Path:
        directory = self._root / prefix
        directory.mkdir(parents=True, exist_ok=True)
        return directory
