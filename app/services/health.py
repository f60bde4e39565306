"""Checks whether the service's dependencies are available."""

from collections.abc import Callable

from app.container import ServiceContainer
from app.db.database import UNAVAILABLE_ERRORS
from app.queue.publisher import MINING_QUEUE, QUEUES
from app.repositories import health


def find_unavailable_dependencies(container: ServiceContainer) -> list[str]:
    """Return those of `database`, `broker`, `storage` and `workers` that are unavailable."""
    unavailable: list[str] = []

    def check_storage() -> bool:
        container.store.check_health()
        return True

    def check_workers() -> bool:
        if "database" in unavailable:  # Their heartbeats cannot be read.
            return True
        heartbeat_seconds = container.settings.worker_heartbeat_seconds
        worker_counts = health.count_workers_by_queue(container.database, heartbeat_seconds)
        return worker_counts.keys() == set(QUEUES)

    checks: dict[str, Callable[[], bool]] = {
        "database": lambda: health.ping_database(container.database),
        "broker": lambda: container.queue.count_pending_messages(MINING_QUEUE) is not None,
        "storage": check_storage,
        "workers": check_workers,
    }
    for name, check in checks.items():
        try:
            is_available = check()
        except (*UNAVAILABLE_ERRORS, OSError):
            is_available = False
        if not is_available:
            unavailable.append(name)
    return unavailable
