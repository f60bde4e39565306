"""One job on two single-threaded workers, and an estimate for more from per-part timings."""

import gzip
from functools import partial
from typing import Any

from benchmarks import generators
from benchmarks.measure import (
    format_ratio,
    get_public_data_path,
    print_heading,
    print_row,
    time_once,
)
from benchmarks.stacks import create_stack
from miner import read
from miner.engine.scheduling.parts import SearchPart
from miner.itemset_miner import ItemsetMiner
from miner.parameters import MiningParameters
from miner.runtime.execution_context import ExecutionContext


def estimate_speedup(content: bytes, parameters: dict[str, Any], worker_count: int) -> float:
    """Time each part alone. With one worker per part, the job takes as long as the slowest."""
    transactions = read(content)

    def time_part(part: SearchPart) -> float:
        return time_once(
            partial(
                ItemsetMiner(
                    transactions, MiningParameters.parse(parameters), ExecutionContext(threads=1)
                ).mine_part,
                part,
            )
        )

    return time_part(SearchPart(0, 1)) / max(
        time_part(SearchPart(part_index, worker_count)) for part_index in range(worker_count)
    )


def main() -> None:
    jobs: dict[str, tuple[bytes, dict[str, Any]]] = {
        "chess at 400, counted": (
            gzip.decompress(get_public_data_path("benchmarks/chess.dat.gz").read_bytes()),
            {"min_count": 400, "count_only": True},
        ),
        "categorical at 12,000, maximal": (
            generators.encode_basket_file(generators.generate_categorical_rows()),
            {"min_count": 12_000, "target": "maximal"},
        ),
    }
    print_heading(
        "One job on many one-thread workers",
        ["Job", "1 worker, s", "2 workers, s", "Speed-up", "8, projected", "64, projected"],
    )
    with create_stack("production", worker_threads=1) as stack:
        stack.start_worker()
        stack.start()
        for name, (content, parameters) in jobs.items():
            mine = partial(stack.mine, stack.upload(content), **parameters)
            one_worker_seconds, two_worker_seconds = (
                min(time_once(partial(mine, parts=parts)) for _ in range(2)) for parts in (1, 2)
            )
            print_row(
                name,
                f"{one_worker_seconds:.1f}",
                f"{two_worker_seconds:.1f}",
                format_ratio(one_worker_seconds / two_worker_seconds),
                *(format_ratio(estimate_speedup(content, parameters, n)) for n in (8, 64)),
            )


if __name__ == "__main__":
    main()
