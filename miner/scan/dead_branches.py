"""Excludes from a pass the branches that lead to no candidate (Bodon, section 4.4; Borgelt)."""

import numpy as np

from miner.engine.trie import ROOT, Trie
from miner.parameters import DeadBranches
from miner.runtime.array_types import U32
from miner.runtime.jit import ix, kernel
from miner.scan.routing import RoutingEdges

_EMPTY = np.empty(0, np.uint32)
ALIVE = 0xFFFF_FFFF  # as a value of `RoutingEdges.reach`: any number of levels


@kernel
def link_children(trie: Trie, first_parent: int, start: int, end: int) -> None:
    """Link the nodes from `first_parent` to their children, which are the nodes `start:end`."""
    for node in range(first_parent, end):
        trie.first_child[ix(node)] = trie.child_end[ix(node)] = 0
    for node in range(end - 1, start - 1, -1):
        parent = trie.parent[ix(node)]
        trie.first_child[parent] = node
        trie.child_end[parent] = max(trie.child_end[parent], node + 1)


@kernel
def find_check_ends(trie: Trie, check_end: U32) -> None:
    """Set `check_end` (uint32 [node]) to the end of each node's check-only children."""
    for node in range(len(check_end)):
        child = trie.first_child[node]
        while child < trie.child_end[node] and trie.item[child] < trie.item[node]:
            child += np.uint32(1)
        check_end[node] = child


@kernel
def update_marks(trie: Trie, live_nodes: U32, start: int, end: int, marks: U32) -> None:
    """Set Borgelt's `marks` (uint32 [node]) on the paths to the candidates `start:end`.

    Only `live_nodes`, which led to a candidate in the previous pass, can still lead to one.
    """
    for node in live_nodes:
        marks[node] = 0
    for candidate in range(start, end):
        marks[ix(candidate)] = marks[trie.parent[ix(candidate)]] = ALIVE
    for node in live_nodes[::-1]:
        marks[trie.parent[node]] |= marks[node]


@kernel
def measure_longest_paths(trie: Trie, lengths: U32) -> None:
    """Set `lengths` (uint32 [node], zero on entry) to the height of each node."""
    for node in range(len(lengths) - 1, ROOT, -1):
        parent = trie.parent[node]
        lengths[parent] = max(lengths[parent], lengths[node] + 1)


@kernel
def list_live_edges(trie: Trie, live_nodes: U32, edges: RoutingEdges) -> None:
    """Fill the edge lists of `edges` with the edges to `live_nodes` that are not check-only."""
    edge_count = 0
    for node in live_nodes[1:]:
        parent = trie.parent[node]
        if trie.item[node] >= trie.item[parent]:
            edges.first_edge[parent] = (
                edges.first_edge[parent] if edges.edge_end[parent] else edge_count
            )
            edges.items[edge_count] = trie.item[node]
            edges.children[edge_count] = node
            edge_count += 1
            edges.edge_end[parent] = edge_count


def compact_trie(trie: Trie, live_nodes: U32, node_count: int) -> None:
    """Remove all nodes except `live_nodes`, preserving their order."""
    new_indices = np.empty(node_count, np.uint32)
    new_indices[live_nodes] = np.arange(len(live_nodes), dtype=np.uint32)
    for field in (
        trie.item,
        trie.count,
        trie.size,
        trie.state,
        trie.perfect_count,
        trie.extension_end,
    ):
        field[: len(live_nodes)] = field.take(live_nodes)
    trie.parent[: len(live_nodes)] = new_indices.take(trie.parent.take(live_nodes))
    link_children(trie, ROOT, ROOT + 1, len(live_nodes))


def build_routing_edges(
    handling: DeadBranches, trie: Trie, node_count: int, live_nodes: U32, marks: U32
) -> RoutingEdges:
    """Return the edges that a pass follows under the dead-branch strategy `handling`."""
    check_end = np.empty(node_count, np.uint32)
    find_check_ends(trie, check_end)
    edges = RoutingEdges(check_end, trie.child_end, trie.item, _EMPTY, _EMPTY, check_end)
    if handling == "recursion_marks":
        return edges._replace(reach=marks)
    if handling == "max_path":
        edges = edges._replace(reach=np.zeros(node_count, np.uint32))
        measure_longest_paths(trie, edges.reach)
    if handling == "edge_lists":
        bounds = np.zeros((2, node_count), np.uint32)
        edge_arrays = np.empty((2, len(live_nodes)), np.uint32)
        edges = RoutingEdges(
            bounds[0], bounds[1], edge_arrays[0], edge_arrays[1], _EMPTY, check_end
        )
        list_live_edges(trie, live_nodes, edges)
    return edges


def get_overhead_bytes(handling: DeadBranches, edges: RoutingEdges) -> int:
    """Return the memory that the strategy `handling` needs in addition to the trie."""
    edge_lists = edges[:4] if handling == "edge_lists" else ()
    return edges.reach.nbytes + sum(array.nbytes for array in edge_lists)
