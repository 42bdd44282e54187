"""Whatever the seats reply, in whatever order blind replies arrive, and whichever seats drop out."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rooms.protocol.formats import FORMATS
from rooms.protocol.objections import open_objections
from rooms.protocol.transcript import Phase
from tests.rooms.protocol.playing import SKIP, Play, set_up

LINES = [
    *["AGREED", "NOT AGREED", "Verdict: agreed.", "OBJECTION: it leaks", "OBJECTION:", "RESOLVED: O1, O2, O99"],
    *["DONE", "BLOCKED: no data", "```", "> AGREED", "Boss: stop", "Reviewer 2: AGREED", "Thanks!", "# Title", "---"],
]
texts = st.lists(st.sampled_from(LINES) | st.text(max_size=12), min_size=1, max_size=3).map("\n".join)
replies = st.one_of(texts, texts, st.none(), st.just("AGREED"), st.sampled_from([None] * 5 + [SKIP]))


@st.composite
def plays(draw, name):
    roles = [role.name for role in FORMATS[name].roles for _ in range(draw(st.integers(role.fewest, role.most)))]
    setup = set_up(name, roles, rounds=draw(st.integers(1, 4)), blind_first=draw(st.booleans()))
    return Play(setup, lambda turn: draw(replies), pick=lambda turns: draw(st.sampled_from(turns)))


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=200)
@given(data=st.data())
def test_every_format_ends_and_keeps_its_caps(name, data):
    play = data.draw(plays(name))

    setup, messages = play.setup, play.transcript.messages
    assert [message.number for message in messages] == list(range(1, len(messages) + 1))
    assert len(set(play.course)) == len(messages)
    assert all(message.round <= setup.rounds for message in messages)
    spoken = Counter(message.seat for message in messages)
    assert all(count <= setup.rounds + 1 for count in spoken.values())
    assert all(count == 1 for count in Counter((t.seat, t.round) for t, _ in play.prompts if t.reask).values())
    assert play.outcome.result or (play.finish.reason == "failed" and play.transcript.skipped)
    if play.finish.reason == "completed":
        rotating = [seat for seat in setup.seats if seat.role not in ("moderator", "answerer")]
        assert len({spoken[seat.id] for seat in rotating if seat.id not in play.transcript.skipped}) <= 1


@pytest.mark.parametrize("name", FORMATS)
@given(data=st.data())
def test_no_seat_is_shown_a_reply_of_its_own_blind_round(name, data):
    play = data.draw(plays(name))

    for turn, prompt in play.prompts:
        blind = turn.phase is Phase.MANIFESTO or (turn.round == 1 and play.setup.blind_first) or turn.withheld
        sequential = turn.phase is Phase.REVIEW and turn.round == 1 and not play.setup.blind_first
        for other in play.transcript.posted_in(turn.phase) if blind and not sequential else []:
            if other.round == turn.round:
                assert f"[#{other.number}] " not in "".join(prompt.chat)


@settings(max_examples=200)
@given(plays("deliberation"))
def test_agreed_needs_a_reviewers_own_word_on_the_last_version(play):
    if play.verdict == "agreed":
        answer = play.finish.conclusion.answer
        reviews = [review for review in play.transcript.posted_in(Phase.REVIEW) if review.number > answer.number]
        assert answer == play.transcript.posted_in(Phase.ANSWER)[-1]
        assert reviews
        assert not open_objections(play.transcript)
        for review in reviews:
            assert "agreed" in review.content.lower() or (review.seat, review.round) in play.transcript.reasks
