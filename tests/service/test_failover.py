"""A Redis failover, which turns the primary into a read-only replica."""

import tempfile
from pathlib import Path

import pytest
import redis

from tests.service.conftest import EXAMPLE_PATH, assert_problem, start_long_job
from tests.stack import wait_until


@pytest.fixture
def socket_directory():
    """A directory whose path is short enough for a Unix socket."""
    with tempfile.TemporaryDirectory(prefix="basketrie-redis-") as directory:
        yield Path(directory)


def start_redis(stack, socket_path):
    options = ["--port", "0", "--unixsocket", str(socket_path), "--save", ""]
    stack.spawn("redis", "redis-server", *options)
    wait_until(socket_path.exists)


def test_worker_and_api_survive_a_read_only_broker(new_stack):
    stack = new_stack("production").start()
    dataset_id = stack.upload(EXAMPLE_PATH)
    blocking_job = start_long_job(stack)
    with redis.Redis("127.0.0.1", stack.redis_port) as broker:
        # It replicates from itself, so it stays read-only and never synchronizes.
        broker.replicaof("127.0.0.1", stack.redis_port)
        job = stack.submit(dataset_id)
        wait_until(lambda: "Connection to broker lost" in stack.workers[0].log.read_text())
        assert assert_problem(stack.client.get("/readyz"), 503, "not_ready")["down"] == ["broker"]
        stack.start_worker()  # One that starts during the failover must wait for its end too.
        wait_until(lambda: stack.count_rows("workers") == 4)
        broker.replicaof("NO", "ONE")
    assert stack.wait_for_job(job["id"])["status"] == "succeeded"
    assert [worker.popen.poll() for worker in stack.workers] == [None, None]
    stack.workers[1].popen.terminate()
    assert stack.workers[1].popen.wait(60) == 0
    blocking_job = stack.get_job(blocking_job["id"])
    assert (blocking_job["status"], blocking_job["attempt"]) == ("running", 1)
    stack.client.post(f"/v1/jobs/{blocking_job['id']}/cancel").raise_for_status()
    assert stack.mine(stack.upload(EXAMPLE_PATH))["status"] == "succeeded"
    assert stack.server.log.read_text().count("broker is down") == 1


def test_worker_and_api_reconnect_to_the_new_primary(new_stack, socket_directory):
    """Like a DNS name, the symlink redirects new connections and leaves open ones as they are."""
    endpoint, old_primary, new_primary = (
        socket_directory / name for name in ("endpoint", "old", "new")
    )
    stack = new_stack("production")
    for socket_path in (old_primary, new_primary):
        start_redis(stack, socket_path)
    endpoint.symlink_to(old_primary)
    stack.configure(broker_url=f"unix://{endpoint}")
    dataset_id = stack.start().upload(EXAMPLE_PATH)
    assert stack.mine(dataset_id)["status"] == "succeeded"

    endpoint.unlink()
    endpoint.symlink_to(new_primary)
    with redis.Redis(unix_socket_path=str(old_primary)) as broker:
        broker.replicaof("127.0.0.1", stack.redis_port)
    job = stack.submit(dataset_id, 30)
    assert (job["status"], job["attempt"]) == ("succeeded", 1)
    assert stack.mine(stack.upload(EXAMPLE_PATH))["status"] == "succeeded"
    assert stack.workers[0].popen.poll() is None
    stack.wait_until_ready()
