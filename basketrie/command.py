"""The entry point of the `basketrie` command. It connects `app` to `worker`."""

from collections.abc import Callable

from basketrie import prepare_process

prepare_process()

from app.cli.main import main as run_cli  # noqa: E402


def _launch_worker(queue: str, worker_name: str, concurrency: int) -> Callable[[], object]:
    # Imported here, because only an embedded server needs the worker's Celery application.
    from worker.embedded import start_embedded_worker

    return start_embedded_worker(queue, worker_name, concurrency)


def main() -> None:
    run_cli(_launch_worker)
