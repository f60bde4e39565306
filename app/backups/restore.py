"""Restores a backup into an empty database and an empty store."""

import shutil
from pathlib import Path, PurePosixPath

import sqlalchemy as sa

from app.backups.database_dump import load_database
from app.backups.manifest import FILES_DIRECTORY, Manifest, verify_manifest
from app.db import migrate
from app.db.database import Database
from app.db.tables import api_keys, datasets, results
from app.problems import BackupError
from app.repositories import backup_leases, tasks, workers
from app.storage.base import Store
from miner.data.serialization.checksums import compute_checksum


def restore_backup(database: Database, store: Store, directory: Path) -> list[str]:
    """Restore the backup, and return a message for each file that it omits.

    The files are restored before the database, so an interrupted restore can be run again.
    """
    manifest = verify_manifest(directory)
    migrate.check_revision_known(manifest.revision, "backup")
    if manifest.is_sqlite != database.is_sqlite:
        backend = "SQLite" if manifest.is_sqlite else "PostgreSQL"
        raise BackupError(
            f"This is a backup of {backend}, and can be restored only into {backend}."
        )
    _check_database_empty(database, manifest.revision)
    marker_prefix = f"restoring/{compute_checksum(manifest.model_dump_json().encode()):08x}"
    _claim_store(store, marker_prefix)
    _restore_files(store, directory, manifest)
    load_database(database, directory, manifest.revision)
    migrate.migrate_database(database)
    with database.begin_locked_transaction() as connection:
        tasks.requeue_running_tasks(connection)
        workers.delete_workers(connection)
        backup_leases.delete_all_leases(connection)
    store.delete_prefix(marker_prefix)
    return manifest.file_errors


def _restore_files(store: Store, directory: Path, manifest: Manifest) -> None:
    for name in manifest.checksums:
        if not name.startswith(f"{FILES_DIRECTORY}/"):
            continue
        _, *prefix_parts, file_name = PurePosixPath(name).parts
        with store.create_staging_file() as staged_path:
            with (directory / name).open("rb") as source, staged_path.open("wb") as target:
                shutil.copyfileobj(source, target)
            store.put_file("/".join(prefix_parts), file_name, staged_path)


def _claim_store(store: Store, marker_prefix: str) -> None:
    """Write a marker that lets this restore be resumed, and reject a store that is in use.

    Two databases on one store would delete each other's files.
    """
    is_resuming = store.has_files(marker_prefix)
    if not is_resuming and any(map(store.has_files, ("datasets", "uploads", "results"))):
        raise BackupError(
            "The store is not empty, and a restore never overwrites data. Set a new "
            "BASKETRIE_STORAGE_URL or BASKETRIE_DATA_DIR."
        )
    with store.create_staging_file() as path:
        path.touch()
        store.put_file(marker_prefix, "begun", path)


def _check_database_empty(database: Database, backup_revision: str) -> None:
    revision = migrate.fetch_revision(database)
    if revision is None:
        return
    has_data = any(
        database.fetch_one(sa.select(table.c.id).limit(1))
        for table in (datasets, api_keys, results)
    )
    # An SQLite file is replaced entirely, but PostgreSQL's tables must match the dump.
    is_schema_compatible = database.is_sqlite or revision == backup_revision
    if has_data or not is_schema_compatible:
        raise BackupError(
            "The database is not empty, and a restore never overwrites data. Set a new "
            "BASKETRIE_DATA_DIR, BASKETRIE_DATABASE_URL or BASKETRIE_DATABASE_SCHEMA."
        )
