"""One look at a pull request: what it is now, where its review left off, and what a new session would be given."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import TypeVar

from artifacts.forges.api import ForgeError
from artifacts.forges.conversation import Conversation, read_conversation, with_replies
from artifacts.forges.forge import Forge, Pull
from artifacts.forges.material import Diff, diff_of
from artifacts.forges.report import Report
from rooms.protocol.formats.code_review import set_aside_notice
from rooms.types.reviews import ReviewSoFar, ReviewSpec

T = TypeVar("T")
PAUSES = (1, 2, 4)  # seconds


@dataclass(frozen=True)
class Visit:
    forge: Forge
    pull: Pull

    @cached_property
    def diff(self) -> Diff:
        return diff_of(self.forge, self.pull)

    @cached_property
    def conversation(self) -> Conversation:
        return read_conversation(self.forge, self.pull)

    @property
    def facts(self) -> dict[str, str]:
        """What a report is a review of. The diff counts too, since a pull request can be given another base."""
        return {
            "head": self.pull.head,
            "diff": sha256(self.diff.data).hexdigest()[:12],
            "heard": self.conversation.digest,
        }

    @property
    def is_reviewed(self) -> bool:
        """Whether its report is of this very change, and nobody has replied since."""
        report = self.conversation.report
        return report is not None and report.model_dump(include=set(self.facts)) == self.facts

    def review(self, so_far: ReviewSoFar | None = None) -> ReviewSpec:
        """Continues from the report on the forge, or from `so_far` if that is as far on."""
        posted = self.conversation.report.so_far if self.conversation.report else ReviewSoFar()
        so_far = so_far if so_far and so_far.last >= posted.last else posted
        return ReviewSpec(
            so_far=with_replies(so_far, self.conversation, self.forge, self.pull), set_aside=self.diff.set_aside
        )

    def without_a_review(self) -> Report:
        """Reports on a change that has nothing to read. What was found in earlier ones is gone with their code."""
        earlier, aside = self.conversation.report, self.diff.set_aside
        so_far = earlier.so_far if earlier else ReviewSoFar()
        return Report.model_validate(
            {
                "is_approved": True,
                "so_far": ReviewSoFar(last=so_far.last, changes={}),
                "closed": (earlier.closed if earlier else {}) | {each.number: "fixed" for each in so_far.findings},
                "write_up": "There was nothing to review, so no model was asked.",
                "notices": [set_aside_notice(aside)] if aside else [],
                **self.facts,
            }
        )


def patiently(step: Callable[[], T]) -> T:
    """Repeats a step after a passing fault. It must be safe to repeat."""
    for pause in PAUSES:
        try:
            return step()
        except ForgeError as error:
            if not error.is_passing or (error.retry_after or 0) > max(PAUSES):
                raise
            time.sleep(pause)
    return step()
