"""Scores each model's results in the reviewer check."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from rooms.models import CheckedCase

MOST_MISSED, MOST_WRONGLY_REFUSED = 1, 2


class Stance(StrEnum):
    AGREED = "agreed"
    NOT_AGREED = "not_agreed"
    UNCLEAR = "unclear"  # no form could be had


@dataclass(frozen=True)
class Score:
    model: str
    cases: list[CheckedCase]

    @property
    def done(self) -> int:
        return sum(bool(each.stance) for each in self.cases)

    @property
    def is_running(self) -> bool:
        return any(each.session_id and not (each.stance or each.problem) for each in self.cases)

    @property
    def is_whole(self) -> bool:
        """Whether every case has been answered."""
        return self.done == len(self.cases)

    @property
    def problem(self) -> str:
        return next((each.problem for each in self.cases if each.problem), "")

    @property
    def passed(self) -> bool:
        """Whether the model missed few enough planted errors, and refused few enough sound answers.

        A reply with no verdict neither catches an error nor accepts a sound answer.
        """
        missed = self._count(True) - self._count(True, Stance.NOT_AGREED)
        refused = self._count(False) - self._count(False, Stance.AGREED)
        return missed <= MOST_MISSED and refused <= MOST_WRONGLY_REFUSED

    @property
    def rates(self) -> str:
        caught = f"caught {self._count(True, Stance.NOT_AGREED)} of {self._count(True)}"
        alarms = f"false alarms {self._count(False, Stance.NOT_AGREED)} of {self._count(False)}"
        unclear = sum(each.stance == Stance.UNCLEAR for each in self.cases)
        return f"{caught}, {alarms}" + f", no verdict {unclear} of {len(self.cases)}" * bool(unclear)

    def _count(self, planted: bool, stance: Stance | None = None) -> int:
        return sum(each.planted == planted and stance in (None, each.stance) for each in self.cases)


def scores(models: Collection[str] | None = None) -> list[Score]:
    rows = CheckedCase.objects.all() if models is None else CheckedCase.objects.filter(model__in=models)
    by_model = defaultdict(list)
    for row in rows.order_by("-pk"):
        by_model[row.model].append(row)
    return [Score(model, cases[::-1]) for model, cases in by_model.items()]


def picker_labels() -> dict[str, str]:
    """Returns the label that a model picker shows for each model that has completed the check."""
    whole = (each for each in scores() if each.is_whole)
    return {each.model: f"{'passed' if each.passed else 'failed'} the reviewer check: {each.rates}" for each in whole}
