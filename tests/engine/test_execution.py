"""Threads, parts, progress, stopping, memory and metrics."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miner
from miner.engine.scheduling.parts import SearchPart
from miner.errors import OutOfMemoryError, StoppedError, TooManyResultsError
from miner.itemset_miner import ItemsetMiner
from miner.parameters import MiningParameters
from miner.pipeline import Pipeline
from miner.runtime.execution_context import ExecutionContext
from tests.conftest import parse_transactions, save_and_reload, to_count_dict
from tests.oracle import Oracle
from tests.strategies import TARGETS, generate_mining_requests


def make_random_transactions(row_count, item_count, density, seed=0):
    item_matrix = np.random.default_rng(seed).random((row_count, item_count)) < density
    return miner.Transactions.from_baskets(np.flatnonzero(row).tolist() for row in item_matrix)


@pytest.fixture(scope="module")
def dense():
    return make_random_transactions(3000, 26, np.linspace(0.5, 0.95, 26))


@pytest.fixture(scope="module")
def intractable():
    return make_random_transactions(2000, 90, 0.9)


def mine_in_parts(baskets, part_count, **parameters):
    def make_miner():
        return ItemsetMiner(
            baskets, MiningParameters.parse(parameters), ExecutionContext(sort_ties=True)
        )

    result = make_miner().mine_itemsets(
        [
            make_miner().mine_part(SearchPart(part_index, part_count))
            for part_index in range(part_count)
        ]
    )
    return miner.Itemsets(result)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("threshold", [{"min_count": 400}, {"top_k": 500}, {"top_k": 30_000}])
def test_result_and_order_are_independent_of_the_thread_count(dense, target, threshold):
    first, *others = (
        miner.mine(dense, target=target, threads=thread_count, **threshold).to_polars()
        for thread_count in (1, 2, 7)
    )
    assert first.height > 100
    assert all(first.equals(other) for other in others)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("parts", [2, 7])
def test_parts_give_the_unsplit_result(dense, target, parts):
    expected = miner.mine(dense, min_count=400, target=target, sort_ties=True)
    assert (
        mine_in_parts(dense, parts, min_count=400, target=target)
        .to_polars()
        .equals(expected.to_polars())
    )
    counted = mine_in_parts(dense, parts, min_count=400, target=target, count_only=True)
    assert counted.counts_by_size == expected.counts_by_size


def test_parts_with_different_assignments_are_not_merged(dense):
    def make_miner(order):
        parameters = {"min_count": 900, "count_only": True, "engine": {"item_order": order}}
        return ItemsetMiner(dense, MiningParameters.parse(parameters), ExecutionContext())

    parts = [
        make_miner("ascending").mine_part(SearchPart(0, 2)),
        make_miner("descending").mine_part(SearchPart(1, 2)),
    ]
    assert make_miner("ascending").mine_itemsets(parts).counts_by_size == miner.count(
        dense, min_count=900
    )


@given(generate_mining_requests(), st.integers(2, 5), st.integers(1, 40))
def test_parts_agree_with_brute_force(request_, parts, k):
    baskets, exclude, constraints = request_
    oracle = Oracle(baskets, exclude)
    result = mine_in_parts(
        miner.Transactions.from_baskets(baskets), parts, top_k=k, exclude=exclude, **constraints
    )
    assert to_count_dict(result) == oracle.find_itemsets(
        oracle.find_top_k_count(k, **constraints), **constraints
    )


@pytest.mark.parametrize("items", [20, 400])
def test_sorted_ties_are_alphabetical(items):
    baskets = make_random_transactions(300, items, 8 / items)
    rows = miner.mine(baskets, min_count=1, max_size=4, sort_ties=True).to_polars().rows()
    assert rows == sorted(rows, key=lambda row: (-row[1], len(row[0]), row[0]))
    assert all(row[0] == sorted(row[0]) for row in rows)


@pytest.mark.parametrize("target", TARGETS)
def test_very_wide_branches_are_split_and_stay_exact(target):
    """Each of 9,000 items occurs with two frequent ones, which exceeds `MAX_BITSET_ITEMS`."""
    baskets = miner.Transactions.from_baskets([["x", "y", n] for n in range(9000)] + [["x"], ["y"]])
    expected = {"all": {1: 9002, 2: 18_001, 3: 9000}, "closed": {1: 2, 2: 1, 3: 9000}}
    expected |= {"maximal": {3: 9000}, "generators": {1: 9002, 2: 1}}
    for order in ("ascending", "descending"):
        assert (
            miner.count(baskets, min_count=1, target=target, engine={"item_order": order})
            == expected[target]
        )


@pytest.mark.parametrize("engine", [{}, {"counting": "scan"}, {"transaction_store": "trie"}])
def test_intractable_search_stops_on_request(intractable, engine):
    stop = threading.Event()
    with pytest.raises(StoppedError):
        miner.count(
            intractable, min_count=2, engine=engine, stop=stop, on_progress=lambda _: stop.set()
        )


def test_progress_increases_in_small_steps_to_one(dense, monkeypatch):
    monkeypatch.setattr("miner.runtime.execution_context._REPORT_INTERVAL_SECONDS", 0)
    reports = []
    miner.mine(dense, min_count=200, on_progress=reports.append)
    assert reports == sorted(reports)
    assert reports[-1] == 1
    assert np.diff([0, *reports]).max() < 0.3


def test_memory_limit_reduces_threads_or_raises(dense):
    with pytest.raises(OutOfMemoryError, match=r"100 MiB.*Raise the threshold"):
        miner.mine(dense, min_count=20, max_results=None, memory_bytes=100 * 2**20)
    assert (
        miner.mine(dense, min_count=900, memory_bytes=100 * 2**20, threads=8).metrics.threads == 1
    )


def test_too_many_results_names_the_lowest_count_that_fits(intractable):
    with pytest.raises(TooManyResultsError) as caught:
        miner.mine(intractable, min_count=2, max_results=20_000)
    fitting_count = caught.value.facts["min_count"]
    assert (
        len(miner.mine(intractable, min_count=fitting_count))
        <= 20_000
        < len(miner.mine(intractable, min_count=fitting_count - 1))
    )


def test_levels_are_recorded():
    metrics = miner.mine(parse_transactions("a b c / a b / a c / b c / d"), min_count=2).metrics
    assert [(level.size, level.candidates, level.frequent) for level in metrics.levels] == [
        (1, 4, 3),
        (2, 3, 3),
        (3, 1, 0),
    ]
    assert metrics.seconds.keys() == {"prepare", "search", "list"}
    assert metrics.engine["counting"] == "bitsets"


def test_stream_contains_every_itemset_once(monkeypatch):
    monkeypatch.setattr("miner.engine.output.stream_collector._ROWS_PER_TABLE", 100)
    baskets = miner.Transactions.from_baskets([range(11), range(5, 13), [1, 12]])
    tables = []
    context = ExecutionContext(threads=1)
    parameters = {"min_count": 1, "min_size": 2, "max_size": 9}
    Pipeline(baskets, MiningParameters.parse(parameters), context).stream_itemsets(tables.append)
    assert max(map(len, tables)) <= 100
    streamed = sorted(row for table in tables for row in table.to_polars().rows())
    assert streamed == sorted(miner.mine(baskets, **parameters).to_polars().rows())


def test_saved_transactions_reload_unchanged(tmp_path):
    saved = miner.read("tea,crème\nTea,牛奶,a\\|b\n\ntea\n".encode(), fold_case=True)
    reloaded = save_and_reload(saved, tmp_path)
    assert reloaded.decode_rows(slice(None)) == [
        ["crème", "tea"],
        ["a\\|b", "tea", "牛奶"],
        ["tea"],
    ]
    assert (reloaded.options, reloaded.notes) == (saved.options, saved.notes)
    assert len(miner.mine(reloaded, min_count=1, include=["TEA"])) == 5


INTERRUPT_SCRIPT = """
import os, signal, threading, numpy as np, miner
item_matrix = np.random.default_rng(0).random((500, 90)) < 0.9
baskets = miner.Transactions.from_baskets(map(np.flatnonzero, item_matrix))
miner.count(baskets, min_count=400, target="closed")
for _ in range(5):
    try:
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGUSR1)).start()
        signal.signal(signal.SIGUSR1, signal.default_int_handler)
        miner.count(baskets, min_count=2, target="closed", threads=1)
    except KeyboardInterrupt:
        print("stopped")
"""


def test_a_signal_handler_that_raises_ends_a_search_and_not_the_process():
    output = subprocess.check_output(
        [sys.executable, "-c", INTERRUPT_SCRIPT], text=True, timeout=120
    )
    assert output.split() == ["stopped"] * 5


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has affinity.")
def test_helper_threads_inherit_the_callers_affinity():
    all_cpus = os.sched_getaffinity(0)
    barrier = threading.Barrier(2)
    affinities = []

    def record_affinity():
        barrier.wait(60)
        affinities.append(os.sched_getaffinity(0))

    try:
        for allowed_cpus in ({min(all_cpus)}, {max(all_cpus)}, all_cpus):
            os.sched_setaffinity(0, allowed_cpus)
            ExecutionContext(threads=2).pool.run_on_threads(record_affinity, 2)
            assert affinities[-2:] == [allowed_cpus] * 2
    finally:
        os.sched_setaffinity(0, all_cpus)


def test_counting_skips_frequent_subtrees_of_any_width():
    items = set(range(100))
    baskets = [*(items - {item} for item in items), items, items, [100]]
    result = miner.count(miner.Transactions.from_baskets(baskets), min_count=2)
    assert sum(result.values()) == 2**100 - 1
