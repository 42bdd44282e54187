"""Renders references to evidence, such as [E1], as chips."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from uuid import UUID

from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from rooms.protocol.references import Reference, find_mentions

Link = Callable[[int], SafeString]  # renders the chip of the evidence that has this number
Placed = tuple[int, int, SafeString]  # a chip, after the offsets of the text that it replaces


def unlinked(number: int) -> SafeString:
    return format_html('<span class="chip">E{}</span>', number)


def linked_to(route: str, session: UUID) -> Link:
    """Returns a renderer of links to a session's evidence, each piece of which has a page at `route`."""

    def link(number: int) -> SafeString:
        address = reverse(route, args=[session, number])
        return format_html('<a class="chip cite" href="{}" data-evidence>E{}</a>', address, number)

    return link


def reference_chips(references: Iterable[Reference], link: Link) -> SafeString:
    return format_html_join(" ", "{}", ([link(each.number) if each.found else _missing(each)] for each in references))


def placed_references(text: str, references: Sequence[Reference], link: Link) -> Iterator[Placed]:
    """Yields chips for the references that code checked. Any other, as in a session of an old release, stays text."""
    checked = {each.number: each for each in references}
    for mention in find_mentions(text) if checked else ():
        if checked.keys() >= set(mention.numbers):
            yield mention.start, mention.end, reference_chips((checked[each] for each in mention.numbers), link)


def _missing(reference: Reference) -> SafeString:
    title = "Its writer could have seen no tool call with this number."
    return format_html('<span class="chip bad" title="{}">✗ {} · no such evidence</span>', title, reference.id)
