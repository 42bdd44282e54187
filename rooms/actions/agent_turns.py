"""Tracks what an agent has been shown in its turn, and posts its reply."""

from collections.abc import Sequence
from dataclasses import astuple
from hashlib import sha256
from typing import NamedTuple

from meetingroom.lib.errors import Conflict, Invalid
from personas.providers.thinking import split_reasoning
from personas.providers.types import ToolCall
from rooms.actions.attempts import open_attempts
from rooms.actions.log import locked
from rooms.actions.reading import TurnReader, read_turn
from rooms.actions.tool_steps import record_step
from rooms.actions.turns import CUT, Answer, post
from rooms.evidence import NEVER_RAN, evidence_of, steps_in_turn
from rooms.models import AGENT, Agent, Attempt, Picture, Session
from rooms.protocol import first_check
from rooms.protocol.fields import FormFields
from rooms.protocol.prompts import Prompt
from rooms.protocol.replies import ParsedReply
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Evidence, Signal, Span
from rooms.record import Record, read_record
from rooms.seat_tokens import still_holds_its_seat
from rooms.tools.choosing import FILE_TOOLS, tools_of
from rooms.tools.registry import Output
from rooms.types.states import Status

MOST_STEPS_KEPT = 100  # of one turn; files can still be read after that
WAIT = "Nothing was posted. Call wait_for_turn."
OVER = "Nothing was posted. Your part is done, so stop."


class OpenTurn(NamedTuple):
    attempt: Attempt
    turn: Turn


def open_turn_of(agent: Agent, session: Session, record: Record) -> OpenTurn | None:
    """Returns the turn that the agent may answer now, if any. While paused, only one it was already handed."""
    attempt = next((each for each in open_attempts(session) if each.seat_id == agent.pk and not each.model), None)
    turn = record.turn_named((attempt.key, attempt.reask)) if attempt else None
    may_speak = attempt and (session.status == Status.RUNNING or agent.handed == attempt.pk)
    return OpenTurn(attempt, turn) if attempt and turn and may_speak else None


def why_it_is_over(agent: Agent, session: Session, record: Record) -> str:
    """Says why the agent will get no more turns, or returns "" if it still may."""
    if session.status == Status.FINISHED:
        return "The session has finished."
    if agent.pk in record.transcript.skipped:
        return "Your seat was skipped."
    return "" if record.seats[agent.pk].kind == AGENT else "Your seat was given to a model."


def note_hand_over(agent: Agent, attempt: Attempt, shown: int) -> None:
    """Records which attempt the agent was told to answer, and the last message posted by then."""
    if (agent.handed, agent.shown) != (attempt.pk, shown):
        Agent.objects.filter(pk=agent.pk, digest=agent.digest).update(handed=attempt.pk, shown=shown)


def note_brief(agent: Agent, start: int, end: int) -> None:
    """Records that the agent has read characters `start` to `end` of the brief, unless that leaves a gap."""
    unread = Agent.objects.filter(pk=agent.pk, digest=agent.digest, brief_read__gte=start, brief_read__lt=end)
    unread.update(brief_read=end)


def before_tool_use(agent: Agent, call: ToolCall) -> Evidence | None:
    """Refuses a call that could not be recorded. Returns its result if an earlier try at this turn has it."""
    session = Session.objects.get(pk=agent.seat.session_id)
    if (open_turn := open_turn_of(agent, session, read_record(session))) is None:
        raise Conflict(f"{call.name} can be called only in your turn, so that the record has it. Call wait_for_turn.")
    if open_turn.attempt.tool_calls >= MOST_STEPS_KEPT:
        raise Conflict(f"A turn has at most {MOST_STEPS_KEPT} tool calls. Write your turn now.")
    earlier = steps_in_turn(open_turn.attempt.key).exclude(attempt=open_turn.attempt)
    step = earlier.filter(name=call.name, arguments=call.arguments, failed=False).first()
    return evidence_of(step) if step else None


