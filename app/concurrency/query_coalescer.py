"""Runs one database query for concurrent requests that need the same result.

This is not a cache: a request only joins a query that has not started. So revoking a key or moving
an alias takes effect immediately.
"""

import asyncio
from collections.abc import Callable, Hashable
from typing import Any

from starlette.concurrency import run_in_threadpool

# The minimum interval between queries while requests overlap. A thread switch and a query cost more
# than a recommendation does. A single client is never delayed.
_BUSY_INTERVAL_SECONDS = 0.008


class QueryCoalescer:
    """Not thread-safe: use it only on the event loop's thread."""

    def __init__(self) -> None:
        self._pending: dict[Hashable, list[asyncio.Future[Any]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()  # The loop holds only weak references.

    async def run_query[Result](self, query: Callable[..., Result], *arguments: Hashable) -> Result:
        """Return `query(*arguments)`, called in a thread once for each batch of equal calls."""
        loop = asyncio.get_running_loop()
        key = (query, *arguments)
        if key not in self._pending:
            task = loop.create_task(self._run_batches(key))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        future: asyncio.Future[Result] = loop.create_future()
        self._pending.setdefault(key, []).append(future)
        return await future

    async def _run_batches(self, key: tuple[Any, ...]) -> None:
        loop = asyncio.get_running_loop()
        is_throttled = False
        try:
            while batch := self._pending[key]:
                self._pending[key] = []
                start_time = loop.time()
                result = await run_in_threadpool(*key)
                for future in batch:
                    if not future.done():
                        future.set_result(result)
                if self._pending[key] or (is_throttled and len(batch) > 1):
                    is_throttled = True
                    await asyncio.sleep(start_time + _BUSY_INTERVAL_SECONDS - loop.time())
        except Exception as error:
            # The next batch fails too: it would only wait for the same outage again.
            for future in (*batch, *self._pending[key]):
                if not future.done():
                    future.set_exception(error)
        finally:
            del self._pending[key]
