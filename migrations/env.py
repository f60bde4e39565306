"""Alembic's entry point, for `basketrie migrate` and for the `alembic` command."""

import sqlalchemy as sa
from alembic import context

from app.db.database import Database
from app.db.tables import metadata
from app.settings import Settings


def run_migrations(connection: sa.Connection) -> None:
    context.configure(connection, target_metadata=metadata, render_as_batch=True)
    context.run_migrations()


if caller_connection := context.config.attributes.get("connection"):
    run_migrations(caller_connection)
else:
    with Database(Settings(), disable_timeout=True).begin_locked_transaction() as new_connection:
        run_migrations(new_connection)
