"""Reviewers raise findings blind, a defender answers each, and the reviewers close or keep them."""

from collections.abc import Iterator, Sequence

from rooms.protocol.course import Course, Format, Role
from rooms.protocol.coverage import named, unread
from rooms.protocol.findings import Finding, list_findings
from rooms.protocol.objections import list_objections, open_objections
from rooms.protocol.outcome import quote
from rooms.protocol.reviews import hold_reviews, listed, missed_the_boss, reminders
from rooms.protocol.steps import Conclusion, Turn, Verdict
from rooms.protocol.transcript import Message, Phase, Seat, Signal, Stance

MODERATOR = Role(
    "moderator",
    "You write the review up for the change's author. You raise no finding and close none, and the verdict is set by "
    "code, not by you.",
    persona="moderator",
    closes=True,
)
DEFENDER = Role(
    "defender",
    "You answer for the change. Check each finding against the code: refute it with a quote if it is wrong, and "
    "concede it plainly if it is right. You cannot edit the change, so a promise to fix a fault does not meet it.",
    persona="maintainer",
)
ATTACKER = Role(
    "attacker",
    "You try to make the change fail: wrong results, lost data, races, unhandled errors, callers that it breaks, and "
    "tests that prove nothing. Report what the change causes, not what was there before, and leave style alone.",
    most=3,
    persona="breaker",
    checks=DEFENDER.name,
)
SECURITY = Role(
    "security",
    "You look for what the change lets an attacker do: injection, missing checks of identity or permission, leaked "
    "secrets, unsafe defaults. Report a finding only with a plausible path to harm.",
    most=3,
    persona="security-engineer",
    checks=DEFENDER.name,
)
REVIEWING = (ATTACKER.name, SECURITY.name)

FIRST_REVIEW = "Review the change. Read all of it: an approval counts only for what reached you."
LATER_REVIEW = (
    "Check the defence against the code. Close a finding only if it was wrong: one that is conceded still stands, "
    "since the change has not been mended."
)
UNREAD = "No reviewer has yet read {places}. Review that now."
HOW_TO_REVIEW = """\
Put each new finding on a line of its own, in this form:

OBJECTION: [blocker] path/to/file.py:12 `the exact code` Why it fails, with the input that shows it.

A [blocker] must be mended before the change is merged; write [suggestion] for anything less. End with a line that \
holds only AGREED if no finding of yours stands, or else NOT AGREED."""
REASK = "Your review gave no clear verdict. Reply only AGREED if no finding of yours stands, or else NOT AGREED."
DEFEND = (
    "Answer each in a paragraph of its own that begins with its id and a colon. Say first whether you concede or "
    "dispute it, and then why."
)
CLOSING = (
    "{findings}\n\nWrite the review up for the change's author. Begin with what the change does and whether it can be "
    "merged, in one or two sentences that agree with the verdict above. Then say briefly what to mend first, and "
    "where the seats still differ. Name findings by their ids, and do not repeat the list: it is added below your "
    "words."
)


def _script(course: Course) -> None:
    setup, transcript = course.setup, course.transcript
    reviewers, defender = setup.having(*REVIEWING), setup.having(DEFENDER.name)[0]
    so_far: list[Message] = []
    for round_ in range(1, setup.rounds + 1):
        panels = [reviewers] if round_ > 1 or setup.blind_first else [[reviewer] for reviewer in reviewers]
        reviews = [
            review
            for panel in panels
            for review in hold_reviews(course, [_review_turn(course, seat, round_, so_far) for seat in panel], REASK)
        ]
        so_far += reviews
        if raised := [each for each in list_objections(transcript) if each.raised.round == round_]:
            course.say(Turn(defender, Phase.DEFENCE, round_, listed("New findings", raised) + DEFEND, long_form=True))
        course.end_round(round_)
        unsettled = (
            transcript.last_round > round_  # an overrule does not call off a round that has begun
            or open_objections(transcript, through_round=round_)
            or unread(setup.subjects, so_far)
            or any(review.marks.incomplete or missed_the_boss(review, review, transcript) for review in reviews)
        )
        if not (reviews and unsettled):
            break


