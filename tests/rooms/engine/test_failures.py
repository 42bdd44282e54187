from datetime import datetime

import pytest

from tests.scripted import Fail, Say
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("engine")

NO_CREDIT = Fail(429, {"error": {"message": "You exceeded your current quota", "code": "insufficient_quota"}})
TWO_MODELS = [{"role": "debater"}, {"role": "debater", "model": "lab:beta"}]


def test_an_empty_or_broken_reply_is_retried_and_never_posted(api, provider):
    provider.queue = [Say(), Say("Half a", end=None), "Debater 2: not my line", "Whole."]
    session = api.run(rounds=1)

    assert api.messages(session)[0]["content"] == "Whole."
    assert [event["attempt"] for event in api.events(session, "turn.failed")] == [1, 2, 3]
    assert session["usage"]["output_tokens"] > 4 * 20  # the failed tries were paid for too


def test_a_retry_waits_as_long_as_it_was_asked_to(api, provider):
    provider.queue = [Fail(429, headers={"Retry-After": "1"})]
    _, _, failed, again, *_ = api.events(api.run(rounds=1))

    assert (failed["type"], again["type"]) == ("turn.failed", "turn.started")
    assert (datetime.fromisoformat(again["at"]) - datetime.fromisoformat(failed["at"])).total_seconds() > 0.9


def test_no_credit_pauses_at_once_in_the_providers_words_and_resume_goes_on(api, provider):
    provider.queue = ["First.", NO_CREDIT]
    session = api.until(api.start(rounds=1), "paused")

    assert "You exceeded your current quota. Add credit" in session["pause_reason"]
    assert (len(provider.calls), len(api.messages(session))) == (2, 1)
    api.steer(session, "resume")
    assert len(api.messages(api.until(session, "finished"))) == 2


def test_a_passing_fault_that_does_not_pass_pauses(api, provider):
    provider.script = lambda call: Fail(503)

    assert "Something broke" in api.until(api.start(), "paused")["pause_reason"]
    assert len(provider.calls) == 4


def test_a_session_that_nobody_watches_can_fail_instead(api, provider):
    provider.queue = [NO_CREDIT]
    session = api.run(on_failure="fail")

    assert (session["end_reason"], session["result"]) == ("failed", None)
    assert "You exceeded" in session["error"]


def test_the_fallback_takes_over_and_the_outcome_says_so(api, provider):
    provider.script = lambda call: call.model == "beta" and NO_CREDIT
    session = api.run(seats=[TWO_MODELS[0], {**TWO_MODELS[1], "fallback": "lab:gamma"}], rounds=2)

    assert [call.model for call in provider.calls] == ["alpha", "beta", "gamma", "alpha", "gamma"]
    assert session["result"].startswith("> Debater 2 moved from lab:beta to lab:gamma.")


@pytest.mark.parametrize(
    ("method", "path", "body", "notice"),
    [("PATCH", "", {"model": "lab:gamma"}, "moved from lab:beta"), ("POST", "/skip", None, "was skipped")],
)
def test_a_failed_seat_can_get_another_model_or_be_skipped(api, provider, method, path, body, notice):
    provider.script = lambda call: call.model == "beta" and NO_CREDIT
    session = api.until(api.start(seats=TWO_MODELS), "paused")
    api.ok(method, f"/sessions/{session['id']}/seats/{session['seats'][1]['id']}{path}", body)
    api.steer(session, "resume")

    assert api.until(session, "finished")["result"].startswith(f"> Debater 2 {notice}")


def test_a_provider_that_was_deleted_pauses_the_session(api, lab, provider):
    provider.queue = [NO_CREDIT]
    session = api.until(api.start(), "paused")
    lab.delete()
    api.steer(session, "resume")

    assert eventually(lambda: "Unknown provider 'lab'" in (api.read(session)["pause_reason"] or ""))


def wordy(call):
    return Say(" ".join(f"{len(call.prompt)}x{n}" for n in range(200)))


def test_a_transcript_is_fitted_to_the_window_and_the_turn_says_what_was_left_out(api, lab, provider):
    lab.context = 4000
    lab.save()
    provider.script = wordy
    session = api.run(rounds=6)

    assert max(len(call.prompt) / 3 + call.body["max_tokens"] for call in provider.calls) <= 4000
    assert api.messages(session)[-1]["notes"][0].startswith("To fit 4,000 tokens, messages #1")


def test_an_unknown_window_is_learnt_from_an_overflow(api, provider):
    overflow = Fail(400, {"error": {"message": "This model's maximum context length is 3000 tokens"}})
    provider.script = lambda call: overflow if len(call.prompt) > 9000 else wordy(call)
    session = api.run(rounds=6)

    assert (session["end_reason"], len(api.messages(session))) == ("completed", 12)


def test_a_brief_too_long_for_the_window_pauses_before_any_call(api, lab, provider):
    lab.context = 4000
    lab.save()
    session = api.until(api.start(brief="word " * 5000, tools=[]), "paused")

    assert "larger window" in session["pause_reason"]
    assert not provider.calls


def test_a_failed_model_is_replaced_on_all_its_seats_at_once_and_is_not_suggested_again(
    api, provider, engine, pages_of
):
    provider.script = lambda call: Fail(401) if call.model == "beta" else None
    api.run(rounds=1)
    session, pages = (
        api.until(api.start(topic="Go, Rust or Zig?", model="lab:beta", rounds=1), "paused"),
        pages_of("mel"),
    )
    assert pages.get("/").context["form"]["usual_model"] == "lab:alpha"
    pages.post(
        f"/sessions/{session['id']}/seats/{session['seats'][0]['id']}/model/", {"model": "lab:gamma", "all": "on"}
    )

    assert [seat["model"] for seat in api.until(session, "finished")["seats"]] == ["lab:gamma"] * 3
