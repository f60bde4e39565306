"""Benchmarks of the full service over HTTP. Flags: `--embedded`, `--production`."""

import gzip
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from app.http.pagination import Paginator
from app.routes.results import create_list_query_model
from benchmarks import baselines, generators
from benchmarks.measure import (
    format_mean_ratio,
    format_mib,
    format_ms,
    format_ratio,
    get_public_data_path,
    print_heading,
    print_row,
    run_sections,
    time_best,
    time_once,
)
from benchmarks.stacks import create_stack, get_modes
from miner.results.kinds import ITEMSETS, RULES
from miner.results.measures import MEASURES
from tests.stack import BASKETRIE, Stack, get_json_or_fail, wait_until

END_TO_END_WORKLOADS = [
    ("retail", 20),
    ("retail", 5),
    ("T10I4D100K", 10),
    ("chess", 1600),
    ("sessions", 100),
]


def time_median(function: Callable[[], object], runs: int = 15) -> float:
    return statistics.median(time_once(function) for _ in range(runs))


def make_get_request(stack: Stack, path: str, **query: Any) -> Callable[[], object]:
    return lambda: stack.client.get(path, params=query).raise_for_status()


def time_slowest_page(stack: Stack, path: str, cursors: Iterable[str]) -> float:
    return max(time_median(make_get_request(stack, path, cursor=cursor)) for cursor in cursors)


def write_basket_file(stack: Stack, name: str) -> Path:
    is_generated = name == "sessions"
    content = (
        generators.encode_basket_file(generators.generate_click_sessions())
        if is_generated
        else gzip.decompress(get_public_data_path(f"benchmarks/{name}.dat.gz").read_bytes())
    )
    (stack.directory / name).write_bytes(content)
    return stack.directory / name


def mine_and_fetch_first_page(stack: Stack, path: Path, **parameters: Any) -> dict[str, Any]:
    with path.open("rb") as file:
        job = get_json_or_fail(
            stack.client.post("/v1/mine?wait=60", files={"file": file}, data=parameters)
        )
    if job["status"] in ("queued", "running"):
        job = stack.wait_for_job(job["id"])
    make_get_request(stack, f"/v1/jobs/{job['id']}/itemsets")()
    return job


def clear_data(stack: Stack) -> None:
    stack.delete_all_datasets()
    wait_until(lambda: not stack.count_rows("results") and not stack.count_rows("leftovers"), 300)


def run_and_clear(section: Callable[[Stack], None], stack: Stack) -> None:
    section(stack)
    clear_data(stack)


def benchmark_small_job(stack: Stack) -> None:
    groceries = get_public_data_path("files/groceries.csv")
    dataset = stack.upload(groceries)
    job = stack.mine(dataset, min_support=0.01, min_confidence=0.3)
    print_row(
        "A small job, submit to final answer",
        f"{format_ms(time_median(lambda: stack.mine(dataset, min_support=0.01), 41))} ms",
    )
    print_row(
        "Uploading groceries.csv",
        f"{format_ms(time_median(lambda: stack.upload(groceries)))} ms",
    )
    paths = [
        "/v1/jobs",
        "/v1/datasets",
        f"/v1/datasets/{dataset}/items?q=milk",
        f"/v1/datasets/{dataset}/thresholds",
    ]
    paths += [
        f"/v1/jobs/{job['id']}{part}"
        for part in ("", "/itemsets", "/rules", "/metrics", "/rules/export", "/events")
    ]
    print_row(
        "The slowest GET on that job",
        f"{format_ms(max(time_median(partial(stack.client.get, path)) for path in paths))} ms",
    )
    explain = partial(
        stack.client.post,
        f"/v1/datasets/{dataset}/explain",
        json={"antecedent": ["yogurt"], "consequent": ["soda"]},
    )
    print_row("Explaining a rule", f"{format_ms(time_median(explain))} ms")


