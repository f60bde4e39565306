"""A task's time and memory limits, and the errors for exceeding them."""

import contextlib
import time
from collections.abc import Iterator

import psutil

from app.problems import ProblemError
from app.repositories.records import TaskKind
from app.settings import Settings
from miner.runtime.cgroup_limits import get_usable_memory_bytes

_REMEDIES: dict[TaskKind, str] = {
    "read": "Split the file, or remove columns that are not needed",
    "repair": "It was rebuilding a corrupt result file from SQL. Run the job again",
    "answer": "Request fewer items or a smaller selection",
}
_JOB_REMEDY = "Raise the threshold, set max_size, use the target closed or maximal"


def _measure_private_bytes() -> int:
    """Return the resident memory without mapped files, whose pages the kernel can evict."""
    memory = psutil.Process().memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))


class ResourceLimits:
    def __init__(self, settings: Settings, task_kind: TaskKind) -> None:
        self.memory_bytes = min(int(settings.job_memory_bytes), get_usable_memory_bytes())
        self.is_memory_constrained = self.memory_bytes < settings.job_memory_bytes
        self._settings = settings
        self._remedy = _REMEDIES.get(task_kind, _JOB_REMEDY)
        self._baseline_bytes = _measure_private_bytes()
        self._start_time = time.monotonic()
        self._request_start_time: float | None = None

    def get_elapsed_seconds(self) -> float:
        return time.monotonic() - self._start_time

    @contextlib.contextmanager
    def apply_request_timeout(self) -> Iterator[None]:
        """Apply the short timeout of a query. Fetch and repair the dataset outside this block."""
        self._request_start_time = time.monotonic()
        try:
            yield
        finally:
            self._request_start_time = None

    def is_memory_exceeded(self) -> bool:
        return _measure_private_bytes() - self._baseline_bytes > self.memory_bytes

    def find_violation(self) -> ProblemError | None:
        """Return an error for the first exceeded limit, or None."""
        if self.is_memory_exceeded():
            return self.make_memory_error()
        job_timeout = self._settings.job_timeout_seconds
        if self.get_elapsed_seconds() > job_timeout:
            return self._make_timeout_error("BASKETRIE_JOB_TIMEOUT_SECONDS", job_timeout)
        request_timeout = self._settings.question_timeout_seconds
        start_time = self._request_start_time  # read once, because the task's thread resets it
        if start_time is not None and time.monotonic() - start_time > request_timeout:
            return self._make_timeout_error("BASKETRIE_QUESTION_TIMEOUT_SECONDS", request_timeout)
        return None

    def make_memory_error(self) -> ProblemError:
        limit_name = "BASKETRIE_JOB_MEMORY_BYTES"
        if self.is_memory_constrained:
            limit_name = "the worker's memory limit"
        detail = (
            f"The task needed more than {self.memory_bytes / 2**20:,.0f} MiB of memory. "
            f"{self._remedy}, or raise {limit_name}."
        )
        return ProblemError(422, "out_of_memory", detail)

    def _make_timeout_error(self, setting_name: str, timeout_seconds: float) -> ProblemError:
        detail = (
            f"The task exceeded its timeout of {timeout_seconds:g} seconds. "
            f"{self._remedy}, or raise {setting_name}."
        )
        return ProblemError(422, "timed_out", detail)
