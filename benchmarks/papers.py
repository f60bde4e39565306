"""Reruns the experiments of Bodon (2004) and Borgelt (2004), and plots them in docs/plots."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, get_args

import matplotlib.pyplot as plt

import miner
from benchmarks import peers
from benchmarks.measure import (
    format_mean_ratio,
    format_mib,
    format_ms,
    format_ratio,
    print_heading,
    print_row,
    run_sections,
    time_best,
    time_once,
)
from benchmarks.workloads import Workload, load_public_workloads, load_transactions
from miner.errors import OutOfMemoryError, StoppedError
from miner.parameters import Routing
from miner.results.metrics import RunMetrics

TIMEOUT_SECONDS = 3
PLOT_DIRECTORY = Path(__file__).parents[1] / "docs" / "plots"
BEST_SCAN_ENGINE = {
    "transaction_store": "hash",
    "routing": "index_vector",
    "dead_branches": "written_out",
}
# Bodon's submitted configuration. Neither paper uses perfect extensions.
PAPER_ENGINE = {
    "counting": "scan",
    "perfect_extensions": False,
    "transaction_store": "red_black_tree",
    "routing": "simultaneous",
}
MIN_COUNTS = {
    "T10I4D100K": [1000, 300, 100, 30],
    "retail": [400, 200, 100, 50],
    "BMS-WebView-1": [45, 40, 38, 36],
    "BMS-WebView-2": [200, 100, 50, 30],
    "connect": [64_000, 62_000, 60_000, 58_000],
    "chess": [2600, 2400, 2200, 2000],
    "mushroom": [2400, 2000, 1600, 1200],
}
Variants = dict[str, dict[str, Any]]


def measure_run(
    dataset: str, min_count: int, engine: dict[str, Any], max_size: int | None = None
) -> RunMetrics | None:
    """Return the metrics of the fastest of a few runs, or None after a timeout."""
    runs: list[RunMetrics] = []
    while len(runs) < 3 and sum(map(get_total_seconds, runs)) < 0.4:
        stop = threading.Event()
        timer = threading.Timer(TIMEOUT_SECONDS, stop.set)
        timer.start()
        try:
            arguments = {"count_only": True, "threads": 1, "stop": stop, "max_size": max_size}
            runs.append(
                miner.mine(
                    load_transactions(dataset), min_count=min_count, engine=engine, **arguments
                ).metrics
            )
        except StoppedError, OutOfMemoryError:
            return None
        finally:
            timer.cancel()
    return min(runs, key=get_total_seconds)


def get_total_seconds(metrics: RunMetrics) -> float:
    return sum(metrics.seconds.values())


def get_store_metrics(metrics: RunMetrics) -> Any:
    return metrics.store


def run_experiment(
    title: str,
    datasets: list[str],
    variants: Variants,
    get_metric: Callable[[RunMetrics], float] = get_total_seconds,
    unit: str = "ms",
    plot: str | None = None,
) -> None:
    """Print a table for each dataset's lowest threshold, and optionally plot all thresholds."""
    max_size = None if get_metric is get_total_seconds else 1  # Other metrics need only the store.
    print_heading(f"{title}, {unit}", ["Workload", *variants])
    figure, axes = plt.subplots(
        1, len(datasets), figsize=(4.2 * len(datasets), 3.2), squeeze=False, layout="constrained"
    )
    for dataset, panel in zip(datasets, axes[0], strict=True):
        min_counts = MIN_COUNTS[dataset] if plot else MIN_COUNTS[dataset][-1:]
        final_values = []
        for name, engine in variants.items():
            runs = [
                measure_run(dataset, count, PAPER_ENGINE | engine, max_size) for count in min_counts
            ]
            values = [get_metric(run) if run else None for run in runs]
            panel.plot(min_counts, values, marker="o", label=name)
            final_values.append(values[-1])
        panel.set(title=dataset, xlabel="minimum count", ylabel="seconds", yscale="log")
        print_row(
            Workload(dataset, min_counts[-1]),
            *(
                format_mib(measurement) if measurement and unit == "MiB" else format_ms(measurement)
                for measurement in final_values
            ),
        )
    if plot:
        axes[0][0].legend(fontsize=8)
        figure.suptitle(title)
        PLOT_DIRECTORY.mkdir(exist_ok=True)
        figure.savefig(PLOT_DIRECTORY / f"{plot}.png", dpi=80)
    plt.close(figure)


