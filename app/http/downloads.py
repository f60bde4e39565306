"""The HTTP side of exports: the per-owner limit, the OpenAPI responses and the headers."""

import re
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote

from fastapi import Depends
from starlette.responses import StreamingResponse

from app.http.dependencies import RequestContextDep
from app.http.errors import describe_errors
from app.problems import ProblemError
from app.services.result_export import ExportStream
from miner.results.export.formats import MEDIA_TYPES

MAX_CONCURRENT_EXPORTS = 32
# A generated client uses the first media type that it knows, and must not decode Parquet as text.
_DOCUMENTED_MEDIA_TYPES = [
    "application/octet-stream",
    *(media_type.split(";")[0] for media_type in MEDIA_TYPES.values()),
]
_BINARY_CONTENT = {"schema": {"type": "string", "format": "binary"}}


async def _reserve_export_slot(context: RequestContextDep) -> AsyncIterator[None]:
    """Limit an owner's open exports. Each holds a chunk in memory, however slowly it is read."""
    detail = (
        f"You have {MAX_CONCURRENT_EXPORTS} exports in progress, which is the limit. "
        "Retry when one has finished."
    )
    error = ProblemError(429, "too_many_exports", detail, {"Retry-After": "5"})
    limiter = context.request.app.state.export_limiter
    with limiter.reserve(context.owner, MAX_CONCURRENT_EXPORTS, error) as acquire:
        acquire(1)
        yield


# Keyword arguments for the decorator of an export route.
EXPORT_ROUTE_OPTIONS: dict[str, Any] = {
    "response_class": StreamingResponse,
    "responses": describe_errors(404, 409, 429)
    | {200: {"content": dict.fromkeys(_DOCUMENTED_MEDIA_TYPES, _BINARY_CONTENT)}},
    "dependencies": [Depends(_reserve_export_slot)],
}


def build_download_response(export: ExportStream) -> StreamingResponse:
    ascii_filename = re.sub(r"[^ -~]", "_", export.filename)
    disposition = f'attachment; filename="{ascii_filename}"'
    if export.format == "xlsx":  # Only a workbook's name contains user input.
        disposition += f"; filename*=UTF-8''{quote(export.filename)}"
    return StreamingResponse(
        export.chunks,
        media_type=MEDIA_TYPES[export.format],
        headers={"Content-Disposition": disposition},
    )
