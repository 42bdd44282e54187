"""Turns threads and drafts into the replies of the API."""

from rooms.models import Draft, Thread
from rooms.threads.comments import COMMENTS, nested
from rooms.threads.status import status_of, text_to_post
from rooms.types.threads import DraftOut, DraftState, ThreadOut, ThreadSummary


def draft_out(draft: Draft, server_url: str) -> DraftOut:
    status = status_of(draft)
    prompt = (
        f"Use Meeting Room's get_thread tool on the thread {draft.thread_id}, and draft the reply that it asks for."
    )
    return DraftOut(
        **{
            name: getattr(draft, name)
            for name in ("target", "side", "persona", "writer", "reviewer", "note", "left_out")
        },
        **{name: getattr(status, name) for name in ("text", "review", "agreed", "problem")},
        id=draft.pk,
        thread=draft.thread_id,
        previous=draft.previous_id,
        status=status.state,
        text_to_post=text_to_post(draft) if status.state is DraftState.APPROVED else None,
        agent_prompt=prompt if status.state is DraftState.WANTED else None,
        session_url=server_url + draft.session.get_absolute_url() if draft.session else None,
    )


def thread_summary(thread: Thread, server_url: str) -> ThreadSummary:
    fields = {name: getattr(thread, name) for name in ("id", "url", "title", "left_out", "captured_at")}
    return ThreadSummary(**fields, page_url=server_url + thread.get_absolute_url())


def thread_out(thread: Thread, server_url: str, added: int | None = None) -> ThreadOut:
    comments = [each for _, each in nested(COMMENTS.validate_python(thread.comments))]
    return ThreadOut(
        **dict(thread_summary(thread, server_url)), comments=comments, drafts=drafts_of(thread, server_url), added=added
    )


def drafts_of(thread: Thread, server_url: str) -> list[DraftOut]:
    drafts = thread.drafts.select_related("session").defer("brief", "session__scenario_source").order_by("-pk")
    return [draft_out(each, server_url) for each in drafts]
