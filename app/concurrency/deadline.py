"""Limits how long one request waits in total, so that its response precedes a proxy's timeout."""

import time
from contextvars import ContextVar

from starlette.types import Message, Receive


class WaitDeadline:
    """Wraps `receive`, and restarts with each body chunk, as a proxy's read timeout does."""

    def __init__(self, receive: Receive, timeout_seconds: float) -> None:
        self._receive = receive
        self._timeout_seconds = timeout_seconds
        self.expires_at = time.monotonic() + timeout_seconds

    async def __call__(self) -> Message:
        message = await self._receive()
        self.expires_at = time.monotonic() + self._timeout_seconds
        return message


current_deadline = ContextVar[WaitDeadline]("current_deadline")


def get_remaining_seconds() -> float:
    """Return how much longer the current request may wait. It is negative past the deadline."""
    return current_deadline.get().expires_at - time.monotonic()
