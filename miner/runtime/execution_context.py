"""Tracks one run's threads, memory reservations, phase timings, progress and cancellation."""

import functools
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field

import psutil

from miner.errors import InvalidParametersError, OutOfMemoryError, StoppedError
from miner.parameters import MAX_RESULTS
from miner.runtime.cgroup_limits import get_usable_cpu_count, get_usable_memory_bytes
from miner.runtime.threads import ThreadPool

_REPORT_INTERVAL_SECONDS = 0.05
_get_process = functools.cache(psutil.Process)


def get_resident_bytes() -> int:
    return int(_get_process(os.getpid()).memory_info().rss)


@dataclass(kw_only=True)
class ExecutionContext:
    """The limits and state of one run. Its init fields are keyword arguments of `mine`."""

    threads: int | None = None  # default: the number of CPUs that this process may use
    max_results: int | None = MAX_RESULTS
    memory_bytes: int | None = None  # for the engine's arrays; at most the machine's or container's
    on_progress: Callable[[float], object] | None = None  # called with 0 to 1, from any thread
    stop: threading.Event | None = None  # once it is set, the run raises `StoppedError`
    sort_ties: bool = False  # sort ties alphabetically in large results too

    seconds: dict[str, float] = field(init=False, default_factory=dict)
    peak_memory_bytes: int = field(init=False, default=0)

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads < 1:
            raise InvalidParametersError(f"threads: must be at least 1; got {self.threads}")
        self.pool = ThreadPool(self.threads or get_usable_cpu_count())
        self.memory_limit_bytes: int = min(
            self.memory_bytes or sys.maxsize, get_usable_memory_bytes()
        )
        self.reserved_bytes = 0
        self._lock = threading.Lock()
        self._progress_range = (0.0, 1.0)
        self._progress = 0.0
        self._last_report_time = time.monotonic()

    def reserve(self, byte_count: int, purpose: str) -> None:
        """Reserve memory before it is allocated. `purpose` names it in an `OutOfMemoryError`."""
        with self._lock:
            if self.reserved_bytes + byte_count > self.memory_limit_bytes:
                limit_mib = self.memory_limit_bytes / 2**20
                raise OutOfMemoryError(
                    f"The run needs more than its {limit_mib:,.0f} MiB of memory for "
                    f"{purpose}. Raise the threshold, set max_size, or allow more memory."
                )
            self.reserved_bytes += byte_count

    def release(self, byte_count: int) -> None:
        with self._lock:
            self.reserved_bytes -= byte_count

    @contextmanager
    def reserve_temporarily(self, byte_count: int, purpose: str) -> Iterator[None]:
        self.reserve(byte_count, purpose)
        try:
            yield
        finally:
            self.release(byte_count)

    @contextmanager
    def track_temporary_memory(self) -> Iterator[None]:
        """Release on exit all memory that was reserved inside the block."""
        initial_bytes = self.reserved_bytes
        try:
            yield
        finally:
            self.release(self.reserved_bytes - initial_bytes)

    @contextmanager
    def time_phase(self, name: str) -> Iterator[None]:
        """Add the duration of the block to `seconds[name]`."""
        self.raise_if_stopped()
        start_time = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - start_time

    @contextmanager
    def scale_progress(self, start: float, end: float) -> Iterator[None]:
        """Map progress from 0 to 1 inside the block to `start` to `end` of the enclosing range."""
        outer_range = self._progress_range
        origin, width = outer_range
        self._progress_range = (origin + start * width, (end - start) * width)
        try:
            yield
        finally:
            self._progress_range = outer_range

    def split_progress(self, step_count: int) -> Iterator[AbstractContextManager[None]]:
        """Return `step_count` context managers for consecutive, equal ranges of progress."""
        return (
            self.scale_progress(index / step_count, (index + 1) / step_count)
            for index in range(step_count)
        )

    def run_in_slices(
        self, row_count: int, stride: int, process_slice: Callable[[slice], object]
    ) -> None:
        """Process `row_count` rows in parallel slices, checking for a stop before each slice."""

        def run_slice(index: int) -> None:
            self.raise_if_stopped()
            process_slice(slice(index * stride, min((index + 1) * stride, row_count)))

        self.pool.run_indexed(run_slice, -(-row_count // stride))

    def raise_if_stopped(self) -> None:
        if self.stop is not None and self.stop.is_set():
            raise StoppedError("The run was stopped.")

    def report_progress(self, fraction: float) -> None:
        """Report progress, which never decreases, and raise `StoppedError` if `stop` is set."""
        self.raise_if_stopped()
        if time.monotonic() - self._last_report_time < _REPORT_INTERVAL_SECONDS:
            return
        origin, width = self._progress_range
        self._publish_progress(origin + min(fraction, 1.0) * width)

    def report_completion(self) -> None:
        origin, width = self._progress_range
        self._publish_progress(origin + width)

    def _publish_progress(self, progress: float) -> None:
        with self._lock:
            self._last_report_time = time.monotonic()
            self._progress = max(self._progress, progress)
            self.peak_memory_bytes = max(self.peak_memory_bytes, get_resident_bytes())
            if self.on_progress:
                self.on_progress(self._progress)
