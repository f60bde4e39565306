"""The API behind a reverse proxy or load balancer."""

import http.client
import select
import time

import httpx
import pytest

from app.settings import Settings
from tests.service.conftest import EXAMPLE_PATH, assert_problem, find_executable
from tests.stack import find_free_port, get_json_or_fail, is_listening, wait_until

DEFAULT_PROXY_TIMEOUT_SECONDS = 60
UVICORN_KEEP_ALIVE_SECONDS = 5


def start_nginx(stack, directives):
    """Start nginx with its defaults but for `directives` and file paths, and return its URL."""
    port = find_free_port()
    config_path = stack.directory / "nginx.conf"
    temp_paths = "".join(
        f"{name}_temp_path {stack.directory}/nginx-{name};"
        for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    config_path.write_text(f"""
        daemon off; master_process off; pid {stack.directory}/nginx.pid; events {{}}
        http {{
            access_log off; {temp_paths}
            server {{
                listen 127.0.0.1:{port};
                location / {{ proxy_pass {stack.url}; {directives} }}
            }}
        }}""")
    stack.spawn("nginx", find_executable("nginx"), "-e", "stderr", "-c", str(config_path))
    wait_until(lambda: is_listening(port))
    return f"http://127.0.0.1:{port}"


def test_defaults_leave_a_margin_around_a_proxy_timeout():
    settings = Settings()
    assert settings.max_wait_seconds <= DEFAULT_PROXY_TIMEOUT_SECONDS - 5
    assert settings.keep_alive_seconds >= DEFAULT_PROXY_TIMEOUT_SECONDS + 5


def test_every_wait_ends_before_nginx_times_out(new_stack):
    """Both timeouts are scaled down. No worker runs, so every wait takes as long as it may."""
    stack = new_stack("production", max_wait_seconds=1)
    stack.start_server()
    stack.client.base_url = start_nginx(stack, "proxy_read_timeout 5s;")
    response = stack.client.post("/v1/mine?wait=60", files={"file": EXAMPLE_PATH.read_bytes()})
    job = get_json_or_fail(response)
    assert (job["status"], response.headers["location"]) == ("queued", f"/v1/jobs/{job['id']}")
    assert stack.submit(job["dataset_id"], 60)["status"] == "queued"
    response = stack.client.get(f"/v1/jobs/{job['id']}", headers={"Prefer": "wait=60"})
    assert get_json_or_fail(response)["status"] == "queued"
    assert response.headers["retry-after"] == "1"
    response = stack.client.get(f"/v1/datasets/{job['dataset_id']}?wait=60")
    assert get_json_or_fail(response)["status"] == "reading"

    stack.start_worker()
    wait_until(lambda: stack.get_job(job["id"], 60)["status"] == "succeeded", 120)


def test_wait_deadline_starts_when_the_upload_ends(new_stack):
    stack = new_stack("production", max_wait_seconds=1)
    stack.start_server()
    request = httpx.Request("POST", stack.url, files={"file": EXAMPLE_PATH.read_bytes()})
    body = request.read()
    end_times = []

    def send_slowly():
        yield body[:100]
        time.sleep(1.5)
        end_times.append(time.monotonic())
        yield body[100:]

    headers = {"Content-Type": request.headers["content-type"]}
    response = stack.client.post("/v1/datasets?wait=60", content=send_slowly(), headers=headers)
    assert response.status_code == 202
    assert time.monotonic() - end_times[0] >= 0.9


def is_closed_within(stack, timeout_seconds):
    """Return whether the server closes an idle connection within `timeout_seconds`."""
    connection = http.client.HTTPConnection("127.0.0.1", stack.port)
    try:
        connection.request("GET", "/healthz")
        assert connection.getresponse().read() == b'{"status":"ok"}'
        readable, _, _ = select.select([connection.sock], [], [], timeout_seconds)
        return bool(readable)
    finally:
        connection.close()


@pytest.mark.needs_processes
def test_idle_connection_outlasts_the_uvicorn_default(embedded):
    assert not is_closed_within(embedded, UVICORN_KEEP_ALIVE_SECONDS + 1)


def test_keep_alive_is_configurable(new_stack):
    stack = new_stack("production", keep_alive_seconds=1)
    stack.start_server()
    assert is_closed_within(stack, UVICORN_KEEP_ALIVE_SECONDS - 1)


def test_allow_header_lists_every_method_of_the_path(embedded):
    paths = get_json_or_fail(embedded.client.get("/openapi.json"))["paths"]
    for path, methods in (paths | {"/": ["get"], "/web/main.js": ["get"]}).items():
        expected = {method.upper() for method in methods}
        if "GET" in expected:
            expected.add("HEAD")
        response = embedded.client.request("TRACE", path)
        assert_problem(response, 405, "method_not_allowed")
        assert set(response.headers["allow"].split(", ")) == expected, path
