import re

import pytest

from rooms.protocol.ideas import list_ideas
from rooms.protocol.lines import split_lines
from rooms.protocol.markers import find_rankings
from rooms.protocol.transcript import Phase
from tests.rooms.protocol.playing import Play, set_up

ANSWERS = {2: "Poll.", 3: "Use webhooks, unlike Member 2.", 4: "Do both."}


def ranking(turn, *wanted):
    """A ballot that puts first the candidates which begin with these words."""
    paper = re.findall(r"Candidate (\w+):\n> (?:Conclusion: )?(.*)", turn.task)
    ordered = sorted(paper, key=lambda each: [*(each[1].startswith(word) for word in wanted), True].index(True))
    return f"1. Reasons.\nRANKING: {', '.join(letter for letter, _ in ordered)}"


def council(vote, closing="Answer: Poll.", **fields):
    def reply(turn):
        return vote(turn) if turn.phase is Phase.BALLOT else ANSWERS.get(turn.seat.id, closing)

    return Play(set_up("council", **fields), reply)


def test_where_no_conclusion_is_shared_no_own_vote_counts():
    play = council(lambda turn: ranking(turn, "Do both", "Poll"))

    assert re.findall(r"- P\d: (\w+)|Ballot: (\d)", play.outcome.result) == [
        *[("Do", ""), ("", "4"), ("Poll", ""), ("", "3"), ("Use", ""), ("", "2")]
    ]


def test_a_tie_is_shown_as_one():
    play = council(lambda turn: ranking(turn, {2: "Use", 3: "Do", 4: "Poll"}[turn.seat.id]), closing="Hm.\n\nWell.")

    assert "\n\nSplit: 3 positions tied.\n\n" in f"\n\n{play.outcome.result}"
    assert "**Answer:**" not in play.outcome.result


def test_a_voter_sees_no_author_and_an_order_of_its_own():
    plays = [council(lambda turn: ranking(turn), seed=seed) for seed in range(4)]
    papers = ["".join(prompt.chat) for play in plays for turn, prompt in play.prompts if turn.phase is Phase.BALLOT]

    assert not any(re.search(r"Member \d|\[#\d", paper) for paper in papers)
    assert len({tuple(re.findall(r"Candidate \w:\n> Conclusion: (\w+)", paper)) for paper in papers}) > 3


@pytest.mark.parametrize(
    ("again", "abstains"),
    [
        ("RANKING: A, Z, B", True),
        ("Ranking: c > a > b", False),
        ('{"ranking": ["Candidate C", "a", "B"]}', False),
        ('{"ranking": ["A", "A", "B"]}', True),
    ],
)
def test_a_bad_ballot_is_asked_once_more_and_then_abstains(again, abstains):
    def vote(turn):
        return ranking(turn, "Poll") if turn.seat.id != 2 else again if turn.reask else "1. B is best\nRANKING: B, B, Z"

    play = council(vote)

    assert sum(turn.reask for turn, _ in play.prompts) == 1
    assert ("Member 2 gave no ranking that could be counted, and abstained." in play.outcome.notices) == abstains


@pytest.mark.parametrize(
    ("text", "letters"),
    [
        ("**Final ranking:** 1. B 2. Candidate A, and C (weakest).", "BAC"),
        ("RANKING: A, B\nOn reflection:\nRANKING: B, A", "AB BA"),
        ("RANKING：Ｂ、A＞C。", "BAC"),
        ("RANKING: A < B < C", ""),
        ("> RANKING: A, B\n```\nRANKING: A, B\n```", ""),
        ("RANKING: A = B, C", ""),
    ],
)
def test_a_ranking_as_models_write_it(text, letters):
    assert " ".join(map("".join, find_rankings(split_lines(text)))) == letters


def test_a_councils_answer_leaves_its_conclusion_and_is_asked_for_it_only_in_doubt():
    answers = {2: "Count them.\n\n**Answer：** 366", 3: "Answer: 358\nNo, wait.\nAnswer: 366", 4: "Hm.\n\nSo it goes."}

    def reply(turn):
        if turn.phase is Phase.ANSWER:
            return (
                {3: '{"conclusion": "Answer: 366"}', 4: "Pardon?"}[turn.seat.id]
                if turn.reask
                else answers[turn.seat.id]
            )
        return ranking(turn, "Count")

    forms = [each.marks.form for each in Play(set_up("council"), reply).transcript.posted_in(Phase.ANSWER)]

    assert [(each.conclusion, each.source) for each in forms] == [
        ("366", "markers"),
        ("366", "second_call"),
        ("", "none"),
    ]


def test_a_brainstorm_merges_builds_and_ranks_and_loses_no_idea():
    first = {2: "IDEA: Cache it.\nIDEA: Shard it.", 3: "1. Add a cache.\n2. shard it", 4: "Just buy hardware."}

    def reply(turn):
        if turn.phase is Phase.IDEAS:
            return first[turn.seat.id] if turn.round == 1 else f"**Idea:** Warm it, way {turn.seat.id} (I3)"
        return ranking(turn, "Cache", "Shard") if turn.sealed else "MERGE: I1, I3, I99"

    play = Play(set_up("brainstorm"), reply)
    ideas = list_ideas(play.transcript)

    assert [(idea.id, idea.authors, idea.builds_on) for idea in ideas] == [
        *[("I1", [2, 3], ()), ("I2", [2, 3], ()), ("I5", [4], ())],
        *[(f"I{seat + 4}", [seat], ("I1",)) for seat in (2, 3, 4)],
    ]
    assert (
        "## Shortlist\n\n- **Place 1:** I1: Cache it. [merged: I3] (15 points, first on 3 ballots)"
        in play.outcome.result
    )
    assert all(f"{idea.id}: {idea.text}" in play.outcome.result for idea in ideas)
    assert "## Dropped" in play.outcome.result


def test_a_seats_name_stays_on_the_paper_if_the_question_is_about_it():
    play = council(lambda turn: ranking(turn), topic="Is Member 2 right?")

    assert all("unlike Member 2" in turn.task for turn, _ in play.prompts if turn.phase is Phase.BALLOT)
