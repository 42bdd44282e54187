"""Derives a draft's status from its row and its session, so that nothing has to keep the two in step."""

from dataclasses import dataclass

from rooms.models import AGENT, Draft
from rooms.protocol.defences import current_answer
from rooms.protocol.transcript import Phase
from rooms.record import read_record
from rooms.threads.briefs import reply_in
from rooms.types.states import Status
from rooms.types.threads import DraftState

DISCLOSURE = "(Drafted with the help of AI, and checked by me.)"


@dataclass(frozen=True)
class DraftStatus:
    state: DraftState
    text: str = ""
    review: str = ""
    agreed: bool | None = None  # None unless this very text was reviewed
    problem: str = ""


def status_of(draft: Draft) -> DraftStatus:
    if draft.verdict:
        return DraftStatus(DraftState(draft.verdict), draft.edited)
    own, session = draft.edited or draft.submitted, draft.session
    if session is None:
        if own:
            return DraftStatus(DraftState.READY, own)
        return (
            DraftStatus(DraftState.WANTED)
            if draft.writer == AGENT
            else DraftStatus(DraftState.FAILED, problem="Its room is gone.")
        )
    if session.status != Status.FINISHED:
        return DraftStatus(DraftState.WRITING, problem=session.reason)

    transcript = read_record(session).transcript
    answer = next(iter(transcript.last_words(Phase.ANSWER)), None)
    reviews = (each for each in transcript.posted.values() if each.marks.form)
    review = next((each for each in reviews if each.round == (answer or each).round), None)
    text = own or (reply_in(current_answer(transcript.posted_in(Phase.ANSWER)).content) if answer else "")
    notes = session.messages.get(number=last.number).notes if (last := answer or review) else []
    problem = " ".join([session.reason, *session.outcome["notices"], *notes]).strip()
    if not text:
        return DraftStatus(DraftState.FAILED, problem=problem or "The model wrote no reply.")
    if review is None:
        return DraftStatus(
            DraftState.READY, text, problem=f"{'It was not reviewed. ' * bool(draft.reviewer)}{problem}".strip()
        )
    return DraftStatus(DraftState.READY, text, review.content, review.review.accepts, problem)


def text_to_post(draft: Draft) -> str:
    discloses = draft.discloses and DISCLOSURE not in draft.edited
    return f"{draft.edited}\n\n{DISCLOSURE}" if discloses else draft.edited
