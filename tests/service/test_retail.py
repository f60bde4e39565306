"""Names, levels, values, changes and workbooks match the library over HTTP and in SQL."""

import io
import shutil

import openpyxl
import polars as pl
import pytest

import miner
from miner.results.export import xlsx
from tests.conftest import ROOT
from tests.released.snapshot import query_rows
from tests.service.conftest import EXAMPLE_PATH, assert_problem, make_single_basket_file
from tests.service.test_corruption import find_stored_files
from tests.stack import get_json_or_fail
from tests.test_command_line import run_mine_command

CATALOG = (ROOT / "examples/catalog.csv").read_bytes()
# In the north, tea comes with lemons and is far more popular.
ORDERS = (ROOT / "examples/orders.csv").read_bytes() + "".join(
    f"{5000 + n},2026-03-01 10:00,North,{item},1,2.50\n"
    for n in range(300)
    for item in [("tea", "lemons", "rice"), ("tea", "lemons"), ("rice", "milk")][n % 3]
).encode()
JOB_PARAMETERS = {"levels": ["item", "aisle"], "where": {"country": ["North"]}, "baseline": "rest"}
JOB_PARAMETERS |= {"min_support": 0.03, "min_confidence": 0.2, "value": True}


def add_catalog(stack, dataset):
    return get_json_or_fail(
        stack.client.post(f"/v1/datasets/{dataset}/catalog", files={"file": CATALOG})
    )


@pytest.mark.parametrize("parts", [1, 3])
def test_every_table_matches_over_http_in_sql_and_after_a_rebuild(stack, parts):
    dataset = add_catalog(stack, stack.upload(ORDERS))
    assert dataset["levels"] == ["item", "aisle", "department"]
    job = stack.mine(dataset["id"], parts=parts, **JOB_PARAMETERS)
    itemsets = miner.mine(
        miner.read(ORDERS).with_catalog(CATALOG), sort_ties=True, **JOB_PARAMETERS
    )
    assert job["comparison"] == itemsets.result.summarize_comparison()
    url = f"/v1/jobs/{job['id']}"
    response_body = get_json_or_fail(stack.client.get(f"{url}/changes"))
    assert response_body.items() >= itemsets.changes().summarize_selections().items()
    for kind_name, table in itemsets.result.tables.items():
        path, query = (
            ("changes", {"kind": "rules"}) if kind_name == "rule_changes" else (kind_name, {})
        )
        frame = table.to_string_polars()
        expected = frame.with_columns(pl.col(pl.Float64).replace(float("inf"), None)).to_dicts()
        assert stack.get_all_pages(f"{url}/{path}", limit=7, **query) == expected != []
        for _ in range(2):
            export = stack.client.get(f"{url}/{path}/export", params=query | {"format": "parquet"})
            assert pl.read_parquet(io.BytesIO(export.content)).equals(frame)
            shutil.rmtree(*find_stored_files(stack, "results/*"))
            stack.client.get(f"{url}/itemsets/export?limit=1").raise_for_status()
        sql_rows = query_rows(stack, f"SELECT * FROM {kind_name} ORDER BY position")
        for name in set(sql_rows[0]) & set(frame.columns) - {"conviction"}:
            assert [row[name] for row in sql_rows] == (
                frame[name].to_list()
                if frame[name].dtype == pl.List
                else pytest.approx(frame[name].to_list())
            )
    for table_name in ("itemsets", "rules"):
        best = stack.get_all_pages(
            f"{url}/{table_name}", sort="value", contains="AISLE=fruit", limit=2
        )
        assert (
            [row["value"] for row in best]
            == sorted((row["value"] for row in best), reverse=True)
            != []
        )
    (best, *_) = get_json_or_fail(
        stack.client.post(f"{url}/recommendations", json={"items": ["tea"]})
    )["data"]
    assert best["name"] in best["rule"]["consequent_names"]


