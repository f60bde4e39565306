"""Data that a past release stored opens on both databases. See tests/released/snapshot.py."""

import json

import pytest

from tests.released import snapshot
from tests.released.snapshot import DATABASES, RELEASES, drop_added_fields
from tests.service.conftest import assert_problem, yield_stack_factory, yield_with_cleanup
from tests.stack import get_json_or_fail

USER_VIEW_COLUMNS = ["job_id", "position", "items", "size", "count", "support"]
USER_VIEW_QUERY = f"SELECT {', '.join(USER_VIEW_COLUMNS)} FROM itemsets WHERE size > 1"
# These fields depend on the run, or on the current ingest code.
NOT_REPEATABLE = {"started_at", "finished_at", "attempt", "options", "notes"}


class RestoredRelease:
    """A running stack on a release's data. `ids` has its datasets and jobs by name."""

    def __init__(self, stack, release, database):
        self.stack = stack
        self.sources = release / "sources"
        self.schema_revision = release.name
        self.recorded = json.loads((release / database / "answers.json").read_text())
        self.ids = self.recorded["ids"]
        self.requests = self.recorded["requests"]

    def send(self, request):
        return snapshot.send_request(self.stack, self.sources, request, wait=60)

    def wait_for_unfinished_work(self):
        """Wait, because the responses were recorded after this work had moved the aliases."""
        for resource_exchange, *_ in self.recorded["unfinished"].values():
            get_json_or_fail(self.send(resource_exchange["request"]))

    def assert_response(self, request, expected):
        assert (
            drop_added_fields(expected, snapshot.fetch_normalized_response(self.stack, request))
            == expected
        ), request

    def assert_outcome(self, exchanges):
        """Compare work that this code did with the recording of the release doing the same."""
        resource_exchange, *other_exchanges = exchanges
        stable_fields = {
            name: value
            for name, value in resource_exchange["answer"].items()
            if name not in NOT_REPEATABLE
        }
        self.assert_response(resource_exchange["request"] | {"params": {"wait": 60}}, stable_fields)
        for exchange in other_exchanges:
            if not exchange["request"]["url"].endswith("/metrics"):
                self.assert_response(exchange["request"], exchange["answer"])


@pytest.fixture(
    scope="module",
    params=[(release, database) for release in RELEASES for database in DATABASES],
    ids=lambda param: f"{param[0].name}-{param[1]}",
)
def released(request, tmp_path_factory):
    """Tests share it: they may add datasets and jobs, but must leave the release's as they are.

    Teardown deletes every dataset, which must leave no row and no file.
    """
    release, database = request.param
    for create_stack in yield_stack_factory(request, tmp_path_factory):
        stack = create_stack(DATABASES[database], empty_database=True, lease_seconds=3)
        request.addfinalizer(stack.close)  # also if the migration fails
        snapshot.restore_state(stack, release / database)
        stack.execute_sql(f"CREATE VIEW users_own AS {USER_VIEW_QUERY}")
        stack.run_command("migrate")
        restored = RestoredRelease(stack, release, database)
        stack.use_key(restored.recorded["key"])
        for _ in yield_with_cleanup(stack.start()):
            restored.wait_for_unfinished_work()
            yield restored


def test_http_responses_match_the_recording(released):
    for exchanges in released.recorded["finished"].values():
        for exchange in exchanges:
            released.assert_response(exchange["request"], exchange["answer"])
    secret = released.recorded["webhook_secret"]
    released.assert_response({"url": "/v1/webhook-secret"}, {"secret": secret})


def test_resources_are_listed_only_for_their_owner(released):
    stack = released.stack
    old_ids = set(released.ids.values())
    listed_ids = [
        row["id"] for path in ("/v1/jobs", "/v1/datasets") for row in stack.get_all_pages(path)
    ]
    assert [resource_id for resource_id in listed_ids if resource_id in old_ids] == sorted(
        old_ids, reverse=True
    )
    with stack.create_client(stack.create_key("other")) as other_client:
        assert_problem(other_client.get(f"/v1/jobs/{released.ids['rules']}"), 404, "job_not_found")


def test_sql_rows_match_the_recording(released):
    for query, rows in released.recorded["sql"].items():
        assert drop_added_fields(rows, snapshot.query_rows(released.stack, query)) == rows, query


def test_user_defined_view_survives_migration(released):
    job_id = released.ids["rules"]
    (rows,) = (rows for query, rows in released.recorded["sql"].items() if " itemsets " in query)
    expected = [
        {name: row[name] for name in USER_VIEW_COLUMNS}
        for row in rows
        if row["job_id"] == job_id and row["size"] > 1
    ]
    query = f"SELECT * FROM users_own WHERE job_id = '{job_id}' ORDER BY position"
    assert drop_added_fields(expected, snapshot.query_rows(released.stack, query)) == expected != []


