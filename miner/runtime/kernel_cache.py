"""Caches compiled kernels on disk, one checksummed file each. A corrupt file is recompiled."""

import contextlib
import functools
import hashlib
import os
import platform
import sys
import tempfile
import zlib
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parents[1]
# Path prefixes of modules that affect kernels, through constants or compiler options, even if they
# do not import a decorator. A kernel's constants must be defined in a hashed module.
_ALWAYS_HASHED = (
    "analysis/values/kernel_inputs.py",
    "data/vocabulary.py",
    "engine/",
    "scan/",
    "runtime/jit.py",
)
# Any other module is hashed if it names the module of the kernel decorators.
_JIT_MODULE_NAME = b"miner.runtime.jit"
_TRAILER_BYTES = 8
_used_entries: set[str] = set()  # the entries that this process has loaded or saved


def compute_short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def is_kernel_source(module_path: str, source: bytes) -> bool:
    """Return whether the module at `module_path`, relative to the package, is hashed."""
    return module_path.startswith(_ALWAYS_HASHED) or _JIT_MODULE_NAME in source


@functools.cache
def get_cache_directory(package: Path = _PACKAGE) -> Path:
    """Return the cache directory for the kernel sources in `package`.

    Its name is a hash of their content, not of their location, so equal checkouts share it.
    """
    digest = hashlib.sha256(
        f"{sys.version} {metadata.version('numba')} {os.environ.get('NUMBA_BOUNDSCHECK')}".encode()
    )
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if is_kernel_source(path.relative_to(package).as_posix(), source):
            digest.update(source)
    root = (
        os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("basketrie") / "kernels"
    )
    return Path(root).absolute() / digest.hexdigest()[:16]


def _iter_cache_directories(*, create_fallback: bool = False) -> Iterator[Path]:
    """Yield the cache directory, then the fallback for entries that a read-only cache lacks.

    Entries are executable code, so the fallback is used only if it is private to this user.
    """
    yield get_cache_directory()
    with contextlib.suppress(OSError):
        fallback_directory = Path(tempfile.gettempdir(), f"basketrie-kernels-{os.getuid()}")
        if create_fallback:
            fallback_directory.mkdir(0o700, exist_ok=True)
        status = fallback_directory.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o077:
            yield fallback_directory / get_cache_directory().name


def _make_checksum_trailer(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4) + b"done"


def load_entry(name: str) -> bytes | None:
    """Return the content of the entry `name`, or None if it is missing or corrupt."""
    for directory in _iter_cache_directories():
        with contextlib.suppress(OSError):
            stored = (directory / name).read_bytes()
            content = stored[:-_TRAILER_BYTES]
            if stored[-_TRAILER_BYTES:] == _make_checksum_trailer(content):
                _used_entries.add(name)
                return content
    return None


def save_entry(name: str, content: bytes) -> None:
    """Write the entry `name` atomically. Write errors are ignored: they only cost compile time."""
    for directory in _iter_cache_directories(create_fallback=True):
        temporary_path = directory / f"{name}.{os.getpid()}.partial"
        with contextlib.suppress(OSError):
            directory.mkdir(parents=True, exist_ok=True)
            try:
                temporary_path.write_bytes(content + _make_checksum_trailer(content))
                temporary_path.replace(directory / name)
            finally:
                temporary_path.unlink(missing_ok=True)
            _used_entries.add(name)
            return


def _get_warm_marker_name() -> str:
    """Return a name specific to this CPU and `warmup.py`: machines may share a home directory."""
    features = [os.environ.get(f"NUMBA_CPU_{name}") for name in ("NAME", "FEATURES")]
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        flag_lines = (line for line in lines if line.startswith(("flags", "Features")))
        features.append(next(flag_lines, None))
    warmup_source = (_PACKAGE / "warmup.py").read_bytes()
    return f"warm-{compute_short_hash(platform.machine(), features, warmup_source)}"


def mark_warm() -> None:
    """Record the entries that this process used as the complete output of the warm-up."""
    marker_name = _get_warm_marker_name()
    save_entry(marker_name, "\n".join(sorted(_used_entries - {marker_name})).encode())


def is_warm() -> bool:
    """Return whether every entry that the warm-up compiled is present and valid."""
    entries = load_entry(_get_warm_marker_name())
    return entries is not None and all(map(load_entry, entries.decode().split()))
