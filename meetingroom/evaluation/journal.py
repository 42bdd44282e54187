"""Records what an evaluation has run, a line for each session, so that it can go on after an interruption."""

import json
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from uuid import UUID

from pydantic import TypeAdapter, ValidationError


@dataclass(frozen=True)
class Said:
    """One message of a trial's transcript."""

    number: int
    author: str
    model: str | None  # the Boss has none
    phase: str
    round: int
    content: str
    conclusion: str = ""  # of its form


@dataclass(frozen=True)
class Ran:
    """One tool call of a trial."""

    number: int
    tool: str
    arguments: str
    result: str


@dataclass(frozen=True)
class Trial:
    """A session that has finished. It is graded afterwards, so a corrected answer in the file costs no call."""

    messages: list[Said]
    concluding: list[int]  # the answer's number, or else those of the positions
    verdict: str
    tokens: int
    usd: float | None
    seconds: float  # that its calls took, added up
    conclusion: str = ""  # of a council
    firmness: str = ""
    evidence: tuple[Ran, ...] = ()


@dataclass(frozen=True)
class _Line:
    key: str
    room: UUID | None = None  # while it runs
    trial: Trial | None = None


_LINE = TypeAdapter(_Line)


def key_of(*parts: object) -> str:
    return sha256(json.dumps(parts).encode()).hexdigest()[:32]


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.trials: dict[str, Trial] = {}
        self.rooms: list[UUID] = []  # a run that was killed may have left some of these behind
        path.touch()
        for text in path.read_bytes().splitlines():
            with suppress(ValidationError):  # it was torn by a crash
                self._take(_LINE.validate_json(text))

    def begin(self, key: str, room: UUID) -> None:
        self._append(_Line(key, room=room))

    def finish(self, key: str, trial: Trial) -> None:
        self._append(_Line(key, trial=trial))

    def _append(self, line: _Line) -> None:
        with self._path.open("ab") as file:
            file.write(b"\n" + _LINE.dump_json(line, exclude_defaults=True))  # a torn line then spoils no other
        self._take(line)

    def _take(self, line: _Line) -> None:
        if line.trial:
            self.trials[line.key] = line.trial
        if line.room:
            self.rooms.append(line.room)
