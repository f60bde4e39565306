"""`basketrie migrate` and `basketrie keys`."""

import re
import sys

from app.db.database import Database
from app.db.migrate import migrate_database, require_current_schema
from app.problems import StartupError
from app.repositories import owners
from app.repositories.api_key_listing import fetch_api_keys
from app.settings import Settings


def prepare_database(settings: Settings, database: Database) -> Database:
    """Require the current schema. Only the default database is migrated automatically."""
    if settings.database_url is None:
        migrate_database(database)
    require_current_schema(database)
    return database


def _open_database() -> Database:
    settings = Settings()
    return prepare_database(settings, Database(settings))


def run_migrations() -> None:
    migrate_database(Database(Settings(), disable_timeout=True))
    print("The database is up to date.")


def create_key(name: str) -> None:
    if not re.fullmatch(r"\w[\w .@+-]{0,99}", name):
        raise StartupError("NAME is up to 100 letters, digits, spaces and any of . @ + - _")
    with _open_database().begin_locked_transaction() as connection:
        key_id, key = owners.create_key(connection, name)
    print(f"Made {key_id} for {name}. Keep the key: it cannot be shown again.", file=sys.stderr)
    print(key)


def list_keys() -> None:
    for key in fetch_api_keys(_open_database()):
        status = "revoked" if key.revoked_at else "active"
        print(key.id, key.owner, f"{key.created_at:%Y-%m-%d}", status, sep="\t")


def revoke_key(key_id: str) -> None:
    with _open_database().begin_locked_transaction() as connection:
        if not owners.revoke_key(connection, key_id):
            raise StartupError("There is no key with this id. See: basketrie keys list")
    print(f"Revoked {key_id}.")
