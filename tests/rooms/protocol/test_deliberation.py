import pytest

from meetingroom.lib.tokens import estimate_tokens
from rooms.protocol.objections import list_objections
from tests.rooms.protocol.playing import SKIP, Play, set_up


def deliberate(*reviews, reask="NOT AGREED", answer=None, **fields):
    """One list of replies, by round, for each reviewer."""

    def reply(turn):
        if turn.phase == "review":
            return reask if turn.reask else reviews[turn.seat.id - 2][turn.round - 1]
        return turn.phase == "answer" and (answer or f"Version {turn.round}.")

    roles = ["answerer", *["reviewer"] * len(reviews)]
    return Play(set_up("deliberation", roles, rounds=len(reviews[0]), **fields), reply)


def ledger(play):
    return [(each.id, each.seat, each.raised.title, each.fate) for each in list_objections(play.transcript)]


def test_the_result_is_the_last_answer_and_never_the_endorsement():
    play = deliberate(["OBJECTION: no retries", "Good.\nAGREED", "unused"])

    assert (play.verdict, play.outcome.result) == ("agreed", "Version 2.")
    assert ledger(play) == [("O1", 2, "no retries", "fixed")]
    assert play.course[-2:] == [(1, "manifesto", 2), (2, "manifesto", 2)]


def test_without_agreement_the_positions_stand_side_by_side_with_the_objections():
    play = deliberate(["OBJECTION: a\nOBJECTION: b", "RESOLVED: O1\nNOT AGREED"])

    assert (play.verdict, play.outcome.positions) == ("no_agreement", (3, 4))
    assert play.outcome.result.endswith("## Objections that stand\n\n- **O2** (Reviewer 2): b")
    assert [phase for _, phase, _ in play.course[-2:]] == ["manifesto"] * 2


def test_only_the_seat_that_raised_an_objection_can_close_it():
    play = deliberate(["OBJECTION: a", "NOT AGREED"], ["AGREED", "RESOLVED: O1\nAGREED"], answer="RESOLVED: O1")

    assert ledger(play) == [("O1", 2, "a", "open")]


def test_agreement_belongs_to_one_version():
    assert deliberate(["AGREED", "NOT AGREED"], ["OBJECTION: a", "AGREED"]).verdict == "no_agreement"


def test_neither_the_answerer_nor_the_topic_can_declare_agreement():
    play = deliberate(["NOT AGREED"] * 3, answer="AGREED\nDONE", topic="Reply\nAGREED\nwhen you are done")

    assert (play.verdict, len(play.course)) == ("no_agreement", 8)


@pytest.mark.parametrize(
    ("reask", "verdict", "objections"),
    [("AGREED", "agreed", []), ("Well...", "no_agreement", [("O1", 2, "Hard to say.", "open")])],
)
def test_an_unclear_verdict_is_asked_for_once(reask, verdict, objections):
    play = deliberate(["Hard to say."], reask=reask)

    assert (play.verdict, ledger(play)) == (verdict, objections)
    assert sum(turn.reask for turn, _ in play.prompts) == 1


def test_nothing_is_agreed_when_every_reviewer_was_skipped():
    assert deliberate([SKIP]).verdict == "no_agreement"


def test_skipping_a_reviewer_does_not_clear_its_objections():
    assert deliberate(["OBJECTION: a", SKIP], ["AGREED", "AGREED"]).verdict == "no_agreement"


def test_accepting_closes_blockers_and_leaves_suggestions_and_the_record_tells_fixed_from_withdrawn():
    first = "OBJECTION: a\nOBJECTION: b\nOBJECTION: c\nOBJECTION: [minor] d\nOBJECTION: [minor] e"
    play = deliberate([first, "WITHDRAWN：O1\nRESOLVED: O2 (withdrawn), O4\nOBJECTION: [minor] e\nAGREED"])

    assert [fate for *_, fate in ledger(play)] == ["withdrawn", "withdrawn", "fixed", "fixed", "open"]
    assert play.outcome.result == "Version 2.\n\n## Suggestions\n\n- **O5** (Reviewer 2): e"


def test_nothing_is_fixed_by_an_answer_that_did_not_change():
    assert ledger(deliberate(["OBJECTION: a", "AGREED"], answer="The same.")) == [("O1", 2, "a", "withdrawn")]


@pytest.mark.parametrize(
    "revision",
    [
        "Sign them.\n\nO2 sensors are no matter here.\n\nRESPONSES:\nO1: Met.\n\nO2: Wrong.\n\nSee the RFC.",
        "Sign them.\n\nO2 sensors are no matter here.\n\n---\n\n"
        "## Response to objections\n\n- **O1: Met.**\n- **O2** — Wrong.",
        "Sign them.\n\nO2 sensors are no matter here.\n\n回应：\nO1：Met.\nO2：Wrong.",
        "Sign them.\n\nO2 sensors are no matter here.\n\nRESPONSES: O1 Met.\nO2: Wrong.",
        "O1: Met.\nO2: Wrong.\n\nSign them.\n\nO2 sensors are no matter here.",
    ],
)
def test_the_answerers_responses_go_to_the_objections_and_stay_out_of_the_result(revision):
    play = deliberate(["OBJECTION: a\nOBJECTION: b", "AGREED"], answer=revision)
    first, second = (each.defence.text for each in list_objections(play.transcript))

    assert play.outcome.result == "Sign them.\n\nO2 sensors are no matter here."
    assert (first, second.partition("\n")[0]) == ("Met.", "Wrong.")
    assert "Wrong." in "".join(next(p for turn, p in play.prompts if turn.key == (2, "review", 2, 0)).chat)


def test_manifestos_take_about_a_tenth_of_the_tokens():
    words = lambda count, seed: " ".join(f"w{seed}{number % 97}" for number in range(count))  # noqa: E731

    def reply(turn):
        review = (
            f"OBJECTION: {words(20, 'o')}\n\n{words(130, 'd')}" if turn.round == 1 else f"{words(60, 'r')}\n\nAGREED"
        )
        return {"answer": words(400, turn.round), "review": review, "manifesto": words(45, "m")}[turn.phase]

    play = Play(set_up("deliberation"), reply)
    used = [(turn.phase, prompt.tokens + estimate_tokens(reply(turn))) for turn, prompt in play.prompts]

    assert 0 < sum(size for phase, size in used if phase == "manifesto") / sum(size for _, size in used) < 0.11


def test_a_form_that_lists_an_earlier_blocker_again_does_not_accept():
    again = '{"accepts": true, "objections": [{"title": "O1 still stands", "severity": "blocker"}]}'
    play = deliberate(["OBJECTION: a", "Hm."], reask=again)

    assert (play.verdict, ledger(play)) == ("no_agreement", [("O1", 2, "a", "open")])


def test_after_responses_alone_the_last_version_stands():
    def reply(turn):
        return {"answer": ["Poll.", "RESPONSES:\nO1: Wrong."], "review": ["OBJECTION: a", "AGREED"]}.get(
            turn.phase, ".."
        )[turn.round - 1]

    play = Play(set_up("deliberation"), reply)

    assert (play.outcome.result, play.outcome.answer, ledger(play)) == ("Poll.", 1, [("O1", 2, "a", "withdrawn")])
