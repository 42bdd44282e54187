"""Flags the messages that repeat something private, for the preview. It cannot see a paraphrase."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from artifacts.archive.terms import UNSPACED
from artifacts.public.shapes import Line
from meetingroom.lib.sizes import MB
from rooms.evidence import steps_for_readers
from rooms.files.room_files import stored_in
from rooms.models import RoomFile, Session, ToolStep
from rooms.protocol.ways import FILE_TOOLS
from rooms.record import Record, read_record
from rooms.tools.choosing import FETCH_URL, SEARCH_ARCHIVE

WORDS_IN_A_ROW = 6
LETTERS_IN_A_ROW = 10  # in a script without spaces
PIECE = 200_000  # characters
SHORTEST_KEY = 12  # a word this long, with a digit or an underscore in it, is a quote by itself
MOST_COMPARED = 40 * MB
MOST_PER_MESSAGE = 4
ARCHIVE = "the team's archive"
_ORIGINS = {SEARCH_ARCHIVE: ARCHIVE} | dict.fromkeys(FILE_TOOLS, "a file that a seat read")

_WORD, _LETTERS = re.compile(rf"[^\W{UNSPACED}]+"), re.compile(rf"[\w{UNSPACED}]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")

Trace = tuple[str, ...]


@dataclass(frozen=True)
class Flags:
    by_number: dict[int, list[str]]
    uncompared: int  # files


def flags_of(session: Session, lines: Sequence[Line]) -> Flags:
    record, found = read_record(session), defaultdict[int, list[str]](list)
    for number, message in record.transcript.posted.items():
        citations = [*message.marks.citations, *(each for it in message.review.objections for each in it.citations)]
        if cited := dict.fromkeys(each.path for each in citations if not each.is_of_a_web_page):
            found[number].append(f"Cites {', '.join(cited)}.")
    steps = steps_for_readers(session).exclude(name=FETCH_URL)  # a call that failed can have printed something too
    recalls = steps.filter(name=SEARCH_ARCHIVE, failed=False)
    for number in filter(None, set(recalls.values_list("attempt__message__number", flat=True))):
        found[number].append(f"Was written after a search of {ARCHIVE}.")

    said_in, asked = defaultdict[Trace, set[int]](set), set(_traces(session.question))
    for line in lines:
        said = "\n".join([line.text, *(f"{point.text}\n{point.more}" for point in line.opens)])
        for trace in set(_traces(said)) - asked:
            said_in[trace].add(line.number)
    files, size = list(stored_in(session.room_id).order_by("in_folder", "size")), 0
    compared = [file for file in files if (size := size + file.size) <= MOST_COMPARED]
    for name, text in _sources(record, compared, list(steps)):
        # A tool's result repeats a file, so each trace is reported once.
        examples = {number: trace for trace in sorted(said_in.keys() & _traces(text)) for number in said_in.pop(trace)}
        for number, trace in examples.items():
            found[number].append(f"Repeats words from {name}, such as “{' '.join(trace)}”.")
    return Flags({number: found[number][:MOST_PER_MESSAGE] for number in sorted(found)}, len(files) - len(compared))


def _sources(record: Record, files: Sequence[RoomFile], steps: Sequence[ToolStep]) -> Iterator[tuple[str, str]]:
    yield from RoomFile.objects.filter(pk__in=[each.pk for each in files]).values_list("path", "text").iterator(20)
    for step in steps:
        yield _ORIGINS.get(step.name, f"what {step.name} returned in E{step.number}"), step.result
    for earlier in record.setup.earlier:
        yield "an earlier session of this room", f"{earlier.topic}\n{earlier.brief}\n{earlier.result}"


def _traces(text: str) -> Iterator[Trace]:
    for start in range(0, len(text), PIECE):  # a large file's words would take many times its size
        piece = unicodedata.normalize("NFKC", text[start : start + PIECE + 1000]).casefold()
        words = _WORD.findall(piece)
        yield from zip(*(words[first:] for first in range(WORDS_IN_A_ROW)), strict=False)
        yield from ((word,) for word in set(words) if len(word) >= SHORTEST_KEY and not word.isalpha())
        if _UNSPACED.search(piece):
            letters = "".join(_LETTERS.findall(piece))
            runs = (letters[first.start() : first.start() + LETTERS_IN_A_ROW] for first in _UNSPACED.finditer(letters))
            yield from ((run,) for run in runs if len(run) == LETTERS_IN_A_ROW)
