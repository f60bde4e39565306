"""The job life cycle over HTTP, on SQLite and on PostgreSQL."""

import csv
import io
import json
import math
from concurrent.futures import ThreadPoolExecutor

import pytest

import miner
from tests.conftest import get_public_data_path
from tests.service.conftest import (
    ENDLESS_JOB,
    EXAMPLE_PATH,
    assert_problem,
    make_dense_file,
    make_single_basket_file,
    start_long_job,
)
from tests.stack import get_json_or_fail, wait_until


def mine_file(stack, content, wait=60, headers=None, **fields):
    return stack.client.post(
        f"/v1/mine?wait={wait}",
        files={"file": ("my file.csv", content)},
        data=fields,
        headers=headers,
    )


def test_job_result_matches_the_library_in_pages_exports_and_sql(stack):
    response = mine_file(
        stack, EXAMPLE_PATH.read_bytes(), min_support="0.01", max_size="", top_k=""
    )
    job = response.json()
    expected = miner.mine(miner.read(EXAMPLE_PATH), min_count=5).table.to_rows()
    assert (response.status_code, response.headers["location"]) == (202, f"/v1/jobs/{job['id']}")
    assert job["status"] == "succeeded"
    assert job["progress"] == 1
    assert job["attempt"] == 1
    assert job["min_count"] == 5
    assert job["itemset_count"] == len(expected)
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]
    assert stack.get_all_pages(f"/v1/jobs/{job['id']}/itemsets", limit=97) == expected

    exported = csv.DictReader(
        io.StringIO(stack.client.get(f"/v1/jobs/{job['id']}/itemsets/export").text)
    )
    assert [row["items"].split("|") for row in exported] == [row["items"] for row in expected]
    rows = stack.execute_sql(
        "SELECT items, count, support, size FROM itemsets WHERE job_id = :id ORDER BY position",
        id=job["id"],
    )
    rows = [(items if stack.postgres else json.loads(items), *rest) for items, *rest in rows]
    assert rows == [(*row.values(), len(row["items"])) for row in expected]

    metrics = get_json_or_fail(stack.client.get(f"/v1/jobs/{job['id']}/metrics"))
    assert sum(level["frequent"] for level in metrics["levels"]) == len(expected)
    assert metrics["seconds"].keys() >= {"prepare", "search", "store"}
    assert stack.count_rows("run_metrics WHERE job_id = :id", id=job["id"]) == 1


def test_groceries_counts_match_published_numbers(stack):
    groceries = stack.upload(get_public_data_path("files/groceries.csv"))
    job = stack.mine(groceries, min_support=0.001, min_confidence=0.5)
    assert len(stack.get_all_pages(f"/v1/jobs/{job['id']}/itemsets", limit=10_000)) == 13_492
    assert len(stack.get_all_pages(f"/v1/jobs/{job['id']}/rules", limit=10_000)) == 5668
    assert [
        stack.count_rows(f"{view} WHERE job_id = :id", id=job["id"])
        for view in ("itemsets", "rules")
    ] == [13_492, 5668]
    assert stack.mine(groceries, min_support=0.005, min_confidence=0.5)["rule_count"] == 120


@pytest.mark.parametrize(
    "filters",
    [
        {"contains": ["butter", "eggs"]},
        {"min_size": 2, "max_size": 3, "min_count": 9},
        {"contains": ["no such"]},
    ],
)
def test_itemset_filters(stack, filters):
    path = f"/v1/jobs/{stack.mine(stack.upload(EXAMPLE_PATH), min_count=4)['id']}/itemsets"
    expected = [
        row
        for row in stack.get_all_pages(path, limit=10_000)
        if set(filters.get("contains", [])) <= set(row["items"])
        and filters.get("min_size", 1) <= len(row["items"]) <= filters.get("max_size", 99)
        and row["count"] >= filters.get("min_count", 1)
    ]
    assert stack.get_all_pages(path, limit=31, **filters) == expected
    lines = stack.client.get(
        f"{path}/export", params=filters | {"format": "jsonl"}
    ).text.splitlines()
    assert list(map(json.loads, lines)) == expected
    largest_first = sorted(expected, key=lambda row: -len(row["items"]))
    assert stack.get_all_pages(path, limit=31, sort="size", **filters) == largest_first


