"""Chooses the pictures that go with a seat's prompt, and tells the seat of those that do not."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from meetingroom.lib.sizes import MB, MOST_PICTURES
from rooms.models import Picture
from rooms.protocol.sights import Sight, Unseen, in_a_list
from rooms.protocol.transcript import Span

MOST_BYTES_SENT = 12 * MB  # in base64 they stay below the 20 MB that Gemini takes in one request
MOST_NAMED = 20
_CANNOT_SEE = "You cannot see the pictures of {}. Do not guess what they show, and say so if it matters."
_TO_OPEN = "To see the pictures of {}, open each file with read_file."


@dataclass(frozen=True)
class Pictures:
    shown: tuple[Picture, ...] = ()
    sights: tuple[Sight, ...] = ()
    text: str = ""  # for the prompt

    @property
    def tokens(self) -> int:
        return sum(each.tokens for each in self.shown)


def choose_pictures(pictures: Sequence[Picture], unseen: Unseen | None, *, room: int) -> Pictures:
    """Takes as many as fit in `room` tokens, from the newest file on. With a reason for `unseen`, it takes none."""
    shown, size = list[Picture](), 0
    for each in () if unseen else sorted(pictures, key=lambda each: (each.file.in_folder, -each.file_id, each.line)):
        if len(shown) < MOST_PICTURES and each.tokens <= room and size + each.size <= MOST_BYTES_SENT:
            shown, room, size = [*shown, each], room - each.tokens, size + each.size
    shown.sort(key=lambda each: each.pk)  # so that a new one leaves the prompt's cached beginning as it was
    lines = [f"These pictures come with this message, in this order: {', '.join(map(str, shown))}."] * bool(shown)
    lacking = [each for each in pictures if each not in shown]
    if names := list(dict.fromkeys(str(each) if shown else each.file.path for each in lacking)):
        lines.append((_TO_OPEN if unseen is Unseen.NOT_OPENED else _CANNOT_SEE).format(in_a_list(names, MOST_NAMED)))
    return Pictures(tuple(shown), sights_of(pictures, shown, unseen or Unseen.NO_ROOM), "\n".join(lines))


def sights_of(pictures: Sequence[Picture], shown: Collection[Picture], unseen: Unseen) -> tuple[Sight, ...]:
    lacking = {each.file for each in pictures if each not in shown}
    files = dict.fromkeys(each.file for each in pictures)
    return tuple(Sight(file.path, unseen if file in lacking else None) for file in files)


def pictures_within(pictures: Sequence[Picture], spans: Iterable[Span]) -> list[Picture]:
    spans = list(spans)
    return [
        each for each in pictures if any(it.file == each.file_id and it.first <= each.line <= it.last for it in spans)
    ]


def contents_of(pictures: Sequence[Picture]) -> dict[Picture, bytes]:
    """Fetches the pictures' bytes. One that has been removed meanwhile is left out."""
    stored = dict(Picture.objects.filter(pk__in=[each.pk for each in pictures]).values_list("pk", "data"))
    return {each: bytes(stored[each.pk]) for each in pictures if each.pk in stored}
