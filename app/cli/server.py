"""`basketrie serve`."""

import contextlib
import ctypes
import os
import platform
import signal
import socket
import sys
import tempfile
from functools import partial
from types import FrameType
from typing import Any

import uvicorn
from uvicorn.supervisors import Multiprocess

from app import log_config
from app.cli.admin import prepare_database
from app.container import ServiceContainer
from app.maintenance.sweeper import Sweeper
from app.problems import StartupError
from app.queue.embedded_workers import (
    WorkerLauncher,
    compile_kernels,
    lock_data_directory,
    run_embedded_workers,
)
from app.settings import Settings
from app.startup import suspend_gc

_M_ARENA_MAX = -8


def create_server_app(container: ServiceContainer | None, *, needs_keys: bool) -> Any:
    """Build the app. uvicorn calls this in each API process, after setting its signal handlers."""
    if container is None:
        container = ServiceContainer(Settings())
        log_config.configure_logging(container.settings)
        _limit_malloc_arenas()
    with suspend_gc():
        from app.application import create_app

        app = create_app(container, needs_keys=needs_keys)
    uvicorn_handler: Any = signal.getsignal(signal.SIGTERM)

    def handle_stop_signal(signal_number: int, frame: FrameType | None) -> None:
        app.state.status_poller.is_closing = True
        uvicorn_handler(signal_number, frame)

    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, handle_stop_signal)
    return app


def bind_socket(host: str, port: int) -> socket.socket:
    """Return a bound socket that does not listen yet, so that a port in use is reported early."""
    listener = socket.socket(
        socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP
    )
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        raise StartupError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port."
        ) from None
    return listener


def _limit_malloc_arenas() -> None:
    """Use one glibc arena. By default each thread has one, which retains its peak allocation."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def run_server(host: str, port: int, process_count: int, launch_worker: WorkerLauncher) -> None:
    settings = Settings()
    if process_count > 1 and settings.is_embedded:
        raise StartupError(
            "--workers is for production mode, as an embedded server keeps its queue in one "
            "process. Set BASKETRIE_BROKER_URL, or omit --workers."
        )
    log_config.configure_logging(settings)
    _limit_malloc_arenas()
    # uvicorn re-raises the signal after shutdown. As an exception, it lets `stack` stop workers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        listener = stack.enter_context(bind_socket(host, port))
        container = ServiceContainer(settings)
        if settings.is_embedded:
            stack.enter_context(lock_data_directory(settings))
        prepare_database(settings, container.database)
        worker = None
        if settings.is_embedded:
            compile_kernels()
            worker = stack.enter_context(run_embedded_workers(container, launch_worker))

        with suspend_gc():  # Import late, so that the workers start in parallel.
            import app.application  # noqa: F401
            from app.http.middleware import is_loopback

        address, port = listener.getsockname()[:2]
        needs_keys = not (settings.is_embedded and is_loopback(address))
        app_factory = partial(
            create_server_app, container if process_count == 1 else None, needs_keys=needs_keys
        )
        config = uvicorn.Config(
            app_factory,
            factory=True,
            workers=process_count,
            log_config=None,
            access_log=False,
            lifespan="off",
            timeout_keep_alive=settings.keep_alive_seconds,
            timeout_graceful_shutdown=settings.shutdown_grace_seconds,
        )
        sweeper = Sweeper(container, worker)
        sweeper.start()
        stack.callback(sweeper.stop)
        listener.listen(config.backlog)
        url_host = f"[{host}]" if ":" in host else host
        _print_banner(f"http://{url_host}:{port}", settings, needs_keys=needs_keys)
        if process_count == 1:
            uvicorn.Server(config).run([listener])
        else:
            metrics_directory = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="basketrie-metrics-")
            )
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics_directory
            Multiprocess(config, [listener]).run()


def _print_banner(url: str, settings: Settings, *, needs_keys: bool) -> None:
    lines = [f"Basketrie is running at {url}", f"  API reference: {url}/docs"]
    if settings.database_url is None:
        lines.append(f"  Data: {settings.data_dir}")
    if needs_keys:
        lines.append("  Requests need a key. Create one with: basketrie keys create NAME")
    print(*lines, "Press Ctrl-C to stop.", sep="\n", file=sys.stdout, flush=True)
