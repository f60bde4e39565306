"""Gives short SQLite writes priority over the transactions of a bulk load.

SQLite does not queue writers. They sleep and retry, and would nearly always find the load's next
transaction running. So a pending writer holds a shared `flock`, which the load waits for.
"""

import contextlib
import fcntl
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

# The wait is bounded, because a writer may be suspended, or new writers may keep arriving.
_MAX_POLLS = 75
_POLL_INTERVAL_SECONDS = 0.002


def _open_lock_file(database_path: str) -> BinaryIO:
    return Path(f"{database_path}-writers").open("ab", buffering=0)


def _try_lock(file: BinaryIO, mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextlib.contextmanager
def register_pending_writer(database_path: str) -> Iterator[None]:
    with _open_lock_file(database_path) as file:
        _try_lock(file, fcntl.LOCK_SH)
        yield


def wait_for_pending_writers(database_path: str) -> None:
    with _open_lock_file(database_path) as file:
        for _ in range(_MAX_POLLS):
            if _try_lock(file, fcntl.LOCK_EX):
                return
            time.sleep(_POLL_INTERVAL_SECONDS)