def benchmark_end_to_end(stack: Stack) -> None:
    ratios = []
    for name, min_count in END_TO_END_WORKLOADS:
        path = write_basket_file(stack, name)
        runs = []
        peer_seconds = min(
            time_once(partial(baselines.run_script, stack, path, min_count, algorithm))
            for algorithm in ("fpgrowth", "eclat")
        )
        for _ in range(3):
            runs.append(
                time_once(partial(mine_and_fetch_first_page, stack, path, min_count=min_count))
            )
            clear_data(stack)
        ratios.append(peer_seconds / min(runs))
        print_row(
            f"Upload to first page: {name} at {min_count:,}",
            f"{format_ms(min(runs))} ms, {format_ratio(ratios[-1])} the script",
        )
    print_row("The same, geometric mean", format_mean_ratio(ratios))


def benchmark_storing(stack: Stack) -> None:
    dataset = stack.upload(write_basket_file(stack, "chess"))
    jobs = [stack.mine(dataset, min_count=1650) for _ in range(3)]
    our_seconds = min(
        get_json_or_fail(stack.client.get(f"/v1/jobs/{job['id']}/metrics"))["seconds"]["store"]
        for job in jobs
    )
    stored = stack.execute_sql(
        "SELECT id, count, items FROM itemset_rows ORDER BY id LIMIT :n",
        n=jobs[0]["itemset_count"],
    )
    data = baselines.encode_rows(
        stack, [(index, count, items[1:-1]) for index, count, items in stored]
    )
    peer_seconds = min(time_once(partial(baselines.bulk_load, stack, data)) for _ in range(3))
    print_row(
        f"Storing {len(stored):,} itemsets",
        f"{format_ms(our_seconds)} ms, "
        f"{format_ratio(our_seconds / peer_seconds)} the bulk load's time",
    )


def poll_under_load(stack: Stack, job_id: str) -> tuple[list[float], int]:
    """Poll from 50 clients, four times per second each, until the job is final.

    Returns the latencies and the error count.
    """
    latencies: list[float] = []
    errors: list[int] = []

    def poll(index: int) -> None:
        time.sleep(index / 200)
        while True:
            start_time = time.perf_counter()
            response = stack.client.get(f"/v1/jobs/{job_id}")
            latencies.append(time.perf_counter() - start_time)
            if response.is_error:
                errors.append(response.status_code)
            if "retry-after" not in response.headers and response.is_success:
                return
            time.sleep(0.25)

    with ThreadPoolExecutor(50) as pool:
        list(pool.map(poll, range(50)))
    return latencies, len(errors)


def make_cursor(stack: Stack, query: Any, job_id: str, resource: str, position: int) -> str:
    """Return the cursor that pagination would give at `position`."""
    return str(
        Paginator(
            query, "first" if stack.postgres else "local", job_id, resource, "by row"
        ).build_page([], position)["next_cursor"]
    )


