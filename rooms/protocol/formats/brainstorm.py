"""The brainstorm format: ideas are written blind, merged, built upon, and ranked by secret ballot."""

from collections.abc import Sequence

from rooms.protocol.ballots import Ballot, abstentions, listed
from rooms.protocol.course import Course, Format, Role
from rooms.protocol.ideas import MOST_PER_MESSAGE, Idea, list_ideas
from rooms.protocol.lines import quote
from rooms.protocol.rotation import is_done
from rooms.protocol.steps import Conclusion, Turn
from rooms.protocol.tallies import Candidate, Placing, Tally
from rooms.protocol.transcript import Phase

SHORTLIST = 3
FACILITATOR = Role(
    "facilitator",
    "You keep the board of ideas tidy, and write up the result. You offer no idea and cast no vote, and the ranking "
    "is the ballot's, not yours.",
    persona="moderator",
    closes=True,
)
IDEATOR = Role(
    "ideator",
    "You come up with ideas that the others will not, concrete enough to try. Hold criticism until the ballot, and "
    "then judge each idea on its merits.",
    fewest=2,
    most=5,
    usual=3,
    votes=True,
)

FIRST_IDEAS = (
    "Give three ideas that differ in kind, at least one of them bold. Put each on a line of its own that begins with "
    "IDEA: and says, in one or two sentences, what to do and why it could work."
)
MERGE = (
    "The board:\n{board}\n\nFind the ideas that would lead to the same action. For each group, write one line that "
    'begins with "MERGE: " and lists their ids, separated by commas. Leave apart those that are merely related. If '
    "there are none, say so in a sentence."
)
BUILD = (
    "The board:\n{board}\n\nBuild on other seats' ideas: combine two, mend one's weak point, or take one further. Give "
    "one or two new ideas, each on a line of its own that begins with IDEA: and stands by itself. End that line with "
    "the ids that it builds on, in brackets."
)
CRITERION = "Rank these ideas by how much each would help with the question, for what it would cost."
CLOSING = (
    "{result}\n\nWrite the result up for a reader who missed the session. Begin with what to try first, in one or two "
    "sentences. Then, for each of the leading ideas in order: why it could work, its main risk, and the first step. "
    "Keep to the order given, and say where ideas tied. Do not repeat the list: it is added below your words."
)


def ballot_of(course: Course) -> Ballot:
    candidates = [
        Candidate(idea.id, idea.text, idea.source, idea.authors[0] if len(idea.authors) == 1 else None)
        for idea in list_ideas(course.transcript)
    ]
    return Ballot(course, 2, candidates)


def _tallies(course: Course) -> list[Tally]:
    return [tally] if (tally := ballot_of(course).tally()) else []


def shortlist(tally: Tally) -> list[Placing]:
    return [each for each in tally.placings if each.place <= SHORTLIST and each.points]


def _script(course: Course) -> None:
    setup, transcript = course.setup, course.transcript
    facilitator, ideators = setup.having(FACILITATOR.name)[0], setup.having(IDEATOR.name)
    turns = [Turn(seat, Phase.IDEAS, 1, FIRST_IDEAS) for seat in ideators]
    first = course.blind(turns) if setup.blind_first else course.in_turn(turns)
    written = list_ideas(transcript, through_round=1, merged=False)
    merge = course.say(Turn(facilitator, Phase.MERGE, 1, MERGE.format(board=_board(written)))) if written[1:] else None
    course.end_round(1)
    if written and not (is_done(merge) or all(map(is_done, first))):
        task = BUILD.format(board=_board(list_ideas(transcript, through_round=1)))
        course.in_turn(Turn(seat, Phase.IDEAS, 2, task) for seat in ideators)
        course.end_round(2)
    ballot_of(course).hold(ideators, CRITERION)


def _ending(course: Course) -> None:
    if ideas := list_ideas(course.transcript):
        result = f"The result of the ballot:\n{quote(_appendix(ideas, ballot_of(course).tally()))}"
        course.close(course.lead(FACILITATOR), CLOSING.format(result=result))
    else:
        course.close(course.lead(FACILITATOR), "No seat offered an idea. Say so, and what the team could ask instead.")


def _conclude(course: Course) -> Conclusion:
    transcript, tally = course.transcript, ballot_of(course).tally()
    notices = [
        f"Only the first {MOST_PER_MESSAGE} ideas of #{message.number} went on the board."
        for message in transcript.posted_in(Phase.IDEAS)
        if len(message.marks.ideas) > MOST_PER_MESSAGE
    ]
    return Conclusion(
        answer=next(iter(transcript.last_words(Phase.CLOSING)), None),
        appendix=_appendix(list_ideas(transcript), tally),
        notices=(*notices, *(abstentions(course, tally) if tally else ())),
    )


def _board(ideas: Sequence[Idea]) -> str:
    return "\n".join(f"> {idea.id}: {idea.text}" for idea in ideas)


def _appendix(ideas: Sequence[Idea], tally: Tally | None) -> str:
    lines = {
        idea.id: f"{idea.id}: {idea.text}" + "".join(f" [merged: {twin.id}]" for twin in idea.twins) for idea in ideas
    }
    if not (tally and tally.counted):
        return "## The ideas, not ranked\n\n" + "\n".join(f"- {line}" for line in lines.values()) if ideas else ""
    kept = shortlist(tally)
    dropped = tally.placings[len(kept) :]
    return f"## Shortlist\n\n{listed(kept, lines)}" + (f"\n\n## Dropped\n\n{listed(dropped, lines)}" if dropped else "")


BRAINSTORM = Format(
    "brainstorm",
    (FACILITATOR, IDEATOR),
    _script,
    _ending,
    _conclude,
    blind_first=True,
    tallies=_tallies,
    shortlist=shortlist,
    fixed_rounds=2,
    ends="The session ends after two rounds of ideas, a secret ballot and the write-up.",
)
