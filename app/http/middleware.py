"""Middleware for every request: authentication before the body is read, limits and logging."""

import ipaddress
import logging
import re
import secrets
import time

from prometheus_client import Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.concurrency.deadline import WaitDeadline, current_deadline
from app.concurrency.query_coalescer import QueryCoalescer
from app.container import ServiceContainer
from app.http.body_limit import BodyLimiter
from app.http.errors import build_error_response
from app.log_config import bind_log_context
from app.problems import ProblemError
from app.repositories.owners import LOCAL_OWNER, fetch_key_owner

_PROXY_HEADERS = (
    "forwarded",
    "via",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-real-ip",
)
_HOST_PATTERN = re.compile(r"(?:\[(?P<v6>[^\]]*)\]|(?P<name>[^:]*))(?::\d+)?")
_REQUEST_ID_PATTERN = re.compile(r"[\w.-]{1,64}", re.ASCII)
_LOGGED_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE")

log = logging.getLogger(__name__)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def require_local_request(method: str, headers: Headers) -> None:
    """Reject a keyless request that a proxy, or a browser on another site's behalf, relayed."""
    host = _HOST_PATTERN.fullmatch(headers.get("host", ""))
    if not host or not is_loopback(host["v6"] or host["name"] or ""):
        detail = "Without an API key, address this server as localhost or 127.0.0.1."
        raise ProblemError(403, "not_local", detail)
    if any(name in headers for name in _PROXY_HEADERS):
        detail = "A request through a proxy needs an API key: basketrie keys create NAME."
        raise ProblemError(403, "not_local", detail)
    server_origin = f"http://{headers['host']}"
    is_same_origin = headers.get("origin", server_origin) == server_origin
    is_same_origin &= headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    if method not in ("GET", "HEAD") and not is_same_origin:
        detail = "A cross-site request needs an API key for any method other than GET and HEAD."
        raise ProblemError(403, "cross_site", detail)


def _choose_request_id(headers: Headers) -> str:
    """Return the client's `X-Request-Id`, or a random id if that is invalid or may be a key."""
    client_id = headers.get("x-request-id", "")
    if _REQUEST_ID_PATTERN.fullmatch(client_id) and not client_id.startswith("bt_"):
        return client_id
    return secrets.token_hex(8)


class RequestMiddleware:
    def __init__(
        self,
        app: ASGIApp,
        *,
        container: ServiceContainer,
        needs_keys: bool,
        request_durations: Histogram,
    ) -> None:
        self._app = app
        self._container = container
        self._needs_keys = needs_keys
        self._request_durations = request_durations
        self._query_coalescer = QueryCoalescer()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start_time = time.perf_counter()
        headers = Headers(scope=scope)
        request_id = _choose_request_id(headers)
        status = 0  # until the response starts

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(
                    {"x-request-id": request_id, "x-content-type-options": "nosniff"}
                )
            await send(message)

        settings = self._container.settings
        deadline = WaitDeadline(receive, settings.max_wait_seconds)
        with bind_log_context(request_id=request_id), current_deadline.set(deadline):
            try:
                if scope["path"].startswith("/v1/"):
                    scope["state"] = {"owner": await self._authenticate(scope["method"], headers)}
                await self._app(scope, BodyLimiter(scope, deadline, settings), send_with_headers)
            except Exception as error:
                if status:
                    raise
                await build_error_response(error)(scope, receive, send_with_headers)
            finally:
                self._record_request(scope, status, time.perf_counter() - start_time)

    async def _authenticate(self, method: str, headers: Headers) -> str:
        """Return the request's owner."""
        if not self._needs_keys and "authorization" not in headers:
            require_local_request(method, headers)
            return LOCAL_OWNER
        scheme, _, key = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            owner = await self._query_coalescer.run_query(
                fetch_key_owner, self._container.database, key.strip()
            )
            if owner:
                return owner
        code = "invalid_key" if key else "missing_key"
        detail = (
            "Send a valid key as Authorization: Bearer KEY. An operator creates one with: "
            "basketrie keys create NAME"
        )
        raise ProblemError(401, code, detail, {"WWW-Authenticate": "Bearer"})

    def _record_request(self, scope: Scope, status: int, duration_seconds: float) -> None:
        """Log only the route's pattern and valid ids: a raw path or query could contain a key."""
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in _LOGGED_METHODS else "other"
        self._request_durations.labels(method, route, status).observe(duration_seconds)
        if not scope["path"].startswith("/v1/"):
            return
        path_parameters = scope.get("path_params", {}) if status < 400 else {}
        fields = {
            "status": status,
            "ms": round(duration_seconds * 1000, 1),
            **path_parameters,
            **scope.get("state", {}),
        }
        log.info("%s %s", method, route, extra={"fields": fields})
