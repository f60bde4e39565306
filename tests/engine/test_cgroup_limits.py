"""CPU and memory limits that a container or systemd unit sets on any enclosing cgroup."""

import pytest

import miner
from miner.errors import OutOfMemoryError
from miner.runtime import cgroup_limits, execution_context

MIB = 2**20


def write_cgroup_files(root, groups, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return root


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/a/b", {"a/cpu.max": "100000 100000", "a/b/cpu.max": "max 100000"}, 1),
        ("0::/a/b", {"a/cpu.max": "900000 100000", "a/b/cpu.max": "100000 100000"}, 1),
        ("2:cpu,cpuacct:/x", {"cpu/x/cpu.cfs_quota_us": 10, "cpu/x/cpu.cfs_period_us": 10}, 1),
        ("2:cpu:/hidden", {"cpu/cpu.cfs_quota_us": 10, "cpu/cpu.cfs_period_us": 10}, 1),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 10}, None),
        ("0::/a", {"b/cpu.max": "100000 100000"}, None),
    ],
)
def test_cpu_quota_caps_the_cpu_count(tmp_path, groups, files, expected):
    unlimited_count = cgroup_limits.get_usable_cpu_count(tmp_path / "absent")
    assert cgroup_limits.get_usable_cpu_count(write_cgroup_files(tmp_path, groups, files)) == (
        expected or unlimited_count
    )


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        (
            "0::/a/b",
            {
                "a/memory.max": 300 * MIB,
                "a/memory.stat": f"anon {200 * MIB}\nfile {90 * MIB}",
                "a/b/memory.max": "max",
            },
        ),
        (
            "4:memory:/x",
            {
                "memory/memory.limit_in_bytes": 2**63 - 1,
                "memory/x/memory.limit_in_bytes": 100 * MIB,
            },
        ),
    ],
)
def test_run_is_limited_to_the_free_memory_of_its_cgroup(tmp_path, monkeypatch, groups, files):
    assert (
        cgroup_limits.get_usable_memory_bytes(write_cgroup_files(tmp_path, groups, files))
        == 90 * MIB
    )
    monkeypatch.setattr(
        execution_context,
        "get_usable_memory_bytes",
        lambda: cgroup_limits.get_usable_memory_bytes(tmp_path),
    )
    with pytest.raises(OutOfMemoryError, match="90 MiB"):
        miner.mine([range(23)], min_count=1, memory_bytes=2**32)
