"""The engine against PyFIM and rusket. Flags: `--public`, `--generated`, `--mlxtend`."""

import contextlib
import sys
import threading
import time
from functools import partial

import miner
from benchmarks import peers
from benchmarks.measure import (
    format_mean_ratio,
    format_mib,
    format_ms,
    format_ratio,
    get_public_data_path,
    measure_peak_bytes,
    print_heading,
    print_row,
    run_sections,
    time_best,
)
from benchmarks.workloads import (
    LONG_WORKLOADS,
    Workload,
    generate_transactions,
    get_workload_groups,
)
from miner.errors import StoppedError
from miner.parameters import MAX_RESULTS

_WARM_UP_CODE = "import miner, miner.warmup; miner.warmup.warm_up()"
_LONG_TIMEOUT_SECONDS = 60
CONDENSED_TARGETS = ("closed", "maximal", "generators")


def time_counting(workload: Workload, threads: int, target: str = "all") -> float:
    return time_best(
        partial(
            miner.count,
            workload.transactions,
            min_count=workload.min_count,
            threads=threads,
            target=target,
        ),
        15,
    )


def time_listing(transactions: miner.Transactions, **parameters: object) -> float:
    return time_best(lambda: miner.mine(transactions, threads=2, **parameters).to_polars())


def count_itemsets(workload: Workload) -> int:
    return sum(miner.count(workload.transactions, min_count=workload.min_count).values())


def get_timing_or_timeout(
    timing: peers.Timing | None, timeout_seconds: float = peers.TIMEOUT_SECONDS
) -> peers.Timing:
    return timing or peers.Timing(timeout_seconds, "over cap")


def benchmark_counting(
    workload_groups: dict[str, list[Workload]] | None = None,
    timeout_seconds: float = peers.TIMEOUT_SECONDS,
) -> None:
    for group, workloads in (workload_groups or get_workload_groups()).items():
        print_heading(
            f"Counting all itemsets, {group} data",
            [
                "Workload",
                "Itemsets",
                "PyFIM, ms",
                "1 thread, ms",
                "Ratio",
                "2 threads, ms",
                "Ratio",
            ],
        )
        ratios = []
        for workload in workloads:
            peer = get_timing_or_timeout(
                peers.time_pyfim(workload, timeout_seconds=timeout_seconds), timeout_seconds
            )
            one_thread_seconds = time_counting(workload, 1)
            two_thread_seconds = time_counting(workload, 2)
            ratios.append((peer.seconds / one_thread_seconds, peer.seconds / two_thread_seconds))
            cells = (
                format_ms(one_thread_seconds),
                format_ratio(ratios[-1][0]),
                format_ms(two_thread_seconds),
                format_ratio(ratios[-1][1]),
            )
            print_row(
                workload,
                f"{count_itemsets(workload):,}",
                f"{format_ms(peer.seconds)} ({peer.name})",
                *cells,
            )
        one_thread_ratios, two_thread_ratios = zip(*ratios, strict=True)
        print_row(
            "Geometric mean",
            "",
            "",
            "",
            format_mean_ratio(one_thread_ratios),
            "",
            format_mean_ratio(two_thread_ratios),
        )


def benchmark_long_runs() -> None:
    benchmark_counting({"long-running": LONG_WORKLOADS}, _LONG_TIMEOUT_SECONDS)


def benchmark_targets() -> None:
    for group, workloads in get_workload_groups().items():
        print_heading(
            f"Condensed targets on two threads, {group} data: our ms (ratio)",
            ["Workload", *CONDENSED_TARGETS],
        )
        ratios: dict[str, list[float]] = {target: [] for target in CONDENSED_TARGETS}
        for workload in workloads:
            cells = []
            for target in CONDENSED_TARGETS:
                peer = peers.time_pyfim(workload, target)
                our_seconds = time_counting(workload, 2, target)
                ratios[target].append(get_timing_or_timeout(peer).seconds / our_seconds)
                ratio = format_ratio(ratios[target][-1])
                cells.append(f"{format_ms(our_seconds)} ({ratio if peer else f'over {ratio}'})")
            print_row(workload, *cells)
        print_row("Geometric mean", *map(format_mean_ratio, ratios.values()))


