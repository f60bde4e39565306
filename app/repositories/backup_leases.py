"""The leases of running backups. While one exists, no file is deleted."""

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import backups, generate_id
from app.repositories.records import BackupHeartbeat


def acquire_lease(database: Database) -> str:
    backup_id = generate_id("backup")
    with database.begin_transaction() as connection:
        connection.execute(backups.insert().values(id=backup_id, heartbeat_count=0))
    return backup_id


def renew_lease(database: Database, backup_id: str) -> None:
    update = backups.update().filter_by(id=backup_id)
    with database.begin_transaction() as connection:
        connection.execute(update.values(heartbeat_count=backups.c.heartbeat_count + 1))


def release_lease(database: Database, backup_id: str) -> bool:
    """Delete the lease, and return False if it had already expired."""
    with database.begin_transaction() as connection:
        return bool(connection.execute(backups.delete().filter_by(id=backup_id)).rowcount)


def fetch_heartbeats(database: Database) -> list[BackupHeartbeat]:
    return [BackupHeartbeat.from_row(row) for row in database.fetch_all(backups.select())]


def expire_lease(database: Database, heartbeat: BackupHeartbeat) -> None:
    """Delete the lease, unless it has been renewed since `heartbeat` was read."""
    delete = backups.delete().filter_by(id=heartbeat.id, heartbeat_count=heartbeat.heartbeat_count)
    with database.begin_transaction() as connection:
        connection.execute(delete)


def delete_all_leases(connection: sa.Connection) -> None:
    connection.execute(backups.delete())
