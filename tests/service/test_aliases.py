"""Aliases of datasets and jobs."""

from concurrent.futures import ThreadPoolExecutor

from tests.service.conftest import ENDLESS_JOB, assert_problem, make_dense_file, start_long_job
from tests.service.test_datasets import (
    APRIL,
    CSV_HEADER,
    MARCH,
    MAY,
    get_dataset,
    post_append,
    post_reread,
    upload_orders,
)
from tests.stack import get_json_or_fail, wait_until


def list_ids(stack, path, **query):
    return [row["id"] for row in stack.get_all_pages(path, **query)]


def test_nightly_append_and_job_need_only_aliases(stack):
    upload_orders(stack, alias="orders")
    for day, transaction_count in ((APRIL, 5), (MAY, 2)):
        dataset = get_json_or_fail(post_append(stack, "@orders", day))
        job = stack.mine("@orders", alias="shop", last_days=35, min_count=1, min_confidence=0.1)
        assert (job["dataset_id"], job["transaction_count"]) == (dataset["id"], transaction_count)
        assert stack.get_job("@shop") == job
        assert job["alias"] == "shop"
        assert "alias" not in job["parameters"]
    assert list_ids(stack, "/v1/datasets", alias="orders") == [dataset["id"]]
    assert (
        list_ids(stack, "/v1/jobs", alias="@shop")
        == list_ids(stack, "/v1/jobs", dataset_id="@orders")
        == [job["id"]]
    )
    assert get_dataset(stack, dataset["parent_id"])["alias"] is None

    for path in ("itemsets", "rules", "metrics", "events", "rules/export", "itemsets/export"):
        by_alias, by_id = (
            stack.client.get(f"/v1/jobs/{name}/{path}") for name in ("@shop", job["id"])
        )
        assert (by_alias.status_code, by_alias.text) == (200, by_id.text)
    recommendations = stack.client.post("/v1/jobs/@shop/recommendations", json={"items": ["fig"]})
    assert get_json_or_fail(recommendations)["data"][0]["item"] == "tea"
    body = {"antecedent": ["fig"], "job_id": "@shop"}
    response_body = get_json_or_fail(stack.client.post("/v1/datasets/@orders/explain", json=body))
    assert response_body["reported"]
    for path in ("items", "thresholds"):
        assert get_json_or_fail(stack.client.get(f"/v1/datasets/@orders/{path}"))["data"]
    assert get_json_or_fail(stack.client.post("/v1/jobs/@shop/cancel")) == job
    for path in ("/v1/jobs/@shop", "/v1/datasets/@orders"):
        stack.client.delete(path).raise_for_status()
        assert "alias" in stack.client.get(path).json()["detail"]


def test_concurrent_appends_all_apply(stack):
    upload_orders(stack, alias="orders")
    files = [CSV_HEADER + b"n%d,tea,t,1,2026-04-01,Italy\n" % n for n in range(6)] + [
        b"junk\n",
        MARCH,
    ]
    with ThreadPoolExecutor(len(files)) as pool:
        status_codes = list(
            pool.map(lambda file: post_append(stack, "@orders", file).status_code, files)
        )
    assert status_codes == [201] * 6 + [422] * 2
    assert get_dataset(stack, "@orders")["transaction_count"] == 10
    child_dataset = get_json_or_fail(post_reread(stack, "@orders", item_column="sku"))
    assert child_dataset["transaction_count"] == 10
    assert get_dataset(stack, "@orders")["options"]["item_column"] == "sku"


