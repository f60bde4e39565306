"""The S3 store, on Moto behind a test gateway that can reject or delay requests."""

import os
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from app.storage import s3
from tests.service.conftest import EXAMPLE_PATH, assert_problem, make_dense_file
from tests.stack import ManagedProcess, find_free_port, is_listening, wait_until

ACCESS_DENIED_BODY = b"<Error><Code>AccessDenied</Code></Error>"


class Gateway(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def forward_request(self):
        body = self.rfile.read(int(self.headers["content-length"] or 0))
        server = self.server
        if server.should_reject(f"{self.command} {self.path} {body[:2000]}"):
            response = httpx.Response(403, content=ACCESS_DENIED_BODY)
        else:
            url = server.moto + self.path
            headers = dict(self.headers)
            response = server.client.request(self.command, url, headers=headers, content=body)
        self.send_response(response.status_code)
        for name in {"etag", "last-modified"} & set(response.headers):
            self.send_header(name, response.headers[name])
        self.send_header("content-length", str(len(response.content)))
        self.end_headers()
        self.wfile.write(response.content)

    do_GET = do_PUT = do_POST = do_DELETE = forward_request  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def bucket(tmp_path):
    port = find_free_port()
    environment = os.environ | {"AWS_EC2_METADATA_DISABLED": "true"}
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    moto = ManagedProcess(command, tmp_path / "moto.log", env=environment)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Gateway) as server,
        httpx.Client(trust_env=False) as client,
    ):
        server.moto = f"http://127.0.0.1:{port}"
        server.client = client
        server.should_reject = lambda _: False
        server.fetch_listing = lambda: client.get(f"{server.moto}/baskets").text
        server.environment = {
            "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{server.server_port}",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
        }
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        wait_until(lambda: is_listening(port))
        client.put(f"{server.moto}/baskets").raise_for_status()
        yield server
        server.shutdown()
    moto.kill()


def test_api_and_workers_share_a_bucket_and_no_disk(new_stack, bucket):
    stack = new_stack("production", storage_url="s3://baskets/prefix", cache_bytes=1)
    stack.environment |= bucket.environment
    stack.environment["AWS_ENDPOINT_URL"] = stack.environment.pop("AWS_ENDPOINT_URL_S3")
    for name in ("one", "two"):
        stack.start_worker(BASKETRIE_DATA_DIR=str(stack.directory / name))
    stack.start_server()
    stack.wait_until_ready()

    dataset = stack.upload(EXAMPLE_PATH)
    single_task_job, split_job = (
        stack.mine(dataset, min_count=3, min_confidence=0.5, parts=parts) for parts in (1, 4)
    )
    rules = [
        stack.get_all_pages(f"/v1/jobs/{job['id']}/rules", contains="tea", limit=1000)
        for job in (single_task_job, split_job)
    ]
    assert rules[0] == rules[1] != []
    stack.delete_all_datasets()
    wait_until(lambda: "<Key>" not in bucket.fetch_listing())

    # The cache exceeds cache_bytes, so it keeps only files used in the last seconds.
    cached_paths = [
        path
        for name in ("one", "two")
        for path in (stack.directory / name / "cache").iterdir()
        if path.is_file()
    ]
    wait_until(
        lambda: (
            stack.mine(stack.upload(make_dense_file(5, 5)), parts=4)
            and not any(path.exists() for path in cached_paths)
        )
    )


def test_bucket_that_rejects_some_requests(new_stack, bucket):
    stack = new_stack("embedded", storage_url="s3://baskets")
    stack.environment |= bucket.environment
    undeletable_id = stack.start().upload(EXAMPLE_PATH)
    deletable_id = stack.upload(EXAMPLE_PATH)
    for cached_path in (stack.directory / "data/cache").glob("datasets*"):
        cached_path.write_bytes(b"spoilt")
    assert stack.mine(deletable_id)["status"] == "succeeded"
    assert "rebuilt" not in stack.read_logs()  # The bucket's copy was intact.

    bucket.should_reject = lambda request: (
        request.startswith(("POST", "DELETE")) and undeletable_id in request
    )
    for dataset in (undeletable_id, deletable_id):
        stack.client.delete(f"/v1/datasets/{dataset}?cascade=true").raise_for_status()
    wait_until(
        lambda: deletable_id not in (keys := bucket.fetch_listing()) and "results" not in keys
    )
    assert undeletable_id in bucket.fetch_listing()
    assert f"{undeletable_id} cannot be deleted" in stack.read_logs()

    bucket.should_reject = lambda request: not request.startswith("GET")
    assert assert_problem(stack.client.get("/readyz"), 503, "not_ready")["down"] == ["storage"]


def test_data_is_deleted_from_a_store_without_bulk_delete(new_stack, bucket):
    bucket.should_reject = lambda request: request.startswith("POST") and "?delete" in request
    stack = new_stack("embedded", storage_url="s3://baskets")
    stack.environment |= bucket.environment
    assert stack.start().mine(stack.upload(EXAMPLE_PATH), parts=2)["status"] == "succeeded"
    stack.delete_all_datasets()
    wait_until(lambda: "<Key>" not in bucket.fetch_listing(), 20)


@pytest.fixture
def store(bucket, tmp_path, monkeypatch):
    for name, value in bucket.environment.items():
        monkeypatch.setenv(name, value)
    return s3.S3BucketStore("s3://baskets", tmp_path / "cache", 1)


def test_readiness_check_never_writes_a_key_twice(bucket, store):
    requests = []
    bucket.should_reject = requests.append
    for _ in range(3):
        store.check_health()
    assert len({request for request in requests if request.startswith("PUT")}) == 3
    assert "<Key>" not in bucket.fetch_listing()


def test_readiness_check_fails_if_data_cannot_be_deleted(bucket, store):
    for methods in (("DELETE", "POST"), ("GET",)):  # A deletion lists its prefix first.
        bucket.should_reject = lambda request, methods=methods: request.startswith(methods)
        with pytest.raises(OSError):
            store.check_health()
        assert "<Key>" not in bucket.fetch_listing()


def test_multipart_upload_may_exceed_the_response_timeout(bucket, tmp_path, monkeypatch):
    for name, value in bucket.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(s3, "_RESPONSE_TIMEOUT_SECONDS", 1)
    active_uploads = []
    concurrency_samples = []

    def delay_part_upload(request):
        if "partNumber" in request:
            active_uploads.append(request)
            concurrency_samples.append(len(active_uploads))
            time.sleep(1.3)
            active_uploads.remove(request)

    bucket.should_reject = delay_part_upload
    store = s3.S3BucketStore("s3://baskets", tmp_path / "cache", 1)
    with store.create_staging_file() as path:
        path.write_bytes(bytes(30 * 2**20))
        store.put_file("uploads/large", "source", path)
    assert f"<Size>{30 * 2**20}</Size>" in bucket.fetch_listing()
    assert (store.has_files("uploads"), store.has_files("datasets")) == (True, False)
    assert max(concurrency_samples) <= 4 < len(concurrency_samples)
