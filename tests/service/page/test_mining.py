"""The mining form, and the settings shown on a job's page."""

import re

from playwright.sync_api import expect

from tests.service.conftest import (
    EXAMPLE_PATH,
    make_dense_file,
    make_single_basket_file,
    start_long_job,
)
from tests.service.page.steps import (
    EXAMPLES,
    assert_no_api_syntax,
    click_button,
    click_link,
    expand_section,
    expect_text,
    get_field,
    open_tab,
    open_view,
    start_mining,
    submit_field,
    wait_for_resource_id,
)
from tests.stack import get_json_or_fail


def upload_with_catalog(stack):
    url = f"/v1/datasets/{stack.upload(EXAMPLES / 'orders.csv')}/catalog?wait=60"
    file = ("catalog.csv", (EXAMPLES / "catalog.csv").read_bytes())
    return get_json_or_fail(stack.client.post(url, files={"file": file}))["id"]


def test_example_is_mined_and_mined_again_without_an_item(embedded, page):
    open_view(page, embedded)
    expect_text(page, "No jobs yet")
    click_button(page, "Try the example")
    page.get_by_role("button", name=re.compile("^2%: ")).press("Enter")
    expect(get_field(page, "Minimum support")).to_have_value("2")
    job = start_mining(page, embedded)
    assert job["parameters"] == {"target": "all", "min_support": 0.02, "min_confidence": 0.1}
    expect(page.locator(".highlights li").first).to_contain_text(
        "bread and butter are together in 103 baskets"
    )
    expect_text(page, "An item is in one highlight at most. For its other partners, see the rules.")
    click_button(page, "Leave out bread and mine again")
    second_job = embedded.wait_for_job(wait_for_resource_id(page, "job", job["id"]))
    assert second_job["parameters"] == job["parameters"] | {"exclude": ["bread"]}
    expect_text(page, "Minimum support: 2% · Leave out: bread · Minimum confidence: 10%")
    expect(page.locator(".highlights")).not_to_contain_text("bread")


def test_segment_comparison_shows_names_and_values(embedded, page):
    open_view(page, embedded, f"datasets/{upload_with_catalog(embedded)}")
    get_field(page, "Minimum support").fill("5")
    page.get_by_role("group", name="Levels to mine").get_by_label("aisle").check()
    expand_section(page, "Period, segment and comparison")
    get_field(page, "Since").fill("2026-01-05")
    get_field(page, "Only where").select_option("country")
    page.get_by_role("button", name="Add a condition").first.click()
    submit_field(page, "country is", "Frence")
    click_button(page, "Start mining")
    expect(page.get_by_role("alert")).to_contain_text("“Only where”: ")
    click_button(page, "Remove Frence")
    submit_field(page, "country is", "France")
    get_field(page, "Baseline to compare with").select_option("All other transactions")
    job = start_mining(page, embedded)
    assert job["parameters"] == {
        "target": "all",
        "min_support": 0.05,
        "min_confidence": 0.1,
        "levels": ["item", "aisle"],
        "since": "2026-01-05",
        "where": {"country": ["France"]},
        "baseline": "rest",
        "value": True,
    }
    top_highlight = get_json_or_fail(embedded.client.get(f"/v1/jobs/{job['id']}/highlights"))[
        "data"
    ][0]
    for fragment in (*top_highlight["names"], f"worth {top_highlight['value']:,.2f}"):
        expect(page.locator(".highlights p").first).to_contain_text(fragment)
    assert_no_api_syntax(page)


def test_changes_are_listed_for_itemsets_and_rules(embedded, page):
    parameters = {
        "since": "2026-04-01",
        "baseline": {"before": "2026-04-01"},
        "min_confidence": 0.3,
    }
    job = embedded.mine(embedded.upload(EXAMPLES / "shop.csv"), min_support=0.03, **parameters)
    open_view(page, embedded, f"jobs/{job['id']}")
    click_link(page, f"See {job['comparison']['change_count']} changes.")
    expect(page.locator("tbody tr").first.locator("td")).to_have_text(
        ["ice cream", "24.4%", "5.28%", "+19.1 points", "98", "21"]
    )
    click_link(page, f"Rules: {job['comparison']['rule_change_count']}")
    expect(page.locator("tbody tr")).to_have_count(job["comparison"]["rule_change_count"])
    assert_no_api_syntax(page)


