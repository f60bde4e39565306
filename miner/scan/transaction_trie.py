"""Stores transactions in a trie, so that counting routes each shared prefix once."""

from typing import NamedTuple

import numpy as np

from miner.engine.trie import ROOT, Trie
from miner.engine.weighted_rows import WeightedRows
from miner.runtime.array_types import I64, U32
from miner.runtime.jit import inline_kernel, ix, kernel
from miner.scan.routing import (
    RoutingEdges,
    ScanPass,
    find_lower_bound,
    get_child,
    leads_to_candidate,
)


class TransactionTrie(NamedTuple):
    """Nodes in preorder, so the subtree of node n is `n:end[n]`. Node 0 is the root."""

    item: U32
    weight: U32  # the transactions through the node
    parent: U32
    end: U32
    height: U32  # the length of the longest downward path, including the node; 0 if dropped
    matched: U32  # whether a candidate ended at the node in this pass


@kernel
def insert_paths(
    rows: WeightedRows, start: int, end: int, nodes: TransactionTrie, node_count: int, slots: U32
) -> int:
    """Insert the rows `start:end` into a trie of `node_count` nodes; return the new count.

    `slots` (uint32) is an open-addressing hash table from a parent and an item to the child.
    """
    for row in range(start, end):
        node = 0
        for item in rows.items[rows.starts[row] : rows.starts[row + 1]]:
            slot = ((node * 0x632B_E5AB + item) * 0x9E37_79B1 >> 8 & 0xFFFF_FFFF) * len(slots) >> 32
            while slots[slot] and (
                nodes.parent[slots[slot]] != node or nodes.item[slots[slot]] != item
            ):
                slot = slot + 1 if slot + 1 < len(slots) else 0
            if not slots[slot]:
                nodes.parent[node_count] = node
                nodes.item[node_count] = item
                slots[slot] = node_count
                node_count += 1
            node = np.int64(slots[slot])
            nodes.weight[node] += rows.weights[row]
    return node_count


@kernel
def copy_in_preorder(unordered: TransactionTrie, ordered: TransactionTrie) -> None:
    """Copy `unordered` to `ordered` in preorder, using its unset fields as scratch."""
    sizes = unordered.end
    new_indices = unordered.matched
    next_free = unordered.height
    for node in range(len(ordered.item) - 1, -1, -1):
        sizes[node] += 1
        if node:
            sizes[unordered.parent[node]] += sizes[node]
    next_free[0] = 1
    ordered.end[0] = sizes[0]
    for node in range(1, len(ordered.item)):
        parent = unordered.parent[node]
        new_indices[node] = new_index = next_free[parent]
        next_free[parent] += sizes[node]
        next_free[node] = new_index + 1
        ordered.item[new_index] = unordered.item[node]
        ordered.weight[new_index] = unordered.weight[node]
        ordered.parent[new_index] = new_indices[parent]
        ordered.end[new_index] = new_index + sizes[node]
    for node in range(len(ordered.item) - 1, 0, -1):
        ordered.height[node] += 1
        ordered.height[ordered.parent[node]] = max(
            ordered.height[ordered.parent[node]], ordered.height[node]
        )


def allocate_transaction_trie(node_count: int) -> TransactionTrie:
    return TransactionTrie(*(np.zeros(node_count, np.uint32) for _ in TransactionTrie._fields))


@inline_kernel
def count_earlier_items(
    trie: Trie, node: int, edges: RoutingEdges, store: TransactionTrie, store_node: int
) -> None:
    """Count the check-only candidates of `node` whose items are on the path to `store_node`."""
    child_start = np.int64(trie.first_child[node])
    child_end = np.int64(edges.check_end[node])
    ancestor = store.parent[store_node]
    while ancestor and child_start < child_end:
        child_end = find_lower_bound(trie.item, child_start, child_end, store.item[ancestor])
        if child_end < edges.check_end[node] and trie.item[child_end] == store.item[ancestor]:
            trie.count[child_end] += store.weight[store_node]
            store.matched[store_node] = 1
        ancestor = store.parent[ancestor]


@kernel
def route_store(
    store: TransactionTrie,
    store_node: int,
    trie: Trie,
    edges: RoutingEdges,
    scan_pass: ScanPass,
    stack: I64,
) -> tuple[int, int, int]:
    """Match the store's subtrees from `store_node` against the trie, until the work limit.

    `stack` is int64 [depth, 4]. Returns the store node to resume from, and the numbers of trie
    nodes visited and store nodes routed.
    """
    visited_count = routed_count = work = depth = 0
    node = ROOT
    end = len(store.item)
    while depth or (store_node < end and work < scan_pass.max_work):
        if store_node >= end:
            depth -= 1
            node = stack[depth, 0]
            store_node = stack[depth, 1]
            end = stack[depth, 2]
            continue
        work += 1
        edge_start = np.int64(edges.first_edge[ix(node)])
        edge_end = np.int64(edges.edge_end[ix(node)])
        item = store.item[ix(store_node)]
        min_height = max(scan_pass.depth - depth - scan_pass.has_check_only, 1)
        if (
            store.height[ix(store_node)] < min_height
            or edge_start == edge_end
            or item > edges.items[ix(edge_end - 1)]
        ):
            store_node = np.int64(store.end[ix(store_node)])
            continue
        routed_count += depth == 0
        edge = find_lower_bound(edges.items, edge_start, edge_end, item)
        store_node += 1
        child = get_child(edges, edge)
        if edges.items[ix(edge)] != item or not leads_to_candidate(
            edges, child, scan_pass.depth - depth - 1
        ):
            continue
        visited_count += 1
        if depth + 1 == scan_pass.depth:
            trie.count[ix(child)] += store.weight[ix(store_node - 1)]
            store.matched[ix(store_node - 1)] = 1
            continue
        if scan_pass.has_check_only and depth + 2 == scan_pass.depth:
            count_earlier_items(trie, child, edges, store, store_node - 1)
        stack[depth, 0] = node
        stack[depth, 1] = store_node
        stack[depth, 2] = end
        node = child
        end = np.int64(store.end[ix(store_node - 1)])
        depth += 1
    return store_node, visited_count, routed_count


@kernel
def drop_unmatched(store: TransactionTrie) -> None:
    """Drop the subtrees in which no transaction contained a candidate, and clear `matched`."""
    store.matched[0] = 0
    for node in range(1, len(store.item)):
        store.matched[node] |= store.matched[store.parent[node]]
    for node in range(len(store.item) - 1, 0, -1):
        store.matched[store.parent[node]] |= store.matched[node]
        store.height[node] *= store.matched[node]
        store.matched[node] = 0
