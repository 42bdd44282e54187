"""One attempt at one turn: wait for a slot, call the model, and record what came of it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from meetingroom.lib.database import patiently
from meetingroom.lib.errors import Invalid
from personas.directory import Model, find_model
from personas.providers.client import Client
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import Completion, Delta, Reasoning, Text
from rooms.actions.failures import record_failure
from rooms.actions.leases import Lease
from rooms.actions.turns import Answer, NotDue, post_answer
from rooms.engine.fitting import Fitted, fit
from rooms.engine.slots import attempt_in_a_slot
from rooms.live.channel import Channel
from rooms.live.drafts import Draft
from rooms.models import Attempt
from rooms.protocol.replies import read_reply
from rooms.protocol.steps import Turn
from rooms.record import Record


@dataclass(frozen=True)
class TurnRunner:
    lease: Lease
    channel: Channel
    client: Client

    async def take(self, turn: Turn, record: Record) -> bool:
        """True if a reply was posted."""
        ref = record.seats[turn.seat.id].model
        model: Model | Invalid
        try:
            model = await patiently(find_model, ref)
        except Invalid as error:
            model = error  # the provider or its key has gone since the start, which fails the attempt like any fault

        def show_wait() -> None:
            self._draft(turn, self.channel.seq).show_activity("waiting for its provider to have a free slot")

        concurrency = model.concurrency if isinstance(model, Model) else 1
        with suppress(NotDue):
            async with attempt_in_a_slot(
                self.lease, turn, model=ref, concurrency=concurrency, on_wait=show_wait
            ) as opened:
                return await self._attempt(opened.attempt, turn, record, model, self._draft(turn, opened.seq))
        return False

    async def _attempt(
        self, attempt: Attempt, turn: Turn, record: Record, model: Model | Invalid, draft: Draft
    ) -> bool:
        size, usage = 0, None
        try:
            if isinstance(model, Invalid):
                raise ProviderError(Fault.LASTING, str(model))
            endpoint, info = await model.reach(draft.show_activity)
            draft.show_activity("")
            fitted = fit(record, turn, info)
            size = fitted.prompt.tokens + fitted.request.max_tokens
            completion = await self.client.complete(endpoint, info, fitted.request, partial(_show, draft))
            usage = completion.usage
            answer = _read(completion, fitted, turn, record)
        except ProviderError as error:
            await patiently(record_failure, self.lease, attempt, error, size=size, usage=usage or error.usage)
            return False
        await patiently(post_answer, self.lease, attempt, turn, answer)
        return True

    def _draft(self, turn: Turn, since: int) -> Draft:
        if turn.reask:  # its reply is no message, and the review's own draft must stay
            return Draft(turn.seat.id, since, on_change=lambda: None)
        return self.channel.new_draft(turn.seat.id, since)


def _show(draft: Draft, delta: Delta) -> None:
    if isinstance(delta, Text):
        draft.write(delta.text)
    elif isinstance(delta, Reasoning):
        draft.show_activity("thinking")
    else:
        draft.retract()


def _read(completion: Completion, fitted: Fitted, turn: Turn, record: Record) -> Answer:
    reply = read_reply(completion.text, turn.seat, record.setup, record.transcript, truncated=completion.truncated)
    if not reply.content and not turn.reask:
        raise ProviderError(Fault.PASSING, "The model wrote nothing in its own name.")
    notes = fitted.notes
    if reply.cut:
        notes.append("Cut where it began to write as someone else.")
    elif completion.truncated:
        notes.append("Ended by the output limit.")
    return Answer(reply, fitted.prompt, completion.usage, completion.reasoning, notes, fitted.small_model)
