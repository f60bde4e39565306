"""Typed records of the rows that repositories return. Fields are named like their columns."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Self

import sqlalchemy as sa

from app.repositories.request_payloads import RequestPayload, parse_payload
from miner.data.note import Note

type JsonObject = dict[str, Any]
type DatasetStatus = Literal["reading", "ready", "failed"]
type DatasetOperation = Literal["upload", "reread", "append", "catalog"]
type TaskKind = Literal["read", "answer", "repair", "mine", "assemble"]


@dataclass(frozen=True)
class Record:
    @classmethod
    def from_row(cls, row: sa.Row[Any]) -> Self:
        """Read each field from the column with that key. Other columns are ignored."""
        return cls(*(getattr(row, name) for name in cls.__dataclass_fields__))

    @classmethod
    def from_optional_row(cls, row: sa.Row[Any] | None) -> Self | None:
        return None if row is None else cls.from_row(row)


@dataclass(frozen=True)
class DatasetRecord(Record):
    id: str
    owner: str
    name: str
    status: DatasetStatus
    size_bytes: int
    transaction_count: int | None
    item_count: int | None
    occurrence_count: int | None
    options: JsonObject
    preview: list[list[str]]
    notes: list[Note]
    error: JsonObject | None
    created_at: datetime
    made_by: DatasetOperation
    given_options: JsonObject
    parent_id: str | None
    follows_alias: bool
    files: list[str] | None
    source_files: list[JsonObject]
    attributes: list[JsonObject]
    column_names: list[str]
    time_range: dict[str, str] | None
    total_value: str | None
    returned_value: str | None
    unmatched_return_value: str | None
    column_roles: dict[str, str]
    levels: list[str]
    longest_label: int
    stored_bytes: int
    alias: str | None
    alias_turn: int | None


@dataclass(frozen=True)
class JobRecord(Record):
    id: str
    owner: str
    dataset_id: str
    status: Literal["queued", "running", "succeeded", "failed", "canceled"]
    parameters: JsonObject
    parts: int
    parts_left: int
    attempt: int
    progress: float
    min_count: int | None
    itemset_count: int | None
    counts_by_size: dict[str, str] | None
    rule_count: int | None
    rule_tests: float | None
    note: str | None
    error: JsonObject | None
    result_id: int | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    transaction_count: int | None
    stored_bytes: int
    has_names: bool
    baseline_transaction_count: int | None
    comparison: JsonObject | None
    evaluation: JsonObject | None
    bestsellers: list[int] | None
    provisional_until: datetime | None
    alias: str | None
    alias_turn: int | None


@dataclass(frozen=True)
class JobWithDatasetRecord(JobRecord):
    """A job, with the columns of its dataset that serving its results needs."""

    options: JsonObject
    files: list[str] | None
    longest_label: int
    dataset_name: str


@dataclass(frozen=True)
class WorkerRequestRecord(Record):
    id: str
    dataset_id: str
    status: Literal["open", "answered", "failed"]
    payload: RequestPayload
    response: JsonObject  # empty while the request is open; a problem body if it failed
    expires_at: datetime | None

    @classmethod
    def from_row(cls, row: sa.Row[Any]) -> Self:
        payload = parse_payload(row.payload)
        return cls(row.id, row.dataset_id, row.status, payload, row.response or {}, row.expires_at)


@dataclass(frozen=True)
class SourceRecord(Record):
    """An uploaded file of a dataset."""

    prefix: str
    position: int
    name: str
    size_bytes: int
    options: JsonObject | None
    key_columns: list[str] | None
    checksum: int | None


@dataclass(frozen=True)
class TaskRecord(Record):
    """A task, as it was when it was claimed."""

    id: int
    queue: str
    kind: TaskKind
    owner: str
    dataset_id: str
    job_id: str | None
    request_id: str | None
    part: int
    attempt: int
    failures: int
    preemption_count: int


@dataclass(frozen=True)
class TaskHeartbeat(Record):
    id: int
    attempt: int
    heartbeat_count: int


@dataclass(frozen=True)
class BackupHeartbeat(Record):
    id: str
    heartbeat_count: int


@dataclass(frozen=True)
class WorkerRecord(Record):
    name: str
    queue: str


@dataclass(frozen=True)
class ResultRecord(Record):
    id: int
    job_id: str


@dataclass(frozen=True)
class PendingDeletionRecord(Record):
    prefix: str
    due_at: datetime


@dataclass(frozen=True)
class WebhookRecord(Record):
    id: str
    job_id: str | None
    url: str
    body: str
    attempt_count: int
    webhook_secret: str = field(repr=False)
