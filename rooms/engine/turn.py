"""One attempt at one turn: plan the call, wait for a slot, make it, and record what came of it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from meetingroom.lib.database import patiently
from meetingroom.lib.errors import Invalid
from personas.directory import Model, find_model
from personas.providers.client import Client
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import Completion, Delta, Reasoning, Text
from rooms.actions.attempts import NotDue
from rooms.actions.budget import Quote
from rooms.actions.failures import record_failure
from rooms.actions.leases import Lease
from rooms.actions.turns import CUT, Answer, Call, post_answer
from rooms.engine.fitting import Fitted, fit
from rooms.engine.slots import attempt_in_a_slot
from rooms.live.channel import Channel
from rooms.live.drafts import Draft
from rooms.models import HUMAN, Attempt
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
        call = Call(turn, record.seats[turn.seat.id].model, 1, len(record.transcript.posted), Quote(0, 0, None))
        ready: tuple[Model, Fitted] | ProviderError  # an error is kept for the attempt, which puts it on the record
        try:
            model = await patiently(find_model, call.model)
            info, price = await model.describe()
            ready = model, (fitted := fit(record, turn, info))
            quote = Quote(fitted.prompt.tokens, fitted.request.max_tokens, price)
            call = replace(call, concurrency=model.concurrency, quote=quote)
        except Invalid as error:  # the provider or its key has gone since the start
            ready = ProviderError(Fault.LASTING, str(error))
        except ProviderError as error:
            ready = error

        def show_wait() -> None:
            self._draft(turn, record, self.channel.seq).show_activity("waiting for other calls to finish")

        with suppress(NotDue):
            async with attempt_in_a_slot(self.lease, call, on_wait=show_wait) as opened:
                return await self._attempt(opened.attempt, turn, record, ready, self._draft(turn, record, opened.seq))
        return False

    async def _attempt(
        self, attempt: Attempt, turn: Turn, record: Record, ready: tuple[Model, Fitted] | ProviderError, draft: Draft
    ) -> bool:
        size, usage = 0, None
        try:
            if isinstance(ready, ProviderError):
                raise ready
            model, fitted = ready
            endpoint, info = await model.reach(draft.show_activity)
            draft.show_activity("")
            if model.endpoint is None:
                fitted = fit(record, turn, info)  # only now is a local model's window known
            request = replace(fitted.request, max_tokens=min(fitted.request.max_tokens, attempt.reserved_output))
            size = fitted.prompt.tokens + request.max_tokens
            completion = await self.client.complete(endpoint, info, request, partial(_show, draft))
            usage = completion.usage
            answer = _read(completion, fitted, turn, record)
        except ProviderError as error:
            await patiently(record_failure, self.lease, attempt, error, size=size, usage=usage or error.usage)
            return False
        await patiently(post_answer, self.lease, attempt, turn, answer)
        return True

    def _draft(self, turn: Turn, record: Record, since: int) -> Draft:
        # A re-ask's reply is no message. And a person who holds a seat must not see into a blind round.
        if turn.reask or (turn.withheld and any(seat.kind == HUMAN for seat in record.setup.seats)):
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
    reply = read_reply(
        completion.text, turn.seat, record.setup, record.transcript, phase=turn.phase, truncated=completion.truncated
    )
    if not reply.content and not turn.reask:
        raise ProviderError(Fault.PASSING, "The model wrote nothing in its own name.")
    notes = fitted.notes
    if reply.cut:
        notes.append(CUT)
    elif completion.truncated:
        notes.append("Ended by the output limit.")
    return Answer(reply, fitted.prompt, completion.usage, completion.reasoning, notes, fitted.small_model)
