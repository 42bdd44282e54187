import re
import socket

import pytest
from playwright.sync_api import expect

from tests.browser.looks import assert_accessible
from tests.installation import PASSWORD
from tests.scripted import Gate, Say

pytestmark = pytest.mark.embedded


def test_from_an_empty_home_through_the_wizard_to_a_colleague_who_watches(fresh, provider, visit):
    def create(page, name, button):
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password again").fill(PASSWORD)
        page.get_by_role("button", name=button).click()

    link = re.search(r"\S+/setup/\S+", fresh.serve(env={"HF_HOME": str(fresh.folder)}))[0]
    create(page := visit(link), "ada", "Create the admin")
    expect(page.get_by_text("on first use (3.4 GB)")).to_be_attached()
    page.get_by_text("Another server").click()
    page.get_by_label("Address").fill(provider.root)
    page.get_by_role("button", name="Test the server").click()
    expect(page.get_by_role("alert")).to_contain_text("often ends in /v1")
    assert_accessible(page)
    page.get_by_label("Address").fill(provider.url)
    page.get_by_role("button", name="Test the server").click()
    page.get_by_label("Model 2").select_option("lab:gamma")
    page.get_by_role("button", name="Test and save the panel").click()
    page.get_by_role("button", name="Make an invitation link").click()
    invitation = page.locator(".snippet pre").inner_text()
    page.get_by_role("button", name="Go on").click()
    provider.queue, provider.script = [Say("Seen live", gate := Gate())], lambda call: "AGREED"
    page.get_by_role("button", name="Run the example").click()

    create(colleague := visit(invitation), "sam", "Create my account")
    colleague.get_by_role("link", name="Should a team of five").click()
    expect(colleague.locator("[data-draft] .prose")).to_have_text("Seen live")
    gate.open()
    for each in (page, colleague):
        expect(each.locator(".room-head")).to_contain_text("Agreed")
    assert [call.model for call in provider.calls[3:5]] == ["alpha", "gamma"]
    expect(visit(link).get_by_role("heading")).to_have_text("Log in")
    assert fresh.http.get(link.replace("/admin.", "/admin.0")).status_code == 404


def test_a_topic_and_enter_start_a_roundtable(server, visit):
    page = visit(server.url, "mel")
    page.get_by_label("What should the room settle?").fill("Polling or webhooks?")
    page.keyboard.press("Enter")

    expect(page.locator("#outcome")).to_contain_text("Written by Moderator (lab:alpha) in #11")
    page.get_by_role("link", name="Rooms").click()
    expect(page.locator(".rooms li")).to_contain_text(["Polling or webhooks?"])


def test_the_fold_sets_the_cast_and_a_refusal_loses_nothing_typed(server, provider, visit):
    page = visit(server.url, "mel")
    page.get_by_label("What should the room settle?").fill("Tabs or spaces?")
    page.get_by_text("choose what you want").click()
    page.get_by_role("radio", name="Debate").check()
    page.get_by_role("button", name="Add a seat").click()
    seat = page.get_by_role("group", name="Seat", exact=True).last
    seat.get_by_label("Persona").select_option("Doctor")
    seat.get_by_label("Side").fill("Neither")
    seat.get_by_label("Model", exact=True).fill("lab:delta")
    page.get_by_label("Tone").fill("Dry")
    page.get_by_label("Rounds").fill("1")
    page.get_by_role("button", name="Start the room").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose from: lab:alpha")
    seat.get_by_label("Model", exact=True).fill("lab:beta")
    page.get_by_role("button", name="Start the room").click()

    expect(page.locator("#outcome .position .side")).to_have_text(["Tabs", "Spaces", "Neither"])
    assert (provider.calls[2].seat, provider.calls[2].model, "Dry" in provider.calls[2].prompt) == (
        "Doctor",
        "beta",
        True,
    )


def test_with_a_provider_and_no_default_the_page_offers_its_models_and_remembers(installed, provider, visit):
    installed.serve()
    page = visit(installed.url, "mel")
    page.get_by_label("What should the room settle?").fill("Why?")
    page.locator("select#model").select_option("lab:gamma")
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.locator("#outcome")).to_be_visible()
    page.get_by_role("link", name="New room").click()

    expect(page.get_by_text("Roundtable with lab:gamma")).to_be_visible()


def test_a_colleague_logs_in_and_watches_over_plain_http_under_another_host_name(installed, provider, visit):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    public = f"http://room.test:{port}"
    installed.serve("--host", "0.0.0.0", "--port", str(port), env={"MEETINGROOM_URL": public})
    installed.url = f"http://127.0.0.1:{port}"
    provider.queue = [Say("Seen live", gate := Gate())]
    url = installed.api().start(rounds=1)["url"]
    assert url.startswith(public)
    colleague, owner = visit(public, "mel"), visit(url, "ada")
    assert colleague.goto(url).status == 404
    owner.get_by_role("link", name="Share").click()
    owner.get_by_role("button", name="Team").click()
    expect(owner.get_by_role("button", name="Team", pressed=True)).to_be_visible()
    colleague.goto(url)

    expect(colleague.locator("[data-draft] .prose")).to_have_text("Seen live")
    expect(colleague.get_by_role("button", name="Stop")).to_have_count(0)
    gate.open()
    expect(colleague.locator("#outcome")).to_be_visible()


def test_the_apis_own_page_works_under_the_content_security_policy(server, visit):
    expect(visit(f"{server.url}/api/v1/docs").get_by_text("Create Session")).to_be_visible()
