"""The deliberation format: one seat answers and the others review, until all of them agree or the rounds run out."""

from collections.abc import Sequence

from rooms.protocol.course import Course, Format, Role
from rooms.protocol.defences import RESPONSES, current_answer
from rooms.protocol.forms import FormKind
from rooms.protocol.lines import one_line, quote
from rooms.protocol.objections import Objection, gravest_first, list_objections, open_objections
from rooms.protocol.reviews import HOW_TO_REVIEW, listed, missed_the_boss, review_task, without_a_verdict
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
    "Write the whole answer again, for a reader who has seen no earlier version and no review: if the reviewers agree, "
    "it is what the team takes away. Put every correction into it, and mention no objection there."
)
REBUT = (
    f' Then write a line "{RESPONSES}". Below that, give each open objection a paragraph that begins with its id and a '
    "colon, and says how you met it or why it is wrong. Only the reviewers read that part."
)
HOW_TO_CLOSE = (
    "Close an open objection with a line like FIXED: {example} if this version meets it, or WITHDRAWN: {example} if "
    "you no longer hold it."
)
NOT_THE_ANSWER = " Its responses to the objections will be left out of the result, so judge the answer without them."
LAST_REVIEW = (
    " This is the last review. If you do not agree, also say what you would do instead: that is your position."
)
MANIFESTO = (
    "It ended {ending}. The answer begins:\n{answer}\n{objections}\n"
    "Write your manifesto: what you hold, what moved you, and any doubt to remember."
)
# Characters. A manifesto is a last word, and would cost as much as a turn if it were shown the transcript.
MANIFESTO_SEES, OF_AN_OBJECTION, MOST_OBJECTIONS = 240, 120, 4


def _script(course: Course) -> None:
    setup, transcript = course.setup, course.transcript
    answerer, reviewers = setup.having(ANSWERER.name)[0], setup.having(REVIEWER.name)
    proposal: Message | None = None
    for round_ in range(1, setup.rounds + 1):
        standing = open_objections(transcript, through_round=round_ - 1)
        task = listed("Open objections", standing) + REVISION + REBUT * bool(standing) if proposal else FIRST_ANSWER
        pinned = (_current_answer(course, proposal).number,) if proposal else ()
        answer = course.say(Turn(answerer, Phase.ANSWER, round_, task, long_form=True, pinned=pinned))
        if answer is None:
            break
        proposal = answer
        panels = [reviewers] if round_ > 1 or setup.blind_first else [[reviewer] for reviewer in reviewers]
        reviews = [review for panel in panels for review in _review(course, panel, proposal, standing)]
        course.end_round(round_)
        if all(review.review.accepts and not missed_the_boss(answer, review, transcript) for review in reviews):
            break


def _ending(course: Course) -> None:
    course.say(Turn(course.setup.having(ANSWERER.name)[0], Phase.ANSWER, 1, FIRST_ANSWER, long_form=True))
    if any(entry.for_budget for entry in course.transcript.entries(WrapUp)):
        return
    for proposal in course.transcript.last_words(Phase.ANSWER):
        course.blind(_manifesto(course, seat, proposal) for seat in course.setup.seats)


def _manifesto(course: Course, seat: Seat, proposal: Message) -> Turn:
    own = [each for each in list_objections(course.transcript) if seat.id in (each.seat, proposal.seat)]
    fates = [f"{each.fate}: {one_line(each.raised.title)[:OF_AN_OBJECTION]}" for each in gravest_first(own)]
    whose = "Objections to it" if seat.id == proposal.seat else "Your objections"
    task = MANIFESTO.format(
        ending="in agreement" if _conclude(course).verdict is Verdict.AGREED else "without agreement",
        answer=quote(one_line(_current_answer(course, proposal).content)[:MANIFESTO_SEES]),
        objections=f"{whose}:\n{quote(chr(10).join(fates[:MOST_OBJECTIONS]))}\n" if own else "",
    )
    return Turn(seat, Phase.MANIFESTO, proposal.round, task, lean=True)


def _review(course: Course, panel: Sequence[Seat], proposal: Message, standing: Sequence[Objection]) -> list[Message]:
    answer = _current_answer(course, proposal)

    def turn(seat: Seat) -> Turn:
        lead = f"Review version {proposal.round} of the answer, message #{answer.number}."
        lead += NOT_THE_ANSWER * bool(proposal.marks.rebuttals) + LAST_REVIEW * (proposal.round == course.setup.rounds)
        task = review_task(seat, lead, standing, course.transcript, how=HOW_TO_REVIEW, how_to_close=HOW_TO_CLOSE)
        return Turn(
            seat, Phase.REVIEW, proposal.round, task, form=FormKind.REVIEW, pinned=(answer.number, proposal.number)
        )

    return course.blind(map(turn, panel))


def _current_answer(course: Course, proposal: Message) -> Message:
    return current_answer([each for each in course.transcript.posted_in(Phase.ANSWER) if each.round <= proposal.round])


def _conclude(course: Course) -> Conclusion:
    transcript = course.transcript
    answers = transcript.last_words(Phase.ANSWER)
    if not answers:
        return Conclusion()
    last_reviews = transcript.last_words(Phase.REVIEW)
    counted = [review for review in last_reviews if review.round == answers[0].round]
    is_blocked = any(each.blocks for each in list_objections(transcript))
    if counted and all(review.review.accepts for review in counted) and not is_blocked:
        late = [f"The answer was written before the Boss's message #{n}." for n in transcript.unheard_by(answers)[:1]]
        return Conclusion(answer=_current_answer(course, answers[0]), verdict=Verdict.AGREED, notices=tuple(late))
    unclear = tuple(without_a_verdict(course.setup, transcript))
    return Conclusion(
        positions=(_current_answer(course, answers[0]), *last_reviews), verdict=Verdict.NO_AGREEMENT, notices=unclear
    )


DELIBERATION = Format(
    "deliberation",
    (ANSWERER, REVIEWER),
    _script,
    _ending,
    _conclude,
    blind_first=True,
    has_verdict=True,
    computes=True,
    ends="The session ends when every reviewer agrees, or after round {rounds}. Each seat first writes a manifesto.",
)
