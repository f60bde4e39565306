"""The file store, and the prefixes under which uploads, datasets and results are stored."""

from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from app.problems import StartupError
from app.settings import Settings
from app.storage.base import Store
from app.storage.local import LocalStore
from app.storage.s3 import S3BucketStore

SOURCE_FILE = "source"  # the file under an upload's prefix


def get_dataset_prefix(dataset_id: str) -> str:
    return f"datasets/{dataset_id}"


def parse_dataset_id(prefix: str) -> str | None:
    """Return the id in a dataset's prefix, or None for any other prefix."""
    return prefix.removeprefix("datasets/") if prefix.startswith("datasets/") else None


def get_upload_prefix(dataset_id: str) -> str:
    return f"uploads/{dataset_id}"


def get_parts_prefix(job_id: str) -> str:
    return f"parts/{job_id}"


def get_result_prefix(job_id: str, result_id: int) -> str:
    return f"results/{job_id}-{result_id}"


def open_store(settings: Settings) -> Store:
    if settings.storage_url is None:
        return LocalStore(settings.ensure_directory("files"))
    url = urlsplit(settings.storage_url)
    if url.scheme == "s3":
        cache_directory = settings.ensure_directory("cache")
        return S3BucketStore(settings.storage_url, cache_directory, settings.cache_bytes)
    if url.scheme not in ("", "file"):
        raise StartupError(
            "BASKETRIE_STORAGE_URL must be a directory, a file:// URL or an s3:// URL; "
            f"got the scheme {url.scheme!r}."
        )
    root = url2pathname(url.path) if url.scheme else settings.storage_url
    return LocalStore(Path(root).absolute())
