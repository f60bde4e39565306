"""Keep the names of a dataset's columns."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column(
        "datasets", sa.Column("column_names", sa.JSON(), nullable=False, server_default="[]")
    )
