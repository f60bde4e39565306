"""Runs a function periodically on its own thread."""

import logging
import threading
from collections.abc import Callable

from app.db.database import UNAVAILABLE_ERRORS

log = logging.getLogger(__name__)


def start_periodic_task(
    function: Callable[[], object], interval_seconds: float, stop_event: threading.Event
) -> threading.Thread:
    """Call `function` until `stop_event` is set. Of consecutive failures, the first is logged."""
    name = function.__name__

    def run_loop() -> None:
        is_failing = False
        while not stop_event.is_set():
            try:
                function()
                is_failing = False
            except Exception as error:
                if not is_failing:
                    is_outage = isinstance(error, (*UNAVAILABLE_ERRORS, OSError))
                    log.warning("%s failed: %s", name, type(error).__name__, exc_info=not is_outage)
                is_failing = True
            stop_event.wait(interval_seconds)

    thread = threading.Thread(target=run_loop, name=name, daemon=True)
    thread.start()
    return thread
