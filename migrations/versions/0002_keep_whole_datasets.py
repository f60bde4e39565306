"""Keep datasets' sources and attributes, add aliases, and count what each owner stores."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ITEMS = {
    "sqlite": """(SELECT json_group_array(i.label) FROM json_each(r.items) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) AS items,
        json_array_length(r.items) AS size""",
    "postgresql": """ARRAY(SELECT (SELECT i.label FROM items AS i
        WHERE i.dataset_id = j.dataset_id AND i.id = CAST(e AS INTEGER))
        FROM unnest(string_to_array(btrim(r.items, '[]'), ',')) AS e) AS items,
        cardinality(string_to_array(r.items, ',')) AS size""",
}


def replace_itemsets_view() -> None:
    dialect = op.get_bind().dialect.name
    if dialect == "sqlite":
        op.execute("DROP VIEW itemsets")
    # Replacing keeps PostgreSQL's grants on the view, and the views that users built on it.
    op.execute(f"""CREATE {"" if dialect == "sqlite" else "OR REPLACE "}VIEW itemsets AS
        SELECT j.id AS job_id, r.id - j.result_id * 4294967296 + 1 AS position, {ITEMS[dialect]},
            r.count, CAST(r.count AS DOUBLE PRECISION) / j.transaction_count AS support
        FROM jobs AS j JOIN itemset_rows AS r
            ON r.id >= j.result_id * 4294967296 AND r.id < (j.result_id + 1) * 4294967296""")


def estimate_sizes() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    size = "length(CAST(label AS BLOB))" if is_sqlite else "octet_length(label)"
    op.execute(f"""UPDATE datasets SET
        longest_label = (SELECT coalesce(max({size}), 0) FROM items WHERE dataset_id = datasets.id),
        stored_bytes = 4 * (occurrence_count + transaction_count) + 100 * item_count
        WHERE status = 'ready'""")
    op.execute("""UPDATE jobs SET stored_bytes = 114 * itemset_count + 274 * coalesce(rule_count, 0)
        WHERE result_id IS NOT NULL""")


def upgrade() -> None:
    for column in (
        sa.Column("made_by", sa.String(), nullable=False, server_default="upload"),
        sa.Column("given_options", sa.JSON(), nullable=False, server_default="{}"),
        sa.Column("parent_id", sa.String()),
        sa.Column("follows_alias", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("files", sa.JSON()),
        sa.Column("attributes", sa.JSON(), nullable=False, server_default="[]"),
        sa.Column("time_range", sa.JSON()),
        sa.Column("total_value", sa.Text()),
        sa.Column("longest_label", sa.Integer(), nullable=False, server_default="0"),
    ):
        op.add_column("datasets", column)
    op.add_column("jobs", sa.Column("transaction_count", sa.BigInteger()))
    op.add_column("jobs", sa.Column("provisional_until", sa.DateTime(timezone=True)))
    op.add_column("webhooks", sa.Column("job_id", sa.String()))
    op.add_column("tasks", sa.Column("beats", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("tasks", sa.Column("trials", sa.Integer(), nullable=False, server_default="0"))
    op.create_table(
        "backups",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("beats", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    for table in ("datasets", "jobs"):
        op.add_column(
            table, sa.Column("stored_bytes", sa.BigInteger(), nullable=False, server_default="0")
        )
        op.add_column(table, sa.Column("alias", sa.String()))
        op.add_column(table, sa.Column("alias_turn", sa.BigInteger()))
        op.create_index(f"{table}_owner_alias_idx", table, ["owner", "alias"])
    op.create_table(
        "dataset_folders",
        sa.Column("dataset_id", sa.String(), nullable=False),
        sa.Column("folder", sa.String(), nullable=False),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("position", sa.Integer()),
        sa.Column("name", sa.Text()),
        sa.Column("size_bytes", sa.BigInteger()),
        sa.Column("options", sa.JSON()),
        sa.Column("keyed_by", sa.JSON()),
        sa.Column("checksum", sa.BigInteger()),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("dataset_id", "folder"),
    )
    op.create_index("dataset_folders_folder_idx", "dataset_folders", ["folder"])
    op.create_index("jobs_owner_stored_bytes_idx", "jobs", ["owner", "stored_bytes"])

    op.execute("""INSERT INTO dataset_folders (dataset_id, folder, role)
        SELECT id, 'datasets/' || id, 'encoded' FROM datasets WHERE status <> 'failed'""")
    # Only an upload that was not read yet is still there.
    op.execute("""INSERT INTO dataset_folders (dataset_id, folder, role, position, name, size_bytes)
        SELECT id, 'uploads/' || id, 'source', 0, name, size_bytes FROM datasets
        WHERE status = 'reading'""")
    op.execute("UPDATE datasets SET given_options = options WHERE status = 'reading'")
    op.execute("""UPDATE jobs SET transaction_count =
        (SELECT d.transaction_count FROM datasets AS d WHERE d.id = jobs.dataset_id)
        WHERE status = 'succeeded'""")
    estimate_sizes()
    # These did not say whether they were cut short. They are counted again when asked for.
    op.execute("DELETE FROM questions WHERE expires_at IS NULL AND status <> 'open'")
    op.execute("UPDATE questions SET expires_at = NULL WHERE status = 'open'")
    replace_itemsets_view()