def benchmark_listing() -> None:
    extra_columns = ["mlxtend, ms"] if "--mlxtend" in sys.argv else []
    for group, workloads in get_workload_groups().items():
        print_heading(
            f"Listing on two threads, {group} data",
            ["Workload", "PyFIM, ms", "rusket, ms", "Ours, ms", "Ratio", *extra_columns],
        )
        ratios = []
        for workload in (w for w in workloads if count_itemsets(w) < MAX_RESULTS):
            pyfim = get_timing_or_timeout(peers.time_pyfim(workload, report="a"))
            rusket = peers.time_rusket(workload, 2 * pyfim.seconds + 1)
            our_seconds = time_listing(workload.transactions, min_count=workload.min_count)
            ratios.append(min(pyfim, rusket or pyfim).seconds / our_seconds)
            extra_cells = []
            if extra_columns:
                timing = peers.time_mlxtend(workload)
                extra_cells.append(format_ms(timing.seconds if timing else None))
            print_row(
                workload,
                format_ms(pyfim.seconds),
                format_ms(rusket.seconds if rusket else None),
                format_ms(our_seconds),
                format_ratio(ratios[-1]),
                *extra_cells,
            )
        print_row(
            "Geometric mean", "", "", "", format_mean_ratio(ratios), *[""] * len(extra_columns)
        )


def benchmark_top_k() -> None:
    k_values = (100, 1000, 10_000, 100_000)
    for group, workloads in get_workload_groups().items():
        print_heading(
            f"`top_k` against mining at the count that it finds, {group} data",
            ["Dataset", *(f"k = {k:,}" for k in k_values)],
        )
        ratios = []
        for dataset, transactions in {w.dataset: w.transactions for w in workloads}.items():
            min_counts = [miner.mine(transactions, top_k=k).min_count for k in k_values]
            ratios.append(
                [
                    time_listing(transactions, top_k=k)
                    / time_listing(transactions, min_count=min_count)
                    for k, min_count in zip(k_values, min_counts, strict=True)
                ]
            )
            print_row(dataset, *map(format_ratio, ratios[-1]))
        print_row("Geometric mean", *map(format_mean_ratio, zip(*ratios, strict=True)))


def benchmark_memory() -> None:
    path = str(get_public_data_path("benchmarks/retail.dat.gz"))
    our_bytes = measure_peak_bytes(
        f"{_WARM_UP_CODE}; baskets = miner.read({path!r})",
        "miner.mine(baskets, min_count=5, threads=2).to_polars()",
    )
    peer_bytes = measure_peak_bytes(
        (
            "import fim, gzip; baskets = [list(map(int, line.split())) for line in "
            f"gzip.open({path!r})]"
        ),
        "fim.fpgrowth(baskets, supp=-5, report='a')",
    )
    print_heading(
        "Peak memory above the imports and the input",
        ["Workload", "PyFIM, MiB", "Ours, MiB", "Ours / PyFIM"],
    )
    print_row(
        "Listing retail at 5",
        format_mib(peer_bytes),
        format_mib(our_bytes),
        format_ratio(our_bytes / peer_bytes),
    )


def benchmark_scaling() -> None:
    print_heading(
        "Ten times the transactions at the same support",
        ["Dataset", "Transactions", "Time", "Memory"],
    )
    for dataset, size, support in (
        ("sessions", 10**6, 0.001),
        ("planted", 10**5, 0.005),
        ("categorical", 300_000, 0.1),
    ):
        costs = []
        for transactions in (size // 10, size):
            baskets = generate_transactions(dataset, transactions)
            setup = (
                f"{_WARM_UP_CODE}; import benchmarks.workloads as w; baskets = "
                f"w.generate_transactions{dataset, transactions}"
            )
            peak = measure_peak_bytes(setup, f"miner.mine(baskets, min_support={support})")
            costs.append((time_listing(baskets, min_support=support), peak))
        growth = (format_ratio(large / small) for small, large in zip(*costs, strict=True))
        print_row(f"{dataset} at {support:g}", f"{size // 10:,} to {size:,}", *growth)


def benchmark_stopping() -> None:
    print_heading(
        "From a request to stop to the end of the run, worst of five, ms",
        ["Workload", "all", *CONDENSED_TARGETS],
    )
    for workload in (Workload("chess", 100), Workload("sessions", 2), Workload("categorical", 300)):
        max_delays = (
            max(measure_stop_delay(workload, target, n / 5) for n in range(1, 6))
            for target in ("all", *CONDENSED_TARGETS)
        )
        print_row(workload, *map(format_ms, max_delays))


def measure_stop_delay(workload: Workload, target: str, delay_seconds: float) -> float:
    stop = threading.Event()
    transactions = workload.transactions
    threading.Timer(delay_seconds, stop.set).start()
    count = partial(
        miner.count, transactions, min_count=workload.min_count, target=target, stop=stop
    )
    start_time = time.perf_counter()
    with contextlib.suppress(StoppedError):
        count()
    return max(time.perf_counter() - start_time - delay_seconds, 0)


if __name__ == "__main__":
    run_sections(
        {
            "counting": benchmark_counting,
            "long_runs": benchmark_long_runs,
            "targets": benchmark_targets,
            "listing": benchmark_listing,
            "top_k": benchmark_top_k,
            "memory": benchmark_memory,
            "scaling": benchmark_scaling,
            "stopping": benchmark_stopping,
        }
    )
