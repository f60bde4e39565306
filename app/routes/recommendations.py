"""Routes that recommend items for a basket."""

import hashlib
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError

from app.http.dependencies import (
    REJECT_QUERY_PARAMETERS,
    RequestContext,
    RequestContextDep,
    create_router,
)
from app.http.errors import describe_errors
from app.schemas.recommendations import RecommendationQuery, RecommendationRequest, Recommendations
from app.services.recommendations import recommend_items

_PATH = "/v1/jobs/{job_id}/recommendations"
_NOT_MODIFIED_RESPONSE: dict[int | str, dict[str, Any]] = {
    304: {"description": "`If-None-Match` contains the `ETag` of this response."}
}

router = create_router("Results")


async def get_recommendations(
    context: RequestContextDep, job_id: str, query: Annotated[RecommendationQuery, Query()]
) -> Response:
    """Recommend items to add to a basket, each with its rule. Repeat `item` for several items."""
    cache = context.request.app.state.recommender_cache
    content = await recommend_items(context, cache, job_id, query.item, query)
    etag = f'"{hashlib.sha256(content).hexdigest()[:32]}"'
    headers = {"ETag": etag, "Cache-Control": "private, no-cache"}
    client_etags = context.request.headers.get("if-none-match", "")
    if etag in client_etags or client_etags.strip() == "*":
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type="application/json")


class _FastPathRoute(APIRoute):
    """Skips FastAPI's dependency resolution, a quarter of a request's time, for valid queries."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        default_handler = super().get_route_handler()

        async def handle_request(request: Request) -> Response:
            parameters = request.query_params
            list_parameters = {
                name: parameters.getlist(name) for name in ("item", "exclude") if name in parameters
            }
            try:
                query = RecommendationQuery.model_validate({**parameters, **list_parameters})
            except ValidationError:
                return await default_handler(request)  # which reports the error
            job_id = request.path_params["job_id"]
            return await get_recommendations(RequestContext(request), job_id, query)

        return handle_request


router.add_api_route(
    _PATH,
    get_recommendations,
    response_model=Recommendations,
    responses=describe_errors(404, 409) | _NOT_MODIFIED_RESPONSE,
    route_class_override=_FastPathRoute,
)


@router.post(
    _PATH,
    response_model=Recommendations,
    responses=describe_errors(400, 404, 409, 413),
    dependencies=REJECT_QUERY_PARAMETERS,
)
async def recommend(
    context: RequestContextDep, job_id: str, body: RecommendationRequest
) -> Response:
    """Recommend items to add to a basket, each with its rule."""
    cache = context.request.app.state.recommender_cache
    content = await recommend_items(context, cache, job_id, body.items, body)
    return Response(content, media_type="application/json")
