"""Timing of other miners, on input in their own format and in a process with a timeout."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import fim
import numpy as np

from benchmarks.measure import run_with_timeout, time_best, time_once
from benchmarks.workloads import Workload

TIMEOUT_SECONDS = 10
ALGORITHMS = ("fpgrowth", "eclat", "apriori")
_TARGETS = {"all": "s", "closed": "c", "maximal": "m", "generators": "g"}


class Timing(NamedTuple):
    seconds: float
    name: str


def time_fastest(
    candidates: dict[str, Callable[[], object]],
    measure_overhead: Callable[[], object] | None = None,
    timeout_seconds: float = TIMEOUT_SECONDS,
) -> Timing | None:
    """Return the best time of `candidates`, minus the time of `measure_overhead`.

    A candidate that is much slower than the best so far is stopped early.
    """
    overhead = time_best(measure_overhead, 3) if measure_overhead else 0
    best = None
    for name, function in candidates.items():
        limit = 1.2 * (best.seconds + overhead) + 0.2 if best else timeout_seconds
        first_seconds = run_with_timeout(partial(time_once, function), limit)
        if first_seconds is not None:
            repeat_seconds = (
                run_with_timeout(partial(time_best, function, 4), 6 * limit)
                if first_seconds < 1
                else None
            )
            timing = Timing(min(first_seconds, repeat_seconds or first_seconds) - overhead, name)
            best = min(timing, best or timing)
    return best


def time_pyfim(
    workload: Workload,
    target: str = "all",
    report: str = "#",
    algorithms: tuple[str, ...] = ALGORITHMS,
    timeout_seconds: float = TIMEOUT_SECONDS,
) -> Timing | None:
    """Time PyFIM. With `report="#"` it builds no Python objects.

    The overhead is a call at an unreachable support, which only converts the input.
    """
    baskets = workload.baskets
    arguments = {"target": _TARGETS[target], "supp": -workload.min_count, "report": report}
    candidates = {name: partial(getattr(fim, name), baskets, **arguments) for name in algorithms}
    return time_fastest(
        dict(candidates),
        partial(fim.fpgrowth, baskets, supp=-len(baskets) - 1, report="#"),
        timeout_seconds,
    )


def build_sparse_matrix(workload: Workload) -> Any:
    from scipy.sparse import csr_matrix

    transactions = workload.transactions
    values = np.ones(transactions.occurrence_count, bool)
    return csr_matrix(
        (values, transactions.items.astype(np.int32), transactions.starts.astype(np.int32))
    )


def compute_support(workload: Workload) -> float:
    return (workload.min_count - 0.5) / len(workload.transactions)


def time_rusket(workload: Workload, timeout_seconds: float) -> Timing | None:
    import rusket

    labels = workload.transactions.labels.to_list()  # so that rusket also returns labels
    arguments = (build_sparse_matrix(workload), compute_support(workload))
    return time_fastest(
        {
            f"rusket {name}": partial(getattr(rusket, name), *arguments, column_names=labels)
            for name in ("fpgrowth", "eclat")
        },
        timeout_seconds=timeout_seconds,
    )


def build_one_hot_frame(workload: Workload) -> Any:
    import pandas as pd

    return pd.DataFrame.sparse.from_spmatrix(build_sparse_matrix(workload)).astype(
        pd.SparseDtype(bool, False)
    )


def time_mlxtend(workload: Workload) -> Timing | None:
    from mlxtend.frequent_patterns import fpgrowth

    return time_fastest(
        {"mlxtend": partial(fpgrowth, build_one_hot_frame(workload), compute_support(workload))}
    )
