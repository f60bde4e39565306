"""Claims and runs tasks, and maps each way that a task can end to a state transition."""

import errno
import logging
from collections.abc import Callable

from app.container import ServiceContainer
from app.db.database import UNAVAILABLE_ERRORS
from app.log_config import bind_log_context
from app.problems import ProblemError
from app.queue.publisher import OVERFLOW_QUEUE
from app.repositories import tasks
from app.repositories.records import TaskKind, TaskRecord
from app.repositories.tasks import LeaseLostError
from miner.errors import CorruptFileError, MinerError, StoppedError
from worker.handlers import dataset_queries, ingest, mine, repair
from worker.lease import Lease
from worker.task_context import InputsChangedError, TaskContext

_HANDLERS: dict[TaskKind, Callable[[TaskContext], None]] = {
    "read": ingest.ingest_dataset,
    "answer": dataset_queries.handle_request,
    "repair": repair.rebuild_result_file,
    "mine": mine.mine_job,
    "assemble": mine.merge_job_parts,
}
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

log = logging.getLogger(__name__)


def drain_queue(container: ServiceContainer, queue: str, worker_name: str) -> None:
    """Run the tasks of `queue` until none can be claimed."""
    try:
        while task := claim_next_task(container, queue, worker_name):
            run_task(container, task, in_overflow_slot=queue == OVERFLOW_QUEUE)
    except UNAVAILABLE_ERRORS:
        log.warning("the database is unavailable; the sweeper will wake a worker again")


def claim_next_task(container: ServiceContainer, queue: str, worker_name: str) -> TaskRecord | None:
    if queue == OVERFLOW_QUEUE:
        return tasks.claim_overflow_task(container.database, container.settings, worker_name)
    return tasks.claim_next_task(container.database, container.settings, queue, worker_name)


def run_task(
    container: ServiceContainer, task: TaskRecord, *, in_overflow_slot: bool = False
) -> None:
    """Run one attempt of a claimed task under a lease."""
    with bind_log_context(job_id=task.job_id, dataset_id=task.dataset_id, attempt=task.attempt):
        log.info("task started", extra={"fields": {"kind": task.kind}})
        lease = Lease(
            container.database, container.settings, task, in_overflow_slot=in_overflow_slot
        )
        try:
            with lease:
                _run_and_record_failure(TaskContext(container, lease))
        except LeaseLostError, StoppedError:
            log.info("task stopped")


def _run_and_record_failure(context: TaskContext) -> None:
    lease = context.lease
    try:
        _run_handler(context)
    except LeaseLostError, StoppedError:
        raise
    except ProblemError as problem:
        lease.fail_task(problem)
    except MinerError as error:
        lease.fail_task(ProblemError.from_miner_error(error))
    except MemoryError:
        lease.fail_task(lease.limits.make_memory_error())
    except Exception as error:
        code, cause = _classify_retryable_error(error)
        lease.retry_task(code, cause)
        log.error("task raised an exception", exc_info=error)
    finally:
        context.clear_inputs()


def _run_handler(context: TaskContext) -> None:
    """Run the task's handler. If a file is corrupt, rebuild the dataset and run it once more."""
    handler = _HANDLERS[context.task.kind]
    try:
        handler(context)
    except CorruptFileError as error:
        if context.task.kind == "read":
            raise
        repair.rebuild_dataset(context, error)
        context.clear_inputs()
        handler(context)


def _classify_retryable_error(error: Exception) -> tuple[str, str]:
    """Return the error code and the message to report if the last attempt fails in this way."""
    if isinstance(error, OSError) and error.errno in _DISK_FULL_ERRNOS:
        return "storage_failed", "The file store is full. Free disk space, and resubmit."
    if isinstance(error, OSError | InputsChangedError):
        return "storage_failed", "The file store failed. Resubmit when it is available again."
    if isinstance(error, UNAVAILABLE_ERRORS):
        return "storage_failed", "The database failed or is full. Resubmit when it is available."
    return "internal_error", "The worker raised an unexpected error. Search its log for this id."
