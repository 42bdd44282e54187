"""Exactly what each seat was sent."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from django.db import transaction
from django.db.models import IntegerField

from meetingroom.lib.prepared import Argument, Prepared
from meetingroom.lib.writes import insert
from personas.providers.types import ChatRequest
from rooms.actions.leases import Lease
from rooms.models import Attempt, Message, Sent

Parts = list[tuple[str, str]]

_TO_A_SEAT = Prepared(Sent.objects.filter(seat=Argument("seat", IntegerField)).order_by("pk"))


@dataclass(frozen=True)
class Request:
    window: int
    output_limit: int
    parts: Parts


def keep_request(lease: Lease, attempt: Attempt, request: ChatRequest) -> None:
    # Taken out, so that it is read afresh if this commit's fate stays unknown.
    last = lease.last_sent.pop(attempt.seat_id, None)
    if last is None:
        last = next((parts for _, parts in deque(_replay(attempt.seat_id), maxlen=1)), [])
    parts = request.parts()
    keeps = next((index for index, pair in enumerate(zip(last, parts, strict=False)) if pair[0] != pair[1]), None)
    keeps = min(len(last), len(parts)) if keeps is None else keeps
    sent = Sent(
        seat_id=attempt.seat_id,
        attempt_id=attempt.pk,
        window=request.window,
        output_limit=request.max_tokens,
        keeps=keeps,
        adds=parts[keeps:],
    )
    insert(sent)
    transaction.on_commit(partial(lease.last_sent.__setitem__, attempt.seat_id, parts))


def requests_for(message: Message) -> list[Request]:
    """Also those after its tools, and for its form. None for a person, or for a fork's copy whose original is gone."""
    session = message.session
    while session.forked_from and message.number and message.number <= (session.forked_after or 0):
        session = session.forked_from
        message = session.messages.get(number=message.number)
    rows = _replay(message.seat_id) if message.seat_id else ()
    turn = Attempt.objects.filter(seat=message.seat_id, phase=message.phase, round=message.round, take=message.take)
    attempts = {message.attempt_id, *turn.filter(reask=True).values_list("pk", flat=True)}
    return [Request(row.window, row.output_limit, parts) for row, parts in rows if row.attempt_id in attempts]


def _replay(seat_id: int) -> Iterator[tuple[Sent, Parts]]:
    parts: Parts = []
    for row in _TO_A_SEAT.instances(seat=seat_id):
        parts = [*parts[: row.keeps], *map(tuple, row.adds)]
        yield row, parts
