import pytest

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
    return [(each.id, each.seat, each.text, each.status) for each in list_objections(play.transcript)]


def test_the_result_is_the_last_answer_and_never_the_endorsement():
    play = deliberate(["OBJECTION: no retries", "Good.\nAGREED", "unused"])

    assert (play.verdict, play.outcome.result) == ("agreed", "Version 2.")
    assert ledger(play) == [("O1", 2, "no retries", "resolved")]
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
