"""The table definitions. The views, which join results to their labels, are in the migrations.

SQL names are stored and never change. Where Python uses another name, it is the variable's name
for a table and `key` for a column.
"""

import secrets
import time
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import BigInteger, Column, Double, ForeignKey, Index, Integer, String, Table, Text

ROWS_PER_RESULT = 2**32  # A result's row ids start at its id multiplied by this.

metadata = sa.MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        "uq": "%(table_name)s_%(column_0_name)s_key",
    }
)


def get_utc_now() -> datetime:
    return datetime.now(UTC)


def generate_id(prefix: str) -> str:
    """Return a unique id. Ids sort by creation time, so lists can paginate by them."""
    return f"{prefix}_{time.time_ns() // 1000:014x}{secrets.token_hex(6)}"


class UtcDateTime(sa.TypeDecorator[datetime]):
    """A timestamp that is always read as UTC. SQLite would return it without a time zone."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


Json = sa.JSON(none_as_null=True)
Serial = BigInteger().with_variant(Integer, "sqlite")  # Only INTEGER aliases SQLite's rowid.


class ItemIds(Text):
    """A JSON array of item ids, which loads faster than a native PostgreSQL array."""


def make_required_column(
    name: str, column_type: Any, *constraints: Any, **options: Any
) -> Column[Any]:
    return Column(name, column_type, *constraints, nullable=False, **options)


def make_parent_column(name: str, parent: str, **options: Any) -> Column[Any]:
    return Column(name, String, ForeignKey(f"{parent}.id", ondelete="CASCADE"), **options)


def make_value_columns() -> list[Column[Any]]:
    return [Column("value", Double), Column("basket_value", Double)]


def make_alias_columns() -> list[Any]:
    """Return the columns for the alias that a row requests, or was last assigned."""
    return [
        Column("alias", String),
        Column("alias_turn", BigInteger),
        Index(None, "owner", "alias"),
    ]


owners = Table(
    "owners",
    metadata,
    Column("name", String, primary_key=True),
    make_required_column("webhook_secret", String),
    make_required_column("quick_served_at", UtcDateTime),
    make_required_column("mining_served_at", UtcDateTime),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", String, primary_key=True),
    make_required_column("owner", String),
    make_required_column("digest", String, unique=True),
    make_required_column("created_at", UtcDateTime, default=get_utc_now),
    Column("revoked_at", UtcDateTime),
)

datasets = Table(
    "datasets",
    metadata,
    Column("id", String, primary_key=True),
    make_required_column("owner", String),
    make_required_column("name", Text),
    make_required_column("status", String),
    make_required_column("size_bytes", BigInteger),
    Column("transaction_count", BigInteger),
    Column("item_count", BigInteger),
    Column("occurrence_count", BigInteger),
    make_required_column("options", Json),
    make_required_column("preview", Json, default=list),
    make_required_column("notes", Json, default=list),
    Column("error", Json),
    make_required_column("created_at", UtcDateTime, default=get_utc_now),
    make_required_column(
        "made_by", String, server_default="upload"
    ),  # or by reread, append or catalog
    make_required_column(
        "given_options", Json, server_default="{}"
    ),  # `options` without those detected
    Column("parent_id", String, index=True),  # No foreign key: it outlives the parent.
    make_required_column("follows_alias", sa.Boolean, server_default=sa.false()),
    Column("files", Json),  # under its prefix, once it is ready; null in array file format 1
    make_required_column("source_files", Json, server_default="[]"),  # the API's `files`
    make_required_column("attributes", Json, server_default="[]"),
    make_required_column("column_names", Json, server_default="[]"),
    Column("time_range", Json),
    Column("total_value", Text),
    Column("returned_value", Text),
    Column("unmatched_return_value", Text),
    make_required_column("column_roles", Json, server_default="{}"),
    make_required_column("levels", Json, server_default='["item"]'),
    make_required_column("longest_label", Integer, server_default="0"),  # in bytes, with its name
    make_required_column("stored_bytes", BigInteger, server_default="0"),  # without its sources
    *make_alias_columns(),
    Index(None, "owner", "id"),
)

# The storage prefixes that each dataset references. A prefix is deleted with its last reference.
storage_references = Table(
    "dataset_folders",
    metadata,
    make_parent_column("dataset_id", "datasets", primary_key=True),
    Column("folder", String, key="prefix", primary_key=True, index=True),
    make_required_column(
        "role", String
    ),  # `encoded`, `source`, or the `base` that is being appended to
    Column("position", Integer),  # This and the following columns describe a source.
    Column("name", Text),
    Column("size_bytes", BigInteger),
    Column("options", Json),
    Column("keyed_by", Json, key="key_columns"),
    Column("checksum", BigInteger),
)

items = Table(
    "items",
    metadata,
    # No foreign key, whose check for each row would take longer than loading it.
    Column("dataset_id", String, primary_key=True),
    Column("id", Integer, primary_key=True, autoincrement=False),
    make_required_column("label", Text),
    make_required_column("lower_label", Text),
    make_required_column("count", Integer),
    Column("name", Text),
    Column("lower_name", Text),
    Column("level", Text),  # of a group. Groups come after the items.
    Column("group_ids", Text),  # of an item, joined by commas
    sqlite_with_rowid=False,
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", String, primary_key=True),
    make_required_column("owner", String),
    make_parent_column("dataset_id", "datasets", nullable=False, index=True),
    make_required_column("status", String),
    make_required_column("parameters", Json),
    make_required_column("parts", Integer),
    make_required_column("parts_left", Integer),
    make_required_column("attempt", Integer, default=0),
    make_required_column("progress", Double, default=0.0),
    Column("min_count", BigInteger),
    Column("itemset_count", BigInteger),
    Column("counts_by_size", Json),
    Column("rule_count", BigInteger),
    Column("rule_tests", Double),
    Column("note", Text),
    Column("error", Json),
    Column("result_id", BigInteger, index=True),
    make_required_column("created_at", UtcDateTime, default=get_utc_now),
    Column("started_at", UtcDateTime),
    Column("finished_at", UtcDateTime),
    Column("transaction_count", BigInteger),
    make_required_column("stored_bytes", BigInteger, server_default="0"),
    make_required_column("has_names", sa.Boolean, server_default=sa.false()),
    Column("baseline_transaction_count", BigInteger),
    Column("comparison", Json),
    Column("evaluation", Json),
    Column("bestsellers", Json),  # item ids, if they may differ from the dataset's most frequent
    Column("provisional_until", UtcDateTime),  # while its request may be rejected
    *make_alias_columns(),
    Index(None, "owner", "stored_bytes"),
    Index(None, "owner", "id"),
    Index(None, "owner", "status"),
)

# The target of each `@name`. Datasets and jobs have separate namespaces.
aliases = Table(
    "aliases",
    metadata,
    Column("owner", String, primary_key=True),
    Column("name", String, primary_key=True),
    Column("kind", String, primary_key=True),  # `dataset` or `job`
    make_parent_column("dataset_id", "datasets", index=True),
    make_parent_column("job_id", "jobs", index=True),
)

run_metrics = Table(
    "run_metrics",
    metadata,
    make_parent_column("job_id", "jobs", primary_key=True),
    make_required_column("seconds", Json),
    make_required_column("peak_memory_bytes", BigInteger),
    make_required_column("threads", Integer),
    make_required_column("engine", Json),
    make_required_column("nodes_visited", BigInteger),
    make_required_column("levels", Json),
    Column("trie_nodes", BigInteger),
    Column("trie_bytes", BigInteger),
    Column("store", Json),
)

highlight_picks = Table(
    "highlight_picks",
    metadata,
    make_parent_column("job_id", "jobs", primary_key=True),
    Column("sort", String, primary_key=True),
    make_required_column("picks", Json),
)

# Requests from the API to a worker; see `app.repositories.request_payloads`.
worker_requests = Table(
    "questions",
    metadata,
    Column("id", String, primary_key=True),
    make_parent_column("dataset_id", "datasets", nullable=False, index=True),
    make_required_column("status", String),
    make_required_column("question", Json, key="payload"),
    Column("answer", Json, key="response"),
    Column("expires_at", UtcDateTime, index=True),
)

# Queued and running tasks. Deleting a row fences off the worker that runs it.
tasks = Table(
    "tasks",
    metadata,
    Column("id", Serial, primary_key=True),
    make_required_column("queue", String),
    make_required_column("kind", String),
    make_required_column("owner", String),
    make_parent_column("dataset_id", "datasets", nullable=False, index=True),
    make_parent_column("job_id", "jobs", index=True),
    make_parent_column("question_id", "questions", key="request_id", index=True),
    make_required_column("part", Integer, default=0),
    make_required_column("attempt", Integer, default=0),
    make_required_column("failures", Integer, default=0),
    make_required_column("progress", Double, default=0.0),
    Column("worker", String),
    # When it was enqueued or, after a failure, when it may be retried.
    make_required_column("due_at", UtcDateTime, default=get_utc_now),
    # The renewals of this attempt's lease.
    make_required_column("beats", Integer, key="heartbeat_count", server_default="0"),
    # The time slices that it has exhausted in the overflow slot.
    make_required_column("trials", Integer, key="preemption_count", server_default="0"),
    sqlite_autoincrement=True,
)

workers = Table(
    "workers",
    metadata,
    Column("name", String, primary_key=True),
    Column("queue", String, primary_key=True),
    make_required_column("is_leaving", sa.Boolean, key="is_draining"),
    make_required_column("seen_at", UtcDateTime),
)

# One attempt's stored result. It is visible once a job points at it, and garbage once none can.
results = Table(
    "results",
    metadata,
    Column("id", Serial, primary_key=True),
    make_required_column("job_id", String),
    make_required_column("task_id", BigInteger),
    make_required_column("attempt", Integer),
    sqlite_autoincrement=True,
)

itemset_rows = Table(
    "itemset_rows",
    metadata,
    Column("id", Serial, primary_key=True, autoincrement=False),
    make_required_column("count", Integer),
    make_required_column("items", ItemIds),
    *make_value_columns(),
)

rule_rows = Table(
    "rule_rows",
    metadata,
    Column("id", Serial, primary_key=True, autoincrement=False),
    make_required_column("antecedent", ItemIds),
    make_required_column("consequent", ItemIds),
    *(
        make_required_column(name, Integer)
        for name in ("count", "antecedent_count", "consequent_count")
    ),
    # The view computes the other measures. `cosine` is stored because SQLite may lack `sqrt`.
    *(Column(name, Double) for name in ("cosine", "p_value", "improvement")),
    *make_value_columns(),
    Column("weight", Double),
)

change_rows = Table(
    "change_rows",
    metadata,
    Column("id", Serial, primary_key=True, autoincrement=False),
    make_required_column("items", ItemIds),
    make_required_column("count", Integer),
    make_required_column("baseline_count", Integer),
    make_required_column("p_value", Double),
)

rule_change_rows = Table(
    "rule_change_rows",
    metadata,
    Column("id", Serial, primary_key=True, autoincrement=False),
    make_required_column("antecedent", ItemIds),
    make_required_column("consequent", ItemIds),
    *(
        make_required_column(side + name, Integer)
        for side in ("", "baseline_")
        for name in ("count", "antecedent_count", "consequent_count")
    ),
    make_required_column("p_value", Double),
)

# Storage prefixes to delete. A prefix is listed before it is written, so a crash leaks no file.
pending_deletions = Table(
    "leftovers",
    metadata,
    Column("folder", String, key="prefix", primary_key=True),
    make_required_column("due_at", UtcDateTime),
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("owner", String, primary_key=True),
    Column("key", String, primary_key=True),
    make_required_column("fingerprint", String),
    make_parent_column("dataset_id", "datasets", nullable=False, index=True),
    make_parent_column("job_id", "jobs", index=True),
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", String, primary_key=True),
    make_required_column("owner", String),
    make_required_column("url", Text),
    make_required_column("body", Text),
    make_required_column("tries", Integer, key="attempt_count", default=0),
    make_required_column("due_at", UtcDateTime, default=get_utc_now, index=True),
    Column("job_id", String),  # No foreign key: it outlives the job.
)

# Running backups. While one exists, no file is deleted.
backups = Table(
    "backups",
    metadata,
    Column("id", String, primary_key=True),
    make_required_column("beats", BigInteger, key="heartbeat_count"),
)

# Running totals for Prometheus, which must not decrease when a job is deleted.
job_totals = Table(
    "job_totals",
    metadata,
    Column("outcome", String, primary_key=True),
    Column("at_most_seconds", Double, primary_key=True),
    make_required_column("jobs", BigInteger),
    make_required_column("seconds", Double),
)
