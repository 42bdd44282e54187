import re
from dataclasses import replace

import pytest

from rooms.protocol.course import Course
from rooms.protocol.formats import format_named
from rooms.protocol.forms import BallotForm
from rooms.protocol.meanings import meaning_of
from rooms.protocol.transcript import Marks, Message, Phase, Seat, Transcript, WrapUp
from rooms.protocol.ways import deal_ways
from tests.rooms.protocol.playing import SKIP, Play, set_up
from tests.rooms.protocol.test_ballots import ranking

SPLIT = ("358", "358", "366")


def council(first, second=None, *, votes=("366", "358", "366"), joins="They differ.", closing=None, **fields):
    """The members' conclusions in each round, and the one that each ranks first."""

    def reply(turn):
        at = turn.seat.id - 2
        if turn.phase in (Phase.ANSWER, Phase.CHECK):
            said = (first if turn.phase is Phase.ANSWER else second or first)[at]
            return said if said in (SKIP, "DONE") else f"The working of number {at} in {turn.phase}.\n\nAnswer: {said}"
        if turn.phase is Phase.REPLY:
            return "You are right.\n\nAnswer: 733"
        if turn.phase is Phase.BALLOT:
            return ranking(turn, votes[at]).replace("Reasons", f"Ballot {at} says why") if votes else "I pass."
        return joins if turn.phase is Phase.MERGE else closing or f"So it is.\n\nAnswer: {turn.choices[0]}"

    return Play(set_up("council", fields.pop("roles", None)), reply, **fields)


def standing(play):
    return format_named(play.setup.format).standing(Course(play.setup, play.transcript))


def holders(play):
    return {each.conclusion: [one.seat for one in each.held] for each in standing(play).positions}


def phases(play):
    return " ".join(dict.fromkeys(f"{phase}{round_}" for _, phase, round_ in play.course))


def prompts(play, phase):
    return ["\n".join(prompt.chat) for turn, prompt in play.prompts if turn.phase is phase]


@pytest.mark.parametrize("closing", [None, "It is a thousand.", "Answer: There are 1000 of them.\n\nAll agree."])
def test_members_who_agree_at_once_cost_their_answers_and_one_closing_call(closing):
    play = council(("1,000", "[E1] Answer: **1000**", "$1000.00"), closing=closing)

    assert (len(play.prompts), phases(play)) == (4, "answer1 closing1")
    assert play.outcome.result.startswith("**Answer:** 1,000\n\nAll 3 members agreed at once. No tool checked it.")
    assert play.outcome.notices == ()


@pytest.mark.parametrize("run_on", ["I ran it.\nIt gave 61 [E3]. Answer: 61", "It took 4 weeks. My turn: Answer: 61"])
def test_a_marker_as_a_small_model_writes_it_needs_no_second_call(run_on):
    said = {2: "[Answer:] 61", 3: run_on, 4: "[OK: E1] **Answer:** 61"}
    play = Play(set_up("council"), lambda turn: said.get(turn.seat.id, "So it is."))

    assert (len(play.prompts), holders(play)) == (4, {"61": [2, 3, 4]})


def test_a_check_that_convinces_needs_no_ballot_and_the_record_keeps_who_moved():
    play = council(SPLIT, ("366",) * 3)

    assert (phases(play), holders(play)) == ("answer1 check2 closing2", {"366": [2, 3, 4]})
    assert standing(play).how_firm.startswith("All 3 members agreed after a check; 1 had held it at first.")
    assert re.search(
        r"P1: 358\n  - At first: Member 2 .*, Member 3 .*\n  - After the check: nobody", play.outcome.result
    )


def test_the_check_shows_one_case_for_each_position_with_no_name_and_no_head_count():
    papers = prompts(council(SPLIT), Phase.CHECK)

    assert [(each.count("Conclusion: "), each.count("The working of")) for each in papers] == [(2, 2)] * 3
    assert not any(re.search(r"Member \d|\[#\d|in check", each) for each in papers)


def test_a_dissenter_and_one_convert_outvote_a_wrong_majority_and_the_chair_reads_why():
    play = council(SPLIT)

    assert (phases(play), holders(play)) == ("answer1 check2 ballot3 closing3", {"366": [4], "358": [2, 3]})
    assert standing(play).how_firm.startswith("Split: 1 of 3 members holds it, and it won the ballot by 2 to 1.")
    (chairs,) = prompts(play, Phase.CLOSING)
    assert all(f"Ballot {at} says why" in chairs and f"number {at} in check" in chairs for at in range(3))
    assert re.search(r"Its ranking: 1\. 366 \(its [AB]\); 2\. 358", chairs)


def test_where_no_ballot_can_be_read_the_holders_decide():
    play = council(("366", "358", "358"), votes=None)

    assert standing(play).conclusion == "358"
    assert standing(play).how_firm.startswith("Split: 2 of 3 members hold it, and no ballot was counted.")