@pytest.mark.parametrize(
    "parameters",
    [
        {"target": "closed", "min_count": 3, "include": ["butter"], "exclude": ["jam"]},
        {"target": "maximal", "top_k": 300, "min_confidence": 0.5},
        {"target": "generators", "min_count": 3, "min_size": 2, "max_size": 3},
        {"min_count": 2, "min_confidence": 0.8, "max_p_value": 0.05},
        {},
    ],
)
def test_every_execution_option_gives_the_library_rows_in_order(stack, parameters):
    dataset = stack.upload(EXAMPLE_PATH)
    expected = miner.mine(miner.read(EXAMPLE_PATH), sort_ties=True, **parameters)
    for execution_options in (
        {},
        {"parts": 3},
        {"engine": {"item_order": "random", "perfect_extensions": False}},
    ):
        job = stack.mine(dataset, **parameters, **execution_options)
        assert (
            stack.get_all_pages(f"/v1/jobs/{job['id']}/itemsets", limit=10_000)
            == expected.table.to_rows()
        )
        assert job["min_count"] == expected.min_count
        assert job["rule_count"] == (expected.rules and len(expected.rules))


def test_scan_engine_reports_its_metrics(embedded):
    job = embedded.mine(
        embedded.upload(EXAMPLE_PATH), min_count=5, engine={"transaction_store": "red_black_tree"}
    )
    metrics = get_json_or_fail(embedded.client.get(f"/v1/jobs/{job['id']}/metrics"))
    assert (metrics["engine"]["counting"], metrics["engine"]["routing"]) == ("scan", "index_vector")
    assert 0 < metrics["levels"][3]["transactions_scanned"] < metrics["store"]["entries"] < 500
    assert metrics["trie_bytes"] > metrics["trie_nodes"] > 100


def test_long_basket_exceeds_max_results_but_can_be_counted(stack):
    dataset = stack.upload(make_single_basket_file(70))
    for parts in (1, 2):
        failed = stack.mine(dataset, min_count=1, parts=parts)
        assert (failed["status"], failed["error"]["code"]) == ("failed", "too_many_results")
        assert failed["error"]["suggestions"] == [{"max_size": 3}]
    assert_problem(stack.client.get(f"/v1/jobs/{failed['id']}/itemsets"), 409, "job_not_succeeded")
    count_job = stack.mine(dataset, min_count=1, count_only=True)
    assert count_job["itemset_count"] is None
    assert count_job["counts_by_size"]["35"] == str(math.comb(70, 35))
    assert_problem(stack.client.get(f"/v1/jobs/{count_job['id']}/itemsets"), 409, "count_only")


def test_min_support_is_parsed_as_an_exact_decimal(stack):
    dataset = stack.upload(b"a b\n" * 7 + b"c\n" * 93)
    for literal, count in (("0.07", 7), ("0.07000000000000000000001", 8)):
        body = f'{{"dataset_id": "{dataset}", "min_support": {literal}}}'
        response = stack.client.post(
            "/v1/jobs",
            content=body,
            headers={"content-type": "application/json", "prefer": "wait=30"},
        )
        assert response.json()["min_count"] == count


def test_empty_result_succeeds_with_a_note(stack):
    job = stack.mine(stack.upload(b"a\nb\n"), min_support=1)
    assert job["status"] == "succeeded"
    assert job["itemset_count"] == 0
    assert "(50%)" in job["note"]
    assert stack.get_all_pages(f"/v1/jobs/{job['id']}/itemsets") == []
    assert stack.client.get(f"/v1/jobs/{job['id']}/itemsets/export").text == "items,count,support\n"


