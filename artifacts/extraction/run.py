"""One extraction: its calls, their retries and one repair, within the session's budget and the provider's slots."""

import asyncio
import logging
from dataclasses import replace

from artifacts.extraction import actions
from artifacts.extraction.prompts import REPAIR, SMALL_SYSTEM, SYSTEM, next_part
from artifacts.extraction.shapes import Minutes, read_minutes, schema
from artifacts.extraction.sifting import sift
from artifacts.models import Extraction
from meetingroom.lib.database import patiently
from meetingroom.lib.errors import Invalid, OverQuota, Refusal
from meetingroom.lib.tokens import estimate_tokens
from personas.directory import Model, find_model, is_small
from personas.providers.client import Client
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import ChatMessage, ChatRequest
from rooms.actions.budget import Quote, pay_after_the_end, reserve_after_the_end
from rooms.engine.fitting import ASSUMED_OUTPUT_LIMIT, ASSUMED_WINDOW, tokens_in
from rooms.engine.slots import slot_outside_a_turn

BACKOFF_SECONDS = (1, 3, 9)
LONGEST_WAIT_SECONDS = 60
LARGEST_WINDOW = 64_000  # in a longer prompt, models pass over the middle
SMALLEST_WINDOW, SMALL_MODEL_WINDOW = 1000, 3000
LEAST_OUTPUT = 1000
logger = logging.getLogger(__name__)


async def extract(job: Extraction) -> None:
    """However it ends, the job is over, so that no delivery waits for it."""
    try:
        plan = await patiently(actions.plan, job)
        async with Client() as client:
            parts = await _Reader(job, plan, await patiently(find_model, plan.model), client).read()
        await patiently(actions.store, job, plan.model, sift(parts, {each.number for each in plan.material.passages}))
    except OverQuota as refusal:
        await patiently(actions.give_up, job, Extraction.State.SKIPPED, str(refusal))
    except (Refusal, ProviderError) as error:
        await patiently(actions.give_up, job, Extraction.State.FAILED, str(error))
    except Exception:
        logger.exception("Extraction crashed.", extra={"session": job.session_id})
        await patiently(
            actions.give_up, job, Extraction.State.FAILED, "Meeting Room itself failed. Its log has the details."
        )


class _Reader:
    def __init__(self, job: Extraction, plan: actions.Plan, model: Model, client: Client) -> None:
        self._session_id, self._plan, self._model, self._client = job.session_id, plan, model, client
        self._small = is_small(plan.model)
        self._system = SMALL_SYSTEM if self._small else SYSTEM
        numbers = [each.number for each in plan.material.passages]
        self._schema: dict[str, object] | None = schema(bounded=self._small, numbers=numbers)
        self._later_input = 0

    async def read(self) -> list[Minutes]:
        self._endpoint, self._info = await self._model.reach(lambda *_: None)
        _, self._price = await self._model.describe()
        window = min(self._info.window or ASSUMED_WINDOW, SMALL_MODEL_WINDOW if self._small else LARGEST_WINDOW)
        parts: list[Minutes] = []
        unread = list(self._plan.material.passages)
        while unread:
            limit = min(window // 4, self._info.max_output or ASSUMED_OUTPUT_LIMIT, ASSUMED_OUTPUT_LIMIT)
            # A repair adds the start of the failed reply.
            room = window - limit - limit // 4 - estimate_tokens(self._system + REPAIR) - 100
            found = [task.title for part in parts for task in part.tasks]
            prompt, _, rest = next_part(self._plan.material, unread, found, room)
            self._later_input = sum(estimate_tokens(str(each)) for each in rest)
            chat = (ChatMessage("user", prompt),)
            request = ChatRequest(
                self._info.name, self._system, chat, limit, window, self._session_id.hex, greedy=self._small
            )
            try:
                parts.append(await self._minutes(request))
                unread = rest
            except ProviderError as error:
                window = (tokens_in(request) + limit) * 2 // 3
                if error.fault is not Fault.OVERFLOW or window < SMALLEST_WINDOW:
                    raise
        return parts

    async def _minutes(self, request: ChatRequest) -> Minutes:
        reply = await self._reply(request)
        try:
            return read_minutes(reply)
        except Invalid as problem:
            repair = (
                ChatMessage("assistant", reply[: request.max_tokens // 4]),
                ChatMessage("user", REPAIR.format(problem=problem)),
            )
        try:
            return read_minutes(await self._reply(replace(request, messages=(*request.messages, *repair))))
        except Invalid as problem:
            raise Invalid(f"{self._plan.model} twice gave a reply that could not be read. {problem}") from None

    async def _reply(self, request: ChatRequest) -> str:
        waits = list(BACKOFF_SECONDS)
        while True:
            try:
                return await self._call(replace(request, schema=self._schema))
            except ProviderError as error:
                if error.fault is Fault.LASTING and self._schema and not error.usage:
                    self._schema = None  # servers refuse one in too many wordings to tell; the prompt has it too
                elif error.fault is Fault.PASSING and waits and (error.retry_after or 0) <= LONGEST_WAIT_SECONDS:
                    await asyncio.sleep(max(waits.pop(0), error.retry_after or 0))
                else:
                    raise

    async def _call(self, request: ChatRequest) -> str:
        id_, ref, quote = self._session_id, self._plan.model, Quote(tokens_in(request), request.max_tokens, self._price)
        async with slot_outside_a_turn(self._plan.seat, self._model.provider, self._model.concurrency):
            try:
                granted = await patiently(
                    reserve_after_the_end, id_, ref, quote, later_input=self._later_input, least_output=LEAST_OUTPUT
                )
            except Invalid as unpriced:
                raise OverQuota(unpriced.problem) from None
            request = replace(request, max_tokens=granted.output_tokens)
            try:
                completion = await self._client.complete(self._endpoint, self._info, request, lambda _: None)
            except ProviderError as error:
                await patiently(pay_after_the_end, id_, ref, granted, error.usage)
                raise
            await patiently(pay_after_the_end, id_, ref, granted, completion.usage)
        return completion.text
