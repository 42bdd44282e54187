import pytest
from playwright.sync_api import expect

from tests.browser.looks import assert_accessible
from tests.scripted import Gate, Say

pytestmark = pytest.mark.embedded


def test_a_member_steers_takes_a_seat_and_forks(server, provider, visit):
    provider.queue = [Say("Lost", Gate()), "Poll each minute.", "Poll each hour."]
    seats = [{"role": "answerer"}, {"role": "reviewer", "kind": "human"}]
    page = visit(server.api().start("deliberation", seats=seats)["url"], "ada")
    expect(page.locator("[data-tail]")).to_have_text("Lost")
    page.get_by_label("Interrupt").check()
    page.get_by_label("A message to the room").fill("Think of <b>cost</b>.")
    page.keyboard.press("Enter")
    expect(page.locator(".message.boss")).to_contain_text("Think of <b>cost</b>.")
    page.get_by_text("Raise an objection").click()
    page.get_by_label("What is wrong").first.fill("Too often.")
    expect(page).to_have_title("Your turn · Tabs or spaces? · Meeting Room")
    page.get_by_role("button", name="Post").click()
    page.get_by_text("What changed since version 1").click()
    expect(page.locator(".changes ins")).to_have_text("hour.")
    page.get_by_label("O1: Too often.").select_option("Withdrawn")
    page.get_by_label("I accept it").check()
    page.get_by_role("button", name="Post").click()
    expect(page.locator(".own-turn")).to_contain_text("manifesto")
    page.get_by_label("Your turn").fill("Hourly will do.")
    page.get_by_role("button", name="Post").click()
    expect(page.locator("#outcome")).to_contain_text("O1 withdrawn")
    expect(page.locator("#outcome")).to_contain_text("Hourly will do.")

    page.get_by_role("link", name="Transcript").click()
    page.get_by_role("link", name="Fork from message 2").click()
    page.get_by_label("Taken by").last.select_option("")
    page.get_by_role("button", name="Start the fork").click()
    expect(page.locator("#outcome")).to_contain_text("No agreement")
    page.get_by_role("link", name="Compare with the original").click()
    expect(page.locator(".compared section").first).to_contain_text("Poll each hour.")


def test_ask_discusses_one_message_and_goes_on_knowing_the_outcome(server, provider, visit):
    provider.queue = ["Hello.", "Use a queue.", "OBJECTION: Too much.", "Use cron.", "AGREED"]
    page = visit(f"{server.url}/ask/", "ada")

    def ask(question, answer):
        page.get_by_label("Your message").fill(question)
        page.get_by_role("button", name="Send").click()
        expect(page.locator(".bubble").last).to_contain_text(answer)

    ask("Hi\nthere", "Hello.")
    page.get_by_label("Discuss").check()
    ask("How do we schedule it?", "Use cron.")
    expect(page.get_by_label("Discuss")).to_be_checked()
    page.get_by_text("Manifestos").last.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    page.get_by_label("Discuss").uncheck()
    ask("Thanks", "Point")

    assert download.value.path().read_text().startswith("## Software")
    assert "Hello." in provider.calls[1].prompt
    assert "Use cron." in provider.calls[-1].prompt


def test_a_goal_chooses_the_scenario_and_the_estimate_follows(server, visit):
    page = visit(f"{server.url}/", "ada")
    page.get_by_text("choose what you want").click()
    page.get_by_text("Come up with ideas").click()
    expect(page.locator("#estimate")).to_contain_text("Up to 11 turns")
    assert_accessible(page)


def test_a_member_hears_of_their_turn_in_the_title_the_inbox_and_a_notification(server, visit):
    page = visit(f"{server.url}/usage/", "mel", permissions=["notifications"])
    page.evaluate(
        "void (Notification = class extends Notification { constructor(...a) { super(...a); window.told = a } })"
    )
    server.api().start(seats=[{"role": "debater", "kind": "human", "user": "mel"}, {"role": "debater"}])
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    expect(page).to_have_title("(1) Your turn · Usage · Meeting Room")
    assert page.evaluate("[told[0], told[1].body]") == ["Your turn", "Tabs or spaces?"]
    page.get_by_role("link", name="Inbox 1").click()
    page.get_by_role("link", name="Tabs or spaces?").click()
    expect(page.get_by_label("Your turn, as Tabs")).to_be_visible()
    assert_accessible(page)
