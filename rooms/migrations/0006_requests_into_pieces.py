"""Before, a request was the first `keeps` parts of its seat's last one, and then `adds`."""

from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import Any

from django.db import migrations

from rooms.actions.pieces import Part, Tree, cut, join, pack


def forwards(apps: Any, _editor: Any) -> None:
    sent, piece = apps.get_model("rooms", "Sent"), apps.get_model("rooms", "Piece")
    for room, seats in _rooms(sent):
        stored: set[bytes] = set()
        for _, requests in seats:
            tree, parts = Tree(), list[Part]()
            for pk in requests:
                row = sent.objects.filter(pk=pk)
                keeps, adds = row.values_list("keeps", "adds").get()
                parts = [*parts[:keeps], *map(tuple, adds)]
                tree, new = cut(parts, tree)
                piece.objects.bulk_create(
                    piece(room_id=room, digest=each, packed=pack(new[each])) for each in new if each not in stored
                )
                stored.update(new)
                # PostgreSQL would keep the values of a dropped column.
                row.update(top=tree.top, adds=None)


def backwards(apps: Any, _editor: Any) -> None:
    sent, piece = apps.get_model("rooms", "Sent"), apps.get_model("rooms", "Piece")
    for room, seats in _rooms(sent):
        packed = {
            bytes(digest): bytes(data)
            for digest, data in piece.objects.filter(room=room).values_list("digest", "packed")
        }
        for seat, requests in seats:
            last: list[Part] = []
            for pk in requests:
                row = sent.objects.filter(pk=pk)
                parts = join(bytes(row.values_list("top", flat=True).get()), partial(_among, packed))
                keeps = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(last, parts, strict=False))))
                row.update(seat=seat, keeps=keeps, adds=parts[keeps:])
                last = parts
    piece.objects.all().delete()


def _among(packed: dict[bytes, bytes], digests: list[bytes]) -> dict[bytes, bytes]:
    return {each: packed[each] for each in digests}


def _rooms(sent: Any) -> Iterator[tuple[Any, Any]]:
    """Each room, with its seats and their requests in order."""
    rooms: dict[Any, dict[int, list[int]]] = {}
    for room, seat, pk in sent.objects.order_by("pk").values_list("attempt__session__room", "attempt__seat", "pk"):
        rooms.setdefault(room, {}).setdefault(seat, []).append(pk)
    return ((room, seats.items()) for room, seats in rooms.items())


class Migration(migrations.Migration):
    dependencies = [("rooms", "0005_pieces")]
    operations = [migrations.RunPython(forwards, backwards)]
