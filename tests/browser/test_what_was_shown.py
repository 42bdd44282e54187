"""What starts is what the page showed, the record names who wrote it, and the controls are within reach."""

from playwright.sync_api import expect

from tests.browser.looks import assert_accessible
from tests.rest import TWO_MODELS
from tests.scripted import Gate, Say


def test_a_fork_credits_what_it_keeps_to_whoever_wrote_it(server, visit, provider):
    provider.queue = ["Poll.", "OBJECTION: It is slow.\nNOT AGREED"]
    session = (api := server.api("mel")).run("deliberation", seats=TWO_MODELS, rounds=1)
    page = visit(f"{server.url}/sessions/{session['id']}/fork/2/", "mel")
    page.locator("[name=seat_model]").first.fill("")
    page.get_by_label("Taken by").last.select_option("mel")
    page.get_by_role("button", name="Start the fork").click()
    page.get_by_role("button", name="Stop").wait_for()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Stop").click()

    expect(page.locator("#outcome .objections .meta").first).to_contain_text("Code reviewer")
    page.get_by_role("link", name="Compare with the original").click()
    expect(page.get_by_label("Session 2 of 2")).to_contain_text("Code reviewer on lab:beta")
    assert api.ok("GET", "/sessions")["items"][0]["objections"][0]["author"] == "Code reviewer"


def test_back_after_start_leaves_a_form_whose_parts_agree(server, visit):
    page = visit(f"{server.url}/rooms/new/", "mel")
    page.locator(".options > summary").click()
    page.locator("[name=scenario][value=single]").check()
    page.locator("#topic").fill("Why?")
    page.locator("#topic").press("Enter")
    page.locator("#room").wait_for()
    page.go_back()

    expect(page.locator("[data-summary]")).to_have_text("Roundtable")
    expect(page.locator("[name=scenario]:checked")).to_have_value("roundtable")


def test_on_a_phone_the_controls_stay_in_sight_and_show_their_effect(server, visit, provider):
    provider.queue = [*["A long point.\n\n" * 40] * 2, Say("Half", gate := Gate())]
    session = (api := server.api("mel")).start(topic="Tabs or spaces? " + "And why? " * 50, sides=["A", "B", "C"])
    gate.wait_until_reached()
    page = visit(session["url"], "mel", viewport={"width": 375, "height": 700})
    page.get_by_role("button", name="Call the CSO").click()

    expect(page.get_by_text("The CSO is called")).to_be_visible()
    for name in ("Pause", "Wrap up", "Stop"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport()
    assert_accessible(page)
    api.ok("POST", f"/sessions/{session['id']}/seats/{session['seats'][0]['id']}/skip")
    expect(page.get_by_label("To whom").locator("option")).to_have_count(len(session["seats"]))
    page.set_viewport_size({"width": 1200, "height": 700})
    assert page.locator(".room-head").bounding_box()["height"] < 175


def test_what_cannot_be_undone_asks_first(server, visit):
    session = (api := server.api()).start(seats=[{"role": "debater", "kind": "human"}, {"role": "debater"}])
    page, asked = visit(session["url"], "ada"), []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    page.get_by_role("button", name="Blocked").click()
    page.get_by_role("button", name="Post").click()
    page.goto(f"{server.url}/settings/team/")
    page.get_by_label("Manage mel").click()
    page.get_by_role("button", name="Deactivate").click()

    assert [each.split()[0] for each in asked] == ["Blocked", "Deactivate"]
    assert (api.read(session)["status"], server.api("mel").call("GET", "/sessions").status_code) == ("running", 200)


def test_a_web_thread_remembers_the_chosen_comment_and_the_unticked_disclosure(server, visit):
    comments = [{"id": "1", "text": "Tabs."}, {"id": "2", "author": "Sam", "text": "Spaces."}]
    thread = server.api("mel").ok("POST", "/threads", {"url": "https://forum.example/t/1", "comments": comments})
    page = visit(f"{server.url}/threads/{thread['id']}/", "mel")
    page.get_by_role("radio", name="Sam").check()
    page.get_by_label("Your side").fill("Agreed.")
    page.get_by_role("button", name="Draft it").click()
    page.get_by_label("Add a disclosure").uncheck()
    with page.expect_response(lambda response: response.request.method == "GET" and "drafts" in response.url):
        page.get_by_role("button", name="Save").click()

    for _ in range(2):
        expect(page.get_by_role("radio", name="Sam")).to_be_checked()
        expect(page.get_by_label("Add a disclosure")).not_to_be_checked()
        page.reload()
