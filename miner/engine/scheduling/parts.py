"""Assigns the branches of a search to independent parts. Each part computes the same plan."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from miner.engine.projected_database import ProjectedDatabase
from miner.engine.scheduling import tuning
from miner.engine.scheduling.estimates import estimate_branch_costs
from miner.runtime.array_types import F64, U32


class SearchPart(NamedTuple):
    part_index: int
    part_count: int


class BranchAssignment(NamedTuple):
    database: ProjectedDatabase
    ranks: U32
    work_fraction: float  # of the part's work


FULL_SEARCH = SearchPart(0, 1)


def assign_branches(
    root: ProjectedDatabase,
    part: SearchPart,
    min_count: int,
    split: Callable[[ProjectedDatabase, int], ProjectedDatabase | None],
) -> tuple[list[BranchAssignment], int]:
    """Return the assignments of `part`, and a checksum of the assignments of all parts.

    `split` returns a branch as a database, or mines it completely and returns None. All parts call
    it with the same arguments.
    """
    item_count = len(root.prefix_class.items)
    if not item_count:
        return [], 0
    if part.part_count == 1:
        return [BranchAssignment(root, np.arange(item_count, dtype=np.uint32), 1.0)], 0
    databases = [root]
    costs = [estimate_branch_costs(root, min_count)]
    max_branch_cost = costs[0].sum() / (tuning.BRANCHES_PER_PART * part.part_count)
    for _ in range(tuning.MAX_SPLITS):
        splittable_costs = [
            mask_unsplittable_costs(*pair) for pair in zip(databases, costs, strict=True)
        ]
        database_index = int(np.argmax([cost.max() for cost in splittable_costs]))
        rank = int(splittable_costs[database_index].argmax())
        if splittable_costs[database_index][rank] <= max_branch_cost:
            break
        cost = costs[database_index][rank]
        costs[database_index][rank] = 0
        if database := split(databases[database_index], rank):
            child_costs = estimate_branch_costs(database, min_count)
            child_costs[: database.prefix_class.first_searched] = 0
            databases.append(database)
            costs.append(child_costs * cost / child_costs.sum())

    # Assign by descending cost, to the parts in alternately ascending and descending order.
    all_costs = np.concatenate(costs)
    positions = np.argsort(np.argsort(-all_costs, kind="stable"), kind="stable") % (
        2 * part.part_count
    )
    part_indices = np.where(
        all_costs > 0, np.minimum(positions, 2 * part.part_count - 1 - positions), -1
    )
    is_assigned = part_indices == part.part_index
    assigned_masks = np.split(is_assigned, np.cumsum([len(cost) for cost in costs[:-1]], dtype=int))
    assignments = [
        BranchAssignment(
            database,
            np.flatnonzero(ranks).astype(np.uint32),
            cost[ranks].sum() / all_costs[is_assigned].sum(),
        )
        for database, cost, ranks in zip(databases, costs, assigned_masks, strict=True)
        if ranks.any()
    ]
    return assignments, zlib.crc32(
        np.concatenate(
            [part_indices, *(database.prefix_class.items for database in databases)]
        ).data
    )


def mask_unsplittable_costs(database: ProjectedDatabase, costs: F64) -> F64:
    """Return `costs`, with 0 for each branch that is too cheap to justify a split."""
    row_length = len(database.row_ids) / max(len(database.rows.weights), 1)
    min_costs = tuning.SPLIT_GAIN * row_length * np.diff(database.row_id_starts)
    return np.where(costs > min_costs, costs, 0)
