"""An accepted job reaches exactly one final state, and shows only one attempt's complete result."""

import gzip
import os
import resource
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import redis

from app.db.database import Database
from app.queue.publisher import MINING_QUEUE, QueuePublisher
from app.repositories import jobs as job_state
from app.schemas.jobs import JobParameters
from app.settings import Settings
from tests.service.conftest import (
    ENDLESS_JOB,
    EXAMPLE_PATH,
    MODES,
    assert_problem,
    make_single_basket_file,
    make_slow_count_job,
    start_long_job,
)
from tests.service.test_datasets import get_dataset
from tests.service.write_gate import GATED_ITEMSET_COUNT, enable_write_gate, pause_job_while_storing
from tests.stack import get_json_or_fail, wait_until


def list_pool_processes(stack):
    parent = stack.workers[-1] if stack.postgres else stack.server
    return [
        child for child in parent.list_descendants() if "spawn_main" in " ".join(child.cmdline())
    ]


def find_mining_process(stack):
    """Return the pool process that is using the CPU."""
    return wait_until(
        lambda: next(
            (process for process in list_pool_processes(stack) if process.cpu_percent(0.1) > 30),
            None,
        )
    )


def has_exited(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def assert_complete_result(stack, job, attempt):
    job = stack.wait_for_job(job["id"])
    assert (job["status"], job["attempt"]) == ("succeeded", attempt)
    assert job["itemset_count"] == GATED_ITEMSET_COUNT
    assert stack.count_rows("itemsets WHERE job_id = :id", id=job["id"]) == GATED_ITEMSET_COUNT
    wait_until(lambda: stack.count_rows("results") == 1)
    assert stack.count_rows("itemset_rows") == GATED_ITEMSET_COUNT


def count_task_errors(stack):
    logs = stack.read_logs()
    return logs.count("task raised an exception") + logs.count("database is unavailable")


def build_settings(stack):
    broker = stack.environment.get("BASKETRIE_BROKER_URL")
    return Settings(
        data_dir=stack.directory / "data", database_url=stack.database_url, broker_url=broker
    )


def test_duplicate_messages_run_a_job_once(production):
    job = production.submit(production.upload(EXAMPLE_PATH), min_count=2)
    assert QueuePublisher(build_settings(production)).wake_workers(MINING_QUEUE, 20)
    with redis.Redis(port=production.redis_port, host="127.0.0.1") as broker:
        wait_until(lambda: not broker.llen(MINING_QUEUE))
    job = production.wait_for_job(job["id"])
    assert job["status"] == "succeeded"
    assert job["attempt"] == 1
    assert production.count_rows("itemset_rows") == job["itemset_count"]


def test_job_runs_after_a_crash_between_commit_and_publish(stack):
    dataset = stack.upload(EXAMPLE_PATH)
    database = Database(build_settings(stack))
    with database.begin_locked_transaction() as connection:
        job_id = job_state.create_job(
            connection, "first" if stack.postgres else "local", dataset, JobParameters()
        )
    database.engine.dispose()
    assert stack.wait_for_job(job_id)["status"] == "succeeded"


@pytest.mark.needs_processes
def test_job_is_retried_after_its_process_is_killed_while_storing(stack):
    with pause_job_while_storing(stack) as job:
        for process in list_pool_processes(stack):  # The paused one looks idle.
            process.kill()
        assert stack.count_rows("itemsets") == 0 < stack.count_rows("itemset_rows")
        assert_problem(stack.client.get(f"/v1/jobs/{job['id']}/itemsets"), 409, "job_not_succeeded")
    assert_complete_result(stack, job, attempt=2)


@pytest.mark.needs_processes
def test_killed_idle_processes_are_replaced(stack):
    stack.mine(stack.upload(EXAMPLE_PATH))
    for process in list_pool_processes(stack):
        process.kill()
    assert stack.mine(stack.upload(EXAMPLE_PATH))["status"] == "succeeded"


@pytest.mark.needs_processes
def test_job_that_always_crashes_fails_after_three_attempts(stack):
    job = start_long_job(stack)
    for attempt in (1, 2, 3):
        wait_until(lambda attempt=attempt: stack.get_job(job["id"])["attempt"] == attempt)
        find_mining_process(stack).kill()
    job = stack.wait_for_job(job["id"])
    assert (job["status"], job["attempt"], job["error"]["code"]) == ("failed", 3, "worker_lost")
    assert stack.mine(stack.upload(EXAMPLE_PATH))["status"] == "succeeded"


def test_job_is_retried_after_its_worker_is_killed(production):
    with pause_job_while_storing(production) as job:
        production.workers[-1].kill()
    production.start_worker()
    assert_complete_result(production, job, attempt=2)


def test_paused_worker_changes_nothing_after_losing_its_lease(production):
    paused_worker = production.workers[-1]
    with pause_job_while_storing(production) as job:
        paused_worker.signal_group(signal.SIGSTOP)
    production.start_worker()
    wait_until(lambda: production.get_job(job["id"])["status"] == "succeeded", 120)
    finished_job = production.get_job(job["id"])
    paused_worker.signal_group(signal.SIGCONT)
    assert_complete_result(production, job, attempt=2)
    paused_worker.popen.terminate()
    paused_worker.popen.wait(60)
    assert production.get_job(job["id"]) == finished_job


def test_sigterm_requeues_the_job_without_counting_a_failure(production):
    job = start_long_job(production)
    production.workers[-1].popen.terminate()
    assert production.workers[-1].popen.wait(60) == 0
    assert production.get_job(job["id"])["status"] == "queued"
    assert production.execute_sql("SELECT failures FROM tasks") == [(0,)]
    wait_until(lambda: production.client.get("/readyz").json().get("down") == ["workers"])
    assert production.run_command("worker", "--check", check=False).returncode == 1
    # Celery's own command works too.
    celery = production.spawn(
        "worker", sys.executable, "-m", "celery", "-A", "basketrie.worker", "worker"
    )
    wait_until(lambda: production.get_job(job["id"])["attempt"] == 2)
    celery.popen.terminate()
    celery.popen.wait(60)
    assert production.execute_sql("SELECT failures, worker FROM tasks") == [(0, None)]
    production.start_worker()
    production.wait_until_ready()
    production.run_command("worker", "--check")


def test_lost_worker_repeats_only_one_part_of_a_split_job(production):
    content, parameters, counts = make_slow_count_job()
    job = production.submit(production.upload(content), parts=6, **parameters)
    wait_until(lambda: production.execute_sql("SELECT parts_left FROM jobs") == [(4,)])
    find_mining_process(production).kill()
    job = production.wait_for_job(job["id"])
    assert (job["status"], job["attempt"]) == ("succeeded", 2)
    start_records = [
        line
        for line in production.read_logs().splitlines()
        if job["id"] in line and '"kind": "mine"' in line
    ]
    assert len(start_records) == 7
    assert job["counts_by_size"] == counts


def test_queued_job_survives_loss_of_redis_data(production):
    blocking_job = start_long_job(production)
    job = production.submit(production.upload(EXAMPLE_PATH))
    production.redis.kill()
    production.start_redis()
    production.client.post(f"/v1/jobs/{blocking_job['id']}/cancel")
    assert production.wait_for_job(job["id"])["status"] == "succeeded"
    assert production.mine(production.upload(EXAMPLE_PATH))["status"] == "succeeded"


def test_frozen_redis_does_not_block_submissions(production):
    dataset = production.upload(EXAMPLE_PATH)
    production.redis.signal_group(signal.SIGSTOP)
    try:
        jobs = [
            production.client.post("/v1/jobs", json={"dataset_id": dataset}, timeout=2).json(),
            production.client.post("/v1/mine", files={"file": b"a\na\n"}, timeout=2).json(),
        ]
        problem = assert_problem(production.client.get("/readyz"), 503, "not_ready")
        assert problem["down"] == ["broker"]
    finally:
        production.redis.signal_group(signal.SIGCONT)
    assert [production.wait_for_job(job["id"])["status"] for job in jobs] == ["succeeded"] * 2


def test_job_is_retried_after_a_postgresql_restart(production):
    with pause_job_while_storing(production) as job:
        error_count = count_task_errors(production)
        production.postgres.stop()
    try:
        wait_until(lambda: count_task_errors(production) > error_count)
        problem = assert_problem(production.client.get("/readyz"), 503, "not_ready")
        assert problem["down"] == ["database"]
        assert_problem(production.client.get("/v1/jobs"), 503, "database_unavailable")
        assert production.client.get("/healthz").is_success
    finally:
        production.postgres.start()
    assert_complete_result(production, job, attempt=2)


@pytest.mark.parametrize("action", ["cancel", "delete"])
def test_cancel_or_delete_racing_completion_leaves_a_consistent_state(stack, action):
    dataset = stack.upload(EXAMPLE_PATH)
    itemset_count = stack.mine(dataset, min_count=2)["itemset_count"]

    def end_job(job):
        url = f"/v1/jobs/{job['id']}"
        if action == "cancel":
            return get_json_or_fail(stack.client.post(f"{url}/cancel"))
        assert stack.client.delete(url).status_code == 204
        return job

    def submit_and_end_job(wait_seconds):
        return end_job(stack.submit(dataset, wait_seconds, min_count=2))

    # The first job always loses the race and the last always wins it. The others vary.
    with pause_job_while_storing(stack) as paused_job:
        jobs = [end_job(paused_job)]
    with ThreadPoolExecutor(2) as pool:
        jobs += pool.map(submit_and_end_job, [step / 250 for step in range(40)])
    jobs.append(submit_and_end_job(60))

    if action == "cancel":
        statuses = [job["status"] for job in jobs]
        assert (statuses[0], statuses[-1]) == ("canceled", "succeeded")
        assert set(statuses) == {"canceled", "succeeded"}
        result_count = 1 + statuses.count("succeeded")
    else:
        result_count = 1
    wait_until(lambda: stack.count_rows("tasks") == 0)
    wait_until(lambda: stack.count_rows("results") == result_count)
    assert stack.count_rows("itemset_rows") == itemset_count * result_count
    for job in jobs:
        row_count = stack.count_rows("itemsets WHERE job_id = :id", id=job["id"])
        if action == "cancel":
            assert stack.get_job(job["id"]) == job
            assert row_count == (itemset_count if job["status"] == "succeeded" else 0)
        else:
            assert_problem(stack.client.get(f"/v1/jobs/{job['id']}"), 404, "job_not_found")
            assert row_count == 0


def test_deleting_a_dataset_during_a_job_leaves_no_data(stack):
    with pause_job_while_storing(stack) as job:
        response = stack.client.delete(f"/v1/datasets/{job['dataset_id']}?cascade=true")
    assert response.status_code == 204
    assert_problem(stack.client.get(f"/v1/jobs/{job['id']}"), 404, "job_not_found")
    wait_until(lambda: not stack.list_remaining_data())
    assert stack.mine(stack.upload(EXAMPLE_PATH))["status"] == "succeeded"


@pytest.mark.needs_processes
def test_failing_store_fails_jobs_until_it_recovers(stack):
    dataset = stack.upload(EXAMPLE_PATH)
    broken_directories = [
        stack.directory / "data" / "files" / name for name in ("staging", "results")
    ]
    for directory in broken_directories:
        shutil.rmtree(directory, ignore_errors=True)
        directory.touch()  # Nothing can be written below a file, even by root.
    try:
        job = stack.mine(dataset)
        assert job["status"] == "failed"
        assert job["attempt"] == 3
        assert job["error"]["code"] == "storage_failed"
        assert_problem(
            stack.client.post("/v1/datasets", files={"file": b"a\n"}), 503, "storage_unavailable"
        )
        assert assert_problem(stack.client.get("/readyz"), 503, "not_ready")["down"] == ["storage"]
    finally:
        for directory in broken_directories:
            directory.unlink()
            directory.mkdir()
    assert stack.mine(dataset)["status"] == "succeeded"


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs Linux's prlimit")
def test_full_disk_fails_writes_until_space_is_freed(new_stack):
    """No file of any of the server's processes can grow past 8 MB, the database included."""
    stack = new_stack("embedded", lease_seconds=5).start()
    retained_job = stack.mine(stack.upload(EXAMPLE_PATH))

    large_dataset_id = stack.upload(make_single_basket_file(19))

    def limit_file_size(size):
        for process in (psutil.Process(stack.server.popen.pid), *stack.server.list_descendants()):
            process.rlimit(psutil.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit_file_size(8_000_000)
    too_large = {"file": b"a b\n" * 2_020_000}
    assert_problem(stack.client.post("/v1/datasets", files=too_large), 507, "storage_full")

    # This upload fits and its dataset file does not. The database has room to record the failure.
    compressed = {"file": gzip.compress(b"a b c d e f g h\n" * 2**20)}
    dataset = get_json_or_fail(stack.client.post("/v1/datasets?wait=0", files=compressed))
    error = wait_until(lambda: get_dataset(stack, dataset["id"])["error"])
    assert error["code"] == "storage_failed"
    assert "full" in error["detail"]

    # This job fills the database. Space is freed after its first attempt, so its retry succeeds.
    error_count = count_task_errors(stack)
    job = stack.submit(large_dataset_id, min_count=1)
    wait_until(lambda: count_task_errors(stack) > error_count)
    assert stack.count_rows("itemsets") == retained_job["itemset_count"]
    assert (
        len(stack.get_all_pages(f"/v1/jobs/{retained_job['id']}/itemsets"))
        == retained_job["itemset_count"]
    )
    limit_file_size(resource.RLIM_INFINITY)
    job = stack.wait_for_job(job["id"])
    assert (job["status"], job["itemset_count"]) == ("succeeded", 2**19 - 1)
    assert job["attempt"] > 1
    assert stack.count_rows("itemsets") == retained_job["itemset_count"] + job["itemset_count"]


def test_embedded_server_resumes_its_job_after_sigkill(new_stack):
    stack = enable_write_gate(new_stack("embedded", lease_seconds=600)).start()
    with pause_job_while_storing(stack) as job:
        children = stack.server.list_descendants()
        os.kill(stack.server.popen.pid, signal.SIGKILL)
        wait_until(lambda: all(map(has_exited, children)))
    stack.start_server()
    assert_complete_result(stack, job, attempt=2)


@pytest.mark.parametrize("mode", MODES)
def test_sigint_stops_cleanly_and_a_restart_keeps_all_data(new_stack, mode):
    stack = new_stack(mode).start()
    finished_job = stack.mine(stack.upload(EXAMPLE_PATH), min_count=3)
    rows = stack.get_all_pages(f"/v1/jobs/{finished_job['id']}/itemsets", contains="tea")
    endless_job = start_long_job(stack, **ENDLESS_JOB)
    children = stack.server.list_descendants()
    with stack.client.stream("GET", f"/v1/jobs/{endless_job['id']}/events"):
        stack.server.signal_group(signal.SIGINT)
        assert stack.server.popen.wait(8) == 0
    wait_until(lambda: all(map(has_exited, children)))
    assert "Traceback" not in stack.read_logs()
    assert stack.execute_sql("SELECT failures FROM tasks") == [(0,)]
    stack.start_server()
    assert (
        stack.get_all_pages(f"/v1/jobs/{finished_job['id']}/itemsets", contains="tea") == rows != []
    )
    wait_until(lambda: stack.get_job(endless_job["id"])["status"] == "running")
