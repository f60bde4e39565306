"""The OpenAPI schema matches the API and generates a client, and Swagger UI works offline."""

import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.conftest import ROOT, skip_or_fail
from tests.service.conftest import EXAMPLE_PATH

BIN_DIRECTORY = Path(sys.executable).parent
GENERATOR_BIN_DIRECTORY = ROOT / ".venv/generator/bin"
CONFORMANCE_CHECKS = ("status_code", "content_type", "response_schema", "response_headers")
CHECKS = "not_a_server_error," + ",".join(f"{part}_conformance" for part in CONFORMANCE_CHECKS)
CLIENT_SCRIPT = """
import sys
from client import AuthenticatedClient
from client.api.results import export_itemsets, list_itemsets
from client.api.start_here import create_dataset, create_job
from client.models import CreateDatasetBody, ExportItemsetsFormat, JobRequest
from client.types import File

client = AuthenticatedClient(sys.argv[1], sys.argv[2], httpx_args={"trust_env": False})
form = CreateDatasetBody(File(open(sys.argv[3], "rb"), "baskets.csv"))
dataset = create_dataset.sync(client=client, body=form)
request = JobRequest(dataset_id=dataset.id, min_support=0.1)
job = create_job.sync(client=client, body=request, wait=60)
print(job.status, list_itemsets.sync(job.id, client=client).data[0].items)
file = export_itemsets.sync(job.id, client=client, format_=ExportItemsetsFormat.PARQUET)
print(file.payload.read(4))
"""


def test_schemathesis_finds_no_500_and_no_mismatch(new_stack, tmp_path):
    """No webhook host is allowed here, so a generated `webhook_url` is never called."""
    stack = new_stack("production").start()
    job = stack.mine(stack.upload(EXAMPLE_PATH), min_count=20, min_confidence=0.5)
    path_config = (
        f'[parameters]\n"path.job_id" = "{job["id"]}"\n"path.dataset_id" = "{job["dataset_id"]}"\n'
    )
    command = [
        BIN_DIRECTORY / "schemathesis",
        "run",
        f"{stack.url}/openapi.json",
        "--seed=1",
        "--max-examples=15",
        f"--checks={CHECKS}",
    ]
    command += [
        "--phases=examples,coverage,fuzzing",
        "--generation-database=none",
        f"--header=Authorization: Bearer {stack.key}",
    ]
    for config, method_filter in (
        (path_config, "--exclude-method=DELETE"),
        ("", "--include-method=DELETE"),
    ):
        (tmp_path / "schemathesis.toml").write_text(config)
        result = subprocess.run(
            [*command, method_filter], cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, result.stdout[-6000:]
    assert "unexpected error" not in stack.read_logs()


def test_generated_client_runs_a_job(production, tmp_path):
    if not GENERATOR_BIN_DIRECTORY.exists():
        skip_or_fail("the client generator is not installed; `make test-all` installs it")
    (tmp_path / "schema.json").write_bytes(production.client.get("/openapi.json").content)
    (tmp_path / "config.yml").write_text("post_hooks: []")
    options = ["--path=schema.json", "--meta=none", "--output-path=client", "--config=config.yml"]
    subprocess.run(
        [GENERATOR_BIN_DIRECTORY / "openapi-python-client", "generate", *options],
        cwd=tmp_path,
        check=True,
    )
    output = subprocess.check_output(
        [
            GENERATOR_BIN_DIRECTORY / "python",
            "-c",
            CLIENT_SCRIPT,
            production.url,
            production.key,
            EXAMPLE_PATH,
        ],
        cwd=tmp_path,
        text=True,
    )
    assert output == "succeeded ['milk']\nb'PAR1'\n"


def test_swagger_ui_runs_a_job_with_the_other_fields_untouched(embedded, page):
    page.goto(f"{embedded.url}/docs")
    operation = page.locator(".opblock", has=page.locator('[data-path="/v1/mine"]'))
    operation.locator(".opblock-summary-control").click()
    operation.locator("input[type=file]").set_input_files(EXAMPLE_PATH)
    operation.locator('[data-property-name="min_support"] input[type=text]').fill("0.05")
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table tbody .response-col_status")).to_have_text(
        "202", timeout=30_000
    )
    (job,) = embedded.get_all_pages("/v1/jobs")
    job = embedded.wait_for_job(job["id"])
    assert job["status"] == "succeeded"
    assert job["parameters"] == {"target": "all", "min_support": 0.05}