def test_unfinished_work_ends_as_recorded(released):
    for exchanges in released.recorded["unfinished"].values():
        released.assert_outcome(exchanges)


def test_old_datasets_mine_as_before(released):
    for name in ("rules", "split", "count_only", "folded_rules", "compared", "predicted"):
        if name in released.requests:
            assert_job_is_repeatable(released, name)


def assert_job_is_repeatable(released, name):
    job = released.stack.mine(**released.requests[name]["json"])
    text = json.dumps(released.recorded["finished"][name]).replace(released.ids[name], job["id"])
    exchanges = json.loads(text)
    del exchanges[0]["answer"]["created_at"]
    released.assert_outcome(exchanges)


def test_repeated_request_returns_the_old_id(released):
    requests = {
        name: request for name, request in released.requests.items() if "headers" in request
    }
    assert len(requests) >= 4
    for name, request in requests.items():
        assert get_json_or_fail(released.send(request))["id"] == released.ids[name]
        if "file" in request:
            other_request = request | {"file": "later.csv"}
        else:
            other_request = request | {"json": request["json"] | {"alias": "other"}}
        assert_problem(released.send(other_request), 422, "idempotency_key_reused")


def test_old_job_has_the_transaction_count_of_its_dataset(released):
    job = released.stack.get_job(released.ids["rules"])
    dataset = get_json_or_fail(released.stack.client.get(f"/v1/datasets/{job['dataset_id']}"))
    assert job["transaction_count"] == dataset["transaction_count"] > 0


def test_old_long_dataset_supports_what_its_release_stored(released):
    client = released.stack.client
    dataset = released.ids["long"]
    url = f"/v1/datasets/{dataset}"
    file = {"file": (released.sources / "orders.csv").read_bytes()}
    replace_form = {"repeated_keys": "replace"}
    for response, status, code in (
        (client.post("/v1/jobs", json={"dataset_id": dataset, "last_days": 7}), 422, "not_kept"),
        (client.get(f"{url}/items?where=country=France"), 422, "not_kept"),
        (client.post(f"{url}/append?wait=60", files=file, data=replace_form), 422, "not_kept"),
        (client.post(f"{url}/reread?wait=60", json={}), 409, "source_not_kept"),
    ):
        if released.schema_revision == "0001":
            assert "Basketrie 0.1" in assert_problem(response, status, code)["detail"]
        else:
            get_json_or_fail(response)


def test_old_basket_dataset_accepts_appends(released):
    client = released.stack.client
    url = f"/v1/datasets/{released.ids['baskets']}"
    same_content = (released.sources / released.requests["baskets"]["file"]).read_bytes()
    assert_problem(
        client.post(f"{url}/append?wait=60", files={"file": same_content}), 422, "repeated_keys"
    )
    appended = get_json_or_fail(client.post(f"{url}/append?wait=60", files={"file": b"tea\n"}))
    old_count = get_json_or_fail(client.get(url))["transaction_count"]
    assert appended["transaction_count"] == old_count + 1
    assert [file["transaction_count"] for file in appended["files"]] == [old_count, 1]
    assert appended["files"][0]["size_bytes"] == len(same_content)


def test_old_appends_aliases_and_catalog_still_work(released):
    client = released.stack.client
    aliases = released.stack.get_all_pages("/v1/aliases")
    if released.schema_revision == "0001":
        assert aliases == []
        return
    assert [alias["dataset_id"] or alias["job_id"] for alias in aliases] == [
        released.ids["second_queued_append"],
        released.ids["per_item"],
    ]
    newest = get_json_or_fail(client.get("/v1/datasets/@orders"))
    assert [(file["name"], file["transaction_count"]) for file in newest["files"]] == [
        ("orders.csv", None),
        ("overlapping.csv", None),
        ("next.csv", 8),
        ("last.csv", 6),
    ]
    reread = get_json_or_fail(client.post(f"/v1/datasets/{newest['id']}/reread?wait=60", json={}))
    assert [file["replaced_count"] for file in reread["files"]] == [0, 5, 0, 0]
    for name in ("transaction_count", "total_value", "levels", "preview", "time_range"):
        assert reread[name] == newest[name]


@pytest.mark.parametrize("database", DATABASES)
@pytest.mark.parametrize(
    "release", [path for path in RELEASES if path.name >= "0004"], ids=lambda path: path.name
)
def test_old_backup_restores(new_stack, release, database):
    stack = new_stack(DATABASES[database], empty_database=True)
    stack.run_command("restore", str(release / database / "backup"))
    restored = RestoredRelease(stack, release, database)
    stack.use_key(restored.recorded["key"])
    stack.start()
    restored.wait_for_unfinished_work()
    test_http_responses_match_the_recording(restored)
    test_unfinished_work_ends_as_recorded(restored)
