"""Concurrent requests share a query, but never one that started before they did."""

import asyncio
import threading

from app.concurrency.query_coalescer import QueryCoalescer


def run_requests_during_slow_query(first_outcome):
    """Return the outcomes of one request whose query is running, and of three later ones."""
    query_started = threading.Event()
    query_may_finish = threading.Event()
    outcomes = iter([first_outcome, "new"])

    def run_query():
        query_started.set()
        query_may_finish.wait(30)
        if isinstance(outcome := next(outcomes), Exception):
            raise outcome
        return outcome

    async def send_requests():
        coalescer = QueryCoalescer()
        requests = [asyncio.create_task(coalescer.run_query(run_query))]
        await asyncio.to_thread(query_started.wait, 30)
        requests += [asyncio.create_task(coalescer.run_query(run_query)) for _ in range(4)]
        await asyncio.sleep(0)
        requests.pop(1).cancel()
        query_may_finish.set()
        return await asyncio.gather(*requests, return_exceptions=True)

    return asyncio.run(send_requests())


def test_later_requests_share_the_next_query():
    assert run_requests_during_slow_query("old") == ["old", "new", "new", "new"]


def test_failed_query_fails_all_waiting_requests():
    outage = TimeoutError()
    assert run_requests_during_slow_query(outage) == [outage] * 4
