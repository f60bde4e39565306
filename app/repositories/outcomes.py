"""What a worker reports when a dataset or a job is finished. Keys are named like their columns."""

from typing import NotRequired, TypedDict

from app.repositories.records import JsonObject
from miner.data.note import Note


class DatasetSummary(TypedDict):
    """The columns that are derived from a dataset's contents."""

    transaction_count: int
    item_count: int
    occurrence_count: int
    options: JsonObject
    notes: list[Note]
    attributes: list[JsonObject]
    levels: list[str]
    preview: list[list[str]]
    column_names: list[str]
    time_range: dict[str, str] | None
    longest_label: int
    total_value: str | None
    returned_value: str | None
    unmatched_return_value: str | None
    column_roles: dict[str, str]


class DatasetStorage(TypedDict):
    files: list[str]
    stored_bytes: int


class DatasetOutcome(DatasetSummary, DatasetStorage):
    source_files: list[JsonObject]


class JobOutcome(TypedDict):
    transaction_count: int
    min_count: int
    itemset_count: int | None  # None if JSON cannot represent it exactly
    counts_by_size: dict[int, str]
    # It also has the row count column of each result kind: see `build_row_count_columns`.
    rule_tests: float | None
    note: str | None
    has_names: bool
    comparison: JsonObject | None
    evaluation: JsonObject | None
    bestsellers: list[int] | None
    baseline_transaction_count: int | None
    stored_bytes: NotRequired[int]
    result_id: NotRequired[int]  # absent with `count_only`


class JobMetricsRow(TypedDict):
    """A row of `run_metrics`."""

    seconds: dict[str, float]
    peak_memory_bytes: int
    threads: int
    engine: JsonObject
    nodes_visited: int
    levels: list[JsonObject]
    trie_nodes: int | None
    trie_bytes: int | None
    store: JsonObject | None
