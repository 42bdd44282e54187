import signal

import pytest
from playwright.sync_api import expect

from tests.scripted import Fail, Gate, Say


def posted(page):
    return page.locator("#messages .prose")


def draft(page):
    return page.locator("[data-draft] .prose")


def test_two_tabs_follow_a_debate_and_a_reload_in_mid_turn_loses_and_repeats_nothing(server, provider, visit):
    provider.queue = ["Tabs.", Say("🙂 **Spaces**\n\nso ", one := Gate(), "far", two := Gate(), " good.")]
    first = visit(server.api().start(rounds=1)["url"], "ada")
    second = first.context.new_page()
    second.goto(first.url)
    for tab in (first, second):
        expect(draft(tab)).to_have_text("🙂 Spaces so")
        expect(tab.locator("#watching")).to_contain_text("2 watching")
    first.reload()
    one.open()
    for tab in (first, second):
        expect(draft(tab)).to_have_text("🙂 Spaces so far")
        expect(draft(tab).locator("strong")).to_have_text("Spaces")
        expect(posted(tab)).to_have_text(["Tabs."])
    two.open()

    for tab in (first, second):
        expect(tab.locator("#outcome").get_by_text("so far good.", exact=True)).to_be_visible()
        expect(posted(tab)).to_have_text(["Tabs.", "🙂 Spaces so far good."])


@pytest.mark.embedded
def test_a_page_heals_by_itself_when_the_server_restarts(server, provider, visit):
    provider.queue = ["One.", Say("Lost wor", Gate()), Say("Two", gate := Gate(), ".")]
    page = visit(server.api().start(rounds=1)["url"], "ada")
    expect(draft(page)).to_have_text("Lost wor")
    assert server.server.end(signal.SIGTERM) == 0
    expect(page.get_by_role("alert")).to_contain_text("Reconnecting")
    server.serve("--port", server.port)
    expect(draft(page)).to_have_text("Two")
    gate.open()

    expect(posted(page)).to_have_text(["One.", "Two."])


def test_pause_resume_and_stop(server, provider, visit):
    provider.queue = [Say("One.", gate := Gate()), Say("Never", Gate())]
    page = visit(server.api().start()["url"], "ada")
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_text("Paused by ada.")).to_be_visible()
    gate.open()
    expect(posted(page)).to_have_text(["One."])
    page.get_by_role("button", name="Resume").click()
    expect(draft(page)).to_have_text("Never")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Stop").click()

    expect(page.get_by_text("Stopped by ada.")).to_be_visible()


def test_a_failure_shows_the_providers_words_and_offers_the_next_step(server, provider, visit):
    provider.queue = [Fail(402, {"error": {"message": "Insufficient <Balance>"}})]
    page = visit(server.api().start(rounds=1)["url"], "ada")
    expect(page.get_by_text("Insufficient <Balance>")).to_be_visible()
    page.get_by_label("Another model for Debater 1").fill("lab:beta")
    page.get_by_role("button", name="Use this model").click()

    expect(page.locator("#outcome").get_by_text("Debater 1 moved from lab:alpha to lab:beta.")).to_be_visible()


def test_text_stays_text_and_code_is_highlighted(server, provider, visit):
    markup = "<img src=x onerror=alert(1)>"
    provider.queue = [Say(f"{markup}\n\n```python\ndef f(): pass\n```\n\n{markup}", gate := Gate(), reasoning=markup)]
    page = visit(server.api().start(topic=markup, sides=[markup], rounds=1)["url"], "ada")
    expect(draft(page).locator("code .k").first).to_have_text("def")
    assert page.locator("main img").count() == 0
    gate.open()

    expect(page.locator("#outcome code .k").first).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text(markup)
    assert page.locator("main img").count() == 0


def test_the_outcome_of_a_deliberation_shows_who_objects_and_links_to_the_message(server, provider, visit):
    provider.queue = ["Poll every minute.", "OBJECTION: A minute is too slow\n\nUse webhooks.\nNOT AGREED"]
    page = visit(server.api().run("deliberation", rounds=1)["url"], "ada", viewport={"width": 375, "height": 700})
    outcome = page.locator("#outcome")

    expect(outcome.locator(".position")).to_contain_text(["Poll every minute.", "Use webhooks."])
    expect(outcome.locator(".objections")).to_contain_text("O1 blocker · stands")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    outcome.locator(".objections").get_by_role("link", name="#2").click()
    expect(page.locator("#m2")).to_be_in_viewport()


def test_the_page_follows_the_stream_only_while_the_reader_is_at_the_bottom(server, provider, visit):
    lines = "A line.\n\n" * 60
    provider.queue = [Say(lines, "First end.", one := Gate(), f"\n\n{lines}Second end.", Gate())]
    page = visit(server.api().start()["url"], "ada")
    expect(page.get_by_text("First end.")).to_be_in_viewport()
    page.evaluate("scrollTo(0, 100)")
    one.open()

    expect(page.get_by_text("Second end.")).to_be_attached()
    assert page.evaluate("scrollY") == 100


def test_a_page_asks_for_nothing_while_its_session_runs(server, provider, visit):
    provider.queue = [Say("One", gate := Gate(), "."), "Two.", "Three.", Say(Gate())]
    session, asked = server.api("mel").start(), []
    page = visit(session["url"], "mel")
    page.locator("[data-connected] .writing").first.wait_for()
    page.wait_for_load_state("networkidle")
    page.on("request", lambda request: request.resource_type == "fetch" and asked.append(request.url))
    gate.open()

    expect(page.locator("#m3")).to_contain_text("Three.")
    assert asked == []
    page.get_by_role("button", name="Pause").press("Enter")
    expect(page.get_by_role("button", name="Resume")).to_be_focused()
