"""One attempt at one turn: plan the call, wait for a slot, make it, and record what came of it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from meetingroom.lib.database import aside, patiently
from meetingroom.lib.errors import Invalid
from personas.directory import Model, find_model
from personas.providers.client import Client
from personas.providers.errors import Fault, ProviderError
from personas.providers.reply import LONGEST_MESSAGE
from personas.providers.types import ChatRequest, Completion, Delta, ModelInfo, Price, Reasoning, Text
from rooms.actions.attempts import NotDue
from rooms.actions.budget import Quote
from rooms.actions.failures import record_failure
from rooms.actions.leases import Lease
from rooms.actions.reading import read_turn
from rooms.actions.tool_steps import record_steps, reserve_next_call
from rooms.actions.turns import CUT, Answer, Call, post_answer
from rooms.engine.fitting import Fitted, fit, tokens_in
from rooms.engine.slots import POLL_SECONDS, attempt_in_a_slot
from rooms.engine.tool_use import ToolUse
from rooms.live.channel import Channel
from rooms.live.drafts import Draft
from rooms.models import HUMAN, Attempt
from rooms.protocol.coverage import gaps
from rooms.protocol.lines import split_lines
from rooms.protocol.review_markers import holds_an_objection, says_not_agreed
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Subject
from rooms.record import Record

LOOPED = "It began to repeat itself, so it was stopped, and cut at the first repeat."
LONG_TRANSCRIPT = 500_000  # characters


@dataclass(frozen=True)
class _Ready:
    model: Model
    price: Price | None
    fitted: Fitted


@dataclass(frozen=True)
class TurnRunner:
    lease: Lease
    channel: Channel
    client: Client

    async def take(self, turn: Turn, record: Record) -> bool:
        """True if a reply was posted."""
        call = Call(turn, record.seats[turn.seat.id].model, 1, len(record.transcript.posted), Quote(0, 0, None))
        ready: _Ready | ProviderError  # an error is kept for the attempt, which puts it on the record
        try:
            model = await patiently(find_model, call.model)
            info, price = await model.describe()
            ready = _Ready(model, price, fitted := await _fit(record, turn, info))
            quote = Quote(tokens_in(fitted.request), fitted.request.max_tokens, price)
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
        self, attempt: Attempt, turn: Turn, record: Record, ready: _Ready | ProviderError, draft: Draft
    ) -> bool:
        request, usage = None, None
        try:
            if isinstance(ready, ProviderError):
                raise ready
            endpoint, info = await ready.model.reach(draft.show_activity)
            # Only now is a local model's window known.
            fitted = ready.fitted if ready.model.endpoint else await _fit(record, turn, info)
            use = ToolUse(self.lease.session_id, fitted)
            while True:
                draft.show_activity("")
                request = replace(use.request, max_tokens=min(use.request.max_tokens, attempt.reserved_output))
                try:
                    completion = await self.client.complete(endpoint, info, request, partial(_show, draft))
                except ProviderError as error:
                    # Servers refuse a schema in too many wordings to tell it from another refusal.
                    if not request.schema or error.fault is not Fault.LASTING or error.usage:
                        raise
                    use = ToolUse(self.lease.session_id, fitted := await _fit(record, turn, info, takes_schema=False))
                    continue
                if not completion.calls:
                    break
                draft.retract()
                draft.show_activity("using its tools")
                exchange = await use.answer(completion)
                attempt = await patiently(record_steps, self.lease, attempt, request, completion.usage, exchange)
                attempt = await self._reserve(
                    attempt, Quote(tokens_in(use.request), use.request.max_tokens, ready.price)
                )
            usage = completion.usage
            answer = await _read(completion, request, fitted, use, turn, record)
        except ProviderError as error:
            size = tokens_in(request) + request.max_tokens if request else 0
            await patiently(record_failure, self.lease, attempt, error, size=size, usage=usage or error.usage)
            return False
        await patiently(post_answer, self.lease, attempt, turn, answer)
        return True

    async def _reserve(self, attempt: Attempt, quote: Quote) -> Attempt:
        while not (reserved := await patiently(reserve_next_call, self.lease, attempt, quote)):  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)
        return reserved

    def _draft(self, turn: Turn, record: Record, since: int) -> Draft:
        # A second call's reply is no message. And a person who holds a seat must not see into a blind round.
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


async def _fit(record: Record, turn: Turn, model: ModelInfo, *, takes_schema: bool = True) -> Fitted:
    fitting = partial(fit, record, turn, model, takes_schema=takes_schema)
    return await aside(fitting) if record.files_of or _is_long(record) else fitting()


def _is_long(record: Record) -> bool:
    """So long that going through it on the loop would hold up other sessions."""
    return sum(len(message.content) for message in record.transcript.messages) > LONG_TRANSCRIPT


async def _read(
    completion: Completion, request: ChatRequest, fitted: Fitted, use: ToolUse, turn: Turn, record: Record
) -> Answer:
    # What it wrote between its calls is a step, unless it holds an objection or a rejection, which must not be lost.
    steps = ((each.text, split_lines(each.text)) for each in use.exchanges)
    early = [text for text, lines in steps if holds_an_objection(lines) or says_not_agreed(lines)]
    brief = fitted.filed_brief
    read = partial(
        read_turn,
        "\n\n".join([*early, completion.text])[-LONGEST_MESSAGE:],
        turn,
        record,
        read=(*fitted.section.read, *use.read),
        missed_brief=bool(brief and gaps([Subject(brief.pk, brief.path, brief.line_count)], use.read)),
        truncated=completion.truncated,
        shelf=fitted.shelf,
    )
    reply = await aside(read) if turn.form or fitted.shelf.files or _is_long(record) else read()
    if not reply.content and not turn.reask:
        raise ProviderError(Fault.PASSING, "The model wrote nothing in its own name.")
    notes = fitted.notes
    if reply.cut:
        notes.append(CUT)
    if completion.looped:
        notes.append(LOOPED)
    elif completion.truncated and not reply.cut:
        notes.append("Ended by the output limit.")
    return Answer(reply, fitted.prompt, completion.usage, completion.reasoning, notes, fitted.small_model, request)
