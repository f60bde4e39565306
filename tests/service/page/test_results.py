"""A job's tables, charts and exports on the page."""

import codecs
import csv
import io
import json
import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.service.conftest import EXAMPLE_PATH
from tests.service.page.steps import (
    EXAMPLES,
    click_button,
    click_link,
    download_export,
    expect_text,
    get_field,
    open_tab,
    open_view,
    start_mining,
    submit_field,
    wait_until_loaded,
)

MARKUP_LABELS = ["<img src=x onerror=alert(1)>", "it's $(exit 1) `x`", "<b>bold</b>"]
LONG_LABEL = "a very long name " * 5 + "x" * 90
PHONE_VIEWPORT = {"width": 360, "height": 740}
FIND_OVERFLOW_SCRIPT = """() => [...document.querySelectorAll("main :not(svg *)")]
  .filter(node => node.checkVisibility() && node.getBoundingClientRect().right > innerWidth + 1
    || node.matches(".item, td") && node.scrollWidth > node.clientWidth + 1)
  .map(node => node.outerHTML.slice(0, 80))"""
# For each node, the items that its lines lead to, by their heights in the drawing.
READ_DIAGRAM_RULES_SCRIPT = """() => [...document.querySelectorAll(".diagram")].flatMap(diagram => {
  const [left, leftLines, nodes, rightLines, right] = diagram.children;
  const getCell = (column, height) =>
    column.children[Math.floor(height * column.childElementCount)];
  const getSide = (labels, lines, node, isLeft) => [...lines.querySelectorAll("path")]
    .map(path => [0, path.getTotalLength()].map(length => path.getPointAtLength(length).y))
    .filter(ends => getCell(nodes, ends[+isLeft]) === node)
    .map(ends => getCell(labels, ends[+!isLeft]).textContent).sort();
  return [...nodes.children].map(node =>
    [getSide(left, leftLines, node, true), getSide(right, rightLines, node, false),
      node.textContent]);
})"""


@pytest.fixture
def job(embedded):
    return embedded.mine(embedded.upload(EXAMPLE_PATH), min_support=0.02, min_confidence=0.1)


def get_first_row_items(page):
    return page.locator("tbody tr").first.locator(".item")


def test_filter_is_counted_paginated_and_kept_across_tabs(embedded, page, job):
    url = f"/v1/jobs/{job['id']}"
    top_rules = embedded.get_all_pages(f"{url}/rules", consequent="bread", sort="confidence")
    assert len(top_rules) > 50
    open_view(page, embedded, f"jobs/{job['id']}/rules")
    expect_text(page, f"1–25 of {job['rule_count']:,} rules")
    get_field(page, "It also has").fill("bread")
    click_button(page, "Filter")
    click_link(page, "Confidence")
    for step, offset in (("Next", 25), ("Next", 50), ("Previous", 25)):
        click_link(page, step)
        expect_text(page, re.compile(rf"^{offset + 1}–\d+ of {len(top_rules)} matching rules"))
        expect(get_first_row_items(page)).to_have_text([*top_rules[offset]["antecedent"], "bread"])
    page.reload()  # The URL holds the view's state.
    expect(get_first_row_items(page)).to_have_text([*top_rules[25]["antecedent"], "bread"])

    open_tab(page, "Charts")
    expect(page.locator("circle.heat")).to_have_count(len(top_rules))
    open_tab(page, "Itemsets")
    expect_text(
        page,
        f"of {len(embedded.get_all_pages(f'{url}/itemsets', contains='bread'))} matching itemsets",
    )
    click_link(page, "Size")
    open_tab(page, "Run metrics")
    expect_text(page, "Levels of the trie")
    open_tab(page, "Rules")
    expect(get_first_row_items(page)).to_have_text([*top_rules[0]["antecedent"], "bread"])
    click_link(page, "Clear")
    expect_text(page, f"of {job['rule_count']:,} rules")


def test_unknown_filter_item_offers_near_matches(embedded, page):
    dataset = embedded.upload(b"whole milk,tea\nwhole milk,jam\noat milk,tea\nmilkshake\n")
    job = embedded.mine(dataset, min_count=1, min_confidence=0)
    open_view(page, embedded, f"jobs/{job['id']}/rules")
    get_field(page, "On either side").fill("milk")
    click_button(page, "Filter")
    expect_text(page, "no item “milk”. Did you mean whole milk or oat milk or milkshake?")
    click_button(page, "whole milk")
    expect_text(page, "4 matching rules")


