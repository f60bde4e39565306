"""FastAPI dependencies that routes share, and the router factory."""

import json
import re
from collections.abc import Callable, Coroutine
from decimal import Decimal
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request, Response, Security
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import Field

from app.http.errors import describe_errors
from app.problems import make_invalid_parameters_error
from app.services.context import OwnerContext
from miner.options_base import Options, describe_unknown_parameter

MAX_WAIT_SECONDS = 60
_PREFER_WAIT_PATTERN = re.compile(r'(?:^|[,;\s])wait\s*=\s*"?(\d{1,9})\b', re.ASCII | re.IGNORECASE)


class WaitQuery(Options):
    wait: float | None = Field(None, ge=0, le=MAX_WAIT_SECONDS)
    """Delay the response for up to this many seconds, until the status is final. The header
    `Prefer: wait=SECONDS` does the same. The server ends any wait after 55 seconds by default,
    before a proxy's timeout."""


class RequestContext(OwnerContext):
    """The `OwnerContext` of an authenticated request. Only routes may use `request`."""

    def __init__(self, request: Request) -> None:
        app_state = request.app.state
        super().__init__(
            owner=request.state.owner,
            container=app_state.container,
            status_poller=app_state.status_poller,
            executors=app_state.executors,
            query_coalescer=app_state.query_coalescer,
            log_fields=request.scope["state"],
        )
        self.request = request

    def get_wait_timeout(self, query: WaitQuery, default: float = 0) -> float:
        """Return the seconds in the `wait` parameter or the `Prefer` header, or `default`."""
        if query.wait is not None:
            return query.wait
        match = _PREFER_WAIT_PATTERN.search(",".join(self.request.headers.getlist("prefer")))
        return min(int(match[1]), MAX_WAIT_SECONDS) if match else default


async def _create_request_context(request: Request) -> RequestContext:
    return RequestContext(request)


async def _reject_query_parameters(request: Request) -> None:
    if request.query_params:
        name = next(iter(request.query_params))
        raise make_invalid_parameters_error(describe_unknown_parameter(name, ()))


RequestContextDep = Annotated[RequestContext, Depends(_create_request_context)]
REJECT_QUERY_PARAMETERS = [Depends(_reject_query_parameters)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern=r"^[ -~]{1,255}$",
        description="A retry with the same key returns the first request's dataset or job.",
    ),
]


class _DecimalRequest(Request):
    async def json(self) -> Any:
        return json.loads(await self.body(), parse_float=Decimal)


class _DecimalRoute(APIRoute):
    """Parses JSON fractions as `Decimal`, so that thresholds keep their exact value."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        default_handler = super().get_route_handler()

        async def handle_request(request: Request) -> Response:
            return await default_handler(_DecimalRequest(request.scope, request.receive))

        return handle_request


def create_router(tag: str) -> APIRouter:
    # The middleware authenticates. This only declares the scheme for OpenAPI and Swagger UI.
    security_scheme = HTTPBearer(
        scheme_name="apiKey", auto_error=False, description="Not needed on a local server."
    )
    return APIRouter(
        tags=[tag],
        route_class=_DecimalRoute,
        dependencies=[Security(security_scheme)],
        responses=describe_errors(401, 403, 422, 503),
    )
