"""Quality and speed of highlights, predictions and recommendations."""

import asyncio
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any
from urllib.parse import urlencode

import numpy as np
import psutil

import miner
from benchmarks.measure import (
    format_mib,
    format_ms,
    get_public_data_path,
    measure_peak_bytes,
    print_heading,
    print_row,
    run_sections,
    time_best,
    time_once,
)
from benchmarks.stacks import create_stack, get_modes
from benchmarks.workloads import RETAIL_OPTIONS
from tests.stack import Stack, get_json_or_fail

PER_ITEM = 50
HOLDOUT_FRACTION = 0.2
RECOMMENDATION_COUNT = 10
FILES: dict[str, tuple[str, dict[str, Any]]] = {
    "Online Retail": ("files/online_retail_full.csv.gz", RETAIL_OPTIONS),
    "groceries": ("files/groceries.csv", {}),
    "BMS-WebView-2": ("benchmarks/BMS-WebView-2.dat.gz", {}),
    "Fruithut": ("files/fruithut_spmf_named.txt", {}),
    "retail": ("benchmarks/retail.dat.gz", {}),
    "BMS-WebView-1": ("benchmarks/BMS-WebView-1.dat.gz", {}),
    "chess": ("benchmarks/chess.dat.gz", {}),
    "mushrooms": ("files/mushrooms_header.csv", {}),
}
_MIN_TRIALS = 30_000  # a minimum; baskets are reused with different hidden items
_REQUESTS_PER_SECOND = 500
_LOAD_SECONDS = 6
_CONNECTIONS = 16
_MANY_ITEMS_SETUP = """import miner, numpy as np, polars as pl
random, items = np.random.default_rng(0), 500_000
cells = np.append(np.arange(items), (items * random.random(4_500_000) ** 3).astype(int))
lines = pl.DataFrame({"order": random.integers(0, 600_000, len(cells)), "item": cells})
many = miner.read(lines, transaction_columns=["order"], item_column="item")
del cells, lines
miner.mine([[1, 2], [3]], per_item=1)"""


@cache
def load_dataset(name: str) -> miner.Dataset:
    return miner.read(get_public_data_path(FILES[name][0]), **FILES[name][1])


def iter_peer_scorers(earlier: Any) -> Iterator[Callable[[Any], Any]]:
    """Yield item scoring functions: bestsellers, `implicit`'s cosine and BM25, and EASE."""
    from implicit.nearest_neighbours import BM25Recommender, CosineRecommender

    yield lambda baskets: np.tile(earlier.sum(axis=0).A1, (baskets.shape[0], 1))
    for model_type in (CosineRecommender, BM25Recommender):
        with warnings.catch_warnings(action="ignore"):
            model = model_type(K=PER_ITEM)
            model.fit(earlier, show_progress=False)
        yield lambda baskets, similarity=model.similarity: (baskets @ similarity).toarray()  # type: ignore[misc]
    if earlier.shape[1] < 5000:
        inverse = np.linalg.inv((earlier.T @ earlier).toarray() + 200 * np.eye(earlier.shape[1]))
        weights = -inverse / np.diag(inverse)
        yield lambda baskets: baskets @ weights


def compute_hit_rate(
    compute_scores: Callable[[Any], Any], visible: Any, hidden: np.ndarray
) -> float:
    hits = 0
    for start in range(0, len(hidden), 1000):
        baskets = visible[start : start + 1000]
        scores = compute_scores(baskets)
        scores[baskets.nonzero()] = -np.inf
        hidden_scores = np.take_along_axis(scores, hidden[start : start + 1000, None], axis=1)
        hits += int(
            (
                ((scores > hidden_scores).sum(axis=1) < RECOMMENDATION_COUNT)
                & (hidden_scores[:, 0] != 0)
            ).sum()
        )
    return hits / len(hidden)


