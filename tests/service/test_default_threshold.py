"""A job without a threshold limits its result, and reports the limit and what it excluded."""

import pytest

from tests.stack import get_json_or_fail

IDENTICAL_BASKETS = (" ".join(f"i{index}" for index in range(40)) + "\n").encode() * 3


@pytest.mark.parametrize(
    "parameters", [{"min_confidence": 0.5}, {"parts": 3}, {"parts": 2, "count_only": True}], ids=str
)
def test_job_with_too_many_ties_reports_its_size_limit(embedded, parameters):
    dataset_id = embedded.upload(IDENTICAL_BASKETS, layout="baskets", header=False)
    job = embedded.mine(dataset_id, **parameters)
    assert (job["status"], job["min_count"], job["itemset_count"]) == ("succeeded", 3, 820)
    assert "max_size 2" in job["note"]

    def get_reason_parameters(items):
        body = {"antecedent": items, "job_id": job["id"]}
        response = embedded.client.post(f"/v1/datasets/{dataset_id}/explain", json=body)
        return [reason["parameter"] for reason in get_json_or_fail(response)["reasons"]]

    assert get_reason_parameters(["i1", "i2"]) == []
    assert get_reason_parameters(["i1", "i2", "i3"]) == ["max_size"]
