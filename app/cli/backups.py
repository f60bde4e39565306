"""`basketrie backup` and `basketrie restore`."""

import contextlib
import signal
import sys
from pathlib import Path

from app.backups.create import create_backup
from app.backups.restore import restore_backup
from app.db.database import Database
from app.problems import StartupError
from app.queue.embedded_workers import lock_data_directory
from app.settings import Settings
from app.storage import open_store


def run_backup(directory: Path) -> None:
    settings = Settings()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # to delete a partial backup
    database = Database(settings, disable_timeout=True)
    file_errors = create_backup(database, open_store(settings), directory)
    _print_omitted_files(file_errors)
    if file_errors:
        raise StartupError(
            f"The backup in {directory} lacks these files. Check BASKETRIE_STORAGE_URL; if it is "
            "right, delete their datasets."
        )
    print(f"Backed up to {directory}.")


def _print_omitted_files(file_errors: list[str]) -> None:
    for detail in file_errors:
        print(f"Left out of the backup: {detail}", file=sys.stderr)


def run_restore(directory: Path) -> None:
    settings = Settings()
    with lock_data_directory(settings) if settings.is_embedded else contextlib.nullcontext():
        database = Database(settings, disable_timeout=True)
        _print_omitted_files(restore_backup(database, open_store(settings), directory))
    print("Restored. Tasks that were in progress will restart.")
