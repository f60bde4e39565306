"""Selections, rereads and appends, over HTTP and in SQL."""

import json

import pytest

import miner
from tests.service.conftest import assert_problem
from tests.stack import get_json_or_fail, wait_until

CSV_HEADER = b"order,item,sku,price,date,Country\n"
MARCH = CSV_HEADER + (
    b"1,tea,t,2.50,2026-03-01,France\n1,jam,j,1.10,2026-03-01,France\n"
    b"2,tea,t,2.50,2026-03-02,Spain\n2,oat,o,3,2026-03-02,Spain\n"
    b"3,tea,t,2.50,2026-03-03,France\n4,jam,j,1.10,2026-03-04,France\n"
)
APRIL = CSV_HEADER + b"5,tea,t,2.50,2026-04-01,Italy\n5,fig,f,0.05,2026-04-01,Italy\n"
MAY = CSV_HEADER + b"6,rye,r,1,2026-05-01,Spain\n"
FRANCE = {"where": {"Country": ["France"]}}


def upload_orders(stack, content=MARCH, **options):
    return stack.upload(content, **{"item_column": "item"} | options)


def post_append(stack, dataset, content, wait=60, headers=None, **fields):
    url = f"/v1/datasets/{dataset}/append?wait={wait}"
    return stack.client.post(url, files={"file": ("more", content)}, data=fields, headers=headers)


def post_reread(stack, dataset, **options):
    return stack.client.post(f"/v1/datasets/{dataset}/reread?wait=60", json=options)


def get_dataset(stack, dataset):
    return get_json_or_fail(stack.client.get(f"/v1/datasets/{dataset}?wait=60"))


def test_dataset_reports_its_metadata(stack):
    dataset = get_dataset(stack, upload_orders(stack))
    assert dataset["time_range"] == {"first": "2026-03-01T00:00:00", "last": "2026-03-04T00:00:00"}
    assert (dataset["total_value"], dataset["parent_id"], dataset["alias"]) == (12.7, None, None)
    assert dataset["attributes"][0] == {
        "name": "Country",
        "value_count": 2,
        "commonest": [{"value": "France", "count": 3}, {"value": "Spain", "count": 1}],
    }


@pytest.mark.parametrize("parts", [1, 3])
def test_job_counts_only_selected_transactions(stack, parts):
    dataset = upload_orders(stack)
    parameters = {"min_support": 0.3, "min_confidence": 0.1, **FRANCE}
    job = stack.mine(dataset, parts=parts, **parameters)
    assert job["transaction_count"] == 3
    assert job["min_count"] == 1
    assert job["parameters"]["where"] == FRANCE["where"]
    expected = miner.mine([["tea", "jam"], ["tea"], ["jam"]], min_count=1, min_confidence=0.1)
    url = f"/v1/jobs/{job['id']}"
    assert stack.get_all_pages(f"{url}/itemsets") == expected.to_polars().to_dicts()
    assert (
        stack.get_all_pages(f"{url}/rules")
        == stack.get_all_pages(f"{url}/rules", min_lift=0.1)
        == expected.rules.to_polars().to_dicts()
    )
    assert 'numberOfTransactions="3"' in stack.client.get(f"{url}/rules/export?format=pmml").text
    where_clause = "WHERE job_id = :id ORDER BY position"
    assert stack.execute_sql(f"SELECT support FROM itemsets {where_clause}", id=job["id"]) == [
        (2 / 3,),
        (2 / 3,),
        (1 / 3,),
    ]
    assert (
        stack.execute_sql(f"SELECT support, lift FROM rules {where_clause}", id=job["id"])
        == [(1 / 3, 0.75)] * 2
    )
    assert stack.execute_sql("SELECT transaction_count FROM jobs WHERE id = :id", id=job["id"]) == [
        (3,)
    ]


def test_empty_selection_succeeds_with_a_note(embedded):
    dataset = upload_orders(embedded)
    job = embedded.mine(dataset, since="2030-01-01", min_confidence=0.5)
    assert job["transaction_count"] == 0
    assert job["itemset_count"] == 0
    assert "No transaction" in job["note"]
    assert embedded.client.get(f"/v1/jobs/{job['id']}/rules/export?format=pmml").text.endswith(
        "</PMML>\n"
    )
    for route in ("items", "thresholds"):
        assert (
            embedded.client.get(f"/v1/datasets/{dataset}/{route}?since=2030").json()["data"] == []
        )
    body = {"antecedent": ["tea"], "consequent": ["jam"], "job_id": job["id"]}
    explanation = get_json_or_fail(
        embedded.client.post(f"/v1/datasets/{dataset}/explain", json=body)
    )
    assert (explanation["count"], explanation["support"], explanation["reported"]) == (
        0,
        None,
        False,
    )


