from playwright.sync_api import expect

from tests.browser.looks import assert_accessible
from tests.councils import SEATS, TOPIC, script

COMPARISON = """Use webhooks, and poll once an hour for what they miss.

## Where they agree
- Webhooks are faster (#1, #2).

## Where they contradict each other
- #3 would only poll.

## What only one saw
- Retries (#2).

## What none covered
- Signatures."""


def test_the_outcome_leads_with_the_answer_its_firmness_and_who_held_what(server, provider, visit):
    provider.script = script(stubborn=("gamma",))
    page = visit(server.api().run("council", TOPIC, seats=SEATS)["url"], "ada")
    winner, loser = page.locator("#outcome .position-list > li").all()

    expect(page.locator("#outcome h2").first).to_have_text("The answer: 366")
    expect(page.locator(".firmness")).to_contain_text("Split: 2 of 3 members hold it, and it won the ballot by 2 to 1.")
    expect(winner).to_contain_text("At first Member 1 lab:alpha After the check Member 1 lab:alpha Member 2 lab:beta")
    expect(loser).to_contain_text("After the check Member 3 lab:gamma")
    assert_accessible(page)
    loser.get_by_role("link", name="Member 3").last.click()
    expect(page.locator("#m6")).to_be_in_viewport()
    expect(page.locator("#m9")).to_contain_text("Counted as: 358 366")


def test_two_people_take_the_chair_and_a_members_seat_with_controls(server, provider, visit):
    conclusions = {"alpha": "Use spaces", "beta": "Tabs"}
    provider.script = lambda call: "RANKING: A, B" if "RANKING" in call.task else f"Answer: {conclusions[call.model]}"
    people = [{"role": "chair", "kind": "human"}, {"role": "member", "kind": "human", "user": "mel"}]
    api = server.api()
    session = api.start("council", seats=[*people, *SEATS[1:3]], tools=[])
    chair, member = (visit(session["url"], name) for name in ("ada", "mel"))

    def post(page, words=""):
        page.get_by_label("Your turn").fill(words)
        assert_accessible(page)
        page.get_by_role("button", name="Post").click()

    member.get_by_label("Your conclusion").fill("Spaces")
    post(member, "They align.\n\nEverywhere.")
    chair.get_by_label("P2: Use spaces").first.select_option(label="is the same as P1: Spaces")
    post(chair)
    member.get_by_role("radio", name="Spaces").check()
    post(member, "I tried both.")
    for place in ("1st", "2nd"):
        member.get_by_label(f"{place} place").select_option("A")
    post(member)
    expect(member.locator("#trouble")).to_contain_text("each once")
    for place, name in (("1st", "Spaces"), ("2nd", "Tabs")):
        select = member.get_by_label(f"{place} place")
        select.select_option(select.locator("option", has_text=name).get_attribute("value"))
    post(member)
    expect(chair.get_by_role("radio")).to_have_count(3)
    chair.get_by_role("radio").first.check()
    post(chair, "That is what the ballot found.")
    finished = api.until(session, "finished")

    forms = [each["form"] for each in api.messages(session) if each["author"] == "mel"]
    assert [each["conclusion"] or each["ranked"] for each in forms] == ["Spaces", "Spaces", ["Spaces", "Tabs"]]
    assert {each["conclusion"]: len(each["seats"]) for each in finished["positions"]} == {"Spaces": 2, "Tabs": 1}
    assert finished["conclusion"] == finished["positions"][0]["conclusion"]
    assert "mel (a person, #1)" in finished["result"]


def test_ask_puts_a_question_to_several_models_and_shows_one_answer_first(server, provider, visit):
    provider.script = lambda call: (
        COMPARISON if call.seat == "Chair" else f"So says {call.model}.\n\nAnswer: {call.model}"
    )
    page = visit(f"{server.url}/ask/", "mel")
    page.get_by_label("Discuss").check()
    page.get_by_label("Synthesis").check()
    expect(page.get_by_label("Discuss")).not_to_be_checked()
    page.get_by_label("The chat's model").fill("lab:alpha")
    page.get_by_label("Model 1").fill("lab:beta")
    page.get_by_label("Model 2").fill("lab:gamma")
    page.get_by_label("Your message").fill("Polling or webhooks?")
    page.get_by_role("button", name="Send").click()

    expect(page.locator(".bubble.prose p").first).to_contain_text("Use webhooks, and poll")
    expect(page.locator(".position")).to_contain_text(["lab:beta #1 So says beta.", "lab:gamma #2 So says gamma."])
    expect(page.locator(".firmness")).to_have_text("It draws on 2 independent answers. There was no vote.")
    assert_accessible(page)
    assert [call.model for call in provider.calls if call.seat == "Chair"] == ["alpha"]
