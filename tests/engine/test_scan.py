"""The worked examples and the claims of Bodon (2004) and Borgelt (2004)."""

import math
from typing import get_args

import numpy as np
import pytest

import miner
from miner.engine.trie import allocate_trie
from miner.engine.weighted_rows import WeightedRows
from miner.parameters import Routing
from miner.runtime.execution_context import ExecutionContext
from miner.scan import routing
from miner.scan.dead_branches import build_routing_edges, link_children
from miner.scan.red_black_tree import allocate_tree, insert_in_tree
from miner.scan.transaction_stores import build_trie
from tests.conftest import load_benchmark_dataset, parse_transactions


def make_rows(itemsets, order):
    ranked = [sorted(order.index(item) for item in itemset) for itemset in itemsets]
    starts = np.cumsum([0, *map(len, ranked)])
    items = np.concatenate(ranked)
    return WeightedRows(
        starts.astype(np.uint32), items.astype(np.uint32), np.ones(len(ranked), np.uint32)
    )


def count_trie_nodes(itemsets, order):
    return len(build_trie(make_rows(itemsets.split(), order), ExecutionContext()).item)


def compute_metrics(baskets, min_count, max_size=None, **engine):
    engine = {"counting": "scan", "perfect_extensions": False} | engine
    return miner.mine(
        baskets, min_count=min_count, max_size=max_size, count_only=True, engine=engine
    ).metrics


def test_figure_1_has_a_node_for_each_itemset():
    trie = build_trie(
        make_rows(["A", "C", "E", "F", "AC", "AE", "AF", "EF", "AEF"], "ACEF"), ExecutionContext()
    )

    def get_path(node):
        return get_path(trie.parent[node]) + "ACEF"[trie.item[node]] if node else ""

    assert sorted(map(get_path, range(len(trie.item)))) == [
        "",
        "A",
        "AC",
        "AE",
        "AEF",
        "AF",
        "C",
        "E",
        "EF",
        "F",
    ]


def test_figure_2_item_order_changes_the_node_count():
    assert count_trie_nodes("ABC ABD ACE", "ABCDE") == 7
    assert count_trie_nodes("ABC ABD ACE", "EDCBA") == 10


def test_figure_3_descending_order_is_not_always_smallest():
    assert count_trie_nodes("AX AY BXK BXL BM BN", "BXAKLMNY") == 11
    assert count_trie_nodes("AX AY BXK BXL BM BN", "BAXKLMNY") == 10


def test_figure_4_dead_branch_handling_sets_the_node_count():
    baskets = parse_transactions("A B C D x2")
    assert compute_metrics(baskets, 1, 2, dead_branches="visited").trie_nodes == 11
    assert compute_metrics(baskets, 1, 3, dead_branches="edge_lists").trie_nodes == 15
    assert compute_metrics(baskets, 1, 3, dead_branches="written_out").trie_nodes == 10


def test_index_vector_holds_one_based_positions():
    positions = np.zeros(10, np.uint32)
    routing.fill_vector.py_func(
        make_rows(["BDG"], "ABCDEFGHIJ").items, routing.INDEX_VECTOR, positions
    )
    assert positions.tolist() == [0, 1, 0, 2, 0, 0, 3, 0, 0, 0]


@pytest.mark.parametrize("strategy", get_args(Routing))
def test_only_the_bit_vector_visits_nodes_of_an_unreachable_candidate(strategy):
    trie = allocate_trie(5)
    empty = np.empty(0, np.uint32)
    trie.item[:5] = [0, 3, 4, 5, 6]
    trie.parent[:5] = [0, 0, 1, 2, 3]
    trie.count[:5] = 0
    link_children(trie, 0, 1, 5)
    edges = build_routing_edges("visited", trie, 5, empty, empty)
    scan_pass = routing.ScanPass(
        depth=4, strategy=routing.STRATEGIES.index(strategy), has_check_only=False, max_work=10**6
    )
    pending_rows = routing.PendingRows(
        make_rows(["ABCDEF"], "ABCDEFG"), *np.zeros((2, 1), np.uint32)
    )
    buffers = routing.RoutingBuffers(np.zeros(7, np.uint32), np.zeros((6, 4), np.int64))
    _, visited_count = routing.route_rows(pending_rows, trie, edges, scan_pass, buffers)
    assert (visited_count, trie.count[4]) == (3 if strategy == "bit_vector" else 0, 0)


def test_recursion_pruning_visits_fewer_nodes_than_the_baseline():
    visits = {
        handling: compute_metrics(
            load_benchmark_dataset("BMS-WebView-1"), 45, dead_branches=handling
        ).nodes_visited
        for handling in ("visited", "recursion_marks", "max_path", "edge_lists", "written_out")
    }
    baseline = visits.pop("visited")
    assert len(set(visits.values())) == 1  # They avoid the same nodes, by different means.
    assert visits["recursion_marks"] < baseline


def test_stores_report_their_entry_counts():
    baskets = parse_transactions("a b c x3 / a b x2 / a b z / z2")
    stores = ("hash", "sorted_list", "red_black_tree", "unmerged", "trie")
    entry_counts = [
        compute_metrics(
            baskets, 2, transaction_store=store_kind, item_order="descending"
        ).store.entries
        for store_kind in stores
    ]
    assert entry_counts == [2, 2, 2, 6, 4]


def test_unimportant_transactions_are_skipped_in_later_passes():
    baskets = parse_transactions("a b c d x2 / a p q r / b s t u / p / q / r / s / t / u")
    scanned = [
        compute_metrics(baskets, 2, drop_unimportant=drop_unimportant)
        .levels[3]
        .transactions_scanned
        for drop_unimportant in (False, True)
    ]
    assert scanned == [3, 1]


def test_a_candidate_with_an_infrequent_subset_is_pruned():
    """All pairs of abcd are frequent and bcd is not, so only its subset can prune abcd."""
    baskets = parse_transactions("a b c x2 / a b d x2 / a c d x2 / b x5 / c x6 / d x7")
    level = compute_metrics(baskets, 2).levels[3]
    assert (level.size, level.candidates, level.pruned) == (4, 1, 1)


@pytest.mark.parametrize("order", [np.arange, lambda n: np.random.default_rng(0).permutation(n)])
def test_the_red_black_tree_stays_balanced(order):
    row_count = 5000
    rows = WeightedRows(
        np.arange(row_count + 1, dtype=np.uint32),
        order(row_count).astype(np.uint32),
        np.ones(row_count, np.uint32),
    )
    tree = allocate_tree(row_count)
    insert_in_tree(rows, 0, row_count, tree)

    def check_black_height(node):
        if not node:
            return 0
        left, right = tree.children[node]
        assert not (tree.is_red[node] and (tree.is_red[left] or tree.is_red[right]))
        (height,) = {check_black_height(left), check_black_height(right)}
        return height + (not tree.is_red[node])

    assert check_black_height(tree.children[0, 0]) <= math.log2(row_count + 1)
