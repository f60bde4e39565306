"""A red-black tree of transactions, the store that Bodon found best."""

from typing import NamedTuple

import numpy as np

from miner.engine.weighted_rows import WeightedRows
from miner.runtime.array_types import I64, U32
from miner.runtime.jit import inline_kernel, kernel
from miner.scan.sorted_list import compare_rows

NODE_BYTES = 9
_SENTINEL = 0  # represents "no child"; its left child is the root
_MAX_DEPTH = 2 * 32 + 2


class RedBlackTree(NamedTuple):
    """Node r + 1 is row r."""

    children: U32  # [node, side]
    is_red: np.ndarray
    path: I64  # [depth, (node, side taken)] of the current descent


def allocate_tree(row_count: int) -> RedBlackTree:
    children = np.zeros((row_count + 1, 2), np.uint32)
    return RedBlackTree(
        children, np.zeros(row_count + 1, np.bool_), np.zeros((_MAX_DEPTH, 2), np.int64)
    )


@inline_kernel
def rotate(tree: RedBlackTree, depth: int, side: int) -> int:
    """Rotate the child on `side` above the path's node at `depth`, and return that child."""
    node = tree.path[depth, 0]
    child = np.int64(tree.children[node, side])
    tree.children[node, side] = tree.children[child, 1 - side]
    tree.children[child, 1 - side] = node
    tree.children[tree.path[depth - 1, 0], tree.path[depth - 1, 1]] = child
    return child


@inline_kernel
def rebalance(tree: RedBlackTree, depth: int) -> None:
    """Restore the red-black invariants above a red child of the path's node at `depth`."""
    while tree.is_red[tree.path[depth, 0]]:
        parent = tree.path[depth, 0]
        grandparent = tree.path[depth - 1, 0]
        side = tree.path[depth - 1, 1]
        uncle = tree.children[grandparent, 1 - side]
        tree.is_red[grandparent] = True
        if not tree.is_red[uncle]:
            if tree.path[depth, 1] != side:
                rotate(tree, depth, 1 - side)
            tree.is_red[rotate(tree, depth - 1, side)] = False
            break
        tree.is_red[parent] = tree.is_red[uncle] = False
        depth -= 2
    tree.is_red[tree.children[_SENTINEL, 0]] = False


@kernel
def insert_in_tree(rows: WeightedRows, start: int, end: int, tree: RedBlackTree) -> None:
    """Insert the rows `start:end`. A duplicate adds its weight to the row in the tree."""
    for row in range(start, end):
        depth = 0
        node = np.int64(tree.children[_SENTINEL, 0])
        while node != _SENTINEL:
            comparison = compare_rows(rows, row, node - 1)
            if comparison == 0:
                rows.weights[node - 1] += rows.weights[row]
                break
            depth += 1
            tree.path[depth, 0] = node
            tree.path[depth, 1] = comparison > 0
            node = np.int64(tree.children[node, tree.path[depth, 1]])
        else:
            tree.children[tree.path[depth, 0], tree.path[depth, 1]] = row + 1
            tree.is_red[row + 1] = True
            rebalance(tree, depth)


@kernel
def walk_in_order(tree: RedBlackTree, row_ids: U32) -> int:
    """Write the tree's rows in order to `row_ids` (uint32 [row]), and return their number."""
    row_count = 0
    depth = 0
    node = np.int64(tree.children[_SENTINEL, 0])
    while node != _SENTINEL or depth:
        if node != _SENTINEL:
            depth += 1
            tree.path[depth, 0] = node
            node = np.int64(tree.children[node, 0])
        else:
            row_ids[row_count] = tree.path[depth, 0] - 1
            node = np.int64(tree.children[tree.path[depth, 0], 1])
            row_count += 1
            depth -= 1
    return row_count
