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
        return in_short(next((text for each in tries if (text := readable_arguments(each)) != each), head))

    @property
    def result(self) -> str:
        return result_in_short(self.result_head, self.result_tail, failed=self.failed)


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


def result_in_short(head: str, tail: str, *, failed: bool) -> str:
    """Keeps the last line, which is where a program prints its answer, and where a traceback names the error."""
    last = tail.rstrip().rpartition("\n")[2]
    if failed:
        return in_short(last)
    if (head == tail and len(_on_one_line(head)) <= SHOWN) or "\n" not in tail.strip():
        return in_short(head)
    return f"{in_short(head, SHOWN // 2)} ↵ {in_short(last, SHOWN // 2)}"


def in_short(text: str, most: int = SHOWN) -> str:
    return Truncator(_on_one_line(text)).chars(most)


def _on_one_line(text: str) -> str:
    return " ↵ ".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
