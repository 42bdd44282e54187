"""Runs one question through one scenario, as a real session. Its room is deleted once the journal has what was said."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from uuid import UUID

from meetingroom.evaluation.journal import Journal, Ran, Said, Trial, key_of
from meetingroom.evaluation.questions import Question
from meetingroom.lib.db.threads import in_database, in_database_retrying, in_slow_thread
from meetingroom.lib.errors import Invalid
from rooms.actions.sharing import delete_room
from rooms.actions.start import start_leased
from rooms.engine.driver import advance, drive
from rooms.engine.sweep import SWEEP_SECONDS
from rooms.evidence import steps_of
from rooms.models import MODEL, Room, Session
from rooms.planning.panel import deal_models
from rooms.planning.plan import plan_internal
from rooms.planning.scenario_files import ScenarioFile, read_scenario
from rooms.protocol.defences import deliverable
from rooms.protocol.ways import FILE_TOOLS
from rooms.record import read_record
from rooms.tools.choosing import usual_tools
from rooms.types.requests import SeatSpec
from rooms.types.states import Status

# With no example, since a small model copies its placeholder.
HOW_TO_ANSWER = (
    'Whenever you answer the question, work it out first. Then write a last line that begins with "Answer:" and holds '
    "only your answer."
)
LONGEST_KEPT = 2000  # characters of a tool's result
_SINGLE = read_scenario("single", "---\nformat: single\n---\n")


class TrialFailed(Exception):
    pass


@dataclass(frozen=True)
class Options:
    """What every method is run with. Their names are those of a session's request."""

    tools: tuple[str, ...] | None = None
    effort: str | None = None
    max_output_tokens: int | None = None
    check_first: bool | None = None

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class Setting:
    """A scenario, with a model in every seat."""

    scenario: ScenarioFile
    seats: list[dict[str, Any]]
    options: Options

    @classmethod
    def of(cls, scenario: ScenarioFile, models: Sequence[str], options: Options) -> "Setting":
        if any(seat.kind != MODEL for seat in scenario.seats):
            raise Invalid(
                f"{scenario.slug} seats a person or an agent, and only models can be evaluated.", "--scenario"
            )
        given = deal_models(models, scenario.format, scenario.seats)
        seats = [{**seat.model_dump(), "model": given.get(at, seat.model)} for at, seat in enumerate(scenario.seats)]
        return cls(scenario, seats, options)

    @cached_property
    def tools(self) -> tuple[str, ...]:
        """The tools that any of its seats has. Those for files are left out, since a question has none."""
        spec, named = self.scenario.spec, self.options.tools

        def tools_of(seat: SeatSpec) -> Sequence[str]:
            usual = usual_tools(spec.format, check_first=bool(seat.check_first or spec.check_first))
            return next(each for each in (seat.tools, named, spec.tools, usual) if each is not None)

        return tuple(sorted({name for seat in self.scenario.seats for name in tools_of(seat)} - {*FILE_TOOLS}))

    def alone(self, model: str, *, check_first: bool = False) -> "Setting":
        """Returns one model with this setting's tools, so that a comparison measures the discussion alone."""
        options = replace(self.options, tools=self.tools or None, check_first=check_first or None)
        return Setting.of(_SINGLE, [model], options)

    def request(self, question: Question) -> dict[str, Any]:
        return {
            "scenario": self.scenario.slug,
            "scenario_source": self.scenario.source,
            "seats": self.seats,
            "topic": question.text,
            "brief": HOW_TO_ANSWER,
            **self.options.given,
        }

    def key(self, question: Question, take: int = 0) -> str:
        options = replace(self.options, tools=self.tools or None).given
        models = [seat["model"] for seat in self.seats]
        return key_of(question.text, self.scenario.source, models, take, *filter(None, [options]))


async def run_trial(setting: Setting, question: Question, key: str, journal: Journal) -> Trial:
    plan = await in_slow_thread(plan_internal, setting.request(question), user=None)
    try:
        lease = await in_database(start_leased, plan)
        journal.begin(key, plan.session.room_id)
        await drive(lease)
        while not (
            trial := await in_database_retrying(_read, lease.session_id)
        ):  # the lease was lost, to a laptop's sleep perhaps
            await asyncio.sleep(SWEEP_SECONDS)
            await advance(lease.session_id)
        journal.finish(key, trial)
        return trial
    finally:
        await in_database(lambda: delete_rooms([plan.session.room_id]))


def delete_rooms(ids: Sequence[UUID]) -> None:
    for room in Room.objects.filter(pk__in=ids, sessions__internal=True):
        delete_room(room)


def _read(session_id: UUID) -> Trial | None:
    session = Session.objects.get(pk=session_id)
    if session.status != Status.FINISHED:
        return None
    if session.end_reason in ("failed", "stopped"):
        raise TrialFailed(session.reason)
    # An answer is graded as the team would get it, without its responses to the reviewers.
    said = [
        Said(
            number,
            each.author,
            each.model or None,
            each.phase,
            each.round,
            deliverable(each).content,
            each.answer.conclusion,
        )
        for number, each in read_record(session).transcript.posted.items()
    ]
    return Trial(
        messages=said,
        concluding=[session.outcome["answer"]] if session.outcome["answer"] else session.outcome["positions"],
        verdict=session.verdict,
        tokens=session.tokens,
        usd=None if session.usd is None else float(session.usd),
        seconds=sum(attempt.seconds for attempt in session.attempts.all()),
        conclusion=session.standing.get("conclusion", ""),
        firmness=session.standing.get("firmness", ""),
        evidence=tuple(
            Ran(each.number, each.name, each.arguments, each.result[:LONGEST_KEPT]) for each in steps_of(session)
        ),
    )
