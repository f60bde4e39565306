"""Converts a mining result to the outcome and the metrics that are stored with its job."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NotRequired, TypedDict, cast

from app.repositories.outcomes import JobMetricsRow, JobOutcome
from app.results.table_mapping import build_row_count_columns
from miner.analysis.thresholds import MAX_EXACT_JSON_INTEGER
from miner.errors import TooManyResultsError
from miner.options_base import Trait
from miner.results.kinds import ITEMSET_CHANGES
from miner.results.metrics import RunMetrics
from miner.results.mining_result import MiningResult
from miner.results.recommendations import find_bestsellers

_MAX_COUNT_BITS = 2**25  # of all values in `counts_by_size` together: about ten million digits
_MAX_RULE_TESTS = 2**1000  # within the range of a float


class ResourceUsage(TypedDict):
    """What one task of a job used. These keys are stored in part files."""

    seconds: dict[str, float]  # by phase
    peak_memory_bytes: int
    threads: NotRequired[int]  # only for a part


def _to_json_safe_integer(count: int) -> int | None:
    return count if count <= MAX_EXACT_JSON_INTEGER else None


def _compute_bestsellers(result: MiningResult) -> list[int] | None:
    """Return the bestsellers for recommendations, or None if the dataset's counts give them."""
    parameters = result.parameters
    differs_from_dataset = parameters.get_set_fields(Trait.SELECTS) or parameters.has_groups
    if result.rule_table is None or not differs_from_dataset:
        return None
    item_ids = find_bestsellers(result.transactions, parameters.exclude)
    return list(result.transactions.get_stored_ids(item_ids).tolist())


def build_job_outcome(result: MiningResult) -> JobOutcome:
    if sum(count.bit_length() for count in result.counts_by_size.values()) > _MAX_COUNT_BITS:
        raise TooManyResultsError(
            "counts_by_size is too large to store: it has over 10,000,000 digits. Set max_size, or "
            "raise the threshold."
        )
    rules = result.rule_table
    changes = result.get_table(ITEMSET_CHANGES)
    outcome = JobOutcome(
        transaction_count=result.transaction_count,
        min_count=result.min_count,
        itemset_count=_to_json_safe_integer(result.itemset_count),
        # Through Decimal, because `str` rejects an integer of over 4,300 digits.
        counts_by_size={size: str(Decimal(count)) for size, count in result.counts_by_size.items()},
        rule_tests=None if rules is None else float(min(result.rule_test_count, _MAX_RULE_TESTS)),
        note=result.note,
        has_names=any(table.names is not None for table in result.tables.values()),
        comparison=result.summarize_comparison(),
        evaluation=None if result.evaluation is None else result.evaluation.model_dump(),
        bestsellers=_compute_bestsellers(result),
        baseline_transaction_count=None if changes is None else changes.baseline_transaction_count,
    )
    # `outcome` takes precedence, because its `itemset_count` also exists without a table.
    return cast("JobOutcome", {**build_row_count_columns(result), **outcome})


def build_job_metrics(metrics: RunMetrics, usages: Sequence[ResourceUsage]) -> JobMetricsRow:
    """Sum seconds and threads over the job's tasks, and take the maximum of their memory.

    `usages` starts with the final task. It is reversed to list the phases in execution order.
    """
    phases = dict.fromkeys(phase for usage in reversed(usages) for phase in usage["seconds"])
    job_metrics = cast("JobMetricsRow", metrics.model_dump())
    job_metrics["levels"] = [
        level.model_dump() | {"frequent": _to_json_safe_integer(level.frequent)}
        for level in metrics.levels
    ]
    job_metrics["seconds"] = {
        phase: sum(usage["seconds"].get(phase, 0) for usage in usages) for phase in phases
    }
    job_metrics["peak_memory_bytes"] = max(usage["peak_memory_bytes"] for usage in usages)
    job_metrics["threads"] = sum(usage.get("threads", 0) for usage in usages) or metrics.threads
    return job_metrics
