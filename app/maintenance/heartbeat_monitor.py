"""Detects heartbeat counters that have stopped, without the wall clock, which can jump."""

import time
from collections.abc import Hashable, Iterable

# An outage or a pause that delayed the monitor may have delayed the heartbeats too.
_MAX_SECONDS_PER_CHECK = 1


class HeartbeatMonitor:
    def __init__(self, timeout_seconds: float, interval_seconds: float) -> None:
        """`interval_seconds` is the expected time between two calls of `find_expired`."""
        self._timeout_seconds = timeout_seconds
        self._max_elapsed_seconds = max(_MAX_SECONDS_PER_CHECK, interval_seconds)
        self._last_check_time = time.monotonic()
        self._unchanged_seconds: dict[Hashable, float] = {}

    def find_expired[Heartbeat: Hashable](self, heartbeats: Iterable[Heartbeat]) -> list[Heartbeat]:
        """Return those of the current `heartbeats` that have not changed within the timeout."""
        now = time.monotonic()
        elapsed_seconds = min(now - self._last_check_time, self._max_elapsed_seconds)
        self._last_check_time = now
        previous = self._unchanged_seconds
        current = {
            heartbeat: previous[heartbeat] + elapsed_seconds if heartbeat in previous else 0
            for heartbeat in heartbeats
        }
        self._unchanged_seconds = dict(current.items())
        return [
            heartbeat for heartbeat, seconds in current.items() if seconds > self._timeout_seconds
        ]
