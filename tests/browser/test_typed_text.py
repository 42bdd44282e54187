"""Nothing that a person typed is lost, and nothing is done twice."""

from playwright.sync_api import expect

from tests.installation import PASSWORD
from tests.rest import SMALL_DIFF
from tests.scripted import Gate, Say

PASTE = """text => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""
SEND_TWICE = """async form => {
  const send = () => fetch(form.action, {
    method: "POST", headers: { Accept: "text/html" }, body: new URLSearchParams(new FormData(form)),
  });
  return (await Promise.all([send(), send()])).map(({ url }) => url);
}"""


def log_in(page, name):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("navigation", name="Site").wait_for()


def test_a_boss_message_outlasts_the_login_and_is_sent_after_the_next(server, visit, provider):
    provider.queue = [Say("Half", gate := Gate())]
    session = (api := server.api("mel")).start("single")
    page = visit(session["url"], "mel")
    gate.wait_until_reached()
    (words := page.get_by_label("A message to the room")).fill("Mind the Makefiles.")
    page.context.clear_cookies(name="meetingroom_login")
    words.press("Enter")

    expect(page.get_by_role("alert")).to_contain_text("You are logged out")
    (other := page.context.new_page()).goto(server.url)
    log_in(other, "mel")
    words.press("Enter")
    expect(words).to_have_value("")
    assert [each["content"] for each in api.messages(session) if not each["seat"]] == ["Mind the Makefiles."]


def test_a_form_keeps_its_text_through_a_reload_and_a_login_until_it_has_arrived(server, visit):
    page = visit(f"{server.url}/ask/", "mel")
    page.get_by_label("Your message").fill("Half a thought")
    page.reload()
    expect(page.get_by_label("Your message")).to_have_value("Half a thought")

    page.context.clear_cookies(name="meetingroom_login")
    page.get_by_role("button", name="Send").click()
    log_in(page, "mel")
    expect(page.get_by_label("Your message")).to_have_value("Half a thought")
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".bubble.asked")).to_have_text("Half a thought")
    page.get_by_role("link", name="New chat").click()
    page.wait_for_load_state()
    expect(page.get_by_label("Your message")).to_have_value("")


def test_a_second_pasted_diff_does_not_replace_the_first(server, visit):
    page = visit(f"{server.url}/ask/", "mel")
    for count, diff in enumerate((SMALL_DIFF, SMALL_DIFF.replace("a.py", "b.py")), 1):
        page.wait_for_load_state()
        page.evaluate(PASTE, diff)
        page.locator(".attachment").wait_for()
        page.get_by_label("Your message").fill("And this?")
        page.get_by_role("button", name="Send").click()
        expect(page.locator(".exchange:not(:has(#live))")).to_have_count(count)

    files = server.api("mel").ok("GET", f"/rooms/{page.url.split('/')[-2]}/files")["items"]
    assert sorted(each["name"] for each in files) == ["pasted-2.diff", "pasted.diff"]


def test_of_two_who_edit_a_scenario_the_second_is_shown_the_first_and_both_texts_are_kept(server, visit):
    pages = [visit(f"{server.url}/scenarios/single/edit/", "ada") for _ in range(2)]
    for page, words in zip(pages, ("Be brief.", "Be thorough."), strict=True):
        page.locator("#source").fill(f"---\nformat: single\n---\n{words}")
        page.get_by_role("button", name="Save").click()
    second = pages[1]

    expect(second.get_by_label("Their text")).to_contain_text("Be brief.")
    expect(second.locator("#source")).to_contain_text("Be thorough.")
    second.get_by_role("button", name="Save").click()
    second.get_by_role("link", name="Version 2").click()
    expect(second.locator(".prose")).to_have_text("Be brief.")


def test_a_reload_or_a_double_click_makes_nothing_twice(server, visit):
    page = visit(f"{server.url}/settings/team/", "ada")
    page.get_by_role("button", name="Make an invitation link").click()
    link = page.get_by_role("status").inner_text()
    page.reload()

    expect(page.get_by_role("status")).to_have_text(link, use_inner_text=True)
    page.goto(page.url)
    expect(page.get_by_role("button", name="Withdraw")).to_have_count(1)

    page.goto(f"{server.url}/scenarios/new/")
    first, second = page.locator("form.editor").evaluate(SEND_TWICE)
    assert (first, "/scenarios/my-scenario-" in first) == (second, True)


def test_a_reload_brings_back_the_whole_form_with_its_choices_and_files(server, visit):
    page, api = visit(f"{server.url}/rooms/new/", "mel"), server.api("mel")
    page.locator(".options > summary").click()
    page.locator("[name=scenario][value=debate]").check()
    page.get_by_role("button", name="Add a seat").click()
    for side, field in zip("ABC", page.locator("#cast [name=seat_side]").all(), strict=True):
        field.fill(side)
    page.locator("#cast [name=seat_model]").last.fill("lab:beta")
    page.get_by_label("Rounds", exact=True).fill("1")
    page.locator("#topic").fill("Which?")
    page.evaluate(PASTE, SMALL_DIFF)
    page.locator(".attachment").wait_for()
    page.reload()

    expect(page.locator(".options > summary")).to_contain_text("Debate with lab:alpha, lab:beta")
    page.locator("#topic").press("Enter")
    page.locator("#room").wait_for()
    (session,) = api.ok("GET", "/sessions")["items"]
    assert ([seat["side"] for seat in session["seats"]], session["rounds"]) == (list("ABC"), 1)
    assert [each["name"] for each in api.ok("GET", f"/rooms/{session['room']}/files")["items"]] == ["pasted.diff"]


def test_a_message_that_the_end_overtook_is_shown_as_not_sent(server, visit, provider):
    provider.queue = [Say(Gate())]
    session = (api := server.api("mel")).start()
    page = visit(session["url"], "mel")
    page.locator("[data-ready] #boss-words").fill("Mind the costs.")
    api.steer(session, "stop")

    expect(page.locator("#unsent")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Mind the costs.")).to_be_visible()


def test_a_decision_over_one_that_was_not_seen_is_refused_once_and_keeps_its_note(server, visit):
    session = (api := server.api("mel")).run("single", extract=False)
    page = visit(session["url"], "mel")
    page.locator("[data-posting] #decision-note").fill("Too dear.")
    api.ok("POST", f"/sessions/{session['id']}/decision", {"choice": "adopted"})
    page.get_by_role("button", name="Reject").click()

    expect(page.get_by_text("mel adopted it while you had this open")).to_be_visible()
    page.get_by_role("button", name="Reject").click()
    expect(page.locator(".decided .said")).to_have_text("Too dear.")
