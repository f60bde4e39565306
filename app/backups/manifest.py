"""A backup's manifest. It is written last, so a backup that has one is complete."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from app.problems import BackupError
from app.storage.local import fsync_path
from miner.data.serialization.checksums import compute_file_checksum

FILES_DIRECTORY = "files"  # holds the files of the store
_MANIFEST_FILE = "manifest.json"


class Manifest(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    revision: str
    is_sqlite: bool
    # A message for each corrupt or missing file that the backup omits.
    file_errors: list[str] = Field(validation_alias="damage", serialization_alias="damage")
    checksums: dict[str, int]


def _list_files(directory: Path) -> dict[str, Path]:
    """Return every file but the manifest, by its relative path."""
    return {
        path.relative_to(directory).as_posix(): path
        for path in directory.rglob("*")
        if path.is_file() and path != directory / _MANIFEST_FILE
    }


def write_manifest(
    directory: Path, revision: str, file_errors: list[str], *, is_sqlite: bool
) -> None:
    """Flush the backup to disk, and then write its manifest."""
    checksums = {name: compute_file_checksum(path) for name, path in _list_files(directory).items()}
    for path in directory.rglob("*"):
        fsync_path(path)
    manifest = Manifest(
        revision=revision, is_sqlite=is_sqlite, file_errors=file_errors, checksums=checksums
    )
    (directory / _MANIFEST_FILE).write_text(manifest.model_dump_json(indent=1))
    fsync_path(directory / _MANIFEST_FILE)
    fsync_path(directory)


def verify_manifest(directory: Path) -> Manifest:
    """Return the manifest, after checking every file against its checksum."""
    try:
        manifest = Manifest.model_validate_json((directory / _MANIFEST_FILE).read_bytes())
    except FileNotFoundError, NotADirectoryError, ValidationError:
        raise BackupError(
            f"{directory} contains no complete backup: {_MANIFEST_FILE} is missing or invalid."
        ) from None
    files = _list_files(directory)
    for name, checksum in manifest.checksums.items():
        if name not in files or compute_file_checksum(files[name]) != checksum:
            raise BackupError(
                f"The backup's file {name} is missing or damaged. Restore another backup."
            )
    return manifest
