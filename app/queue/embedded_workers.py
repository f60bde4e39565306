"""The lifecycle of the workers that run inside the server when no broker is configured."""

import os
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

import filelock
lazy from rich.console import Console

from app.container import ServiceContainer
from app.problems import StartupError
from app.queue.publisher import MINING_QUEUE, OVERFLOW_QUEUE, QUEUES
from app.repositories import tasks, workers
from app.settings import Settings
from miner.runtime.kernel_cache import is_warm

WORKER_NAME_VARIABLE = "BASKETRIE_WORKER_NAME"  # passes a worker's name to its pool processes


class WorkerLauncher(Protocol):
    """Starts a worker and returns the function that stops it.

    `app` cannot import `worker`, so the entry point passes the implementation down.
    """

    def __call__(self, queue: str, worker_name: str, concurrency: int) -> Callable[[], object]: ...


def compile_kernels() -> None:
    """Fill the kernel cache in a subprocess, so that no server or pool parent imports Numba."""
    if is_warm():
        return
    console = Console(stderr=True, highlight=False, soft_wrap=True)
    start_time = time.monotonic()
    console.print("Compiling the mining engine. This happens once and takes under a minute.")
    with console.status("Compiling…"):
        # -P keeps a directory named `miner` in the working directory from shadowing the package.
        if subprocess.run([sys.executable, "-P", "-m", "miner.warmup"], check=False).returncode:
            raise StartupError("The mining engine did not compile; see the error above.")
    console.print(f"Compiled in {time.monotonic() - start_time:.0f} s.")


@contextmanager
def lock_data_directory(settings: Settings) -> Iterator[None]:
    directory = settings.ensure_directory()
    try:
        lock = filelock.FileLock(directory / "server.lock", blocking=False).acquire()
    except filelock.Timeout:
        raise StartupError(
            f"Another server is using {directory}. Stop it, or set BASKETRIE_DATA_DIR."
        ) from None
    with lock:
        yield


@contextmanager
def run_embedded_workers(
    container: ServiceContainer, launch_worker: WorkerLauncher
) -> Iterator[str]:
    """Run a worker for each queue, and yield the name that they share.

    The caller must hold `lock_data_directory`, which proves that earlier workers of the same data
    directory are dead.
    """
    settings = container.settings
    location = f"{socket.gethostname()}:{settings.data_dir}"
    name_prefix = f"embedded-{uuid.uuid5(uuid.NAMESPACE_URL, location).hex[:12]}"
    worker_name = f"{name_prefix}-{os.getpid()}-{uuid.uuid4().hex[:6]}"
    os.environ[WORKER_NAME_VARIABLE] = worker_name
    with container.database.begin_locked_transaction() as connection:
        tasks.recover_worker_tasks(connection, name_prefix)
        workers.delete_workers(connection, name_prefix)
    if settings.storage_url is None:
        container.store.sweep_staging(min_age_seconds=0)

    stop_functions = []
    for queue in (*QUEUES, OVERFLOW_QUEUE):
        concurrency = settings.worker_concurrency if queue == MINING_QUEUE else 1
        stop_functions.append(launch_worker(queue, worker_name, concurrency))
    try:
        yield worker_name
    finally:
        with container.database.begin_locked_transaction() as connection:
            workers.drain_worker(connection, worker_name)
        for stop_worker in stop_functions:
            stop_worker()