def test_cancel_frees_the_worker_and_is_final(stack):
    running = start_long_job(stack)
    queued = stack.submit(running["dataset_id"], **ENDLESS_JOB)
    assert stack.client.get(f"/v1/jobs/{running['id']}").headers["retry-after"]
    assert [job["id"] for job in stack.get_all_pages("/v1/jobs", status="queued")] == [queued["id"]]
    small_dataset = stack.upload(EXAMPLE_PATH)  # A long job does not block ingestion.
    for job in (queued, running):
        assert stack.client.post(f"/v1/jobs/{job['id']}/cancel").json()["status"] == "canceled"
    finished_job = stack.mine(small_dataset)
    assert stack.client.post(f"/v1/jobs/{finished_job['id']}/cancel").json() == finished_job
    assert "retry-after" not in stack.client.get(f"/v1/jobs/{running['id']}").headers
    assert [job["id"] for job in stack.get_all_pages("/v1/jobs", limit=1)] == [
        finished_job["id"],
        queued["id"],
        running["id"],
    ]


def test_deleting_a_job_removes_only_its_rows(stack):
    dataset = stack.upload(EXAMPLE_PATH)
    first = stack.mine(dataset)
    second = stack.mine(dataset)
    assert_problem(stack.client.delete(f"/v1/datasets/{dataset}"), 409, "dataset_in_use")
    assert stack.client.delete(f"/v1/jobs/{first['id']}").status_code == 204
    assert_problem(stack.client.get(f"/v1/jobs/{first['id']}"), 404, "job_not_found")
    wait_until(lambda: stack.count_rows("itemset_rows") == second["itemset_count"])
    assert (
        len(stack.get_all_pages(f"/v1/jobs/{second['id']}/itemsets", limit=5000))
        == second["itemset_count"]
    )


def test_dataset_reports_its_ingest_options(stack):
    content = "Kunde;Tag;Ware\n1;Mo;Tee\n1;Mo;50% Äpfel\n1;Di;Tee\n\n1;Di;\\.\n".encode()
    fields = {"transaction_columns": ["Kunde", "Tag"], "item_column": "Ware"}
    response = stack.client.post(
        "/v1/datasets", files={"file": ("../../x\\ü.csv", content)}, data=fields
    )
    dataset = response.json()
    assert (response.status_code, dataset["name"], dataset["status"]) == (201, "ü.csv", "ready")
    assert dataset["preview"] == [["50% Äpfel", "Tee"], ["Tee", "\\."]]
    assert dataset["options"] == fields | {"layout": "long", "delimiter": ";", "header": True}
    assert [note["code"] for note in dataset["notes"]] == ["blank_rows"]
    path = f"/v1/datasets/{dataset['id']}/items"
    assert [(row["item"], row["count"]) for row in stack.get_all_pages(path, limit=1)] == [
        ("Tee", 2),
        ("50% Äpfel", 1),
        ("\\.", 1),
    ]
    assert [row["item"] for q in ("ÄPF", "%", "_") for row in stack.get_all_pages(path, q=q)] == [
        "50% Äpfel"
    ] * 2


def test_ambiguous_file_error_offers_options_to_resend(stack):
    files = {"file": ("f", b"customer,date,item\n1,1/2/20,a\n1,2/2/20,b\n")}
    error = assert_problem(stack.client.post("/v1/datasets", files=files), 422, "ambiguous_file")
    assert error["columns"] == ["customer", "date", "item"]
    responses = [
        stack.client.post("/v1/datasets", files=files, data=candidate["options"])
        for candidate in error["readings"]
    ]
    assert [response.json()["transaction_count"] for response in responses] == [2, 1]


def test_asynchronous_ingest_failure_fails_the_job(stack):
    response = mine_file(stack, make_dense_file(20_000) + b'"open', wait=0)
    assert response.status_code == 202
    assert stack.wait_for_job(response.json()["id"])["error"]["code"] == "unreadable_file"
    assert_problem(
        stack.client.post("/v1/jobs", json={"dataset_id": response.json()["dataset_id"]}),
        409,
        "dataset_failed",
    )


