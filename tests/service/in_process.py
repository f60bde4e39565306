"""A stack that runs the real application, sweeper and task handlers on threads of the test process.

Only Celery and the process pool are replaced. HTTP still goes through uvicorn on loopback, because
tests stream responses and send concurrent requests.
"""

import contextlib
import logging
import os
import threading
from unittest import mock

import uvicorn

from app.application import create_app
from app.container import ServiceContainer
from app.db.migrate import migrate_database
from app.log_config import LogFormatter
from app.maintenance.sweeper import Sweeper
from app.queue.publisher import QUEUES, QueuePublisher
from app.repositories import owners, workers
from app.settings import Settings
from miner.warmup import warm_up
from tests.service.hooks.sitecustomize import install_write_gate
from tests.service.write_gate import get_gate_path
from tests.stack import Stack, wait_until
from worker.task_runner import drain_queue

WORKER_NAME = "in-process"
LOGGER_NAMES = ("app", "worker")


class EventPublisher(QueuePublisher):
    """Wakes worker threads through events instead of a broker."""

    def __init__(self, settings):
        super().__init__(settings)
        self.wake_events = {queue: threading.Event() for queue in QUEUES}

    def wake_workers(self, queue, *_, **__):
        self.wake_events[queue].set()
        return True

    def count_pending_messages(self, queue):
        return int(self.wake_events[queue].is_set())


class InProcessStack(Stack):
    """Like an embedded stack, with one worker thread for each queue and no overflow slot."""

    def __init__(self, directory, **settings):
        # A task that exceeds this timeout ends its process, which here is the test run.
        super().__init__(directory, task_stop_timeout_seconds=3600, **settings)
        self._cleanup = contextlib.ExitStack()
        self._stop_event = threading.Event()

    def start_server(self):
        warm_up()  # Otherwise the first task would spend its timeout on loading kernels.
        with mock.patch.dict(os.environ, self.environment, clear=True):
            settings = Settings()
        self._start_logging()
        self._container = ServiceContainer(settings)
        self._container.queue = EventPublisher(settings)
        self._cleanup.callback(self._container.database.engine.dispose)
        migrate_database(self._container.database)
        install_write_gate(self._container.database, get_gate_path(self))
        self._start_sweeper()
        self._start_workers()
        self._start_http_server(settings)

    def create_key(self, owner):
        with self._container.database.begin_locked_transaction() as connection:
            _, key = owners.create_key(connection, owner)
        return key

    def close(self):
        super().close()
        self._cleanup.close()

    def _start_thread(self, function, *arguments):
        thread = threading.Thread(target=function, args=arguments, daemon=True)
        thread.start()
        self._cleanup.callback(thread.join)

    def _start_logging(self):
        """Loggers are global, so the file also gets the records of any other in-process stack."""
        handler = logging.FileHandler(self.directory / "server.log")
        handler.setFormatter(LogFormatter(as_json=True))
        self._cleanup.callback(handler.close)
        for logger in map(logging.getLogger, LOGGER_NAMES):
            logger.setLevel(logging.INFO)
            logger.addHandler(handler)
            self._cleanup.callback(logger.removeHandler, handler)

    def _start_sweeper(self):
        sweeper = Sweeper(self._container)
        earlier_threads = set(threading.enumerate())
        sweeper.start()
        # They must end before the engine is disposed, or they would open new connections.
        for thread in set(threading.enumerate()) - earlier_threads:
            self._cleanup.callback(thread.join, 10)
        self._cleanup.callback(sweeper.stop)

    def _start_workers(self):
        for queue in QUEUES:
            self._record_heartbeat(queue)
            self._start_thread(self._run_worker, queue)
        self._cleanup.callback(self._stop_workers)

    def _record_heartbeat(self, queue):
        with self._container.database.begin_locked_transaction() as connection:
            workers.record_worker_heartbeat(connection, WORKER_NAME, queue)

    def _run_worker(self, queue):
        wake_event = self._container.queue.wake_events[queue]
        while not self._stop_event.is_set():
            if wake_event.wait(timeout=1):
                wake_event.clear()
                drain_queue(self._container, queue, WORKER_NAME)
            else:
                self._record_heartbeat(queue)

    def _stop_workers(self):
        self._stop_event.set()
        with self._container.database.begin_locked_transaction() as connection:
            workers.drain_worker(connection, WORKER_NAME)
        for queue in QUEUES:
            self._container.queue.wake_workers(queue)

    def _start_http_server(self, settings):
        config = uvicorn.Config(
            create_app(self._container, needs_keys=False),
            host="127.0.0.1",
            port=self.port,
            log_config=None,
            access_log=False,
            lifespan="off",
            timeout_keep_alive=settings.keep_alive_seconds,
            timeout_graceful_shutdown=1,
        )
        server = uvicorn.Server(config)
        self._start_thread(server.run)
        self._cleanup.callback(setattr, server, "should_exit", True)
        wait_until(lambda: server.started)
