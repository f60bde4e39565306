"""Collects the Prometheus metrics of queues, jobs and webhooks."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from app.container import ServiceContainer
from app.db.tables import get_utc_now
from app.queue.publisher import QUEUES
from app.repositories import health
from app.repositories.jobs import DURATION_BUCKETS

_QUEUE_GAUGES = {
    "basketrie_queue_depth": "Tasks that are waiting",
    "basketrie_running_tasks": "Tasks that are running",
    "basketrie_queue_age_seconds": "How long the oldest task has waited",
    "basketrie_workers": "Workers that are alive",
}


class ServiceCollector(Collector):
    """Reads from SQL, so that all API replicas agree and no worker needs a port."""

    def __init__(self, container: ServiceContainer) -> None:
        self._database = container.database
        self._heartbeat_seconds = container.settings.worker_heartbeat_seconds

    def collect(self) -> Iterator[Metric]:
        yield from self._collect_queue_metrics()
        yield from self._collect_job_metrics()
        yield GaugeMetricFamily(
            "basketrie_webhooks_pending",
            "Webhooks not yet delivered",
            health.count_pending_webhooks(self._database),
        )

    def _collect_queue_metrics(self) -> Iterator[Metric]:
        statistics = health.fetch_queue_statistics(self._database)
        worker_counts = health.count_workers_by_queue(self._database, self._heartbeat_seconds)
        gauges = [
            GaugeMetricFamily(name, description, labels=["queue"])
            for name, description in _QUEUE_GAUGES.items()
        ]
        for queue in QUEUES:
            pending_count, running_count, due_at = statistics.get(queue, health.QueueStatistics())
            age_seconds = max((get_utc_now() - due_at).total_seconds(), 0) if due_at else 0
            values = (pending_count, running_count, age_seconds, worker_counts[queue])
            for gauge, value in zip(gauges, values, strict=True):
                gauge.add_metric([queue], value)
        yield from gauges

    def _collect_job_metrics(self) -> Iterator[Metric]:
        totals = health.fetch_job_totals(self._database)
        counts_by_outcome = Counter[str]()
        for total in totals:
            counts_by_outcome[total.outcome] += total.job_count

        finished = CounterMetricFamily(
            "basketrie_jobs_finished", "Jobs by final state", labels=["status"]
        )
        for status in ("succeeded", "canceled"):
            finished.add_metric([status], counts_by_outcome.pop(status, 0))
        # The remaining outcomes are error codes.
        finished.add_metric(["failed"], counts_by_outcome.total())
        yield finished

        failures = CounterMetricFamily(
            "basketrie_job_failures", "Failed jobs by error code", labels=["code"]
        )
        for code, job_count in counts_by_outcome.items():
            failures.add_metric([code], job_count)
        yield failures

        buckets = [
            (
                floatToGoString(upper_bound),  # type: ignore[no-untyped-call]
                sum(total.job_count for total in totals if total.max_seconds <= upper_bound),
            )
            for upper_bound in DURATION_BUCKETS
        ]
        total_seconds = sum(total.total_seconds for total in totals)
        yield HistogramMetricFamily(
            "basketrie_job_duration_seconds", "From start to final state", buckets, total_seconds
        )
