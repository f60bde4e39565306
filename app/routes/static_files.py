"""Serves the web page's static files. The page uses only the public API."""

from pathlib import Path

from fastapi import FastAPI
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_WEB_DIRECTORY = Path(__file__).parents[1] / "web"
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
# Browsers revalidate each file, so that an upgrade never mixes old and new ones.
_HEADERS = {"Content-Security-Policy": _CONTENT_SECURITY_POLICY, "Cache-Control": "no-cache"}


class _StaticFilesWithHeaders(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def mount_static_files(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def get_index_page() -> FileResponse:
        return FileResponse(_WEB_DIRECTORY / "index.html", headers=_HEADERS)

    app.mount("/web", _StaticFilesWithHeaders(directory=_WEB_DIRECTORY))