def benchmark_large_result(stack: Stack) -> None:
    dataset = stack.upload(write_basket_file(stack, "BMS-WebView-1"))
    job_id = stack.submit(dataset, min_count=34)["id"]
    latencies, errors = poll_under_load(stack, job_id)
    print_row(
        "Polls from 50 clients while it mines and stores",
        f"p99 {format_ms(float(np.percentile(latencies, 99)))} ms, "
        f"{errors} errors in {len(latencies):,}",
    )
    path = f"/v1/jobs/{job_id}/itemsets"
    rows = stack.get_job(job_id)["itemset_count"]
    cursors = (
        make_cursor(stack, create_list_query_model(ITEMSETS)(), job_id, "itemsets", position)
        for position in (1, rows // 2, rows - 100)
    )
    print_row(
        f"A page of {rows:,} itemsets, at the worst depth",
        f"{format_ms(time_slowest_page(stack, path, cursors))} ms",
    )
    rarest_item = next(
        row["item"]
        for row in stack.get_all_pages(f"/v1/datasets/{dataset}/items")[::-1]
        if row["count"] >= 34
    )
    print_row(
        "The same, filtered by the rarest item",
        f"{format_ms(time_median(make_get_request(stack, path, contains=rarest_item)))} ms",
    )
    print_row(
        "Exporting them as CSV",
        f"{rows / time_once(partial(consume_export, stack, path, 'csv')):,.0f} rows/s",
    )
    small = stack.upload(get_public_data_path("files/groceries.csv"))
    delete_seconds = time_once(lambda: stack.client.delete(f"/v1/jobs/{job_id}").raise_for_status())
    small_job_seconds = []
    while stack.count_rows("results WHERE job_id = :id", id=job_id):
        small_job_seconds.append(time_once(lambda: stack.mine(small, min_support=0.01)))
    print_row(
        "Deleting them",
        f"{format_ms(delete_seconds)} ms; "
        f"the slowest small job meanwhile {format_ms(max(small_job_seconds))} ms",
    )


def consume_export(stack: Stack, path: str, export_format: str) -> None:
    with stack.client.stream("GET", f"{path}/export", params={"format": export_format}) as response:
        for _ in response.raise_for_status().iter_raw():
            pass


def benchmark_many_rules(stack: Stack) -> None:
    dataset = stack.upload(get_public_data_path("files/groceries.csv"))
    jobs = list[Any]()
    mine = partial(stack.mine, dataset, min_count=2, min_confidence=0.01, max_size=5)
    elapsed = time_best(lambda: jobs.append(mine()))
    job = jobs[0]
    path = f"/v1/jobs/{job['id']}/rules"
    rows = job["rule_count"]
    print_row(f"A job that stores {rows:,} rules", f"{elapsed:.1f} s")
    cursors = (
        make_cursor(stack, create_list_query_model(RULES)(), job["id"], "rules", position)
        for position in (1, rows // 2, rows - 100)
    )
    print_row(
        "A page of them, at the worst depth",
        f"{format_ms(time_slowest_page(stack, path, cursors))} ms",
    )
    queries: list[dict[str, Any]] = [{"sort": measure} for measure in MEASURES]
    queries += [
        {"contains": ["whole milk", "yogurt"], "sort": "zhang"},
        {"antecedent": "soda"},
        {"consequent": "whole milk", "min_confidence": 0.9},
    ]
    queries.append(
        {
            "sort": "chi_squared",
            "cursor": make_cursor(
                stack,
                create_list_query_model(RULES)(sort="chi_squared"),
                job["id"],
                "rules",
                rows - 100,
            ),
        }
    )
    max_seconds = max(time_median(make_get_request(stack, path, **query), 3) for query in queries)
    print_row(
        "The slowest filter or sort",
        f"{format_ms(max_seconds)} ms",
    )
    speeds = {
        export_format: rows / time_once(partial(consume_export, stack, path, export_format))
        for export_format in ("csv", "jsonl", "parquet", "spmf", "pmml")
    }
    print_row(
        "Exporting them, thousand rows/s",
        ", ".join(
            f"{export_format} {speed / 1000:,.0f}" for export_format, speed in speeds.items()
        ),
    )


def benchmark_waiters(stack: Stack) -> None:
    dense = generators.encode_basket_file(generators.generate_categorical_rows(2000))
    job_id = stack.submit(stack.upload(dense), min_count=1, count_only=True)["id"]
    wait_until(lambda: stack.get_job(job_id)["status"] == "running")
    idle_seconds = time_median(make_get_request(stack, f"/v1/jobs/{job_id}"), 101)
    connections = []
    key = f"Authorization: Bearer {stack.key}\r\n" if stack.key else ""
    for index in range(500):
        connections.append(socket.create_connection(("127.0.0.1", stack.port)))
        target = f"/v1/jobs/{job_id}{'/events' if index % 2 else '?wait=60'}"
        connections[-1].sendall(f"GET {target} HTTP/1.1\r\nHost: localhost\r\n{key}\r\n".encode())
    time.sleep(4)
    loaded_seconds = [time_once(make_get_request(stack, f"/v1/jobs/{job_id}")) for _ in range(201)]
    summary = (
        f"a poll takes {format_ms(statistics.median(loaded_seconds))} ms (mean "
        f"{format_ms(statistics.mean(loaded_seconds))}), "
        f"against {format_ms(idle_seconds)} ms with none"
    )
    if stack.postgres:
        connection_count = stack.count_rows("pg_stat_activity WHERE datname = current_database()")
        summary += f"; {connection_count} connections in all"
    print_row("With 500 long polls and event streams waiting", summary)
    for connection in connections:
        connection.close()


def benchmark_ten_million(stack: Stack) -> None:
    elapsed = []
    worker = stack.workers[0] if stack.postgres else stack.server
    peaks = {"worker": 0, "api": 0}
    stop = threading.Event()

    def sample_memory(api: psutil.Process, pool: list[psutil.Process]) -> None:
        while not stop.wait(0.05):
            peaks["api"] = max(peaks["api"], api.memory_info().rss)
            peaks["worker"] = max(
                peaks["worker"],
                *(process.memory_info().rss for process in pool if process.is_running()),
            )

    threading.Thread(
        target=sample_memory,
        args=(psutil.Process(stack.server.popen.pid), worker.list_descendants()),
    ).start()
    for copies in (1, 10):
        with (stack.directory / "large").open("wb") as file:
            for copy in range(copies):
                file.write(
                    generators.encode_basket_file(
                        generators.generate_click_sessions(mean_length=10, draw=copy)
                    )
                )
        elapsed.append(
            time_once(
                partial(
                    mine_and_fetch_first_page, stack, stack.directory / "large", min_support=0.0002
                )
            )
        )
    stop.set()
    memory = f"worker {format_mib(peaks['worker'])} MiB, API {format_mib(peaks['api'])} MiB"
    print_row(
        "10 million baskets, upload to result",
        f"{elapsed[1]:.1f} s, {format_ratio(elapsed[1] / elapsed[0])} the time of 1 million; "
        f"{memory}",
    )


def benchmark_startup(stack: Stack) -> None:
    def time_restart() -> float:
        stack.server.kill()
        return time_once(stack.start_server) + time_once(stack.wait_until_ready)

    print_row("`basketrie serve` to ready", f"{min(time_restart() for _ in range(3)):.1f} s")
    print_row(
        "`basketrie --help`",
        f"{time_best(partial(subprocess.run, [BASKETRIE, '--help'], capture_output=True)):.2f} s",
    )
    mine = [BASKETRIE, "mine", get_public_data_path("files/groceries.csv"), "--min-confidence=0.3"]
    imports = [sys.executable, "-c", "import numba, polars, pydantic.main, typer"]
    our_seconds, import_seconds = (
        time_best(partial(subprocess.run, command, capture_output=True, check=True))
        for command in (mine, imports)
    )
    print_row(
        "`basketrie mine groceries.csv` with rules",
        f"{our_seconds:.2f} s; its libraries' imports {import_seconds:.2f} s",
    )
    with tempfile.TemporaryDirectory() as cache_directory:
        compile_all = partial(
            subprocess.run,
            [sys.executable, "-m", "miner.warmup"],
            check=True,
            env=os.environ | {"NUMBA_CACHE_DIR": cache_directory},
        )
        print_row("Compiling, at the first start", f"{time_once(compile_all):.0f} s")


if __name__ == "__main__":
    sections = {
        "ten_million": benchmark_ten_million,
        "small_job": benchmark_small_job,
        "end_to_end": benchmark_end_to_end,
        "storing": benchmark_storing,
        "large_result": benchmark_large_result,
        "many_rules": benchmark_many_rules,
        "waiters": benchmark_waiters,
        "starting": benchmark_startup,
    }
    for mode in get_modes():
        with create_stack(mode) as service_stack:
            print_heading(f"The service, {mode}", ["Measure", "Result"])
            service_stack.start()
            run_sections(
                {
                    name: partial(run_and_clear, section, service_stack)
                    for name, section in sections.items()
                }
            )
