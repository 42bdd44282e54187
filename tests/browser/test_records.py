from playwright.sync_api import expect

from tests.artifacts.minutes import item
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
    page.get_by_role("radio", name="Code reviewer").check()
    page.get_by_role("button", name="Adopt with changes").click()
    expect(page.locator(".decided .said").last).to_have_text("Keep the poller.")
    expect(page.locator(".room-head .chip")).to_have_text("Adopted with changes")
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
    expect(page.locator(".tasks .done")).to_be_visible()
    page.reload()
    expect(page.get_by_text("No task is open")).to_be_visible()
    page.get_by_role("link", name="Search").click()
    page.get_by_label("Search everything").fill("replaces")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text("replace")
    assert_accessible(page)
    page.get_by_role("link", name="Webhooks", exact=True).click()
    page.get_by_role("link", name="Edit or rename").click()
    page.get_by_label("The page").fill("They are signed.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".prose")).to_have_text("They are signed.")

    page.goto(f"{server.url}/import/")
    page.get_by_label("An exported").set_input_files(tmp_path / "bundle.zip")
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#outcome")).to_contain_text("It did not run here")


def test_a_slow_double_click_dismisses_one_task_and_that_can_be_undone(server, provider, visit):
    provider.minutes = lambda call: {"tasks": [item(title, 1) for title in ("Sign it", "Shard it", "Test it")]}
    (api := server.api("mel")).extracted(session := api.run("single"))

    for address in (session["url"], f"{server.url}/tasks/"):
        page = visit(address, "mel")
        (button := page.get_by_role("button", name="Dismiss Sign it")).scroll_into_view_if_needed()
        box = button.bounding_box()
        page.mouse.click(*(middle := (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)))
        expect(page.locator(".tasks .dismissed")).to_contain_text("Sign it")
        page.mouse.click(*middle)
        page.get_by_role("button", name="Undo").click()
        expect(page.locator(".tasks .proposed")).to_have_count(3)
    assert [each["revision"] for each in api.left(session, "task")] == [4, 0, 0]

    api.ok("PATCH", f"/tasks/{api.left(session, 'task')[1]['id']}", {"state": "done"})
    page.get_by_role("button", name="Dismiss Shard it").click()
    expect(page.locator(".tasks .done").get_by_role("alert")).to_contain_text("changed its state (now done)")


def test_on_a_phone_a_position_is_adopted_leads_and_is_shown_to_the_next_room(server, provider, visit):
    provider.queue = ["Tabs, for they are short.", "Spaces, for they are alike."]
    session = server.api("mel").run("debate", "Tabs or spaces?", rounds=1)
    page = visit(session["url"], "mel", viewport={"width": 375, "height": 700})
    page.get_by_label("Revisit on").fill("2099-04-01")
    page.get_by_role("button", name="Adopt", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("Choose the one that you adopt")
    page.get_by_role("radio", name="for they are alike").check()
    page.get_by_role("button", name="Adopt", exact=True).click()
    expect(page.locator(".decided")).to_be_in_viewport()
    page.reload()
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator(".decided .said")).to_be_in_viewport()
    expect(page.locator(".decided")).to_contain_text("1 April 2099")
    assert_accessible(page)

    page.get_by_role("link", name="Ask a follow-up").click()
    page.get_by_label("What should the room settle next?").fill("Tabs in Makefiles?")
    expect(page.locator("#related")).to_contain_text("for they are alike")
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Tabs or spaces?")
    for tab in ("Outcome", "Transcript"):
        page.get_by_role("link", name=tab, exact=True).click()
        expect(page.get_by_role("navigation", name="Sessions in this room")).to_be_in_viewport()
    assert_accessible(page)
