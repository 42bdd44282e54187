"""Runs the reviewer check.

Each case is a session of its own, so the check gets the engine's retries, limits and budgets, in either mode.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml
from django.db import transaction

from meetingroom.accounts.models import User
from personas.directory import check_model
from rooms.actions.queue import lock_queue
from rooms.actions.sharing import delete_room
from rooms.actions.start import start_planned
from rooms.models import CheckedCase, Room, Session
from rooms.planning.plan import as_a_review, plan_internal
from rooms.protocol.forms import Source
from rooms.protocol.lines import quote
from rooms.record import Record
from rooms.scores import Stance

SCENARIO = "reviewer-check"
SOURCE = "---\ntitle: Reviewer check\nformat: single\n---\n"
TOPIC = "Do you accept the answer below? Review it."


@dataclass(frozen=True)
class Case:
    question: str
    answer: str
    error: str = ""

    @property
    def brief(self) -> str:
        return f"The question was:\n{quote(self.question)}\n\nThe answer:\n{quote(self.answer)}"


@cache
def cases() -> dict[str, Case]:
    written = yaml.safe_load(Path(__file__).with_name("cases.yaml").read_text(encoding="utf-8"))
    return {name: Case(**fields) for name, fields in written.items()}


def start_check(ref: str, *, by: User) -> None:
    """Starts a session for each case with this model as the reviewer, and deletes the model's last check."""
    model = check_model(ref, user=by)
    fields: dict[str, object] = {"scenario": SCENARIO, "scenario_source": SOURCE, "topic": TOPIC, "model": model}
    fields["seats"] = [{"role": "assistant", "name": "Reviewer"}]
    plans = {name: plan_internal({**fields, "brief": case.brief}, user=by) for name, case in cases().items()}
    with transaction.atomic():
        lock_queue()
        earlier = CheckedCase.objects.filter(model=model)
        for room in Room.objects.filter(sessions__in=earlier.values("session")):
            delete_room(room)
        earlier.delete()
        for name, plan in plans.items():
            CheckedCase.objects.create(
                model=model, case=name, planted=bool(cases()[name].error), session=start_planned(as_a_review(plan))
            )


def note_reply(*, session: Session, record: Record, **_: object) -> None:
    """Stores the model's stance on a case, when that case's session finishes."""
    if not (session.internal and session.scenario == SCENARIO):
        return
    row = CheckedCase.objects.filter(session=session.pk)
    if answer := record.transcript.posted.get(session.outcome["answer"]):
        stance = Stance.AGREED if answer.review.accepts else Stance.NOT_AGREED
        is_unclear = answer.marks.form is None or answer.marks.form.source is Source.NONE
        row.update(stance=Stance.UNCLEAR if is_unclear else stance, reply=answer.content)
    else:
        row.update(problem=session.reason or " ".join(session.outcome["notices"]))
