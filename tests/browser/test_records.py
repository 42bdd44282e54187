from playwright.sync_api import expect

from tests.browser.looks import assert_accessible
from tests.scripted import Gate, Say

MINUTES = """{"headline": "Move to webhooks.",
"changes": [{"kind": "added", "text": "Check signatures", "sources": [2]}],
"tasks": [{"title": "Verify the signature", "content": "On the raw body.", "sources": [1]}],
"pages": [{"title": "Webhooks", "content": "They replace [[Polling]].", "sources": [1]}]}"""


def test_an_outcome_fills_in_and_is_decided_delivered_found_and_exported(server, provider, receiver, visit, tmp_path):
    (server.home / "config.toml").write_text(receiver.table(name="the tracker"))
    gate = Gate()
    provider.minutes = lambda call: Say(gate, MINUTES)
    page = visit(server.api("mel").run("deliberation", "Polling or webhooks?", rounds=1)["url"], "mel")
    expect(page.get_by_text("Extracting a summary")).to_be_visible()
    page.get_by_label("Your changes").fill("Keep the poller.")
    gate.open()
    expect(page.locator(".headline")).to_have_text("Move to webhooks.")
    page.get_by_role("button", name="Adopt with changes").click()
    expect(page.locator(".decision p")).to_have_text("Keep the poller.")
    page.get_by_role("button", name="Accept").click()
    expect(page.locator(".tasks .accepted")).to_be_visible()
    page.get_by_role("button", name="Deliver now").click()
    expect(page.locator(".deliveries .chip")).to_have_text("Delivered")
    assert_accessible(page)
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="ZIP").click()
    download.value.save_as(tmp_path / "bundle.zip")

    page.get_by_role("link", name="Tasks", exact=True).first.click()
    page.get_by_role("button", name="Close").click()
    expect(page.get_by_text("No task is open")).to_be_visible()
    page.get_by_role("link", name="Search").click()
    page.get_by_label("Search everything").fill("replaces")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text("replace")
    assert_accessible(page)
    page.get_by_role("link", name="Webhooks", exact=True).click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("The page").fill("They are signed.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".prose")).to_have_text("They are signed.")

    page.goto(f"{server.url}/import/")
    page.get_by_label("An exported").set_input_files(tmp_path / "bundle.zip")
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#outcome")).to_contain_text("It did not run here")
