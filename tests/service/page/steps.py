"""User actions and assertions on the web page."""

import re

from playwright.sync_api import expect

from tests.conftest import ROOT

expect.set_options(timeout=30_000)
EXAMPLES = ROOT / "examples"
# Names of parameters, lists as Python prints them, routes and JSON.
API_SYNTAX_PATTERN = re.compile(r"\b[a-z]+_[a-z]+\b|[\[{][\"'“]|/v1/")


def open_view(page, stack, view=""):
    page.goto(f"{stack.url}/#/{view}")


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def click_link(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def expand_section(page, title):
    summary = page.locator("summary", has_text=title)
    if not summary.evaluate("summary => summary.parentElement.open"):
        summary.click()


def open_tab(page, name):
    page.get_by_role("navigation", name="Results").get_by_role("link", name=name).click()


def get_field(page, title):
    return page.get_by_label(re.compile(f"^{title}(, %)?$")).first


def submit_field(page, title, text):
    get_field(page, title).fill(text)
    get_field(page, title).press("Enter")


def choose_file(page, content, name="mine.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.locator("input[type=file]").set_input_files(
        file if isinstance(content, bytes) else content
    )


def expect_text(page, text):
    expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()


def wait_until_loaded(page):
    expect(page.locator("main :is(.card, .problem)").first).to_be_visible()
    expect(page.locator(".loading")).to_have_count(0)


def wait_for_resource_id(page, prefix, after=None):
    """Wait until the URL names a job or dataset other than `after`, and return its id."""
    pattern = rf"#/\w+/(?!{after})({prefix}_\w+)"
    expect(page).to_have_url(re.compile(pattern))
    return re.search(pattern, page.url)[1]


def start_mining(page, stack):
    click_button(page, "Start mining")
    return stack.wait_for_job(wait_for_resource_id(page, "job"))


def get_displayed_dataset(page, stack, after=None):
    return stack.client.get(f"/v1/datasets/{wait_for_resource_id(page, 'ds', after)}").json()


def download_export(page, format_name):
    with page.expect_download() as download_info:
        click_button(page, format_name)
    return download_info.value.path().read_bytes()


def assert_no_api_syntax(page):
    wait_until_loaded(page)
    matches = API_SYNTAX_PATTERN.findall(page.locator("main").inner_text())
    assert not matches, matches
