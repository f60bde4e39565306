"""Uploads on the page: options, ambiguous files and derived datasets."""

import os

from playwright.sync_api import expect

from app.schemas.datasets import (
    CREATION_OPTIONS,
    AppendRequest,
    CatalogRequest,
    RereadRequest,
    UploadOptions,
)
from app.schemas.jobs import JobRequest
from miner.parameters import Engine
from tests.service.page.steps import (
    EXAMPLES,
    assert_no_api_syntax,
    choose_file,
    click_button,
    click_link,
    expand_section,
    expect_text,
    get_displayed_dataset,
    get_field,
    open_view,
    submit_field,
    wait_until_loaded,
)

WITH_RETURNS = b"order,item,packs\n1,tea,1\n1,<b>jam,-1\n2,tea,2\n2,Honey,1\n"
TWO_KEYS = b"customer,date,item\n1,1/2/20,a\n1,2/2/20,b\n"


def get_displayed_options(page):
    wait_until_loaded(page)
    return set(page.locator("[data-option]").evaluate_all("all => all.map(e => e.dataset.option)"))


def test_every_option_has_a_field_without_api_syntax(embedded, page):
    dataset = f"datasets/{embedded.upload(EXAMPLES / 'orders.csv')}"
    for view, model in {
        "": UploadOptions,
        f"{dataset}/reread": RereadRequest,
        f"{dataset}/append": AppendRequest,
        f"{dataset}/catalog": CatalogRequest,
    }.items():
        page.goto("about:blank")
        open_view(page, embedded, view)
        omitted_options = {"create", *CREATION_OPTIONS} if model is AppendRequest else set()
        assert get_displayed_options(page) == set(model.model_fields) - omitted_options
        page.locator("details").evaluate_all("all => all.forEach(section => section.open = true)")
        assert_no_api_syntax(page)
    open_view(page, embedded, dataset)
    displayed_options = set()
    expect_text(page, "Start mining")
    for goal in page.get_by_role("radio").all():
        goal.check()
        displayed_options |= get_displayed_options(page)
        page.locator("details").evaluate_all("all => all.forEach(section => section.open = true)")
        assert_no_api_syntax(page)
    assert displayed_options == {*JobRequest.model_fields, *Engine.model_fields} - {"dataset_id"}


def test_options_apply_to_their_file_and_not_to_the_next(embedded, page):
    open_view(page, embedded)
    expand_section(page, "Reading options")
    get_field(page, "Encoding").fill("cp1252")
    get_field(page, "Item column").fill("missing")
    choose_file(page, "order,item\n1,café\n1,thé\n".encode("cp1252"))
    expect(page.get_by_role("alert")).to_contain_text("“Item column”")
    choose_file(page, "café,thé\nthé\n".encode())
    assert get_displayed_dataset(page, embedded)["preview"] == [["café", "thé"], ["thé"]]


def test_options_persist_when_a_file_is_chosen_again(embedded, page):
    content = "Café Noir\ncafé,thé\nthé\n".encode("cp1252")
    open_view(page, embedded)
    choose_file(page, content)
    expect(page.get_by_role("alert")).to_contain_text("cp1252")
    get_field(page, "Encoding").fill("cp1252")
    get_field(page, "Rows to skip above").fill("1")
    choose_file(page, content + b"jam\n")
    assert get_displayed_dataset(page, embedded)["preview"] == [["café", "thé"], ["thé"], ["jam"]]


def test_candidate_shows_its_baskets_and_accepts_later_options(embedded, page):
    open_view(page, embedded)
    choose_file(page, WITH_RETURNS)
    expect_text(page, "Baskets: 2. Items: 3.")
    expect(page.get_by_text("<b>jam", exact=True)).to_be_visible()
    assert_no_api_syntax(page)
    expand_section(page, "Reading options")
    expand_section(page, "Rarer options")
    get_field(page, "Spellings").select_option("All in lower case")
    page.get_by_role("button", name="0 or less are dropped").click()
    assert get_displayed_dataset(page, embedded)["preview"] == [["tea"], ["honey", "tea"]]


def test_column_picker_error_keeps_the_ambiguity_prompt(embedded, page):
    open_view(page, embedded)
    for content, cause in ((b"", "empty"), (b"order,item\n", "holds no items")):
        choose_file(page, content)
        expect(page.get_by_role("alert")).to_contain_text(cause)
        assert_no_api_syntax(page)
    choose_file(page, TWO_KEYS)
    expand_section(page, "Or pick the columns yourself")
    get_field(page, "Quantity column").select_option("item")
    click_button(page, "Read it")
    expect(page.get_by_role("alert")).to_contain_text("named twice")
    expect_text(page, "How should this file be read?")
    get_field(page, "Quantity column").select_option("")
    page.get_by_role("group", name="identify a transaction").get_by_label("date").uncheck()
    click_button(page, "Read it")
    assert get_displayed_dataset(page, embedded)["preview"] == [["a", "b"]]


