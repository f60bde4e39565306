"""PostgreSQL whose defaults were chosen for another application, directly and through PgBouncer."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import UtcDateTime, job_totals
from app.settings import Settings
from tests.service.conftest import EXAMPLE_PATH, find_executable
from tests.stack import get_json_or_fail, wait_until

FORMAT_DEFAULTS = {
    "DateStyle": "SQL, DMY",
    "TimeZone": "Asia/Kathmandu",
    "IntervalStyle": "sql_standard",
    "extra_float_digits": "-3",
    "client_encoding": "LATIN1",
    "standard_conforming_strings": "off",
    "bytea_output": "escape",
}
TIMEOUT_SECONDS = 0.5
STATE_LOCK_QUERY = f"SELECT pg_advisory_xact_lock({0x6261_736B})"


def set_defaults(stack, **defaults):
    name = stack.database_url.rpartition("/")[2]
    for setting, value in defaults.items():
        stack.execute_sql(f"ALTER DATABASE {name} SET {setting} = '{value}'")


def set_short_timeouts(stack):
    # The pattern also matches transaction_timeout, which is new in PostgreSQL 17.
    pattern = "^(statement|lock|transaction|idle_in_transaction_session)_timeout$"
    rows = stack.execute_sql("SELECT name FROM pg_settings WHERE name ~ :pattern", pattern=pattern)
    set_defaults(stack, **{row.name: f"{TIMEOUT_SECONDS}s" for row in rows})


@contextlib.contextmanager
def open_database(url, **settings):
    database = Database(Settings(database_url=url, **settings))
    try:
        yield database
    finally:
        database.engine.dispose()


def run_blocked(stack, lock_query, function):
    """Set short timeouts, and call `function` while a lock blocks it for twice that long."""
    blocked_query = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    with ThreadPoolExecutor(1) as executor:
        with psycopg.connect(stack.database_url) as connection:  # opened before the timeouts apply
            set_short_timeouts(stack)
            connection.execute(lock_query)
            future = executor.submit(function)
            wait_until(lambda: future.done() or connection.execute(blocked_query).fetchone()[0])
            assert not future.done(), future.result()
            time.sleep(2 * TIMEOUT_SECONDS)
        return future.result()


@pytest.mark.parametrize("isolation", ["repeatable read", "serializable"])
def test_state_changes_do_not_conflict_under_stricter_default_isolation(new_stack, isolation):
    stack = new_stack("production")
    stack.execute_sql("CREATE TABLE counter AS SELECT 0 AS value")
    set_defaults(stack, default_transaction_isolation=isolation)

    def increment(_):
        with database.begin_locked_transaction() as connection:
            value = connection.scalar(sa.text("SELECT value FROM counter"))
            connection.execute(sa.text(f"UPDATE counter SET value = {value + 1}"))

    with open_database(stack.database_url) as database, ThreadPoolExecutor(8) as executor:
        list(executor.map(increment, range(80)))
    assert stack.execute_sql("SELECT value FROM counter") == [(80,)]


@pytest.mark.parametrize("use_pgbouncer", [False, True])
def test_timestamps_floats_and_text_round_trip_under_other_formats(new_stack, use_pgbouncer):
    stack = new_stack("production")
    set_defaults(stack, **FORMAT_DEFAULTS)
    url = (
        stack.start_pgbouncer(find_executable("pgbouncer")) if use_pgbouncer else stack.database_url
    )
    expected = (datetime(2026, 2, 12, 3, 4, 5, 6, UTC), 0.1 + 0.2, "茶\\n'")
    query = sa.select(*map(sa.literal, expected, (UtcDateTime, sa.Double, sa.Text), strict=True))
    with open_database(url) as database:
        for _ in range(3):
            assert database.fetch_all(query) == [expected]
            with database.begin_locked_transaction() as connection:
                assert connection.execute(query).all() == [expected]
    with psycopg.connect(url) as other_client:
        for name in ("DateStyle", "extra_float_digits"):
            assert other_client.execute(f"SHOW {name}").fetchone() == (FORMAT_DEFAULTS[name],)


def test_service_and_backup_are_exact_under_other_defaults_behind_pgbouncer(new_stack, tmp_path):
    stack = new_stack("production", empty_database=True)
    set_defaults(stack, default_transaction_isolation="serializable", **FORMAT_DEFAULTS)
    stack.configure(database_url=stack.start_pgbouncer(find_executable("pgbouncer")))
    stack.run_command("migrate")
    stack.use_key(stack.create_key("first"))
    dataset_id = stack.start().upload(EXAMPLE_PATH.read_bytes().replace(b"honey", "茶\\n".encode()))
    with ThreadPoolExecutor(6) as executor:
        futures = [
            executor.submit(stack.mine, dataset_id, min_count=5, min_confidence=0.5, parts=2)
            for _ in range(6)
        ]
    jobs = [future.result() for future in futures]
    assert {(job["status"], job["attempt"]) for job in jobs} == {("succeeded", 1)}
    age = datetime.now(UTC) - datetime.fromisoformat(jobs[0]["created_at"])
    assert timedelta(0) < age < timedelta(minutes=5)
    path = f"/v1/jobs/{jobs[0]['id']}/rules"
    rules = stack.get_all_pages(path)  # from SQL; a filter reads the columnar copy
    filtered_rules = stack.get_all_pages(path, contains="茶\\n")
    assert filtered_rules and all(rule in rules for rule in filtered_rules)
    stack.run_command("backup", str(tmp_path / "backup"))
    assert "warning" not in stack.read_logs()
    stack.close()

    restored = new_stack("production", empty_database=True)
    restored.use_key(stack.key)
    restored.run_command("restore", str(tmp_path / "backup"))
    restored.start_server()
    assert get_json_or_fail(restored.client.get(f"/v1/jobs/{jobs[0]['id']}")) == jobs[0]
    assert restored.get_all_pages(path) == rules


def test_default_timeouts_do_not_cancel_backup_or_restore(new_stack, tmp_path):
    source = new_stack("production")
    backup = str(tmp_path / "backup")
    result = run_blocked(
        source, "LOCK TABLE rule_rows", lambda: source.run_command("backup", backup, check=False)
    )
    assert (result.returncode, result.stderr) == (0, "")
    target = new_stack("production", empty_database=True)
    result = run_blocked(
        target, STATE_LOCK_QUERY, lambda: target.run_command("restore", backup, check=False)
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert target.count_rows("api_keys") == 1


def test_default_timeouts_do_not_cancel_migrate(new_stack):
    stack = new_stack("production", empty_database=True)
    result = run_blocked(stack, STATE_LOCK_QUERY, lambda: stack.run_command("migrate", check=False))
    assert (result.returncode, result.stderr) == (0, "")
    assert stack.count_rows("alembic_version") == 1


def test_default_timeouts_do_not_cancel_a_state_change(new_stack):
    stack = new_stack("production")

    def delete_totals():
        with (
            open_database(stack.database_url) as database,
            database.begin_locked_transaction() as connection,
        ):
            time.sleep(2 * TIMEOUT_SECONDS)
            return connection.execute(job_totals.delete()).rowcount

    assert run_blocked(stack, STATE_LOCK_QUERY, delete_totals) == 0


@pytest.mark.parametrize(("default", "expected"), [("off", "local"), ("remote_apply",) * 2])
def test_durable_change_is_flushed_regardless_of_the_default(new_stack, default, expected):
    stack = new_stack("production")
    set_defaults(stack, synchronous_commit=default)
    with (
        open_database(stack.database_url) as database,
        database.begin_locked_transaction() as connection,
    ):
        assert connection.scalar(sa.text("SHOW synchronous_commit")) == expected


@pytest.mark.parametrize(
    ("query", "variable", "expected"),
    [("", None, "3"), ("", "20", "20"), ("?connect_timeout=30", "20", "30")],
)
def test_connect_timeout_is_only_a_default(postgres, monkeypatch, query, variable, expected):
    monkeypatch.delenv("PGCONNECT_TIMEOUT", raising=False)
    if variable:
        monkeypatch.setenv("PGCONNECT_TIMEOUT", variable)
    with (
        open_database(postgres.create_database() + query) as database,
        database.begin_transaction() as connection,
    ):
        options = connection.connection.driver_connection.pgconn.info
        assert {option.keyword: option.val for option in options}[b"connect_timeout"] == (
            expected.encode()
        )
