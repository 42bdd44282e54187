"""Runs one question through one scenario, as a real session. Its room is deleted once the journal has what was said."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import Any
from uuid import UUID

from django.db.models import F
from pydantic import TypeAdapter

from meetingroom.evaluation.journal import Journal, Said, Trial, key_of
from meetingroom.evaluation.questions import Question
from meetingroom.lib.db.threads import in_database, in_database_retrying, in_slow_thread
from meetingroom.lib.errors import Invalid
from rooms.actions.sharing import delete_room
from rooms.actions.start import start_leased
from rooms.engine.driver import advance, drive
from rooms.engine.sweep import SWEEP_SECONDS
from rooms.models import MODEL, Room, Session
from rooms.planning.panel import deal_models
from rooms.planning.plan import plan_internal
from rooms.planning.scenario_files import ScenarioFile, read_scenario
from rooms.protocol.defences import deliverable
from rooms.record import read_record
from rooms.types.requests import LONGEST_TOPIC
from rooms.types.states import Status

# With no example, since a small model copies its placeholder.
HOW_TO_ANSWER = (
    'Whenever you answer the question, work it out first. Then write a last line that begins with "Answer:" and holds '
    "only your answer."
)
_SAID = TypeAdapter(list[Said])
_SINGLE = read_scenario("single", "---\nformat: single\n---\n")


class TrialFailed(Exception):
    pass


@dataclass(frozen=True)
class Setting:
    """A scenario, with a model in every seat."""

    scenario: ScenarioFile
    seats: list[dict[str, Any]]

    @classmethod
    def of(cls, scenario: ScenarioFile, models: Sequence[str]) -> "Setting":
        if any(seat.kind != MODEL for seat in scenario.seats):
            raise Invalid(
                f"{scenario.slug} seats a person or an agent, and only models can be evaluated.", "--scenario"
            )
        given = deal_models(models, scenario.format, scenario.seats)
        seats = [{**seat.model_dump(), "model": given.get(at, seat.model)} for at, seat in enumerate(scenario.seats)]
        return cls(scenario, seats)

    @classmethod
    def alone(cls, model: str) -> "Setting":
        return cls.of(_SINGLE, [model])

    def request(self, question: Question) -> dict[str, Any]:
        # A topic is one short line, so any other question is given whole in the brief.
        topic = shorten(question.text, LONGEST_TOPIC, placeholder="…").strip("…") or question.text[:LONGEST_TOPIC]
        is_whole = topic.split() == question.text.split() and "\n" not in question.text
        return {
            "scenario": self.scenario.slug,
            "scenario_source": self.scenario.source,
            "seats": self.seats,
            "topic": topic,
            "brief": HOW_TO_ANSWER if is_whole else f"The question in full:\n\n{question.text}\n\n{HOW_TO_ANSWER}",
        }

    def key(self, question: Question, take: int = 0) -> str:
        return key_of(question.text, self.scenario.source, [seat["model"] for seat in self.seats], take)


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
    rows = session.messages.order_by("number").values(
        "number", "author", "phase", "round", "content", model=F("attempt__model")
    )
    # An answer is graded as the team would get it, without its responses to the reviewers.
    said = {number: deliverable(each).content for number, each in read_record(session).transcript.posted.items()}
    return Trial(
        messages=_SAID.validate_python([{**row, "content": said[row["number"] or 0]} for row in rows]),
        concluding=[session.outcome["answer"]] if session.outcome["answer"] else session.outcome["positions"],
        verdict=session.verdict,
        tokens=session.tokens,
        usd=None if session.usd is None else float(session.usd),
        seconds=sum(attempt.seconds for attempt in session.attempts.all()),
    )
