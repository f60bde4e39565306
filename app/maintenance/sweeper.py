"""Runs the periodic tasks that recover from faults and delete garbage. Several may run at once."""

import threading
from datetime import timedelta

from app.container import ServiceContainer
from app.db.tables import get_utc_now
from app.maintenance.garbage_collector import GarbageCollector
from app.maintenance.heartbeat_monitor import HeartbeatMonitor
from app.maintenance.periodic import start_periodic_task
from app.maintenance.webhook_sender import WebhookSender
from app.queue.publisher import QUEUES
from app.repositories import backup_leases, datasets, jobs, tasks, worker_requests, workers

_MIN_BACKUP_LEASE_SECONDS = 10
_MAX_EXPIRY_INTERVAL_SECONDS = 60
_MAX_WAKE_MESSAGES = 64
_EXPIRY_BATCH_SIZE = 100
_WORKER_RETENTION = timedelta(hours=1)


class Sweeper:
    def __init__(
        self, container: ServiceContainer, embedded_worker_name: str | None = None
    ) -> None:
        self._container = container
        self._database = container.database
        self._settings = container.settings
        self._embedded_worker_name = embedded_worker_name
        self._stop_event = threading.Event()
        lease_seconds = self._settings.lease_seconds
        self._task_monitor = HeartbeatMonitor(lease_seconds, self._settings.sweep_interval_seconds)
        self._backup_monitor = HeartbeatMonitor(
            max(lease_seconds, _MIN_BACKUP_LEASE_SECONDS), self._settings.sweep_interval_seconds
        )

    def start(self) -> None:
        collector = GarbageCollector(self._container, self._stop_event)
        interval_seconds = self._settings.sweep_interval_seconds
        # A thread for each, so that an unresponsive broker or receiver delays nothing else.
        for periodic_task in (
            self.recover_tasks,
            self.wake_workers,
            collector.delete_files,
            collector.delete_results,
            collector.vacuum_sqlite,
            WebhookSender(self._container).send_webhooks,
        ):
            start_periodic_task(periodic_task, interval_seconds, self._stop_event)
        retention_seconds = (self._settings.retention_days or 1) * 86_400
        expiry_interval_seconds = min(
            max(retention_seconds, interval_seconds), _MAX_EXPIRY_INTERVAL_SECONDS
        )
        start_periodic_task(self.delete_expired, expiry_interval_seconds, self._stop_event)

    def stop(self) -> None:
        self._stop_event.set()

    def recover_tasks(self) -> None:
        """Expire the leases of tasks and backups whose heartbeat counters have stopped."""
        task_heartbeats = tasks.fetch_task_heartbeats(self._database)
        for task_heartbeat in self._task_monitor.find_expired(task_heartbeats):
            with self._database.begin_locked_transaction() as connection:
                tasks.recover_expired_task(connection, task_heartbeat)
        backup_heartbeats = backup_leases.fetch_heartbeats(self._database)
        for backup_heartbeat in self._backup_monitor.find_expired(backup_heartbeats):
            backup_leases.expire_lease(self._database, backup_heartbeat)

    def wake_workers(self) -> None:
        """Publish a message for each claimable task whose message was lost or never sent."""
        publisher = self._container.queue
        if self._embedded_worker_name:
            publisher.blocked_queues = tasks.fetch_blocked_queues(
                self._database, self._embedded_worker_name, self._settings.worker_concurrency
            )
        for queue in QUEUES:
            message_count = publisher.count_pending_messages(queue)
            task_count = tasks.count_claimable_tasks(
                self._database, self._settings, queue, _MAX_WAKE_MESSAGES
            )
            if message_count is not None and task_count > message_count:
                publisher.wake_workers(queue, task_count - message_count)

    def delete_expired(self) -> None:
        """Delete old staging files, requests and workers, and apply `retention_days`."""
        self._container.store.sweep_staging()
        with self._database.begin_locked_transaction() as connection:
            worker_requests.delete_expired_requests(connection)
            workers.delete_stale_workers(connection, get_utc_now() - _WORKER_RETENTION)
        if self._settings.retention_days is not None:
            cutoff = get_utc_now() - timedelta(days=self._settings.retention_days)
            jobs.delete_expired_jobs(self._database, cutoff, _EXPIRY_BATCH_SIZE)
            datasets.delete_expired_datasets(self._database, cutoff, _EXPIRY_BATCH_SIZE)
