"""`basketrie worker`: one Celery worker for each queue, so that jobs never delay uploads."""

import os
import signal
import socket
import subprocess
import sys
import time

from celery.platforms import set_pdeathsig

from app.cli.admin import prepare_database
from app.db.database import Database
from app.problems import StartupError
from app.queue.broker_config import build_broker_config, clear_celery_environment
from app.queue.embedded_workers import compile_kernels
from app.queue.publisher import MINING_QUEUE, QUEUES
from app.repositories.workers import fetch_live_workers
from app.settings import Settings


def check_workers() -> None:
    """Raise unless every queue has a live worker on this host."""
    settings = Settings()
    workers = fetch_live_workers(Database(settings), settings.worker_heartbeat_seconds)
    name_prefix = f"{socket.gethostname()}-"
    if {worker.queue for worker in workers if worker.name.startswith(name_prefix)} != set(QUEUES):
        raise StartupError("No worker on this host has sent a recent heartbeat.")


def run_workers(concurrency: int | None) -> None:
    settings = Settings()
    if settings.is_embedded:
        raise StartupError(
            "Set BASKETRIE_BROKER_URL to a Redis URL. Without it, basketrie serve has its own "
            "worker."
        )
    build_broker_config(settings.broker_url or "")
    prepare_database(settings, Database(settings))
    clear_celery_environment()
    compile_kernels()

    def start_worker(queue: str) -> subprocess.Popen[bytes]:
        process_count = (concurrency or settings.worker_concurrency) if queue == MINING_QUEUE else 1
        options = [
            "-Q",
            queue,
            "-c",
            str(process_count),
            "-n",
            f"{queue}-{os.getpid()}@%h",
            "--without-mingle",
            "--without-gossip",
            "--without-heartbeat",
        ]
        command = [
            sys.executable,
            "-P",
            "-m",
            "celery",
            "--quiet",
            "-A",
            "basketrie.worker",
            "worker",
            *options,
        ]
        return subprocess.Popen(command, preexec_fn=lambda: set_pdeathsig("SIGKILL"))

    children = [start_worker(queue) for queue in QUEUES]
    received_signals: list[int] = []
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(
            signal_number, lambda signal_number, _: received_signals.append(signal_number)
        )
    print("The worker is running. Press Ctrl-C to stop.", flush=True)
    while not received_signals and all(child.poll() is None for child in children):
        time.sleep(0.05)
    for child in children:
        child.terminate()
    for child in children:
        child.wait()
    if not received_signals:
        raise StartupError("A Celery worker exited unexpectedly; see its log above.")
