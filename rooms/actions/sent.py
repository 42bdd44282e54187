"""Stores and reads back the exact requests that each seat was sent."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from meetingroom.lib.db.writes import insert
from personas.providers.types import ChatRequest
from rooms.actions.leases import Lease
from rooms.actions.pieces import Part, Tree, cut, join, pack
from rooms.models import Attempt, Message, Piece, Sent

AT_ONCE = 900  # digests in one query; SQLite may take no more than 999 values


@dataclass(frozen=True)
class SentRequest:
    window: int
    output_limit: int
    parts: list[Part]


def store_request(lease: Lease, attempt: Attempt, request: ChatRequest) -> None:
    room = (lease.snapshot.session if lease.snapshot else attempt.session).room_id
    tree, new = cut(request.parts(), lease.last_sent.get(attempt.seat_id) or Tree())
    for rows in _pieces(room, list(new)):
        for digest in rows.values_list("digest", flat=True):
            new.pop(bytes(digest), None)
    Piece.objects.bulk_create(Piece(room_id=room, digest=digest, packed=pack(piece)) for digest, piece in new.items())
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
        for rows in _pieces(session.room_id, [each for each in digests if each not in fetched]):
            fetched.update((bytes(digest), bytes(packed)) for digest, packed in rows.values_list("digest", "packed"))
        return fetched

    sent = Sent.objects.filter(attempt__in=attempts).order_by("pk")
    return [SentRequest(row.window, row.output_limit, join(bytes(row.top), fetch)) for row in sent]


def _pieces(room: UUID, digests: list[bytes]) -> Iterator[QuerySet[Piece]]:
    for at in range(0, len(digests), AT_ONCE):
        yield Piece.objects.filter(room=room, digest__in=digests[at : at + AT_ONCE])