def test_export_uses_the_current_form_values(embedded, page):
    dataset = embedded.upload("café,thé\ncafé,thé\nthé,jam\n\x07bell,jam\n".encode(), header=False)
    job = embedded.mine(dataset, min_count=1, min_confidence=0)
    open_view(page, embedded, f"jobs/{job['id']}/rules?consequent=jam")
    click_button(page, "Remove jam")
    expect_text(page, f"{job['rule_count']} rules")
    get_field(page, "If a basket has").fill("café")
    content = download_export(page, "CSV")
    assert content.startswith(codecs.BOM_UTF8)
    rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    assert [(row["antecedent"], row["consequent"]) for row in rows] == [("café", "thé")]
    expect_text(page, "1 matching rule")
    assert download_export(page, "Excel").startswith(b"PK")

    error = {"status": 429, "code": "too_many_exports", "detail": "Wait for one."}
    page.route("**/export?*", lambda route: route.fulfill(status=429, json=error))
    click_button(page, "CSV")
    expect(page.get_by_role("alert")).to_have_text("Wait for one.")


def test_unsubmitted_name_resolves_to_its_item(embedded, page):
    content = "order,sku,name\n1,R1,Pâtes\n1,R2,Œufs bio\n2,R1,Pâtes\n2,R3,Miel\n".encode()
    dataset = embedded.upload(content, item_column="sku", name_column="name")
    job = embedded.mine(dataset, min_count=1, min_confidence=0)
    open_view(page, embedded, f"jobs/{job['id']}/rules")
    get_field(page, "If a basket has").fill("pâtes")
    rows = csv.DictReader(io.StringIO(download_export(page, "CSV").decode("utf-8-sig")))
    assert [(row["antecedent"], row["consequent"]) for row in rows] == [("R1", "R2"), ("R1", "R3")]
    expect_text(page, "2 matching rules")
    submit_field(page, "On either side", "oeufs")
    expect_text(page, "Did you mean Œufs bio")

    click_link(page, "Mine again")
    get_field(page, "Leave out").evaluate("input => input.closest('details').open = true")
    get_field(page, "Leave out").fill("Miel")
    assert start_mining(page, embedded)["parameters"]["exclude"] == ["R3"]
    open_view(page, embedded, "jobs")
    expect(page.get_by_role("link", name="Leave out: Miel")).to_be_visible()
    assert "item, 'R1' ('Pâtes'), is in 2 of" in embedded.mine(dataset, min_count=3)["note"]


def test_rounding_hides_no_difference(embedded, page):
    dataset = embedded.upload(b"a b\n" * 3184 + b"a\n" + b"c\n" * 1591)
    job = embedded.mine(dataset, min_count=1, min_confidence=0.5)
    open_view(page, embedded, f"jobs/{job['id']}/rules?antecedent=a")
    expect_text(page, "99.97% of baskets with a also have b")
    strict = embedded.mine(dataset, min_count=1, min_confidence=0.5, min_lift=1.5)
    open_view(
        page, embedded, f"jobs/{strict['id']}/explain?explain.antecedent=a&explain.consequent=b"
    )
    expect_text(page, "The lift is 1.4995, below 1.5.")
    expect(page.locator("dt:text-is('Lift') + dd")).to_have_text("1.4995")


def test_each_chart_mark_is_a_rule_of_the_job(embedded, page, job):
    rules = embedded.get_all_pages(f"/v1/jobs/{job['id']}/rules")
    lifts = {str([rule["antecedent"], rule["consequent"]]): rule["lift"] for rule in rules}
    open_view(page, embedded, f"jobs/{job['id']}/charts")
    expect(page.locator(".diagram")).to_have_count(8)
    click_button(page, "Show more groups")
    drawn_rules = page.evaluate(READ_DIAGRAM_RULES_SCRIPT)
    assert any(len(antecedent) > 1 for antecedent, _, _ in drawn_rules)
    for *sides, lift in drawn_rules:
        assert float(lift.removesuffix("×")) == pytest.approx(lifts[str(sides)], rel=0.005)
    assert [rules[0]["antecedent"], rules[0]["consequent"]] in [sides for *sides, _ in drawn_rules]
    expect_text(
        page, f"Drawn are {len(drawn_rules)} rules in {page.locator('.diagram').count()} of"
    )
    expect_text(
        page, f"A dot for each of {page.locator('circle.heat').count():,} of {len(rules):,} rules"
    )


