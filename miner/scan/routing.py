"""Routes transactions through the trie to count its candidates (Bodon, section 4.3).

This is Borgelt's double recursion, with an explicit stack: follow an edge whose item is in the
transaction, then continue at the same node with the remaining items.
"""

import math
from typing import NamedTuple, get_args

import numpy as np

from miner.engine.trie import ROOT, Trie
from miner.engine.weighted_rows import WeightedRows
from miner.parameters import Routing
from miner.runtime.array_types import I64, U32
from miner.runtime.jit import inline_kernel, ix, kernel

STRATEGIES = get_args(Routing)
INDEX_VECTOR, SIMULTANEOUS, SEARCH_EDGES, SEARCH_TRANSACTION, SEARCH_COMBINED, BIT_VECTOR = range(6)


class RoutingEdges(NamedTuple):
    """The edges that a pass may follow. Those of a node are `first_edge[node]:edge_end[node]`."""

    first_edge: U32
    edge_end: U32
    items: U32  # by edge
    children: U32  # by edge; empty if an edge's index equals its child's
    reach: U32  # by node: the number of levels below it to visit; empty for no limit
    check_end: U32  # by node: where its check-only children, which come first, end in the trie


class ScanPass(NamedTuple):
    depth: int  # of the candidates
    strategy: int
    has_check_only: bool
    max_work: int  # before a kernel returns


class PendingRows(NamedTuple):
    """The transactions that a pass has not routed yet."""

    rows: WeightedRows
    row_ids: U32
    is_important: U32  # output, for each of `row_ids`: whether the row contains a candidate


class RoutingBuffers(NamedTuple):
    positions: U32  # by item: the index or bit vector, all 0 between two transactions
    stack: I64  # [depth, 4]


class ItemWindow(NamedTuple):
    """The sorted items `items[first:last]`."""

    items: U32
    start: int
    end: int


@inline_kernel
def get_child(edges: RoutingEdges, edge: int) -> int:
    return np.int64(edges.children[ix(edge)]) if len(edges.children) else edge


@inline_kernel
def leads_to_candidate(edges: RoutingEdges, node: int, levels_below: int) -> bool:
    return len(edges.reach) == 0 or edges.reach[ix(node)] >= levels_below


@inline_kernel
def find_lower_bound(items: U32, start: int, end: int, item: int) -> int:
    """Return the first index in `start:end` with a value of at least `item`, or `end`.

    The loop body is branch-free, because its comparisons are unpredictable.
    """
    width = end - start
    while width > 1:
        half = width >> 1
        start += half * (items[ix(start + half - 1)] < item)
        width -= half
    return start + (width == 1 and items[ix(start)] < item)


# Each strategy finds the first match between a window of edges and a window of the transaction. It
# returns that edge and position, or the `end` of the edges if there is none.


@inline_kernel
def match_by_merge(edges: ItemWindow, row: ItemWindow) -> tuple[int, int]:
    edge = edges.start
    position = row.start
    while edge < edges.end and position < row.end:
        label = edges.items[ix(edge)]
        item = row.items[ix(position)]
        if label == item:
            return edge, position
        # Branch-free: the comparisons are unpredictable.
        edge += label < item
        position += item < label
    return edges.end, row.end


@inline_kernel
def match_by_search(haystack: ItemWindow, needles: ItemWindow) -> tuple[int, int]:
    """Return the indices of the first item in both `haystack` and `needles`, or both ends."""
    items, start, end = haystack
    for position in range(needles.start, needles.end):
        start = find_lower_bound(items, start, end, needles.items[ix(position)])
        if start == end:
            break
        if items[ix(start)] == needles.items[ix(position)]:
            return start, position
    return end, needles.end


@inline_kernel
def match_by_vector(edges: ItemWindow, positions: U32, end: int) -> tuple[int, int]:
    for edge in range(edges.start, edges.end):
        position = np.int64(positions[edges.items[ix(edge)]])
        if position:
            return (edge, position - 1) if position <= end else (edges.end, end)
    return edges.end, end


@inline_kernel
def find_next_match(
    strategy: int, edges: ItemWindow, row: ItemWindow, positions: U32
) -> tuple[int, int]:
    if strategy == INDEX_VECTOR or strategy == BIT_VECTOR:
        return match_by_vector(edges, positions, row.end)
    if strategy == SIMULTANEOUS:
        return match_by_merge(edges, row)
    if strategy == SEARCH_EDGES:
        return match_by_search(edges, row)
    position, edge = match_by_search(row, edges)
    return edge, position


