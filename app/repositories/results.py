"""The `results` table: one row per attempt's result, visible once a job refers to it."""

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import jobs, results, tasks
from app.repositories import pending_deletions
from app.repositories.records import ResultRecord, TaskRecord
from app.repositories.tasks import LeaseLostError
from app.storage import get_result_prefix


def create_result(database: Database, task: TaskRecord) -> int:
    """Allocate the result id of this attempt."""
    insert = results.insert().values(job_id=task.job_id, task_id=task.id, attempt=task.attempt)
    with database.begin_transaction() as connection:
        primary_key = connection.execute(insert).inserted_primary_key
    assert primary_key is not None
    return int(primary_key[0])


def lock_for_insert(connection: sa.Connection, result_id: int) -> None:
    """Take a shared lock, so that no rows are inserted after the result has been collected."""
    query = results.select().filter_by(id=result_id).with_for_update(read=True, key_share=True)
    if not connection.execute(query).first():
        raise LeaseLostError


def try_lock_for_deletion(connection: sa.Connection, result_id: int) -> bool:
    """Take an exclusive lock. Return False if the result is gone, or a worker is inserting rows."""
    query = results.select().filter_by(id=result_id).with_for_update(skip_locked=True)
    return connection.execute(query).first() is not None


def fetch_orphaned_results(database: Database) -> list[ResultRecord]:
    """Return the results that no job refers to and no running attempt is writing."""
    is_referenced = sa.exists().where(jobs.c.result_id == results.c.id)
    is_being_written = sa.exists().where(
        tasks.c.id == results.c.task_id,
        tasks.c.attempt == results.c.attempt,
        tasks.c.worker.is_not(None),
    )
    rows = database.fetch_all(results.select().where(~is_referenced, ~is_being_written))
    return [ResultRecord.from_row(row) for row in rows]


def delete_result(connection: sa.Connection, result: ResultRecord) -> None:
    """Delete a result whose rows are gone, and schedule its files for deletion."""
    connection.execute(results.delete().filter_by(id=result.id))
    pending_deletions.schedule_deletion(connection, get_result_prefix(result.job_id, result.id))


def schedule_deletion_if_collected(database: Database, result_id: int, prefix: str) -> None:
    query = results.select().filter_by(id=result_id)
    pending_deletions.schedule_deletion_unless_found(database, query, prefix)
