"""Routes for health checks and Prometheus. They need no key, and expose no owner's data."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from app.http.errors import describe_errors
from app.problems import ProblemError
from app.schemas.common import Health
from app.services.health import find_unavailable_dependencies

router = APIRouter(tags=["Operations"])


@router.get("/healthz", operation_id="alive")
async def check_liveness() -> Health:
    """Check that the server responds."""
    return Health()


@router.get("/readyz", operation_id="ready", responses=describe_errors(503))
def check_readiness(request: Request) -> Health:
    """Check that the server can run a job. If not, `down` lists which of `database`, `broker`,
    `storage` and `workers` are unavailable."""
    unavailable = find_unavailable_dependencies(request.app.state.container)
    if unavailable:
        detail = f"Not available: {', '.join(unavailable)}."
        raise ProblemError(503, "not_ready", detail, {"Retry-After": "2"}, down=unavailable)
    return Health()


@router.get(
    "/metrics",
    operation_id="metrics",
    response_class=Response,
    responses=describe_errors(503) | {200: {"content": {"text/plain": {}}}},
)
def get_prometheus_metrics(request: Request) -> Response:
    """Get the service's metrics in the Prometheus text format."""
    body = generate_latest(request.app.state.metrics_registry)
    return Response(body, media_type=CONTENT_TYPE_LATEST)