def test_dataset_queries_accept_a_selection(stack):
    dataset = upload_orders(stack)
    url = f"/v1/datasets/{dataset}"
    for where in ("Country=France", json.dumps(FRANCE["where"])):
        items = stack.get_all_pages(f"{url}/items", where=where, limit=1)
        assert items == [{"item": item, "count": 2, "support": 2 / 3} for item in ("jam", "tea")]
    assert [
        row["item"] for row in stack.get_all_pages(f"{url}/items", before="2026-03-03", q="T")
    ] == [
        "tea",
        "oat",
    ]
    unfiltered, spain_only, unfiltered_again = (
        get_json_or_fail(stack.client.get(f"{url}/thresholds", params=query))
        for query in ({}, {"where_not": "Country=France"}, {})
    )
    assert spain_only == {
        "data": [{"min_count": 1, "min_support": 1, "itemsets": 3}],
        "is_complete": True,
        "transaction_count": 1,
        "max_results": 10_000_000,
    }
    assert (unfiltered, unfiltered["transaction_count"]) == (unfiltered_again, 4)

    rule = {"antecedent": ["tea"], "consequent": ["oat"]}
    job = stack.mine(dataset, min_count=1, **FRANCE)
    explanation = get_json_or_fail(
        stack.client.post(f"{url}/explain", json=rule | {"last_days": 3})
    )
    assert (explanation["transaction_count"], explanation["confidence"]) == (3, 0.5)
    rule["job_id"] = job["id"]
    explanation = get_json_or_fail(stack.client.post(f"{url}/explain", json=rule))
    assert (explanation["count"], explanation["antecedent_count"], explanation["reported"]) == (
        0,
        2,
        False,
    )
    assert_problem(
        stack.client.post(f"{url}/explain", json=rule | {"last_days": 3}), 422, "invalid_parameters"
    )


def test_invalid_selection_is_rejected_at_submission(stack):
    dataset = upload_orders(stack)
    untimed_dataset = stack.upload(b"a b\n")
    for target, selection, code, near_matches in (
        (dataset, {"where": {"Contry": ["x"]}}, "unknown_attribute", ["Country"]),
        (dataset, {"where_not": {"Country": ["Frnace"]}}, "unknown_value", ["France"]),
        (untimed_dataset, {"last_days": 3}, "no_time", None),
    ):
        response = stack.client.post("/v1/jobs", json={"dataset_id": target, **selection})
        assert assert_problem(response, 422, code).get("near_matches") == near_matches
    assert_problem(
        stack.client.get(f"/v1/datasets/{dataset}/items?where=Country=x"), 422, "unknown_value"
    )
    assert_problem(
        stack.client.get(f"/v1/datasets/{dataset}/thresholds?where=x"), 422, "invalid_parameters"
    )
    form = {"item_column": "item", "where": ["Country=Spain", "Country=Italy"]}
    assert_problem(
        stack.client.post("/v1/mine", files={"file": MARCH}, data=form), 422, "unknown_value"
    )
    assert (stack.count_rows("datasets"), stack.count_rows("jobs")) == (2, 0)
    job = get_json_or_fail(
        stack.client.post("/v1/mine?wait=60", files={"file": MARCH + APRIL}, data=form)
    )
    assert job["transaction_count"] == 2


def test_child_dataset_survives_deletion_of_its_parent(stack):
    first = upload_orders(stack)
    response = post_append(stack, first, APRIL)
    second = response.json()
    assert response.status_code == 201
    assert response.headers["location"] == f"/v1/datasets/{second['id']}"
    assert second["parent_id"] == first
    assert second["transaction_count"] == 5
    assert second["total_value"] == 15.25
    assert second["size_bytes"] == len(MARCH + APRIL)
    assert get_dataset(stack, first)["transaction_count"] == 4
    third = get_json_or_fail(post_append(stack, second["id"], MAY, keep_days=31, wait=0))["id"]
    for parent in (first, second["id"]):
        stack.client.delete(f"/v1/datasets/{parent}").raise_for_status()
    assert get_dataset(stack, third)["preview"] == [["fig", "tea"], ["rye"]]
    wait_until(lambda: not stack.count_rows("leftovers"))
    fourth = get_json_or_fail(post_reread(stack, third, item_column="sku"))
    assert (fourth["parent_id"], fourth["preview"]) == (third, [["f", "t"], ["r"]])
    stack.client.delete(f"/v1/datasets/{third}").raise_for_status()
    wait_until(lambda: not stack.count_rows("leftovers"))
    assert stack.mine(fourth["id"], min_count=1, where={"Country": ["Italy"]})["itemset_count"] == 3
    child_dataset = get_json_or_fail(post_reread(stack, fourth["id"], item_column="item"))
    assert child_dataset["transaction_count"] == 2


