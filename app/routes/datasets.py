"""Routes that list, get and delete datasets."""

from typing import Annotated

from fastapi import Query, Response

from app.http.dependencies import RequestContextDep, WaitQuery, create_router
from app.http.errors import describe_errors
from app.http.pagination import PageQuery, Paginator, build_json_response
from app.schemas.common import Alias, Page
from app.schemas.datasets import Dataset
from app.services import datasets
from miner.options_base import Options

router = create_router("Datasets")


class DatasetQuery(PageQuery):
    alias: Alias | None = None


class DatasetDeletionQuery(Options):
    cascade: bool = False
    """Delete the dataset's jobs too."""


@router.get("/v1/datasets", response_model=Page[Dataset])
async def list_datasets(
    context: RequestContextDep, query: Annotated[DatasetQuery, Query()]
) -> Response:
    """List your datasets, newest first."""
    paginator = Paginator(query, context.owner, "datasets")

    def build_response() -> Response:
        page = datasets.list_datasets(
            context, alias=query.alias, limit=query.limit, before_id=paginator.decode_position()
        )
        return build_json_response(paginator.build_page(page.records, page.next_before_id))

    return await context.executors.pages.run(context.owner, build_response)


@router.get("/v1/datasets/{dataset_id}", responses=describe_errors(404))
async def get_dataset(
    context: RequestContextDep,
    dataset_id: str,
    query: Annotated[WaitQuery, Query()],
    response: Response,
) -> Dataset:
    """Get a dataset and its reading options. `Retry-After` is set while it is being read."""
    dataset = await datasets.wait_for_dataset(context, dataset_id, context.get_wait_timeout(query))
    if dataset.status == "reading":
        response.headers["Retry-After"] = "1"
    return await datasets.describe_dataset(context, dataset)


@router.delete("/v1/datasets/{dataset_id}", status_code=204, responses=describe_errors(404, 409))
def delete_dataset(
    context: RequestContextDep, dataset_id: str, query: Annotated[DatasetDeletionQuery, Query()]
) -> None:
    """Delete a dataset. If jobs refer to it, this requires `cascade=true`."""
    datasets.delete_dataset(context, dataset_id, cascade=query.cascade)
