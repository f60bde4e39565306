"""Webhooks, sent to a test receiver on loopback."""

import contextlib
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

from app.maintenance.webhook_sender import validate_webhook_url
from app.problems import ProblemError
from tests.service.conftest import ENDLESS_JOB, assert_problem, create_certificate, make_dense_file
from tests.stack import wait_until


class Receiver(BaseHTTPRequestHandler):
    """Responds with each of its server's `statuses` in turn, and then with 200."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.calls.append((self.path, dict(self.headers), body))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def run_receiver(tls_context=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.calls = []
        server.statuses = []
        scheme = "https" if tls_context else "http"
        server.url = f"{scheme}://127.0.0.1:{server.server_port}/hook"
        if tls_context:
            server.socket = tls_context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def receiver():
    with run_receiver() as server:
        yield server


def test_signed_webhook_is_retried_and_follows_no_redirect(stack, receiver):
    receiver.statuses.append(307)
    job = stack.mine(stack.upload(b"a b\na b\n"), webhook_url=receiver.url)
    wait_until(lambda: len(receiver.calls) == 2 and not stack.count_rows("webhooks"))
    verifier = Webhook(stack.client.get("/v1/webhook-secret").json()["secret"])
    for path, headers, body in receiver.calls:
        event = verifier.verify(body, headers)
        assert (path, event["type"], event["data"]) == ("/hook", "job.succeeded", job)
    assert len({headers["webhook-id"] for _, headers, _ in receiver.calls}) == 1


def test_rejected_request_sends_no_webhook(stack, receiver):
    def post_mine(content, **parameters):
        data = parameters | {"webhook_url": receiver.url}
        return stack.client.post("/v1/mine?wait=60", files={"file": content}, data=data)

    for _ in range(8):
        assert_problem(post_mine(b"\xff\xfe\xfa"), 422, "unreadable_file")
        assert_problem(post_mine(b"a b\na b\n", include="c"), 422, "unknown_item")
    job = post_mine(b"a b\na b\n").json()
    wait_until(lambda: receiver.calls and not stack.count_rows("webhooks"))
    ((_, headers, body),) = receiver.calls
    assert job["id"] in body.decode()
    assert headers["user-agent"][:10] == "Basketrie/"


def test_private_ca_is_trusted_through_ssl_cert_file(new_stack, tmp_path):
    tls_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls_context.load_cert_chain(*create_certificate(tmp_path))
    stack = new_stack("embedded", webhook_hosts="127.0.0.1").start()
    with run_receiver(tls_context) as receiver:
        stack.mine(stack.upload(b"a b\n"), webhook_url=receiver.url)
        wait_until(lambda: "CERTIFICATE_VERIFY_FAILED" in stack.read_logs())
        assert not receiver.calls
        stack.server.kill()
        stack.environment["SSL_CERT_FILE"] = str(tmp_path / "certificate")
        stack.execute_sql("UPDATE webhooks SET tries = 0")
        stack.start()
        wait_until(lambda: receiver.calls)


def test_canceled_job_sends_one_webhook(stack, receiver):
    job = stack.submit(stack.upload(make_dense_file()), webhook_url=receiver.url, **ENDLESS_JOB)
    for _ in range(2):
        stack.client.post(f"/v1/jobs/{job['id']}/cancel")
    wait_until(lambda: not stack.count_rows("webhooks"))
    assert [b"job.canceled" in body for _, _, body in receiver.calls] == [True]


@pytest.mark.parametrize(
    "url",
    [
        "http://other.example/",
        "http://hooks.example.other.example/",
        "http://hooks.example@other.example/",
        "ftp://hooks.example/",
        "http://one.example/",
        "hooks.example",
        "http://[/",
        "",
    ],
)
def test_only_listed_hosts_are_accepted(url):
    """The URLs are only parsed. No request is sent."""
    hosts = ("hooks.example", "one.example:8443")
    assert validate_webhook_url("https://HOOKS.example/x", hosts).host == "hooks.example"
    assert validate_webhook_url("https://one.example:8443/", hosts).port == 8443
    with pytest.raises(ProblemError):
        validate_webhook_url(url, hosts)
