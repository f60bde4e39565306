"""Deletes unreferenced rows and files, in batches and outside the state lock."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from app.container import ServiceContainer
from app.db import sqlite
from app.repositories import item_rows, pending_deletions, results
from app.repositories.records import ResultRecord
from app.results import sql_reader
from app.storage import parse_dataset_id

_RESULT_ROWS_PER_BATCH = 50_000
_ITEMS_PER_BATCH = 20_000
_PREFIXES_PER_SWEEP = 500
_BATCH_DELAY_SECONDS = 0.02  # lets SQLite's other writers run between batches

log = logging.getLogger(__name__)


class GarbageCollector:
    def __init__(self, container: ServiceContainer, stop_event: threading.Event) -> None:
        self._store = container.store
        self._database = container.database
        self._retry_seconds = container.settings.deletion_retry_seconds
        self._stop_event = stop_event
        self._vacuum = sqlite.IncrementalVacuum(container.database.engine)

    def delete_files(self) -> None:
        """Delete the prefixes that are due and, for a dataset's prefix, its item rows."""
        for deletion in pending_deletions.fetch_due_deletions(self._database, _PREFIXES_PER_SWEEP):
            if dataset_id := parse_dataset_id(deletion.prefix):
                self._run_batches(
                    partial(
                        item_rows.delete_item_batch, self._database, dataset_id, _ITEMS_PER_BATCH
                    )
                )
            if self._stop_event.is_set():
                return
            try:
                self._store.delete_prefix(deletion.prefix)
            except OSError as error:
                log.warning("%s cannot be deleted: %s", deletion.prefix, error)
                pending_deletions.postpone_deletion(self._database, deletion, self._retry_seconds)
            else:
                pending_deletions.complete_deletion(self._database, deletion)

    def delete_results(self) -> None:
        for result in results.fetch_orphaned_results(self._database):
            self._run_batches(partial(self._delete_result_batch, result))

    def vacuum_sqlite(self) -> None:
        """Return free pages to the file system. PostgreSQL has autovacuum."""
        if self._database.is_sqlite:
            self._run_batches(self._vacuum.run_step)

    def _run_batches(self, run_batch: Callable[[], bool]) -> None:
        while run_batch() and not self._stop_event.is_set():
            time.sleep(_BATCH_DELAY_SECONDS)

    def _delete_result_batch(self, result: ResultRecord) -> bool:
        """Delete a batch of the result's rows, and return whether more may remain."""
        with self._database.begin_transaction() as connection:
            # A worker that has lost its lease may still be inserting rows.
            if not results.try_lock_for_deletion(connection, result.id):
                return False
            if sql_reader.delete_row_batch(connection, result.id, _RESULT_ROWS_PER_BATCH):
                return True
            results.delete_result(connection, result)
            return False