def test_catalog_survives_appends_rereads_and_corruption(stack):
    stack.upload(ROOT / "examples/orders.csv", alias="shop")
    add_catalog(stack, "@shop")
    next_day_file = {"file": (ROOT / "examples/next-day.csv").read_bytes()}
    get_json_or_fail(stack.client.post("/v1/datasets/@shop/append", files=next_day_file))
    reread_dataset = get_json_or_fail(
        stack.client.post("/v1/datasets/@shop/reread", json={"fold_case": True})
    )
    shutil.rmtree(*find_stored_files(stack, f"datasets/{reread_dataset['id']}"))
    assert stack.mine("@shop", levels=["department"], min_count=1, max_size=1)["itemset_count"] == 3
    for query in ({}, {"last_days": 999}):
        (tea,) = stack.get_all_pages("/v1/datasets/@shop/items", q="BRAND TEA", **query)
        assert (tea["item"], tea["name"]) == ("tea", "Own-brand tea")
    assert len(stack.get_all_pages("/v1/datasets/@shop/items")) == reread_dataset["item_count"]
    assert len(stack.get_all_pages("/v1/datasets/@shop/items", levels="department")) == 3
    body = {"antecedent": ["aisle=dairy"], "levels": ["aisle"]}
    explanation = get_json_or_fail(stack.client.post("/v1/datasets/@shop/explain", json=body))
    assert 0 < explanation["value"] < explanation["basket_value"]
    country_dataset = get_json_or_fail(
        stack.client.post("/v1/datasets/@shop/reread", json={"item_column": "country"})
    )
    assert "catalog_not_used" in [note["code"] for note in country_dataset["notes"]]


def test_invalid_parameters_are_rejected_at_submission(embedded):
    basket_dataset = embedded.upload(EXAMPLE_PATH)
    orders = embedded.upload(ORDERS)
    for dataset, parameters, code in (
        (basket_dataset, {"value": True}, "no_values"),
        (basket_dataset, {"levels": ["aisle"]}, "invalid_parameters"),
        (orders, {"since": "2026-02", "baseline": {"before": "2026-03"}}, "invalid_parameters"),
        (orders, {"since": "2026-02", "baseline": {"where": "land=x"}}, "unknown_attribute"),
    ):
        assert_problem(
            embedded.client.post("/v1/jobs", json={"dataset_id": dataset, **parameters}), 422, code
        )
    invalid_catalog = {"file": CATALOG + b"tea,Tea,fruit,fresh\n"}
    assert_problem(
        embedded.client.post(f"/v1/datasets/{orders}/catalog", files=invalid_catalog),
        422,
        "unreadable_file",
    )
    url = f"/v1/jobs/{embedded.mine(basket_dataset)['id']}"
    assert_problem(embedded.client.get(f"{url}/changes"), 409, "no_baseline")
    for path in ("itemsets", "itemsets/export"):
        assert_problem(embedded.client.get(f"{url}/{path}?sort=value"), 422, "invalid_parameters")
    form = {"where": "country=North", "baseline": "country=France"}
    job = get_json_or_fail(
        embedded.client.post("/v1/mine?wait=60", files={"file": ORDERS}, data=form)
    )
    assert job["comparison"]["transaction_count"] == 300


def test_xlsx_export_has_typed_cells_and_a_row_limit(embedded):
    labels = ["=1+1", "007", "<é> & _x0041_", "a\x07b"]
    content = "order,item,price\n" + "".join(
        f"{n},{label},1234.5\n" for n in (1, 2) for label in labels
    )
    upload_response = embedded.client.post(
        "/v1/datasets", files={"file": ("März; 100%.csv.gz", content.encode())}
    )
    job = embedded.mine(
        get_json_or_fail(upload_response)["id"], min_support=0.5, max_size=1, value=True
    )
    url = f"/v1/jobs/{job['id']}/itemsets/export"
    response = embedded.client.get(url, params={"format": "xlsx"})
    assert response.headers["content-disposition"].endswith("''M%C3%A4rz_%20100_-itemsets.xlsx")
    assert pl.read_excel(response.content)["Items"].to_list() == sorted(labels)
    sheet, settings = openpyxl.load_workbook(io.BytesIO(response.content))
    assert sheet.freeze_panes == "A2"
    assert [cell.value for cell in sheet[1]] == [
        "Items",
        "Transactions",
        "Support",
        "Value",
        "Basket value",
    ]
    assert [(cell.value, cell.data_type, cell.number_format) for cell in sheet[4]] == [
        ("=1+1", "s", "@"),
        (2, "n", "#,##0"),
        (1, "n", "0.00%"),
        (2469, "n", "#,##0.00"),
        (9876, "n", "#,##0.00"),
    ]
    assert (
        dict(settings.values).items()
        >= {"Dataset": "März; 100%.csv.gz", "min_support": 0.5}.items()
    )
    assert embedded.client.get(url, params={"bom": True, "limit": 1}).content.startswith(
        b"\xef\xbb\xbfitems,"
    )

    job = embedded.mine(embedded.upload(make_single_basket_file(21)), min_count=1, max_size=11)
    url = f"/v1/jobs/{job['id']}/itemsets/export"
    error = assert_problem(embedded.client.get(f"{url}?format=xlsx"), 422, "invalid_parameters")
    assert "limit" in error["detail"] and f"{xlsx.MAX_SHEET_ROWS:,}" in error["detail"]
    assert (
        pl.read_excel(embedded.client.get(f"{url}?format=xlsx&limit=70000").content).height
        == 70_000
    )


