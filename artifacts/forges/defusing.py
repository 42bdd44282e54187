"""Makes a model's text harmless on a forge: it can mention nobody, run no command, load nothing and hide nothing."""

import re

from meetingroom.lib.commonmark import code_blocks

_GAP = "\u200b"
# Bots read these in the raw text, so they are broken in code too.
_ANYWHERE = re.compile(r"(?<![^\W_])@(?=[\w\"/-])|^[ \t]*+(?=/\w)|<(?=!--)", re.MULTILINE)
_IN_PROSE = re.compile(r"(?P<code>(?<![\\`])`[^`\n|]++`(?!`))|<(?=[A-Za-z/!?])|!(?=\[)|&(?=#|\w+;)|(?<!\w)[#!](?=\d)")
# Code that would break if it were copied with a gap. No forge takes it for a mention, and it is no bot's command.
_DECORATOR_OR_PACKAGE = re.compile(r"[-+]?\s*+@[\w.]++\s*+(?:\([^@<]*+)?$|[^@</]*+(?<=[\"'])@[\w.-]++/[^@<]*+$")
_SUGGESTION = re.compile(r"(?<=[`~]{3})[ \t]*suggestion\b.*", re.IGNORECASE)


def defused(text: str) -> str:
    text = _SUGGESTION.sub("", "\n".join(text.replace("\0", "").splitlines()))
    lines, blocks = text.split("\n"), list(code_blocks(text))
    in_code = {number for block in blocks for number in block.lines}
    lines = [line if at in in_code else _IN_PROSE.sub(_in_prose, line) for at, line in enumerate(lines)]
    for block in blocks[-1:]:  # one that is left open would swallow what follows
        if not block.is_closed and (fence := re.match(r" {0,3}(`{3,}|~{3,})", lines[block.lines[0]])):
            lines.append(fence[1])
    # An indented block can become prose beside other text. One between fences at the margin cannot.
    in_fences = {at for block in blocks if lines[block.lines[0]].startswith(("```", "~~~")) for at in block.lines[1:]}
    kept = {at for at in in_fences if at < len(lines) and _DECORATOR_OR_PACKAGE.match(lines[at])}
    return "\n".join(line if at in kept else _ANYWHERE.sub(rf"\g<0>{_GAP}", line) for at, line in enumerate(lines))


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def _in_prose(found: re.Match[str]) -> str:
    return found[0] if found["code"] else found[0] + _GAP
