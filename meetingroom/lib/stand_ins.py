"""Hides signs from a Markdown parser, which takes their stand-ins for letters, and brings them back afterwards.

The stand-ins are Unicode's noncharacters, which it sets aside for such use. There is one for each ASCII sign.
"""

import re
from string import punctuation

FORMULA, FORMULA_END, NEW_LINE, BREAK, JOINER = "\U0001fffe", "\U0001ffff", "\U0002fffe", "\U0002ffff", "\U0003fffe"
_HIDING = {ord(sign): chr(code) for code, sign in enumerate(punctuation, 0xFDD0)} | {ord("\n"): NEW_LINE}
SHOWN = {hidden: chr(code) for code, hidden in _HIDING.items()} | {BREAK: "<br>", JOINER: ""}
_SHOWING = str.maketrans(SHOWN | {FORMULA: "", FORMULA_END: ""})
_ANY = re.compile(f"[{''.join(SHOWN)}{FORMULA}{FORMULA_END}]")


def hidden(text: str) -> str:
    return text.translate(_HIDING)


def shown(text: str) -> str:
    return text.translate(_SHOWING)


def without_stand_ins(text: str) -> str:
    """Replaces any that came with the text, and ends its lines as the parsers do."""
    return _ANY.sub("\ufffd", re.sub(r"\r\n?", "\n", text))