def test_queued_appends_form_a_chain(new_stack):
    stack = new_stack("production")
    stack.start_server()
    form = {"alias": "orders", "item_column": "item"}
    get_json_or_fail(stack.client.post("/v1/datasets?wait=0", files={"file": MARCH}, data=form))
    datasets = [
        get_json_or_fail(post_append(stack, "@orders", file, wait=0))
        for file in (APRIL, b"junk\n", MAY)
    ]
    job = stack.submit("@orders", alias="shop")
    assert_problem(stack.client.get("/v1/datasets/@orders"), 404, "dataset_not_found")
    assert_problem(post_append(stack, datasets[0]["id"], MAY), 409, "dataset_not_ready")
    stack.start_worker()
    stack.start_worker()
    assert stack.wait_for_job(job["id"])["transaction_count"] == 6
    assert get_dataset(stack, "@orders")["parent_id"] == datasets[0]["id"]
    assert get_dataset(stack, datasets[1]["id"])["status"] == "failed"
    assert get_dataset(stack, datasets[1]["id"])["alias"] is None
    stack.delete_all_datasets()
    wait_until(lambda: not stack.list_remaining_data())


def test_alias_moves_only_on_success_and_never_to_an_older_job(new_stack):
    stack = new_stack("embedded", worker_concurrency=2).start()
    dataset = upload_orders(stack)
    first = stack.mine(dataset, alias="shop")
    endless_job = start_long_job(
        stack, stack.upload(make_dense_file()), alias="shop", **ENDLESS_JOB
    )
    assert stack.get_job("@shop")["id"] == first["id"]
    stack.client.post(f"/v1/jobs/{endless_job['id']}/cancel")
    assert list_ids(stack, "/v1/jobs", alias="shop") == [first["id"]]

    earlier_job_id = stack.submit(dataset, alias="shop")["id"]
    stack.wait_for_job(earlier_job_id)
    slow_job = start_long_job(stack, endless_job["dataset_id"], **ENDLESS_JOB)
    start_long_job(stack, endless_job["dataset_id"], **ENDLESS_JOB)
    delayed_job_id, later_job_id = (stack.submit(dataset, alias="shop")["id"] for _ in range(2))
    stack.execute_sql(
        "UPDATE tasks SET due_at = '2999-01-01 00:00:00.000000' WHERE job_id = :id",
        id=delayed_job_id,
    )
    stack.client.post(f"/v1/jobs/{slow_job['id']}/cancel")
    assert stack.wait_for_job(later_job_id)["alias"] == "shop"
    stack.execute_sql(
        "UPDATE tasks SET due_at = '2000-01-01 00:00:00.000000' WHERE job_id = :id",
        id=delayed_job_id,
    )
    assert (stack.wait_for_job(delayed_job_id)["status"], stack.get_job("@shop")["id"]) == (
        "succeeded",
        later_job_id,
    )


def test_append_with_another_alias_leaves_the_first(embedded):
    first = upload_orders(embedded, alias="orders")
    get_json_or_fail(post_append(embedded, "@orders", APRIL, alias="trial"))
    get_json_or_fail(post_append(embedded, first, MAY))
    assert get_dataset(embedded, "@orders")["id"] == first
    assert get_dataset(embedded, "@trial")["parent_id"] == first


def test_idempotent_append_is_applied_once(stack):
    upload_orders(stack, alias="orders")
    headers = {"Idempotency-Key": "night"}
    first, repeated = (
        get_json_or_fail(post_append(stack, "@orders", APRIL, headers=headers)) for _ in range(2)
    )
    assert first == repeated
    assert_problem(
        post_append(stack, "@orders", MAY, headers=headers), 422, "idempotency_key_reused"
    )


def test_cursor_is_invalid_after_its_alias_moves(embedded):
    dataset = upload_orders(embedded)
    embedded.mine(dataset, alias="shop", min_count=1)
    cursor = embedded.client.get("/v1/jobs/@shop/itemsets?limit=1").json()["next_cursor"]
    embedded.mine(dataset, alias="shop", min_count=2)
    assert_problem(
        embedded.client.get(f"/v1/jobs/@shop/itemsets?cursor={cursor}"), 422, "invalid_cursor"
    )