@pytest.mark.parametrize("concluded", ["358", "367", "358 [E1]"])
def test_a_chair_that_departs_without_evidence_is_not_the_answer(concluded):
    play = council(SPLIT, closing=f"I prefer this.\n\nAnswer: {concluded}")

    assert (standing(play).conclusion, play.transcript.posted[play.outcome.answer].seat) == ("366", 4)
    assert "cited no evidence" in play.outcome.notices[0]
    assert "I prefer this" not in play.outcome.result


def test_a_chair_cannot_overturn_a_unanimous_council_in_words_either():
    play = council(("Webhooks",) * 3, closing="Answer: Polling, not webhooks")

    assert (standing(play).conclusion, "cited no evidence" in play.outcome.notices[0]) == ("Webhooks", True)


def test_a_chair_who_agrees_in_other_words_is_kept_and_one_who_opens_with_another_figure_is_asked():
    agreeing = council(("Use webhooks",) * 3, closing="They are faster.\n\nAnswer: Webhooks")
    differing = council(("366",) * 3, closing="The answer is 358, unlike #1.\n\nIt miscounted.")

    assert (len(agreeing.prompts), agreeing.outcome.answer, agreeing.outcome.notices) == (4, 4, ())
    assert (differing.prompts[-1][0].reask, "no conclusion that could be read" in differing.outcome.notices[0]) == (
        True,
        True,
    )


def boss_before(phase, to=None):
    def steer(play, turn):
        return turn.phase is phase and not play.transcript.from_boss and play.boss("I meant 1 to 2,000.", to)

    return steer


def test_members_who_agreed_before_a_boss_message_answer_again():
    play = council(("366",) * 3, ("733",) * 3, steer=boss_before(Phase.CLOSING))

    assert all("I meant 1 to 2,000." in each for each in prompts(play, Phase.CHECK))
    assert (standing(play).conclusion, standing(play).firmness, play.outcome.notices) == (
        "733",
        "agreed_after_a_check",
        (),
    )


def test_after_a_boss_message_that_only_it_has_read_the_chair_may_depart_and_a_retraction_is_told():
    steer = boss_before(Phase.CLOSING, to=3)
    followed, ignored = (council(SPLIT, ("366",) * 3, closing=f"Answer: {each}", steer=steer) for each in (733, 366))

    assert (standing(followed).conclusion, "after the Boss's #7" in standing(followed).how_firm) == ("733", True)
    assert (standing(ignored).conclusion, standing(ignored).firmness) == ("366", "split")
    assert ignored.outcome.notices == (
        "The members answered before they had all read the Boss's #7.",
        "Member 3 later concluded “733” (#8), which the count does not have.",
    )


def test_a_chair_may_break_a_tie():
    play = council(("1", "2", "3"), votes=("2", "3", "1"), closing="Answer: 3")

    assert (standing(play).conclusion, next(iter(holders(play))), play.outcome.notices) == ("3", "3", ())
    assert "3 positions tied, and the chair chose this one" in standing(play).how_firm


def test_the_chair_joins_wordings_on_the_record():
    play = council(("Webhooks", "Use webhooks", "Push, by webhook"), joins="MERGE: P1, P2\n**Merge:** P2 and P3")

    assert (phases(play), holders(play)) == ("answer1 merge1 closing1", {"Webhooks": [2, 3, 4]})
    assert "The chair joined its wordings in #4" in play.outcome.result


@pytest.mark.parametrize("first", [("0.5", "5", "Half"), ("Yes", "No", "It depends")])
def test_no_chair_can_join_what_surely_differs(first):
    assert len(holders(council(first, joins="MERGE: P1, P2, P3"))) == 3


def test_a_new_wording_after_the_check_is_joined_too():
    play = council(SPLIT, ("366", "I count 366", "366"), joins="MERGE: P2, P3")

    assert (phases(play), holders(play)) == ("answer1 check2 merge2 closing2", {"366": [2, 3, 4]})


def test_an_answer_whose_conclusion_cannot_be_read_agrees_with_nobody():
    play = Play(set_up("council"), lambda turn: "Hm.\n\nWell." if turn.seat.id == 4 else "Answer: 7")

    assert (standing(play).firmness, list(holders(play).values())) == ("split", [[2, 3], [4]])


@pytest.mark.parametrize("leaves", [SKIP, "DONE"])
def test_a_dissenter_who_says_no_more_still_dissents(leaves):
    play = council(SPLIT, ("358", "358", leaves), votes=("358",) * 3)

    assert holders(play) == {"358": [2, 3], "366": [4]}
    assert "Member 4 did not answer in the check, and so keeps its first answer." in play.outcome.notices


@pytest.mark.parametrize(
    ("first", "words"),
    [(("7", "7", SKIP), "The 2 of 3 members who answered agreed at once."), (("7", SKIP, SKIP), "Only one member")],
)
def test_skipped_members_are_not_counted_as_agreeing(first, words):
    assert standing(council(first)).how_firm.startswith(words)


