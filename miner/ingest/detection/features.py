"""The evidence for choosing a layout and the columns' roles: sample rows and column names."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from miner.ingest.detection.name_roles import ColumnRole, detect_role
from miner.ingest.detection.profile import ColumnProfile, TableProfile
from miner.ingest.options import Layout
from miner.ingest.plan import Alternative, Plan
from miner.ingest.raw_table import RawTable

MAX_CANDIDATE_COLUMNS = 80
MAX_SCORED_ROWS = 400
MIN_RELIABLE_ROWS = 20


class Proposal(NamedTuple):
    score: float  # roughly the plan's log-odds
    plan: Plan
    ambiguity_cause: str = ""  # the error text if another proposal has a similar score


class RoleChoice(NamedTuple):
    """The columns of one role, or why there are none and which plans would resolve that."""

    columns: list[int]
    unresolved_reason: str | None = None
    alternatives: Sequence[Alternative] = ()
    is_line_total: bool = False
    is_assumed: bool = False  # whether the column's name does not confirm the role


def profile_key(body: TableProfile, columns: list[int]) -> ColumnProfile:
    rows = zip(*(body[index].filled_down_cells for index in columns), strict=True)
    return ColumnProfile(["\0".join(cells) if all(cells) else "" for cells in rows])


def varies_within(column: ColumnProfile, groups: ColumnProfile) -> bool:
    """Check whether some value of `groups` goes with several values of `column`, in any case."""
    cells = zip(groups.cells[:MAX_SCORED_ROWS], map(str.lower, column.cells), strict=False)
    pairs = set(filter(all, cells))
    return len(pairs) > len(dict(pairs))


@dataclass(frozen=True)
class RoleEvidence:
    """Tests of the sample under a plan whose key and item are chosen."""

    plan: Plan
    body: TableProfile
    is_complete: bool

    @cached_property
    def _keys(self) -> list[str]:
        if not self.plan.key_columns:
            return list(map(str, range(self.body.row_count)))
        return profile_key(self.body, self.plan.key_columns).cells

    def _count_values_by_key(self, cells: Iterable[object]) -> Counter[object]:
        pairs = set(filter(all, zip(self._keys, cells, strict=True)))
        return Counter(key for key, _ in pairs)

    def count_varying_transactions(self, cells: Iterable[object]) -> tuple[int, int]:
        """Count the transactions with several items, and those with several true `cells`."""
        item_counts = self._count_values_by_key(self.body[self.plan.item_column or 0].cells)
        value_counts = self._count_values_by_key(cells)
        keys = [key for key, count in item_counts.items() if count > 1]
        return len(keys), sum(value_counts[key] > 1 for key in keys)

    def compute_first_line_fraction(self, index: int) -> float:
        """Return the fraction of transactions with a value, or -1 if a later line has one."""
        is_first = [a != b for a, b in itertools.pairwise(["", *self._keys])]
        filled = list(itertools.compress(is_first, self.body[index].cells))
        return (
            len(filled) / sum(is_first) if all(filled) and 0 < sum(is_first) < len(is_first) else -1
        )

    def is_property_of(self, index: int, owner: int) -> bool:
        """Check whether the column is constant for each `owner`, over several transactions."""
        owners = self.body[owner]
        repeat_count = self._count_values_by_key(owners.cells).total() - len(owners.values)
        is_varied = len(self.body[index].values) > 2
        return repeat_count > 2 and is_varied and not varies_within(self.body[index], owners)

    def may_be_count(self, index: int) -> bool:
        """Check for small integers that neither number the lines nor describe an item or order."""
        column = self.body[index]
        if (column.amounts % 1).any() or set(column.values) <= {"0", "1"}:
            return False
        order_count, varying_count = self.count_varying_transactions(column.cells)
        line_count = self._count_values_by_key(column.cells).total()
        is_line_number = (
            order_count > 2
            and line_count == self.body.row_count
            and (self.body[index].values["1"] >= len(set(self._keys)) - 1)
        )
        is_constant = order_count > 2 and not varying_count
        return not (
            is_line_number or is_constant or self.is_property_of(index, self.plan.item_column or 0)
        )


def sum_weights(*terms: tuple[float, object]) -> float:
    """Return the sum of the weights whose condition is true."""
    return sum(weight for weight, condition in terms if condition)


@dataclass(frozen=True)
class TableFeatures:
    plan: Plan
    body: TableProfile
    raw_names: list[str]  # as written in the file; empty strings without a header
    table: RawTable
    is_complete: bool  # whether `body` has all rows of the file

    @cached_property
    def unassigned_columns(self) -> list[int]:
        """The columns that have no role yet and are not blank."""
        rows = self.body.rows
        assigned = {*self.plan.assigned_columns, *self.plan.descriptive_columns}
        non_blank = {index for row in rows[:200] for index, cell in enumerate(row) if cell}
        non_blank.update(
            index
            for index, name in enumerate(self.raw_names)
            if name or index > MAX_CANDIDATE_COLUMNS
        )
        return [
            index
            for index in range(len(self.raw_names))
            if index not in assigned
            and (index in non_blank or any(any(row[index : index + 1]) for row in rows))
        ]

    @cached_property
    def roles(self) -> list[ColumnRole]:
        return list(map(detect_role, self.raw_names))

    def find_columns(self, *roles: str) -> list[int]:
        """Return the unassigned columns whose names suggest `roles`, exact matches first."""
        columns = [index for index in self.unassigned_columns if self.roles[index].name in roles]
        return sorted(columns, key=lambda index: not self.roles[index].is_exact)

    @property
    def item_candidates(self) -> list[int]:
        if self.plan.item_column is None:
            return self.unassigned_columns[:MAX_CANDIDATE_COLUMNS]
        return [self.plan.item_column]

    @cached_property
    def id_columns(self) -> list[int]:
        """The columns that only identify their row."""
        columns = self.unassigned_columns
        if not (self.plan.has_header and self.table.layout == "auto" and len(columns) > 1):
            return []
        return list(filter(self._is_id_column, columns))[: len(columns) - 1]

    def _is_id_column(self, index: int) -> bool:
        role, is_exact = self.roles[index]
        row_count = self.body.row_count
        is_unnamed = not self.raw_names[index]
        has_id_role = role in ("transaction", "person", "id")
        is_first = index == self.unassigned_columns[0]
        is_first &= self.plan.layout == "auto" or not self.plan.ignored_columns
        if not (is_first or has_id_role or is_unnamed):
            return False
        column = self.body[index]
        if (column.has_only_flags and row_count > 2) or column.filled_count < row_count / 2:
            return False
        if is_exact and (role in ("transaction", "id") or (role == "person" and column.has_codes)):
            return True
        if column.repeat_count or column.filled_count < row_count or is_unnamed:
            return is_unnamed and (is_first or not column.repeat_count)
        later_columns = self.unassigned_columns[1:MAX_CANDIDATE_COLUMNS]
        precedes_flags = len(later_columns) > (1 if column.is_numeric else 0) and all(
            self.body[later].has_only_flags for later in later_columns
        )
        is_serial = column.is_ascending and (column.is_dense or column.serial_numbers[0] > 999)
        is_generated = row_count > 4 and column.has_codes and (is_serial or not column.is_numeric)
        return (
            has_id_role
            or is_generated
            or (precedes_flags and row_count > (4 if column.is_numeric else 2))
        )

    def build_plan(self, layout: Layout, non_item_columns: list[int]) -> Plan:
        """Return a plan that ignores `non_item_columns`, except for a transaction id among them."""
        keys = self.plan.key_columns or [
            index for index in self.find_columns("transaction")[:1] if index in non_item_columns
        ]
        ignored = self.plan.ignored_columns + sorted(set(non_item_columns) - set(keys))
        return replace(self.plan, layout=layout, key_columns=keys, ignored_columns=ignored)
