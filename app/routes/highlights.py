"""Routes that list and export a job's highlights."""

from typing import Annotated

from fastapi import Query, Response
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from app.http.dependencies import RequestContextDep, create_router
from app.http.downloads import EXPORT_ROUTE_OPTIONS, build_download_response
from app.http.errors import describe_errors
from app.http.pagination import build_json_response, compute_max_labels_per_page
from app.schemas.results import Highlights
from app.services.highlights import load_highlights
from app.services.result_export import export_table
from app.services.result_queries import get_job_with_result
from miner.results.export.formats import ExportOptions
from miner.results.highlights import HighlightOptions, HighlightOrder

router = create_router("Results")


class HighlightExportQuery(HighlightOrder, ExportOptions): ...


@router.get(
    "/v1/jobs/{job_id}/highlights", response_model=Highlights, responses=describe_errors(404, 409)
)
async def list_highlights(
    context: RequestContextDep, job_id: str, query: Annotated[HighlightOptions, Query()]
) -> Response:
    """List the highlights: statistically significant bundles with no item in common.

    For a job with `predict`: rules, each chosen for the most target transactions not yet covered.
    """
    job = await run_in_threadpool(get_job_with_result, context, job_id)
    max_labels = compute_max_labels_per_page(job.longest_label)
    table, note = await load_highlights(
        context, job, query, limit=query.limit, max_labels=max_labels
    )
    return build_json_response({"data": table.to_rows(), "note": note})


@router.get("/v1/jobs/{job_id}/highlights/export", **EXPORT_ROUTE_OPTIONS)
async def export_highlights(
    context: RequestContextDep, job_id: str, query: Annotated[HighlightExportQuery, Query()]
) -> StreamingResponse:
    """Export up to 1,000 highlights as one file."""
    job = await run_in_threadpool(get_job_with_result, context, job_id)
    max_labels = compute_max_labels_per_page(job.longest_label)
    table, _ = await load_highlights(context, job, query, limit=query.limit, max_labels=max_labels)
    return build_download_response(export_table(context, job, table, query))
