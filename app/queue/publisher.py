"""Publishes the messages that wake workers. Tasks are in SQL, so loss and duplicates are safe."""

import logging
import threading
from typing import Any

from celery import Celery
from kombu.exceptions import KombuError
lazy from redis import RedisError

from app.queue.broker_config import build_broker_config, clear_celery_environment
from app.settings import Settings

QUICK_QUEUE = "quick"  # uploads and worker requests
MINING_QUEUE = "mining"  # jobs
QUEUES = (QUICK_QUEUE, MINING_QUEUE)
# In embedded mode, an extra slot for short tasks of a queue that long tasks have blocked.
OVERFLOW_QUEUE = "spare"
WAKE_TASK_NAME = "basketrie.wake"
_MEMORY_BROKER_CONFIG = {
    "broker_url": "memory://localhost/",
    "broker_transport": "app.queue.memory_transport:BlockingTransport",
}
_SOCKET_TIMEOUT_SECONDS = 0.5
_PROBE_QUEUE = "basketrie.probe"  # always empty

log = logging.getLogger(__name__)


def create_celery_app(settings: Settings, **transport_options: Any) -> Celery:
    clear_celery_environment()
    app = Celery("basketrie", set_as_current=False)
    queues = (*QUEUES, OVERFLOW_QUEUE) if settings.is_embedded else QUEUES
    app.conf.update(
        build_broker_config(settings.broker_url) if settings.broker_url else _MEMORY_BROKER_CONFIG,
        broker_transport_options={} if settings.is_embedded else transport_options,
        task_ignore_result=True,
        task_queues={queue: {"exchange": queue, "routing_key": queue} for queue in queues},
        task_default_queue=MINING_QUEUE,
    )
    return app


class QueuePublisher:
    def __init__(self, settings: Settings) -> None:
        self._app = create_celery_app(
            settings,
            max_retries=0,
            socket_timeout=_SOCKET_TIMEOUT_SECONDS,
            socket_connect_timeout=_SOCKET_TIMEOUT_SECONDS,
        )
        self._broker_down = threading.Event()
        self.blocked_queues: frozenset[str] = frozenset()  # whose slots all run long tasks

    @property
    def is_down(self) -> bool:
        return self._broker_down.is_set()

    def wake_workers(self, queue: str, message_count: int = 1) -> bool:
        """Return whether the messages were sent. If the broker is down, the sweeper retries."""
        if self.is_down:
            return False
        try:
            for _ in range(message_count):
                self._send_wake_message(queue)
            if queue in self.blocked_queues:
                self._send_wake_message(OVERFLOW_QUEUE)
        except (KombuError, RedisError, OSError) as error:
            self._mark_down(error)
            return False
        return True

    def count_pending_messages(self, queue: str) -> int | None:
        """Return the number of unconsumed messages, or None if the broker accepts no writes."""
        try:
            with self._app.pool.acquire(block=True) as connection:
                # Purging is a write, so it fails on a primary that has become a read-only replica.
                # The pool then replaces the connection, and so reaches the new primary.
                connection.default_channel.queue_purge(_PROBE_QUEUE)
                message_count: int = connection.default_channel.queue_declare(queue).message_count
        except (KombuError, RedisError, OSError) as error:
            self._mark_down(error)
            return None
        self._broker_down.clear()
        return message_count

    def _send_wake_message(self, queue: str) -> None:
        self._app.send_task(WAKE_TASK_NAME, (queue,), queue=queue, retry=False)

    def _mark_down(self, error: Exception) -> None:
        if not self.is_down:
            log.warning("broker is down", extra={"fields": {"error": str(error)[:200]}})
        self._broker_down.set()