def test_prediction_and_recommendation_forms(embedded, page):
    open_view(page, embedded, f"datasets/{embedded.upload(EXAMPLE_PATH)}")
    page.get_by_label("What leads to an item").check()
    click_button(page, "Start mining")
    expect(page.get_by_role("alert")).to_have_text("“Predict” needs a value.")
    get_field(page, "Predict").fill("butter")
    assert start_mining(page, embedded)["parameters"]["predict"] == ["butter"]
    expect(page.locator(".highlights li").first).to_contain_text("It holds in 103 baskets of 168")

    click_link(page, "Mine again")
    page.get_by_label("What to recommend").check()
    job = start_mining(page, embedded)
    assert job["parameters"] == {"target": "all", "per_item": 50, "holdout": 0.2}
    expect_text(page, f"found it in {100 * job['evaluation']['hit_rate']:.3g}%")
    expect(page.get_by_text("serves as well")).to_have_count(0)
    click_link(page, "Try a basket.")
    click_button(page, "Suggest items")
    expect(page.get_by_role("alert")).to_have_text("“Items in the basket” needs a value.")
    get_field(page, "Items in the basket").fill("pasta")
    click_button(page, "Suggest items")
    expect_text(page, "The best 10 suggestions.")
    url = f"/v1/jobs/{job['id']}/recommendations?item=pasta&limit=20"
    expected = [row["item"] for row in get_json_or_fail(embedded.client.get(url))["data"]]
    assert len(expected) > 10
    click_link(page, "Show more")
    expect(page.locator("tbody strong")).to_have_text(expected)


def test_mining_again_keeps_every_setting(embedded, page):
    dataset = upload_with_catalog(embedded)
    for settings in (
        {
            "min_support": 0.007,
            "target": "closed",
            "min_size": 2,
            "max_size": 4,
            "include": ["bread"],
            "exclude": ["milk", "eggs"],
            "min_confidence": 0.575,
            "max_consequent_size": 2,
            "consequents": ["butter"],
            "min_lift": 1.1,
            "min_improvement": 0.0,
            "max_p_value": 0.05,
            "min_value": 1.5,
            "since": "2026-03",
            "where_not": {"country": ["Spain"]},
            "baseline": {"before": "2026-02-01T12:00", "where": {"time.weekday": ["Monday"]}},
            "engine": {"item_order": "random", "seed": 3, "perfect_extensions": False},
            "parts": 2,
        },
        {"top_k": 7, "count_only": True, "levels": ["aisle"], "last_days": 30.5},
        {"per_item": 5, "min_count": 2, "value": True},
    ):
        first = embedded.mine(dataset, **settings)
        open_view(page, embedded, f"jobs/{first['id']}")
        click_link(page, "Mine again")
        assert start_mining(page, embedded)["parameters"] == first["parameters"]
        assert_no_api_syntax(page)
    page.go_back()
    expect(get_field(page, "Rules for each item")).to_have_value("5")


def test_invalid_value_in_a_collapsed_section_is_revealed(embedded, page):
    open_view(page, embedded, f"datasets/{embedded.upload(EXAMPLE_PATH)}")
    for title, text, message in (
        ("Most items", "2.5", "“Most items” must be a whole number."),
        ("Significance level", "0", "“Significance level” must be above 0%."),
        ("Minimum lift", "-1", "“Minimum lift” must be at least 0."),
        ("Leave out", "mlik", "“Leave out”: the dataset has no item “mlik”. Did you mean “milk”?"),
    ):
        get_field(page, title).evaluate("input => input.closest('details').open = true")
        get_field(page, title).fill(text)
        get_field(page, title).evaluate("input => input.closest('details').open = false")
        click_button(page, "Start mining")
        expect(page.get_by_role("alert")).to_have_text(message)
        expect(get_field(page, title)).to_be_focused()
        get_field(page, title).fill("")
    assert embedded.get_all_pages("/v1/jobs") == []


def test_page_warns_if_recommendations_do_not_beat_bestsellers(embedded, page):
    job = embedded.mine(embedded.upload(b"tea,jam\n" * 20), per_item=5, holdout=0.2)
    open_view(page, embedded, f"jobs/{job['id']}")
    expect_text(page, "a list of bestsellers serves as well")


def test_itemset_count_follows_the_form_and_warns_of_the_limit(embedded, page):
    dataset = embedded.upload(EXAMPLE_PATH)
    open_view(page, embedded, f"datasets/{dataset}")
    get_field(page, "Minimum support").fill("2")
    expect_text(
        page, f"gives {embedded.mine(dataset, min_support=0.02)['itemset_count']:,} itemsets"
    )
    expand_section(page, "Items and sizes")
    submit_field(page, "Leave out", "milk")
    get_field(page, "Target").select_option("Maximal")
    maximal_job = embedded.mine(dataset, min_support=0.02, exclude=["milk"], target="maximal")
    expect_text(page, f"gives {maximal_job['itemset_count']:,} itemsets")

    dataset = embedded.upload(make_single_basket_file(40) + b"\n1 2")
    open_view(page, embedded, f"datasets/{dataset}")
    page.get_by_role("button", name="more than a job keeps").click()
    expect_text(page, "at most 10,000,000 itemsets, and as many rules, so this one would fail")
    click_button(page, "Start mining")
    expect(page.get_by_role("alert")).to_contain_text("gives too many itemsets")
    expand_section(page, "Items and sizes")
    get_field(page, "Leave out").fill("39")
    click_button(page, "Start mining")  # before the new count arrives
    expect(page.get_by_role("alert")).to_contain_text("gives too many itemsets")
    assert embedded.get_all_pages("/v1/jobs", dataset_id=dataset) == []


