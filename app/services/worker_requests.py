"""Sends a request to a worker through SQL, and waits for the response."""

from starlette.concurrency import run_in_threadpool

from app.db.tables import generate_id
from app.problems import ProblemError, make_not_found_error
from app.queue.publisher import QUICK_QUEUE
from app.repositories.polling import POLLED_WORKER_REQUESTS
from app.repositories.records import JsonObject, WorkerRequestRecord
from app.repositories.request_payloads import RequestPayload
from app.repositories.worker_requests import (
    delete_request,
    enqueue_request,
    fetch_request,
    is_response_valid,
)
from app.services.context import OwnerContext

DEFAULT_RESPONSE_TIMEOUT_SECONDS = 30
_MIN_RESPONSE_TIMEOUT_SECONDS = 1


async def send_worker_request(
    context: OwnerContext,
    dataset_id: str,
    payload: RequestPayload,
    timeout_seconds: float = DEFAULT_RESPONSE_TIMEOUT_SECONDS,
    shared_id: str | None = None,
) -> JsonObject:
    """Return the worker's response, or raise the problem that it reported.

    Requests with the same `shared_id` share one response, which is computed even if they time out.
    """
    database = context.database
    request_id = shared_id or generate_id("ask")

    def enqueue_unless_cached() -> WorkerRequestRecord | None:
        cached = fetch_request(database, request_id) if shared_id else None
        if cached and is_response_valid(cached):
            return None if cached.status == "open" else cached
        with database.begin_locked_transaction(durable=False) as connection:
            enqueue_request(connection, context.owner, dataset_id, request_id, payload)
        context.container.queue.wake_workers(QUICK_QUEUE)
        return None

    def consume_response(request: WorkerRequestRecord | None) -> JsonObject:
        request = request or fetch_request(database, request_id)
        if request is None:
            raise make_not_found_error("dataset")
        if not shared_id:
            with database.begin_locked_transaction(durable=False) as connection:
                delete_request(connection, request_id)
        if request.status == "open":
            detail = (
                "No worker has responded yet. Retry soon; /readyz shows whether one is running."
            )
            raise ProblemError(503, "not_answered", detail, {"Retry-After": "2"})
        if request.status == "failed":
            raise ProblemError.from_body(request.response)
        return request.response

    request = await run_in_threadpool(enqueue_unless_cached)
    if request is None:
        timeout_seconds = max(timeout_seconds, _MIN_RESPONSE_TIMEOUT_SECONDS)
        request = await context.status_poller.wait_for_status_change(
            POLLED_WORKER_REQUESTS, request_id, ("open",), timeout_seconds
        )
    return await run_in_threadpool(consume_response, request)
