"""Rules, thresholds, explanations and recommendations over HTTP."""

import json
import math

import polars as pl
import pytest

from miner.results.measures import LOWER_IS_BETTER, MEASURES
from tests.conftest import ROOT
from tests.service.conftest import EXAMPLE_PATH, assert_problem
from tests.stack import get_json_or_fail

# With an item in every basket and a certain rule, so that measures are 0/0, infinite and tied.
TIED_BASKETS = b"e a b\ne a b\ne a c\ne b c\ne c d\ne c d\ne\n"


def compute_sort_key(rule, measure):
    value = rule[measure]
    if measure == "conviction" and value is None and rule["consequent_count"] < 7:
        value = math.inf
    return (1, 0) if value is None else (0, value if measure in LOWER_IS_BETTER else -value)


def test_every_sort_paginates_through_ties_and_nulls(stack):
    job = stack.mine(stack.upload(TIED_BASKETS), min_count=1, min_confidence=0, min_improvement=-1)
    path = f"/v1/jobs/{job['id']}/rules"
    all_rules = stack.get_all_pages(path, limit=10_000)
    assert len(all_rules) == job["rule_count"] == job["rule_tests"]
    for measure in MEASURES:
        expected = sorted(all_rules, key=lambda rule: compute_sort_key(rule, measure))
        assert stack.get_all_pages(path, sort=measure, limit=4) == expected, measure
        lines = stack.client.get(
            f"{path}/export", params={"sort": measure, "format": "jsonl"}
        ).text.splitlines()
        assert list(map(json.loads, lines)) == expected


def test_sql_view_computes_the_same_measures(stack):
    convictions = set()
    for source in (TIED_BASKETS, b"a b\n" * 70_000 + b"a\nb\nc\n" * 50_000):
        job = stack.mine(stack.upload(source), min_count=1, min_confidence=0, min_improvement=-1)
        exported = stack.client.get(f"/v1/jobs/{job['id']}/rules/export?format=parquet").content
        query = f"SELECT {', '.join(MEASURES)} FROM rules WHERE job_id = :id ORDER BY position"
        sql_rows = stack.execute_sql(query, id=job["id"])
        for row, exported_row in zip(
            sql_rows, pl.read_parquet(exported)[MEASURES].rows(), strict=True
        ):
            assert list(row) == [
                value and pytest.approx(value, rel=1e-14, abs=0) for value in exported_row
            ]
        convictions |= {row.conviction for row in sql_rows}
    assert {math.inf, None} < convictions


def test_rule_filters(stack):
    job = stack.mine(stack.upload(EXAMPLE_PATH), min_count=5, min_confidence=0.2)
    path = f"/v1/jobs/{job['id']}/rules"
    all_rules = stack.get_all_pages(path, limit=10_000)
    for filters, predicate in [
        (
            {"antecedent": ["pasta", "basil"]},
            lambda rule: {"pasta", "basil"} <= set(rule["antecedent"]),
        ),
        (
            {"consequent": "butter", "min_confidence": 0.75},
            lambda rule: rule["consequent"] == ["butter"] and rule["confidence"] >= 0.75,
        ),
        (
            {"contains": ["tea", "honey"], "min_lift": 6},
            lambda rule: (
                {"tea", "honey"} <= {*rule["antecedent"], *rule["consequent"]} and rule["lift"] >= 6
            ),
        ),
    ]:
        expected = list(filter(predicate, all_rules))
        assert stack.get_all_pages(path, limit=7, **filters) == expected != []
        exported = stack.client.get(f"{path}/export", params=filters | {"format": "parquet"})
        assert pl.read_parquet(exported.content)["lift"].to_list() == [
            rule["lift"] for rule in expected
        ]
    cursor = stack.client.get(path).json()["next_cursor"]
    assert_problem(
        stack.client.get(path, params={"cursor": cursor, "sort": "zhang"}), 422, "invalid_cursor"
    )
    assert_problem(stack.client.get(f"{path}/export?format=fimi"), 422, "invalid_parameters")


def test_thresholds_are_exact_and_cached(stack):
    dataset = stack.upload(EXAMPLE_PATH)
    rows = get_json_or_fail(stack.client.get(f"/v1/datasets/{dataset}/thresholds"))["data"]
    assert [row["min_count"] for row in rows] == sorted(
        {row["min_count"] for row in rows}, reverse=True
    )
    assert (
        stack.mine(dataset, min_support=rows[-1]["min_support"])["itemset_count"]
        == rows[-1]["itemsets"]
    )
    task_count = stack.read_logs().count('"kind": "answer"')
    assert stack.client.get(f"/v1/datasets/{dataset}/thresholds").json()["data"] == rows
    assert stack.read_logs().count('"kind": "answer"') == task_count


