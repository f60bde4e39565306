"""Small thread pools for memory-intensive work, which bound the API's memory use."""

import asyncio
import contextvars
import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

_THREAD_COUNT = 3


class FairExecutor:
    """A thread pool of which one owner can use all threads but one. Queued calls use none."""

    def __init__(self, name: str) -> None:
        self._pool = ThreadPoolExecutor(_THREAD_COUNT, name)
        self._semaphores = weakref.WeakValueDictionary[str, asyncio.Semaphore]()

    async def run[Result](
        self, owner: str, function: Callable[..., Result], *arguments: Any
    ) -> Result:
        async with self._semaphores.setdefault(owner, asyncio.Semaphore(_THREAD_COUNT - 1)):
            future = self._pool.submit(contextvars.copy_context().run, function, *arguments)
            return await asyncio.wrap_future(future)

    async def stream(self, owner: str, chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
        """Yield the non-empty chunks. Each is a separate call, so a slow client holds no thread."""
        while (chunk := await self.run(owner, next, chunks, None)) is not None:
            if chunk:
                yield chunk


class Executors:
    """Separate pools, so that a page never queues behind a sort, nor a sort behind an export."""

    def __init__(self) -> None:
        self.pages = FairExecutor("pages")
        self.scans = FairExecutor("scans")
        self.exports = FairExecutor("exports")
