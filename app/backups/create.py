"""Creates a backup: suspends deletions, dumps the database, and copies the files it references."""

import contextlib
import shutil
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from app.backups.database_dump import dump_database
from app.backups.manifest import FILES_DIRECTORY, write_manifest
from app.db import migrate
from app.db.database import UNAVAILABLE_ERRORS, Database
from app.db.tables import datasets, jobs, storage_references
from app.maintenance.periodic import start_periodic_task
from app.problems import BackupError
from app.repositories import backup_leases
from app.repositories.records import JobRecord
from app.repositories.storage_references import BASE_ROLE, SOURCE_ROLE
from app.results.table_mapping import get_row_counts
from app.schemas.jobs import ACTIVE_STATUSES
from app.storage import SOURCE_FILE, get_parts_prefix, get_result_prefix
from app.storage.base import FileValidator, Store
from miner.data.serialization.array_file import is_valid_array_file
from miner.data.serialization.checksums import compute_file_checksum
from miner.data.serialization.dataset_file import ALL_FILES, TRANSACTIONS_FILE
from miner.errors import CorruptFileError

_HEARTBEAT_INTERVAL_SECONDS = 1


class _FileCheck(NamedTuple):
    is_required: bool  # whether a corrupt or missing file is reported
    is_valid: FileValidator = is_valid_array_file


type _FileChecks = dict[tuple[str, str], _FileCheck]  # by prefix and file name


def create_backup(database: Database, store: Store, directory: Path) -> list[str]:
    """Write a backup, and return a message for each corrupt or missing file that it omits."""
    migrate.require_current_schema(database)
    if directory.exists() and any(directory.iterdir()):
        raise BackupError(f"{directory} is not empty. Use a new directory for each backup.")
    directory.mkdir(parents=True, exist_ok=True)
    directory.chmod(0o700)  # It holds every owner's data, and the webhook secrets.
    try:
        with _suspend_deletions(database):
            with dump_database(database, directory) as snapshot:
                files = _list_dataset_files(snapshot) | _list_job_files(snapshot)
            file_errors = _copy_files(store, files, directory / FILES_DIRECTORY)
        revision = migrate.list_revisions()[0]
        write_manifest(directory, revision, file_errors, is_sqlite=database.is_sqlite)
    except BaseException as error:
        _clear_directory(directory)
        if isinstance(error, (OSError, *UNAVAILABLE_ERRORS)):
            cause = getattr(error, "strerror", None) or getattr(error, "orig", error)
            raise BackupError(
                f"The backup failed: {cause}. Check that {directory} has free space, and that the "
                "database and the store are reachable."
            ) from None
        raise
    return file_errors


def _clear_directory(directory: Path) -> None:
    for path in directory.iterdir():
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


@contextlib.contextmanager
def _suspend_deletions(database: Database) -> Iterator[None]:
    """Hold a backup lease. It expires without heartbeats, so a killed backup blocks nothing."""
    backup_id = backup_leases.acquire_lease(database)
    stop_event = threading.Event()

    def renew_backup_lease() -> None:
        backup_leases.renew_lease(database, backup_id)

    start_periodic_task(renew_backup_lease, _HEARTBEAT_INTERVAL_SECONDS, stop_event)
    try:
        yield
    finally:
        stop_event.set()
        was_lease_valid = backup_leases.release_lease(database, backup_id)
    if not was_lease_valid:
        raise BackupError(
            "The backup stalled until its lease expired, so files may have been deleted. "
            "Run it again."
        )


def _matches_checksum(checksum: int | None, path: Path) -> bool:
    return checksum in (None, compute_file_checksum(path))


def _list_dataset_files(snapshot: sa.Connection) -> _FileChecks:
    files: _FileChecks = {}
    query = sa.select(storage_references, datasets.c.status, datasets.c.files).join(datasets)
    for reference in snapshot.execute(query):
        prefix = reference.prefix
        if reference.role == SOURCE_ROLE:
            is_valid = partial(_matches_checksum, reference.checksum)
            files[prefix, SOURCE_FILE] = _FileCheck(is_required=True, is_valid=is_valid)
        elif reference.role == BASE_ROLE:  # The parent's row, which lists its files, may be gone.
            for name in ALL_FILES:
                files.setdefault((prefix, name), _FileCheck(is_required=name == TRANSACTIONS_FILE))
        elif reference.status == "ready":
            for name in reference.files or [TRANSACTIONS_FILE]:
                files[prefix, name] = _FileCheck(is_required=True)
    return files


def _list_job_files(snapshot: sa.Connection) -> _FileChecks:
    """List result files and part files. None is required, because workers can rebuild them."""
    files: _FileChecks = {}
    for job in map(JobRecord.from_row, snapshot.execute(jobs.select())):
        if job.result_id is not None:
            prefix = get_result_prefix(job.id, job.result_id)
            for kind in get_row_counts(job):
                files[prefix, kind.name] = _FileCheck(is_required=False)
        if job.parts > 1 and job.status in ACTIVE_STATUSES:
            for part in range(job.parts):
                files[get_parts_prefix(job.id), str(part)] = _FileCheck(is_required=False)
    return files


def _copy_files(store: Store, files: _FileChecks, target_directory: Path) -> list[str]:
    """Copy the valid files, and return a message for each required file that is not valid."""
    file_errors = []
    for (prefix, name), check in files.items():
        try:
            path = store.get_verified_path(prefix, name, check.is_valid)
        except CorruptFileError as error:
            if check.is_required:
                file_errors.append(error.detail)
        else:
            (target_directory / prefix).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target_directory / prefix / name)
    return file_errors
