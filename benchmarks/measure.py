"""Timing, memory measurement and table output for all benchmarks."""

import multiprocessing
import os
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import psutil

DATA_DIRECTORY = Path(
    os.environ.get("BASKETRIE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data")
)
_TIME_BUDGET_SECONDS = 1.0


def get_public_data_path(name: str) -> Path:
    if not (DATA_DIRECTORY / name).exists():
        sys.exit(
            f"{name} is not in {DATA_DIRECTORY}. "
            "Set BASKETRIE_TEST_DATA to the public data directory."
        )
    return DATA_DIRECTORY / name


def time_once(function: Callable[[], object]) -> float:
    """Return the seconds that one call takes, excluding the deallocation of its result."""
    start_time = time.perf_counter()
    result = function()
    elapsed = time.perf_counter() - start_time
    del result
    return elapsed


def time_best(function: Callable[[], object], max_runs: int = 9) -> float:
    """Return the minimum time of as many runs as fit in the time budget, and at least two."""
    durations = [time_once(function), time_once(function)]
    while len(durations) < max_runs and sum(durations) < _TIME_BUDGET_SECONDS:
        durations.append(time_once(function))
    return min(durations)


def run_with_timeout(function: Callable[[], Any], timeout_seconds: float) -> Any:
    """Call `function` in a forked process. Return None if it times out or runs out of memory."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=lambda: sender.send(function()))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        process.start()
    sender.close()
    deadline = time.monotonic() + timeout_seconds
    max_rss = psutil.virtual_memory().total // 2
    try:
        while (
            time.monotonic() < deadline and psutil.Process(process.pid).memory_info().rss < max_rss
        ):
            if receiver.poll(0.05):
                return receiver.recv()
    except EOFError, psutil.NoSuchProcess:
        pass
    finally:
        process.kill()
        process.join()
    return None


def measure_peak_bytes(setup: str, statement: str) -> int:
    """Return the peak RSS that `statement` adds after `setup`, in a new process. Linux only."""
    script = f"""{setup}
import ctypes, pathlib
ctypes.CDLL(None).malloc_trim(0)
def read_status(name):
    return int(pathlib.Path("/proc/self/status").read_text().split(name)[1].split()[0]) * 1024
pathlib.Path("/proc/self/clear_refs").write_text("5")
before = read_status("VmRSS:")
{statement}
print(read_status("VmHWM:") - before)"""
    return int(
        subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout
    )


def format_ms(elapsed: float | None) -> str:
    if elapsed is None:
        return "over cap"
    return f"{elapsed * 1000:,.1f}" if elapsed < 0.1 else f"{elapsed * 1000:,.0f}"


def format_mib(size: float) -> str:
    return f"{size / 2**20:,.1f}" if size < 2**25 else f"{size / 2**20:,.0f}"


def format_ratio(ratio: float) -> str:
    return f"{ratio:.1f}x" if ratio >= 2 else f"{ratio:.2f}x"


def format_mean_ratio(ratios: Iterable[float]) -> str:
    return f"**{format_ratio(statistics.geometric_mean(ratios))}**"


def print_heading(title: str, columns: Sequence[str]) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def run_sections(sections: dict[str, Callable[[], object]], optional: Sequence[str] = ()) -> None:
    """Run the sections named on the command line, or else all that are not `optional`."""
    requested = [name for name in sys.argv[1:] if not name.startswith("--")]
    unknown = set(requested) - set(sections)
    if unknown:
        sys.exit(f"Unknown sections: {', '.join(unknown)}. The sections are: {', '.join(sections)}")
    for name in requested or [name for name in sections if name not in optional]:
        sections[name]()
