"""Lists API keys, without their hashes."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import api_keys


class ApiKeySummary(NamedTuple):
    id: str
    owner: str
    created_at: datetime
    revoked_at: datetime | None


def fetch_api_keys(database: Database) -> list[ApiKeySummary]:
    columns = api_keys.c["id", "owner", "created_at", "revoked_at"]
    query = sa.select(*columns).order_by(api_keys.c.created_at)
    return [ApiKeySummary._make(row) for row in database.fetch_all(query)]
