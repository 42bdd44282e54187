"""Makes a model's text harmless on a forge: it can mention nobody, run no command, load nothing and hide nothing."""

import re

from meetingroom.lib.commonmark import code_blocks

_GAP = "\u200b"
# Bots read these in the raw text, so they are broken in code too.
_ANYWHERE = re.compile(r"(?<![^\W_])@(?=[\w\"/-])|^[ \t]*+(?=/\w)|<(?=!--)", re.MULTILINE)
_IN_PROSE = re.compile(r"(?P<code>(?<![\\`])`[^`\n|]++`(?!`))|<(?=[A-Za-z/!?])|!(?=\[)|&(?=#|\w+;)|(?<!\w)[#!](?=\d)")
_SUGGESTION = re.compile(r"(?<=[`~]{3})[ \t]*suggestion\b.*", re.IGNORECASE)


def defused(text: str) -> str:
    text = _SUGGESTION.sub("", "\n".join(text.replace("\0", "").splitlines()))
    lines, blocks = text.split("\n"), list(code_blocks(text))
    in_code = {number for block in blocks for number in block.lines}
    lines = [line if at in in_code else _IN_PROSE.sub(_in_prose, line) for at, line in enumerate(lines)]
    for block in blocks[-1:]:  # one that is left open would swallow what follows
        if not block.is_closed and (fence := re.match(r" {0,3}(`{3,}|~{3,})", lines[block.lines[0]])):
            lines.append(fence[1])
    return _ANYWHERE.sub(rf"\g<0>{_GAP}", "\n".join(lines))


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def _in_prose(found: re.Match[str]) -> str:
    return found[0] if found["code"] else found[0] + _GAP
