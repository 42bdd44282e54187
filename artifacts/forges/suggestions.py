"""Tells whether a fix is the exact new text of a finding's line. A person can apply that with one click."""

import re
from textwrap import dedent, indent

from rapidfuzz.fuzz import ratio

from rooms.documents.change import Spot
from rooms.types.reviews import Finding

LEAST_LIKENESS = 50  # in hundredths. Code that is less like the line is more likely to go beside it
_BLOCK = re.compile(r"[ \t]*```(?P<language>[\w+:-]*)[ \t]*\n(?P<code>(?:(?!```).)*?)\n?[ \t]*```\.?", re.DOTALL)
_SPAN = re.compile(r"`(?P<code>[^`\n]+)`\.?")
_REPLACE = re.compile(r"(?:Replace|Change) `([^`\n]+)` (?:with|by|to) `([^`\n]+)`\.?", re.IGNORECASE)


def replacement(finding: Finding, spot: Spot) -> str | None:
    new = _new_text(finding.fix.strip(), spot.code, finding.quote) if spot.row.new and finding.quote else None
    # GitLab would run a line that begins with a slash, and a mask is not what the file has.
    is_unfit = new is None or new == spot.code or re.search(r"(?m)^/\w|<!--|\[masked: |\.\.\.|…", f"{new}\n{spot.code}")
    return None if is_unfit else new


def _new_text(fix: str, line: str, quote: str) -> str | None:
    if swap := _REPLACE.fullmatch(fix):
        return line.replace(swap[1], swap[2]) if line.count(swap[1]) == 1 else None
    if not (found := _BLOCK.fullmatch(fix) or _SPAN.fullmatch(fix)):
        return None
    code, language = found["code"], found.groupdict().get("language", "")
    if language == "diff":
        rows = [each for each in dedent(code).split("\n") if not each.startswith(("@@", "--- ", "+++ "))]
        if [each[1:].strip() for each in rows if each.startswith("-")] != [line.strip()]:
            return None
        changed = [at for at, each in enumerate(rows) if each.startswith(("+", "-"))]
        code = "\n".join(each[1:] for each in rows if each.startswith("+"))
        return _indented(code, line) if changed[-1] - changed[0] + 1 == len(changed) else None
    is_like = language.startswith("suggestion") or ratio(code.strip(), line.strip()) >= LEAST_LIKENESS
    return _indented(code, line) if is_like and quote.split() == line.split() else None


def _indented(code: str, line: str) -> str:
    return indent(dedent(code), line[: len(line) - len(line.lstrip())])
