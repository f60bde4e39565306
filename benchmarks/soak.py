"""Soak test: 1,000 jobs and a backup, with killed processes, corrupt files and clock steps."""

import contextlib
import random
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import psutil

import miner
from benchmarks.measure import print_heading, print_row
from benchmarks.stacks import create_stack
from tests.stack import FakeClock, Stack, wait_until

JOB_COUNT = 1000
EXAMPLE = Path(__file__).parents[1] / "examples" / "baskets.csv"
_SECONDS_BETWEEN_FAULTS = (1, 4)
_TIMEOUT_SECONDS = 900


def corrupt_files(stack: Stack, generator: random.Random) -> None:
    """Corrupt recent dataset, part or result files. Uploads stay intact, to allow a rebuild."""
    prefix = generator.choice(["datasets", "parts", "results", "results"])
    for path in sorted((stack.directory / "data/files").glob(f"{prefix}/*/*"))[-8:]:
        with contextlib.suppress(FileNotFoundError):
            content = path.read_bytes()
            corrupt_path = stack.directory / "corrupt"
            offset = generator.randrange(len(content))
            corrupt_path.write_bytes(
                content[:offset] + generator.choice([b"", bytes(4096) + content[offset + 4096 :]])
            )
            corrupt_path.replace(path)


def inject_fault(stack: Stack, clock: FakeClock, generator: random.Random) -> str:
    process_faults = ["task process", "task process", "worker", "API", "Redis"]
    fault = generator.choice([*process_faults, "file", "file", "clock"])
    worker = generator.choice(stack.workers)
    if fault == "task process":
        for process in worker.list_descendants():
            with contextlib.suppress(psutil.NoSuchProcess):
                if (
                    "spawn_main" in " ".join(process.cmdline())
                    and "mining" in process.parents()[0].cmdline()
                ):
                    process.kill()
    elif fault == "file":
        corrupt_files(stack, generator)
    elif fault == "clock":
        clock.set(generator.choice([-3600, -60, 0, 60, 3600]))
    elif fault == "worker":
        worker.kill()
        stack.workers.remove(worker)
        stack.start_worker()
    elif fault == "API":
        stack.server.kill()
        stack.start_server()
    else:
        stack.redis.kill()
        stack.start_redis()
    return fault


def request_with_retries(stack: Stack, method: str, path: str, **request: Any) -> Any:
    def try_request() -> Any:
        with contextlib.suppress(httpx.TransportError):
            response = stack.client.request(method, path, **request)
            return response.status_code != 503 and response.raise_for_status().json()

    return wait_until(try_request, 120)


def run_job(stack: Stack, dataset: str, transactions: miner.Transactions, job_index: int) -> str:
    generator = random.Random(job_index)
    body = {
        "dataset_id": dataset,
        "min_count": generator.randint(2, 12),
        "target": generator.choice(["all", "closed", "maximal", "generators"]),
        "parts": generator.choice([1, 1, 3]),
    }
    key = {"Idempotency-Key": str(job_index)}
    return verify_job(
        stack, transactions, request_with_retries(stack, "POST", "/v1/jobs", json=body, headers=key)
    )


def verify_job(stack: Stack, transactions: miner.Transactions, job: Any) -> str:
    path = f"/v1/jobs/{job['id']}"
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while job["status"] in ("queued", "running") and time.monotonic() < deadline:
        job = request_with_retries(stack, "GET", f"{path}?wait=10")
    if job["status"] != "succeeded":
        return "lost"
    rows: list[Any] = []
    query: dict[str, Any] = {"limit": 10_000, "cursor": "", "min_size": 1}  # reads the result file
    while query["cursor"] is not None:
        page = request_with_retries(stack, "GET", f"{path}/itemsets", params=query)
        rows = rows + page["data"]
        query["cursor"] = page["next_cursor"]
    parameters = {name: job["parameters"][name] for name in ("min_count", "target")}
    expected = miner.mine(transactions, threads=1, sort_ties=True, **parameters)
    is_correct = rows == expected.table.to_rows()
    if not is_correct:
        return "wrong"
    return "right" if job["attempt"] == 1 else "right after a retry"


def verify_restored_jobs(backup: Path, key: str, transactions: miner.Transactions) -> Counter[str]:
    with create_stack("production", empty_database=True) as stack:
        stack.run_command("restore", str(backup))
        stack.use_key(key)
        return Counter(
            verify_job(stack, transactions, job) for job in stack.start().get_all_pages("/v1/jobs")
        )


def main() -> None:
    faults = Counter[str]()
    done = threading.Event()
    generator = random.Random(0)
    with create_stack("production", lease_seconds=3) as stack, ThreadPoolExecutor(10) as pool:
        clock = FakeClock(stack.directory / "clock")
        stack.environment |= clock.environment
        stack.start_worker()
        dataset = stack.start().upload(EXAMPLE)
        transactions = miner.read(EXAMPLE)

        def inject_faults() -> None:
            while not done.wait(generator.uniform(*_SECONDS_BETWEEN_FAULTS)):
                faults[inject_fault(stack, clock, generator)] += 1

        def create_backup() -> None:
            wait_until(
                lambda: stack.count_rows("jobs") > JOB_COUNT / 2 or done.is_set(), _TIMEOUT_SECONDS
            )
            stack.run_command("backup", "backup")

        injector = pool.submit(inject_faults)
        backup = pool.submit(create_backup)
        try:
            outcomes = Counter(
                pool.map(
                    lambda job_index: run_job(stack, dataset, transactions, job_index),
                    range(JOB_COUNT),
                )
            )
        finally:
            done.set()
        injector.result()
        backup.result()
        logs = stack.read_logs()
        rebuild_count = logs.count("rebuil") + logs.count("mining a split job again")
        stored_count = stack.count_rows("jobs")
        stack.delete_all_datasets()
        # A killed process's partial files are deleted only after a day.
        partial_files = list((stack.directory / "data/files/staging").iterdir())
        for path in partial_files:
            path.unlink(missing_ok=True)
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: not stack.list_remaining_data(), 120)
        remaining_data = stack.list_remaining_data()
        restored = verify_restored_jobs(stack.directory / "backup", str(stack.key), transactions)
    print_heading("Soak", ["Measure", "Result"])
    for name, value in {
        "Jobs stored": stored_count,
        "Outcomes": dict(outcomes),
        "Faults": dict(faults),
        "Corrupt files detected and rebuilt": rebuild_count,
        "Outcomes in a backup that was taken halfway": dict(restored),
        "Half-written files": len(partial_files),
        "Left over": remaining_data or "nothing",
    }.items():
        print_row(name, value)
    failures = (outcomes + restored)["lost"] + (outcomes + restored)["wrong"]
    sys.exit(
        stored_count != JOB_COUNT
        or restored.total() < JOB_COUNT / 2
        or bool(failures or remaining_data)
    )


if __name__ == "__main__":
    main()
