"""Every write to a thread or a draft. A model writes or reviews in a private session, under the usual budgets."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from django.db import transaction

from meetingroom.accounts.auth import require_writer
from meetingroom.accounts.models import User
from meetingroom.lib.db.locks import lock_until_commit
from meetingroom.lib.errors import Conflict, Invalid, NotFound, OverQuota
from personas.directory import check_model
from personas.registry import persona_named
from rooms.actions.queue import lock_queue
from rooms.actions.sharing import delete_room
from rooms.actions.start import start_planned
from rooms.actions.steering import stop
from rooms.documents.typed_text import Screen, screen_text
from rooms.models import AGENT, Draft, Room, Thread
from rooms.planning.plan import Plan, as_a_review, plan_internal
from rooms.planning.seating import suggested_model
from rooms.threads.briefs import IN_TAGS, brief_for, review_brief
from rooms.threads.comments import COMMENTS, merged, trimmed
from rooms.threads.status import status_of
from rooms.types.threads import Approval, Capture, DraftRequest, DraftState, SendingBack

MOST_THREADS, MOST_DRAFTS = 1000, 100  # of a member; in a thread
MOST_COMMENTS, MOST_CHARACTERS = 1000, 500_000
MOST_SUBMISSIONS = 2  # the second answers a review
# The words are those of a review and a manifesto; an answer is not held to them.
SCENARIO = "---\ntitle: Web reply\nformat: {format}\nrounds: 2\nmax_words: 120\n---\n"
_STATES = {
    DraftState.WANTED: "No agent has written it yet.",
    DraftState.WRITING: "It is still being written or reviewed.",
    DraftState.READY: "It has been written, and waits for its member.",
    DraftState.FAILED: "It could not be written.",
    DraftState.APPROVED: "It has been approved.",
    DraftState.SENT_BACK: "It has been sent back, and a new draft has taken its place.",
    DraftState.DISCARDED: "It has been discarded.",
}


@transaction.atomic
def capture(wanted: Capture, *, user: User) -> tuple[Thread, int]:
    """Stores a captured thread, merged with earlier captures. Returns it, and how many comments are new."""
    require_writer(user)
    lock_until_commit(f"threads of {user.pk}")
    url = str(wanted.url)
    thread = user.threads.filter(url=url).first()
    if thread is None and user.threads.count() >= MOST_THREADS:
        raise OverQuota(f"You have {MOST_THREADS:,} threads, which is the limit. Delete some.")
    thread = thread or Thread(owner=user, url=url, title=url[:300])
    old = COMMENTS.validate_python(thread.comments)
    targets = {wanted.target, *thread.drafts.values_list("target", flat=True)} - {""}
    kept = trimmed(merged(old, wanted.comments), targets, most=MOST_COMMENTS, characters=MOST_CHARACTERS)
    thread.title, thread.left_out = wanted.title or thread.title, kept.left_out
    thread.comments = COMMENTS.dump_python(kept.comments, mode="json")
    thread.save()
    return thread, len({each.id for each in kept.comments} - {each.id for each in old})


@transaction.atomic
def delete_thread(thread: Thread) -> None:
    lock_queue()
    for room in Room.objects.filter(sessions__drafts__thread=thread):
        delete_room(room)
    thread.delete()


def ask_for_draft(thread: Thread, wanted: DraftRequest) -> Draft:
    if wanted.target not in {each["id"] for each in thread.comments}:
        raise Invalid("The thread has no such comment. Capture it again.", "target")
    if wanted.persona:
        persona_named(wanted.persona, "persona")
    for name in ("writer", "reviewer"):
        if (model := getattr(wanted, name)) and (name, model) != ("writer", AGENT):
            try:
                check_model(model, user=thread.owner)
            except Invalid as error:
                raise Invalid(error.problem, name) from None
    draft = Draft(thread=thread, **dict(wanted))
    _begin(draft, _planned(draft, earlier_text="", notes=[]))
    return draft


def submit(draft: Draft, text: str) -> None:
    """Stores an agent's text for a draft, and starts its review if it has a reviewer. A repeat changes nothing."""
    if draft.writer == AGENT and text == draft.submitted:
        return
    _require_a_submission(draft)
    seats = [{"role": "assistant", "name": "Reviewer", "model": draft.reviewer}]
    review = as_a_review(_plan(draft, "single", seats, review_brief(draft, text))) if draft.reviewer else None
    with _locked(draft.pk) as draft:
        _require_a_submission(draft)
        if draft.session:
            delete_room(draft.session.room)  # the review of a text that is gone
        draft.submitted, draft.submissions = text, draft.submissions + 1
        draft.session = start_planned(review) if review else None