@pytest.mark.slow
def test_command_line_supports_catalogs_values_and_baselines(tmp_path):
    orders = tmp_path / "orders.csv"
    orders.write_bytes(ORDERS)
    arguments = [orders, "--catalog", ROOT / "examples/catalog.csv", "--min-support", 0.03]
    best = run_mine_command(
        *arguments, "--levels", "department", "--value", "--sort", "value", "--limit", 2
    )
    assert best.stdout.splitlines()[0] == "items,count,support,value,basket_value"
    assert pl.read_csv(best.stdout.encode())["value"].is_sorted(descending=True)
    comparison_arguments = [
        *arguments,
        "--where",
        "country=North",
        "--baseline",
        "rest",
        "--min-confidence",
        0.2,
    ]
    assert run_mine_command(*comparison_arguments, "-o", tmp_path / "changes.xlsx").returncode == 0
    assert {"If (names)", "Baseline confidence"} <= set(
        pl.read_excel(tmp_path / "changes.xlsx").columns
    )
    assert "needs --catalog" in run_mine_command(orders, "--catalog-name-column", "x").stderr


def test_basket_includes_the_groups_of_its_items(embedded):
    dataset = add_catalog(embedded, embedded.upload(ORDERS))["id"]
    job = embedded.mine(dataset, levels=["item", "aisle"], min_support=0.02, min_confidence=0.05)
    body = {"items": ["lemons"], "limit": 50}
    recommendations = embedded.client.post(
        f"/v1/jobs/{job['id']}/recommendations", json=body
    ).json()["data"]
    assert "aisle=fruit" not in [row["item"] for row in recommendations]
    assert any("aisle=fruit" in row["rule"]["antecedent"] for row in recommendations)
    parameters = {"antecedent": ["tea"]}
    job = embedded.mine(dataset, levels=["item", "aisle"], exclude=["tea"], min_support=0.1)
    without_job, with_job = (
        embedded.client.post(f"/v1/datasets/{dataset}/explain", json=parameters | overrides).json()
        for overrides in ({}, {"job_id": job["id"]})
    )
    assert with_job["count"] == without_job["count"]
    assert [reason["parameter"] for reason in with_job["reasons"]] == ["exclude"]


def test_comparison_is_independent_of_levels_and_min_value():
    orders = miner.read(ORDERS).with_catalog(CATALOG)
    two_levels, items_only, high_min_value = (
        miner.mine(orders, **JOB_PARAMETERS | overrides)
        for overrides in ({}, {"levels": ["item"]}, {"min_value": 10**9})
    )
    assert (
        two_levels.changes().mean_basket_size == items_only.changes().mean_basket_size == 700 / 300
    )
    assert len(two_levels.changes("rules").table)
    assert (
        high_min_value.changes("rules").to_polars().equals(two_levels.changes("rules").to_polars())
    )
    assert (
        "in the baseline"
        in miner.mine(orders, **JOB_PARAMETERS | {"baseline": "since=2090-01-01"}).note
    )
