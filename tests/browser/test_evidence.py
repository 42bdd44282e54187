from playwright.sync_api import expect

from tests.browser.looks import assert_accessible
from tests.checked import MARKUP, PROGRAM, REVIEW, TOPIC
from tests.scripted import Gate, Say, use


def test_a_check_is_chosen_opened_live_published_and_replayed_offline(server, provider, visit, tmp_path):
    provider.queue = [
        use("run_python", code=PROGRAM),
        "There are 29 days [E1], as [E7] does not show.",
        use("run_python", code="1 / 0"),
        use("run_python", code=MARKUP),
        Say(gate := Gate(), REVIEW),
    ]
    provider.script = lambda call: "AGREED"
    page = visit(f"{server.url}/rooms/new/?scenario=debate", "mel")
    page.locator("#topic").fill(TOPIC)
    page.locator("#start summary").last.click()
    python, check_first = (
        page.get_by_label("run_python"),
        page.get_by_label("Begin each answer and review with a check"),
    )
    expect(python).not_to_be_checked()
    page.locator("[name=scenario][value=deliberation]").check()
    expect(python).to_be_checked()
    python.uncheck()
    check_first.check()
    expect(python).to_be_checked()
    check_first.uncheck()
    assert_accessible(page)
    page.get_by_role("button", name="Start the room").click()

    link, dialog = page.locator("#m1 .prose").get_by_role("link", name="E1"), page.get_by_role("dialog")
    expect(page.locator("[data-region=pending]")).to_contain_text("E2, E3")
    link.press("Enter")
    expect(dialog).to_contain_text("29 days in all")
    assert_accessible(page)
    gate.open()
    expect(page.locator("#outcome")).to_contain_text("What was checked")
    expect(dialog).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Outcome", exact=True).click()
    assert_accessible(page)

    room = page.url.partition("#")[0]
    plain = visit(room, "mel", java_script_enabled=False)
    plain.get_by_role("link", name="E3").first.click()
    expect(plain.locator("samp")).to_contain_text("<b>bold</b>")

    page.goto(f"{room}share/")
    page.get_by_role("link", name="Preview and publish").click()
    page.get_by_label("Publish E1").check()
    assert_accessible(page)
    page.get_by_role("button", name="Publish").click()
    page.get_by_role("link", name="Published").click()
    expect(page.locator("#m2")).to_contain_text("E3 · run_python")
    page.get_by_role("link", name="E1").first.click()
    expect(dialog).to_contain_text("29 days in all")
    dialog.get_by_role("button", name="Close").click()

    page.get_by_role("link", name="Replay in the theater").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    download.value.save_as(file := tmp_path / "replay.html")
    page.context.set_offline(True)
    page.goto(f"{file.as_uri()}#m1")
    page.locator("#m1").get_by_role("button", name="E1").click()
    expect(page.locator("#E1").get_by_text("29 days in all")).to_be_visible()
    assert_accessible(page)
