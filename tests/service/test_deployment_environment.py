"""Clock steps, and broker and database configurations found in production."""

import ssl
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

import psutil
import pytest
import sqlalchemy as sa

from app.db.database import UNAVAILABLE_ERRORS, Database
from app.problems import StartupError
from app.queue.broker_config import build_broker_config
from app.settings import Settings
from tests.conftest import ROOT
from tests.service.conftest import (
    ENDLESS_JOB,
    EXAMPLE_PATH,
    MODES,
    assert_problem,
    create_certificate,
    find_executable,
    start_long_job,
)
from tests.service.test_backups import run_failing_command
from tests.service.test_faults import list_pool_processes
from tests.stack import FakeClock, find_free_port, get_json_or_fail, is_listening, wait_until


def assert_jobs_succeed(stack):
    """Run enough jobs to pass the driver's threshold for preparing a statement."""
    for _ in range(7):
        job = stack.mine(stack.upload(EXAMPLE_PATH), min_count=5, min_confidence=0.5, parts=2)
        assert stack.get_all_pages(f"/v1/jobs/{job['id']}/rules", contains="tea")
    stack.delete_all_datasets()


@pytest.mark.parametrize("mode", MODES)
def test_clock_steps_do_not_fail_or_stall_jobs(new_stack, tmp_path, mode):
    find_executable("faketime")
    stack = new_stack(mode, lease_seconds=3)
    clock = FakeClock(tmp_path / "clock")
    stack.environment |= clock.environment
    endless_job = start_long_job(stack.start())
    queued_job = stack.submit(endless_job["dataset_id"], **ENDLESS_JOB)
    for offset_seconds in (60, 120, 180, 240, -3600):
        clock.set(offset_seconds)
        expected_offset = timedelta(seconds=offset_seconds)
        heartbeat_count = stack.execute_sql("SELECT max(beats) FROM tasks")[0][0]

        def has_clock_stepped(expected_offset=expected_offset):
            server_time = parsedate_to_datetime(stack.client.get("/healthz").headers["date"])
            return abs(server_time - datetime.now(UTC) - expected_offset) < timedelta(seconds=10)

        wait_until(has_clock_stepped)
        wait_until(
            lambda heartbeat_count=heartbeat_count: stack.count_rows(
                "tasks WHERE beats > :beats + 3", beats=heartbeat_count
            )
        )
    assert stack.get_job(endless_job["id"])["attempt"] == 1
    stack.client.post(f"/v1/jobs/{endless_job['id']}/cancel")
    wait_until(lambda: stack.get_job(queued_job["id"])["status"] == "running", 20)
    stack.wait_until_ready()
    stack.delete_all_datasets()
    wait_until(lambda: not stack.list_remaining_data())


@pytest.mark.parametrize(
    ("url", "fragment"),
    [
        ("sentinel://a:26379;sentinel://b:26379", "URL"),
        ("sentinel://a:26379/0", "Sentinel"),
        ("amqp://a", "redis://"),
        ("redis://a/0?socket_timeout=5", "socket_timeout"),
        ("redis://a/0?ssl_ca_certs=x", "rediss"),
        ("redis://a/zero", "number"),
        ("redis://:se/cret@a/0", "Percent-encode"),
        ("rediss://a/0?ssl_ca_certs=/nowhere", "does not exist"),
        ("rediss://a/0?ssl_cert_reqs=optional", "required or none"),
    ],
)
def test_unsupported_broker_url_is_rejected(url, fragment):
    with pytest.raises(StartupError, match=fragment) as error:
        build_broker_config(url)
    assert "cret" not in str(error.value)


def test_valkey_url_works_and_celery_variables_are_ignored(new_stack):
    stack = new_stack("production")
    stack.configure(broker_url="sentinel://127.0.0.1:1/0")
    assert all(
        "Sentinel" in run_failing_command(stack, *command)
        for command in (["serve", "--port", "0"], ["worker"])
    )
    stack.configure(broker_url=f"valkey://127.0.0.1:{stack.redis_port}?db=3")
    unused_url = f"redis://127.0.0.1:{find_free_port()}/0"
    stack.environment |= dict.fromkeys(["CELERY_BROKER_URL", "CELERY_RESULT_BACKEND"], unused_url)
    assert_jobs_succeed(stack.start())


