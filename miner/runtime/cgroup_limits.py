"""Reads the CPU and memory limits of this process, including those of its cgroups."""

import contextlib
import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

_ROOT = Path("/")
# Of a cgroup's free memory. At the limit, Linux kills the process without an error message.
_USABLE_MEMORY_FRACTION = 0.9


def _iter_cgroups(controller: str, root: Path) -> Iterator[Path]:
    """Yield the directories of this process's cgroup (v1 or v2) and its ancestors."""
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                # In a container only the mount root may exist. It is then the process's cgroup.
                cgroup_path = Path(path.lstrip("/"))
                mount = root / "sys/fs/cgroup" / (controllers and controller)
                yield from (
                    mount / relative_path for relative_path in (cgroup_path, *cgroup_path.parents)
                )


def _read_integers(directory: Path, *file_names: str) -> list[int]:
    """Return the integers in the files, or [] if a file is missing or states no limit."""
    with contextlib.suppress(OSError):
        tokens = " ".join((directory / name).read_text() for name in file_names).split()
        if all(map(str.isdigit, tokens)):
            return list(map(int, tokens))
    return []


@functools.cache
def _get_cpu_quota(root: Path) -> float:
    """Return the lowest CPU quota of any enclosing cgroup, in whole CPUs, or infinity."""
    quotas = (
        _read_integers(group, "cpu.max")
        or _read_integers(group, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        for group in _iter_cgroups("cpu", root)
    )
    return min(
        (math.ceil(quota / period) for quota, period in filter(None, quotas)), default=math.inf
    )


def get_usable_cpu_count(root: Path = _ROOT) -> int:
    """Return the number of CPUs that this process may use, capped by its cgroup quota."""
    return int(min(os.process_cpu_count() or 1, _get_cpu_quota(root)))


@functools.cache
def _get_physical_memory_bytes() -> int:
    return int(psutil.virtual_memory().total)


@functools.cache
def _get_memory_limits(root: Path) -> dict[Path, int]:
    limits = {}
    for group in _iter_cgroups("memory", root):
        values = _read_integers(group, "memory.max") or _read_integers(
            group, "memory.limit_in_bytes"
        )
        if values and values[0] < _get_physical_memory_bytes():
            limits[group] = values[0]
    return limits


def _read_used_bytes(group: Path) -> int:
    """Return the cgroup's memory usage without the page cache, which Linux can reclaim."""
    with contextlib.suppress(OSError):
        usage = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
        return int(usage.get("anon") or usage.get("total_rss") or 0)
    return 0


def get_usable_memory_bytes(root: Path = _ROOT) -> int:
    """Return the number of additional bytes that this process can allocate now."""
    usable_bytes = _get_physical_memory_bytes()
    for group, limit in _get_memory_limits(root).items():
        free_bytes = limit - _read_used_bytes(group)
        usable_bytes = min(usable_bytes, int(_USABLE_MEMORY_FRACTION * free_bytes))
    return max(usable_bytes, 1)