def may_revise(draft: Draft) -> bool:
    """Whether the agent may submit again: its reviewer objected, it has a try left, and the member has not edited."""
    return draft.submissions < MOST_SUBMISSIONS and not draft.edited and status_of(draft).agreed is False


def edit(draft_id: UUID, text: str) -> None:
    with _locked(draft_id, DraftState.READY) as draft:
        draft.edited = text


def approve(draft_id: UUID, approval: Approval) -> None:
    """Approves a draft. It stores the text that was sent, so that what is approved is what the member saw."""
    with _locked(draft_id, DraftState.READY, DraftState.APPROVED) as draft:
        draft.verdict, draft.edited, draft.discloses = Draft.Verdict.APPROVED, approval.text, approval.disclose


def send_back(draft: Draft, wanted: SendingBack) -> Draft:
    """Rejects a draft with a note, and returns the new draft that takes its place."""
    _require(draft, DraftState.READY)
    text, notes, earlier = wanted.text or status_of(draft).text, [wanted.note], draft.previous
    while earlier:
        notes, earlier = [earlier.note, *notes], earlier.previous
    successor = Draft(
        thread=draft.thread, previous=draft, **{name: getattr(draft, name) for name in DraftRequest.model_fields}
    )
    plan, note = _planned(successor, text, notes), screen_text("note", wanted.note).text
    with _locked(draft.pk, DraftState.READY) as draft:
        _begin(successor, plan)
        draft.verdict, draft.edited, draft.note = Draft.Verdict.SENT_BACK, text, note
    return successor


def discard(draft_id: UUID) -> None:
    with _locked(draft_id) as draft:
        draft.edited, draft.verdict = status_of(draft).text, draft.verdict or Draft.Verdict.DISCARDED
    if draft.session_id:
        with suppress(Conflict, NotFound):  # it has finished
            stop(draft.session_id, by=draft.thread.owner)


def _planned(draft: Draft, earlier_text: str, notes: list[str]) -> Plan | None:
    """Gives the draft its brief, and plans the session that writes it, or returns None if an agent will.

    It asks providers, so call it outside any transaction.
    """
    brief, left_out = brief_for(draft, earlier_text, notes)
    draft.brief, draft.side = (screen := Screen()).strings("brief", [brief, draft.side])
    draft.left_out = " ".join([left_out, *screen.notes]).strip()
    if draft.writer == AGENT:
        return None
    writer = {"name": "Writer", "persona": draft.persona, "model": draft.writer}
    if not draft.reviewer:
        return _plan(draft, "single", [{**writer, "role": "assistant"}], draft.brief + IN_TAGS)
    seats = [{**writer, "role": "answerer"}, {"role": "reviewer", "model": draft.reviewer}]
    return _plan(draft, "deliberation", seats, draft.brief + IN_TAGS)


def _plan(draft: Draft, format_: str, seats: list[dict[str, str]], brief: str) -> Plan:
    user, topic = draft.thread.owner, f"A reply in the web thread “{draft.thread.title}”"
    fields = {"scenario": "web-reply", "scenario_source": SCENARIO.format(format=format_), "topic": topic}
    return plan_internal({**fields, "brief": brief, "seats": seats, "model": suggested_model(user)}, user=user)


@transaction.atomic
def _begin(draft: Draft, plan: Plan | None) -> None:
    lock_queue()
    if not Thread.objects.filter(pk=draft.thread_id).exists():
        raise NotFound
    if draft.thread.drafts.count() >= MOST_DRAFTS:
        raise OverQuota(f"This thread has {MOST_DRAFTS} drafts, which is the limit. Delete it, and capture it again.")
    draft.session = start_planned(plan) if plan else None
    draft.save()


@contextmanager
def _locked(draft_id: UUID, *states: DraftState) -> Iterator[Draft]:
    with transaction.atomic():
        lock_queue()  # the block may start a session, and this lock must come before any other
        if (draft := Draft.objects.filter(pk=draft_id).first()) is None:
            raise NotFound
        if states:
            _require(draft, *states)
        yield draft
        draft.save()


def _require(draft: Draft, *states: DraftState) -> None:
    if (state := status_of(draft).state) not in states:
        raise Conflict(_STATES[state])


def _require_a_submission(draft: Draft) -> None:
    if draft.writer != AGENT:
        raise Conflict("The member gave this draft to a model.")
    if not may_revise(draft):
        _require(draft, DraftState.WANTED)