def make_variants(key: str, *values: Any) -> Variants:
    return {
        str(value): {key: value} | ({"routing": None} if value == "trie" else {})
        for value in values
    }


def run_experiments() -> None:
    for engine in (
        PAPER_ENGINE,
        {"transaction_store": "trie"},
        {"transaction_store": "sorted_list"},
    ):  # compiles the kernels before any timeout applies
        miner.count(load_transactions("chess"), min_count=3000, engine=engine)
    sparse = ["T10I4D100K", "retail"]
    wide = ["T10I4D100K", "retail", "BMS-WebView-1", "connect"]
    stores = make_variants(
        "transaction_store", "sorted_list", "trie", "red_black_tree", "hash", "unmerged"
    )
    run_experiment(
        "Table 1: memory of the transaction store",
        wide,
        stores,
        lambda metrics: get_store_metrics(metrics).bytes,
        "MiB",
    )
    run_experiment(
        "Figure 5: building the store",
        sparse,
        stores,
        lambda metrics: get_store_metrics(metrics).build_seconds,
        plot="stores",
    )

    orders = make_variants("item_order", "ascending", "descending") | {
        f"random {seed}": {"item_order": "random", "seed": seed} for seed in (1, 2, 3)
    }
    trie_variants = {name: engine | stores["trie"] for name, engine in orders.items()}
    run_experiment(
        "Table 2: memory of a transaction trie by item order",
        wide,
        trie_variants,
        lambda metrics: get_store_metrics(metrics).bytes,
        "MiB",
    )
    run_experiment(
        "Figure 6: item order",
        ["retail", "BMS-WebView-2"],
        dict(list(orders.items())[:3]),
        plot="orders",
    )

    run_experiment(
        "Figures 7 and 8: routing",
        ["retail", "BMS-WebView-1", "chess"],
        make_variants("routing", *get_args(Routing)),
        plot="routing",
    )

    dead_branch_variants = make_variants("dead_branches", "max_path", "edge_lists", "written_out")
    run_experiment(
        "Table 3: memory of the trie",
        ["BMS-WebView-1"],
        dead_branch_variants,
        lambda metrics: metrics.trie_bytes or 0,
        "MiB",
    )
    run_experiment(
        "Figure 9: frequent itemsets in the trie",
        ["T10I4D100K", "BMS-WebView-1"],
        dead_branch_variants,
        plot="dead-branches",
    )
    run_experiment(
        "Table 4: dropping unimportant transactions",
        [*wide, "chess"],
        make_variants("drop_unimportant", False, True),
    )

    original = {
        "item_order": "descending",
        "routing": "search_edges",
        "transaction_store": "unmerged",
    }
    run_experiment(
        "Table 5: all techniques together", ["connect"], {"original": original, "new": {}}
    )

    pruning = make_variants("dead_branches", "visited", "recursion_marks")
    pruning_variants = {name: engine | stores["trie"] for name, engine in pruning.items()}
    run_experiment(
        "Borgelt: recursion pruning",
        ["BMS-WebView-1", "T10I4D100K", "chess", "mushroom"],
        pruning_variants,
        plot="recursion-pruning",
    )


def benchmark_speed() -> None:
    print_heading(
        "The scan on one thread, ms", ["Workload", "PyFIM apriori", "Best scan", "Ratio", "auto"]
    )
    ratios = []
    miner.count(load_transactions("chess"), min_count=3000, engine=BEST_SCAN_ENGINE)
    for workload in load_public_workloads():
        count = partial(miner.count, workload.transactions, min_count=workload.min_count, threads=1)
        peer = peers.time_pyfim(workload, algorithms=("apriori",), timeout_seconds=30)
        if not peer:
            print_row(workload, format_ms(None), "", "", format_ms(time_best(count)))
            continue
        scan = time_once(partial(count, engine=BEST_SCAN_ENGINE))
        ratios.append(peer.seconds / scan)
        print_row(
            workload,
            format_ms(peer.seconds),
            format_ms(scan),
            format_ratio(ratios[-1]),
            format_ms(time_best(count)),
        )
    print_row("Geometric mean", "", "", format_mean_ratio(ratios), "")


if __name__ == "__main__":
    run_sections({"experiments": run_experiments, "speed": benchmark_speed})
