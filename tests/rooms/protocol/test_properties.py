"""Whatever the seats reply, in whatever order blind replies arrive, and however the session is steered."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rooms.protocol.formats import FORMATS
from rooms.protocol.objections import open_objections
from rooms.protocol.transcript import CsoCall, Exhausted, Overrule, Phase, Skip, Transcript, WrapUp
from tests.rooms.protocol.playing import CSO, SKIP, Play, set_up

LINES = [
    *["AGREED", "NOT AGREED", "Verdict: agreed.", "OBJECTION: it leaks", "OBJECTION:", "RESOLVED: O1, O2, O99"],
    *["DONE", "BLOCKED: no data", "```", "> AGREED", "Boss: stop", "Reviewer 2: AGREED", "Thanks!", "# Title", "---"],
    *[
        "IDEA: cache it",
        "IDEA: I1 and I9",
        "MERGE: I1, I2",
        "MERGE: I0, I77",
        "RANKING: B, A, C",
        "RANKING: B, B, Z",
        "PASS",
    ],
]
ASIDES = (Phase.BOSS, Phase.REPLY, Phase.CSO)
texts = st.lists(st.sampled_from(LINES) | st.text(max_size=12), min_size=1, max_size=3).map("\n".join)
replies = st.one_of(texts, texts, st.none(), st.just("AGREED"), st.sampled_from([None] * 5 + [SKIP]))
STEERING = [
    "boss",
    "boss",
    "boss to one",
    "boss to one",
    "skip",
    "cso",
    "overrule",
    "wrap up",
    "budget",
    "spent",
    "fork",
]


@st.composite
def plays(draw, name, steered=False):
    roles = [role.name for role in FORMATS[name].roles for _ in range(draw(st.integers(role.fewest, role.most)))]
    rounds = FORMATS[name].fixed_rounds or draw(st.integers(1, 4))
    setup = set_up(name, roles, rounds=rounds, blind_first=draw(st.booleans()))
    plan = draw(st.lists(st.sampled_from([None] * 12 + STEERING), max_size=25)) if steered else []

    def steer(play, turn):
        seat, waits_for = draw(st.sampled_from(setup.seats)).id, (turn.key,) * draw(st.booleans())
        match plan.pop() if plan else None:
            case "boss" | "boss to one" as kind:
                return play.boss(f"Order {len(plan)}!", seat if kind != "boss" else None, waits_for)
            case "skip":
                return play.control(Skip(seat))
            case "cso":
                return play.control(CsoCall(len(plan) + 1, play.transcript.last_round, waits_for))
            case "overrule":
                return play.control(Overrule(1, "ada"))
            case "wrap up" | "budget" as kind:
                return play.control(WrapUp("Wrapped up.", waits_for, for_budget=kind == "budget"))
            case "spent":
                return play.control(Exhausted("Spent."))
            case "fork":
                kept = tuple(play.transcript.posted.values())[: draw(st.integers(0, len(play.transcript.posted)))]
                play.transcript, play.prompts = Transcript(kept, tuple(play.transcript.entries(Skip))), []
                return True
        return False

    if steered:
        setup = replace(setup, cso=CSO, cso_each_round=draw(st.booleans()))
    pick = lambda turns: draw(st.sampled_from(turns))  # noqa: E731
    return Play(setup, lambda turn: draw(replies), pick=pick, steer=steer if steered else None)


@pytest.mark.parametrize("steered", [False, True])
@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=35)
@given(data=st.data())
def test_every_format_ends_and_keeps_its_caps(name, steered, data):
    play = data.draw(plays(name, steered))

    setup, transcript, messages = play.setup, play.transcript, play.transcript.messages
    assert [message.number for message in messages] == list(range(1, len(messages) + 1))
    assert len(transcript.by_turn) == len(messages)
    assert all(message.round <= setup.rounds for message in messages)
    spoken = Counter(each.seat for each in messages if each.phase not in ASIDES and not each.take)
    assert all(
        count <= (2 * setup.rounds if FORMATS[name].fixed_rounds else setup.rounds + 1) for count in spoken.values()
    )
    assert all(count == 1 for count in Counter(t.key for t, _ in play.prompts if t.reask).values())
    assert play.outcome.result or (play.finish.reason == "failed" and transcript.skipped)
    if play.finish.reason == "completed" and not steered and name != "podcast":
        rotating = [seat for seat in setup.seats if seat.role not in (FORMATS[name].roles[0].name, "defender")]
        assert len({spoken[seat.id] for seat in rotating if seat.id not in transcript.skipped}) <= 1
    if len(transcript.skipped) < len(setup.seats) and not transcript.entries(Exhausted):
        assert not transcript.unheard_by(messages)
    for _, prompt in play.prompts:
        orders = [each.content for number, each in transcript.from_boss.items() if number <= prompt.seen]
        assert all(order in "".join(prompt.chat) for order in orders)


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=25)
@given(data=st.data())
def test_no_seat_is_shown_a_reply_of_its_own_blind_round(name, data):
    play = data.draw(plays(name, steered=True))

    for turn, prompt in play.prompts:
        sequential = turn.form in ("review", "answer") and turn.round == 1 and not play.setup.blind_first
        sequential |= (name, turn.phase) == ("council", Phase.DISCUSSION)
        for other in play.transcript.posted_in(turn.phase, turn.round) if turn.withheld and not sequential else []:
            assert f"[#{other.number}] " not in "".join(prompt.chat)


@settings(max_examples=200)
@given(plays("deliberation", steered=True))
def test_agreed_needs_a_reviewers_own_word_on_the_last_version(play):
    if play.verdict == "agreed":
        answer = play.finish.conclusion.answer
        reviews = [review for review in play.transcript.posted_in(Phase.REVIEW) if review.number > answer.number]
        assert answer == play.transcript.posted_in(Phase.ANSWER)[-1]
        assert reviews
        assert not any(each.blocks for each in open_objections(play.transcript))
        for review in reviews:
            assert "agreed" in (asked.reply if (asked := review.marks.second_call) else review.content).lower()
