"""The process pool of an embedded worker.

Each process has its own pipe. Celery's pool shares a lock among its processes, which a killed
process never releases.
"""

import contextlib
import multiprocessing
import os
import queue
import threading
import time
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from celery.concurrency.base import BasePool
from celery.concurrency.prefork import process_initializer

from miner.runtime.execution_context import get_resident_bytes

MAX_PROCESS_RESIDENT_BYTES = 1 << 30  # Above this, a process is replaced after its task.
_POLL_INTERVAL_SECONDS = 0.2  # between two liveness checks of an idle process


def _run_tasks(pipe: Connection, *initializer_arguments: Any) -> None:
    process_initializer(*initializer_arguments)
    with contextlib.suppress(EOFError, ConnectionError):
        while get_resident_bytes() < MAX_PROCESS_RESIDENT_BYTES:
            pipe.send("ready")
            target, arguments = pipe.recv()
            target(*arguments)


class EmbeddedPool(BasePool):
    """Acknowledges each message at once and drops any surplus: a message only wakes a worker."""

    starts_eagerly = True

    def on_start(self) -> None:
        self._calls: queue.Queue[Any] = queue.Queue(self.limit)
        self._processes: set[BaseProcess] = set()
        self._processes_lock = threading.Lock()
        self._start_requested = threading.Event()
        self._is_closed = False
        if self.starts_eagerly:
            self._start_requested.set()
        for _ in range(self.limit):
            threading.Thread(target=self._supervise_slot, daemon=True).start()

    def on_apply(self, target: Any, args: Any, kwargs: Any, **callbacks: Any) -> None:
        with contextlib.suppress(queue.Full):
            self._calls.put_nowait((target, args))
        self._start_requested.set()
        callbacks["accept_callback"](os.getpid(), time.monotonic())
        callbacks["callback"]((False, None, 0))  # Celery's (failed, return value, runtime)

    def on_terminate(self) -> None:
        with self._processes_lock:
            self._is_closed = True
            for process in self._processes:
                process.kill()

    on_stop = on_terminate

    def _supervise_slot(self) -> None:
        """Keep one process running until the pool is closed."""
        context = multiprocessing.get_context("spawn")
        while self._start_requested.wait() and not self._is_closed:
            # A start that fails for lack of memory may succeed later.
            with contextlib.suppress(OSError):
                parent_pipe, child_pipe = context.Pipe()
                arguments = (child_pipe, *self.options["initargs"])
                process = context.Process(target=_run_tasks, args=arguments, daemon=True)
                with self._processes_lock:
                    if self._is_closed:
                        return
                    process.start()
                    self._processes.add(process)
                child_pipe.close()
                self._dispatch_calls(process, parent_pipe)
            time.sleep(_POLL_INTERVAL_SECONDS)

    def _dispatch_calls(self, process: BaseProcess, pipe: Any) -> None:
        """Send a call each time the process is ready, and reap it when it exits."""
        with pipe, contextlib.suppress(EOFError, OSError):
            while pipe.recv():
                while not pipe.poll():  # The pipe becomes readable when the process exits.
                    with contextlib.suppress(queue.Empty):
                        pipe.send(self._calls.get(timeout=_POLL_INTERVAL_SECONDS))
                        break
        with self._processes_lock:
            self._processes.remove(process)
        process.kill()
        process.join()


class OverflowPool(EmbeddedPool):
    """Starts its process on the first message, because most servers never need it."""

    starts_eagerly = False
