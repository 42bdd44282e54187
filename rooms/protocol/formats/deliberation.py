"""One seat answers and the others review, until every reviewer agrees or the rounds run out."""

from collections.abc import Sequence

from rooms.protocol.course import Course, Format, Role
from rooms.protocol.objections import Objection, agrees, open_objections
from rooms.protocol.reviews import hold_reviews, listed, missed_the_boss, reminders
from rooms.protocol.steps import Conclusion, Turn, Verdict
from rooms.protocol.transcript import Message, Phase, Seat, WrapUp

ANSWERER = Role(
    "answerer",
    "You write the answer, and revise it under review. Accept an objection because it is right, never to end the "
    "discussion; refute one that is wrong. Only the reviewers can declare agreement.",
    persona="software-architect",
)
REVIEWER = Role(
    "reviewer",
    "You check the answer as if you had to act on it tomorrow. Work the question out for yourself, then compare. "
    "Object to what is wrong, unsafe or missing, not to wording or taste. Your agreement goes on the record under "
    "your name: never give it to be polite, and never withhold it to seem thorough.",
    most=4,
    persona="code-reviewer",
    checks=ANSWERER.name,
)

FIRST_ANSWER = (
    "Answer the question in full. Begin with the answer itself, then give your reasons and the assumptions that it "
    "rests on."
)
REVISION = (
    "Write the whole answer again, so that it stands alone: if the reviewers agree, this message is the result. "
    "After it, take each open objection by its id, and say in a line either how you met it or why it is wrong."
)
HOW_TO_REVIEW = (
    "Put each new fault on a line of its own that begins with OBJECTION: and says what is wrong and why it matters. "
    "End with a line that holds only your verdict: AGREED if you accept this version as it stands, or NOT AGREED."
)
LAST_REVIEW = "This is the last review. If you do not agree, also say what you would do instead: that is your position."
REASK = "Your review gave no clear verdict. Do you accept that version as it stands? Reply only AGREED or NOT AGREED."
MANIFESTO = (
    "The deliberation has ended {ending}. Write your manifesto in a few sentences: what you now hold, what changed "
    "your mind if anything did, and the doubt that you would have the team remember."
)


def _script(course: Course) -> None:
    setup, transcript = course.setup, course.transcript
    answerer, reviewers = setup.having(ANSWERER.name)[0], setup.having(REVIEWER.name)
    proposal: Message | None = None
    for round_ in range(1, setup.rounds + 1):
        standing = open_objections(transcript, through_round=round_ - 1)
        task = f"{listed('Open objections', standing)}{REVISION}" if proposal else FIRST_ANSWER
        pinned = (proposal.number,) if proposal else ()
        answer = course.say(Turn(answerer, Phase.ANSWER, round_, task, long_form=True, pinned=pinned))
        if answer is None:
            break
        proposal = answer
        panels = [reviewers] if round_ > 1 or setup.blind_first else [[reviewer] for reviewer in reviewers]
        reviews = [review for panel in panels for review in _review(course, panel, proposal, standing)]
        course.end_round(round_)
        if all(agrees(review, transcript) and not missed_the_boss(answer, review, transcript) for review in reviews):
            break


def _ending(course: Course) -> None:
    course.say(Turn(course.setup.having(ANSWERER.name)[0], Phase.ANSWER, 1, FIRST_ANSWER, long_form=True))
    if any(entry.for_budget for entry in course.transcript.entries(WrapUp)):
        return
    for proposal in course.transcript.last_words(Phase.ANSWER):
        ending = "in agreement" if _conclude(course).verdict is Verdict.AGREED else "without agreement"
        course.blind(
            Turn(seat, Phase.MANIFESTO, proposal.round, MANIFESTO.format(ending=ending), pinned=(proposal.number,))
            for seat in course.setup.seats
        )


def _review(course: Course, panel: Sequence[Seat], proposal: Message, standing: Sequence[Objection]) -> list[Message]:
    def turn(seat: Seat) -> Turn:
        parts = [
            f"Review version {proposal.round} of the answer, message #{proposal.number}.",
            *reminders(seat, standing, course.transcript),
            *[LAST_REVIEW] * (proposal.round == course.setup.rounds),
            HOW_TO_REVIEW,
        ]
        return Turn(seat, Phase.REVIEW, proposal.round, "\n\n".join(parts), pinned=(proposal.number,))

    return hold_reviews(course, map(turn, panel), REASK)


def _conclude(course: Course) -> Conclusion:
    transcript = course.transcript
    answers = transcript.last_words(Phase.ANSWER)
    if not answers:
        return Conclusion()
    last_reviews = transcript.last_words(Phase.REVIEW)
    counted = [review for review in last_reviews if review.round == answers[0].round]
    if counted and all(agrees(review, transcript) for review in counted) and not open_objections(transcript):
        late = [f"The answer was written before the Boss's message #{n}." for n in transcript.unheard_by(answers)[:1]]
        return Conclusion(answer=answers[0], verdict=Verdict.AGREED, notices=tuple(late))
    return Conclusion(positions=(*answers, *last_reviews), verdict=Verdict.NO_AGREEMENT)


DELIBERATION = Format(
    "deliberation",
    (ANSWERER, REVIEWER),
    _script,
    _ending,
    _conclude,
    blind_first=True,
    has_verdict=True,
    ends="The session ends when every reviewer agrees, or after round {rounds}. Each seat first writes a manifesto.",
)
