"""Stores which rows of a job's result are its highlights, so that they are selected only once."""

from collections.abc import Mapping

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import highlight_picks, jobs
from miner.results.highlights import HighlightSelection


def save_selections(
    connection: sa.Connection, job_id: str, selections_by_sort: Mapping[str, HighlightSelection]
) -> None:
    """Store the selection for each sort key, unless the job has been deleted."""
    succeeded_job = sa.select(jobs.c.id).filter_by(id=job_id, status="succeeded")
    if not selections_by_sort or not connection.scalar(succeeded_job):
        return
    for sort, selection in selections_by_sort.items():
        connection.execute(highlight_picks.delete().filter_by(job_id=job_id, sort=sort))
        connection.execute(
            highlight_picks.insert().values(job_id=job_id, sort=sort, picks=selection)
        )


def fetch_selection(database: Database, job_id: str, sort: str) -> HighlightSelection | None:
    row = database.fetch_one(highlight_picks.select().filter_by(job_id=job_id, sort=sort))
    return HighlightSelection(*row.picks) if row else None
