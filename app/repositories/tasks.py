"""Task claims, leases and fencing. Every write by a worker names its task and its attempt."""

import functools
import logging
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from app.db.database import Database, update_and_fetch_row
from app.db.tables import UtcDateTime, datasets, get_utc_now, owners, tasks, workers
from app.problems import ProblemError
from app.queue.publisher import MINING_QUEUE, QUEUES, QUICK_QUEUE
from app.repositories import datasets as dataset_repository
from app.repositories import jobs as job_repository
from app.repositories import worker_requests
from app.repositories.records import TaskHeartbeat, TaskRecord
from app.settings import Settings

MAX_FAILURES = 3
_LONG_TASK_HEARTBEATS = 2  # about a second, at the default renewal interval

log = logging.getLogger(__name__)


class LeaseLostError(Exception):
    """The task was canceled, deleted, or reassigned to another worker."""


def _bind_time_offset(seconds: float) -> sa.BindParameter[Any]:
    """Bind the time `seconds` after each execution, so that the statement can be cached."""
    return sa.bindparam(
        None, type_=UtcDateTime, callable_=lambda: get_utc_now() + timedelta(seconds=seconds)
    )


def _select_claimable(queues: Iterable[str], retry_delay_seconds: float) -> sa.Select[Any]:
    # A due time beyond the longest possible delay means that the clock was set back.
    is_delayed = tasks.c.due_at.between(
        _bind_time_offset(0), _bind_time_offset(retry_delay_seconds * MAX_FAILURES)
    )
    is_due = (tasks.c.failures == 0) | ~is_delayed
    can_ingest = (tasks.c.kind == "read") & ~dataset_repository.match_blocked_append()
    has_input = (datasets.c.status == "ready") | can_ingest
    return (
        sa.select(tasks.c.id)
        .join(datasets, datasets.c.id == tasks.c.dataset_id)
        .where(tasks.c.queue.in_(tuple(queues)), tasks.c.worker.is_(None), is_due, has_input)
    )


def count_claimable_tasks(database: Database, settings: Settings, queue: str, limit: int) -> int:
    """Count the tasks of `queue` that a worker could claim now, up to `limit`."""
    query = _select_claimable([queue], settings.task_retry_delay_seconds)
    return len(database.fetch_all(query.limit(limit)))


def fetch_blocked_queues(database: Database, worker_name: str, mining_slots: int) -> frozenset[str]:
    """Return the queues for which every slot of this worker is occupied by a long task."""
    long_tasks = sa.select(tasks.c.queue).where(
        tasks.c.worker == worker_name, tasks.c.heartbeat_count >= _LONG_TASK_HEARTBEATS
    )
    occupied_slots = Counter(task.queue for task in database.fetch_all(long_tasks))
    slots = {QUICK_QUEUE: 1, MINING_QUEUE: mining_slots}
    return frozenset(queue for queue in QUEUES if occupied_slots[queue] >= slots[queue])


def _select_first_for_worker(claimable: sa.Select[Any]) -> sa.Select[Any]:
    """Limit to one task, or to none if the worker in the parameter `worker` is draining."""
    is_draining = sa.exists().where(workers.c.name == sa.bindparam("worker"), workers.c.is_draining)
    return claimable.join(owners, owners.c.name == tasks.c.owner).where(~is_draining).limit(1)


@functools.cache
def _select_next_task(queue: str, retry_delay_seconds: float) -> sa.Select[Any]:
    """Order by the least recently served owner, and then put the merges of split jobs first."""
    query = _select_first_for_worker(_select_claimable([queue], retry_delay_seconds))
    return query.order_by(owners.c[f"{queue}_served_at"], tasks.c.kind != "assemble", tasks.c.id)


def claim_next_task(
    database: Database, settings: Settings, queue: str, worker_name: str
) -> TaskRecord | None:
    query = _select_next_task(queue, settings.task_retry_delay_seconds)
    return _claim_task(database, query, worker_name)


def claim_overflow_task(
    database: Database, settings: Settings, worker_name: str
) -> TaskRecord | None:
    """Claim a task of a blocked queue. Every task gets a short time slice before a longer one."""
    queues = fetch_blocked_queues(database, worker_name, settings.worker_concurrency)
    claimable = _select_claimable(queues, settings.task_retry_delay_seconds).where(
        tasks.c.preemption_count < len(settings.time_slice_seconds)
    )
    served_at = sa.case(
        (tasks.c.queue == QUICK_QUEUE, owners.c.quick_served_at), else_=owners.c.mining_served_at
    )
    query = _select_first_for_worker(claimable)
    query = query.order_by(tasks.c.preemption_count, served_at, tasks.c.id)
    return _claim_task(database, query, worker_name)


def _claim_task(database: Database, query: sa.Select[Any], worker_name: str) -> TaskRecord | None:
    parameters = {"worker": worker_name}
    if not database.fetch_all(query, parameters):  # An idle worker takes no lock.
        return None
    with database.begin_locked_transaction() as connection:
        task_id = connection.scalar(query, parameters)
        if task_id is None:
            return None
        update = tasks.update().values(
            attempt=tasks.c.attempt + 1, worker=worker_name, heartbeat_count=0, progress=0
        )
        row = update_and_fetch_row(connection, update, task_id)
        assert row is not None
        task = TaskRecord.from_row(row)
        _mark_owner_served(connection, task)
        if task.job_id:
            job_repository.mark_running(connection, task.job_id, task.attempt)
        return task


