"""Give aliases a table, so that a row can have several, and list each dataset's files."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

datasets = sa.table(
    "datasets",
    *map(sa.column, ("id", "name", "size_bytes", "status", "made_by", "parent_id")),
    sa.column("transaction_count"),
    sa.column("source_files", sa.JSON),
)
dataset_folders = sa.table(
    "dataset_folders",
    *map(sa.column, ("dataset_id", "folder", "role", "position", "name", "size_bytes")),
    sa.column("options", sa.JSON),
)


def create_aliases() -> None:
    op.create_table(
        "aliases",
        sa.Column("owner", sa.String(), primary_key=True),
        sa.Column("name", sa.String(), primary_key=True),
        sa.Column("kind", sa.String(), primary_key=True),
        sa.Column("dataset_id", sa.String(), sa.ForeignKey("datasets.id", ondelete="CASCADE")),
        sa.Column("job_id", sa.String(), sa.ForeignKey("jobs.id", ondelete="CASCADE")),
    )
    for kind, status in (("dataset", "ready"), ("job", "succeeded")):
        op.create_index(f"aliases_{kind}_id_idx", "aliases", [f"{kind}_id"])
        op.execute(f"""INSERT INTO aliases (owner, name, kind, {kind}_id)
            SELECT owner, alias, '{kind}', id FROM {kind}s
            WHERE alias IS NOT NULL AND status = '{status}'""")


def describe_file(dataset_id: str, name: str, size_bytes: int) -> dict[str, Any]:
    """An id starts with its creation time in hexadecimal microseconds."""
    microseconds = int(dataset_id.rpartition("_")[2][:14], 16)
    added_at = datetime.fromtimestamp(microseconds / 1e6, UTC).isoformat()
    return {"name": name, "size_bytes": size_bytes, "added_at": added_at}


def list_source_files(connection: sa.Connection, dataset: sa.Row[Any]) -> list[dict[str, Any]]:
    query = dataset_folders.select().filter_by(dataset_id=dataset.id, role="source")
    sources = connection.execute(query.order_by(dataset_folders.c.position)).all()
    files = [
        describe_file(source.folder, source.name, source.size_bytes)
        for source in sources
        if "catalog" not in (source.options or {})
    ]
    awaits_parent = dataset.made_by != "upload" and dataset.parent_id is None
    if not (awaits_parent or any(source.position == 0 for source in sources)):
        # Uploads that were not kept left only their first name and their total size.
        size_bytes = dataset.size_bytes - sum(source.size_bytes for source in sources)
        files.insert(0, describe_file(dataset.id, dataset.name, size_bytes))
    if len(files) == 1 and dataset.status == "ready":
        files[0]["transaction_count"] = dataset.transaction_count
    return files


def upgrade() -> None:
    create_aliases()
    op.add_column(
        "datasets", sa.Column("source_files", sa.JSON(), nullable=False, server_default="[]")
    )
    op.create_index("datasets_parent_id_idx", "datasets", ["parent_id"])
    connection = op.get_bind()
    for dataset in connection.execute(datasets.select()).all():
        source_files = list_source_files(connection, dataset)
        connection.execute(
            datasets.update().filter_by(id=dataset.id).values(source_files=source_files)
        )
