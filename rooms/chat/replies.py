"""A session as a chat client gets it: its progress, its reply, or why there is none."""

import re
from dataclasses import dataclass
from typing import Any

from meetingroom.lib.errors import OverQuota, Refusal
from meetingroom.lib.text import cut_short, plain
from rooms.engine.turn import CUT_BY_THE_LIMIT
from rooms.types import events
from rooms.types.answers import answer_of, has_an_answer, how_it_stands
from rooms.types.replies import MessageOut, SessionOut

LONGEST_GIST = 300
_LINK = re.compile(r" \[The room\]\(\S{0,300}/rooms/(?P<room>[0-9a-f-]{36})/\S{0,30}\)\s*\Z")
Json = dict[str, Any]


class NoAnswer(Refusal):
    """The session failed, or was stopped."""

    status = 502


@dataclass(frozen=True)
class Reply:
    content: str
    finish_reason: str
    usage: Json


def reply_to(session: SessionOut, messages: list[MessageOut], reason: str) -> Reply:
    """`reason` is why it ended, if that was early."""
    if session.end_reason == "failed" or not has_an_answer(session, messages):
        kind = OverQuota if session.end_reason == "budget" else NoAnswer
        raise kind(f"{reason or ' '.join(session.notices) or 'The session gave no answer.'} {session.url}")
    is_cut = any(CUT_BY_THE_LIMIT in each.notes for each in messages if each.number == session.answer_in)
    left_out = (f"Left out {each.name}: {each.reason}" for each in session.left_out)
    footer = " ".join([how_it_stands(session), *left_out]).replace("\n", " ")
    used = session.usage
    return Reply(
        f"{answer_of(session, messages)}\n\n---\n{footer} [The room]({session.url})",
        "length" if is_cut or session.end_reason == "budget" else "stop",
        {
            "prompt_tokens": used.input_tokens,
            "completion_tokens": used.output_tokens,
            "total_tokens": used.input_tokens + used.output_tokens,
            "prompt_tokens_details": {"cached_tokens": used.cached_tokens},
        },
    )


def take_footer_apart(reply: str) -> tuple[str, str]:
    """Returns an earlier reply without its link, and the id of the room that it led to."""
    link = _LINK.search(reply, max(len(reply) - 1000, 0))
    return (reply[: link.start()], link["room"]) if link else (reply, "")


def progress_of(event: events.Event, session: SessionOut) -> str:
    names = {seat.id: seat.name for seat in (*session.seats, session.cso) if seat}
    name = names.get(getattr(event, "seat", 0), "The CSO")
    match event:
        case events.TurnStarted(reask=False, model=model):
            return f"{name} ({model}) is writing."
        case events.ToolCalled(tool=tool, failed=failed):
            return f"{name} used {tool}{', which failed' * failed}."
        case events.MessagePosted(message=message):
            gist = (message.form and message.form.conclusion) or message.content[: 4 * LONGEST_GIST]
            return f"#{message.number} {message.author}: {cut_short(plain(gist), LONGEST_GIST)}"
        case events.TurnFailed(error=error, retry_at=retry_at) if retry_at:
            return f"{name}: {error} Trying again."
        case events.SeatReplaced(model=model):
            return f"{name} goes on with {model}."
        case events.SessionPaused(reason=reason) | events.SessionWrappingUp(reason=reason):
            return reason
    return ""
