"""Routes that query a dataset or a selection from it: items, thresholds and explanations."""

from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import create_model
from starlette.concurrency import run_in_threadpool

from app.http.dependencies import RequestContextDep, WaitQuery, create_router
from app.http.errors import describe_errors
from app.http.pagination import (
    PageQuery,
    Paginator,
    build_json_response,
    compute_max_labels_per_page,
)
from app.schemas.common import BoundedLabels, Page
from app.schemas.dataset_queries import ExplainRequest, Explanation, Thresholds
from app.schemas.datasets import Item, Lookup
from app.services import dataset_queries
from app.services.worker_requests import DEFAULT_RESPONSE_TIMEOUT_SECONDS
from miner.options_base import Options, Text, Trait
from miner.parameters import MiningParameters, Selection
from miner.results.queries import FilterLabels

router = create_router("Datasets")


class SelectionQuery(Selection):
    where: Annotated[tuple[str, ...], Trait.SELECTS] = ()  # type: ignore[assignment]
    """`Country=France`, repeated for several values or attributes; or one JSON object."""
    where_not: Annotated[tuple[str, ...], Trait.SELECTS] = ()  # type: ignore[assignment]
    """Same syntax as `where`."""


class ItemQuery(SelectionQuery, PageQuery):
    q: Text | None = None
    """Only items whose label or name contains this text, ignoring case."""


_CONSTRAINT_FIELDS: dict[str, Any] = {
    name: (field.annotation, field)
    for name, field in MiningParameters.model_fields.items()
    if name in ("target", "min_size", "max_size")
}
_ItemsetConstraints: Any = create_model(
    "ItemsetConstraints", __base__=Options, **_CONSTRAINT_FIELDS
)


class ThresholdQuery(_ItemsetConstraints, SelectionQuery, WaitQuery):
    include: BoundedLabels = ()
    exclude: BoundedLabels = ()


class LookupQuery(Options):
    item: FilterLabels = ()
    """An item or a group, as a user entered it. Repeat it for several."""


@router.get(
    "/v1/datasets/{dataset_id}/items",
    response_model=Page[Item],
    responses=describe_errors(404, 409),
)
async def list_items(
    context: RequestContextDep, dataset_id: str, query: Annotated[ItemQuery, Query()]
) -> Response:
    """List the items of the dataset or of a selection from it, most frequent first."""
    dataset = await run_in_threadpool(context.get_ready_dataset, dataset_id)
    paginator = Paginator(query, context.owner, dataset.id)
    offset = paginator.decode_offset()
    limit = min(query.limit, compute_max_labels_per_page(dataset.longest_label))
    selection = dataset_queries.extract_selection(dict(query))
    items = await dataset_queries.list_items(
        context, dataset, selection, search_text=query.q or "", offset=offset, limit=limit + 1
    )
    return build_json_response(paginator.build_offset_page(items, offset, limit))


@router.get("/v1/datasets/{dataset_id}/lookup", responses=describe_errors(404, 409))
async def look_up_items(
    context: RequestContextDep, dataset_id: str, query: Annotated[LookupQuery, Query()]
) -> Lookup:
    """Get the label and the name of each `item`, or its near matches if it is unknown."""
    matches = await context.executors.scans.run(
        context.owner, dataset_queries.look_up_items, context, dataset_id, query.item
    )
    return Lookup(data=matches)


@router.get(
    "/v1/datasets/{dataset_id}/thresholds",
    response_model=Thresholds,
    responses=describe_errors(404, 409),
)
async def get_thresholds(
    context: RequestContextDep, dataset_id: str, query: Annotated[ThresholdQuery, Query()]
) -> Any:
    """Count the itemsets exactly at a series of decreasing supports, to help choose one.

    The series ends with the first count above the result limit. If its time limit of one second
    expires before that, `is_complete` is false.
    """
    timeout_seconds = context.get_wait_timeout(query, DEFAULT_RESPONSE_TIMEOUT_SECONDS)
    fields = query.model_dump(exclude={"wait"})
    return await dataset_queries.sweep_thresholds(context, dataset_id, fields, timeout_seconds)


@router.post(
    "/v1/datasets/{dataset_id}/explain",
    response_model=Explanation,
    responses=describe_errors(400, 404, 409, 413),
)
async def explain(
    context: RequestContextDep,
    dataset_id: str,
    body: ExplainRequest,
    query: Annotated[WaitQuery, Query()],
) -> Any:
    """Count any itemset or rule in the data, mined or not. With `job_id`, `reasons` names each
    parameter that excluded it from that job's result."""
    timeout_seconds = context.get_wait_timeout(query, DEFAULT_RESPONSE_TIMEOUT_SECONDS)
    return await dataset_queries.explain_pattern(context, dataset_id, body, timeout_seconds)
