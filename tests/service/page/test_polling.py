"""The page follows the server's state, and reports a missing worker or server."""

import signal

from playwright.sync_api import expect

from tests.service.conftest import EXAMPLE_PATH, start_long_job
from tests.service.page.steps import (
    choose_file,
    click_button,
    click_link,
    expect_text,
    open_view,
    wait_for_resource_id,
)


def test_lists_and_jobs_reflect_changes_made_through_the_api(embedded, page):
    job = start_long_job(embedded)
    open_view(page, embedded, "jobs")
    expect(page.locator(".status")).to_have_text("running")
    embedded.client.post(f"/v1/jobs/{job['id']}/cancel")
    expect(page.locator(".status")).to_have_text("canceled")
    page.locator("tbody a").click()
    expect_text(page, "was canceled")
    embedded.client.delete(f"/v1/jobs/{job['id']}")
    expect(page.get_by_role("alert")).to_contain_text("It may have been deleted")


def test_delete_prompt_names_what_is_deleted(embedded, page):
    response = embedded.client.post(
        "/v1/datasets?wait=60", files={"file": ("may.csv", b"a b\na\n")}
    )
    dataset = response.json()["id"]
    prompts = []
    jobs = [embedded.mine(dataset, min_count=1, alias=alias) for alias in ("live", None, None)]
    page.on("dialog", lambda dialog: (prompts.append(dialog.message), dialog.accept()))
    open_view(page, embedded, f"jobs/{jobs[0]['id']}")
    click_button(page, "Delete")
    expect(page.locator("tbody tr")).to_have_count(2)
    open_view(page, embedded, f"datasets/{dataset}")
    click_button(page, "Delete")
    expect_text(page, "No datasets yet")
    assert "on “may.csv” and its 3 itemsets?\n\nMinimum count: 1" in prompts[0]
    assert "ask for @live" in prompts[0]
    assert prompts[1].startswith(f"Delete “may.csv” #{dataset[-4:]} (uploaded ")
    assert prompts[1].endswith(" and its 2 jobs?")


def test_missing_worker_or_server_is_reported_and_the_page_recovers(new_stack, page):
    stack = new_stack("production").start()
    dataset = stack.upload(EXAMPLE_PATH)
    open_view(page, stack)
    page.get_by_label("API key").fill(stack.key)
    click_button(page, "Continue")
    stack.workers[0].signal_group(signal.SIGSTOP)
    stack.submit(dataset)
    choose_file(page, b"a b\nb\n")
    expect(page.get_by_role("alert")).to_have_text(
        ["No worker is running, so nothing is read or mined. It goes on when one is started."] * 2
    )
    stack.server.kill()
    expect(page.get_by_role("alert")).to_contain_text(["The server does not answer"] * 2)
    stack.start_server()
    stack.workers[0].signal_group(signal.SIGCONT)
    wait_for_resource_id(page, "ds")

    click_link(page, "Jobs")
    expect(page.locator(".status")).to_have_text("succeeded")
    stack.submit(dataset)
    expect(page.locator(".status")).to_have_text(["succeeded"] * 2)
    expect(page.get_by_role("alert")).to_have_count(0)