def test_second_file_supersedes_the_first(embedded, page):
    held_routes = []
    page.route("**/v1/datasets?wait=*", lambda route: held_routes.append(route))
    open_view(page, embedded)
    for name in ("first.csv", "second.csv"):
        with page.expect_request("**/v1/datasets?wait=*"):
            choose_file(page, b"a,b\nb\n", name)
    expect_text(page, "Reading second.csv")
    first = embedded.client.get(f"/v1/datasets/{embedded.upload(b'a b')}").json()
    held_routes[0].fulfill(status=201, json=first)
    held_routes[1].continue_()
    assert get_displayed_dataset(page, embedded)["name"] == "second.csv"


def test_file_changed_on_disk_must_be_chosen_again(embedded, page, tmp_path):
    file = tmp_path / "shop.csv"
    file.write_bytes(b'a,"b\n')
    os.utime(file, (0, 1e9))
    open_view(page, embedded)
    choose_file(page, file)
    expect(page.get_by_role("alert")).to_contain_text("quote")
    file.write_bytes("a,b,é\nb\n".encode("cp1252"))
    get_field(page, "Encoding").fill("cp1252")
    click_button(page, "Read with these options")
    expect(page.get_by_role("alert")).to_contain_text("has changed or moved")
    choose_file(page, file)
    assert get_displayed_dataset(page, embedded)["preview"] == [["a", "b", "é"], ["b"]]


def test_append_catalog_and_reread_create_child_datasets(embedded, page):
    open_view(page, embedded)
    choose_file(page, EXAMPLES / "orders.csv")
    first = get_displayed_dataset(page, embedded)
    click_link(page, "Add a file")
    choose_file(page, EXAMPLES / "next-day.csv")
    appended = get_displayed_dataset(page, embedded, first["id"])
    assert appended["transaction_count"] > first["transaction_count"]

    click_link(page, "Add a file")
    choose_file(page, EXAMPLES / "next-day.csv")
    page.get_by_role("button", name="Replace them").click()
    replaced = get_displayed_dataset(page, embedded, appended["id"])
    assert replaced["transaction_count"] == appended["transaction_count"]

    click_link(page, "Add a catalogue")
    choose_file(page, EXAMPLES / "catalog.csv")
    with_catalog = get_displayed_dataset(page, embedded, replaced["id"])
    assert with_catalog["levels"] == ["item", "aisle", "department"]
    expect_text(page, "Own-brand")

    click_link(page, "Read again")
    get_field(page, "Item column").select_option("country")
    click_button(page, "Read with these options")
    countries = get_displayed_dataset(page, embedded, with_catalog["id"])
    assert countries["preview"][0] == ["France"]
    assert countries["transaction_count"] == appended["transaction_count"]

    click_link(page, "Datasets")
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(5)
    expect(rows.first).to_contain_text("read again")
    expect(rows.first).to_contain_text("Item column: country")
    expect(rows.last).to_contain_text("Item column: item")
    assert len(set(rows.get_by_role("link").all_inner_texts())) == 5


def test_reread_can_set_categories_and_clear_an_option(embedded, page):
    first = embedded.upload(EXAMPLES / "shop.csv", fold_case=False, missing_values="tea")
    open_view(page, embedded, f"datasets/{first}/reread")
    submit_field(page, "Category columns", "category")
    click_button(page, "Remove tea")
    get_field(page, "Spellings").select_option("")
    click_button(page, "Read with these options")
    reread_dataset = get_displayed_dataset(page, embedded, first)
    assert (reread_dataset["levels"], reread_dataset["item_count"]) == (["item", "category"], 21)
    assert "fold_case" not in reread_dataset["options"]


def test_asynchronous_ambiguity_shows_its_candidates(embedded, page):
    response = embedded.client.post(
        "/v1/datasets?wait=0", files={"file": ("late.csv", WITH_RETURNS)}
    )
    open_view(page, embedded, f"datasets/{response.json()['id']}")
    page.get_by_role("button", name="0 or less are dropped").click()
    assert get_displayed_dataset(page, embedded, response.json()["id"])["item_count"] == 2
