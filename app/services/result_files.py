"""Opens a job's columnar result files, and has them rebuilt from SQL if they are corrupt."""

import threading
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool

from app.concurrency.executors import FairExecutor
from app.repositories.records import JobRecord
from app.repositories.request_payloads import RepairPayload
from app.services.context import OwnerContext
from app.services.worker_requests import send_worker_request
from app.storage import get_result_prefix
from app.storage.file_monitor import FileMonitor
from miner.errors import CorruptFileError
from miner.results.kinds import ResultKind
from miner.results.serialization import open_table
from miner.results.tables import ResultTable


class ResultFile[Table: ResultTable]:
    """A memory-mapped result file. Call `raise_if_modified` before using data read from it."""

    def __init__(self, path: Path, kind: ResultKind[Table]) -> None:
        self._monitor = FileMonitor(path)
        self.table = open_table(kind, path)

    @property
    def is_unmodified(self) -> bool:
        return not self._monitor.has_changed

    @property
    def is_deleted(self) -> bool:
        return self._monitor.is_deleted

    def raise_if_modified(self) -> None:
        if not self.is_unmodified:
            raise CorruptFileError("The result's file was overwritten while it was being read.")

    def iter_verified(self, chunks: Iterator[Table]) -> Iterator[Table]:
        """Yield `chunks`, checking the file before and after each one.

        Reading a mapped file that has been truncated kills the process.
        """
        for chunk in chunks:
            self.raise_if_modified()
            yield chunk
            self.raise_if_modified()


# By path, inode and modification time. Concurrent requests share a file's labels, of which there
# may be millions.
_open_files = weakref.WeakValueDictionary[tuple[str, int, int], ResultFile[Any]]()
_open_files_lock = threading.Lock()


def open_result_file[Table: ResultTable](
    context: OwnerContext, job: JobRecord, kind: ResultKind[Table]
) -> ResultFile[Table]:
    assert job.result_id is not None
    prefix = get_result_prefix(job.id, job.result_id)
    path = context.container.store.get_verified_path(prefix, kind.name)
    with _open_files_lock:
        status = path.stat()
        key = (str(path), status.st_ino, status.st_mtime_ns)
        result_file = _open_files.get(key)
        if result_file is None:
            result_file = ResultFile(path, kind)
            _open_files[key] = result_file
    return result_file


async def run_with_repair[Result](
    context: OwnerContext, job: JobRecord, executor: FairExecutor, function: Callable[[], Result]
) -> Result:
    """Run `function`. If a result file is corrupt, have a worker rebuild it, and retry once."""
    try:
        return await executor.run(context.owner, function)
    except CorruptFileError:
        await run_in_threadpool(context.get_job, job.id)  # Raises a 404 if it was just deleted.
        request = RepairPayload(job_id=job.id)
        await send_worker_request(context, job.dataset_id, request, shared_id=f"repair_{job.id}")
        await run_in_threadpool(context.get_job, job.id)
        return await executor.run(context.owner, function)