def test_alias_is_scoped_to_its_owner(production):
    dataset_id = upload_orders(production, alias="orders")
    with production.create_client(production.create_key("rival")) as other_client:
        assert_problem(
            other_client.post("/v1/datasets/@orders/append", files={"file": MAY}),
            404,
            "dataset_not_found",
        )
        assert_problem(
            other_client.post(f"/v1/datasets/{dataset_id}/reread", json={}),
            404,
            "dataset_not_found",
        )
        get_json_or_fail(
            other_client.post("/v1/datasets", files={"file": b"a b\n"}, data={"alias": "orders"})
        )
        other_client.delete("/v1/datasets/@orders").raise_for_status()
    assert get_dataset(production, "@orders")["id"] == dataset_id
    response = production.client.post("/v1/jobs", json={"dataset_id": dataset_id, "alias": "a/b"})
    assert_problem(response, 422, "invalid_parameters")


def test_retention_keeps_aliased_resources(new_stack):
    stack = new_stack("embedded", retention_days=1 / 86_400).start()
    upload_orders(stack, alias="orders")
    mined_dataset_id = get_json_or_fail(post_append(stack, "@orders", APRIL))["id"]
    job = stack.mine("@orders", alias="shop")["id"]
    stack.mine("@orders")
    newest_id = get_json_or_fail(post_append(stack, "@orders", MAY))["id"]
    upload_orders(stack)
    wait_until(lambda: list_ids(stack, "/v1/datasets") == [newest_id, mined_dataset_id])
    assert list_ids(stack, "/v1/jobs") == [job]
    child_dataset = get_json_or_fail(post_reread(stack, "@orders", item_column="sku"))
    assert child_dataset["transaction_count"] == 6


def set_alias(stack, name, **target):
    return stack.client.put(f"/v1/aliases/{name}", json=target)


def test_empty_job_leaves_the_alias_and_reports_why(stack):
    dataset = upload_orders(stack)
    options = {"alias": "shop", "min_confidence": 0.1}
    first = stack.mine(dataset, min_count=4, **options)
    assert (first["rule_count"], first["alias"]) == (0, "shop")
    nonempty_job = stack.mine(dataset, min_count=1, **options)
    empty_job = stack.mine(dataset, min_count=2, **options)
    assert (empty_job["status"], empty_job["rule_count"], empty_job["alias"]) == (
        "succeeded",
        0,
        None,
    )
    assert (
        f"stays with {nonempty_job['id']}, because this job has no rules. No " in empty_job["note"]
    )
    assert "has no rules" in stack.mine(dataset, alias="shop")["note"]
    assert stack.get_job("@shop")["id"] == nonempty_job["id"]


def test_alias_can_be_set_listed_and_deleted(stack):
    dataset = upload_orders(stack, alias="shop")
    old, new = (stack.mine(dataset, alias="shop")["id"] for _ in range(2))
    trial = stack.mine(dataset, alias="trial")["id"]
    assert get_json_or_fail(set_alias(stack, "shop", job_id=old))["job_id"] == old
    assert [stack.get_job(job)["alias"] for job in ("@shop", old, new)] == ["shop", "shop", None]

    get_json_or_fail(set_alias(stack, "@shop", job_id="@trial"))
    assert stack.get_all_pages("/v1/aliases", limit=2) == [
        {"name": "shop", "kind": "dataset", "dataset_id": dataset, "job_id": None},
        {"name": "shop", "kind": "job", "dataset_id": None, "job_id": trial},
        {"name": "trial", "kind": "job", "dataset_id": None, "job_id": trial},
    ]
    assert (
        list_ids(stack, "/v1/jobs", alias="trial")
        == list_ids(stack, "/v1/jobs", alias="shop")
        == [trial]
    )
    newest_id = stack.mine(dataset, alias="shop")["id"]
    assert (stack.get_job("@shop")["id"], stack.get_job("@trial")["alias"]) == (newest_id, "trial")

    stack.client.delete("/v1/aliases/shop?kind=job").raise_for_status()
    assert (stack.get_job(newest_id)["alias"], get_dataset(stack, "@shop")["id"]) == (None, dataset)
    assert_problem(stack.client.delete("/v1/aliases/shop?kind=job"), 404, "alias_not_found")


