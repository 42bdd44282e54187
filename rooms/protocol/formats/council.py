"""The council format: members answer blind and rank the answers. They discuss only if no answer has a majority."""

from rooms.protocol.ballots import Ballot, abstentions, listed
from rooms.protocol.course import Course, Format, Role
from rooms.protocol.forms import AnswerForm, FormKind
from rooms.protocol.lines import quote
from rooms.protocol.rotation import is_done
from rooms.protocol.steps import HOW_TO_WRITE, Conclusion, Turn
from rooms.protocol.tallies import Candidate, Tally
from rooms.protocol.transcript import Message, Phase

CHAIR = Role(
    "chair",
    "You write up what the council found. You give no answer of your own and cast no vote, and you report the "
    "minority as fairly as the majority.",
    persona="moderator",
    closes=True,
)
MEMBER = Role(
    "member",
    "You work the question out for yourself, and then judge the others' answers by whether they are right, not by "
    "how sure or how long they are.",
    fewest=3,
    most=6,
    usual=3,
    votes=True,
)

CONCLUDE = HOW_TO_WRITE + 'End with one line that begins with "Answer:" and holds only your conclusion.'
ANSWER = (
    "Work the question out by yourself, and show how. It will be judged without your name, so do not say who you are."
    + CONCLUDE
)
CRITERION = "Rank these answers by how right and how useful they are."
DISCUSS = (
    "No answer was the first choice of most of the council. Find the point on which the answers really differ, and "
    "check it. Then give your answer as it now stands, whole, with the argument that decides it. Change it only for a "
    "reason. It will be judged without your name, so name no seat and no message." + CONCLUDE
)
CLOSING = (
    "{result}\n\nWrite the result up for a reader who missed the session. Begin with the leading answer, in one or two "
    "sentences; if answers tied, say so and give each. Then, under short headings: its reasons; the minority view, in "
    "words that its holder would sign; and what changed since the blind answers, if anything did. Cite messages by "
    "number, like #3. Do not repeat the tally: it is added below your words."
)


def ballots_of(course: Course) -> list[Ballot]:
    """Returns the two ballots: on the blind answers, and on each member's answer after the discussion."""
    ballots = []
    answers: dict[int, Message] = {}
    for round_, phase in enumerate((Phase.ANSWER, Phase.DISCUSSION), 1):
        answers |= {each.seat: each for each in course.transcript.posted_in(phase) if each.content != "DONE"}
        candidates = [Candidate(f"#{each.number}", each.content, each, each.seat) for each in answers.values()]
        ballots.append(Ballot(course, round_, candidates))
    return ballots


def _script(course: Course) -> None:
    members, (first, second) = course.setup.having(MEMBER.name), ballots_of(course)
    turns = [Turn(seat, Phase.ANSWER, 1, ANSWER, form=FormKind.ANSWER) for seat in members]
    answers = course.blind(turns) if course.setup.blind_first else course.in_turn(turns)
    first.hold(members, CRITERION)
    course.end_round(1)
    if (tally := first.tally()) and not tally.has_majority and not all(map(is_done, answers)):
        pinned = tuple(answer.number for answer in answers)
        replies = course.in_turn(
            Turn(seat, Phase.DISCUSSION, 2, DISCUSS, form=FormKind.ANSWER, pinned=pinned) for seat in members
        )
        if not all(map(is_done, replies)):
            second.hold(members, CRITERION)
        course.end_round(2)


def _ending(course: Course) -> None:
    tallies = _appendix(course, tallies_of(course))
    result = f"The votes:\n{quote(tallies)}" if tallies else "No vote was counted."
    course.close(course.lead(CHAIR), CLOSING.format(result=result))


def _conclude(course: Course) -> Conclusion:
    tallies, closing = tallies_of(course), next(iter(course.transcript.last_words(Phase.CLOSING)), None)
    return Conclusion(
        answer=closing,
        positions=() if closing else tuple(each.source for each in ballots_of(course)[-1].candidates),
        appendix=_appendix(course, tallies),
        notices=tuple(dict.fromkeys(notice for tally in tallies for notice in abstentions(course, tally))),
    )


def tallies_of(course: Course) -> list[Tally]:
    return [tally for ballot in ballots_of(course) if (tally := ballot.tally())]


def conclusion_of(answer: Message) -> str:
    return answer.marks.form.conclusion if isinstance(answer.marks.form, AnswerForm) else ""


def _described(course: Course, candidate: Candidate) -> str:
    conclusion = conclusion_of(candidate.source)
    return f"{course.setup.seat(candidate.source.seat).name}, {candidate.label}" + f": {conclusion}" * bool(conclusion)


def _appendix(course: Course, tallies: list[Tally]) -> str:
    parts = []
    for heading, tally in zip(("Tally of the blind answers", "Tally after the discussion"), tallies, strict=False):
        candidates = [each.candidate for each in tally.placings]
        names = {each.label: _described(course, each) for each in candidates}
        parts.append(f"## {heading}\n\n{listed(tally.placings, names) if tally.counted else 'No ballot was valid.'}")
    return "\n\n".join(parts)


COUNCIL = Format(
    "council",
    (CHAIR, MEMBER),
    _script,
    _ending,
    _conclude,
    blind_first=True,
    computes=True,
    tallies=tallies_of,
    fixed_rounds=2,
    ends="The session ends with the write-up, after one secret ballot, or after a discussion and a second one.",
)
