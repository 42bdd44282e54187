"""Sizes a turn's request to its model, and says what had to give."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from personas.directory import is_small
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import ChatMessage, ChatRequest, ModelInfo
from rooms.protocol.prompts import DoesNotFit, Prompt, build_prompt
from rooms.protocol.steps import Turn
from rooms.protocol.terse import build_terse_prompt
from rooms.record import Record

ASSUMED_WINDOW = 32_768  # when nobody knows; an overflow corrects it
OUTPUT_LIMIT = 16_384  # reasoning counts toward it
ASSUMED_OUTPUT_LIMIT = 8_192  # some providers refuse a limit above the model's own
# A very small model ignores a word count, so only the limit keeps its turns short.
SMALL_OUTPUT_LIMIT, SMALL_LONG_FORM_LIMIT = 130, 220


@dataclass(frozen=True)
class Fitted:
    request: ChatRequest
    prompt: Prompt
    small_model: bool

    @property
    def notes(self) -> list[str]:
        forgotten = self.prompt.forgotten
        earlier = [f"The oldest {forgotten} of the room's earlier results did not fit, and were left out."]
        return [*(earlier if forgotten else []), *self._lost_messages()]

    def _lost_messages(self) -> list[str]:
        if self.small_model and self.prompt.dropped:
            return [f"To keep a small model on course, it was not shown {_ranges(self.prompt.dropped)}."]
        fates = [(self.prompt.dropped, "were left out"), (self.prompt.condensed, "were shortened")]
        losses = [f"{_ranges(numbers)} {fate}" for numbers, fate in fates if numbers]
        return [f"To fit {self.request.window:,} tokens, messages {' and '.join(losses)}."] if losses else []


def fit(record: Record, turn: Turn, model: ModelInfo) -> Fitted:
    seat = record.seats[turn.seat.id]
    window = seat.window or model.window or ASSUMED_WINDOW
    max_tokens = min(window // 4, model.max_output or ASSUMED_OUTPUT_LIMIT, OUTPUT_LIMIT)
    if small := is_small(seat.model):
        max_tokens = min(max_tokens, SMALL_LONG_FORM_LIMIT if turn.long_form else SMALL_OUTPUT_LIMIT)
    try:
        build = build_terse_prompt if small else build_prompt
        prompt = build(record.setup, record.transcript, turn, room=window - max_tokens)
    except DoesNotFit as error:
        overflow = f" The provider had said: {seat.problem}" if seat.window and seat.problem else ""
        raise ProviderError(
            Fault.LASTING,
            f"The persona, the brief and any proposal under review need about {error.needed:,} tokens, and this "
            f"model's window has room for {window - max_tokens:,}.{overflow}",
            remedy="Choose a model with a larger window, or start again with a shorter brief.",
        ) from None
    chat = tuple(ChatMessage("assistant" if index % 2 else "user", text) for index, text in enumerate(prompt.chat))
    request = ChatRequest(model.name, prompt.system, chat, max_tokens, window, f"{seat.session_id.hex}-{seat.pk}")
    return Fitted(request, prompt, small)


def _ranges(numbers: Sequence[int]) -> str:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"#{run[0]} to #{run[-1]}" if len(run) > 1 else f"#{run[0]}" for run in runs)