@pytest.mark.parametrize(
    "page", [{"viewport": PHONE_VIEWPORT, "has_touch": True, "is_mobile": True}], indirect=True
)
def test_tap_on_a_phone_shows_the_rule(embedded, page, job):
    open_view(page, embedded, f"jobs/{job['id']}/charts")
    node = page.locator(".diagram").first.get_by_role("button").last
    node.tap()
    expect(page.locator(".rule-description").first).to_have_text(node.get_attribute("aria-label"))
    page.locator("circle.heat").last.tap()
    top_rule = embedded.client.get(f"/v1/jobs/{job['id']}/rules?limit=1").json()["data"][0]
    expect(page.locator(".rule-description").last).to_contain_text(f"{top_rule['lift']:.3g} times")
    open_tab(page, "Rules")
    page.get_by_role("link", name="Next").tap()
    expect_text(page, "26–50")
    expect(page.locator("tbody tr").first).to_be_in_viewport()


def test_items_are_found_by_name_and_duplicate_names_are_distinguished(embedded, page):
    lines = "order,sku,name\n1,A,Mug\n1,B,Mug\n2,A,Mug\n2,B,Mug\n3,C,Red plate\n3,D,Fork\n"
    columns = {"transaction_columns": "order", "item_column": "sku", "name_column": "name"}
    job = embedded.mine(embedded.upload(lines.encode(), **columns), min_count=1, min_confidence=1)
    open_view(page, embedded, f"jobs/{job['id']}/rules")
    expect_text(page, "with Mug (A) also have Mug (B)")
    get_field(page, "If a basket has").fill("red plate")
    open_tab(page, "Charts")
    expect(page.locator(".diagram .item")).to_have_text(["Red plate C", "Fork D"])
    submit_field(page, "It also has", "fork")
    expect(page).to_have_url(re.compile("consequent=D"))
    page.go_back()
    expect(page).to_have_url(re.compile(r"charts\?antecedent=C$"))
    get_field(page, "Minimum lift").fill("9")
    open_tab(page, "Charts")
    expect_text(page, "Nothing passes these filters")


def test_labels_are_escaped_and_nothing_overflows_a_narrow_screen(embedded, page):
    baskets = json.dumps([[*MARKUP_LABELS, LONG_LABEL]] * 20 + [["other"]] * 20)
    response = embedded.client.post("/v1/datasets?wait=60", files={"file": (LONG_LABEL, baskets)})
    dataset = response.json()["id"]
    job = embedded.mine(dataset, min_confidence=0.5, include=[MARKUP_LABELS[1], LONG_LABEL])
    shop = embedded.upload(EXAMPLES / "shop.csv")
    spring = embedded.mine(shop, since="2026-04-01", baseline="rest", value=True)["id"]
    assert "default-src 'none'" in embedded.client.get("/").headers["content-security-policy"]
    tabs = ("highlights", "rules?sort=chi_squared", "itemsets", "metrics", "charts")
    for width in (900, PHONE_VIEWPORT["width"]):
        page.set_viewport_size(PHONE_VIEWPORT | {"width": width})
        for view in (
            *("", "datasets", "jobs", f"datasets/{dataset}", f"datasets/{shop}/reread"),
            *(f"datasets/{shop}?from={spring}", f"jobs/{spring}/changes"),
            *(f"jobs/{job['id']}/{tab}" for tab in tabs),
        ):
            page.goto("about:blank")
            open_view(page, embedded, view)
            wait_until_loaded(page)
            assert page.locator("main img, main b").count() == 0
            assert page.evaluate(FIND_OVERFLOW_SCRIPT) == [], view
    expect(page.locator(".diagram").get_by_text(MARKUP_LABELS[2], exact=True).first).to_be_visible()
    page.get_by_text("Repeat this job with curl").click()
    curl_output = subprocess.check_output(
        page.locator("pre").inner_text(), shell=True, stderr=subprocess.DEVNULL
    )
    assert json.loads(curl_output)["parameters"] == job["parameters"]


def test_page_prompts_for_a_required_key(production, page):
    job = production.mine(production.upload(EXAMPLE_PATH), min_count=50)
    open_view(page, production, f"jobs/{job['id']}/itemsets")
    for key, expected_text in (
        ("wrong", "does not know that key"),
        (production.key, "Minimum count: 50"),
    ):
        page.get_by_label("API key").fill(key)
        click_button(page, "Continue")
        expect_text(page, expected_text)
    assert len(download_export(page, "CSV").splitlines()) == job["itemset_count"] + 1
    assert production.key not in page.content() + page.url
