"""Long or large work of one owner does not block that of another."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from tests.service.conftest import (
    ENDLESS_JOB,
    EXAMPLE_PATH,
    MODES,
    assert_problem,
    make_dense_file,
    start_long_job,
)
from tests.service.test_faults import list_pool_processes
from tests.service.write_gate import permit_one_batch
from tests.stack import get_json_or_fail, wait_until

BASKET_OPTIONS = {"layout": "baskets", "header": False, "confirmed": True}


def test_truncated_threshold_sweep_is_marked_and_expires(stack):
    url = f"/v1/datasets/{stack.upload(make_dense_file(2000, 120, 0.99))}/thresholds"
    truncated_sweep = get_json_or_fail(stack.client.get(url))
    assert (truncated_sweep["data"], truncated_sweep["is_complete"], stack.count_rows("tasks")) == (
        [],
        False,
        0,
    )
    complete_sweep = get_json_or_fail(
        stack.client.get(f"/v1/datasets/{stack.upload(b'a b')}/thresholds")
    )
    assert complete_sweep["is_complete"]
    assert (
        stack.count_rows("questions WHERE expires_at IS NULL") == 1 < stack.count_rows("questions")
    )


def test_worker_request_has_its_own_timeout(new_stack):
    stack = new_stack("embedded", question_timeout_seconds=0.5).start()
    url = f"/v1/datasets/{stack.upload(make_dense_file(2000, 120, 0.99))}/thresholds"
    with ThreadPoolExecutor(3) as pool:
        for response in pool.map(stack.client.get, [url] * 3):
            assert "QUESTION_TIMEOUT" in assert_problem(response, 422, "timed_out")["detail"]
    assert stack.mine(stack.upload(EXAMPLE_PATH))["status"] == "succeeded"


@pytest.mark.needs_processes
def test_items_are_inserted_and_deleted_in_batches_and_survive_a_crash(stack):
    item_count = 30_000
    content = "".join(
        f"{item},{item + 1},{item + 2}\n" for item in range(0, item_count, 3)
    ).encode()
    with permit_one_batch(stack):
        dataset = get_json_or_fail(
            stack.client.post("/v1/datasets?wait=0", files={"file": content}, data=BASKET_OPTIONS)
        )["id"]
        # Rows visible before the dataset is ready were committed outside the state transaction.
        assert wait_until(lambda: stack.count_rows("items")) < item_count
        for process in list_pool_processes(stack):
            process.kill()
    ready = get_json_or_fail(stack.client.get(f"/v1/datasets/{dataset}?wait=60"))
    assert (ready["item_count"], stack.count_rows("items")) == (item_count, item_count)
    with permit_one_batch(stack):
        stack.client.delete(f"/v1/datasets/{dataset}").raise_for_status()
        wait_until(lambda: 0 < stack.count_rows("items") < item_count)


@pytest.mark.needs_processes
def test_small_job_overtakes_long_jobs_in_embedded_mode(embedded):
    first = start_long_job(embedded)
    second = start_long_job(embedded, first["dataset_id"])  # in the overflow slot
    small = embedded.mine(embedded.upload(EXAMPLE_PATH), parts=2)
    wait_until(lambda: embedded.count_rows("tasks WHERE trials = 2"))
    assert small["status"] == "succeeded"
    assert [embedded.get_job(job["id"])["status"] for job in (first, second)] == [
        "running",
        "queued",
    ]
    assert embedded.execute_sql("SELECT sum(failures) FROM tasks") == [(0,)]
    embedded.client.post(f"/v1/jobs/{first['id']}/cancel")
    wait_until(lambda: embedded.get_job(second["id"])["status"] == "running")


def test_larger_pool_replaces_each_killed_idle_process(new_stack):
    stack = new_stack("embedded", worker_concurrency=2).start()
    dataset = stack.upload(make_dense_file())
    for process in list_pool_processes(stack):
        process.kill()
        assert stack.mine(stack.upload(EXAMPLE_PATH))["status"] == "succeeded"
    for _ in range(2):
        stack.submit(dataset, parts=2, **ENDLESS_JOB)
    wait_until(lambda: stack.count_rows("tasks WHERE worker IS NOT NULL AND beats > 15") == 2)


@pytest.mark.parametrize("mode", MODES)
def test_storage_quota_applies_per_owner(new_stack, mode):
    stack = new_stack(mode, max_owner_bytes=3_000_000).start()
    file = {"file": b"a b c d e f g h i j k l m n o p\n" * 25_000}
    headers = {"Idempotency-Key": "1"}
    dataset = get_json_or_fail(stack.client.post("/v1/datasets", files=file, headers=headers))["id"]
    assert stack.mine(dataset, min_count=1)["error"]["code"] == "quota_exceeded"
    assert stack.mine(dataset, min_count=1, max_size=2)["status"] == "succeeded"
    for content in (file["file"], file["file"][:320_000], bytes(5_000_000)):
        error = assert_problem(
            stack.client.post("/v1/datasets", files={"file": content}), 507, "quota_exceeded"
        )
    assert 2_500_000 < error["used_bytes"] < error["max_owner_bytes"] == 3_000_000
    response_body = get_json_or_fail(stack.client.post("/v1/datasets", files=file, headers=headers))
    assert response_body["id"] == dataset
    with stack.create_client(stack.create_key("other")) as other_client:
        other_dataset_id = get_json_or_fail(other_client.post("/v1/datasets", files=file))["id"]
        other_client.delete(f"/v1/datasets/{other_dataset_id}").raise_for_status()
    stack.delete_all_datasets()
    wait_until(lambda: not stack.list_remaining_data())
    assert stack.upload(file["file"])


def test_stalled_or_slow_request_body_times_out(new_stack):
    stack = new_stack("embedded", upload_stall_seconds=1).start()
    form = b'--b\r\nContent-Disposition: form-data; name="file"; filename="f"\r\n\r\na b\n'
    for path, content_type, body_prefix, trickle_bytes in (
        ("datasets", "multipart/form-data; boundary=b", form, b""),
        ("mine", "multipart/form-data; boundary=b", form, b"a"),
        ("jobs", "application/json", b"{", b""),
    ):
        request_head = (
            f"POST /v1/{path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {content_type}\r\n"
        )
        with socket.create_connection(("127.0.0.1", stack.port), timeout=20) as connection:
            connection.sendall(
                f"{request_head}Content-Length: 99999\r\n\r\n".encode() + body_prefix
            )
            for _ in range(4):
                time.sleep(0.2)
                connection.sendall(trickle_bytes)
            with connection.makefile("rb") as response:
                assert b"408 Request Timeout" in response.readline()
                assert b'"request_timeout"' in response.read()
    assert not stack.list_remaining_data()


def test_sqlite_file_shrinks_even_if_created_without_auto_vacuum(new_stack):
    stack = new_stack("embedded")
    stack.run_command("migrate")
    with stack.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        for statement in ("PRAGMA auto_vacuum=NONE", "VACUUM"):
            connection.execute(sa.text(statement))

    def get_database_size():
        return sum(path.stat().st_size for path in (stack.directory / "data").glob("basketrie.db*"))

    stack.start().mine(stack.upload(" ".join(map(str, range(20))).encode()), min_count=1)
    assert get_database_size() > 30_000_000
    stack.delete_all_datasets()
    wait_until(lambda: get_database_size() < 5_000_000)
