"""Limits, retention, the schema and metrics."""

import gzip
import subprocess
import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.conftest import ROOT
from tests.service.conftest import (
    ENDLESS_JOB,
    EXAMPLE_PATH,
    MODES,
    assert_problem,
    make_single_basket_file,
    start_long_job,
)
from tests.stack import wait_until


@pytest.mark.parametrize("mode", MODES)
def test_limits_fail_only_the_requests_that_exceed_them(new_stack, mode):
    limits = {
        "max_upload_bytes": "1MB",
        "max_unpacked_bytes": "200MB",
        "job_memory_bytes": "150MiB",
    }
    stack = new_stack(mode, job_timeout_seconds=4, max_active_jobs=2, **limits).start()
    assert_problem(
        stack.client.post("/v1/datasets", files={"file": b"a\n" * 500_001}), 413, "upload_too_large"
    )
    gzip_member = gzip.compress(b"a b c d e f g h\n" * 2**20)
    assert_problem(
        stack.client.post("/v1/datasets", files={"file": gzip_member * 13}), 422, "file_too_large"
    )
    error = assert_problem(
        stack.client.post("/v1/datasets?wait=60", files={"file": gzip_member * 8}),
        422,
        "out_of_memory",
    )
    assert "JOB_MEMORY_BYTES" in error["detail"]

    large = stack.upload(make_single_basket_file(23))
    small = stack.upload(EXAMPLE_PATH)
    assert stack.mine(large, min_count=1)["error"]["code"] == "out_of_memory"
    endless_job = start_long_job(stack)
    queued_job = stack.submit(endless_job["dataset_id"], **ENDLESS_JOB)
    response = stack.client.post("/v1/jobs", json={"dataset_id": small})
    assert_problem(response, 429, "too_many_jobs")
    assert int(response.headers["retry-after"]) > 0
    error = stack.wait_for_job(endless_job["id"])["error"]
    assert error["code"] == "timed_out"
    assert "JOB_TIMEOUT_SECONDS" in error["detail"]
    stack.client.post(f"/v1/jobs/{queued_job['id']}/cancel")
    assert stack.mine(small)["status"] == "succeeded"
    assert 'basketrie_job_failures_total{code="timed_out"} 1.0' in stack.client.get("/metrics").text


def test_job_timeout_applies_to_ingestion(new_stack):
    stack = new_stack("embedded", job_timeout_seconds=0.2).start()
    content = gzip.compress(b"a b c d e f g h\n" * 2**20) * 8
    assert_problem(
        stack.client.post("/v1/datasets?wait=60", files={"file": content}), 422, "timed_out"
    )


def test_data_expires_only_with_retention_days(new_stack):
    stack = new_stack("embedded").start()
    old = stack.mine(stack.upload(EXAMPLE_PATH))
    new = stack.mine(stack.upload(EXAMPLE_PATH))
    stack.execute_sql("UPDATE datasets SET created_at = '2001-01-01 00:00:00.000000'")
    stack.execute_sql(
        "UPDATE jobs SET finished_at = '2001-01-01 00:00:00.000000' WHERE id = :id", id=old["id"]
    )
    for settings, expected in (({}, [new, old]), ({"retention_days": 30}, [new])):
        stack.server.kill()
        stack.configure(**settings)
        stack.start()
        wait_until(lambda expected=expected: stack.count_rows("datasets") == len(expected))
        assert [job["id"] for job in stack.get_all_pages("/v1/jobs")] == [
            job["id"] for job in expected
        ]


def test_prometheus_metrics(stack):
    def fetch_samples():
        families = text_string_to_metric_families(stack.client.get("/metrics").text)
        return {
            (sample.name, *sample.labels.values()): sample.value
            for family in families
            for sample in family.samples
        }

    before = fetch_samples()
    blocking_job = start_long_job(stack)
    stack.submit(blocking_job["dataset_id"], **ENDLESS_JOB)
    during = fetch_samples()
    assert (
        during["basketrie_queue_depth", "mining"]
        == during["basketrie_running_tasks", "mining"]
        == 1
    )
    assert during["basketrie_queue_age_seconds", "mining"] > 0
    stack.delete_all_datasets()
    for key in (
        ("basketrie_jobs_finished_total", "canceled"),
        ("basketrie_job_duration_seconds_count",),
    ):
        assert fetch_samples()[key] == before[key] + 2


@pytest.mark.needs_processes
def test_migrations_match_the_table_definitions(stack):
    subprocess.run(
        [sys.executable, "-m", "alembic", "check"], cwd=ROOT, env=stack.environment, check=True
    )


def test_older_or_newer_schema_is_rejected(new_stack):
    stack = new_stack("production")
    for statement, advice in (
        ("UPDATE alembic_version SET version_num = '9999'", "Upgrade Basketrie"),
        ("DELETE FROM alembic_version", "basketrie migrate"),
    ):
        stack.execute_sql(statement)
        for command in (["serve", "--port", "0"], ["worker"]):
            result = stack.run_command(*command, check=False)
            assert result.returncode == 1
            assert advice in result.stderr
            assert result.stderr.count("\n") == 1


@pytest.mark.needs_processes
def test_startup_errors_are_one_line(embedded):
    def run_failing_command(*command, **settings):
        environment = embedded.environment | {
            f"BASKETRIE_{name.upper()}": value for name, value in settings.items()
        }
        result = subprocess.run(
            [embedded.server.popen.args[0], *command],
            env=environment,
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
        return result.stderr

    assert "Another server" in run_failing_command("serve", "--port", "0")
    assert "another --port" in run_failing_command("serve", "--port", str(embedded.port))
    assert "BASKETRIE_MAX_RESULTS" in run_failing_command("serve", max_results="many")
    assert "BASKETRIE_BROKER_URL" in run_failing_command("worker")
