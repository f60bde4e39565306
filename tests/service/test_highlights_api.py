"""Highlights, predictions and recommendations over HTTP match those of the library."""

import io
import json
import threading
from pathlib import Path

import numpy as np
import openpyxl
import psutil
import pytest

import miner
from tests.service.conftest import assert_problem
from tests.stack import get_json_or_fail, wait_until

ORDERS = Path("examples/orders.csv")
CATALOG = Path("examples/catalog.csv")
JOB_PARAMETERS = [
    {"min_confidence": 0.3, "value": True, "target": "closed", "holdout": 0.2},
    {"per_item": 5, "holdout": 0.2, "parts": 2, "exclude": ["milk"]},
    {"per_item": 5, "levels": ["item", "aisle"], "where": {"country": ["France"]}},
    {"predict": ["tea", "butter"], "min_count": 3},
]


def to_json_values(rows):
    return json.loads(json.dumps(list(rows)).replace("Infinity", "null"))


@pytest.fixture(scope="module")
def shop():
    return miner.read(ORDERS).with_catalog(CATALOG)


def upload_shop(stack):
    url = f"/v1/datasets/{stack.upload(ORDERS)}/catalog?wait=60"
    return get_json_or_fail(stack.client.post(url, files={"file": CATALOG.read_bytes()}))["id"]


@pytest.mark.parametrize("parameters", JOB_PARAMETERS, ids=str)
def test_responses_match_the_library(stack, shop, parameters):
    result = miner.mine(
        shop, **{name: value for name, value in parameters.items() if name != "parts"}
    )
    job = stack.mine(upload_shop(stack), **parameters)
    url = f"/v1/jobs/{job['id']}"
    get = stack.client.get
    assert job["evaluation"] == (result.evaluation and result.evaluation.model_dump())
    assert stack.get_all_pages(f"{url}/rules") == to_json_values(result.rules.table.to_rows())
    assert get_json_or_fail(get(f"{url}/metrics"))["seconds"]
    weights = stack.execute_sql(
        "SELECT count(weight) FROM rules WHERE job_id = :job", job=job["id"]
    )
    assert weights == [(len(result.rules) if "per_item" in parameters else 0,)]

    queries = [{}, {"limit": 2}]
    if "value" in parameters:
        queries.append({"sort": "value"})
    for query in queries:
        expected = result.highlights(**query)
        response_body = get_json_or_fail(get(f"{url}/highlights", params=query))
        assert response_body == {
            "data": to_json_values(expected),
            "note": expected.note,
        }
    lines = get(f"{url}/highlights/export?format=jsonl&limit=20").text.splitlines()
    assert list(map(json.loads, lines)) == to_json_values(result.highlights())
    workbook = openpyxl.load_workbook(
        io.BytesIO(get(f"{url}/highlights/export?format=xlsx").content)
    )
    assert workbook["Highlights"].max_row == 1 + len(result.highlights(1000))

    basket = ["Bread", "tea", "no such"]
    for options in (
        {},
        {"fill": True, "limit": 200, "exclude": ["EGGS"]},
        {"sort": "lift", "min_lift": 1.3},
    ):
        expected_body = {
            "data": to_json_values(result.recommend(basket, **options)),
            "unknown_items": ["no such"],
            "job_id": job["id"],
        }
        response_body = get_json_or_fail(
            get(f"{url}/recommendations", params={"item": basket} | options)
        )
        assert response_body == expected_body
        response_body = get_json_or_fail(
            stack.client.post(f"{url}/recommendations", json={"items": basket} | options)
        )
        assert response_body == expected_body


def test_invalid_parameters_and_empty_responses(embedded):
    dataset = embedded.upload(b"size,colour,sold\nS,red,y\nM,red,n\nS,blue,y\n", layout="table")
    get = embedded.client.get
    response = embedded.client.post("/v1/jobs", json={"dataset_id": dataset, "predict": "sol"})
    assert_problem(response, 422, "unknown_item")
    job = embedded.mine(dataset, predict="Sold")
    assert (job["parameters"]["min_confidence"], job["rule_count"]) == (0.5, 1)
    assert_problem(get(f"/v1/jobs/{job['id']}/highlights?sort=value"), 422, "invalid_parameters")
    assert_problem(
        get(f"/v1/jobs/{job['id']}/recommendations?sort=score"), 422, "invalid_parameters"
    )
    url = f"/v1/jobs/{embedded.mine(dataset, per_item=3, min_count=9)['id']}"
    assert get_json_or_fail(get(f"{url}/highlights"))["data"] == []
    assert get(f"{url}/highlights/export").text == "items,count,support,lift,p_value\n"
    assert get_json_or_fail(get(f"{url}/recommendations?item=size=S"))["data"] == []
    assert_problem(
        get(f"/v1/jobs/{embedded.mine(dataset, count_only=True)['id']}/highlights"),
        409,
        "count_only",
    )


