"""Stores and reads back the exact requests that each seat was sent."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import BinaryField, UUIDField

from meetingroom.lib.db.prepared import Argument, Prepared
from meetingroom.lib.db.writes import insert, insert_all
from personas.providers.types import ChatRequest
from rooms.actions.leases import Lease
from rooms.actions.pieces import Part, Tree, cut, join, pack
from rooms.models import Attempt, Message, Piece, Sent

_DIGESTS = [Argument(f"digest{at}", BinaryField) for at in range(24)]  # a turn seldom adds more pieces
_WANTED = Piece.objects.filter(room=Argument("room", UUIDField), digest__in=_DIGESTS)
_STORED, _CONTENTS = Prepared(_WANTED.values_list("digest")), Prepared(_WANTED.values_list("digest", "packed"))


@dataclass(frozen=True)
class SentRequest:
    window: int
    output_limit: int
    parts: list[Part]


def store_request(lease: Lease, attempt: Attempt, request: ChatRequest) -> None:
    room = (lease.snapshot.session if lease.snapshot else attempt.session).room_id
    tree, new = cut(request.parts(), lease.last_sent.get(attempt.seat_id) or Tree())
    for (digest,) in _look_up(_STORED, room, list(new)):
        new.pop(bytes(digest), None)
    insert_all([Piece(room_id=room, digest=digest, packed=pack(piece)) for digest, piece in new.items()])
    insert(Sent(attempt_id=attempt.pk, window=request.window, output_limit=request.max_tokens, top=tree.top))
    # Only then are its pieces sure to be there. They stay for as long as the room does.
    transaction.on_commit(partial(lease.last_sent.__setitem__, attempt.seat_id, tree))


def requests_for(message: Message) -> list[SentRequest]:
    """Returns the requests behind a message, including those after tool calls and the second call for its form.

    The list is empty for a person, or for a fork's copy whose original is gone.
    """
    session = message.session
    while session.forked_from and message.number and message.number <= (session.forked_after or 0):
        session = session.forked_from
        message = session.messages.get(number=message.number)
    turn = Attempt.objects.filter(seat=message.seat_id, phase=message.phase, round=message.round, take=message.take)
    attempts = [message.attempt_id, *turn.filter(reask=True).values_list("pk", flat=True)]
    fetched: dict[bytes, bytes] = {}  # a turn's requests are mostly the same

    def fetch(digests: list[bytes]) -> dict[bytes, bytes]:
        rows = _look_up(_CONTENTS, session.room_id, [each for each in digests if each not in fetched])
        fetched.update((bytes(digest), bytes(packed)) for digest, packed in rows)
        return fetched

    sent = Sent.objects.filter(attempt__in=attempts).order_by("pk")
    return [SentRequest(row.window, row.output_limit, join(bytes(row.top), fetch)) for row in sent]


def _look_up(query: Prepared[Piece], room: UUID, digests: list[bytes]) -> Iterator[tuple[Any, ...]]:
    names = [each.name for each in _DIGESTS]
    for at in range(0, len(digests), len(names)):
        yield from query.rows(room=room, **dict(zip_longest(names, digests[at : at + len(names)])))
