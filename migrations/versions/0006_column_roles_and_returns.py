"""Record each dataset's column roles and the value of its returns."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column(
        "datasets", sa.Column("column_roles", sa.JSON(), nullable=False, server_default="{}")
    )
    op.add_column("datasets", sa.Column("returned_value", sa.Text()))
    op.add_column("datasets", sa.Column("unmatched_return_value", sa.Text()))
