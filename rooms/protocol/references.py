"""Finds the references to evidence in a text, such as [E1] or [E1, E2]."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rooms.protocol.lines import ascii_width, split_lines

MOST_REFERENCES = 200  # in one text

# A code span is matched too, so that brackets inside it are not.
_BRACKETS = re.compile(r"`[^`\n]{1,500}`|\[ ?(?P<ids>E\d{1,6}(?:(?:[,;]|,? and) ?E\d{1,6}){0,20}) ?\]", re.I)
_WITH_ITS_SPACE = re.compile(rf"(?:(?<=\S) (?=\[[^]]{{1,200}}\](?!\w)))?(?:{_BRACKETS.pattern})", re.I)
_BACKING = re.compile(r", backed by E\d{1,6}(?:, E\d{1,6}){0,200}")
_ID = re.compile(r"E(\d+)", re.I)


@dataclass(frozen=True)
class Reference:
    """A piece of evidence that a text cites, and whether its writer could have seen one with that number."""

    number: int
    found: bool

    @property
    def id(self) -> str:
        return f"E{self.number}"


@dataclass(frozen=True)
class Mention:
    """One pair of brackets in a text."""

    start: int
    end: int
    numbers: tuple[int, ...]


def may_have_references(text: str) -> bool:
    """A quick test that never misses one."""
    return bool(re.search(r"[\[【〔［] ?[EeＥ]\d", text))


def find_mentions(text: str) -> Iterator[Mention]:
    """Yields those outside code and quotations. The text must have plain line feeds."""
    offset, left = 0, MOST_REFERENCES
    for line in split_lines(text) if may_have_references(text) else ():
        for match in _BRACKETS.finditer(ascii_width(line.text)) if line.own else ():
            if match["ids"] and (left := left - 1) >= 0:
                numbers = tuple(map(int, _ID.findall(match["ids"])))
                yield Mention(offset + match.start(), offset + match.end(), numbers)
        offset += len(line.text) + 1


def cited_numbers(text: str) -> list[int]:
    """Returns the numbers that a text cites, each once, in the order in which they first stand."""
    return list(dict.fromkeys(number for mention in find_mentions(text) for number in mention.numbers))[
        :MOST_REFERENCES
    ]


def without_references(text: str) -> str:
    """Takes them out of a text from another session, where the same numbers meant other evidence."""
    # Also from quotations, since a result quotes its seats.
    return _WITH_ITS_SPACE.sub(lambda match: "" if match["ids"] else match[0], _BACKING.sub("", text))
