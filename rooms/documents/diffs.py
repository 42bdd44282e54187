"""Indexes a unified diff: which line of which file each of its lines is. The diff is kept as its text."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import Literal, NamedTuple

from unidiff.constants import DEV_NULL
from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from rooms.documents.work_limit import WorkLimit

# As `git diff --submodule` sums one up.
_SUBMODULE_LINE = (
    r"Submodule (.{1,500}) (?:[0-9a-f]{7,64}\.\.\.?[0-9a-f]{7,64}(?: \([a-z ]+\))?:?|contains \w+ content)$"
)
_SUBMODULE = re.compile(f"^{_SUBMODULE_LINE}", re.MULTILINE)
_START = re.compile(rf"^(?:diff --git |--- .*\n\+\+\+ .*\n@@+ -|{_SUBMODULE_LINE})", re.MULTILINE)
_OPENING = re.compile(
    r"\s*+(?:diff |--- |Submodule |From [0-9a-f]{40} |commit [0-9a-f]{7}|Index: |tag \S+\nTagger: |[0-9a-f]{7,64} "
    r"|:[0-7]{6} |[\d-]+\t[\d-]+\t|[^|\n]+\| +(?:\d+(?: [-+]*)?\n|Bin))"  # --raw, --numstat and --stat
)
_HEADINGS = re.compile(r"^(?:diff --git |Binary file|@@ -).*", re.MULTILINE)
_GIT_HEADER = re.compile(
    r"^diff --git (?P<paths>.+)\n(?P<facts>(?:(?:old|new|deleted|copy|rename|(?:dis)?similarity|index|---) .*\n)*+)"
    r"(?:\+\+\+ (?P<target>[^\t\n]+))?",
    re.MULTILINE,
)
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
MOST_LINES = 500_000

Change = Literal["modified", "added", "removed", "renamed", "binary", "withheld"]


@dataclass(frozen=True)
class Hunk:
    first: int  # lines of the diff itself
    last: int
    old: int  # where it begins in the file, before and after
    new: int


@dataclass(frozen=True)
class Part:
    """The changes to one file."""

    path: str
    change: Change
    first: int
    last: int
    hunks: tuple[Hunk, ...] = ()
    old_path: str = ""  # if it was renamed


class Row(NamedTuple):
    number: int  # in the diff itself
    text: str
    old: int | None = None
    new: int | None = None


def looks_like_a_diff(text: str) -> bool:
    """Checks whether a text is a diff, and not a document that merely has one in it."""
    return bool(_OPENING.match(text) and _START.search(text))


def holds_a_diff(text: str) -> bool:
    return bool(_START.search(text))


def index_diff(text: str) -> list[Part]:
    """Parses a diff into a part for each file. Raises `UnidiffParseError`, or `Unreadable` if it costs too much."""
    if re.search(r"^@@@+ -", text, re.MULTILINE):  # the library would pass over its hunks
        raise UnidiffParseError("It is the combined diff of a merge")
    if text.count("\n") >= MOST_LINES:
        raise UnidiffParseError(f"It has more than {MOST_LINES:,} lines")
    if any(_is_outlandish(heading[0]) for heading in _HEADINGS.finditer(text)):
        raise UnidiffParseError("One of its headings cannot be read")
    # unidiff would pass over a submodule's summary, so it is given the header of a file with no hunks.
    headed = _SUBMODULE.sub(lambda found: "diff --git a/{0} b/{0}".format(found[1].replace(" ", "\0")), text)
    if not (files := PatchSet(_within_allowance(_GIT_HEADER.sub(_without_spaces, f"{headed}\n")))):
        raise UnidiffParseError("No change was found in it")
    starts = [1, *(_first_line(file) for file in files[1:]), text.count("\n") + 2]
    return [_part(file, first, end - 1) for file, first, end in zip(files, starts, starts[1:], strict=False)]


def rows_of(part: Part, lines: Sequence[str]) -> Iterator[Row]:
    hunks, last, old, new = {hunk.first: hunk for hunk in part.hunks}, 0, 0, 0
    for number in range(part.first, part.last + 1):
        text = lines[number - 1]
        if hunk := hunks.get(number):
            last, old, new = hunk.last, hunk.old, hunk.new
        is_code = number <= last and not text.startswith("\\")
        in_old, in_new = is_code and not text.startswith("+"), is_code and not text.startswith("-")
        yield Row(number, text, old if in_old else None, new if in_new else None)
        old, new = old + in_old, new + in_new


def _within_allowance(text: str) -> Iterator[str]:
    allowance, done = WorkLimit(), 0
    for number, line in enumerate(StringIO(text)):
        done += len(line)
        if number % 1000 == 0:
            allowance.check(done)
        yield line


def _is_outlandish(heading: str) -> bool:
    """Detects a heading on which unidiff takes quadratic or cubic time, or whose numbers overflow."""
    if heading.startswith("@@"):
        return bool(re.search(r"\d{10}", heading.partition(" @@")[0]))
    if heading.startswith("Binary"):
        return heading.count(" and ") > 9 or heading.count("\t") > 2
    return "://" in heading and (heading.count("://") > 2 or heading.count(" ") > 20)


def _without_spaces(header: re.Match[str]) -> str:
    """Replaces the spaces in a header's paths by NUL, since unidiff splits the two paths at their last space."""
    paths, moved = header["paths"], re.search(r"^(?:rename|copy) to (.+)", header["facts"], re.MULTILINE)
    middles = [len(paths) - len(moved[1]) - len(prefix) - 1 for prefix in ("", "b/")] if moved else [len(paths) // 2]
    middle = next((each for each in middles if paths[each : each + 1] == " "), None)
    if middle is None:
        return header[0]
    old, new, target = (
        each.replace(" ", "\0") for each in (paths[:middle], paths[middle + 1 :], header["target"] or "")
    )
    return f"diff --git {old} {new}\n{header['facts']}" + f"+++ {target}" * bool(target)


def _first_line(file: PatchedFile) -> int:
    """Returns the line where a file's changes begin. Without git's header, unidiff counts from one line later."""
    is_gits = file.is_binary_file or any(line.startswith("diff --git ") for line in file.patch_info or ())
    return (file.diff_line_no or 1) - (not is_gits)


def _part(file: PatchedFile, first: int, last: int) -> Part:
    old, new = _unquoted(file.source_file), _unquoted(file.target_file)
    if _has_prefixes(file, old, new):
        old, new = (path if path == DEV_NULL else path[2:] for path in (old, new))
    renamed = any(line.startswith("rename from ") for line in file.patch_info or ())
    changes: dict[Change, bool] = {
        "binary": file.is_binary_file,
        "added": old == DEV_NULL,
        "removed": new == DEV_NULL,
        "renamed": renamed,
    }
    hunks = tuple(
        Hunk(numbers[0], numbers[-1], hunk.source_start, hunk.target_start)
        for hunk in file
        if (numbers := [line.diff_line_no for line in hunk if line.diff_line_no])
    )
    change: Change = next((name for name, applies in changes.items() if applies), "modified")
    return Part(old if new == DEV_NULL else new, change, first, last, hunks, old if renamed else "")


def _has_prefixes(file: PatchedFile, old: str, new: str) -> bool:
    """Tells git's a/ and b/ from real folders of those names, as --no-prefix shows them. Its own two always differ."""
    if not all(re.match(r"[abciow12]/", path) or path == DEV_NULL for path in (old, new)):
        return False
    for line in (each.rstrip("\n") for each in reversed(file.patch_info or ())):
        if line.startswith(("rename to ", "copy to ")):
            return _unquoted(line.split(" ", 2)[2]) != new
        if line.startswith("diff --git "):
            old, _, new = line.removeprefix("diff --git ").replace('"', "").partition(" ")
            break
    return old[:2] != new[:2]


def _unquoted(path: str) -> str:
    """Decodes a path, which git writes as a C string of its UTF-8 bytes if it is unusual."""
    path = path.replace("\0", " ").rstrip(" ")
    if len(path) > 1 and path[0] == path[-1] == '"':
        path = (
            codecs.decode(path[1:-1].encode(), "unicode_escape", "replace")
            .encode("latin-1", "replace")
            .decode(errors="replace")
        )
    return path if path.isprintable() else "".join(character if character.isprintable() else "_" for character in path)
