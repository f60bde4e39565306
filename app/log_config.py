"""Log output as JSON lines or as text, with the ids of the current request or task."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from app.settings import Settings

_log_context: ContextVar[dict[str, Any] | None] = ContextVar("log_context", default=None)


@contextmanager
def bind_log_context(**fields: Any) -> Iterator[None]:
    """Add the `fields` that are not None to every record logged inside the block."""
    added_fields = {name: value for name, value in fields.items() if value is not None}
    token = _log_context.set((_log_context.get() or {}) | added_fields)
    try:
        yield
    finally:
        _log_context.reset(token)


class LogFormatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        timestamp = datetime.fromtimestamp(record.created, UTC)
        fields = (_log_context.get() or {}) | getattr(record, "fields", {})
        traceback = self.formatException(record.exc_info) if record.exc_info else None
        if self._as_json:
            entry = {
                "time": timestamp.isoformat(),
                "level": record.levelname.lower(),
                "logger": record.name,
                "message": record.getMessage(),
                **fields,
            }
            if traceback:
                entry["trace"] = traceback
            return json.dumps(entry, default=str)
        pairs = (f"{name}={value}" for name, value in fields.items())
        line = " ".join([f"{timestamp.astimezone():%X}", record.getMessage(), *pairs])
        return f"{line}\n{traceback}" if traceback else line


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler(sys.__stderr__)
    log_format = settings.log_format or ("text" if handler.stream.isatty() else "json")
    handler.setFormatter(LogFormatter(as_json=log_format == "json"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("app", "worker"):
        logging.getLogger(package).setLevel(logging.INFO)