def test_tls_broker_certificate_is_verified(new_stack, tmp_path):
    stack = new_stack("production")
    port = find_free_port()
    (certificate_path, key_path) = create_certificate(tmp_path)
    options = f"--port 0 --tls-port {port} --bind 127.0.0.1 --tls-auth-clients no"
    files = [
        "--tls-cert-file",
        str(certificate_path),
        "--tls-key-file",
        str(key_path),
        "--save",
        "",
    ]
    stack.spawn("tls", "redis-server", *options.split(), *files)
    wait_until(lambda: is_listening(port))
    for url in (
        f"rediss://127.0.0.1:{port}",
        f"rediss://localhost:{port}?ssl_ca_certs={certificate_path}",
    ):
        stack.configure(broker_url=url)
        stack.start_server()
        assert "broker" in assert_problem(stack.client.get("/readyz"), 503, "not_ready")["down"]
        stack.server.kill()
    assert "self-signed" in stack.read_logs() and "mismatch" in stack.read_logs()
    stack.configure(broker_url=f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={certificate_path}")
    assert_jobs_succeed(stack.start())
    unverified_options = build_broker_config("rediss://a?ssl_cert_reqs=CERT_NONE")["broker_use_ssl"]
    assert unverified_options == {"ssl_cert_reqs": ssl.CERT_NONE, "ssl_check_hostname": False}


def test_dedicated_schema_works_behind_pgbouncer_beside_another_application(new_stack):
    stack = new_stack("production", empty_database=True)
    stack.execute_sql("CREATE TABLE alembic_version AS SELECT '0001' AS version_num")
    stack.execute_sql("CREATE TABLE items AS SELECT 1 AS theirs")
    assert "BASKETRIE_DATABASE_SCHEMA" in run_failing_command(stack, "migrate")

    pgbouncer_url = stack.start_pgbouncer(find_executable("pgbouncer"))
    stack.configure(database_url=pgbouncer_url, database_schema="baskets")
    stack.run_command("migrate")
    stack.use_key(stack.create_key("first"))
    job = stack.start().mine(stack.upload(EXAMPLE_PATH))
    assert stack.count_rows("baskets.itemsets") == job["itemset_count"]
    assert_jobs_succeed(stack)
    stack.run_command("backup", "backup")
    assert sorted(sa.inspect(stack.engine).get_table_names()) == ["alembic_version", "items"]
    assert stack.execute_sql("SELECT * FROM alembic_version, items") == [("0001", 1)]
    assert "warning" not in stack.read_logs()


def test_frozen_postgresql_hangs_no_request_and_limits_still_apply(new_stack, postgres):
    stack = new_stack("production", database_timeout_seconds=2, job_timeout_seconds=3).start()
    job = start_long_job(stack)
    server = psutil.Process(
        int((postgres.directory / "data/postmaster.pid").read_text().split()[0])
    )
    server.suspend()
    suspended_processes = [server, *server.children()]
    try:
        for process in suspended_processes:
            process.suspend()
        assert_problem(stack.client.get("/v1/jobs", timeout=20), 503, "database_unavailable")
        assert "database" in stack.client.get("/readyz", timeout=20).json()["down"]
        wait_until(
            lambda: all(process.cpu_percent(0.2) < 30 for process in list_pool_processes(stack)), 20
        )
    finally:
        for process in suspended_processes:
            process.resume()
    stack.wait_until_ready()
    assert stack.wait_for_job(job["id"])["error"]["code"] == "timed_out"


def test_hanging_statement_times_out(postgres):
    database = Database(
        Settings(database_url=postgres.create_database(), database_timeout_seconds=0.3)
    )
    with pytest.raises(UNAVAILABLE_ERRORS):
        database.fetch_all(sa.text("SELECT pg_sleep(30)"))
    assert database.fetch_all(sa.select(1)) == [(1,)]
    database.engine.dispose()


def test_sqlite_syntax_error_is_not_an_outage(tmp_path):
    database = Database(Settings(data_dir=tmp_path))
    with pytest.raises(sa.exc.ProgrammingError):
        database.fetch_all(sa.text("NONSENSE"))
    database.engine.dispose()


def test_no_statement_needs_returning_which_sqlite_3_34_lacks():
    sources = (path for package in ("app", "worker") for path in (ROOT / package).rglob("*.py"))
    assert not [path for path in sources if ".returning(" in path.read_text()]


def test_quoted_prefer_wait_is_honored(embedded):
    body = {"dataset_id": embedded.upload(EXAMPLE_PATH), "min_count": 2, "parts": 9}
    response = embedded.client.post("/v1/jobs", json=body, headers={"Prefer": 'wait="20"'})
    assert get_json_or_fail(response)["status"] == "succeeded"


def test_event_source_stops_after_the_last_event(embedded, page):
    job = embedded.mine(embedded.upload(EXAMPLE_PATH))
    page.goto(embedded.url)
    script = """url => new Promise((resolve) => {
        const source = new EventSource(url), seen = [];
        source.onmessage = ({ data }) => seen.push(JSON.parse(data).status) > 1 && resolve(seen);
        source.onerror = () => source.readyState === source.CLOSED && resolve(seen);
    })"""
    assert page.evaluate(script, f"/v1/jobs/{job['id']}/events") == ["succeeded"]
