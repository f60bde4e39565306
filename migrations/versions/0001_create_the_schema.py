"""Create the tables, and the views that show itemsets and rules with their labels."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

MOMENT = sa.DateTime(timezone=True)
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

LABELS = {
    "sqlite": """(SELECT json_group_array(i.label) FROM json_each(r.{0}) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value)""",
    "postgresql": """ARRAY(SELECT (SELECT i.label FROM items AS i
        WHERE i.dataset_id = j.dataset_id AND i.id = CAST(e AS INTEGER))
        FROM unnest(string_to_array(btrim(r.{0}, '[]'), ',')) AS e)""",
}
SIZE = {
    "sqlite": "json_array_length(r.items)",
    "postgresql": "cardinality(string_to_array(r.items, ','))",
}
ROW = "j.id AS job_id, r.id - j.result_id * 4294967296 + 1 AS position"
OF_JOB = "r.id >= j.result_id * 4294967296 AND r.id < (j.result_id + 1) * 4294967296"


def create_views() -> None:
    dialect = op.get_bind().dialect.name
    labels = LABELS[dialect].format
    op.execute(f"""CREATE VIEW itemsets AS
        SELECT {ROW}, {labels("items")} AS items, {SIZE[dialect]} AS size, r.count,
            CAST(r.count AS DOUBLE PRECISION) / d.transaction_count AS support
        FROM jobs AS j JOIN datasets AS d ON d.id = j.dataset_id
        JOIN itemset_rows AS r ON {OF_JOB}""")
    op.execute(f"""CREATE VIEW rules AS
        SELECT {ROW}, {labels("antecedent")} AS antecedent, {labels("consequent")} AS consequent,
            r.count, r.antecedent_count, r.consequent_count, r.support, r.confidence, r.lift,
            r.leverage, r.conviction, r.zhang, r.jaccard, r.cosine, r.kulczynski, r.certainty,
            r.imbalance, r.chi_squared, r.p_value, r.improvement
        FROM jobs AS j JOIN rule_rows AS r ON {OF_JOB}""")


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("owner", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("revoked_at", MOMENT, nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
    )
    op.create_table(
        "datasets",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("owner", sa.String(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("size_bytes", sa.BigInteger(), nullable=False),
        sa.Column("transaction_count", sa.BigInteger(), nullable=True),
        sa.Column("item_count", sa.BigInteger(), nullable=True),
        sa.Column("occurrence_count", sa.BigInteger(), nullable=True),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("preview", sa.JSON(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.Column("error", sa.JSON(), nullable=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("datasets_owner_id_idx", "datasets", ["owner", "id"])
    op.create_table(
        "itemset_rows",
        sa.Column("id", SERIAL, autoincrement=False, nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("items", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "job_totals",
        sa.Column("outcome", sa.String(), nullable=False),
        sa.Column("at_most_seconds", sa.Double(), nullable=False),
        sa.Column("jobs", sa.BigInteger(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("outcome", "at_most_seconds"),
    )
    op.create_table(
        "leftovers",
        sa.Column("folder", sa.String(), nullable=False),
        sa.Column("due_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("folder"),
    )
    op.create_table(
        "owners",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("webhook_secret", sa.String(), nullable=False),
        sa.Column("quick_served_at", MOMENT, nullable=False),
        sa.Column("mining_served_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "results",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("job_id", sa.String(), nullable=False),
        sa.Column("task_id", sa.BigInteger(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "rule_rows",
        sa.Column("id", SERIAL, autoincrement=False, nullable=False),
        sa.Column("antecedent", sa.Text(), nullable=False),
        sa.Column("consequent", sa.Text(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("antecedent_count", sa.Integer(), nullable=False),
        sa.Column("consequent_count", sa.Integer(), nullable=False),
        sa.Column("support", sa.Double(), nullable=True),
        sa.Column("confidence", sa.Double(), nullable=True),
        sa.Column("lift", sa.Double(), nullable=True),
        sa.Column("leverage", sa.Double(), nullable=True),
        sa.Column("conviction", sa.Double(), nullable=True),
        sa.Column("zhang", sa.Double(), nullable=True),
        sa.Column("jaccard", sa.Double(), nullable=True),
        sa.Column("cosine", sa.Double(), nullable=True),
        sa.Column("kulczynski", sa.Double(), nullable=True),
        sa.Column("certainty", sa.Double(), nullable=True),
        sa.Column("imbalance", sa.Double(), nullable=True),
        sa.Column("chi_squared", sa.Double(), nullable=True),
        sa.Column("p_value", sa.Double(), nullable=True),
        sa.Column("improvement", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "webhooks",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("owner", sa.String(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("due_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("webhooks_due_at_idx", "webhooks", ["due_at"])
    op.create_table(
        "workers",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("queue", sa.String(), nullable=False),
        sa.Column("is_leaving", sa.Boolean(), nullable=False),
        sa.Column("seen_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("name", "queue"),
    )
    op.create_table(
        "items",
        sa.Column("dataset_id", sa.String(), nullable=False),
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("lower_label", sa.Text(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("dataset_id", "id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("owner", sa.String(), nullable=False),
        sa.Column("dataset_id", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("parameters", sa.JSON(), nullable=False),
        sa.Column("parts", sa.Integer(), nullable=False),
        sa.Column("parts_left", sa.Integer(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("min_count", sa.BigInteger(), nullable=True),
        sa.Column("itemset_count", sa.BigInteger(), nullable=True),
        sa.Column("counts_by_size", sa.JSON(), nullable=True),
        sa.Column("rule_count", sa.BigInteger(), nullable=True),
        sa.Column("rule_tests", sa.Double(), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("error", sa.JSON(), nullable=True),
        sa.Column("result_id", sa.BigInteger(), nullable=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("started_at", MOMENT, nullable=True),
        sa.Column("finished_at", MOMENT, nullable=True),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("jobs_dataset_id_idx", "jobs", ["dataset_id"])
    op.create_index("jobs_owner_id_idx", "jobs", ["owner", "id"])
    op.create_index("jobs_owner_status_idx", "jobs", ["owner", "status"])
    op.create_index("jobs_result_id_idx", "jobs", ["result_id"])
    op.create_table(
        "questions",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("dataset_id", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("question", sa.JSON(), nullable=False),
        sa.Column("answer", sa.JSON(), nullable=True),
        sa.Column("expires_at", MOMENT, nullable=True),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("questions_dataset_id_idx", "questions", ["dataset_id"])
    op.create_index("questions_expires_at_idx", "questions", ["expires_at"])
    op.create_table(
        "idempotency_keys",
        sa.Column("owner", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("dataset_id", sa.String(), nullable=False),
        sa.Column("job_id", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "key"),
    )
    op.create_index("idempotency_keys_dataset_id_idx", "idempotency_keys", ["dataset_id"])
    op.create_index("idempotency_keys_job_id_idx", "idempotency_keys", ["job_id"])
    op.create_table(
        "run_metrics",
        sa.Column("job_id", sa.String(), nullable=False),
        sa.Column("seconds", sa.JSON(), nullable=False),
        sa.Column("peak_memory_bytes", sa.BigInteger(), nullable=False),
        sa.Column("threads", sa.Integer(), nullable=False),
        sa.Column("engine", sa.JSON(), nullable=False),
        sa.Column("nodes_visited", sa.BigInteger(), nullable=False),
        sa.Column("levels", sa.JSON(), nullable=False),
        sa.Column("trie_nodes", sa.BigInteger(), nullable=True),
        sa.Column("trie_bytes", sa.BigInteger(), nullable=True),
        sa.Column("store", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id"),
    )
    op.create_table(
        "tasks",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("queue", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("owner", sa.String(), nullable=False),
        sa.Column("dataset_id", sa.String(), nullable=False),
        sa.Column("job_id", sa.String(), nullable=True),
        sa.Column("question_id", sa.String(), nullable=True),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("worker", sa.String(), nullable=True),
        sa.Column("due_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["question_id"], ["questions.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("tasks_dataset_id_idx", "tasks", ["dataset_id"])
    op.create_index("tasks_job_id_idx", "tasks", ["job_id"])
    op.create_index("tasks_question_id_idx", "tasks", ["question_id"])
    create_views()