def test_progress_cancel_and_suggestions_for_too_many_results(embedded, page):
    open_view(
        page, embedded, f"jobs/{start_long_job(embedded, embedded.upload(make_dense_file()))['id']}"
    )
    expect(page.get_by_role("progressbar")).to_be_visible()
    click_button(page, "Cancel")
    expect_text(page, "was canceled")
    failed_job = embedded.mine(
        embedded.upload(make_single_basket_file(40) + b"\n1 2"), min_support=0.001
    )
    open_view(page, embedded, f"jobs/{failed_job['id']}")
    expect_text(page, "Set “Minimum count” to 2 in place of “Minimum support”")
    assert_no_api_syntax(page)
    click_link(page, "Mine again")
    expect(get_field(page, "Minimum support")).to_have_value("0.1")
    page.go_back()
    click_button(page, "Mine with Minimum count: 2, in place of Minimum support")
    assert (
        embedded.wait_for_job(wait_for_resource_id(page, "job", failed_job["id"]))["itemset_count"]
        == 3
    )


def test_notes_and_reasons_use_field_labels(embedded, page):
    dataset = embedded.upload(b"soda,min_count\n" * 5 + b"soda\n" * 5 + b"tea\n", header=False)
    job = embedded.mine(dataset, min_count=1, min_confidence=0.001, min_lift=9, exclude=["tea"])
    open_view(page, embedded, f"jobs/{job['id']}")
    expect_text(page, "meets “Minimum confidence” 0.1%, “Minimum lift” 9 and “Leave out” together.")
    open_tab(page, "Why is it missing")
    click_button(page, "Explain")
    expect(page.get_by_role("alert")).to_contain_text("needs a value")
    get_field(page, "The itemset, or the left side of a rule").fill("tea")
    click_button(page, "Explain")
    expect_text(page, "Leave out: The itemset contains “tea”, which the job excluded.")
    assert_no_api_syntax(page)
    open_view(
        page,
        embedded,
        f"jobs/{embedded.mine(dataset, include=['min_count'], max_size=1, min_count=6)['id']}",
    )
    expect_text(page, "Must include: min_count")  # An item's own text is not translated.
    for view in ("jobs/job_gone", "datasets/ds_gone"):
        open_view(page, embedded, view)
        expect_text(page, f"no {view.split('s/')[0]} at this address")
        assert_no_api_syntax(page)


def test_form_input_survives_goal_and_view_changes(embedded, page):
    open_view(page, embedded, f"datasets/{embedded.upload(EXAMPLES / 'shop.csv')}")
    get_field(page, "Minimum confidence").fill("35")
    expand_section(page, "Period, segment and comparison")
    get_field(page, "Since").fill("2026-04-01")
    get_field(page, "Baseline to compare with").select_option("rest")
    expand_section(page, "Items and sizes")
    get_field(page, "Number of itemsets").fill("50")
    get_field(page, "Only count").check()
    page.get_by_label("What to recommend").check()
    get_field(page, "Rules for each item").fill("7")
    get_field(page, "Minimum support").fill("2")
    click_link(page, "Read again")
    page.go_back()
    expect(get_field(page, "Rules for each item")).to_have_value("7")
    page.get_by_label("What goes together").check()
    get_field(page, "Only count").uncheck()
    expected = {
        "min_support": 0.02,
        "min_confidence": 0.35,
        "since": "2026-04-01",
        "baseline": "rest",
        "value": True,
    }
    assert start_mining(page, embedded)["parameters"] == {"target": "all"} | expected


def test_late_response_does_not_navigate(embedded, page):
    held_routes = []
    job = embedded.mine(embedded.upload(EXAMPLE_PATH))
    page.route("**/v1/jobs?wait=*", lambda route: held_routes.append(route))
    open_view(page, embedded, f"jobs/{job['id']}")
    with page.expect_request("**/v1/jobs?wait=*"):
        click_button(page, "Leave out bread and mine again")
    click_link(page, "Jobs")
    expect(page.locator("tbody tr")).to_have_count(1)
    held_routes[0].continue_()
    expect(page.locator("tbody tr")).to_have_count(2)
    assert page.url.endswith("#/jobs")