def test_append_continues_from_a_reassigned_alias(stack):
    first = upload_orders(stack, alias="orders")
    abandoned_id = get_json_or_fail(post_append(stack, "@orders", APRIL))["id"]
    get_json_or_fail(set_alias(stack, "orders", dataset_id=first))
    appended = get_json_or_fail(post_append(stack, "@orders", MAY))
    assert (appended["parent_id"], appended["transaction_count"], appended["child_ids"]) == (
        first,
        5,
        [],
    )
    child_ids = {row["id"]: row["child_ids"] for row in stack.get_all_pages("/v1/datasets")}
    response_body = get_dataset(stack, first)
    assert child_ids[first] == response_body["child_ids"] == [abandoned_id, appended["id"]]


def test_invalid_alias_target_is_rejected(production):
    dataset = upload_orders(production)
    running = start_long_job(production)["id"]
    assert_problem(set_alias(production, "shop"), 422, "invalid_parameters")
    assert_problem(set_alias(production, "a b", dataset_id=dataset), 422, "invalid_parameters")
    assert_problem(set_alias(production, "shop", job_id=running), 409, "job_not_succeeded")
    get_json_or_fail(set_alias(production, "mine", dataset_id=dataset))
    with production.create_client(production.create_key("neighbour")) as other_client:
        assert_problem(
            other_client.put("/v1/aliases/x", json={"dataset_id": dataset}),
            404,
            "dataset_not_found",
        )
        assert_problem(other_client.delete("/v1/aliases/mine"), 404, "alias_not_found")
        assert other_client.get("/v1/aliases").json()["data"] == []


def test_append_with_create_uploads_first_and_appends_later(stack):
    form = {"create": True, "item_column": "sku", "repeated_keys": "replace", "keep_days": 2}
    assert_problem(post_append(stack, "@orders", MARCH), 404, "dataset_not_found")
    first = get_json_or_fail(post_append(stack, "@orders", MARCH, **form))
    assert first["made_by"] == "upload"
    assert first["alias"] == "orders"
    assert first["preview"] == [["t"], ["j"]]
    assert get_json_or_fail(post_reread(stack, first["id"]))["transaction_count"] == 2
    second = get_json_or_fail(post_append(stack, "@orders", APRIL, **form))
    assert (second["parent_id"], second["preview"]) == (first["id"], [["f", "t"]])
    counts = [(file["transaction_count"], file["expired_count"]) for file in second["files"]]
    assert counts == [(4, 2), (1, 2)]
    assert_problem(post_append(stack, "@orders", MAY, item_column="sku"), 422, "invalid_parameters")
    assert_problem(post_append(stack, first["id"], MAY, create=True), 422, "invalid_parameters")


def test_queued_requests_keep_their_options(new_stack):
    stack = new_stack("production")
    stack.start_server()
    form = {"create": True, "item_column": "item", "value_column": "price"}
    invalid, first, second = (
        get_json_or_fail(post_append(stack, "@orders", file, wait=0, **form))
        for file in (b"x\n", MARCH, APRIL)
    )
    body = {"value_column": None, "missing_values": None}
    cleared = get_json_or_fail(stack.client.post("/v1/datasets/@orders/reread?wait=0", json=body))
    worker = stack.start_worker()
    assert "value_column" not in get_dataset(stack, cleared["id"])["options"]
    assert [
        get_dataset(stack, row["id"])["transaction_count"] for row in (invalid, first, second)
    ] == [
        None,
        4,
        5,
    ]

    get_json_or_fail(post_reread(stack, "@orders", value_column="price"))
    worker.kill()
    get_json_or_fail(post_append(stack, "@orders", MAY, wait=0))
    assert_problem(set_alias(stack, "orders", dataset_id=first["id"]), 409, "dataset_not_ready")
    cleared = get_json_or_fail(stack.client.post("/v1/datasets/@orders/reread?wait=0", json=body))
    stack.start_worker()
    cleared = get_dataset(stack, cleared["id"])
    assert "value_column" not in cleared["options"]
    assert cleared["transaction_count"] == 6
