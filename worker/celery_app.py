"""The Celery application, its only task, and the worker's start-up and shutdown hooks."""

import contextlib
import functools
import os
import socket
import sys
import threading
import uuid
from typing import Any

from celery import Celery, shared_task, signals

from app.container import ServiceContainer
from app.db.database import UNAVAILABLE_ERRORS
from app.db.migrate import require_current_schema
from app.log_config import configure_logging
from app.maintenance.periodic import start_periodic_task
from app.problems import StartupError
from app.queue.embedded_workers import WORKER_NAME_VARIABLE, compile_kernels
from app.queue.publisher import QUEUES, WAKE_TASK_NAME, create_celery_app
from app.repositories import workers
from app.settings import Settings
from app.startup import suspend_gc
from miner.runtime.kernel_cache import is_warm
from worker.pool import MAX_PROCESS_RESIDENT_BYTES
lazy from worker.task_runner import drain_queue

_QUEUES_VARIABLE = "BASKETRIE_WORKER_QUEUES"
# With Python's default, a thread that returns from the database waits 5 ms for the GIL while
# another formats rows.
_GIL_SWITCH_INTERVAL_SECONDS = 0.0002


@functools.cache
def get_services() -> ServiceContainer:
    return ServiceContainer(Settings())


def build_app() -> Celery:
    settings = Settings()
    celery_app = create_celery_app(settings, socket_keepalive=True, health_check_interval=5)
    celery_app.conf.update(
        # Forking would copy the parent's threads and connections.
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=300,
        worker_concurrency=settings.worker_concurrency,
        worker_max_memory_per_child=MAX_PROCESS_RESIDENT_BYTES // 1024,
        worker_prefetch_multiplier=0 if settings.is_embedded else 1,
        worker_disable_prefetch=not settings.is_embedded,
        worker_enable_remote_control=False,
        broker_connection_max_retries=None,
        # In a failover Redis replies UNBLOCKED and READONLY, which Kombu counts as channel errors.
        broker_channel_error_retry=True,
        # A new pool process imports this first, so that no other package shadows one of ours.
        imports=["basketrie.worker"],
    )
    return celery_app


app = build_app()


@shared_task(name=WAKE_TASK_NAME)
def handle_wake_message(queue: str) -> None:
    """Drain the queue in SQL, so that one message compensates for any that were lost."""
    drain_queue(get_services(), queue, os.environ[WORKER_NAME_VARIABLE])


@signals.setup_logging.connect
def _configure_worker_logging(**_: Any) -> None:
    configure_logging(Settings())


@signals.celeryd_init.connect
def _initialize_worker(**_: Any) -> None:
    """Check the environment and name the worker. In embedded mode, the server does this."""
    try:
        container = get_services()
        if container.settings.is_embedded:
            raise StartupError("Set BASKETRIE_BROKER_URL to a Redis URL.")
        require_current_schema(container.database)
        compile_kernels()
    except StartupError as error:
        sys.exit(f"basketrie: {error}")
    worker_name = f"{socket.gethostname()}-{os.getpid()}-{uuid.uuid4().hex[:6]}"
    os.environ[WORKER_NAME_VARIABLE] = worker_name


@signals.celeryd_after_setup.connect
def _export_pool_environment(instance: Any, **_: Any) -> None:
    os.environ["BASKETRIE_WORKER_CONCURRENCY"] = str(instance.concurrency)
    os.environ[_QUEUES_VARIABLE] = " ".join(instance.app.amqp.queues.consume_from)


@signals.worker_process_init.connect
def _initialize_pool_process(sender: str, **_: Any) -> None:
    """Load the kernels, and only then start the heartbeat that reports the queues as served."""
    # Compiling creates much cyclic garbage, so it needs the collector.
    with suspend_gc() if is_warm() else contextlib.nullcontext():
        from miner.warmup import warm_up
        from worker import task_runner  # noqa: F401  Imported now, not during the first task.

        warm_up()
    sys.setswitchinterval(_GIL_SWITCH_INTERVAL_SECONDS)
    consumed_queues = os.environ.get(_QUEUES_VARIABLE, sender.partition("@")[0]).split()
    queues = set(consumed_queues) & set(QUEUES)

    def send_heartbeat() -> None:
        with get_services().database.begin_locked_transaction(durable=False) as connection:
            for queue in queues:
                workers.record_worker_heartbeat(connection, os.environ[WORKER_NAME_VARIABLE], queue)

    start_periodic_task(send_heartbeat, Settings().worker_heartbeat_seconds, threading.Event())


@signals.worker_shutting_down.connect
def _drain_worker(**_: Any) -> None:
    """Revoke the leases, so that the running tasks stop and Celery's warm shutdown can finish."""
    with (
        contextlib.suppress(*UNAVAILABLE_ERRORS),
        get_services().database.begin_locked_transaction() as connection,
    ):
        workers.drain_worker(connection, os.environ[WORKER_NAME_VARIABLE])
