"""Builds the FastAPI application."""

import os
from importlib import metadata

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from prometheus_client import CollectorRegistry, Histogram
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.exceptions import HTTPException

from app.concurrency.executors import Executors
from app.concurrency.owner_limits import OwnerUsageLimiter
from app.concurrency.query_coalescer import QueryCoalescer
from app.concurrency.status_poller import StatusPoller
from app.container import ServiceContainer
from app.http.errors import handle_error
from app.http.middleware import RequestMiddleware
from app.routes import (
    aliases,
    dataset_queries,
    datasets,
    health,
    highlights,
    jobs,
    recommendations,
    results,
    submissions,
)
from app.routes.static_files import mount_static_files
from app.services.metrics_collector import ServiceCollector
from app.services.recommender_cache import RecommenderCache

_DESCRIPTION = """Upload a transaction file, and get its frequent itemsets and association rules.

To try it: open **POST /v1/mine**, choose a file, type a `min_support` such as 0.01, and press
Execute. Then give the job's `id` to **GET /v1/jobs/{job_id}/itemsets**.

Errors are `application/problem+json`, with a stable `code` and a `detail` that says what to do."""

# Routes are matched in this order, so the most latency-sensitive come first.
_ROUTE_MODULES = (
    recommendations,
    submissions,
    jobs,
    highlights,
    results,
    datasets,
    dataset_queries,
    aliases,
    health,
)


def create_app(container: ServiceContainer, *, needs_keys: bool) -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="Basketrie",
        version=metadata.version("basketrie"),
        description=_DESCRIPTION,
        openapi_tags=[{"name": name} for name in ("Start here", "Jobs", "Results")],
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={
            "tryItOutEnabled": True,
            "validatorUrl": None,
            "defaultModelsExpandDepth": 0,
        },
    )
    request_durations = Histogram(
        "basketrie_request_duration_seconds",
        "HTTP requests",
        ("method", "route", "status"),
        registry=None,
    )
    app.state.container = container
    app.state.status_poller = StatusPoller(container.database)
    app.state.executors = Executors()
    app.state.query_coalescer = QueryCoalescer()
    app.state.upload_limiter = OwnerUsageLimiter()
    app.state.export_limiter = OwnerUsageLimiter()
    app.state.recommender_cache = RecommenderCache()
    app.state.metrics_registry = _create_metrics_registry(container, request_durations)
    app.add_middleware(
        RequestMiddleware,
        container=container,
        needs_keys=needs_keys,
        request_durations=request_durations,
    )
    # The middleware handles all other errors. FastAPI would catch these two first.
    app.add_exception_handler(HTTPException, handle_error)
    app.add_exception_handler(RequestValidationError, handle_error)
    for module in _ROUTE_MODULES:
        app.include_router(module.router)
    mount_static_files(app)
    return app


def _create_metrics_registry(
    container: ServiceContainer, request_durations: Histogram
) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(ServiceCollector(container))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        # With `--workers`, each process reports the requests of all processes.
        registry.register(MultiProcessCollector(None))  # type: ignore[no-untyped-call]
    else:
        registry.register(request_durations)
    return registry
