"""Owners and their API keys. Only the hash of a key is stored."""

import base64
import hashlib
import secrets
from datetime import UTC, datetime

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import api_keys, get_utc_now, owners

LOCAL_OWNER = "local"
_EPOCH = datetime.fromtimestamp(0, UTC)
_KEY_OWNER_QUERY = sa.select(api_keys.c.owner).filter_by(
    digest=sa.bindparam("digest"), revoked_at=None
)


def ensure_owner(connection: sa.Connection, name: str) -> str:
    """Create the owner if it does not exist, and return its webhook secret."""
    secret = connection.scalar(sa.select(owners.c.webhook_secret).where(owners.c.name == name))
    if secret is None:
        secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
        connection.execute(
            owners.insert().values(
                name=name, webhook_secret=secret, quick_served_at=_EPOCH, mining_served_at=_EPOCH
            )
        )
    return str(secret)


def _hash_key(key: str) -> str:
    # A key is 256 random bits, so a slow hash would add no security.
    return hashlib.sha256(key.encode()).hexdigest()


def create_key(connection: sa.Connection, owner: str) -> tuple[str, str]:
    """Create an API key, and return its id and the key itself."""
    ensure_owner(connection, owner)
    key_id = f"key_{secrets.token_hex(6)}"
    key = f"bt_{secrets.token_urlsafe(32)}"
    connection.execute(api_keys.insert().values(id=key_id, owner=owner, digest=_hash_key(key)))
    return key_id, key


def revoke_key(connection: sa.Connection, key_id: str) -> bool:
    """Revoke the key, and return whether it exists."""
    now = sa.literal(get_utc_now(), api_keys.c.revoked_at.type)
    update = api_keys.update().where(api_keys.c.id == key_id)
    update = update.values(revoked_at=sa.func.coalesce(api_keys.c.revoked_at, now))
    return bool(connection.execute(update).rowcount)


def fetch_key_owner(database: Database, key: str) -> str | None:
    rows = database.fetch_all(_KEY_OWNER_QUERY, {"digest": _hash_key(key)})
    return rows[0].owner if rows else None
