"""One call to a model, whatever its wire protocol. Retries are the engine's, so that they are on the record."""

from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace

from meetingroom.lib.errors import Invalid
from personas.providers import dialects, tally
from personas.providers.billing import hidden_tokens_per_second
from personas.providers.connections import Connections
from personas.providers.deadlines import Deadlines
from personas.providers.errors import Fault, ProviderError
from personas.providers.pricing import priced
from personas.providers.reply import ReplyBuffer
from personas.providers.types import ChatRequest, Completion, Delta, Dialect, Endpoint, Kind, ModelInfo
from personas.providers.wire import protocol_of

MOST_CORRECTIONS = 8


class Client(Connections):
    """Calls models, over HTTP connections of its own."""

    async def complete(
        self, endpoint: Endpoint, model: ModelInfo, request: ChatRequest, on_delta: Callable[[Delta], None]
    ) -> Completion:
        """Streams one reply to `on_delta`, and returns it whole.

        A request that is refused for its dialect costs nothing, so it is corrected and sent again at once.
        """
        known = dialect = dialects.dialect_of(endpoint, model, request.effort)
        if request.exchanges and request.exchanges[-1].dialect:
            known = dialect = request.exchanges[-1].dialect
        refusals: dict[Dialect, ProviderError] = {}
        while True:
            sent = replace(request, max_tokens=dialect.allows(request.max_tokens), dialect=dialect)
            try:
                completion = await self._call(endpoint, model, sent, on_delta)
            except ProviderError as error:
                if error.fault is Fault.NO_ROOM and dialect != known:
                    dialects.remember(endpoint, model, request.effort, dialect)
                if dialect.uses_responses and error.status in (404, 405) and refusals:
                    raise _lacks_responses(list(refusals.values())[-1], request) from None
                refusals[dialect] = error
                dialect = dialects.corrected(endpoint, sent, "" if error.usage else error.complaint)
                if dialect in refusals or len(refusals) > MOST_CORRECTIONS:
                    raise
                continue
            if dialect != known:
                dialects.remember(endpoint, model, request.effort, dialect)
            return replace(completion, dialect=dialect)

    async def _call(
        self, endpoint: Endpoint, model: ModelInfo, request: ChatRequest, on_delta: Callable[[Delta], None]
    ) -> Completion:
        reply = ReplyBuffer(request, on_delta, hidden_tokens_per_second(endpoint, model))
        outcome = "cancelled"
        try:
            try:
                await self._read(endpoint, request, reply)
            except ProviderError as error:
                if not (reply.ending and error.fault in (Fault.TRANSIENT, Fault.SILENCE)):  # only the counts were lost
                    raise
            completion, outcome = reply.complete(endpoint.name), "ok"
        except ProviderError as error:
            if error.fault is Fault.TRANSIENT and error.status != 429 and reply.may_have_thought:
                error.fault, error.cut_off = Fault.SILENCE, True  # something on the way has given up on it
            usage = reply.usage_after(error)
            error.usage = usage and priced(usage, endpoint, model)
            outcome = "rate_limited" if error.status == 429 else error.fault.name.lower()
            raise
        finally:
            tally.count_call(endpoint.name, outcome, reply.first_token_seconds)
        return replace(completion, usage=priced(completion.usage, endpoint, model))

    async def _read(self, endpoint: Endpoint, request: ChatRequest, reply: ReplyBuffer) -> None:
        protocol = protocol_of(Kind.OPENAI_RESPONSES if request.dialect.uses_responses else endpoint.kind)
        deadlines = Deadlines(endpoint, request)
        try:
            async with deadlines.timeout, aclosing(protocol.stream(self, endpoint, request)) as parts:
                async for part in parts:
                    reply.add(part)
                    if reply.is_full:
                        return
                    deadlines.notice(part)
        except TimeoutError:
            raise deadlines.missed() from None
        except Invalid as error:  # the proxy's variable
            raise ProviderError(Fault.PERMANENT, str(error), remedy="Correct it where Meeting Room runs.") from None


def _lacks_responses(refusal: ProviderError, request: ChatRequest) -> ProviderError:
    remedy = "This address has no Responses API. Add the provider at one that has, with the kind openai-responses."
    return ProviderError(Fault.NO_TOOLS if request.tools else Fault.PERMANENT, refusal.message, remedy=remedy)
