"""Words evidence, and the references to it, for Markdown documents."""

import re
from collections.abc import Iterable, Iterator

from rooms.protocol.references import Reference
from rooms.types.replies import ReferenceOut

References = Iterable[Reference | ReferenceOut]


def call_and_result(call: str, result: str) -> str:
    return f"The call:\n\n{_fenced(call)}\n\nIts result:\n\n{_fenced(result)}"


def backing(references: References) -> Iterator[str]:
    """Yields what an objection's references come to, as short facts."""
    references = list(references)
    if found := [each.id for each in references if each.found]:
        yield f"backed by {' and '.join(found)}"
    yield from (f"cites {each.id}, which is no evidence" for each in references if not each.found)


def _fenced(text: str) -> str:
    """Puts text in a fence that nothing in it can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall(r"`+", text)), default=0))
    return f"{fence}\n{text.rstrip()}\n{fence}"