def note_tool_use(
    agent: Agent, call: ToolCall, output: Output, read: Sequence[Span], seen: Sequence[Picture]
) -> Evidence | None:
    """Records an agent's tool call on its open turn, if it has one, with the pictures and reviewed lines it got."""
    with locked(agent.seat.session_id) as session:
        agent, record = still_holds_its_seat(agent), read_record(session)
        under_review = {subject.file for subject in record.setup.subjects}
        spans = {*lines_read(agent), *(span for span in read if span.file in under_review and span.size)}
        spans |= {Span(each.file_id, each.line, each.line) for each in seen}
        agent.lines_read = [astuple(span) for span in sorted(spans)]
        agent.save(update_fields=["lines_read"])
        if (open_turn := open_turn_of(agent, session, record)) and open_turn.attempt.tool_calls < MOST_STEPS_KEPT:
            return record_step(session, record, open_turn.attempt, call, output)
        return None


def checks_owed(record: Record, turn: Turn) -> list[str]:
    """Names the tools with which an agent must begin this turn. None once it has called one, or need not."""
    seat = record.seats[turn.seat.id]
    if not first_check.is_required(turn, of_the_seat=seat.check_first):
        return []
    barred = () if seat.check_first else turn.barred
    checks = [name for name in tools_of(seat) if name not in (*FILE_TOOLS, *barred)]
    return [] if steps_in_turn(turn.key).filter(name__in=checks).exclude(NEVER_RAN).exists() else checks


def lines_read(agent: Agent) -> tuple[Span, ...]:
    return tuple(Span(*each) for each in agent.lines_read)


class AgentReply:
    """What an agent has sent as its turn."""

    def __init__(
        self, agent: Agent, content: str, fields: FormFields, signal: Signal | None, nothing_to_check: str
    ) -> None:
        self.nothing_to_check = nothing_to_check
        self._agent, self._content, self._fields, self._signal = agent, content, fields, signal
        self.digest = sha256((content or fields.model_dump_json()).encode()).hexdigest()
        self.reading, self.reasoning = TurnReader(self._read), ""

    def _read(self, turn: Turn, record: Record) -> ParsedReply:
        text, self.reasoning = split_reasoning(self._content)
        read, missed_brief = lines_read(self._agent), self._agent.brief_read < len(record.setup.brief)
        return read_turn(
            text, turn, record, read=read, missed_brief=missed_brief, fields=self._fields, signal=self._signal
        )


def post_as_agent(agent: Agent, said: AgentReply, turn_id: int | None) -> ParsedReply | None:
    """Posts an agent's reply to its open turn. Returns None if turn `turn_id` had been answered already."""
    with locked(agent.seat.session_id) as session:
        agent, record = still_holds_its_seat(agent), read_record(session)
        open_turn, digest = open_turn_of(agent, session, record), said.digest
        meant = turn_id or agent.handed
        if open_turn is None or meant != open_turn.attempt.pk:
            state = Attempt.objects.filter(pk=meant or 0, seat=agent.pk).values_list("state", flat=True).first()
            if turn_id and state == Attempt.State.ANSWERED:
                return None
            if over := why_it_is_over(agent, session, record):
                raise Conflict(f"{over} {OVER}")
            if state == Attempt.State.ABANDONED:
                raise Conflict(f"This is too late: that turn was called off while you were writing. {WAIT}")
            if digest == agent.last_sent:
                raise Conflict("You have sent that already, and it was posted once. Call wait_for_turn.")
            if open_turn is None or turn_id:
                raise Conflict(f"{_why_not_now(session, record, open_turn)} {WAIT}")
        notes = []
        if checks := checks_owed(record, open_turn.turn):
            if not said.nothing_to_check:
                raise Invalid(f"Nothing was posted. {first_check.FOR_AN_AGENT.format(tools=' or '.join(checks))}")
            notes.append(first_check.nothing_note(said.nothing_to_check))
        reply = said.reading.of(open_turn.turn, record)
        # One that writes without having waited has seen no more than it had last time.
        prompt = Prompt("", (), open_turn.turn.task, agent.shown)
        Agent.objects.filter(pk=agent.pk).update(last_sent=digest, handed=open_turn.attempt.pk)
        post(
            session,
            record,
            *open_turn,
            Answer(reply, prompt, None, said.reasoning, notes + [CUT] * bool(reply.cut), False),
        )
        return reply


def _why_not_now(session: Session, record: Record, open_turn: OpenTurn | None) -> str:
    if open_turn:
        return "That is not the turn that is open."
    if session.status != Status.RUNNING:
        return f"It is not your turn: the session is {session.status}."
    return f"It is not your turn: the room waits for {', '.join(turn.seat.name for turn in record.due)}."
