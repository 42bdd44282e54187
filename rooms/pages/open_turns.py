"""The view models of a turn that is due, and of an agent that is awaited."""

from dataclasses import dataclass

from rooms.models import Agent, Attempt, Seat
from rooms.pages.calls import Call
from rooms.protocol.forms import FormKind
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Phase


@dataclass(frozen=True)
class Pending:
    """A turn that is due."""

    seat: Seat
    turn: Turn
    attempt: Attempt | None
    calls: list[Call]  # those that the page may show

    @property
    def has_draft(self) -> bool:
        return bool(self.attempt and self.attempt.model) and not self.turn.reask

    @property
    def failure(self) -> str:
        return self.seat.problem if self.seat.model else ""

    @property
    def needs_text(self) -> bool:
        """Whether a person must write something, as they need not where the controls can say it all."""
        return self.turn.form not in (FormKind.REVIEW, FormKind.BALLOT) and not self.joins_positions

    @property
    def joins_positions(self) -> bool:
        return self.turn.phase is Phase.MERGE and bool(self.turn.choices)

    @property
    def paper(self) -> list[tuple[str, str]]:
        """A ballot's letters, each with what it stands for."""
        return list(zip(self.turn.letters, self.turn.choices, strict=False))


@dataclass(frozen=True)
class Presence:
    """An agent seat's connection state."""

    agent: Agent
    is_writing: bool

    @property
    def is_there(self) -> bool:
        return self.is_writing or self.agent.connected

    @property
    def words(self) -> str:
        if self.is_there:
            return "connected"
        agent = self.agent
        is_starting = agent.computer and agent.computer.connected and not (agent.connected_until or agent.seat.stuck)
        return "starting" if is_starting else "not connected"

    @property
    def needs_connecting(self) -> bool:
        """Whether the page says how to connect it. A computer starts its own agent again after a failure."""
        return not self.agent.computer if self.agent.seat.stuck else not self.is_there