def test_without_its_chair_the_leading_answer_is_the_result():
    play = council(SPLIT, closing=SKIP)

    assert (play.outcome.answer, standing(play).conclusion) == (6, "366")


@pytest.mark.parametrize("name", ["council", "synthesis"])
def test_a_wrap_up_before_any_answer_leaves_the_chairs_own_and_says_so(name):
    play = Play(set_up(name), steer=lambda play, _: not play.transcript.controls and play.control(WrapUp("No money.")))

    assert (play.outcome.answer, standing(play), "chair's own answer" in play.outcome.notices[1]) == (1, None, True)


def test_a_wrap_up_before_the_check_leaves_a_split():
    def steer(play, turn):
        return turn.phase is Phase.CHECK and play.control(WrapUp("It was wrapped up."))

    play = council(SPLIT, steer=steer)

    assert (phases(play), standing(play).firmness, standing(play).conclusion) == ("answer1 closing1", "split", "358")


@pytest.mark.parametrize(
    ("tools", "ways"),
    [
        ([("run_python",)] * 3, ["compute", "reason", "doubt"]),
        ([("run_python", "web_search")] * 4, ["compute", "look", "reason", "doubt"]),
        ([("web_search",), (), ("run_python",)], ["look", "reason", "compute"]),
        ([()] * 3, []),
    ],
)
def test_members_work_in_different_ways_as_their_tools_allow(tools, ways):
    seats = [Seat(at, "Member", "member", tools=each) for at, each in enumerate(tools)]
    dealt = deal_ways(seats)

    assert re.findall(r"Your way is to (\w+)", " ".join(each.task for each in dealt.values())) == ways
    assert [each.check_first for each in dealt.values() if ways] == [way in ("compute", "look") for way in ways]
    assert not any(each.check_first for each in deal_ways([replace(each, kind="agent") for each in seats]).values())


COMPARISON = "Both.\n\n## Einig\n- x\n\n## Widerspruch\n- y\n\n**Nur einer:** z\n\n### Keiner\n- w"


@pytest.mark.parametrize(
    ("answers", "firmness"),
    [(("Poll", "Push", None), "compared"), (("7", "7.0", "7"), "agreed_at_once"), (("7", "8", "7"), "split")],
)
def test_a_synthesis_is_its_answers_and_one_closing_call(answers, firmness):
    def reply(turn):
        said = COMPARISON if turn.phase is Phase.CLOSING else answers[turn.seat.id - 2]
        return said if said is COMPARISON else f"Reasons of {turn.seat.id}.\n\n{f'Answer: {said}' if said else 'Fin.'}"

    play = Play(set_up("synthesis"), reply)

    assert (len(play.prompts), standing(play).firmness, play.outcome.notices) == (4, firmness, ())
    assert play.outcome.result.startswith(COMPARISON)
    assert [each.count("Reasons of") for each in prompts(play, Phase.ANSWER)] == [0, 0, 0]
    assert prompts(play, Phase.CLOSING)[0].count("Reasons of") == 3


def test_a_synthesis_says_when_the_comparison_is_missing_and_keeps_the_answers_without_a_chair():
    assert "left out parts" in Play(set_up("synthesis")).outcome.notices[0]
    assert Play(set_up("synthesis"), lambda turn: turn.seat.id == 1 and SKIP).outcome.positions == (1, 2, 3)


@pytest.mark.parametrize("in_its_second_ballot", [False, True])
def test_a_council_of_the_first_release_that_was_paused_after_its_discussion_comes_to_an_end(in_its_second_ballot):
    said = [
        (seat, phase, round_, Marks(BallotForm(("A", "B", "C"))) if phase is Phase.BALLOT else Marks())
        for phase, round_ in ((Phase.ANSWER, 1), (Phase.BALLOT, 1), (Phase.DISCUSSION, 2))
        for seat in (2, 3, 4)
    ]
    stored = [Message(at, *turn, f"Words {at}.", marks) for at, (*turn, marks) in enumerate(said, 1)]
    stored += [Message(None, 2, Phase.BALLOT, 2, "Ranked.", said[3][3])] * in_its_second_ballot

    def steer(play, _turn):
        if not play.transcript.messages:
            play.transcript = Transcript(tuple(stored))
            return True
        return False

    play = Play(set_up("council", rounds=2), lambda turn: ranking(turn) if turn.letters else None, steer=steer)

    assert [turn.phase for turn, _ in play.prompts] == ["ballot"] * 2 * in_its_second_ballot + ["closing"]
    assert (play.outcome.result.count("## Tally"), standing(play)) == (1 + in_its_second_ballot, None)


def test_a_dozen_goes_without_saying_only_where_the_question_counts_in_dozens():
    questions = ("How many dozens of eggs does she eat?", "A dozen cost $3. How many eggs does she eat?")

    assert [meaning_of("7 dozen", each).is_same(meaning_of("7", each)) for each in questions] == [True, False]
