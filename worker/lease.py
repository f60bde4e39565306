"""The lease on a running task. One thread renews it, and another enforces the task's limits."""

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable
from contextvars import copy_context
from functools import partial
from typing import Self

import sqlalchemy as sa

from app.db.database import UNAVAILABLE_ERRORS, Database
from app.problems import ProblemError
from app.repositories import tasks
from app.repositories.records import TaskRecord
from app.repositories.tasks import LeaseLostError
from app.settings import Settings
from miner.errors import OutOfMemoryError
from worker.resource_limits import ResourceLimits

type StateChange = Callable[[sa.Connection], object]

_POLL_INTERVAL_SECONDS = 0.05
_MIN_RENEWALS_PER_LEASE = 4
# The time allowed for recording a failure, before a process over its memory limit is killed.
_RECORD_TIMEOUT_SECONDS = 1

log = logging.getLogger(__name__)


def _start_thread(target: Callable[[], object]) -> threading.Thread:
    """Start a daemon thread that inherits the log context."""
    thread = threading.Thread(target=copy_context().run, args=(target,), daemon=True)
    thread.start()
    return thread


class Lease:
    def __init__(
        self, database: Database, settings: Settings, task: TaskRecord, *, in_overflow_slot: bool
    ) -> None:
        self.task = task
        self.limits = ResourceLimits(settings, task.kind)
        self.stop_event = threading.Event()  # set once the task's outcome would be discarded
        self._database = database
        self._settings = settings
        self._in_overflow_slot = in_overflow_slot
        self._progress = 0.0
        self._finished = threading.Event()

    def __enter__(self) -> Self:
        # Separate threads, so that an unresponsive database cannot delay enforcing a limit.
        self._threads = [
            _start_thread(self._renew_periodically),
            _start_thread(self._enforce_limits),
        ]
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        for thread in self._threads:
            thread.join()

    def set_progress(self, fraction: float) -> None:
        """Set the progress that the next renewal reports."""
        self._progress = fraction

    def raise_if_lost(self) -> None:
        if self.stop_event.is_set():
            raise LeaseLostError

    def commit_change(self, change: StateChange) -> None:
        """Apply `change` under the state lock, retrying for `lease_seconds` during an outage."""
        deadline = time.monotonic() + self._settings.lease_seconds
        while True:
            try:
                with self._database.begin_locked_transaction() as connection:
                    change(connection)
                return
            except UNAVAILABLE_ERRORS:
                if time.monotonic() > deadline:
                    raise
                time.sleep(self._settings.lease_renewal_seconds)

    def complete_task(self, store_outcome: StateChange) -> None:
        """Delete the task and store its outcome, in one fenced transaction."""

        def complete_and_store(connection: sa.Connection) -> None:
            tasks.complete_task(connection, self.task)
            store_outcome(connection)

        self.commit_change(complete_and_store)

    def fail_task(self, problem: ProblemError) -> None:
        is_out_of_memory = problem.body["code"] == OutOfMemoryError.code
        if self._in_overflow_slot and is_out_of_memory and self.limits.is_memory_constrained:
            # Long tasks use part of the container's memory now, so wait for a regular slot.
            self._preempt_task(len(self._settings.time_slice_seconds))
        else:
            self.commit_change(partial(tasks.fail_task, task=self.task, problem=problem))

    def retry_task(self, code: str, cause: str) -> None:
        delay_seconds = self._settings.task_retry_delay_seconds
        self.commit_change(
            lambda connection: tasks.retry_task(
                connection, self.task, code, cause, delay_seconds=delay_seconds
            )
        )

    def _preempt_task(self, preemption_count: int) -> None:
        self.commit_change(
            partial(tasks.preempt_task, task=self.task, preemption_count=preemption_count)
        )

    def _renew_periodically(self) -> None:
        interval_seconds = min(
            self._settings.lease_renewal_seconds,
            self._settings.lease_seconds / _MIN_RENEWALS_PER_LEASE,
        )
        while not self._finished.wait(interval_seconds):
            try:
                with (
                    contextlib.suppress(*UNAVAILABLE_ERRORS),
                    self._database.begin_locked_transaction(durable=False) as connection,
                ):
                    tasks.renew_lease(connection, self.task, self._progress)
            except LeaseLostError:
                self.stop_event.set()
                return

    def _is_time_slice_exhausted(self) -> bool:
        if not self._in_overflow_slot:
            return False
        time_slice_seconds = self._settings.time_slice_seconds[self.task.preemption_count]
        return self.limits.get_elapsed_seconds() > time_slice_seconds

    def _enforce_limits(self) -> None:
        while not self._finished.wait(_POLL_INTERVAL_SECONDS):
            violation = self.limits.find_violation()
            if violation or self._is_time_slice_exhausted() or self.stop_event.is_set():
                self._abort_task(violation)
                return

    def _abort_task(self, violation: ProblemError | None) -> None:
        """Stop the task and record why. Kill the process if the task does not stop."""
        is_lease_lost = self.stop_event.is_set()

        def record_outcome() -> None:
            if is_lease_lost:
                return
            with contextlib.suppress(LeaseLostError, *UNAVAILABLE_ERRORS):
                if violation:
                    self.fail_task(violation)
                else:
                    self._preempt_task(self.task.preemption_count + 1)

        self.stop_event.set()
        deadline = time.monotonic() + self._settings.task_stop_timeout_seconds
        recorder = _start_thread(record_outcome)
        recorder.join(_RECORD_TIMEOUT_SECONDS)
        while not self._finished.wait(_POLL_INTERVAL_SECONDS):
            # A native library call cannot be interrupted. The pool replaces the process.
            if self.limits.is_memory_exceeded() or time.monotonic() > deadline:
                log.warning("killing a task process that did not stop")
                os._exit(1)
        recorder.join()
