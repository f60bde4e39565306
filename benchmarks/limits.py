"""API memory and latency under heavy requests. Flags: `--embedded`, `--production`."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import psutil

from benchmarks.measure import (
    format_mib,
    format_ms,
    get_public_data_path,
    print_heading,
    print_row,
    run_sections,
    time_once,
)
from benchmarks.stacks import create_stack, get_modes
from tests.stack import Stack, wait_until

CONCURRENCY = 16
BASKET_OPTIONS = {"layout": "baskets", "header": False, "confirmed": True}


def consume_response(stack: Stack, path: str, body: Any = None) -> None:
    with stack.client.stream("POST" if body else "GET", path, json=body, timeout=900) as response:
        for _ in response.raise_for_status().iter_raw():
            pass


def report_private_memory(
    stack: Stack, name: str, requests: Sequence[Callable[[], object]]
) -> None:
    """Print the API's peak memory, excluding mapped file pages, which the kernel can evict."""
    server = psutil.Process(stack.server.popen.pid)
    peak = 0
    start_time = time.monotonic()
    with ThreadPoolExecutor(CONCURRENCY) as pool:
        futures = [pool.submit(requests[index % len(requests)]) for index in range(CONCURRENCY)]
        while not all(future.done() for future in futures):
            usage = server.memory_info()
            peak = max(peak, usage.rss - usage.shared)
            time.sleep(0.005)
        for future in futures:
            future.result()
    print_row(name, f"{format_mib(peak)} MiB", f"{time.monotonic() - start_time:.1f} s")


def benchmark_memory() -> None:
    for mode in get_modes():
        print_heading(
            f"The API's memory, {CONCURRENCY} at once, {mode}", ["Requests", "Peak", "All done"]
        )
        with create_stack(mode) as stack:
            make_request = partial(partial, consume_response, stack.start())
            items = [f"item {item}" for item in range(1016)]
            wide_baskets = "\n".join(
                ",".join(items[:index] + items[index + 1 :]) for index in range(16)
            ).encode()
            job = stack.mine(
                stack.upload(wide_baskets, **BASKET_OPTIONS), min_count=1, target="closed"
            )
            itemsets_path = f"/v1/jobs/{job['id']}/itemsets"
            groceries = stack.upload(get_public_data_path("files/groceries.csv"))
            job = stack.mine(
                groceries, min_count=2, min_confidence=0.1, max_size=6, max_consequent_size=2
            )
            rules = f"/v1/jobs/{job['id']}/rules"
            name = f"{job['rule_count']:,} rules"
            count_only_dataset = stack.upload(
                " ".join(map(str, range(3500))).encode(), **BASKET_OPTIONS
            )
            for _ in range(20):
                stack.mine(count_only_dataset, min_count=1, count_only=True)
            labels = [row["item"] for row in stack.get_all_pages(f"/v1/datasets/{groceries}/items")]
            basket = {"items": labels[:120], "limit": 100}
            export_formats = ("csv", "jsonl", "parquet", "spmf")
            scenarios = {
                "Pages of itemsets of 1,000 items": [make_request(f"{itemsets_path}?limit=10000")],
                "Exports of them": [
                    make_request(f"{itemsets_path}/export?format={export_format}")
                    for export_format in export_formats
                ],
                f"Sorted pages of {name}": [make_request(f"{rules}?sort=zhang&limit=10000")],
                "Sorted exports of them": [
                    make_request(f"{rules}/export?sort=zhang&min_lift=50&format={export_format}")
                    for export_format in export_formats
                ],
                "Recommendations from them": [
                    make_request(f"/v1/jobs/{job['id']}/recommendations", basket)
                ],
                "Lists of jobs with huge counts": [make_request("/v1/jobs?limit=10000")],
            }
            scenarios["All of these together"] = [
                request for requests in scenarios.values() for request in requests
            ]
            for title, requests in scenarios.items():
                report_private_memory(stack, title, requests)


def measure_slowest_submit(stack: Stack, dataset: str, function: Callable[[], object]) -> str:
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(function)
        slowest = 0.0
        while not future.done():
            slowest = max(
                slowest, time_once(partial(stack.submit, dataset, min_count=9, count_only=True))
            )
            time.sleep(0.05)
        future.result()
    return f"{format_ms(slowest)} ms"


def benchmark_submit_latency() -> None:
    content = "".join(
        f"{index},{index + 1},{index + 2}\n" for index in range(0, 3_000_000, 3)
    ).encode()
    for mode in get_modes():
        print_heading(f"The slowest submit of another request, {mode}", ["Meanwhile", "Submit"])
        with create_stack(mode) as stack:
            small_dataset = stack.start().upload(b"a b\na b\n")
            dataset_ids = list[str]()

            def upload(stack: Stack = stack, dataset_ids: list[str] = dataset_ids) -> None:
                dataset_ids.append(stack.upload(content, **BASKET_OPTIONS))

            def is_deleted(stack: Stack = stack) -> bool:
                time.sleep(0.5)
                return not stack.count_rows("leftovers")

            def delete(stack: Stack = stack, dataset_ids: list[str] = dataset_ids) -> None:
                stack.client.delete(f"/v1/datasets/{dataset_ids[0]}").raise_for_status()
                wait_until(is_deleted, 300)

            print_row(
                "Reading 3 million distinct items",
                measure_slowest_submit(stack, small_dataset, upload),
            )
            print_row("Deleting them", measure_slowest_submit(stack, small_dataset, delete))


if __name__ == "__main__":
    run_sections({"memory": benchmark_memory, "waiting": benchmark_submit_latency})
