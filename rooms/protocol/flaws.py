"""What code found wrong with a message. It goes wherever the message's words go, since a plain text has no chips."""

from collections.abc import Iterator

from rooms.protocol.citations import Citation
from rooms.protocol.references import cited_numbers
from rooms.protocol.sights import MOST_NAMED, in_a_list
from rooms.protocol.transcript import Marks

CUT_OFF = "was cut off before its end"


def flaws_of(content: str, marks: Marks) -> Iterator[str]:
    """Yields the rest of each sentence, after its subject."""
    if marks.truncated:
        yield CUT_OFF
    cited = cited_numbers(content)
    if missing := [each.id for each in marks.evidence if not each.found and each.number in cited]:
        yield f"cites [{', '.join(missing[:MOST_NAMED])}], but there was no such evidence"
    if places := list(dict.fromkeys(public_label(each) for each in marks.citations if each.found is False)):
        yield f"has a quote that was not found at {in_a_list(places, MOST_NAMED)}"


def public_label(citation: Citation) -> str:
    """A page's address may stand only in the call that fetched it, which can be private."""
    return "a web page" if citation.is_of_a_web_page else citation.label
