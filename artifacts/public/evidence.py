"""A session's evidence for readers outside its room. Only what the owner ticked in the preview has its contents."""

from collections.abc import Collection
from functools import cached_property

from django.utils.html import format_html
from django.utils.safestring import SafeString

from artifacts.public.masking import Mask
from artifacts.public.shapes import Check, Exhibit
from rooms.evidence import steps_for_readers
from rooms.models import Session
from rooms.pages.reference_chips import Link
from rooms.protocol.evidence import readable_arguments
from rooms.protocol.transcript import Phase
from rooms.protocol.ways import FILE_TOOLS
from rooms.record import Record


class PublicEvidence:
    def __init__(self, session: Session, record: Record, mask: Mask, link: Link) -> None:
        self._session, self._record, self._mask, self._link = session, record, mask, link
        # A ballot's text is not public, so neither is what it cites. An answer's own checks count as cited.
        self._shown = {at: each for at, each in record.transcript.posted.items() if each.phase is not Phase.BALLOT}
        self.cited = {number for message in self._shown.values() for number in message.shares}
        self.public = self.cited.intersection(session.published_evidence if session.published else ())

    def chip(self, number: int) -> SafeString:
        if number in self.public:
            return self._link(number)
        title = "A check with this tool was made. Its call and its result are not public."
        return format_html('<span class="chip" title="{}">E{} · {}</span>', title, number, self.tools.get(number, ""))

    @cached_property
    def tools(self) -> dict[int, str]:
        """The name of the tool of each piece that is cited."""
        steps = steps_for_readers(self._session).filter(number__in=self.cited)
        return {number: self._mask(name) for number, name in steps.values_list("number", "name")}

    @property
    def checks(self) -> list[Check]:
        """The pieces that are cited, but for those that only read the room's files."""
        exhibits = {each.number: each for each in self.exhibits}
        return [
            Check(self.chip(number), tool, exhibits.get(number), self._citing(number))
            for number, tool in self.tools.items()
            if tool not in FILE_TOOLS
        ]

    def _citing(self, number: int) -> list[int]:
        return [at for at, message in self._shown.items() if number in message.shares]

    @cached_property
    def exhibits(self) -> list[Exhibit]:
        """The pieces that are public."""
        return self.load(self.public)

    def load(self, numbers: Collection[int]) -> list[Exhibit]:
        """Loads pieces, public or not. It leaves out their `source`, which can be an address inside the team."""
        exhibits = []
        for step in steps_for_readers(self._session).filter(number__in=numbers):
            message = getattr(step.attempt, "message", None)
            author = message.author if message else step.attempt.seat.name
            call = readable_arguments(step.arguments)  # before the mask, which cannot see through JSON's escapes
            exhibits.append(self._mask(Exhibit(step.number, author, step.name, call, step.result, step.failed)))
        return exhibits


def popover_button(number: int) -> SafeString:
    """Renders a chip that opens evidence which the page holds, with no script and no server."""
    return format_html('<button type="button" class="chip cite" popovertarget="E{0}">E{0}</button>', number)
