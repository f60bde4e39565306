"""Detects writes to a memory-mapped file, which invalidate its earlier verification."""

import os
import weakref
from pathlib import Path


class FileMonitor:
    """Tracks the inode and not the path, where a valid file may have replaced this one."""

    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self._initial_signature = self._read_signature()

    def _read_signature(self) -> tuple[int, int]:
        stat = os.fstat(self._descriptor)
        return stat.st_size, stat.st_mtime_ns

    @property
    def has_changed(self) -> bool:
        return self._read_signature() != self._initial_signature

    @property
    def is_deleted(self) -> bool:
        return not os.fstat(self._descriptor).st_nlink