def benchmark_hit_rates() -> None:
    from scipy import sparse

    print_heading("Hit rates at ten", ["Data", "Ours", "Bestsellers", "Cosine", "BM25", "EASE"])
    for name in list(FILES)[:6]:
        data = load_dataset(name)
        matrix = sparse.csr_matrix(
            (np.ones(data.occurrence_count), data.items.astype(int), data.starts.astype(int))
        )
        split_row = int(len(data) * (1 - HOLDOUT_FRACTION))
        later = matrix[split_row:][np.diff(matrix[split_row:].indptr) > 1]
        visible = sparse.vstack([later] * (1 + _MIN_TRIALS // later.shape[0]), "csr")
        hidden_positions = visible.indptr[:-1] + np.random.default_rng(0).integers(
            0, np.diff(visible.indptr)
        )
        hidden = visible.indices[hidden_positions]
        visible.data[hidden_positions] = 0
        visible.eliminate_zeros()
        result = miner.mine(data.take(np.arange(split_row)), per_item=PER_ITEM)
        labels = data.labels.to_numpy()
        baskets = np.split(labels[visible.indices], visible.indptr[1:-1])
        our_rate = np.mean(
            [
                label in (entry["item"] for entry in result.recommend(basket))
                for basket, label in zip(baskets, labels[hidden], strict=True)
            ]
        )
        peer_rates = [
            compute_hit_rate(compute_scores, visible, hidden)
            for compute_scores in iter_peer_scorers(matrix[:split_row])
        ]
        print_row(
            name,
            *(f"{rate:.1%}" for rate in (our_rate, *peer_rates)),
            *["too large"] * (4 - len(peer_rates)),
        )


def benchmark_searches() -> None:
    print_heading("Direct searches, in the library", ["Search", "Rules", "ms"])
    runs: list[tuple[str, dict[str, Any]]] = [
        ("mushrooms", {"predict": "type=p", "min_count": 8, "min_confidence": 1}),
        ("chess", {"predict": "1", "min_support": 0.2}),
        ("Online Retail", {"predict": "85123A", "min_count": 50}),
        ("Online Retail", {"per_item": PER_ITEM}),
    ]
    for name, parameters in runs:
        mine = partial(miner.rules, load_dataset(name), **parameters)
        print_row(f"{name}: {parameters}", f"{len(mine()):,}", format_ms(time_best(mine)))
    print_heading("500,000 items in 600,000 baskets", ["per_item", "Peak, MiB"])
    for per_item in (5, 10, 20):
        print_row(
            per_item,
            format_mib(
                measure_peak_bytes(_MANY_ITEMS_SETUP, f"miner.mine(many, per_item={per_item})")
            ),
        )


def run_job(stack: Stack, name: str, **parameters: Any) -> dict[str, Any]:
    job = stack.mine(
        stack.upload(get_public_data_path(FILES[name][0]), **FILES[name][1]), **parameters
    )
    assert job["status"] == "succeeded", job
    return job


def fetch_json(stack: Stack, path: str) -> Any:
    return get_json_or_fail(stack.client.get(path))


def benchmark_highlights() -> None:
    runs: list[tuple[str, dict[str, Any]]] = [
        ("Online Retail", {}),
        ("retail", {"min_count": 8, "target": "closed"}),
        ("retail", {"min_count": 14, "target": "closed"}),
        ("chess", {"min_count": 1450}),
        ("chess", {"min_count": 1200}),
        ("mushrooms", {"predict": "type=p", "min_count": 8, "min_confidence": 1}),
    ]
    for mode in get_modes():
        print_heading(
            f"Highlights, {mode}",
            ["Job", "Itemsets", "In the job, ms", "First request, ms", "Again, ms"],
        )
        with create_stack(mode) as stack:
            stack.start()
            for name, parameters in runs:
                job = run_job(stack, name, **parameters)
                url = f"/v1/jobs/{job['id']}"
                phases = fetch_json(stack, f"{url}/metrics")["seconds"]
                request_seconds = [
                    time_once(partial(fetch_json, stack, f"{url}/highlights")) for _ in range(2)
                ]
                print_row(
                    f"{name}: {parameters}",
                    f"{job['itemset_count']:,}",
                    format_ms(phases.get("highlights", 0)),
                    *map(format_ms, request_seconds),
                )


async def measure_latencies(stack: Stack, paths: list[str]) -> list[float]:
    """Return each request's latency from its scheduled time.

    This uses raw sockets, because httpx would take more time than the server.
    """
    start_time = time.perf_counter() + 0.1
    durations = list[float]()
    key = f"Authorization: Bearer {stack.key}\r\n" if stack.key else ""

    async def send_requests(start: int) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", stack.port)
        for index in range(start, len(paths), _CONNECTIONS):
            scheduled_time = start_time + index / _REQUESTS_PER_SECOND
            await asyncio.sleep(scheduled_time - time.perf_counter())
            writer.write(f"GET {paths[index]} HTTP/1.1\r\nHost: localhost\r\n{key}\r\n".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
            durations.append(time.perf_counter() - scheduled_time)
        writer.close()

    await asyncio.gather(*map(send_requests, range(_CONNECTIONS)))
    return durations


def measure_under_load(stack: Stack, paths: list[str]) -> tuple[str, ...]:
    server = psutil.Process(stack.server.popen.pid)
    initial_cpu_seconds = sum(server.cpu_times()[:2])
    durations = asyncio.run(measure_latencies(stack, paths))
    cpu_seconds_per_request = (sum(server.cpu_times()[:2]) - initial_cpu_seconds) / len(paths)
    return f"{cpu_seconds_per_request * 1000:.2f}", *map(
        format_ms, np.percentile(durations, [50, 99])
    )


def benchmark_serving() -> None:
    runs: list[tuple[str, dict[str, Any]]] = [
        ("Online Retail", {"per_item": PER_ITEM}),
        ("groceries", {"min_count": 3, "min_confidence": 0}),
        ("chess", {"min_count": 1800, "min_confidence": 0.5}),
    ]
    for mode in get_modes():
        columns = [
            "Job",
            "Rules",
            "First, ms",
            "Processor, ms",
            "Median, ms",
            "99th percentile, ms",
        ]
        print_heading(f"{_REQUESTS_PER_SECOND} recommendations a second by alias, {mode}", columns)
        with create_stack(mode) as stack:
            stack.start()
            print_row(
                "/healthz",
                "",
                "",
                *measure_under_load(stack, ["/healthz"] * _REQUESTS_PER_SECOND * 2),
            )
            for name, parameters in runs:
                job = run_job(stack, name, alias="shop", **parameters)
                data = load_dataset(name)
                baskets = data.decode_rows(
                    np.random.default_rng(0).integers(
                        0, len(data), _REQUESTS_PER_SECOND * _LOAD_SECONDS
                    )
                )
                queries = (urlencode({"item": basket[:20]}, doseq=True) for basket in baskets)
                paths = [f"/v1/jobs/@shop/recommendations?{query}" for query in queries]
                first_seconds = time_once(partial(stack.client.get, paths[0]))
                print_row(
                    f"{name}: {parameters}",
                    f"{job['rule_count']:,}",
                    format_ms(first_seconds),
                    *measure_under_load(stack, paths),
                )


if __name__ == "__main__":
    run_sections(
        {
            "hit_rates": benchmark_hit_rates,
            "searches": benchmark_searches,
            "highlights": benchmark_highlights,
            "serving": benchmark_serving,
        }
    )