@inline_kernel
def choose_strategy(strategy: int, edge_count: int, item_count: int) -> int:
    if strategy != SEARCH_COMBINED:
        return strategy
    is_cheaper = item_count * math.log2(edge_count + 1) < edge_count * math.log2(
        max(item_count, 0) + 1
    )
    return SEARCH_EDGES if is_cheaper else SEARCH_TRANSACTION


@inline_kernel
def fill_vector(row: U32, strategy: int, positions: U32) -> None:
    """Set `positions[item]` to the item's 1-based position in `row`, or to 1 for a bit vector."""
    for i, item in enumerate(row):
        positions[item] = 1 if strategy == BIT_VECTOR else i + 1


@inline_kernel
def count_contained(trie: Trie, start: int, end: int, positions: U32, weight: int) -> int:
    """Add `weight` to the candidates `start:end` that are in `positions`; return their number."""
    match_count = 0
    for candidate in range(start, end):
        is_contained = positions[trie.item[ix(candidate)]] != 0
        trie.count[ix(candidate)] += weight * is_contained
        match_count += is_contained
    return match_count


@inline_kernel
def route_row(
    row: U32,
    weight: int,
    trie: Trie,
    edges: RoutingEdges,
    scan_pass: ScanPass,
    buffers: RoutingBuffers,
) -> tuple[int, int]:
    """Count one transaction. Return the numbers of inner nodes visited and candidates matched."""
    positions, stack = buffers
    visited_count = match_count = depth = position = 0
    has_vector = scan_pass.strategy == INDEX_VECTOR or scan_pass.strategy == BIT_VECTOR
    edge = np.int64(edges.first_edge[ROOT])
    edge_end = np.int64(edges.edge_end[ROOT])
    strategy = SEARCH_EDGES  # The root has an edge for every item, so no strategy walks those.
    while depth >= 0:
        levels_below = scan_pass.depth - depth - 1
        # Stop where too few items remain, which a bit vector cannot tell. A check-only candidate
        # needs no later item.
        row_end = len(row)
        if scan_pass.strategy != BIT_VECTOR:
            row_end -= max(levels_below - scan_pass.has_check_only, 0)
        edge_window = ItemWindow(edges.items, edge, edge_end)
        edge, position = find_next_match(
            strategy, edge_window, ItemWindow(row, position, row_end), positions
        )
        if edge == edge_end:
            depth -= 1
            edge = stack[depth, 0]
            edge_end = stack[depth, 1]
            position = stack[depth, 2]
            strategy = stack[depth, 3]
            continue
        child = get_child(edges, edge)
        edge += 1
        position += 1
        if levels_below == 0:
            trie.count[ix(child)] += weight
            match_count += 1
        elif leads_to_candidate(edges, child, levels_below):
            visited_count += 1
            if levels_below == 1 and has_vector:
                # Leaves need no position, so this is branch-free. Most counting happens here.
                child_start = trie.first_child[ix(child)]
                child_end = trie.child_end[ix(child)]
                match_count += count_contained(trie, child_start, child_end, positions, weight)
                continue
            if levels_below == 1 and scan_pass.has_check_only:
                child_start = trie.first_child[ix(child)]
                child_end = edges.check_end[ix(child)]
                match_count += count_contained(trie, child_start, child_end, positions, weight)
            stack[depth, 0] = edge
            stack[depth, 1] = edge_end
            stack[depth, 2] = position
            stack[depth, 3] = strategy
            edge = np.int64(edges.first_edge[ix(child)])
            edge_end = np.int64(edges.edge_end[ix(child)])
            strategy = choose_strategy(scan_pass.strategy, edge_end - edge, len(row) - position)
            depth += 1
    return visited_count, match_count


@kernel
def route_rows(
    pending_rows: PendingRows,
    trie: Trie,
    edges: RoutingEdges,
    scan_pass: ScanPass,
    buffers: RoutingBuffers,
) -> tuple[int, int]:
    """Route rows until `scan_pass.max_work`, and flag those that contain a candidate.

    Returns the numbers of rows routed and nodes visited.
    """
    rows, row_ids, is_important = pending_rows
    done_count = visited_count = work = 0
    while done_count < len(row_ids) and work < scan_pass.max_work:
        row_id = row_ids[done_count]
        row = rows.items[rows.starts[row_id] : rows.starts[row_id + 1]]
        fill_vector(row, scan_pass.strategy, buffers.positions)
        inner_count, match_count = route_row(
            row, np.int64(rows.weights[row_id]), trie, edges, scan_pass, buffers
        )
        for item in row:
            buffers.positions[item] = 0
        is_important[done_count] = match_count > 0
        visited_count += inner_count + match_count
        work += inner_count + match_count + len(row)
        done_count += 1
    return done_count, visited_count
