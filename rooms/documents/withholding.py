"""Blanks the changes to secret files in any text: a diff may be torn, quoted in a mail, or part of a log."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rooms.documents.diffs import COLOUR
from rooms.documents.document import LONGEST_PATH, tidy_path
from rooms.documents.ignoring import is_named_as_a_secret
from rooms.documents.work_limit import WorkLimit

LEFT_OUT = "(left out: likely a secret)"
_OPENING = re.compile(r"(?:diff -|--- |\*\*\* ).*")
_HEADER = re.compile(
    r"(?:---|\+\+\+|\*\*\*|(?:rename|copy) (?:from|to)) (?!\d+(?:,\d+)? [*-]{4})(?P<path>[^\t]*)"
    r"|(?:old|new|deleted|(?:dis)?similarity|index|mode) "
)
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_FIRST = re.compile(r"@@|[-+]|\*{15}|\d[\d,]*[acd]\d|GIT binary patch")
_CHANGE = re.compile(r"@@|[-+ \\<>!*]|\d[\d,]*[acd]\d")
_AFTER = re.compile(r"diff -|commit [0-9a-f]{7}|From [0-9a-f]{40} |Index: |```")
_WIDEST_MARGIN = 100


@dataclass(frozen=True)
class Withheld:
    path: str
    first: int
    last: int


def withhold(text: str, limit: WorkLimit | None = None) -> tuple[str, list[Withheld]]:
    """Blanks the changes to secret files, and lists them. Every line keeps its number."""
    original, text, allowance = text, COLOUR.sub("", text), limit or WorkLimit()
    pieces, found, kept, read, line = [], [], 0, 0, 1
    for opening in _OPENING.finditer(text) if any(each in text for each in ("diff -", "+++ ", "*" * 15)) else ():
        allowance.check(opening.start())
        margin = opening.start() - (start := text.rfind("\n", 0, opening.start()) + 1)
        if start < read or margin > _WIDEST_MARGIN:
            continue
        paths, read = _header(text, start, margin)
        if not (paths and _FIRST.match(text, read + margin)):
            continue
        if (secret := next(filter(is_named_as_a_secret, paths), None)) and (end := _end(text, read, margin)) > read:
            line += text.count("\n", kept, read)
            first, *others = text[read:end].split("\n")
            pieces += [text[kept:read], "\n".join([first[:margin] + LEFT_OUT, *(each[:margin] for each in others)])]
            found.append(Withheld(re.sub("^[abciow12]/", "", tidy_path(secret)), line, line + len(others)))
            kept, read, line = end, end, line + len(others)
    return "".join([*pieces, text[kept:]]) if found else original, found


def _lines(text: str, start: int, margin: int) -> Iterator[tuple[str, int]]:
    """Yields each line without what quotes or indents it, and where it ends."""
    while start < len(text):
        end = len(text) if (end := text.find("\n", start)) < 0 else end
        yield text[start + margin : end].removesuffix("\r"), end
        start = end + 1


def _header(text: str, start: int, margin: int) -> tuple[list[str], int]:
    """Parses a file's header into the names on both sides, and where the changes begin."""
    lines = _lines(text, start, margin)
    opening, end = next(lines)
    is_command = opening.startswith("diff ")
    names, start = (opening.rsplit(" ", 2)[1:], end + 1) if is_command else ([], start)
    count = 0
    for line, end in lines if is_command else _lines(text, start, margin):
        if not (header := _HEADER.match(line)):
            break
        if path := header["path"]:
            names += [path, path.partition("  ")[0], re.split(r" \d{4}-", path)[0]]  # a date's tab may have been lost
        start, count = end + 1, count + 1
        if line.startswith("+++ ") or count == 12:
            break
    paths = dict.fromkeys(name.strip('" ')[-LONGEST_PATH:].replace("\\\\", "/").replace("\\", "/") for name in names)
    return list(paths) if is_command or count > 1 else [], start


def _end(text: str, start: int, margin: int) -> int:
    """Finds where a file's changes end. The hunks' counts may be wrong, so lines that look like changes count too."""
    last, owed = start, 0
    for line, end in _lines(text, start, margin):
        if _AFTER.match(line) or (owed <= 0 and line == "-- "):
            break
        if line.startswith("--- ") and text.startswith("+++ ", end + 1 + margin) and owed <= 0:
            break
        if hunk := _HUNK.match(line):
            owed = int(hunk[1] or 1) + int(hunk[2] or 1)
        elif line == "GIT binary patch":
            owed = len(text)
        elif owed > 0:
            owed -= 0 if line.startswith("\\") else 2 if line[:1] in ("", " ") else 1
        elif not _CHANGE.match(line):
            break
        last = end
    return last
