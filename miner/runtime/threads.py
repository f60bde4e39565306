"""Runs work in parallel on the calling thread and on shared helper threads."""

import contextlib
import ctypes
import functools
import itertools
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

_get_current_cpu = ctypes.PyDLL(None).sched_getcpu if sys.platform == "linux" else None


@functools.cache
def _get_helper_executor() -> ThreadPoolExecutor:
    """Return the executor that all runs share: starting a thread takes 10% of a small run.

    It is unbounded, so that no run waits for a thread.
    """
    return ThreadPoolExecutor(sys.maxsize, thread_name_prefix="miner")


os.register_at_fork(after_in_child=_get_helper_executor.cache_clear)


class ThreadPool:
    def __init__(self, size: int) -> None:
        self.size = size
        self._cpu_by_thread: dict[int, int] = {}  # filled only during `run_on_threads`

    def run_on_threads(self, work: Callable[[], object], thread_count: int) -> None:
        """Run `work` on the calling thread and on helpers, and wait for all of them."""
        if min(thread_count, self.size) <= 1:
            work()
            return

        allowed_cpus = os.sched_getaffinity(0) if _get_current_cpu else None

        def run_helper() -> None:
            if allowed_cpus:  # A reused thread still has the affinity of its previous run.
                with contextlib.suppress(OSError):
                    os.sched_setaffinity(0, allowed_cpus)
            self.migrate_to_idle_cpu()
            work()

        self._cpu_by_thread = (
            {threading.get_ident(): _get_current_cpu()} if _get_current_cpu else {}
        )
        futures = [
            _get_helper_executor().submit(run_helper)
            for _ in range(min(thread_count, self.size) - 1)
        ]
        try:
            work()
        finally:
            wait(futures)
            self._cpu_by_thread = {}
        for future in futures:
            future.result()

    def migrate_to_idle_cpu(self) -> None:
        """Move this thread off a CPU that another thread of the pool uses, without pinning it.

        Under a hypervisor, Linux can keep two busy threads on one CPU for longer than a run takes,
        while another CPU is idle.
        """
        if not (self._cpu_by_thread and _get_current_cpu):
            return
        current_thread = threading.get_ident()
        occupied_cpus = {
            cpu for thread, cpu in self._cpu_by_thread.copy().items() if thread != current_thread
        }
        if _get_current_cpu() in occupied_cpus:
            allowed_cpus = os.sched_getaffinity(0)
            idle_cpus = allowed_cpus - occupied_cpus
            if idle_cpus:
                with contextlib.suppress(OSError):
                    os.sched_setaffinity(0, idle_cpus)
                    os.sched_setaffinity(0, allowed_cpus)
        self._cpu_by_thread[current_thread] = _get_current_cpu()

    def run_indexed(
        self, work: Callable[[int], object], index_count: int, max_threads: int | None = None
    ) -> None:
        """Call `work(0)` to `work(index_count - 1)` in parallel, started in that order."""
        indices = itertools.count()
        failures: list[BaseException] = []

        def run_pending_indices() -> None:
            try:
                while not failures and (index := next(indices)) < index_count:
                    self.migrate_to_idle_cpu()
                    work(index)
            except BaseException as error:
                failures.append(error)
                raise

        self.run_on_threads(run_pending_indices, min(index_count, max_threads or index_count))


SERIAL_POOL = ThreadPool(1)
