import json

import pytest
from django.test import Client

from tests.artifacts.test_mirror import publish
from tests.councils import SEATS, TOPIC, script

pytestmark = pytest.mark.usefixtures("engine")


def run(api, provider, **how):
    provider.script = script(**how)
    return api.run("council", TOPIC, seats=SEATS)


def test_the_member_who_computes_is_made_to_and_its_evidence_reaches_the_others(api, provider):
    session = run(api, provider)
    first = [call for call in provider.calls if "first answers differ" not in call.task and call.seat != "Chair"]
    checks = [call for call in provider.calls if "first answers differ" in call.task]
    members = [seat["id"] for seat in session["seats"][1:]]

    assert {call.model for call in first if "# First, a check" in call.prompt} == {"alpha"}
    assert [call.tools for call in first if call.model == "beta"] == [[]]
    assert {call.model for call in checks if "# First, a check" in call.prompt} == {"alpha", "beta", "gamma"}
    assert all("Member 1" not in call.chat[1][1] for call in checks)
    # Each writes its own check before it is shown the one in dispute.
    assert all(("[E1] The call:" in call.prompt) != ("# First, a check" in call.prompt) for call in checks)
    assert (session["conclusion"], session["firmness"]) == ("366", "agreed_after_a_check")
    (position,), (abandoned,) = session["positions"], session["abandoned_positions"]
    assert (position["seats"], position["evidence"]) == (members, ["E1", "E2", "E3", "E4"])
    assert [(each["author"], each["model"]) for each in abandoned["before"]] == [
        ("Member 2", "lab:beta"),
        ("Member 3", "lab:gamma"),
    ]
    assert "At first: Member 2 (lab:beta, #2), Member 3 (lab:gamma, #3)" in session["result"]


def test_a_small_model_is_held_to_a_program_among_figures_and_may_speak_of_another_seats_call(api, provider):
    provider.pages["/v1/models"] = {"data": [{"id": "alpha", "owned_by": "llamacpp"}]}
    provider.pages["/props"] = {"chat_template_caps": {"supports_tool_calls": False}, "chat_template": "<tool_call>"}

    def reply(call):
        if "grammar" in call.body:
            return "```python\nprint(366)```"
        return "As run_python found.\n\nAnswer: 366" if "> 366" in call.prompt else "Answer: 358"

    provider.script = reply
    session = api.run("council", TOPIC)
    grammars = [call.body["grammar"] for call in provider.calls if "grammar" in call.body]

    assert (session["firmness"], api.events(session, "turn.failed")) == ("agreed_after_a_check", [])
    assert ["NOTHING" in each for each in grammars] == [True, False, False, False]
    assert [call.body.get("temperature") for call in provider.calls if "grammar" in call.body] == [0, None, None, None]


def test_all_seats_prompts_begin_with_the_same_rules(api, provider):
    run(api, provider)

    assert len({call.chat[0][1].partition("stay in English.")[0] for call in provider.calls}) == 1


def test_a_ballot_is_on_positions_and_says_what_its_letters_stood_for(api, provider):
    session = run(api, provider, stubborn=("beta", "gamma"))
    ballots = [each["form"] for each in api.messages(session) if each["phase"] == "ballot"]

    assert [each["ranked"] for each in ballots] == [["366", "358"], ["366", "358"], ["358", "366"]]
    assert [(each["conclusion"], len(each["seats"]), each["points"]) for each in session["positions"]] == [
        ("366", 1, 2),
        ("358", 2, 1),
    ]
    assert session["positions"][1]["evidence"] == []  # their programs returned 366 too
    assert "The overlap of 4 and 6 is 12" in provider.calls[-1].prompt
    assert "Its ranking: 1. 358 (its " in api.call("GET", f"/sessions/{session['id']}/export.md").text


@pytest.mark.parametrize(("cites", "answer"), [("[E1]", "367"), ("[E9]", "366"), ("", "366")])
def test_the_chair_departs_only_on_evidence_that_exists_and_the_outcome_says_so(api, provider, cites, answer):
    session = run(api, provider, closing=f"The range was short by one {cites}.\n\nAnswer: 367")

    assert session["conclusion"] == answer
    assert ("the chair departed from the members' “366”, citing E1" in session["result"]) == (answer == "367")
    assert (session["firmness"] == "split") == (answer == "367")


def test_positions_survive_a_bundle_and_a_fork_credits_the_model_that_wrote(api, api_of, provider):
    session = run(api, provider, stubborn=("gamma",))
    bundle = api.call("GET", f"/sessions/{session['id']}/export.json").content
    headers = {"Authorization": f"Bearer {api_of('ada').token}"}
    imported = Client().post("/api/v1/imports", bundle, "application/json", headers=headers).json()
    seats = [{"role": "chair"}, *[{"role": "member", "model": "lab:alpha"}] * 3]
    fork = api.until(api.ok("POST", f"/sessions/{session['id']}/fork", {"after": 3, "seats": seats}), "finished")

    assert [each["seats"] for each in json.loads(bundle)["positions"]] == [[2, 3], [4]]
    assert imported["how_firm"] == session["how_firm"]
    assert imported["positions"][1]["seats"] == [imported["seats"][3]["id"]]
    assert [each["model"] for each in fork["abandoned_positions"][0]["before"]] == ["lab:beta", "lab:gamma"]


def test_the_mirror_shows_the_positions_without_the_providers_name(api, provider):
    session = run(api, provider, stubborn=("gamma",))
    publish(api, session)

    for page in (Client().get(f"/mirror/{session['id']}/{suffix}").text for suffix in ("", "export.md")):
        assert all(words in page for words in ("Split: 2 of 3 members hold it", "Member 3 (gamma, "))
        assert "lab:" not in page
        assert "The overlap of 4 and 6" not in page


def test_a_guess_at_the_end_of_a_program_and_words_before_a_marker_are_left_out(api, provider):
    def reply(call):
        if "# First, a check" in call.chat[-1][1]:
            return "```python\nprint(366)\nAnswer: 15\n```"
        return "The correct answer is **Answer: 366**"

    provider.script = reply
    session = api.run("council", TOPIC, seats=SEATS)

    assert "15" not in str(api.items(session, "evidence")[0]["arguments"])
    assert (session["conclusion"], session["firmness"]) == ("366", "agreed_at_once")
