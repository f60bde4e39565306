"""Polls SQL on behalf of all requests that wait for a row to change. None holds a connection."""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any

from starlette.concurrency import run_in_threadpool

from app.concurrency.deadline import get_remaining_seconds
from app.db.database import UNAVAILABLE_ERRORS, Database
from app.repositories.polling import HasStatus, PolledTable, RowVersion, get_row_version

_MIN_INTERVAL_SECONDS = 0.003
_MAX_INTERVAL_SECONDS = 0.2


@dataclass(eq=False)
class _Waiter[Record: HasStatus]:
    table: PolledTable[Record]
    row_id: str
    version: RowVersion | None = ()  # None once the row is deleted
    record: Record | None = None
    start_time: float = field(default_factory=time.monotonic)
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class StatusPoller:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiters: set[_Waiter[Any]] = set()
        self._waiter_added = asyncio.Event()
        self._poll_task: asyncio.Task[None] | None = None
        self.is_closing = False  # Setting it releases all waiters, so that the server can stop.

    async def iter_changes[Record: HasStatus](
        self, table: PolledTable[Record], row_id: str, idle_timeout_seconds: float
    ) -> AsyncGenerator[Record | None]:
        """Yield the row at each change until it is deleted, and None at each idle timeout."""
        waiter = _Waiter(table, row_id)
        self._waiters.add(waiter)
        self._waiter_added.set()
        if self._poll_task is None or self._poll_task.done():
            self._poll_task = asyncio.create_task(self._poll_tables())
        try:
            while not self.is_closing:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(waiter.changed.wait(), idle_timeout_seconds)
                if waiter.version is None:
                    return
                record = waiter.record
                waiter.record = None
                waiter.changed.clear()
                yield record
        finally:
            self._waiters.discard(waiter)

    async def wait_for_status_change[Record: HasStatus](
        self,
        table: PolledTable[Record],
        row_id: str,
        statuses: tuple[str, ...],
        timeout_seconds: float,
    ) -> Record | None:
        """Return the row once its status is not in `statuses`.

        Return None if the row is deleted, or if the timeout or the request's deadline expires.
        """
        timeout_seconds = min(timeout_seconds, get_remaining_seconds())
        if timeout_seconds <= 0:
            return None
        with contextlib.suppress(TimeoutError):
            async with (
                asyncio.timeout(timeout_seconds),
                contextlib.aclosing(self.iter_changes(table, row_id, timeout_seconds)) as records,
            ):
                async for record in records:
                    if record and record.status not in statuses:
                        return record
        return None

    async def _poll_tables(self) -> None:
        while self._waiters:
            await self._wait_for_next_poll()
            for table in {waiter.table for waiter in self._waiters}:
                waiters = [waiter for waiter in self._waiters if waiter.table is table]
                with contextlib.suppress(*UNAVAILABLE_ERRORS):
                    changes = await run_in_threadpool(self._fetch_changes, table, waiters)
                    for waiter, record in changes:
                        waiter.version = get_row_version(record) if record else None
                        waiter.record = record
                        waiter.changed.set()
            if self.is_closing:
                for waiter in self._waiters:
                    waiter.changed.set()

    async def _wait_for_next_poll(self) -> None:
        """Back off as the newest waiter ages: short work is seen early, long work polled rarely."""
        min_age_seconds = time.monotonic() - max(waiter.start_time for waiter in self._waiters)
        self._waiter_added.clear()
        await asyncio.sleep(_MIN_INTERVAL_SECONDS * (1 + len(self._waiters) / 20))
        backoff_seconds = min(min_age_seconds / 30, _MAX_INTERVAL_SECONDS)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._waiter_added.wait(), backoff_seconds)

    def _fetch_changes[Record: HasStatus](
        self, table: PolledTable[Record], waiters: list[_Waiter[Record]]
    ) -> list[tuple[_Waiter[Record], Record | None]]:
        """Return the waiters whose row changed. Only those rows are fetched in full, once each."""
        versions = table.fetch_versions(self._database, {waiter.row_id for waiter in waiters})
        outdated = [
            waiter
            for waiter in waiters
            if waiter.row_id not in versions or versions[waiter.row_id] != waiter.version
        ]
        records = table.fetch_records(self._database, {waiter.row_id for waiter in outdated})
        return [(waiter, records.get(waiter.row_id)) for waiter in outdated]
