"""Stack and browser fixtures, and helpers that the service tests share."""

import functools
import os
import shutil
import subprocess

import numpy as np
import pytest

import miner
from tests.conftest import ROOT, skip_or_fail
from tests.service.write_gate import enable_write_gate
from tests.stack import PostgresServer, Stack, find_postgres_directory, wait_until
lazy from tests.service.in_process import InProcessStack

EXAMPLE_PATH = ROOT / "examples" / "baskets.csv"
MODES = ["embedded", "production"]  # those with real processes
IN_PROCESS = "in_process"
ENDLESS_JOB = {"min_count": 2, "count_only": True}  # never ends on `make_dense_file()`
SHARED_STACK_SETTINGS = {
    "webhook_hosts": "127.0.0.1",
    "worker_threads": 2,  # With more, a job would end before a test has injected its fault.
    "sweep_interval_seconds": 0.2,  # Each test's teardown waits for the garbage collector.
    "task_retry_delay_seconds": 0.5,
    "deletion_retry_seconds": 1,
    "webhook_retry_seconds": "0.2,1,5",
}
BROWSER_ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def make_dense_file(row_count=500, item_count=90, density=0.9):
    mask = np.random.default_rng(0).random((row_count, item_count)) < density
    return "".join(" ".join(map(str, np.flatnonzero(row))) + "\n" for row in mask).encode()


@functools.cache
def make_slow_count_job():
    """Return a file, job parameters that take a second or two, and their `counts_by_size`."""
    content = make_dense_file(2000, 35, 0.8)
    parameters = {"min_count": 230, "count_only": True}
    counts = miner.count(miner.read(content), min_count=parameters["min_count"])
    return content, parameters, {str(size): str(count) for size, count in counts.items()}


def make_single_basket_file(item_count):
    """Return a file with 2**item_count - 1 itemsets, fast to mine and slow to store."""
    return " ".join(map(str, range(item_count))).encode()


def find_executable(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or skip_or_fail(
        f"{name} is not installed"
    )


def create_certificate(directory, address="127.0.0.1"):
    """Create a self-signed certificate, and return its path and that of its key."""
    paths = directory / "certificate", directory / "key"
    command = (
        f"req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:{address}"
    )
    arguments = [*command.split(), "-out", paths[0], "-keyout", paths[1]]
    subprocess.run([find_executable("openssl"), *arguments], check=True, capture_output=True)
    return paths


def assert_problem(response, status, code):
    """Check that `response` is a problem document with `status` and `code`, and return its body."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json", response.text
    assert (response.json()["code"], response.json()["status"]) == (code, status)
    return response.json()


def start_long_job(stack, dataset_id=None, **parameters):
    job = stack.submit(dataset_id or stack.upload(make_dense_file()), **(parameters or ENDLESS_JOB))
    wait_until(lambda: stack.get_job(job["id"])["status"] == "running")
    return job


@pytest.fixture(scope="session")
def postgres():
    if not find_postgres_directory() or not shutil.which("redis-server"):
        skip_or_fail("PostgreSQL and Redis are not both installed")
    server = PostgresServer()
    yield server
    server.close()


def yield_stack_factory(request, tmp_path_factory):
    """Yield a function that creates stacks, and close them all afterwards."""
    stacks = []

    def create_stack(mode, **settings):
        directory = tmp_path_factory.mktemp(mode)
        if mode == IN_PROCESS:
            stack = InProcessStack(directory, **settings)
        else:
            postgres = request.getfixturevalue("postgres") if mode == "production" else None
            stack = Stack(directory, postgres, **settings)
        stacks.append(stack)
        return stack

    yield create_stack
    for stack in stacks:
        stack.close()


@pytest.fixture
def new_stack(request, tmp_path_factory):
    yield from yield_stack_factory(request, tmp_path_factory)


@pytest.fixture(scope="session")
def shared_stack(request, tmp_path_factory):
    """A function that returns the session's one running stack for a mode."""
    for create_stack in yield_stack_factory(request, tmp_path_factory):

        @functools.cache
        def get_stack(mode, create_stack=create_stack):
            stack = create_stack(mode, **SHARED_STACK_SETTINGS)
            if mode != IN_PROCESS:
                stack.configure(lease_seconds=3)
                enable_write_gate(stack)
            return stack.start()

        yield get_stack


def yield_with_cleanup(stack):
    """Yield `stack`, then check that deleting every dataset leaves no row and no file."""
    yield stack
    stack.delete_all_datasets()
    wait_until(lambda: not stack.list_remaining_data())
    assert "unexpected error" not in stack.read_logs()


def pytest_generate_tests(metafunc):
    """Run tests on `stack` and `embedded` in process, in the fast tier, and on real processes."""
    needs_processes = (
        metafunc.definition.get_closest_marker("needs_processes")
        or "browser" in metafunc.fixturenames
    )
    for fixture_name, modes in (("stack", MODES), ("embedded", ["embedded"])):
        if fixture_name in metafunc.fixturenames:
            parameters = [pytest.param(mode, marks=pytest.mark.slow) for mode in modes]
            if not needs_processes:
                parameters.insert(0, IN_PROCESS)
            metafunc.parametrize(fixture_name, parameters, indirect=True)


@pytest.fixture
def stack(request, shared_stack):
    """A running stack of each mode."""
    yield from yield_with_cleanup(shared_stack(request.param))


@pytest.fixture
def embedded(request, shared_stack):
    """A running stack on SQLite that needs no key."""
    yield from yield_with_cleanup(shared_stack(request.param))


@pytest.fixture
def production(shared_stack):
    yield from yield_with_cleanup(shared_stack("production"))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    executable = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not executable:
        skip_or_fail("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=BROWSER_ARGUMENTS)


@pytest.fixture
def page(browser, request):
    """A page that may reach only loopback, and must raise no error."""
    context = browser.new_context(**getattr(request, "param", {}))
    errors = []
    context.route(
        lambda url: not url.startswith(("http://127.0.0.1:", "blob:", "data:")),
        lambda route: (errors.append(route.request.url), route.abort()),
    )
    page = context.new_page()
    page.on("pageerror", lambda error: errors.append(error))
    page.on(
        "console",
        lambda message: "Content Security Policy" in message.text and errors.append(message.text),
    )
    yield page
    context.close()
    assert not errors
