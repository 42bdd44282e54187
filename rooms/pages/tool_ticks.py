"""The new-room form's ticks for tools and for the first check: what they show, and what they ask for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from meetingroom.accounts.models import User
from rooms.models import HUMAN, Seat, Session
from rooms.planning.scenario_files import ScenarioFile
from rooms.tools.choosing import FILE_TOOLS, RUN_PYTHON, tool_choices, tools_of, usual_tools
from rooms.tools.outside.offering import outside_names

# A box that is not ticked is not sent, so this field tells "none of them" from "as in the scenario".
HAS_TICKS = "has_ticks"


@dataclass(frozen=True)
class Tick:
    name: str
    reach: str
    is_ticked: bool

    @property
    def is_usual_check(self) -> bool:
        """Whether the page ticks it for a first check that would have no tool."""
        return self.name == RUN_PYTHON


class ToolTicks:
    """The ticks under one scenario; with `data`, as they were sent."""

    def __init__(self, scenario: ScenarioFile, choices: dict[str, str], data: QueryDict | None = None) -> None:
        self._scenario, self._choices, data = scenario, choices, data or QueryDict()
        as_sent = HAS_TICKS in data
        self.check_first = bool(data.get("check_first")) or (scenario.spec.check_first and not as_sent)
        by_default = [] if as_sent else [name for name in self._usual if name in choices]
        self.ticked = list(dict.fromkeys([*by_default, *data.getlist("tools")]))

    @property
    def boxes(self) -> list[Tick]:
        return [Tick(name, reach, name in self.ticked) for name, reach in self._choices.items()]

    @property
    def also_given(self) -> str:
        """Says which of the scenario's own tools have no tick."""
        names = [name for name in self.tools if name not in (*self._choices, *FILE_TOOLS)]
        return f"This scenario also gives its seats {', '.join(names)}." if names else ""

    @property
    def tools(self) -> list[str]:
        """The tools of a seat that names none."""
        return [*(name for name in self._usual if name not in self._choices), *self.ticked]

    @property
    def request_fields(self) -> dict[str, Any]:
        return {"tools": None if set(self.tools) == set(self._usual) else self.tools, "check_first": self.check_first}

    @property
    def _usual(self) -> list[str]:
        own = self._scenario.spec.tools
        return usual_tools(self._scenario.format.name, check_first=self.check_first) if own is None else own


def tick_like(data: QueryDict, session: Session, scenario: ScenarioFile, user: User) -> Sequence[Seat]:
    """Ticks in `data` what most of a session's seats had. Returns the seats whose tools the ticks cannot give."""
    seats, choices = [seat for seat in session.cast if seat.kind != HUMAN], tool_choices(user)
    outside = outside_names(user)

    def spelt_out(*names: str) -> set[str]:
        """Returns the names as a seat stores them: one tick can stand for all the tools of a server."""
        return {each for name in names for each in outside.get(name, [name])}

    tools = {seat: frozenset(tools_of(seat)) for seat in seats}
    for commonest, _ in Counter(tools.values()).most_common(1):
        data.update({HAS_TICKS: "on", "check_first": "on" * all(seat.check_first for seat in seats)})
        data.setlist("tools", [name for name in choices if spelt_out(name) <= commonest])
    given = spelt_out(*ToolTicks(scenario, choices, data).tools)
    return [seat for seat in seats if tools[seat] != given]
