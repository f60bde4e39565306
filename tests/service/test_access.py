"""API keys, owner isolation, and the request checks of the keyless local mode."""

import json
import socket

import pytest

from tests.service.conftest import ENDLESS_JOB, EXAMPLE_PATH, assert_problem, start_long_job
from tests.stack import wait_until


def list_operations(stack):
    paths = stack.client.get("/openapi.json").json()["paths"]
    return [
        (method.upper(), path)
        for path, methods in paths.items()
        for method in methods
        if path.startswith("/v1/")
    ]


def test_every_route_requires_a_key_and_isolates_owners(production):
    job = production.mine(production.upload(EXAMPLE_PATH), min_count=5, min_confidence=0.5)
    production.mine(job["dataset_id"], alias="first-shop")
    ids = {"job_id": job["id"], "dataset_id": job["dataset_id"]}
    bodies = {
        "{name}": {"job_id": job["id"]},
        "explain": {"antecedent": ["tea"]},
        "reread": {},
        "recommendations": {"items": ["tea"]},
        "jobs": {"dataset_id": job["dataset_id"]},
    }
    cursor = production.client.get("/v1/jobs?limit=1").json()["next_cursor"]
    secret = production.client.get("/v1/webhook-secret").json()["secret"]
    with (
        production.create_client(production.create_key("second")) as other_client,
        production.create_client(None) as anonymous_client,
    ):
        for method, pattern in list_operations(production):
            path = pattern.format(**ids, name="first-shop")
            has_body = method in ("POST", "PUT")
            body = bodies.get(pattern.rpartition("/")[2]) if has_body else None
            assert_problem(anonymous_client.request(method, path, json=body), 401, "missing_key")
            response = other_client.request(method, path, json=body)
            if "{" in pattern or body:
                assert response.status_code == 404, (method, pattern)
            assert not any(
                private_value in response.text for private_value in (*ids.values(), secret)
            )
        assert_problem(
            other_client.get("/v1/jobs", params={"cursor": cursor}), 422, "invalid_cursor"
        )
        assert (
            other_client.get("/v1/jobs", params={"dataset_id": job["dataset_id"]}).json()["data"]
            == []
        )

        idempotency_header = {"Idempotency-Key": "shared"}
        first_dataset_id = production.client.post(
            "/v1/datasets", files={"file": b"tea\n"}, headers=idempotency_header
        ).json()["id"]
        second_dataset_id = other_client.post(
            "/v1/datasets", files={"file": b"tea\n"}, headers=idempotency_header
        ).json()["id"]
        assert first_dataset_id != second_dataset_id
        assert_problem(
            other_client.post(
                f"/v1/datasets/{second_dataset_id}/explain",
                json={"antecedent": ["tea"], "job_id": job["id"]},
            ),
            404,
            "job_not_found",
        )
        other_client.delete(f"/v1/datasets/{second_dataset_id}")
        for path in ("/healthz", "/readyz", "/metrics", "/docs", "/openapi.json", "/"):
            assert anonymous_client.get(path).is_success
        assert not any(
            private_value in anonymous_client.get("/metrics").text
            for private_value in (*ids.values(), "first")
        )
    assert production.get_job(job["id"]) == job


def test_key_is_checked_before_the_body_is_read(production):
    with socket.create_connection(("127.0.0.1", production.port), timeout=30) as connection:
        connection.sendall(b"POST /v1/mine HTTP/1.1\r\nHost: x\r\nContent-Length: 1000000\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 401")


def test_key_is_revocable_and_never_stored_or_logged(production):
    key = production.create_key("leaver")
    with production.create_client(key) as client:
        assert (
            client.get(f"/v1/jobs/{key}?key={key}", headers={"X-Request-Id": key}).status_code
            == 422
        )
        (key_id,) = (
            line.split()[0]
            for line in production.run_command("keys", "list").stdout.splitlines()
            if "leaver" in line
        )
        production.run_command("keys", "revoke", key_id)
        assert_problem(client.get("/v1/jobs"), 401, "invalid_key")
    assert key not in production.read_logs() + str(production.execute_sql("SELECT * FROM api_keys"))
    assert production.run_command("keys", "revoke", "nothing", check=False).returncode == 1


def test_backlog_of_one_owner_does_not_starve_another(production):
    blocking_job = start_long_job(production)
    backlog = [production.submit(blocking_job["dataset_id"], **ENDLESS_JOB) for _ in range(3)]
    with production.create_client(production.create_key("patient")) as other_client:
        job = other_client.post("/v1/mine", files={"file": b"a b\na b\n"}).json()
        production.client.post(f"/v1/jobs/{blocking_job['id']}/cancel")
        assert other_client.get(f"/v1/jobs/{job['id']}?wait=30").json()["status"] == "succeeded"
        other_client.delete(f"/v1/datasets/{job['dataset_id']}?cascade=true")
    assert production.get_job(backlog[-1]["id"])["status"] == "queued"


@pytest.mark.parametrize(
    ("method", "headers", "code"),
    [
        ("GET", {"Host": "rebound.example"}, "not_local"),
        ("GET", {"Host": "127.0.0.1.example"}, "not_local"),
        ("GET", {"X-Forwarded-For": "127.0.0.1"}, "not_local"),
        ("GET", {"Forwarded": "for=127.0.0.1"}, "not_local"),
        ("POST", {"Origin": "https://other.example"}, "cross_site"),
        ("POST", {"Origin": "http://127.0.0.1:1"}, "cross_site"),
        ("POST", {"Origin": "null"}, "cross_site"),
        ("POST", {"Sec-Fetch-Site": "cross-site"}, "cross_site"),
    ],
)
def test_keyless_server_rejects_nonlocal_and_cross_site_requests(embedded, method, headers, code):
    assert_problem(
        embedded.client.request(method, "/v1/datasets", headers=headers, files={"file": b"a\n"}),
        403,
        code,
    )
    local_headers = {
        "Host": f"localhost:{embedded.port}",
        "Origin": f"http://localhost:{embedded.port}",
    }
    assert embedded.client.request(
        method, "/v1/datasets", headers=local_headers, files={"file": b"a\n"}
    ).is_success


def test_keyless_data_belongs_to_the_owner_local(embedded):
    dataset = embedded.upload(b"a\n")
    with (
        embedded.create_client(embedded.create_key("local")) as keyed_client,
        embedded.create_client("wrong") as wrong_key_client,
    ):
        assert keyed_client.get(
            f"/v1/datasets/{dataset}", headers={"X-Forwarded-For": "127.0.0.1"}
        ).is_success
        assert_problem(wrong_key_client.get("/v1/datasets"), 401, "invalid_key")


def test_logs_are_json_with_request_and_job_ids(stack):
    response = stack.client.post(
        "/v1/jobs?wait=60",
        json={"dataset_id": stack.upload(EXAMPLE_PATH)},
        headers={"X-Request-Id": "trace-1"},
    )
    assert response.headers["x-request-id"] == "trace-1"

    def read_job_log_records():
        records = [
            json.loads(line)
            for line in stack.read_logs().splitlines()
            if response.json()["id"] in line
        ]
        return records if len(records) >= 3 else None

    assert {
        (line["message"], line.get("request_id")) for line in wait_until(read_job_log_records)
    } == {
        ("POST /v1/jobs", "trace-1"),
        ("task started", None),
        ("job succeeded", None),
    }
