"""Routes that create datasets and jobs."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import Query, Response
from starlette.concurrency import run_in_threadpool

from app.http.dependencies import (
    IdempotencyKey,
    RequestContext,
    RequestContextDep,
    WaitQuery,
    create_router,
)
from app.http.errors import describe_errors
from app.http.form_schema import build_form_schema
from app.http.multipart import receive_form
from app.repositories.records import JobRecord
from app.routes.jobs import set_retry_header
from app.schemas.datasets import (
    AppendRequest,
    CatalogRequest,
    Dataset,
    RereadRequest,
    UploadOptions,
)
from app.schemas.jobs import Job, JobParameters, JobRequest
from app.services.datasets import describe_dataset
from app.services.jobs import wait_for_job
from app.services.submission import DatasetSubmissionService, SubmissionResult, Upload, submit_job
from miner.ingest.options import ReadingOptions
from miner.options_base import Options

_DEFAULT_INGEST_TIMEOUT_SECONDS = 10
_UPLOAD_ERRORS = describe_errors(400, 408, 413, 415, 507)
_STILL_READING_RESPONSE: dict[int | str, dict[str, Any]] = {
    202: {"model": Dataset, "description": "Still being read."}
}

router = create_router("Start here")


def _get_ingest_timeout(context: RequestContext, query: WaitQuery) -> float:
    return context.get_wait_timeout(query, _DEFAULT_INGEST_TIMEOUT_SECONDS)


async def _submit_form(
    context: RequestContext, service: DatasetSubmissionService, *models: type[Options]
) -> SubmissionResult:
    """Submit the request's form. `models` is the file's options, then `JobParameters` if any."""

    async def receive_upload(path: Path, reserve_bytes: Callable[[int], None]) -> Upload:
        form = await receive_form(
            context.request,
            path,
            max_file_bytes=context.container.settings.max_upload_bytes,
            compute_sha256=bool(service.idempotency_key),
            reserve_bytes=reserve_bytes,
        )
        options, *job_parameters = form.parse_options(*models)
        return Upload(
            filename=form.filename,
            size_bytes=form.size_bytes,
            checksum=form.checksum,
            sha256=form.sha256.hexdigest(),
            options=options,
            job_parameters=job_parameters[0] if job_parameters else None,
        )

    return await service.submit_upload(receive_upload, context.request.app.state.upload_limiter)


async def _respond_with_dataset(
    context: RequestContext, result: SubmissionResult, response: Response
) -> Dataset:
    response.headers["Location"] = f"/v1/datasets/{result.dataset.id}"
    if result.dataset.status == "reading":
        response.status_code = 202
        response.headers["Retry-After"] = "1"
    return await describe_dataset(context, result.dataset)


async def _respond_with_job(
    context: RequestContext, job_id: str, timeout_seconds: float, response: Response
) -> JobRecord:
    response.headers["Location"] = f"/v1/jobs/{job_id}"
    job = await wait_for_job(context, job_id, timeout_seconds)
    set_retry_header(response, job)
    return job


@router.post(
    "/v1/mine",
    status_code=202,
    response_model=Job,
    responses=_UPLOAD_ERRORS | describe_errors(404, 429),
    openapi_extra=build_form_schema(JobParameters, ReadingOptions),
)
async def mine(
    context: RequestContextDep,
    query: Annotated[WaitQuery, Query()],
    response: Response,
    idempotency_key: IdempotencyKey = None,
) -> Any:
    """Upload a file and start a job on it, in one call. Only `file` is required.

    Add `wait` to get the finished job. Then read `/v1/jobs/{job_id}/itemsets`. If reading the file
    fails within 10 seconds, the response is 422; a later failure fails the job.
    """
    timeout_seconds = _get_ingest_timeout(context, query)
    service = DatasetSubmissionService(context, idempotency_key, timeout_seconds)
    result = await _submit_form(context, service, ReadingOptions, JobParameters)
    remaining_seconds = context.get_wait_timeout(query) - result.elapsed_seconds
    return await _respond_with_job(context, str(result.job_id), remaining_seconds, response)


@router.post(
    "/v1/datasets",
    status_code=201,
    responses=_UPLOAD_ERRORS | describe_errors(404) | _STILL_READING_RESPONSE,
    openapi_extra=build_form_schema(UploadOptions),
)
async def create_dataset(
    context: RequestContextDep,
    query: Annotated[WaitQuery, Query()],
    response: Response,
    idempotency_key: IdempotencyKey = None,
) -> Dataset:
    """Upload a file, to mine it many times. By default this waits 10 seconds for it to be read."""
    timeout_seconds = _get_ingest_timeout(context, query)
    service = DatasetSubmissionService(context, idempotency_key, timeout_seconds)
    result = await _submit_form(context, service, UploadOptions)
    return await _respond_with_dataset(context, result, response)


@router.post(
    "/v1/datasets/{dataset_id}/append",
    status_code=201,
    responses=_UPLOAD_ERRORS | describe_errors(404, 409) | _STILL_READING_RESPONSE,
    openapi_extra=build_form_schema(AppendRequest),
)
async def append_to_dataset(
    context: RequestContextDep,
    dataset_id: str,
    query: Annotated[WaitQuery, Query()],
    response: Response,
    idempotency_key: IdempotencyKey = None,
) -> Dataset:
    """Create a dataset from this one plus a file, which is read with this dataset's options.

    Columns are matched by name. If the path has an `@alias`, it moves to the new dataset. With
    `create`, the file starts a dataset if none has that alias.
    """
    timeout_seconds = _get_ingest_timeout(context, query)
    service = DatasetSubmissionService(
        context, idempotency_key, timeout_seconds, parent_reference=dataset_id, operation="append"
    )
    result = await _submit_form(context, service, AppendRequest)
    return await _respond_with_dataset(context, result, response)


@router.post(
    "/v1/datasets/{dataset_id}/catalog",
    status_code=201,
    responses=_UPLOAD_ERRORS | describe_errors(404, 409) | _STILL_READING_RESPONSE,
    openapi_extra=build_form_schema(CatalogRequest, file_description="The catalogue."),
)
async def add_catalog(
    context: RequestContextDep,
    dataset_id: str,
    query: Annotated[WaitQuery, Query()],
    response: Response,
    idempotency_key: IdempotencyKey = None,
) -> Dataset:
    """Create a dataset from this one, with names and categories from a table of its items.

    Later appends keep them. If the path has an `@alias`, it moves to the new dataset.
    """
    timeout_seconds = _get_ingest_timeout(context, query)
    service = DatasetSubmissionService(
        context, idempotency_key, timeout_seconds, parent_reference=dataset_id, operation="catalog"
    )
    result = await _submit_form(context, service, CatalogRequest)
    return await _respond_with_dataset(context, result, response)


@router.post(
    "/v1/datasets/{dataset_id}/reread",
    status_code=201,
    responses=describe_errors(400, 404, 409, 413, 507) | _STILL_READING_RESPONSE,
)
async def reread_dataset(
    context: RequestContextDep,
    dataset_id: str,
    body: RereadRequest,
    query: Annotated[WaitQuery, Query()],
    response: Response,
    idempotency_key: IdempotencyKey = None,
) -> Dataset:
    """Create a dataset from the same files, read with these options. This one may have failed.

    Earlier explicit options are kept unless you override them or send null. With a `layout`, only
    the file format options are kept.
    """
    timeout_seconds = _get_ingest_timeout(context, query)
    service = DatasetSubmissionService(
        context, idempotency_key, timeout_seconds, parent_reference=dataset_id
    )
    result = await service.submit_reread(body)
    return await _respond_with_dataset(context, result, response)


@router.post(
    "/v1/jobs",
    status_code=202,
    response_model=Job,
    responses=describe_errors(400, 404, 409, 413, 429, 507),
)
async def create_job(
    context: RequestContextDep,
    body: JobRequest,
    query: Annotated[WaitQuery, Query()],
    response: Response,
    idempotency_key: IdempotencyKey = None,
) -> Any:
    """Start a job on a dataset. The response is 202 whatever the job's status."""
    job_id = await run_in_threadpool(submit_job, context, body, idempotency_key)
    return await _respond_with_job(context, job_id, context.get_wait_timeout(query), response)