@pytest.mark.parametrize(
    ("content", "fields", "code", "cause"),
    [
        (b"", {}, "unreadable_file", "empty"),
        (bytes(range(256)), {}, "unreadable_file", "binary"),
        (b"a\nb\n", {"min_support": "0"}, "invalid_parameters", "above 0"),
        (b"a\nb\n", {"min_support": "2"}, "invalid_parameters", "min_count"),
        (b"a\nb\n", {"minsupport": "0.1"}, "invalid_parameters", "Did you mean min_support"),
        (b"a\nb\n", {"engine": "{}"}, "invalid_parameters", "JSON"),
        (b"a\nb\n", {"top_k": ["1", "2"]}, "invalid_parameters", "twice"),
        (b"a\nb\n", {"include": "a\0"}, "invalid_parameters", "NUL"),
        (b"milk\n", {"include": "milc"}, "unknown_item", "Did you mean 'milk'"),
        (
            b"a\nb\n",
            {"webhook_url": "http://localhost/hook"},
            "webhook_not_allowed",
            "WEBHOOK_HOSTS",
        ),
    ],
)
def test_invalid_input_is_reported_and_leaves_no_data(stack, content, fields, code, cause):
    assert cause in assert_problem(mine_file(stack, content, **fields), 422, code)["detail"]
    wait_until(lambda: not stack.list_remaining_data())


def test_malformed_requests_get_problem_responses(stack):
    client = stack.client
    json_headers = {"content-type": "application/json"}
    assert_problem(client.get("/v1/nothing"), 404, "not_found")
    assert_problem(client.put("/v1/jobs"), 405, "method_not_allowed")
    assert_problem(client.get("/v1/jobs/%00"), 404, "job_not_found")
    assert_problem(client.post("/v1/jobs", json={"dataset_id": "x"}), 404, "dataset_not_found")
    assert_problem(
        client.post("/v1/jobs", content="{", headers=json_headers), 422, "invalid_parameters"
    )
    assert_problem(
        client.post("/v1/jobs", content="[" * 10**5, headers=json_headers), 400, "bad_request"
    )
    assert (
        client.post("/v1/jobs", content=iter([b" " * 2**20] * 2), headers=json_headers).status_code
        == 413
    )
    problem = assert_problem(client.post("/v1/jobs", data={"a": "b"}), 422, "invalid_parameters")
    assert "Content-Type" in problem["detail"]
    assert_problem(client.post("/v1/mine", json={}), 415, "not_multipart")
    assert_problem(client.post("/v1/mine", files={"top_k": (None, "5")}), 422, "invalid_parameters")
    truncated_form = (
        b'--x\r\nContent-Disposition: form-data; name="file"; filename="f"\r\n\r\na,b\n'
    )
    assert_problem(
        client.post(
            "/v1/mine",
            content=truncated_form,
            headers={"content-type": "multipart/form-data; boundary=x"},
        ),
        400,
        "malformed_form",
    )
    for query in ("limit=0", "limit=10001", "status=done", "page=2"):
        assert_problem(client.get(f"/v1/jobs?{query}"), 422, "invalid_parameters")
    assert_problem(client.get("/v1/jobs?cursor=é"), 422, "invalid_cursor")
    assert_problem(client.get("/v1/webhook-secret?x=1"), 422, "invalid_parameters")


def test_concurrent_idempotent_requests_create_one_resource(stack):
    dataset = stack.upload(EXAMPLE_PATH)
    requests = {
        "job": lambda headers, n: stack.client.post(
            "/v1/jobs", json={"dataset_id": dataset, "top_k": n}, headers=headers
        ),
        "mine": lambda headers, n: mine_file(stack, b"a b\n" * n, headers=headers),
        "dataset": lambda headers, n: stack.client.post(
            "/v1/datasets", files={"file": b"a\n" * n}, headers=headers
        ),
    }
    for key, send in requests.items():
        with ThreadPoolExecutor(8) as pool:
            responses = list(pool.map(send, [{"Idempotency-Key": key}] * 8, [5] * 8))
        assert len({get_json_or_fail(response)["id"] for response in responses}) == 1
        assert_problem(send({"Idempotency-Key": key}, 6), 422, "idempotency_key_reused")
    assert (stack.count_rows("jobs"), stack.count_rows("datasets")) == (2, 3)


def test_events_follow_a_job_to_its_final_state(stack):
    job = start_long_job(stack)
    statuses = []
    with stack.client.stream("GET", f"/v1/jobs/{job['id']}/events") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        for line in response.iter_lines():
            if line.startswith("data: "):
                statuses.append(json.loads(line[6:])["status"])
                stack.client.post(f"/v1/jobs/{job['id']}/cancel")
    assert (statuses[0], statuses[-1]) == ("running", "canceled")
