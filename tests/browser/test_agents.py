import signal

import pytest
from playwright.sync_api import expect

from tests.agents import StandIns
from tests.browser.looks import assert_accessible

pytestmark = pytest.mark.embedded


def test_a_member_joins_with_the_pages_command_after_a_failed_login(server, visit):
    clis = StandIns(server)
    page = visit(server.api().start("single", model="cli:codex")["url"], "ada")
    expect(page.locator("[data-presence]")).to_have_text("not connected")
    page.get_by_text("Set up any MCP client by hand").click()
    page.get_by_role("button", name="Make a token").click()
    expect(page.locator("details[open] pre")).to_contain_text('Authorization = "Bearer mrs_')
    assert_accessible(page)
    page.get_by_role("link", name="Back to the room").click()

    def command():
        return page.locator(".joining pre").first.inner_text().split()[1:]

    clis.be("logged out")
    server.run(*(used := command()), status=1)
    expect(page.locator(".stuck")).to_contain_text("Please <b>log in</b>.")
    assert_accessible(page)
    assert "has been used" in server.run(*used, status=2).stderr
    clis.be("well")
    server.run(*command())
    expect(page.locator("#outcome")).to_contain_text("AGREED")


def test_a_computer_offers_its_clis_and_starts_the_ticked_one(server, visit):
    clis = StandIns(server)
    client = {"MEETINGROOM_TOKEN": server.tokens["mel"], "MEETINGROOM_URL": server.url}
    computer = server.start("agent", "serve", "--name", "attic", env=client).ready()
    page = visit(f"{server.url}/settings/cli-tools/", "mel")
    page.get_by_label("OpenCode 1.2.3").check()
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="New room").click()
    page.get_by_label("What should the room settle?").fill("Tabs or spaces?")
    page.get_by_text("choose what you want").click()
    page.locator("[name=scenario][value=debate]").check()
    page.get_by_label("Taken by").first.select_option("cli:opencode@attic")
    page.get_by_role("button", name="Start the room").click()

    expect(page.locator("#outcome")).to_contain_text("OpenCode")
    assert [launch["argv"][1] for launch in clis.launches] == ["run"]
    assert computer.end(signal.SIGTERM) == 130
