"""The broker of embedded mode. Kombu's memory transport polls, at 8% of a CPU when idle."""

from typing import Any

from kombu.transport import memory

_GET_TIMEOUT_SECONDS = 1


class BlockingChannel(memory.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        """Block on the queue, which is safe because each worker consumes only one."""
        messages = self._queue_for(queue)  # type: ignore[no-untyped-call]
        return messages.get(timeout=_GET_TIMEOUT_SECONDS)


class BlockingTransport(memory.Transport):
    Channel = BlockingChannel
    polling_interval = 0.005