def test_large_job_precomputes_its_highlights(embedded):
    job = embedded.mine(
        embedded.upload(b"a b c d e f g h i j k l m n o p q\n" * 30 + b"z\n" * 300, delimiter=" "),
        min_count=5,
        min_size=3,
    )
    assert embedded.count_rows("highlight_picks WHERE job_id = :job", job=job["id"]) == 1
    response_body = get_json_or_fail(embedded.client.get(f"/v1/jobs/{job['id']}/highlights"))
    assert len(response_body["data"]) == 5


def test_unchanged_recommendations_return_304(embedded):
    dataset = embedded.upload(ORDERS)
    url = "/v1/jobs/@shop/recommendations?item=tea"
    embedded.mine(dataset, per_item=3, alias="shop")
    headers = {"If-None-Match": embedded.client.get(url).headers["etag"]}
    assert embedded.client.get(url, headers=headers).status_code == 304
    job = embedded.mine(dataset, per_item=4, alias="shop")
    assert get_json_or_fail(embedded.client.get(url, headers=headers))["job_id"] == job["id"]
    embedded.client.delete(f"/v1/jobs/{job['id']}")
    assert_problem(embedded.client.get(url), 404, "job_not_found")


def test_multiprocess_server_serves_recommendations_during_remining(new_stack):
    stack = new_stack("production")
    stack.serve_options = ["--workers", "2"]
    stack.start()
    night_by_job_id = {}
    responses = []
    stop_event = threading.Event()

    def mine_night(night):
        baskets = f"tea,jam{night}\n" * 5 + f"soap{night}\n" * 5
        job = stack.mine(
            stack.upload(baskets.encode(), layout="baskets", header=False), per_item=5, alias="shop"
        )
        night_by_job_id[job["id"]] = night
        return job

    def request_recommendations():
        with stack.create_client(stack.key) as client:
            while not stop_event.is_set():
                responses.append(client.get("/v1/jobs/@shop/recommendations?item=tea&fill=true"))

    job = mine_night(0)
    threads = [threading.Thread(target=request_recommendations) for _ in range(3)]
    for thread in threads:
        thread.start()
    try:
        for night in range(1, 9):
            earlier_job = job
            job = mine_night(night)
            stack.client.delete(
                f"/v1/datasets/{earlier_job['dataset_id']}?cascade=true"
            ).raise_for_status()
        wait_until(lambda: responses and responses[-1].json().get("job_id") == job["id"])
    finally:
        stop_event.set()
        for thread in threads:
            thread.join()
    for response in map(get_json_or_fail, responses):
        night = night_by_job_id[response["job_id"]]
        assert [row["item"] for row in response["data"]] == [f"jam{night}", f"soap{night}"]
    metric_name = (
        'seconds_count{method="GET",route="/v1/jobs/{job_id}/recommendations",status="200"}'
    )
    wait_until(lambda: f"{metric_name} {len(responses)}.0" in stack.client.get("/metrics").text)
    children = stack.server.list_descendants()
    stack.server.popen.terminate()
    assert stack.server.popen.wait(30) == 0
    assert psutil.wait_procs(children, 10)[1] == []


def test_multiple_server_processes_require_a_broker(new_stack):
    assert (
        "production"
        in new_stack("embedded").run_command("serve", "--workers", "2", check=False).stderr
    )


@pytest.mark.needs_processes
def test_file_of_a_deleted_job_is_unmapped(embedded):
    job = embedded.mine(embedded.upload(ORDERS), per_item=3)
    get_json_or_fail(embedded.client.get(f"/v1/jobs/{job['id']}/recommendations?item=tea"))
    server = psutil.Process(embedded.server.popen.pid)

    def is_open():
        return any(job["id"] in mapping.path for mapping in server.memory_maps())

    assert is_open()
    embedded.client.delete(f"/v1/jobs/{job['id']}")
    wait_until(lambda: not is_open())


def test_evaluation_matches_a_score_computed_by_the_client(embedded):
    lines = Path("examples/baskets.csv").read_text().splitlines(keepends=True)
    job = embedded.mine(embedded.upload("".join(lines).encode()), per_item=5, holdout=0.2)
    earlier_job = embedded.mine(embedded.upload("".join(lines[:400]).encode()), per_item=5)
    holdout_baskets = [sorted(line.strip().split(",")) for line in lines[400:] if "," in line]
    hidden_indices = np.random.default_rng(0).integers(0, list(map(len, holdout_baskets)))
    hit_count = 0
    for basket, hidden_index in zip(holdout_baskets, hidden_indices, strict=True):
        hidden_item = basket.pop(hidden_index)
        path = f"/v1/jobs/{earlier_job['id']}/recommendations"
        recommendations = get_json_or_fail(embedded.client.get(path, params={"item": basket}))[
            "data"
        ]
        hit_count += hidden_item in (row["item"] for row in recommendations)
    assert 0 < hit_count < len(holdout_baskets) == job["evaluation"]["baskets"]
    assert job["evaluation"]["hit_rate"] == hit_count / len(holdout_baskets)
