"""Runs one extraction: its calls, their retries and one repair, within the budget and the provider's slots."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace

from artifacts.extraction import actions
from artifacts.extraction.merging import merge
from artifacts.extraction.prompts import REPAIR, SMALL_SYSTEM, SYSTEM, next_part
from artifacts.extraction.shapes import Extracted, read_extracted, schema
from artifacts.models import Extraction
from meetingroom.lib.db.outages import DATABASE_DOWN
from meetingroom.lib.db.threads import in_database, in_database_retrying
from meetingroom.lib.errors import Invalid, OverQuota, Refusal
from meetingroom.lib.tokens import estimate_tokens
from personas.directory import Model, find_model, is_small
from personas.providers.billing import hidden_tokens_per_second
from personas.providers.client import Client
from personas.providers.errors import Fault, ProviderError, ReasoningUsedLimit
from personas.providers.limits import Limits, limits_for, will_reason
from personas.providers.pricing import list_price
from personas.providers.types import ChatMessage, ChatRequest
from rooms.actions.budget import CallCost
from rooms.actions.extra_calls import give_up_held_call, pay_extra_call, reserve_extra_call
from rooms.engine.fitting import sized, tokens_in
from rooms.engine.slots import slot_outside_a_turn

BACKOFF_SECONDS = (1, 3, 9)
LONGEST_WAIT_SECONDS = 60
LONGEST_PROMPT = 56_000  # tokens; in a longer one, models pass over the middle
LONGEST_REPEAT = 2048
SMALLEST_WINDOW, SMALL_MODEL_WINDOW = 1000, 3000
LEAST_OUTPUT = 1000
logger = logging.getLogger(__name__)


async def extract(job: Extraction) -> None:
    """Runs an extraction job. It ends the job even after a failure, so that no delivery waits for it."""
    try:
        await in_database_retrying(give_up_held_call, job.session_id)  # of a run whose process went away
        plan = await in_database_retrying(actions.plan, job)
        async with Client() as client:
            parts = await _Reader(job, plan, await in_database_retrying(find_model, plan.model), client).read()
        await in_database_retrying(
            actions.store, job, plan.model, merge(parts, {each.number for each in plan.material.passages})
        )
    except OverQuota as refusal:
        await in_database_retrying(actions.give_up, job, Extraction.State.SKIPPED, str(refusal))
    except (Refusal, ProviderError) as error:
        await in_database_retrying(actions.give_up, job, Extraction.State.FAILED, str(error))
    except Exception:
        logger.exception("Extraction crashed.", extra={"session": job.session_id})
        await in_database_retrying(
            actions.give_up, job, Extraction.State.FAILED, "Meeting Room itself failed. Its log has the details."
        )


class _Reader:
    def __init__(self, job: Extraction, plan: actions.ExtractionPlan, model: Model, client: Client) -> None:
        self._session_id, self._plan, self._model, self._client = job.session_id, plan, model, client
        self._small = is_small(plan.model)
        self._system = SMALL_SYSTEM if self._small else SYSTEM
        numbers = [each.number for each in plan.material.passages]
        self._schema: dict[str, object] | None = schema(bounded=self._small, numbers=numbers)
        self._later_input, self._raised, self._least_reasoning = 0, False, plan.reasoning

    async def read(self) -> list[Extracted]:
        self._endpoint, self._info = await self._model.reach(lambda *_: None)
        self._reasons = will_reason(self._info, self._plan.effort, seen_to=bool(self._plan.reasoning))
        self._window = min(self._info.window or SMALL_MODEL_WINDOW, SMALL_MODEL_WINDOW) if self._small else None
        parts: list[Extracted] = []
        unread = list(self._plan.material.passages)
        while unread:
            limits = self._limits()
            # A repair adds the start of the failed reply.
            room = min(limits.window - limits.kept, LONGEST_PROMPT) - min(limits.kept // 4, LONGEST_REPEAT)
            room -= estimate_tokens(self._system + REPAIR) + 100
            found = [task.title for part in parts for task in part.tasks]
            prompt, _, rest = next_part(self._plan.material, unread, found, room)
            self._later_input = sum(estimate_tokens(str(each)) for each in rest)
            chat = (ChatMessage("user", prompt),)
            request = ChatRequest(self._info.name, self._system, chat, limits.kept, limits.window, self._session_id.hex)
            request = replace(request, greedy=self._small, effort=self._plan.effort, reasons=self._reasons)
            try:
                parts.append(await self._extract_part(request))
                unread = rest
            except ProviderError as error:
                asked = sized(request, limits).max_tokens
                if (
                    isinstance(error, ReasoningUsedLimit)
                    and error.limit >= asked * 3 // 4
                    and limits.can_give_more(asked, tokens_in(request))
                ):
                    self._raised = True
                    continue
                self._window = (tokens_in(request) + asked) * 2 // 3
                if error.fault is not Fault.OVERFLOW or self._window < SMALLEST_WINDOW:
                    raise
        return parts

    def _limits(self) -> Limits:
        chosen = self._plan.output_limit or self._endpoint.max_output_tokens
        return limits_for(
            self._info,
            reasons=self._reasons,
            chosen=chosen,
            raised=self._raised,
            thinks=self._plan.reasoning,
            window=self._window,
        )

    async def _extract_part(self, request: ChatRequest) -> Extracted:
        reply = await self._reply(request)
        try:
            return read_extracted(reply)
        except Invalid as problem:
            repair = (
                ChatMessage("assistant", reply[: min(request.max_tokens // 4, LONGEST_REPEAT)]),
                ChatMessage("user", REPAIR.format(problem=problem)),
            )
        try:
            return read_extracted(await self._reply(replace(request, messages=(*request.messages, *repair))))
        except Invalid as problem:
            raise Invalid(f"{self._plan.model} twice gave a reply that could not be read. {problem}") from None

    async def _reply(self, request: ChatRequest) -> str:
        waits = list(BACKOFF_SECONDS)
        while True:
            try:
                return await self._call(sized(replace(request, schema=self._schema), self._limits()))
            except ProviderError as error:
                if error.fault is Fault.PERMANENT and self._schema and not error.usage:
                    self._schema = None  # servers refuse one in too many wordings to tell; the prompt has it too
                elif error.is_costly:
                    if request.patient:
                        raise
                    request = replace(request, patient=True)
                elif error.fault is Fault.TRANSIENT and waits and (error.retry_after or 0) <= LONGEST_WAIT_SECONDS:
                    await asyncio.sleep(max(waits.pop(0), error.retry_after or 0))
                else:
                    raise

    async def _call(self, request: ChatRequest) -> str:
        id_, tokens, least = self._session_id, tokens_in(request), LEAST_OUTPUT + self._least_reasoning
        price, pace = (
            list_price(self._endpoint, self._info, tokens),
            hidden_tokens_per_second(self._endpoint, self._info),
        )
        cost = CallCost(tokens, request.max_tokens, price, pace)
        async with slot_outside_a_turn(
            self._plan.seat, self._plan.member, self._model.provider, self._model.concurrency
        ):
            try:
                reserved = await in_database_retrying(
                    reserve_extra_call, id_, self._plan.model, cost, later_input=self._later_input, least=least
                )
            except Invalid as unpriced:
                raise OverQuota(unpriced.problem) from None
            request = replace(request, max_tokens=reserved.output)
            try:
                completion = await self._client.complete(self._endpoint, self._info, request, lambda _: None)
            except ProviderError as error:
                await in_database_retrying(pay_extra_call, id_, reserved, error.usage)
                if error.fault is Fault.NO_ROOM:
                    self._least_reasoning = reserved.output * 3 // 2
                raise
            except BaseException:
                with suppress(*DATABASE_DOWN):  # the next run then does it
                    await in_database(give_up_held_call, id_)
                raise
            await in_database_retrying(pay_extra_call, id_, reserved, completion.usage)
        if completion.is_crowded_out(reserved.output):
            self._least_reasoning = reserved.output * 3 // 2
            raise ReasoningUsedLimit(reserved.output)
        return completion.text
