"""A corrupt or missing file is rebuilt if possible, and otherwise reported. It is never used."""

import os
import shutil

import httpx
import psutil
import pytest

from tests.conftest import ROOT
from tests.released import snapshot
from tests.service.conftest import (
    EXAMPLE_PATH,
    assert_problem,
    make_single_basket_file,
    make_slow_count_job,
)
from tests.stack import get_json_or_fail, wait_until

ORDERS = ROOT / "examples/orders.csv"
NEXT_DAY = ROOT / "examples/next-day.csv"


def overwrite_with_zeros(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(min(4096, path.stat().st_size // 4)))


def flip_bit(path):
    content = bytearray(path.read_bytes())
    content[-70] ^= 1
    path.write_bytes(content)


CORRUPTIONS = [
    overwrite_with_zeros,
    flip_bit,
    lambda path: os.truncate(path, 300),
    lambda path: path.unlink(),
]


def find_stored_files(stack, pattern):
    paths = sorted((stack.directory / "data/files").glob(pattern))
    assert paths
    return paths


def mine_itemsets(stack, dataset, **parameters):
    job = stack.mine(dataset, min_count=3, **parameters)
    assert (job["status"], job["attempt"]) == ("succeeded", 1)
    return stack.get_all_pages(f"/v1/jobs/{job['id']}/itemsets", limit=10_000)


def append_file(stack, dataset, content):
    return get_json_or_fail(
        stack.client.post(f"/v1/datasets/{dataset}/append", files={"file": content})
    )


def test_corrupt_dataset_is_rebuilt_from_its_sources(stack):
    parent = stack.upload(ORDERS)
    appended = append_file(stack, parent, NEXT_DAY.read_bytes())
    dataset = appended["id"]
    expected = mine_itemsets(stack, dataset, last_days=20)
    explain_request = {
        "url": f"/v1/datasets/{dataset}/explain",
        "json": {"antecedent": expected[0]["items"]},
    }
    explanation = get_json_or_fail(stack.client.post(**explain_request))
    for corrupt in CORRUPTIONS:
        for name in ("transactions", "context"):
            corrupt(*find_stored_files(stack, f"datasets/{dataset}/{name}"))
            assert mine_itemsets(stack, dataset, last_days=20) == expected
        corrupt(*find_stored_files(stack, f"datasets/{dataset}/transactions"))
        assert get_json_or_fail(stack.client.post(**explain_request)) == explanation
    overwrite_with_zeros(*find_stored_files(stack, f"datasets/{parent}/details"))
    reappended = append_file(stack, parent, NEXT_DAY.read_bytes())
    assert reappended["total_value"] == appended["total_value"]


@pytest.mark.parametrize("keeps_source", [True, False])
def test_unrecoverable_file_is_named_in_the_error(stack, keeps_source):
    dataset = stack.upload(EXAMPLE_PATH, keep_source=keeps_source)
    if keeps_source:
        flip_bit(*find_stored_files(stack, "uploads/*/source"))
        assert_problem(
            stack.client.post(f"/v1/datasets/{dataset}/reread", json={}), 500, "damaged_file"
        )
    for corrupt, fragment in ((overwrite_with_zeros, "is damaged"), (os.unlink, "is missing")):
        corrupt(*find_stored_files(stack, f"datasets/{dataset}/transactions"))
        error = stack.mine(dataset)["error"]
        assert error["code"] == "damaged_file"
        assert f"transactions {fragment}" in error["detail"]
    response = stack.client.get(f"/v1/datasets/{dataset}/thresholds")
    assert ("not kept" in assert_problem(response, 500, "damaged_file")["detail"]) != keeps_source


def test_result_file_is_rebuilt_from_sql(stack):
    job = stack.mine(stack.upload(EXAMPLE_PATH), min_count=5, min_confidence=0.3, min_improvement=0)
    url = f"/v1/jobs/{job['id']}"

    def fetch_responses():
        return [
            stack.client.post(f"{url}/recommendations", json={"items": ["tea"]}).content,
            stack.get_all_pages(f"{url}/rules", sort="conviction", limit=10_000),
            *(
                stack.client.get(f"{url}/{table_name}/export").content
                for table_name in ("itemsets", "rules")
            ),
        ]

    expected = fetch_responses()
    for corrupt in CORRUPTIONS:
        for path in find_stored_files(stack, "results/*/*"):
            corrupt(path)
        assert fetch_responses() == expected
    stack.execute_sql("DELETE FROM rule_rows WHERE id = (SELECT max(id) FROM rule_rows)")
    shutil.rmtree(*find_stored_files(stack, "results/*"))
    assert_problem(stack.client.get(f"{url}/rules/export"), 500, "damaged_file")


def test_empty_result_file_is_rebuilt(embedded):
    job = embedded.mine(embedded.upload(EXAMPLE_PATH), min_count=10**6, min_confidence=0.5)
    shutil.rmtree(*find_stored_files(embedded, "results/*"))
    assert embedded.client.get(f"/v1/jobs/{job['id']}/rules/export").text.startswith("antecedent,")


@pytest.mark.slow
def test_split_job_with_a_corrupt_part_is_mined_in_one_task(stack):
    content, parameters, counts = make_slow_count_job()
    job = stack.submit(stack.upload(content), parts=6, **parameters)
    overwrite_with_zeros(
        wait_until(lambda: next((stack.directory / "data/files").glob("parts/*/*"), None))
    )
    assert stack.wait_for_job(job["id"])["counts_by_size"] == counts
    assert "mining a split job again" in stack.read_logs()


def test_dataset_without_checksums_is_verified_against_sql(new_stack):
    stack = new_stack("embedded", lease_seconds=3)
    snapshot.restore_state(stack, snapshot.RELEASES[0] / "sqlite")
    stack.use_key(stack.create_key(stack.execute_sql("SELECT owner FROM datasets")[0].owner))
    stack.start()
    wait_until(lambda: not stack.count_rows("tasks"))
    dataset = stack.execute_sql("SELECT id FROM datasets WHERE files IS NULL AND status = 'ready'")[
        0
    ].id
    (path,) = find_stored_files(stack, f"datasets/{dataset}/transactions")
    intact_content = path.read_bytes()
    expected = mine_itemsets(stack, dataset)
    for start in range(0, len(intact_content) - 64, 256):
        path.write_bytes(intact_content[:start] + bytes(64) + intact_content[start + 64 :])
        if (job := stack.mine(dataset, min_count=3))["error"]:
            assert job["error"]["code"] == "damaged_file"
        else:
            assert (job["status"], job["attempt"]) == ("succeeded", 1)
            assert stack.get_all_pages(f"/v1/jobs/{job['id']}/itemsets", limit=10_000) == expected


@pytest.mark.slow
def test_job_restarts_if_its_input_is_overwritten(embedded):
    content, parameters, counts = make_slow_count_job()
    dataset = embedded.upload(content)
    job = embedded.submit(dataset, **parameters)
    wait_until(lambda: embedded.get_job(job["id"])["progress"])
    overwrite_with_zeros(*find_stored_files(embedded, f"datasets/{dataset}/transactions"))
    job = embedded.wait_for_job(job["id"])
    assert (job["attempt"], job["counts_by_size"]) == (2, counts)


def test_reread_policy_does_not_apply_to_a_later_append_after_a_rebuild(embedded):
    content = ORDERS.read_bytes()
    url = f"/v1/datasets/{embedded.upload(content)}/reread"
    parent = get_json_or_fail(embedded.client.post(url, json={"repeated_keys": "merge"}))
    shutil.rmtree(*find_stored_files(embedded, f"datasets/{parent['id']}"))
    append_request = {"url": f"/v1/datasets/{parent['id']}/append", "files": {"file": content}}
    assert_problem(embedded.client.post(**append_request), 422, "repeated_keys")
    doubled = get_json_or_fail(
        embedded.client.post(**append_request, data={"repeated_keys": "separate"})
    )
    shutil.rmtree(*find_stored_files(embedded, f"datasets/{doubled['id']}"))
    assert embedded.mine(doubled["id"])["transaction_count"] == 2 * parent["transaction_count"]


@pytest.mark.parametrize("corrupt", [overwrite_with_zeros, CORRUPTIONS[2]])
@pytest.mark.needs_processes
def test_export_aborts_if_its_file_is_overwritten(embedded, corrupt):
    job = embedded.mine(embedded.upload(make_single_basket_file(20)), min_count=1)
    url = f"/v1/jobs/{job['id']}/itemsets/export"
    with embedded.client.stream("GET", url) as export:
        server = psutil.Process(embedded.server.popen.pid)
        wait_until(lambda: server.cpu_percent(0.3) < 20)  # It is blocked on the socket.
        corrupt(*find_stored_files(embedded, "results/*/itemsets"))
        with pytest.raises(httpx.RemoteProtocolError):
            export.read()
    assert embedded.client.get(url).text.count("\n") == 2**20
