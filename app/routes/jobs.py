"""Routes that list, poll, cancel and delete jobs."""

import contextlib
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Query, Response
from fastapi.sse import format_sse_event
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from app.http.dependencies import (
    REJECT_QUERY_PARAMETERS,
    RequestContextDep,
    WaitQuery,
    create_router,
)
from app.http.errors import describe_errors
from app.http.pagination import PageQuery, Paginator, build_json_response
from app.repositories.records import JobRecord
from app.schemas.common import Alias, Page
from app.schemas.jobs import ACTIVE_STATUSES, Job, JobMetrics, JobStatus, WebhookSecret
from app.services import jobs
from miner.options_base import Text

_KEEP_ALIVE_SECONDS = 15
_KEEP_ALIVE_EVENT = format_sse_event(comment="waiting")
_FINAL_EVENT_ID = "final"
_EVENT_SCHEMA = {
    "type": "object",
    "properties": {"data": {"type": "string", "description": "A job, as JSON."}},
}

router = create_router("Jobs")


class JobQuery(PageQuery):
    status: JobStatus | None = None
    dataset_id: Text | None = None
    alias: Alias | None = None


def set_retry_header(response: Response, job: JobRecord) -> None:
    if job.status in ACTIVE_STATUSES:
        response.headers["Retry-After"] = "1"


@router.get("/v1/jobs", response_model=Page[Job])
async def list_jobs(context: RequestContextDep, query: Annotated[JobQuery, Query()]) -> Response:
    """List your jobs, newest first."""
    paginator = Paginator(query, context.owner, "jobs")

    def build_response() -> Response:
        page = jobs.list_jobs(
            context,
            alias=query.alias,
            status=query.status,
            dataset_reference=query.dataset_id,
            limit=query.limit,
            before_id=paginator.decode_position(),
        )
        return build_json_response(paginator.build_page(page.records, page.next_before_id))

    return await context.executors.pages.run(context.owner, build_response)


@router.get("/v1/jobs/{job_id}", response_model=Job, responses=describe_errors(404))
async def get_job(
    context: RequestContextDep,
    job_id: str,
    query: Annotated[WaitQuery, Query()],
    response: Response,
) -> Any:
    """Poll a job. `Retry-After` is set until its status is final."""
    job = await jobs.poll_job(context, job_id, context.get_wait_timeout(query))
    set_retry_header(response, job)
    return job


@router.post(
    "/v1/jobs/{job_id}/cancel",
    response_model=Job,
    responses=describe_errors(404),
    dependencies=REJECT_QUERY_PARAMETERS,
)
def cancel_job(context: RequestContextDep, job_id: str) -> Any:
    """Cancel a job. A job that has already finished is unchanged: see `status` in the response."""
    return jobs.cancel_job(context, job_id)


@router.delete(
    "/v1/jobs/{job_id}",
    status_code=204,
    responses=describe_errors(404),
    dependencies=REJECT_QUERY_PARAMETERS,
)
def delete_job(context: RequestContextDep, job_id: str) -> None:
    """Delete a job and its results, and stop it if it is running."""
    jobs.delete_job(context, job_id)


@router.get(
    "/v1/jobs/{job_id}/metrics",
    responses=describe_errors(404, 409),
    dependencies=REJECT_QUERY_PARAMETERS,
)
def get_metrics(context: RequestContextDep, job_id: str) -> JobMetrics:
    """Get the job's time and memory use, by phase and by level of the trie."""
    return jobs.get_job_metrics(context, job_id)


# FastAPI's generator endpoints for SSE cannot respond with 204, so this returns its own stream.
@router.get(
    "/v1/jobs/{job_id}/events",
    response_class=StreamingResponse,
    responses=describe_errors(404)
    | {
        200: {"content": {"text/event-stream": {"schema": _EVENT_SCHEMA}}},
        204: {"description": "`Last-Event-ID` is the id of the final event."},
    },
    dependencies=REJECT_QUERY_PARAMETERS,
)
async def follow_job(context: RequestContextDep, job_id: str) -> Response:
    """Stream server-sent events. The data of each is the job, and the last has its final status."""
    job = await run_in_threadpool(context.get_job, job_id)
    if context.request.headers.get("last-event-id") == _FINAL_EVENT_ID:
        return Response(status_code=204)  # the only status that stops an EventSource without error

    async def iter_events() -> AsyncIterator[bytes]:
        previous_event = None
        states = jobs.iter_job_states(context, job, _KEEP_ALIVE_SECONDS)
        async with contextlib.aclosing(states):
            async for state in states:
                event = _format_job_event(state)
                yield _KEEP_ALIVE_EVENT if event == previous_event else event
                previous_event = event

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(iter_events(), media_type="text/event-stream", headers=headers)


def _format_job_event(job: JobRecord) -> bytes:
    event_id = None if job.status in ACTIVE_STATUSES else _FINAL_EVENT_ID
    return format_sse_event(data_str=Job.model_validate(job).model_dump_json(), id=event_id)


@router.get("/v1/webhook-secret", dependencies=REJECT_QUERY_PARAMETERS)
def get_webhook_secret(context: RequestContextDep, response: Response) -> WebhookSecret:
    """Get the secret that signs your webhooks, for any Standard Webhooks library."""
    response.headers["Cache-Control"] = "no-store"
    return WebhookSecret(secret=jobs.get_webhook_secret(context))
