"""Maps each stored result kind to its SQL table and to its row count in the job."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import sqlalchemy as sa

from app.db import tables
from app.repositories import quotas
from app.repositories.records import JobRecord
from miner.results import kinds
from miner.results.columns import Column
from miner.results.kinds import ResultKind
from miner.results.tables import VALUE_COLUMN
lazy from miner.results.mining_result import MiningResult  # The API need not load Numba.


@dataclass(frozen=True)
class SqlTableMapping:
    """The storage of one result kind. Its columns and those of `table` are matched by name."""

    kind: ResultKind[Any]
    table: sa.Table
    _: KW_ONLY
    count_field: str
    """The column of `jobs` that holds the row count, which is null if the job has no such table."""
    missing_code: str
    missing_detail: str
    """The code and the detail of the 409 response for a job that has no such table."""
    is_comparison: bool = False
    """If true, `count_field` is instead a key of the job's `comparison`."""
    prerequisite: ResultKind[Any] | None = None
    """A kind whose absence is reported in preference to this one's."""
    row_bytes: int = quotas.ROW_BYTES
    """The storage quota charged for a row, excluding its items."""
    is_bounded_by_itemset_size: bool = False
    """Whether no row has more items than the job's largest itemset."""
    supports_run_insert: bool = False
    """Whether the required columns are just `items` and a positive, sorted `count`."""

    def get_row_count(self, job: JobRecord) -> int | None:
        if self.is_comparison:
            return (job.comparison or {}).get(self.count_field)
        return getattr(job, self.count_field)

    def get_job_columns(self, job: JobRecord) -> dict[str, Column]:
        """Return the columns that `job` stored, by field name."""
        return {
            field_name: column
            for field_name, column in self.kind.columns.items()
            if column.is_enabled(job.parameters)
        }


_NO_BASELINE_DETAIL = 'This job has no changes. Run it again with a baseline, such as "rest".'
_MAPPINGS = (
    SqlTableMapping(
        kinds.ITEMSETS,
        tables.itemset_rows,
        count_field="itemset_count",
        missing_code="count_only",
        missing_detail=(
            "This job only counted itemsets: see its counts_by_size, or run it without count_only."
        ),
        is_bounded_by_itemset_size=True,
        supports_run_insert=True,
    ),
    SqlTableMapping(
        kinds.RULES,
        tables.rule_rows,
        count_field="rule_count",
        missing_code="no_rules",
        missing_detail=(
            "This job generated no rules. Run it again with min_confidence, such as 0.5, or for "
            "recommendations with per_item, such as 50."
        ),
        row_bytes=quotas.RULE_BYTES,
        is_bounded_by_itemset_size=True,
    ),
    SqlTableMapping(
        kinds.ITEMSET_CHANGES,
        tables.change_rows,
        count_field="change_count",
        missing_code="no_baseline",
        missing_detail=_NO_BASELINE_DETAIL,
        is_comparison=True,
    ),
    SqlTableMapping(
        kinds.RULE_CHANGES,
        tables.rule_change_rows,
        count_field="rule_change_count",
        missing_code="no_baseline",
        missing_detail=_NO_BASELINE_DETAIL,
        is_comparison=True,
        prerequisite=kinds.RULES,
    ),
)
TABLE_MAPPINGS = {mapping.kind: mapping for mapping in _MAPPINGS}


def get_row_counts(job: JobRecord) -> dict[ResultKind[Any], int]:
    """Return the row count of each table that `job` has."""
    counts = {mapping.kind: mapping.get_row_count(job) for mapping in _MAPPINGS}
    return {kind: count for kind, count in counts.items() if count is not None}


def build_row_count_columns(result: MiningResult) -> dict[str, int | None]:
    """Return the columns of `jobs` that hold the row counts of the tables in `result`."""
    return {
        mapping.count_field: result.get_row_count(mapping.kind)
        for mapping in _MAPPINGS
        if not mapping.is_comparison
    }


def has_values(job: JobRecord) -> bool:
    return VALUE_COLUMN.is_enabled(job.parameters)
