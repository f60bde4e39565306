"""Rules against PyFIM's `arules`, and pairs against SciPy. `--mlxtend` adds that peer."""

import sys
from functools import partial
from typing import Any

import fim
import numpy as np
from mlxtend.frequent_patterns import association_rules, fpgrowth

import miner
from benchmarks import peers
from benchmarks.measure import (
    format_ms,
    format_ratio,
    print_heading,
    print_row,
    run_sections,
    time_best,
)
from benchmarks.workloads import Workload

RETAIL = "online_retail_full.csv.gz"
RULE_WORKLOADS = [
    (Workload("groceries.csv", 5), 0.3),
    (Workload("retail", 10), 0.5),
    (Workload(RETAIL, 100), 0.5),
]
PAIR_WORKLOADS = [
    Workload(RETAIL, 2),
    Workload(RETAIL, 10),
    Workload("retail", 2),
    Workload("retail", 5),
]


def time_mlxtend_rules(workload: Workload, confidence: float) -> peers.Timing | None:
    one_hot = peers.build_one_hot_frame(workload)
    support = peers.compute_support(workload)
    return peers.time_fastest(
        {"": lambda: association_rules(fpgrowth(one_hot, support), min_threshold=confidence)},
        timeout_seconds=120,
    )


def compare_rule_mining(workload: Workload, confidence: float) -> None:
    baskets = workload.baskets
    mine = partial(
        miner.rules,
        workload.transactions,
        min_count=workload.min_count,
        min_confidence=confidence,
        threads=2,
    )
    # Mode "o" takes a rule's support from both of its sides, as Basketrie does.
    arules = partial(fim.arules, baskets, conf=100 * confidence, zmin=2, mode="o", report="abhcl")
    pyfim = peers.time_fastest(
        {"": partial(arules, supp=-workload.min_count)}, partial(arules, supp=-len(baskets) - 1)
    )
    optional_peers = [time_mlxtend_rules(workload, confidence)] if "--mlxtend" in sys.argv else []
    our_seconds = time_best(lambda: mine().to_polars(), 15)
    cells = (
        f"{format_ms(peer.seconds)} ({format_ratio(peer.seconds / our_seconds)})"
        if peer
        else format_ms(None)
        for peer in (pyfim, *optional_peers)
    )
    print_row(
        f"{workload}, confidence {confidence}", f"{len(mine()):,}", format_ms(our_seconds), *cells
    )


def benchmark_rules() -> None:
    columns = ["Workload", "Rules", "Ours, ms", "PyFIM, ms (ratio)"]
    if "--mlxtend" in sys.argv:
        columns.append("mlxtend, ms (ratio)")
    print_heading("Rules on two threads", columns)
    for case in RULE_WORKLOADS:
        compare_rule_mining(*case)


def count_pairs_by_matrix_product(matrix: Any, min_count: int) -> tuple[Any, ...]:
    """Return the two items and the count of each frequent pair."""
    frequent = matrix[:, np.bincount(matrix.indices) >= min_count]
    counts = (frequent.T @ frequent).tocoo()
    mask = (counts.row < counts.col) & (counts.data >= min_count)
    return counts.row[mask], counts.col[mask], counts.data[mask]


def benchmark_pairs() -> None:
    print_heading("Pairs on two threads", ["Workload", "Pairs", "SciPy, ms", "Ours, ms", "Ratio"])
    for workload in PAIR_WORKLOADS:
        parameters = {"min_count": workload.min_count, "min_size": 2, "max_size": 2, "threads": 2}
        mine = partial(miner.mine, workload.transactions, **parameters)
        multiply = partial(
            count_pairs_by_matrix_product,
            peers.build_sparse_matrix(workload).astype(np.int32),
            workload.min_count,
        )
        assert len(mine()) == len(multiply()[0])
        peer = time_best(multiply)
        our_seconds = time_best(lambda mine=mine: mine().to_polars())  # type: ignore[misc]
        print_row(
            workload,
            f"{len(mine()):,}",
            format_ms(peer),
            format_ms(our_seconds),
            format_ratio(peer / our_seconds),
        )


if __name__ == "__main__":
    run_sections({"rules": benchmark_rules, "pairs": benchmark_pairs})
