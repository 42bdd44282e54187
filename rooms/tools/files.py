"""The tools with which a seat lists, reads and searches the room's files."""

from collections.abc import Iterator, Sequence
from itertools import islice
from time import monotonic
from typing import Annotated, Any

import re2
from pydantic import Field

from meetingroom.lib.errors import Invalid
from meetingroom.lib.sizes import MB
from meetingroom.lib.validation import Text
from rooms.documents.document import tidy_path
from rooms.documents.ignoring import spec_of
from rooms.files.excerpts import excerpt, on_one_line
from rooms.files.showing import describe
from rooms.models import RoomFile
from rooms.tools.registry import Desk, lines_that_fit, tool_with

SEARCH_SECONDS = 10
MOST_MATCHES, LONGEST_MATCH = 100, 240
BLOCK_BYTES = 128 * 1024  # the clock is looked at between blocks

Within = Annotated[
    Text, Field(max_length=500, description="A folder, a file, or a pattern such as *.py. By default, all.")
]


_file_tool = tool_with(reach="The room's files.", is_check=False, reads_room=True)


@_file_tool
def list_files(desk: Desk, path: Within = "") -> str:
    """Lists the room's files, each with its length."""
    files = _within(desk, path)
    shown = lines_that_fit([describe(file) for file in files], desk)
    more = len(files) - len(shown)
    return "\n".join(shown + [f"And {more:,} more. Name a folder or a pattern to see those."] * bool(more))


@_file_tool
def read_file(
    desk: Desk,
    path: Annotated[Text, Field(max_length=500)],
    start: Annotated[int, Field(ge=0, description="The first line, counted from 1.")] = 1,
    end: Annotated[int, Field(ge=-1, description="The last line. By default, as far as fits.")] = 0,
) -> str:
    """Reads lines of one of the room's files, each with its number."""
    changes = desk.files.changes.matching(path)
    if len(changes) == 1 and not desk.files.paths.matching(path):
        file, part = changes[0][0]
        preface = f"The room has only the changes to that file, which are in {file.path}.\n"
        first, last = part.first, part.last
    else:
        file, preface = desk.files.named(path), ""
        first, last = max(start, 1), min(end, file.line_count) if end > 0 else file.line_count
    if first > last:
        raise Invalid(f"{file.path} has lines 1 to {file.line_count}, and start may not come after end.")
    shown = excerpt(file, first, last, room=desk.max_tokens - 80)
    desk.read.append(shown.span)
    rest = f"\nNo more fits. Read {file.path} from start={shown.next} for the rest." if shown.next <= last else ""
    return preface + shown.text + rest


@_file_tool
def search_files(
    desk: Desk,
    pattern: Annotated[Text, Field(min_length=1, max_length=300, description="A regular expression. Case is ignored.")],
    path: Within = "",
) -> str:
    """Finds the lines of the room's files that match a pattern."""
    files, deadline = _within(desk, path), monotonic() + SEARCH_SECONDS
    expression, remark = _compiled(pattern)
    found = list(islice(_matches(expression, files, deadline), MOST_MATCHES + 1))
    shown = lines_that_fit(found[:MOST_MATCHES], desk)
    if len(shown) < len(found):
        remark += " There are more. Narrow the pattern or the path."
    elif monotonic() > deadline:
        remark += " The search ran out of time. Narrow the pattern or the path."
    return "\n".join([*(shown if found else ["No line matches."]), remark.strip()]).strip()


def _within(desk: Desk, path: str) -> list[RoomFile]:
    files, wanted = sorted(desk.files.by_path.values(), key=str), tidy_path(path)
    if wanted:
        spec = spec_of([f"**/{wanted}"])
        files = [file for file in files if f"/{wanted}/" in f"/{file.path}/" or spec.match_file(file.path)]
    if not files:
        raise Invalid(f"The room has no file in {path!r}." if wanted else "The room has no files.")
    return files


def _compiled(pattern: str) -> tuple[Any, str]:
    """Compiles the pattern, as plain text if it is invalid, and returns it with a remark for the model.

    RE2 takes linear time whatever the pattern, and lets other threads run meanwhile.
    """
    options = re2.Options()
    options.case_sensitive = options.log_errors = False
    options.never_nl = options.never_capture = True
    try:
        return re2.compile(f"(?m){pattern}".encode(), options), ""
    except re2.error:
        options.literal = True
        return re2.compile(pattern.encode(), options), "That is no RE2 expression, so it was taken as plain text."


def _matches(expression: Any, files: Sequence[RoomFile], deadline: float) -> Iterator[str]:
    for file, data in _contents(files):
        position, counted, number = 0, 0, 1
        while position < len(data):
            if monotonic() > deadline:
                return
            limit = position + BLOCK_BYTES
            end = len(data) if limit >= len(data) else data.rfind(b"\n", position + 1, limit) + 1 or limit
            if (match := expression.search(data, position, end)) is None or match.start() == end < len(data):
                position = end
                continue
            at = match.start()
            number, counted = number + data.count(b"\n", counted, at), at
            first, position = data.rfind(b"\n", 0, at) + 1, data.find(b"\n", at) + 1 or len(data) + 1
            first = max(first, at - LONGEST_MATCH // 2)
            words = data[first : min(position - 1, first + LONGEST_MATCH)].decode(errors="ignore")
            page = f" (p. {sum(start <= number for start in file.pages)})" if file.pages else ""
            yield f"> {file.path}:{number}{page}| {on_one_line(words)}"


def _contents(files: Sequence[RoomFile]) -> Iterator[tuple[RoomFile, bytes]]:
    """Yields each file with its text, which it fetches a few megabytes at a time."""
    batch: list[RoomFile] = []
    size = 0
    for file in files:
        batch.append(file)
        size += file.size
        if size > 2 * MB or len(batch) == 200 or file is files[-1]:
            texts = dict(RoomFile.objects.filter(pk__in=[each.pk for each in batch]).values_list("pk", "text"))
            yield from ((each, (texts.get(each.pk) or each.text).encode()) for each in batch)
            batch, size = [], 0
