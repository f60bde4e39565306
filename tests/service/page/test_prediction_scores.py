"""The scores of `predict` with `holdout`, over HTTP and on the page."""

import miner
from tests.analysis.test_prediction_scores import BASKETS
from tests.service.page.steps import expect_text, open_view


def test_the_page_reports_the_scores_of_the_target(embedded, page):
    content = "".join(",".join(basket) + "\n" for basket in BASKETS).encode()
    dataset_id = embedded.upload(content, layout="baskets", header=False)
    job = embedded.mine(dataset_id, predict=["t"], holdout=0.5)
    expected = miner.mine(BASKETS, predict="t", holdout=0.5).evaluation
    assert job["evaluation"] == expected.model_dump()
    open_view(page, embedded, f"jobs/{job['id']}")
    expect_text(page, "The rules were right in 75%, and the best constant answer in 50%.")
    expect_text(page, "A rule applied to 50% of them, and held in 75% of those.")
