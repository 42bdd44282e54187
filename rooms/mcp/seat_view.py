"""A session as one agent seat may see it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from meetingroom.lib.errors import Invalid, unknown
from personas.providers.types import LONGEST_MESSAGE
from rooms.actions.agent_turns import checks_owed, lines_read, note_brief, note_hand_over, open_turn_of, why_it_is_over
from rooms.evidence import evidence_of, steps_of
from rooms.files.room_files import RoomFiles
from rooms.files.showing import file_section
from rooms.mcp.results import Result, first_that_fit, piece_of, size_of, truncated_to_fit
from rooms.models import Agent
from rooms.protocol.agents import instructions_for, rules_for, visible_to
from rooms.protocol.briefing import history
from rooms.protocol.coverage import gaps, named
from rooms.protocol.evidence import cited_by_the_task, format_evidence
from rooms.protocol.first_check import FOR_AN_AGENT
from rooms.protocol.formats import format_named
from rooms.protocol.sights import Unseen
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Message, Phase
from rooms.record import read_record
from rooms.seat_tokens import reauthorised
from rooms.tools.choosing import FILE_TOOLS, tools_of
from rooms.types.agents import MOST_BYTES
from rooms.types.states import Status

ENVELOPE = 600  # bytes of a poll's result, apart from its messages and instructions
KICKOFF_TEXTS = ("brief", "persona", "files", "earlier", "tone", "your_side", "topic")
FILE_LIST_TOKENS = 3000
READ_THE_REST = "Make the calls that are listed under rest."
UNREAD = "You have not yet read {places}. Read that with read_file: an approval counts only for what reached you."
UNREAD_BRIEF = "You have not read the whole brief, so your review would not count. Call {call} first."


class SeatView:
    def __init__(self, agent: Agent) -> None:
        self.agent = reauthorised(agent)
        self._session = self.agent.seat.session
        self._record = read_record(self._session)
        self._tools = tools_of(self.agent.seat)
        self._setup = replace(self._record.setup, checks=tuple(each for each in self._tools if each not in FILE_TOOLS))
        self._seat = self._setup.seat(agent.pk)
        self._finished = self._session.status == Status.FINISHED
        step = None if self._finished else self._record.step
        self._visible = visible_to(self._setup, self._record.transcript, step, self._seat)
        self._over = why_it_is_over(self.agent, self._session, self._record)
        self._open_turn = None if self._over else open_turn_of(self.agent, self._session, self._record)

    def kickoff(self) -> Result:
        whole = {
            "your_name": self._seat.name,
            "your_role": self._seat.role,
            "format": self._setup.format,
            **self._texts,
            "participants": self._participants(),
            "rules": rules_for(self._setup, self._seat),
            "next": f"{READ_THE_REST} Then call wait_for_turn(after=0).",
        }
        result = truncated_to_fit(whole, KICKOFF_TEXTS, _rest_call)
        note_brief(self.agent, 0, len(result["brief"]))
        return result if "rest" in result else {**result, "next": "Call wait_for_turn(after=0)."}

    def news(self, after: int) -> Result:
        """Returns the result of `wait_for_turn`. Its status is `timeout` if there is nothing to wake the agent for."""
        if after > (posted := len(self._record.transcript.posted)):
            raise Invalid(f"The session has {posted} messages. Give the `last` of your last call, or 0.", "after")
        unseen = [self._shown(each) for number, each in self._visible.messages.items() if number > after]
        page = first_that_fit(unseen, MOST_BYTES - ENVELOPE)
        turn = {"instructions": self._instructions(self._open_turn.turn)} if self._open_turn else {}
        if len(page) < len(unseen) or (page and size_of(page) + size_of(turn) > MOST_BYTES - ENVELOPE):
            return _more(page or [_shortened(unseen[0])])
        last = max(after, self._visible.through)
        result = {"messages": page, "last": last}
        if self._over:
            return {"status": "complete", **result, **self._ending(), "next": f"{self._over} Stop here."}
        if self._open_turn is None:
            waits = "The session is paused." if self._session.status == Status.PAUSED else "It is not your turn yet."
            return {"status": "timeout", **result, "next": f"{waits} Call wait_for_turn(after={last}) again."}
        attempt = self._open_turn.attempt
        note_hand_over(self.agent, attempt, posted)
        step = f"Call send_message(content, turn={attempt.pk}), and then wait_for_turn(after={last})."
        stage = {"turn": attempt.pk, "phase": attempt.phase, "round": attempt.round}
        return truncated_to_fit(
            {"status": "your_turn", **result, **stage, **turn, "next": step}, ["instructions"], _rest_call
        )

    def status(self) -> Result:
        due = [] if self._finished else [turn.seat.name for turn in self._record.due]
        return {
            "status": self._session.status,
            **self._ending(),
            "message_count": len(self._record.transcript.posted),
            "participants": self._participants(),
            "current_turn": ", ".join(due) or None,
            "next": f"{self._over} Stop here." if self._over else "Call wait_for_turn.",
        }

    def read_more(self, part: str, offset: int) -> Result:
        texts = self._texts | {f"#{number}": each.content for number, each in self._visible.messages.items()}
        if self._open_turn:
            texts["instructions"] = self._instructions(self._open_turn.turn)
        if re.fullmatch(r"E\d{1,6}", part) and (text := self._evidence(int(part[1:]))):
            texts[part] = text
        if part not in texts:
            raise Invalid(unknown("part", part, texts), "part")
        result = piece_of(texts[part] or "", offset, lambda at: _rest_call(part, at), "That is all of it. Go on.")
        if part == "brief":
            note_brief(self.agent, offset, offset + len(result["text"]))
        return result

    @cached_property
    def _texts(self) -> dict[str, Any]:
        setup, room_files = self._setup, RoomFiles(self._record.files_of)
        has_tools = "read_file" in self._tools
        return {
            "topic": setup.topic,
            "brief": setup.brief,
            "tone": setup.tone,
            "your_side": self._seat.side or None,
            "persona": self._seat.persona or None,
            "files": file_section(
                room_files, has_tools=True, unread=(), room=FILE_LIST_TOKENS, unseen=Unseen.NOT_OPENED
            ).text
            if has_tools
            else "",
            "earlier": history(setup),
        }

    def _evidence(self, number: int) -> str:
        """Returns the result of one of its own calls, or a call with its result that a message it may see cites."""
        if not (step := steps_of(self._session).filter(number=number).first()):
            return ""
        if step.attempt.seat_id == self.agent.pk:
            return step.result
        is_voting = self._open_turn and self._open_turn.turn.sealed  # its task has the messages, without their authors
        messages = self._record.transcript.posted if is_voting else self._visible.messages
        is_cited = any(number in each.shares for each in messages.values())
        return format_evidence(evidence_of(step), len(step.result) * 3 + LONGEST_MESSAGE) if is_cited else ""

    def _participants(self) -> list[dict[str, Any]]:
        skipped = self._record.transcript.skipped
        return [
            {"name": seat.name, "role": seat.role, "kind": seat.kind, "side": _clipped(seat.side) or None}
            for seat in self._setup.seats
            if seat.id not in skipped
        ]

    def _ending(self) -> Result:
        return {"end_reason": self._session.end_reason or None, "verdict": self._session.verdict or None}

    def _instructions(self, turn: Turn) -> str:
        parts = [instructions_for(self._setup, turn, self._visible)]
        if cited := cited_by_the_task(turn, self._record.transcript):
            parts.append(
                f"To see the evidence, call {', '.join(_rest_call(f'E{number}', 0) for number in cited[:12])}."
            )
        if checks := checks_owed(self._record, turn):
            parts.append(FOR_AN_AGENT.format(tools=" or ".join(checks)))
        if turn.phase in (Phase.REVIEW, Phase.DEFENCE) and not turn.reask:
            if places := gaps(self._setup.subjects, lines_read(self.agent)):
                parts.append(UNREAD.format(places=named(places, self._setup.subjects)))
            if format_named(self._setup.format).has_findings and self.agent.brief_read < len(self._setup.brief):
                parts.append(UNREAD_BRIEF.format(call=_rest_call("brief", self.agent.brief_read)))
        return "\n\n".join(parts)

    def _shown(self, message: Message) -> Result:
        kind = message.phase if message.phase in (Phase.BOSS, Phase.CSO) else "turn"
        to = message.marks.order.to
        invented = [each.id for each in message.marks.evidence if not each.found][:5]
        unfound = [each.label for each in message.marks.citations if each.found is False][:5]
        return {
            "number": message.number,
            "kind": kind,
            "author": message.author,
            "role": self._setup.seat(message.seat).role if message.seat else kind,
            "phase": message.phase,
            "round": message.round,
            **({"to": self._setup.seat(to).name} if to else {}),
            **({"quotes_not_found": list(map(_clipped, unfound))} if unfound else {}),
            **({"evidence": [_rest_call(f"E{number}", 0) for number in message.shares[:5]]} if message.shares else {}),
            **({"evidence_not_found": invented} if invented else {}),
            "content": message.content,
        }


def _more(page: list[Mapping[str, Any]]) -> Result:
    last = page[-1]["number"]
    step = f"{READ_THE_REST} Then call" if "rest" in page[-1] else "Call"
    step += f" wait_for_turn(after={last})."
    return {"status": "more", "messages": page, "last": last, "next": step}


def _shortened(message: Result) -> Result:
    part = f"#{message['number']}"
    return truncated_to_fit(
        message, ["content"], lambda _, offset: _rest_call(part, offset), room=MOST_BYTES - ENVELOPE
    )


def _rest_call(part: str, offset: int) -> str:
    return f"read_more(part='{part}', offset={offset})"


def _clipped(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:59]}…"
