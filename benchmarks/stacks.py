"""Creation of a real service stack for a benchmark."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from tests.stack import PostgresServer, Stack


def get_modes() -> list[str]:
    """Return both modes, unless the command line has `--embedded` or `--production`."""
    modes = ["embedded", "production"]
    return [mode for mode in modes if f"--{mode}" in sys.argv] or modes


@contextmanager
def create_stack(mode: str, **settings: Any) -> Iterator[Stack]:
    """Yield a stack that has not been started yet."""
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = stack.enter_context(closing(PostgresServer())) if mode == "production" else None
        yield stack.enter_context(closing(Stack(directory, postgres, **settings)))
