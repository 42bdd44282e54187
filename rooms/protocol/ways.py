"""Gives members different ways to work, as far as their tools allow. Those who work alike tend to err alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rooms.protocol.transcript import Seat

FILE_TOOLS = ("list_files", "read_file", "search_files")
COMPUTING = ("run_python", "run_command")


@dataclass(frozen=True)
class Way:
    task: str = "Work the question out, and show how."
    barred: tuple[str, ...] = ()
    check_first: bool = False


def checks_of(seat: Seat) -> tuple[str, ...]:
    """Names the seat's tools that do more than read the room's files."""
    return tuple(name for name in seat.tools if name not in FILE_TOOLS)


def must_check(seat: Seat) -> bool:
    """Whether it is made to use its tools. A model may ignore one that is only offered; an agent is only asked."""
    return seat.kind == "model" and bool(checks_of(seat))


def _compute(seat: Seat) -> Way | None:
    sources = tuple(name for name in checks_of(seat) if name not in COMPUTING)
    task = (
        "Your way is to compute. If a program can settle the question, or a part of it, run one and go by its result."
    )
    return Way(task, sources, must_check(seat)) if len(sources) < len(checks_of(seat)) else None


def _look_up(seat: Seat) -> Way | None:
    sources = [name for name in seat.tools if name not in COMPUTING]
    task = "Your way is to look things up. Find the facts on which the question turns, and go by what you find."
    return Way(task, COMPUTING, must_check(seat) and bool({*sources} - {*FILE_TOOLS})) if sources else None


def _reason(seat: Seat) -> Way:
    return Way("Your way is to reason. Work the question out step by step, and show the steps.", checks_of(seat))


def _doubt(_seat: Seat) -> Way:
    return Way("Your way is to doubt. Find the detail that a hasty reader would miss, and then work the question out.")


_WAYS: tuple[Callable[[Seat], Way | None], ...] = (_compute, _look_up, _reason, _doubt)


def deal_ways(members: Sequence[Seat]) -> dict[int, Way]:
    """Returns each member's way, by seat id. People work as they like, and so do all if none has a tool."""
    ways, free = {seat.id: Way() for seat in members}, [seat for seat in members if seat.kind != "human"]
    if not any(seat.tools for seat in free):
        return ways
    while free:
        for way_of in _WAYS:
            for seat in free:
                if way := way_of(seat):
                    ways[seat.id] = way
                    free.remove(seat)
                    break
    return ways
