"""What a handler works with: its task, its lease, the services, and its monitored input files."""

from pathlib import Path

from app.container import ServiceContainer
from app.repositories import quotas
from app.storage.file_monitor import FileMonitor
from miner.runtime.cgroup_limits import get_usable_cpu_count
from miner.runtime.execution_context import ExecutionContext
from worker.lease import Lease, StateChange


class InputsChangedError(Exception):
    """An input file was modified while it was mapped, so the task must be retried."""


class TaskContext:
    def __init__(self, container: ServiceContainer, lease: Lease) -> None:
        self.lease = lease
        self.task = lease.task
        self.settings = container.settings
        self.database = container.database
        self.store = container.store
        self.queue = container.queue
        self._input_monitors: list[FileMonitor] = []

    @property
    def job_id(self) -> str:
        """The job of a `mine` or `assemble` task."""
        assert self.task.job_id is not None
        return self.task.job_id

    @property
    def request_id(self) -> str:
        """The worker request of an `answer` or `repair` task."""
        assert self.task.request_id is not None
        return self.task.request_id

    def create_execution_context(self) -> ExecutionContext:
        default_threads = max(get_usable_cpu_count() // self.settings.worker_concurrency, 1)
        return ExecutionContext(
            threads=self.settings.worker_threads or default_threads,
            max_results=self.settings.max_results,
            memory_bytes=self.lease.limits.memory_bytes,
            on_progress=self.lease.set_progress,
            stop=self.lease.stop_event,
            sort_ties=True,
        )

    def check_storage_quota(self, added_bytes: int) -> None:
        quotas.check_storage_quota(
            self.database, self.task.owner, added_bytes, self.settings.max_owner_bytes
        )

    def fetch_input_file(self, prefix: str, name: str) -> Path:
        """Return the path of a verified array file, and monitor it until the task completes."""
        path = self.store.get_verified_path(prefix, name)
        self._input_monitors.append(FileMonitor(path))
        return path

    def clear_inputs(self) -> None:
        self._input_monitors = []

    def complete_task(self, store_outcome: StateChange) -> None:
        """Store the task's outcome, unless an input file has changed since it was verified."""
        if any(monitor.has_changed for monitor in self._input_monitors):
            raise InputsChangedError
        self.lease.complete_task(store_outcome)
