"""Compiles or loads the default kernels by running each once. Run as `python -m miner.warmup`."""

import contextlib
import functools
import gc
import subprocess
import sys

from miner.analysis.explanation import Explanation
from miner.analysis.thresholds import sweep_support_thresholds
from miner.api import count, mine, read
from miner.data.json_arrays import JsonArrayEncoder
from miner.data.transactions import Transactions
from miner.runtime.cgroup_limits import get_usable_cpu_count
from miner.runtime.execution_context import ExecutionContext
from miner.runtime.kernel_cache import is_warm, mark_warm

_ORDER_FILE_TEMPLATE = b"order,item,date,price,store\n%d,a,2026-01-01,2,x\n%d,b,2026-01-01,2,y\n"
_ORDER_FILES = [_ORDER_FILE_TEMPLATE % (1, 2), _ORDER_FILE_TEMPLATE % (3, 4)]
_HELPER_FLAG = "--helper"
# Some kernels are compiled once for each integer width of the item ids.
_ITEM_COUNTS = (3, 2**8, 2**16)
# The default GC threshold costs a tenth of the time, and disabling the GC doubles the memory.
_ALLOCATIONS_PER_COLLECTION = 50_000


@functools.cache
def _read_orders() -> Transactions:
    return read(_ORDER_FILES)


def _make_baskets(item_count: int) -> Transactions:
    pairs = ([item, item + 1] for item in range(item_count))
    return Transactions.from_baskets([[0, 1], [0, 1, 2], *pairs, [0, 1]])


def _warm_listing(item_counts: tuple[int, ...]) -> None:
    for baskets in map(_make_baskets, item_counts):
        itemsets = mine(baskets, top_k=1000, min_confidence=0.5, threads=1)
        JsonArrayEncoder(itemsets.table.item_ids).encode_rows(itemsets.table.items)


def _warm_variants() -> None:
    mine(_make_baskets(3), top_k=2, target="generators", include=["0"], threads=1)
    orders = _read_orders()
    mine(orders, where={"store": "x"}, baseline="rest", value=True, min_confidence=0.5, threads=1)
    sweep_support_thresholds(orders, 10, 3600, threads=1)


def _warm_analysis(item_counts: tuple[int, ...]) -> None:
    """Run the kernels that do not depend on the itemset search."""
    for baskets in map(_make_baskets, item_counts):
        itemsets = mine(baskets, per_item=2, holdout=1e-9, threads=1)
        itemsets.highlights()
        itemsets.recommend([0])
        mine(baskets, predict="0", threads=1).highlights()
    orders = _read_orders()
    mine(orders, per_item=1, value=True, threads=1)
    # A worker request's timeout is too short for compilation.
    Explanation(orders, ["a"], ["b"], ExecutionContext(threads=1)).compute_statistics()


def _compile_in_two_processes() -> None:
    """Compile the search, which takes longest, while a helper process compiles other kernels.

    The helper only fills the cache, so the caller compiles whatever it fails to.
    """
    command = [sys.executable, "-P", "-m", "miner.warmup", _HELPER_FLAG]
    with (
        contextlib.suppress(OSError),
        subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as helper,
    ):
        count(_make_baskets(3), min_count=1, threads=1)
        if helper.stdin:
            helper.stdin.close()
        _warm_listing(_ITEM_COUNTS[:1])
        _warm_variants()


def _run_helper() -> None:
    _warm_analysis(_ITEM_COUNTS)
    sys.stdin.read()  # Blocks until the search is in the cache.
    _warm_listing(_ITEM_COUNTS[:0:-1])


def warm_up() -> None:
    is_cold = not is_warm()
    if is_cold and get_usable_cpu_count() > 1:
        _compile_in_two_processes()
    # The widest id type is rare, and is loaded on demand.
    item_counts = _ITEM_COUNTS if is_cold else _ITEM_COUNTS[:-1]
    _warm_listing(item_counts)
    _warm_analysis(item_counts)
    _warm_variants()
    if is_cold:
        mark_warm()


if __name__ == "__main__":
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    if _HELPER_FLAG in sys.argv:
        _run_helper()
    else:
        warm_up()
