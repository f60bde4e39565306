"""Requests that only a worker can serve, and their responses."""

from datetime import timedelta

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import datasets, get_utc_now, tasks, worker_requests
from app.problems import ProblemError
from app.queue.publisher import QUICK_QUEUE
from app.repositories.records import JsonObject, WorkerRequestRecord
from app.repositories.request_payloads import RepairPayload, RequestPayload, dump_payload

# An expiry time further ahead than this means that the clock was set back.
_MAX_RESPONSE_TTL = timedelta(minutes=1)
_FAILURE_TTL_SECONDS = 5


def is_response_valid(request: WorkerRequestRecord) -> bool:
    """Return whether the response, stored or still pending, can serve an identical request."""
    if request.expires_at is None:
        return True
    now = get_utc_now()
    return now < request.expires_at <= now + _MAX_RESPONSE_TTL


def fetch_request(database: Database, request_id: str) -> WorkerRequestRecord | None:
    row = database.fetch_one(worker_requests.select().filter_by(id=request_id))
    return WorkerRequestRecord.from_optional_row(row)


def enqueue_request(
    connection: sa.Connection, owner: str, dataset_id: str, request_id: str, payload: RequestPayload
) -> None:
    """Insert the request and its task, unless it is still valid or its dataset was deleted."""
    if not connection.scalar(sa.select(sa.exists().where(datasets.c.id == dataset_id))):
        return
    if row := connection.execute(worker_requests.select().filter_by(id=request_id)).first():
        if is_response_valid(WorkerRequestRecord.from_row(row)):
            return
        delete_request(connection, request_id)
    connection.execute(
        worker_requests.insert().values(
            id=request_id, dataset_id=dataset_id, status="open", payload=dump_payload(payload)
        )
    )
    connection.execute(
        tasks.insert().values(
            queue=QUICK_QUEUE,
            kind="repair" if isinstance(payload, RepairPayload) else "answer",
            owner=owner,
            dataset_id=dataset_id,
            request_id=request_id,
        )
    )


def save_response(
    connection: sa.Connection,
    request_id: str,
    response: JsonObject,
    *,
    ttl_seconds: float | None = 0,
) -> None:
    """Store the response. With `ttl_seconds=None` it is valid as long as the dataset exists."""
    _finish_request(connection, request_id, "answered", response, ttl_seconds)


def save_failure(connection: sa.Connection, request_id: str, problem: ProblemError) -> None:
    _finish_request(connection, request_id, "failed", problem.body, _FAILURE_TTL_SECONDS)


def _finish_request(
    connection: sa.Connection,
    request_id: str,
    status: str,
    response: JsonObject,
    ttl_seconds: float | None,
) -> None:
    expires_at = None if ttl_seconds is None else get_utc_now() + timedelta(seconds=ttl_seconds)
    update = worker_requests.update().filter_by(id=request_id)
    connection.execute(update.values(status=status, response=response, expires_at=expires_at))


def delete_request(connection: sa.Connection, request_id: str) -> None:
    connection.execute(worker_requests.delete().filter_by(id=request_id))


def delete_expired_requests(connection: sa.Connection) -> None:
    """Delete requests that expired long enough ago for every waiter to have read the response."""
    cutoff = get_utc_now() - _MAX_RESPONSE_TTL
    connection.execute(worker_requests.delete().where(worker_requests.c.expires_at < cutoff))
