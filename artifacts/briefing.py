"""Words the team's decisions and tasks for the seats of a later session."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from artifacts.access import holding_decisions, rooms_open_to_all_readers_of
from artifacts.models import Artifact, Decision
from meetingroom.lib.text import cut_short
from rooms.documents.typed_text import screen_text
from rooms.models import Session
from rooms.protocol.lines import quote
from rooms.protocol.references import without_references

MOST_SESSIONS, MOST_TASKS = 100, 30
LONGEST_NOTE, LONGEST_RESULT, LONGEST_DETAILS = 3000, 600, 200
# Told "adopted with changes", a small model reports the advice as the decision.
_WORDS = {
    "adopted": ("adopted the advice", "Their note:"),
    "amended": ("changed the advice", "What was decided, which holds wherever the advice differs:"),
    "rejected": ("rejected the advice", "Their reason:"),
}
_STATES = {"accepted": "still owed", "done": "done", "proposed": "only proposed: nobody has accepted it"}


def brief_follow_up(*, session: Session, **_: object) -> None:
    """Notes what is decided and owed in a room as a session starts. It is kept, so that its prompts do not shift."""
    rooms = rooms_open_to_all_readers_of(session.room)
    decisions = {each.session_id: each for each in holding_decisions(rooms).filter(session__room=session.room)}
    tasks = defaultdict[UUID, list[Artifact]](list)
    left = Artifact.objects.filter(session__room=session.room, kind=Artifact.Kind.TASK, state__in=_STATES)
    for task in left.select_related("assignee").defer("folded").order_by("state", "pk"):
        tasks[task.session_id].append(task)
    earlier = session.room.sessions.filter(pk__in={*decisions, *tasks}).only("room", "position", "topic", "result")
    session.knows_of = [
        {
            "position": each.position,
            "choice": decisions[each.pk].choice if each.pk in decisions else "",
            "instead": _instead(decisions.get(each.pk)),
            "text": describe(each, decisions.get(each.pk), tasks[each.pk]),
        }
        for each in list(earlier.order_by("-position")[:MOST_SESSIONS])[::-1]
    ]


def describe(session: Session, decision: Decision | None, tasks: Sequence[Artifact] = ()) -> str:
    """Words one of `holding_decisions`, or the lack of one. People typed it, so its credentials are masked."""
    lines = ["On the question:", quote(session.topic), *_decided(session, decision)]
    if decision and decision.choice == "rejected":
        tasks = [each for each in tasks if each.state != Artifact.State.PROPOSED]  # those of the plan that fell
    if tasks:
        lines += ["Its tasks:", *(quote(_task(each)) for each in tasks[:MOST_TASKS])]
        lines += [f"({len(tasks) - MOST_TASKS} more are left out.)"] * (len(tasks) > MOST_TASKS)
    return screen_text("decisions and tasks", "\n".join(lines)).text


def _instead(decision: Decision | None) -> str:
    if decision is None or (decision.choice == "adopted" and not decision.position):
        return ""
    gist = "Not to follow it. " * (decision.choice == "rejected") + decision.gist
    return cut_short(screen_text("decision", gist).text, LONGEST_RESULT).strip()


def _decided(session: Session, decision: Decision | None) -> list[str]:
    if decision is None:
        return ["No person has decided on it."]
    verb, lead = _WORDS[decision.choice]
    lines = [f"On {decision.created_at:%Y-%m-%d}, {decision.by} {verb}."]
    lines += ["A later decision has superseded it, so it no longer holds."] * bool(decision.superseded_by)
    if decision.note:
        lines += [lead, quote(cut_short(decision.note, LONGEST_NOTE))]
    if decision.conclusion:
        lines += ["The position that they took:", quote(decision.conclusion)]
    elif decision.choice == "adopted":
        lines += ["What they adopted:", quote(cut_short(without_references(session.result), LONGEST_RESULT))]
    return lines + [f"It is to be revisited on {decision.revisit_on}."] * bool(decision.revisit_on)


def _task(task: Artifact) -> str:
    facts = [
        _STATES[task.state],
        task.assignee_name and f"for {task.assignee_name}",
        f"due {task.due_on}" if task.due_on else "",
    ]
    details = cut_short(" ".join(task.content.split()), LONGEST_DETAILS)
    return f"- {task.title} ({'; '.join(filter(None, facts))}){': ' * bool(details)}{details}"
