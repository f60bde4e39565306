"""Converts errors to problem+json responses, and describes those in the OpenAPI schema."""

import errno
import logging
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Match

from app.db.database import UNAVAILABLE_ERRORS
from app.problems import ProblemError, make_invalid_parameters_error
from miner.errors import MinerError
from miner.options_base import format_validation_errors

MEDIA_TYPE = "application/problem+json"
_MAX_REPORTED_ERRORS = 10
_RETRY_HEADERS = {"Retry-After": "2"}
_STATUS_DESCRIPTIONS = {
    400: "The request is malformed.",
    401: "The API key is missing, unknown or revoked.",
    403: "Without a key, only direct requests from localhost are accepted.",
    404: "You have no resource with this id.",
    408: "The upload of the body stalled.",
    409: "The state of the dataset or job does not allow this.",
    413: "The body is too large.",
    415: "The body is not multipart/form-data.",
    422: "A parameter, or the file, is invalid; `detail` says what to change.",
    429: "Too many jobs or exports are in progress; see `Retry-After`.",
    503: "The database, the store or a worker is unavailable; see `Retry-After`.",
    507: "The server's disk is full, or your quota is exceeded.",
}

log = logging.getLogger(__name__)


def describe_errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Return the OpenAPI `responses` entries for these error statuses."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}}
    return {
        status: {"description": _STATUS_DESCRIPTIONS[status], "content": content}
        for status in statuses
    }


def convert_to_problem(error: Exception) -> ProblemError:
    match error:
        case ProblemError():
            return error
        case MinerError():
            return ProblemError.from_miner_error(error)
        case RequestValidationError():
            return make_invalid_parameters_error(_describe_validation_error(error))
        case HTTPException(status_code=status):
            hint = " The routes are listed at /docs." if status in (404, 405) else ""
            code = "body_too_large" if status == 413 else HTTPStatus(status).name.lower()
            return ProblemError(status, code, f"{error.detail}.{hint}", dict(error.headers or {}))
        case ClientDisconnect():
            return ProblemError(400, "bad_request", "The connection ended before the body did.")
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            return ProblemError(
                507,
                "storage_full",
                "The server's disk is full. Delete datasets or jobs, or tell its operator.",
            )
        case OSError():
            log.warning("the store failed: %s", error)
            return ProblemError(
                503,
                "storage_unavailable",
                "The file store is unavailable. Try again soon.",
                _RETRY_HEADERS,
            )
        case _ if isinstance(error, UNAVAILABLE_ERRORS):
            log.warning("the database failed: %s", type(getattr(error, "orig", error)).__name__)
            return ProblemError(
                503,
                "database_unavailable",
                "The database is unavailable. Try again soon.",
                _RETRY_HEADERS,
            )
    log.error("unexpected error", exc_info=error)
    return ProblemError(
        500,
        "internal_error",
        "Internal server error. Search the log for the X-Request-Id header's value.",
    )


def _describe_validation_error(error: RequestValidationError) -> str:
    errors = list(error.errors())[:_MAX_REPORTED_ERRORS]
    first_error = errors[0]
    if first_error["type"] == "json_invalid":
        return (
            f"The body is not valid JSON: {first_error['ctx']['error']} at character "
            f"{first_error['loc'][1]}."
        )
    if isinstance(first_error.get("input"), bytes) or (
        first_error["loc"] == ("body",) and first_error["type"] == "missing"
    ):
        return "Send a JSON object, with the header Content-Type: application/json."
    return format_validation_errors(
        {"loc": entry["loc"][1:], "msg": entry["msg"]} for entry in errors
    )


def _find_allowed_methods(request: Request) -> set[str]:
    """Return the methods of all routes that match the request's path."""
    methods: set[str] = set()
    for route in iter_route_contexts(request.app.routes):
        match, _ = route.matches(request.scope)
        if match is not Match.NONE:
            methods.update(route.methods or ())
    if "GET" in methods:
        methods.add("HEAD")
    return methods


async def handle_error(request: Request, error: Exception) -> JSONResponse:
    """Respond to an error that FastAPI caught."""
    response = build_error_response(error)
    # FastAPI lists only the first matching route's methods. A mount's header is complete.
    if response.status_code == 405 and (methods := _find_allowed_methods(request)):
        response.headers["Allow"] = ", ".join(sorted(methods))
    return response


def build_error_response(error: Exception) -> JSONResponse:
    problem = convert_to_problem(error)
    return JSONResponse(problem.body, problem.status, problem.headers, MEDIA_TYPE)
