"""Starts a Celery worker inside the server's process."""

import threading
from collections.abc import Callable

from app.queue.publisher import OVERFLOW_QUEUE
from worker.celery_app import build_app
from worker.pool import EmbeddedPool, OverflowPool


def start_embedded_worker(queue: str, worker_name: str, concurrency: int) -> Callable[[], object]:
    """Start a worker for `queue` on a thread, and return the function that kills its processes."""
    # A separate app for each worker, because Celery stores the queue selection in the app.
    controller = build_app().WorkController(
        hostname=f"{queue}@{worker_name}",
        concurrency=concurrency,
        queues=[queue],
        pool_cls=OverflowPool if queue == OVERFLOW_QUEUE else EmbeddedPool,
    )
    threading.Thread(target=controller.start, name=f"celery-{queue}", daemon=True).start()
    return lambda: controller.pool.terminate()
