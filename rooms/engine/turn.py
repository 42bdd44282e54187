"""Runs one attempt at a model's turn: plans the call, waits for a slot, makes it, and records the outcome."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from meetingroom.lib.db.threads import in_database_retrying, in_slow_thread
from meetingroom.lib.errors import Invalid
from personas.directory import Model, find_model
from personas.providers.billing import hidden_tokens_per_second
from personas.providers.client import Client
from personas.providers.errors import Fault, ProviderError, ReasoningUsedLimit
from personas.providers.pricing import list_price
from personas.providers.types import (
    LONGEST_MESSAGE,
    ChatRequest,
    Completion,
    Delta,
    Effort,
    ModelInfo,
    Price,
    Reasoning,
    Text,
    ToolCall,
)
from rooms.actions.attempts import NotDue
from rooms.actions.budget import NO_CALL, CallCost
from rooms.actions.failures import record_failure
from rooms.actions.leases import Lease, Snapshot
from rooms.actions.reading import read_turn
from rooms.actions.tool_steps import can_afford_two_more, charge_call, keep_evidence, reserve_next_call
from rooms.actions.turns import CUT, Answer, Call, post_answer
from rooms.engine.fitting import Fitted, fit, tokens_in
from rooms.engine.slots import POLL_SECONDS, attempt_in_a_slot
from rooms.engine.tool_use import ToolUse
from rooms.files.page_quotes import may_cite_a_page
from rooms.files.room_files import KeptFiles
from rooms.live.channel import Channel
from rooms.live.drafts import Draft
from rooms.models import HUMAN, Attempt
from rooms.planning import reasoning
from rooms.protocol.coverage import gaps
from rooms.protocol.lines import split_lines
from rooms.protocol.review_markers import holds_an_objection, says_not_agreed
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Evidence, Phase, Subject
from rooms.record import Record
from rooms.tools.choosing import tools_named, tools_of
from rooms.tools.registry import Output

LOOPED = "It began to repeat itself, so it was stopped, and cut at the first repeat."
CUT_BY_THE_LIMIT = "Ended by the output limit."
THINKING, CHECKING = "thinking", "choosing what to check"
LONG_REPLY, LONG_TRANSCRIPT = 4000, 500_000  # characters


@dataclass(frozen=True)
class _PreparedCall:
    model: Model
    info: ModelInfo
    fit: Callable[..., Awaitable[Fitted]]
    fitted: Fitted

    def cost(self, request: ChatRequest) -> CallCost:
        endpoint, tokens = self.model.endpoint, tokens_in(request)
        price = list_price(endpoint, self.info, tokens) if endpoint else self.info.price
        return CallCost(tokens, request.max_tokens, price, hidden_tokens_per_second(endpoint, self.info))


@dataclass(frozen=True)
class TurnRunner:
    lease: Lease
    channel: Channel
    client: Client
    files: KeptFiles = field(default_factory=KeptFiles)

    async def take(self, turn: Turn, now: Snapshot) -> bool:
        """Makes one attempt at the turn. Returns True if a reply was posted."""
        record = now.record
        call = Call(
            turn, record.seats[turn.seat.id].model, 1, len(record.transcript.posted), NO_CALL, now.session.started_by_id
        )
        try:
            ready = await _prepare(turn, now, self.files)
            planned = replace(call, concurrency=ready.model.concurrency, cost=ready.cost(ready.fitted.first_request))
            return await self._in_a_slot(planned, record, ready)
        except ProviderError as error:  # before any call; it takes an attempt to put it on the record
            return await self._in_a_slot(call, record, error)

    async def _in_a_slot(self, call: Call, record: Record, ready: _PreparedCall | ProviderError) -> bool:
        turn = call.turn

        def show_wait() -> None:
            self._draft(turn, record, self.channel.seq).show_activity("waiting for other calls to finish")

        with suppress(NotDue):
            async with attempt_in_a_slot(self.lease, call, on_wait=show_wait) as opened:
                return await self._attempt(opened.attempt, turn, record, ready, self._draft(turn, record, opened.seq))
        return False

    async def _attempt(
        self, attempt: Attempt, turn: Turn, record: Record, ready: _PreparedCall | ProviderError, draft: Draft
    ) -> bool:
        request, completion, more_room = None, None, False

        async def keep(call: ToolCall, output: Output, *, said: str) -> Evidence:
            nonlocal attempt
            attempt, evidence = await in_database_retrying(keep_evidence, self.lease, attempt, call, output, said)
            return evidence

        try:
            if isinstance(ready, ProviderError):
                raise ready
            endpoint, info, fitted = ready.model.endpoint, ready.info, ready.fitted
            if endpoint is None:  # only once a local model is loaded is its window known
                endpoint, info = await ready.model.reach(draft.show_activity)
                fitted = await ready.fit(info)
            use, requested = ToolUse(self.lease.session_id, fitted), ready.fitted.first_request.max_tokens
            refused: dict[str, str] = {}
            while True:
                request = replace(use.request, max_tokens=min(use.request.max_tokens, attempt.reserved_output))
                more_room = attempt.reserved_output < requested or fitted.limits.can_give_more(
                    request.max_tokens, tokens_in(request)
                )
                draft.show_activity(CHECKING if use.is_choosing_a_check else THINKING if request.reasons else "")
                show = partial(self._show, None if use.is_choosing_a_check else draft)
                try:
                    completion = await self.client.complete(endpoint, info, request, show)
                except ProviderError as error:
                    if not (part := _refused_part(request, error, info)):
                        raise
                    refused[part] = error.message
                    fitted = await ready.fit(info, **dict.fromkeys(refused, False))
                    use = ToolUse(self.lease.session_id, fitted)
                    continue
                if more_room and completion.is_crowded_out(request.max_tokens):
                    raise ReasoningUsedLimit(request.max_tokens)
                if was_for_a_check := use.is_choosing_a_check:
                    completion = use.with_chosen_check(completion)
                elif not turn.reask:
                    completion = use.with_written_calls(completion, info)
                if not (completion.calls or was_for_a_check):
                    break
                draft.retract()
                attempt = await in_database_retrying(charge_call, self.lease, attempt, request, completion.usage)
                paid, completion = completion, None
                if paid.calls:
                    draft.show_activity("using its tools")
                    await use.answer(paid, keep)
                if not await in_database_retrying(can_afford_two_more, self.lease, attempt, ready.cost(use.request)):
                    use.withdraw_tools()
                requested = use.request.max_tokens
                attempt = await self._reserve(attempt, ready.cost(use.request))
            use.notes += [refused["takes_pictures"]] if "takes_pictures" in refused else []
            answer = await _read(completion, request, fitted, use, turn, record)
        except ProviderError as error:
            size = tokens_in(request) + request.max_tokens if request else 0
            # A limit that the provider has lowered cannot be raised.
            more_room = (
                isinstance(error, ReasoningUsedLimit)
                and more_room
                and bool(request and error.limit == request.max_tokens)
            )
            error.usage = completion.usage if completion else error.usage
            await in_database_retrying(record_failure, self.lease, attempt, error, size=size, more_room=more_room)
            return False
        await in_database_retrying(post_answer, self.lease, attempt, turn, answer)
        return True

    async def _reserve(self, attempt: Attempt, cost: CallCost) -> Attempt:
        while not (reserved := await in_database_retrying(reserve_next_call, self.lease, attempt, cost)):  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)
        return reserved

    def _draft(self, turn: Turn, record: Record, since: int) -> Draft:
        # A second call's reply is no message. And a person who holds a seat must not see into a blind round.
        is_blind = turn.withheld and turn.phase is not Phase.CLOSING
        if turn.reask or (is_blind and any(seat.kind == HUMAN for seat in record.setup.seats)):
            return Draft(turn.seat.id, since, on_change=lambda: None)
        return self.channel.new_draft(turn.seat.id, since)

    def _show(self, draft: Draft | None, delta: Delta) -> None:
        self.lease.heard = True
        if draft is None:
            return
        if isinstance(delta, Text):
            draft.write(delta.text)
        elif isinstance(delta, Reasoning):
            draft.show_activity(THINKING)
        else:
            draft.retract()


async def _prepare(turn: Turn, now: Snapshot, files: KeptFiles) -> _PreparedCall:
    record, seat = now.record, now.record.seats[turn.seat.id]
    try:
        model = await in_database_retrying(find_model, seat.model)
    except Invalid as error:  # the provider or its key has gone since the start
        raise ProviderError(Fault.PERMANENT, str(error)) from None
    info, price = await model.describe()
    if price is None and seat.input_price is not None and seat.output_price is not None:
        info = replace(info, price=Price(seat.input_price, seat.output_price))  # its price list may only be down
    limit = model.endpoint.max_output_tokens if model.endpoint else None
    tools, has_evidence = await tools_named(tools_of(seat)), now.session.evidence_count > 0

    async def fit_to(info: ModelInfo, **takes: bool) -> Fitted:
        thinks = reasoning.expected(now.session, seat)
        fitting = partial(
            fit,
            record,
            turn,
            info,
            tools,
            files,
            has_evidence=has_evidence,
            limit=limit,
            thinks=thinks,
            **takes,
        )
        return await in_slow_thread(fitting) if record.files_of or has_evidence or _is_long(record) else fitting()

    return _PreparedCall(model, info, fit_to, await fit_to(info))


def _refused_part(request: ChatRequest, error: ProviderError, model: ModelInfo) -> str:
    """Names the option of `fit` to turn off for another try at once, if any.

    Servers refuse a schema, or pictures, in too many wordings to tell that from another refusal.
    """
    is_refusal = error.fault is Fault.PERMANENT and not error.usage
    if request.pictures and error.is_about_pictures and not error.usage:
        return "takes_pictures"
    if is_refusal and (request.schema or request.grammar):
        return "takes_schema"
    return "takes_pictures" if request.pictures and is_refusal and error.complaint and not model.takes_pictures else ""


def _is_long(record: Record) -> bool:
    """Whether the transcript is so long that going through it on the event loop would hold up other sessions."""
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
        room_files=fitted.room_files,
        sights=fitted.section.pictures.sights,
    )
    is_long = len(completion.text) > LONG_REPLY or _is_long(record)
    looks_up = turn.form or fitted.room_files.by_path or early or may_cite_a_page(completion.text)
    reply = await in_slow_thread(read) if looks_up or is_long else read()
    if not reply.content and not turn.reask:
        raise ProviderError(Fault.TRANSIENT, "The model wrote nothing in its own name.")
    notes = fitted.notes + use.notes
    if (effort := completion.dialect.effort) != request.effort and (effort or request.effort is not Effort.NONE):
        instead = f"ran with {effort}" if effort else "ran as it does by itself"
        notes.append(f"The model does not take the effort {request.effort}, so it {instead}.")
    if reply.cut:
        notes.append(CUT)
    if completion.looped:
        notes.append(LOOPED)
    elif completion.truncated and not reply.cut:
        notes.append(CUT_BY_THE_LIMIT)
    return Answer(reply, fitted.prompt, completion.usage, completion.reasoning, notes, fitted.small_model, request)
