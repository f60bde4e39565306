"""Scheduling of SQLite's single writer."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.db import sqlite, sqlite_writer_lock
from app.db.database import Database
from app.settings import Settings
from tests.stack import wait_until


@pytest.fixture
def database(tmp_path):
    database = Database(Settings(data_dir=tmp_path))
    yield database
    database.engine.dispose()


def test_state_changes_interleave_with_a_bulk_load(database):
    transactions = []

    def run_bulk_load():
        while transactions.count("change") < 10 and len(transactions) < 200:
            with database.begin_low_priority_transaction():
                transactions.append("load")
                time.sleep(0.02)

    with ThreadPoolExecutor(1) as executor:
        load_future = executor.submit(run_bulk_load)
        for _ in range(10):
            wait_until(lambda: transactions[-1:] == ["load"] or load_future.done())
            with database.begin_locked_transaction():
                transactions.append("change")
    load_future.result()
    assert len(transactions) < 200


def test_bulk_load_proceeds_past_a_frozen_writer(database):
    with (
        sqlite_writer_lock.register_pending_writer(database.engine.url.database),
        database.begin_low_priority_transaction() as connection,
    ):
        assert connection.connection.driver_connection.in_transaction


def test_wal_is_truncated_after_its_reader_ends(database, tmp_path):
    sqlite.enable_incremental_vacuum(database.engine)
    for statement in ("CREATE TABLE large AS SELECT zeroblob(5000000)", "DROP TABLE large"):
        with database.begin_locked_transaction() as connection:
            connection.exec_driver_sql(statement)
    vacuum = sqlite.IncrementalVacuum(database.engine)
    wal_path = tmp_path / "basketrie.db-wal"
    with database.engine.connect() as reader:
        reader.exec_driver_sql("BEGIN")
        reader.exec_driver_sql("SELECT * FROM sqlite_master").all()
        wait_until(lambda: not vacuum.run_step())
        assert wal_path.stat().st_size > 1_000_000
    vacuum.run_step()
    assert wal_path.stat().st_size == 0