def test_failed_dataset_can_be_reread(stack):
    failed = get_json_or_fail(stack.client.post("/v1/datasets?wait=0", files={"file": MARCH}))["id"]
    error = get_dataset(stack, failed)["error"]
    assert_problem(post_append(stack, failed, APRIL), 409, "dataset_failed")
    assert_problem(post_reread(stack, failed, item_column="nothing"), 422, "unreadable_file")
    child_dataset = get_json_or_fail(post_reread(stack, failed, **error["readings"][0]["options"]))
    assert child_dataset["item_count"] == 3
    assert stack.count_rows("datasets") == 2


def test_reread_keeps_the_encoding(embedded):
    dataset = upload_orders(
        embedded, MARCH.replace(b"France", "Côte".encode("cp1252")), encoding="cp1252"
    )
    child_dataset = get_json_or_fail(post_reread(embedded, dataset, item_column="Country"))
    assert child_dataset["preview"][0] == ["Côte"]


def test_reread_fails_without_a_stored_source(stack):
    dataset = upload_orders(stack, keep_source="false")
    appended = get_json_or_fail(post_append(stack, dataset, APRIL))
    for dataset_id in (dataset, appended["id"]):
        assert_problem(post_reread(stack, dataset_id), 409, "source_not_kept")
    wait_until(lambda: not [path for path in stack.list_files() if path.name == "source"])
    assert appended["transaction_count"] == 5


@pytest.mark.parametrize("content", [MARCH, b"a,b\nb,c\n"])
def test_appending_the_same_file_requires_repeated_keys(stack, content):
    item_column = "item" if content is MARCH else ""
    dataset = get_dataset(stack, upload_orders(stack, content, item_column=item_column))
    assert_problem(post_append(stack, dataset["id"], content), 422, "repeated_keys")
    assert stack.count_rows("datasets") == 1
    for policy, multiplier in (("merge", 1), ("replace", 1), ("separate", 2)):
        appended = get_json_or_fail(
            post_append(stack, dataset["id"], content, repeated_keys=policy)
        )
        reread_dataset = get_json_or_fail(post_reread(stack, appended["id"], **appended["options"]))
        assert (
            appended["transaction_count"]
            == reread_dataset["transaction_count"]
            == multiplier * dataset["transaction_count"]
        )


def test_append_may_exceed_the_json_body_limit(embedded):
    rows = b"".join(b"x%d,tea,t,1,2026-04-01,Italy\n" % n for n in range(50_000))
    child_dataset = get_json_or_fail(
        post_append(embedded, upload_orders(embedded), CSV_HEADER + rows)
    )
    assert child_dataset["transaction_count"] == 50_004


def test_reread_keeps_explicit_options(embedded):
    upload_orders(
        embedded,
        MARCH.replace(b"tea", b"Tea"),
        fold_case="true",
        ignore_columns=["Country", "sku"],
        alias="d",
    )
    reread_dataset = get_json_or_fail(post_reread(embedded, "@d", date_order="dmy"))
    assert (reread_dataset["preview"][0], reread_dataset["attributes"][0]["name"]) == (
        ["jam", "tea"],
        "time.year",
    )
    reread_dataset = get_json_or_fail(post_reread(embedded, "@d", item_column="SKU"))
    assert (reread_dataset["preview"][0], reread_dataset["options"]["ignore_columns"]) == (
        ["j", "t"],
        ["Country"],
    )
    reread_dataset = get_json_or_fail(
        post_reread(embedded, "@d", layout="long", item_column="item")
    )
    assert (reread_dataset["preview"][0], reread_dataset["attributes"][0]["name"]) == (
        ["Tea", "jam"],
        "Country",
    )


def test_repeated_keys_applies_only_to_its_key_columns(embedded):
    upload_orders(embedded, alias="d")
    get_json_or_fail(post_append(embedded, "@d", MAY, repeated_keys="replace"))
    assert_problem(
        post_reread(embedded, "@d", transaction_columns=["Country"]), 422, "repeated_keys"
    )
    merged = get_json_or_fail(
        post_reread(embedded, "@d", transaction_columns=["Country"], repeated_keys="merge")
    )
    assert merged["preview"] == [["jam", "tea"], ["oat", "rye", "tea"]]


