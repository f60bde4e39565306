"""Limits each owner's in-flight usage in this process: upload bytes, or open exports."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class OwnerUsageLimiter:
    """Not thread-safe: use it only on the event loop's thread."""

    def __init__(self) -> None:
        self._usage_by_owner = Counter[str]()

    @contextmanager
    def reserve(self, owner: str, limit: int, error: Exception) -> Iterator[Callable[[int], None]]:
        """Yield a function that grows this reservation to a given total. Release it on exit.

        The function raises `error` if the owner's reservations together would exceed `limit`.
        """
        reserved = 0

        def grow_reservation(total: int) -> None:
            nonlocal reserved
            increase = total - reserved
            if increase <= 0:
                return
            if self._usage_by_owner[owner] + increase > limit:
                raise error
            self._usage_by_owner[owner] += increase
            reserved = total

        try:
            yield grow_reservation
        finally:
            self._usage_by_owner -= Counter({owner: reserved})
