import re

import pytest
from playwright.sync_api import expect

from tests.browser.looks import assert_accessible
from tests.scripted import Gate, Say

pytestmark = pytest.mark.embedded


def test_an_effort_is_chosen_and_a_silent_model_is_shown_thinking(server, visit, provider):
    provider.queue = [Say(gate := Gate(), "Tabs.")]
    page = visit(f"{server.url}/rooms/new/?scenario=debate", "mel")
    page.locator("#topic").fill("Tabs or spaces?")
    page.locator("#start summary").last.click()
    page.get_by_label("Reasoning effort").select_option("high")
    page.locator("[name=seat_effort]").last.select_option("none")
    page.get_by_label("Most tokens in a reply").fill("9000")
    expect(page.locator("#estimate")).to_contain_text("15,000 of reasoning")
    assert_accessible(page)
    page.get_by_role("button", name="Start the room").click()

    expect(page.locator("[data-draft] header")).to_contain_text(re.compile(r"thinking · \d+ s"), use_inner_text=True)
    gate.open()
    page.wait_for_selector("#outcome")
    assert [(call.body["reasoning_effort"], call.limit) for call in provider.calls[:2]] == [
        ("high", 9000),
        ("none", 9000),
    ]


def test_the_provider_check_is_reached_from_the_set_up(server, visit):
    page = visit(f"{server.url}/settings/setup/provider/", "ada")
    page.get_by_role("link", name="Full check of lab").click()
    page.get_by_role("button", name="Check it").click()

    expect(page.get_by_role("row", name="Tools")).to_contain_text("fail")
    assert_accessible(page)