def _mark_owner_served(connection: sa.Connection, task: TaskRecord) -> None:
    """Move the task's owner behind all other owners, even if the clock was set back."""
    served_at = owners.c[f"{task.queue}_served_at"]
    latest_time = connection.execute(sa.select(sa.func.max(served_at))).scalar_one()
    new_time = max(get_utc_now(), latest_time + timedelta(microseconds=1))
    connection.execute(owners.update().filter_by(name=task.owner).values({served_at: new_time}))


def _match_lease(task: TaskRecord) -> sa.ColumnElement[bool]:
    return (tasks.c.id == task.id) & (tasks.c.attempt == task.attempt) & tasks.c.worker.is_not(None)


def _execute_fenced(
    connection: sa.Connection, statement: sa.Update | sa.Delete, task: TaskRecord
) -> None:
    if not connection.execute(statement.where(_match_lease(task))).rowcount:
        raise LeaseLostError


def lock_task_row(connection: sa.Connection, task: TaskRecord) -> None:
    """Block the task's deletion until this transaction ends. Its lease can still be renewed."""
    query = sa.select(tasks.c.id).where(_match_lease(task))
    if not connection.scalar(query.with_for_update(read=True, key_share=True)):
        raise LeaseLostError


def renew_lease(connection: sa.Connection, task: TaskRecord, progress: float) -> None:
    update = tasks.update().values(heartbeat_count=tasks.c.heartbeat_count + 1, progress=progress)
    _execute_fenced(connection, update, task)
    if task.job_id:
        job_repository.update_progress(connection, task.job_id)


def complete_task(connection: sa.Connection, task: TaskRecord) -> None:
    """Delete the task. Call this first in the transaction that stores its outcome."""
    _execute_fenced(connection, tasks.delete(), task)


def fail_task(connection: sa.Connection, task: TaskRecord, problem: ProblemError) -> None:
    """Fail the task's job, request or dataset, with no retry."""
    complete_task(connection, task)
    if task.job_id:
        job_repository.mark_failed(connection, task.job_id, problem)
    elif task.request_id:
        worker_requests.save_failure(connection, task.request_id, problem)
    else:
        dataset_repository.mark_failed(connection, task.dataset_id, problem)


def _requeue_task(
    connection: sa.Connection, task: TaskRecord, *, delay_seconds: float = 0, **counters: int
) -> None:
    due_at = get_utc_now() + timedelta(seconds=delay_seconds)
    _execute_fenced(connection, tasks.update().values(worker=None, due_at=due_at, **counters), task)
    if task.job_id:
        job_repository.mark_queued(connection, task.job_id)


def preempt_task(connection: sa.Connection, task: TaskRecord, preemption_count: int) -> None:
    """Requeue a task from the overflow slot. The other parts of its job count as equally long."""
    _requeue_task(connection, task, preemption_count=preemption_count)
    if task.job_id:
        update = tasks.update().filter_by(job_id=task.job_id)
        connection.execute(update.values(preemption_count=preemption_count))


def retry_task(
    connection: sa.Connection,
    task: TaskRecord,
    code: str,
    cause: str,
    *,
    delay_seconds: float = 0,
) -> None:
    """Count a failure, and requeue the task with a linear backoff, or fail it at `MAX_FAILURES`."""
    fields = {"job_id": task.job_id, "dataset_id": task.dataset_id, "code": code}
    log.warning("task failed", extra={"fields": fields})
    failures = task.failures + 1
    if failures < MAX_FAILURES:
        _requeue_task(connection, task, delay_seconds=delay_seconds * failures, failures=failures)
    else:
        detail = f"The task failed {MAX_FAILURES} times. {cause}"
        fail_task(connection, task, ProblemError(500, code, detail))


def _select_running(*conditions: sa.ColumnElement[bool]) -> sa.Select[Any]:
    return tasks.select().where(tasks.c.worker.is_not(None), *conditions)


def requeue_running_tasks(connection: sa.Connection, worker_name: str | None = None) -> None:
    """Requeue the running tasks of one worker, or of all, without counting a failure."""
    query = _select_running()
    if worker_name is not None:
        query = query.filter_by(worker=worker_name)
    for row in connection.execute(query).all():
        _requeue_task(connection, TaskRecord.from_row(row))


def fetch_task_heartbeats(database: Database) -> list[TaskHeartbeat]:
    query = _select_running().with_only_columns(*tasks.c["id", "attempt", "heartbeat_count"])
    return [TaskHeartbeat.from_row(row) for row in database.fetch_all(query)]


def recover_expired_task(connection: sa.Connection, heartbeat: TaskHeartbeat) -> None:
    """Retry the task, unless its lease has been renewed since `heartbeat` was read."""
    _recover_tasks(
        connection,
        tasks.c.id == heartbeat.id,
        tasks.c.attempt == heartbeat.attempt,
        tasks.c.heartbeat_count == heartbeat.heartbeat_count,
    )


def recover_worker_tasks(connection: sa.Connection, name_prefix: str) -> None:
    """Retry the tasks of the dead workers whose names start with `name_prefix`."""
    _recover_tasks(connection, tasks.c.worker.startswith(name_prefix))


def _recover_tasks(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> None:
    cause = (
        "Its worker crashed or stopped responding, usually because it ran out of memory. Raise "
        "the threshold, or give workers more memory."
    )
    # One at a time, because failing a job deletes its other tasks.
    while row := connection.execute(_select_running(*conditions).limit(1)).first():
        retry_task(connection, TaskRecord.from_row(row), "worker_lost", cause)
