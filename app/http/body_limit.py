"""Aborts a request whose body is too large or has stalled."""

import asyncio
import re
import time

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope

from app.problems import ProblemError
from app.settings import Settings

MAX_JSON_BYTES = 1 << 20
_UPLOAD_PATH_PATTERN = re.compile(r"/v1/(mine|datasets(/[^/]+/(append|catalog))?)")
_MIN_PROGRESS_BYTES = 1024  # Less than this does not reset the stall timeout.


def make_upload_too_large_error(max_bytes: int) -> ProblemError:
    detail = (
        f"The file is larger than the limit of {max_bytes:,} bytes. Compress it with gzip, or "
        "raise BASKETRIE_MAX_UPLOAD_BYTES."
    )
    return ProblemError(413, "upload_too_large", detail, max_upload_bytes=max_bytes)


class BodyLimiter:
    """Wraps `receive`. For JSON it raises `HTTPException`: FastAPI turns other errors into 400."""

    def __init__(self, scope: Scope, receive: Receive, settings: Settings) -> None:
        self._receive = receive
        self._stall_timeout_seconds = settings.upload_stall_seconds
        is_upload = _UPLOAD_PATH_PATTERN.fullmatch(scope["path"])
        self._max_file_bytes = settings.max_upload_bytes if is_upload else 0
        self._received_bytes = 0
        self._bytes_at_last_progress = 0
        self._stalled_seconds = 0.0
        self._is_complete = False
        self._check_size(int(Headers(scope=scope).get("content-length", 0)))

    def _check_size(self, size_bytes: int) -> None:
        if size_bytes <= self._max_file_bytes + MAX_JSON_BYTES:
            return
        if self._max_file_bytes:
            raise make_upload_too_large_error(self._max_file_bytes)
        raise HTTPException(413, f"The body exceeds the limit of {MAX_JSON_BYTES:,} bytes")

    async def __call__(self) -> Message:
        if self._is_complete:  # Only a disconnect can follow.
            return await self._receive()
        start_time = time.monotonic()
        try:
            async with asyncio.timeout(self._stall_timeout_seconds - self._stalled_seconds):
                message = await self._receive()
        except TimeoutError:
            detail = f"The body stalled for {self._stall_timeout_seconds:g} seconds. Send it again"
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        self._stalled_seconds += time.monotonic() - start_time
        self._received_bytes += len(message.get("body", b""))
        self._is_complete = not message.get("more_body")
        if self._received_bytes - self._bytes_at_last_progress >= _MIN_PROGRESS_BYTES:
            self._bytes_at_last_progress = self._received_bytes
            self._stalled_seconds = 0
        self._check_size(self._received_bytes)
        return message