@pytest.mark.parametrize(
    "parameters",
    [
        {"exclude": ["Milk", "eggs"], "target": "closed"},
        {"include": ["bread"], "min_size": 2, "max_size": 3},
        {"exclude": ["milk"], "levels": ["category"], "since": "2026-03"},
    ],
)
def test_thresholds_match_a_job_with_the_same_parameters(embedded, parameters):
    dataset = embedded.upload(ROOT / "examples/shop.csv", category_columns="category")
    url = f"/v1/datasets/{dataset}/thresholds"
    unfiltered_thresholds = get_json_or_fail(embedded.client.get(url))
    for point in get_json_or_fail(embedded.client.get(url, params=parameters))["data"][::4]:
        job = embedded.mine(dataset, min_support=point["min_support"], **parameters)
        assert job["itemset_count"] == point["itemsets"]
    assert job["itemset_count"] > 0
    assert get_json_or_fail(embedded.client.get(url)) == unfiltered_thresholds
    assert_problem(embedded.client.get(url, params={"exclude": "caviar"}), 422, "unknown_item")


def test_count_route_matches_the_filtered_list(stack):
    job = stack.mine(stack.upload(EXAMPLE_PATH), min_count=10, min_confidence=0.1)
    for table_name, filters in [
        ("rules", {}),
        ("rules", {"consequent": "Bread", "min_lift": 1.2, "sort": "zhang"}),
        ("itemsets", {"contains": ["milk", "bread"], "min_size": 3}),
    ]:
        url = f"/v1/jobs/{job['id']}/{table_name}"
        count = get_json_or_fail(stack.client.get(f"{url}/count", params=filters))["count"]
        assert count == len(stack.get_all_pages(url, **filters)) > 0


def test_lookup_matches_labels_and_names(stack):
    lines = b"order,sku,description\n1,POST,Postage\n1,A1,Red mug\n2,A1,Red mug\n2,B2,Blue mug\n"
    columns = {"transaction_columns": "order", "item_column": "sku", "name_column": "description"}
    dataset = stack.upload(lines, **columns)
    query = {"item": ["post", "mug", "postgae", "zzz"]}
    matches = get_json_or_fail(stack.client.get(f"/v1/datasets/{dataset}/lookup", params=query))[
        "data"
    ]
    assert [(entry["item"], entry["name"]) for entry in matches[:2]] == [
        ("POST", "Postage"),
        (None, None),
    ]
    near_matches = [[match["item"] for match in entry["near_matches"]] for entry in matches]
    assert near_matches == [[], ["A1", "B2"], ["POST"], []]
    response = stack.client.post("/v1/jobs", json={"dataset_id": dataset, "exclude": ["postage"]})
    assert assert_problem(response, 422, "unknown_item")["near_matches"] == ["POST"]
    dataset_body = get_json_or_fail(stack.client.get(f"/v1/datasets/{dataset}"))
    assert dataset_body["column_names"] == ["order", "sku", "description"]


@pytest.mark.parametrize(
    ("antecedent", "consequent", "parameters"),
    [
        (["d"], ["c"], []),
        (["a"], ["b"], ["min_confidence"]),
        (["a", "c"], [], ["min_count"]),
        (["a"], ["d"], ["min_count"]),
    ],
)
def test_explain_names_the_excluding_parameters(stack, antecedent, consequent, parameters):
    dataset = stack.upload(TIED_BASKETS)
    job = stack.mine(dataset, min_count=2, min_confidence=0.7)
    body = {"antecedent": antecedent, "consequent": consequent, "job_id": job["id"]}
    response_body = get_json_or_fail(
        stack.client.post(f"/v1/datasets/{dataset}/explain", json=body)
    )
    matching_baskets = [
        sorted(line.split())
        for line in TIED_BASKETS.decode().splitlines()
        if {*antecedent, *consequent} <= set(line.split())
    ]
    assert (response_body["count"], response_body["sample_baskets"]) == (
        len(matching_baskets),
        matching_baskets,
    )
    assert response_body["reported"] == (not parameters)
    assert [reason["parameter"] for reason in response_body["reasons"]] == parameters


def test_explain_without_a_job_and_with_invalid_items(stack):
    path = f"/v1/datasets/{stack.upload(TIED_BASKETS)}/explain"
    response_body = get_json_or_fail(
        stack.client.post(path, json={"antecedent": ["a"], "consequent": ["b"]})
    )
    assert (response_body["confidence"], response_body["reported"]) == (2 / 3, None)
    assert_problem(stack.client.post(path, json={"antecedent": ["z"]}), 422, "unknown_item")
    assert_problem(
        stack.client.post(path, json={"antecedent": ["a"], "consequent": ["a"]}),
        422,
        "invalid_parameters",
    )


def test_recommendations(stack):
    dataset = stack.upload(TIED_BASKETS)
    job = stack.mine(dataset, min_count=1, min_confidence=0.3)
    path = f"/v1/jobs/{job['id']}/recommendations"
    basket = {"items": ["a", "e", "zz"]}
    for options, expected in (({}, {"b": 2 / 3}), ({"min_lift": 0}, {"b": 2 / 3, "c": 4 / 7})):
        response_body = get_json_or_fail(stack.client.post(path, json=basket | options))
        assert {row["item"]: row["rule"]["confidence"] for row in response_body["data"]} == expected
    assert response_body["unknown_items"] == ["zz"]
    assert_problem(
        stack.client.post(
            f"/v1/jobs/{stack.mine(dataset)['id']}/recommendations", json={"items": []}
        ),
        409,
        "no_rules",
    )
