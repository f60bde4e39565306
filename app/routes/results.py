"""Routes that list, count and export the rows of each result kind."""

from typing import Annotated, Any, Literal

from fastapi import Query, Response
from pydantic import create_model
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from app.http.dependencies import RequestContext, RequestContextDep, create_router
from app.http.downloads import EXPORT_ROUTE_OPTIONS, build_download_response
from app.http.errors import describe_errors
from app.http.pagination import (
    PageQuery,
    Paginator,
    build_json_response,
    compute_max_labels_per_page,
)
from app.repositories.records import JobWithDatasetRecord
from app.schemas.common import Page
from app.schemas.jobs import ComparisonSizes
from app.schemas.results import ChangePage, Itemset, MatchCount, Rule
from app.services.result_export import export_result
from app.services.result_queries import (
    PageRequest,
    ResultPage,
    count_result_rows,
    fetch_result_page,
    get_job_with_result,
)
from miner.options_base import Options
from miner.results import kinds
from miner.results.export.formats import ExportOptions
from miner.results.kinds import ResultKind
from miner.results.queries import RowFilter

_ERRORS = describe_errors(404, 409)

router = create_router("Results")


async def _build_page_response(
    context: RequestContext,
    job: JobWithDatasetRecord,
    kind: ResultKind[Any],
    query: PageQuery,
    extra_fields: dict[str, Any],
) -> Response:
    # A cursor is the index of the next row, so a late page costs no more than the first.
    paginator = Paginator(query, context.owner, job.id, kind.name, "by row")
    request = PageRequest(
        row_filter=query if isinstance(query, RowFilter) else None,
        start_row=paginator.decode_row_index(),
        max_rows=query.limit,
        max_items=compute_max_labels_per_page(job.longest_label),
    )

    def render(page: ResultPage) -> Response:
        return build_json_response(paginator.build_page(page.rows, page.next_row) | extra_fields)

    return await fetch_result_page(context, job, kind, request, render)


def create_list_query_model(kind: ResultKind[Any]) -> Any:
    assert kind.filter_model is not None
    return create_model("ListQuery", __base__=(PageQuery, kind.filter_model))


def create_export_query_model(kind: ResultKind[Any]) -> Any:
    assert kind.filter_model is not None
    return create_model("ExportQuery", __base__=(kind.filter_model, ExportOptions))


def add_result_routes(kind: ResultKind[Any], row_model: Any, description: str) -> None:
    """Add the operations `list_<kind>`, `count_<kind>` and `export_<kind>`.

    `kind` must have a filter model. `description` documents the list operation.
    """
    path = f"/v1/jobs/{{job_id}}/{kind.name}"
    filter_model: Any = kind.filter_model
    list_model: Any = create_list_query_model(kind)
    export_model: Any = create_export_query_model(kind)

    @router.get(
        path,
        name=f"list_{kind.name}",
        description=description,
        response_model=Page[row_model],
        responses=_ERRORS,
    )
    async def list_rows(
        context: RequestContextDep, job_id: str, query: Annotated[list_model, Query()]
    ) -> Response:
        job = await run_in_threadpool(get_job_with_result, context, job_id, kind)
        return await _build_page_response(context, job, kind, query, extra_fields={})

    @router.get(
        f"{path}/count",
        name=f"count_{kind.name}",
        description=f"The number of {kind.name} that pass the filters.",
        response_model=MatchCount,
        responses=_ERRORS,
    )
    async def count_rows(
        context: RequestContextDep, job_id: str, query: Annotated[filter_model, Query()]
    ) -> MatchCount:
        job = await run_in_threadpool(get_job_with_result, context, job_id, kind)
        return MatchCount(count=await count_result_rows(context, job, kind, query))

    format_names = ", ".join(f"`{name}`" for name in kind.export_formats)

    @router.get(
        f"{path}/export",
        name=f"export_{kind.name}",
        description=f"All {kind.name} that pass the filters, as one file. Formats: {format_names}.",
        **EXPORT_ROUTE_OPTIONS,
    )
    async def export_rows(
        context: RequestContextDep, job_id: str, query: Annotated[export_model, Query()]
    ) -> StreamingResponse:
        job = await run_in_threadpool(get_job_with_result, context, job_id, kind)
        export = await export_result(context, job, kind, options=query, row_filter=query)
        return build_download_response(export)


add_result_routes(
    kinds.ITEMSETS, Itemset, "The itemsets, by descending count, then by size, then alphabetically."
)
add_result_routes(kinds.RULES, Rule, "The rules of a job that had `min_confidence`, best first.")


# The two kinds of changes share their routes, and the parameter `kind` selects one.
class ChangeSelector(Options):
    kind: Literal["itemsets", "rules"] = "itemsets"

    @property
    def result_kind(self) -> ResultKind[Any]:
        return kinds.RULE_CHANGES if self.kind == "rules" else kinds.ITEMSET_CHANGES


class ChangeListQuery(PageQuery, ChangeSelector): ...


class ChangeExportQuery(ChangeSelector, ExportOptions): ...


@router.get("/v1/jobs/{job_id}/changes", response_model=ChangePage, responses=_ERRORS)
async def list_changes(
    context: RequestContextDep, job_id: str, query: Annotated[ChangeListQuery, Query()]
) -> Response:
    """The significant differences from the job's `baseline`, largest first."""
    job = await run_in_threadpool(get_job_with_result, context, job_id, query.result_kind)
    assert job.comparison is not None
    sizes = {name: job.comparison[name] for name in ComparisonSizes.model_fields}
    return await _build_page_response(context, job, query.result_kind, query, extra_fields=sizes)


@router.get("/v1/jobs/{job_id}/changes/export", **EXPORT_ROUTE_OPTIONS)
async def export_changes(
    context: RequestContextDep, job_id: str, query: Annotated[ChangeExportQuery, Query()]
) -> StreamingResponse:
    """All changes, as one file in `csv`, `jsonl`, `parquet` or `xlsx`."""
    job = await run_in_threadpool(get_job_with_result, context, job_id, query.result_kind)
    return build_download_response(await export_result(context, job, query.result_kind, query))