def test_item_lookup_ignores_case_and_whitespace(stack):
    dataset = stack.upload(b"Whole milk,tea\nwhole  MILK,jam\nWhole milk,tea\n")
    url = f"/v1/jobs/{stack.mine(dataset, min_count=2, min_confidence=0.5)['id']}"
    page = stack.client.get(f"{url}/itemsets", params={"contains": "WHOLE MILK"}).json()
    assert [(row["items"], row["count"]) for row in page["data"]] == [
        (["Whole milk"], 3),
        (["Whole milk", "tea"], 2),
    ]
    basket = {"items": ["whole milk"], "min_lift": 0}
    response_body = stack.client.post(f"{url}/recommendations", json=basket).json()
    assert [row["item"] for row in response_body["data"]] == ["tea"]


def test_database_stores_special_characters_unchanged(stack):
    texts = ["\\N", "\\.", "a\\", "a\\tb", "a\\\\b", "a|b", 'a "b"', "a'b", "a\nb", "c\td", "e\rf"]
    lines = [
        {"order": index // 2, "sku": text, "name": f"{text}!"} for index, text in enumerate(texts)
    ]
    options = {"transaction_columns": "order", "item_column": "sku", "name_column": "name"}
    dataset = stack.upload(json.dumps(lines).encode(), **options)
    rows = stack.execute_sql("SELECT label, name FROM items WHERE dataset_id = :id", id=dataset)
    assert sorted(map(tuple, rows)) == sorted((text, f"{text}!") for text in texts)


def test_null_clears_any_option(embedded):
    upload_orders(embedded, missing_values=["tea"], alias="d")
    nulls = dict.fromkeys(["missing_values", "ignore_columns", "bins", "comments", "confirmed"])
    assert get_json_or_fail(post_reread(embedded, "@d", **nulls))["item_count"] == 3


def test_reread_repeats_confirmations_and_key_extensions(embedded):
    upload_orders(embedded, alias="d")
    misdated = CSV_HEADER + b"7,tea,t,1,2062-04-01,Italy\n"
    assert assert_problem(post_append(embedded, "@d", misdated), 422, "ambiguous_file")["row"] == 2
    get_json_or_fail(post_append(embedded, "@d", misdated, confirmed=True))
    restarted = MARCH.replace(b"-03-", b"-04-")
    error = assert_problem(
        post_append(embedded, "@d", restarted, repeated_keys="replace"), 422, "ambiguous_file"
    )
    get_json_or_fail(post_append(embedded, "@d", restarted, **error["readings"][0]["options"]))
    child_dataset = get_json_or_fail(post_reread(embedded, "@d", item_column="sku"))
    assert child_dataset["transaction_count"] == 9
    assert_problem(post_reread(embedded, "@d", confirmed=False), 422, "ambiguous_file")
    get_json_or_fail(post_reread(embedded, "@d", confirmed=True))
    child_dataset = get_json_or_fail(post_reread(embedded, "@d", item_column="item"))
    assert child_dataset["transaction_count"] == 9


def test_returns_and_column_roles_are_reported_and_survive_a_rebuild(stack):
    header = b"order,item,size,qty,price,customer\n"
    sales = header + b"1,tee,S,2,5,ann\n1,tee,M,1,6,ann\n"
    dataset_id = stack.upload(sales, item_column=["item", "size"])
    returns = header + b"2,tee,S,-1,5,ann\n3,cap,S,-1,2,bob\n"
    dataset = get_json_or_fail(post_append(stack, dataset_id, returns))
    totals = [dataset[name] for name in ("total_value", "returned_value", "unmatched_return_value")]
    assert totals == [9, 7, 2]
    roles = ["transaction", "item", "item", "quantity", "price", "customer"]
    assert list(dataset["column_roles"].values()) == roles
    (stack.directory / "data/files/datasets" / dataset["id"] / "details").unlink()
    job = stack.mine(dataset["id"], min_count=1, max_size=1, value=True)
    itemsets = stack.get_all_pages(f"/v1/jobs/{job['id']}/itemsets")
    assert {row["items"][0]: row["value"] for row in itemsets} == {"tee / S": 5, "tee / M": 6}
    gross = get_json_or_fail(post_reread(stack, dataset["id"], net_returns=False))
    assert (gross["total_value"], gross["returned_value"]) == (16, None)


def test_bin_edges_are_accepted_in_a_form_and_in_json(embedded):
    content = b"age,kind\n5,x\n40,y\n"
    dataset = get_dataset(embedded, embedded.upload(content, layout="table", bins='{"age": [18]}'))
    assert [basket[0] for basket in dataset["preview"]] == ["age=under 18", "age=18 or more"]
    reread = get_json_or_fail(post_reread(embedded, dataset["id"], bins={"age": [1, 6]}))
    assert (reread["preview"][0][0], reread["options"]["bins"]) == ("age=1 to 5", {"age": [1, 6]})
