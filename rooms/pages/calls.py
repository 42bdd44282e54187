"""Lists a session's tool calls in short. A result is loaded whole only when someone opens it."""

from dataclasses import dataclass

from django.db.models import F, QuerySet
from django.db.models.functions import Left, Right
from django.utils.text import Truncator

from rooms.models import ToolStep
from rooms.protocol.evidence import readable_arguments
from rooms.protocol.ways import FILE_TOOLS

LOADED, SHOWN = 600, 160  # characters of a call or a result


@dataclass(frozen=True)
class Call:
    number: int
    attempt_id: int
    seat_id: int
    message: int | None  # in whose turn it was made, once that is posted
    name: str
    failed: bool
    said: str
    arguments_head: str
    result_head: str
    result_tail: str

    @property
    def only_reads(self) -> bool:
        """Whether it only read the room's files, which is no check."""
        return self.name in FILE_TOOLS

    @property
    def arguments(self) -> str:
        # A long program is cut inside its JSON string, perhaps inside an escape, so that is closed again.
        head = self.arguments_head
        tries = (head, head + '"}', head.rpartition("\\")[0].rstrip("\\") + '"}')
        return _in_short(next((text for each in tries if (text := readable_arguments(each)) != each), head))

    @property
    def result(self) -> str:
        """The start of the result; of a failure, the last line, which is where a traceback names the error."""
        return _in_short(self.result_tail.rstrip().rpartition("\n")[2] if self.failed else self.result_head)


def calls_in(steps: QuerySet[ToolStep]) -> list[Call]:
    rows = steps.values(
        *("number", "attempt_id", "name", "failed", "said"),
        seat_id=F("attempt__seat"),
        message=F("attempt__message__number"),
        arguments_head=Left("arguments", LOADED),
        result_head=Left("result", LOADED),
        result_tail=Right("result", LOADED),
    )
    return [Call(**row) for row in rows]


def _in_short(text: str) -> str:
    lines = (" ".join(line.split()) for line in text.splitlines())
    return Truncator(" ↵ ".join(filter(None, lines))).chars(SHOWN)