def _review_turn(course: Course, seat: Seat, round_: int, earlier: Sequence[Message]) -> Turn:
    subjects, standing = course.setup.subjects, open_objections(course.transcript, through_round=round_ - 1)
    parts = [LATER_REVIEW if any(each.seat == seat.id for each in standing) else FIRST_REVIEW]
    if round_ > 1 and (places := unread(subjects, earlier)):
        parts.append(UNREAD.format(places=named(places, subjects)))
    task = "\n\n".join([*parts, *reminders(seat, standing, course.transcript), HOW_TO_REVIEW])
    defence = course.transcript.posted_in(Phase.DEFENCE, round_ - 1)
    return Turn(seat, Phase.REVIEW, round_, task, long_form=True, pinned=tuple(each.number for each in defence))


def _ending(course: Course) -> None:
    conclusion = _conclude(course)
    findings = quote("\n\n".join([conclusion.appendix, *conclusion.notices]))
    course.close(course.lead(MODERATOR), CLOSING.format(findings=findings))


def _conclude(course: Course) -> Conclusion:
    findings, obstacles = list_findings(course.transcript), tuple(_obstacles(course))
    approved = not (obstacles or any(finding.blocks for finding in findings))
    return Conclusion(
        answer=next(iter(course.transcript.last_words(Phase.CLOSING)), None),
        verdict=Verdict.APPROVE if approved else Verdict.REQUEST_CHANGES,
        appendix=_appendix(course, findings, approved),
        notices=tuple(f"This cannot be approved: {obstacle}" for obstacle in obstacles),
    )


def _obstacles(course: Course) -> Iterator[str]:
    """Whatever, apart from a blocker, would make an approval an accident."""
    setup, transcript = course.setup, course.transcript
    reviews, objections = transcript.posted_in(Phase.REVIEW), list_objections(transcript)
    for seat in setup.having(*REVIEWING):
        own = [review for review in reviews if review.seat == seat.id]
        whole = [review for review in own if not review.marks.incomplete]
        if seat.id in transcript.skipped:
            yield f"{seat.name} was skipped."
        elif not whole:
            yield f"{seat.name} gave no {'whole ' * bool(own)}review."
        elif setup.subjects and not any(span.size for review in whole for span in review.marks.read):
            yield f"nothing of the change reached {seat.name}, so that review does not count."
        elif (transcript.reasks.get((seat.id, own[-1].round)) or own[-1].marks).stance is Stance.NOT_AGREED and not any(
            each.seat == seat.id and not each.closed for each in objections
        ):
            yield f"{seat.name} did not accept it (#{own[-1].number}), though it left no finding open."
    if places := unread(setup.subjects, reviews):
        yield f"no reviewer read {named(places, setup.subjects)}. That takes more rounds, or a larger window."
    yield from (f"{each.path} could not be read in full. {each.problem}" for each in setup.subjects if each.problem)
    if any(each.marks.signal is Signal.BLOCKED and each.phase is not Phase.CLOSING for each in transcript.messages):
        yield "a seat could not go on."


def _appendix(course: Course, findings: Sequence[Finding], approved: bool) -> str:
    def line(finding: Finding) -> str:
        objection, citation = finding.objection, finding.citation
        remarks = [course.setup.seat(objection.seat).name, *[objection.status] * (not finding.stands)]
        if citation and citation.found is not None:
            remarks.append(f"quote {'found' if citation.found else 'not found'} at {citation.label}")
        return f"- **{objection.id}** ({', '.join(remarks)}): {' '.join(finding.text.split())}"

    groups = {
        "Blockers": [each for each in findings if each.blocks],
        "Suggestions": [each for each in findings if each.stands and not each.blocks],
        "Closed": [each for each in findings if not each.stands],
    }
    sections = (f"### {heading}\n\n" + "\n".join(map(line, group)) for heading, group in groups.items() if group)
    return "\n\n".join([f"## Verdict: {'approve' if approved else 'request changes'}", *sections])


CODE_REVIEW = Format(
    "code-review",
    (MODERATOR, DEFENDER, ATTACKER, SECURITY),
    _script,
    _ending,
    _conclude,
    blind_first=True,
    has_verdict=True,
    usual_rounds=2,
    ends="The session ends with the write-up, when all is read and no finding is open, or after round {rounds}.",
)
