"""Runs the migrations, and rejects a database whose schema does not match this release."""

from importlib import resources

import sqlalchemy as sa
lazy from alembic import command
lazy from alembic.config import Config
lazy from alembic.script import ScriptDirectory

from app.db import sqlite
from app.db.database import UNAVAILABLE_ERRORS, Database
from app.db.tables import metadata
from app.problems import StartupError

_VERSION_TABLE = sa.Table("alembic_version", sa.MetaData(), sa.Column("version_num", sa.String))
_VIEW_NAMES = ("itemsets", "rules", "changes", "rule_changes")
_IDENTIFYING_TABLE_NAMES = {"itemset_rows", "rule_rows"}  # unlikely in another application


def build_alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(resources.files("migrations")).replace("%", "%%"))
    return config


def list_revisions() -> list[str]:
    """Return the revisions of this release, newest first."""
    scripts = ScriptDirectory.from_config(build_alembic_config())
    revisions = [script.revision for script in scripts.walk_revisions()]
    if not revisions:
        raise StartupError("This installation has no migrations. Install Basketrie again.")
    return revisions


def fetch_revision(database: Database) -> str | None:
    """Return the schema's revision, or None if the service's tables do not exist yet."""
    try:
        with database.engine.connect() as connection:
            inspector = sa.inspect(connection)
            names = {
                *inspector.get_table_names(database.schema),
                *inspector.get_view_names(database.schema),
            }
            revisions: list[str] = []
            if _VERSION_TABLE.name in names:
                revisions = list(connection.scalars(_VERSION_TABLE.select()))
    except UNAVAILABLE_ERRORS as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise StartupError(f"The database cannot be reached: {cause}") from None
    if names >= _IDENTIFYING_TABLE_NAMES and len(revisions) < 2:
        return next(iter(revisions), None)
    if conflicts := sorted(names & {*metadata.tables, *_VIEW_NAMES, _VERSION_TABLE.name}):
        remedy = (
            "Name another file in BASKETRIE_DATABASE_URL"
            if database.is_sqlite
            else "Set BASKETRIE_DATABASE_SCHEMA to a dedicated schema, such as basketrie"
        )
        raise StartupError(
            f"Another application has the table {conflicts[0]} in this database. {remedy}."
        )
    return None


def check_revision_known(revision: str | None, source_name: str) -> None:
    """Reject the revision of a newer release. `source_name` is "database" or "backup"."""
    if revision is None:
        return
    revisions = list_revisions()
    if revision not in revisions:
        raise StartupError(
            f"The {source_name}'s schema ({revision}) is newer than this release's "
            f"({revisions[0]}). Upgrade Basketrie."
        )


def is_schema_current(database: Database) -> bool:
    newest_revision = list_revisions()[0]
    revision = fetch_revision(database)
    check_revision_known(revision, "database")
    return revision == newest_revision


def require_current_schema(database: Database) -> None:
    if not is_schema_current(database):
        raise StartupError("The database's schema is missing or too old. Run: basketrie migrate")


def upgrade_schema(database: Database, connection: sa.Connection, revision: str = "head") -> None:
    if database.schema and not sa.inspect(connection).has_schema(database.schema):
        try:
            connection.execute(sa.schema.CreateSchema(database.schema))
        except sa.exc.ProgrammingError:
            raise StartupError(
                f"This database user may not create the schema {database.schema}. Have it created "
                "with that user as its owner."
            ) from None
    config = build_alembic_config()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)


def migrate_database(database: Database) -> None:
    if not is_schema_current(database):
        with database.begin_locked_transaction() as connection:
            upgrade_schema(database, connection)
    if database.is_sqlite:
        sqlite.enable_incremental_vacuum(database.engine)
