"""How long a stream may take, or stay silent. Only tokens count: keep-alives would put a deadline off for ever."""

import asyncio
from math import inf

from personas.providers.errors import Fault, ProviderError
from personas.providers.types import ChatRequest, Ending, Endpoint, Part, Reasoning, Text

USAGE_SECONDS = 5  # how long to wait, after the reply, for the counts that follow it
LEAST_RATE = 3  # characters a second; less for a provider that is allowed longer silences than usual
MORE_PATIENCE = 3  # times as long, for a model that was given up on before: its silence may have been thought


class Deadlines:
    """The timeout of one streamed call, which moves on as tokens arrive."""

    def __init__(self, endpoint: Endpoint, request: ChatRequest) -> None:
        self._provider, self._now = endpoint.name, asyncio.get_running_loop().time
        times = MORE_PATIENCE if request.patient else 1
        self._silence = endpoint.silence_seconds * times
        self._thinking = max(endpoint.thinking_seconds, self._silence)
        # Over Chat Completions, many models think before their first token and show no sign of it.
        self._allowed = max(endpoint.first_token_seconds * times, self._thinking if request.reasons else 0)
        self._heard: type[Text | Reasoning] | None = None
        self._seconds_each = max(endpoint.silence_seconds / Endpoint.silence_seconds, 1) / LEAST_RATE
        self._total, now = endpoint.total_seconds, self._now()
        self._end, self._due, self._last, self._moved = now + self._total, now + self._allowed, now, -inf
        self.timeout = asyncio.timeout_at(min(self._due, self._end))

    def notice(self, part: Part) -> None:
        """Moves the deadline for a part that has arrived."""
        if isinstance(part, Reasoning) or (isinstance(part, Text) and part.text):
            self._last, is_same = self._now(), type(part) is self._heard
            self._allowed = self._silence if isinstance(part, Text) else self._thinking
            # Each character of a reply earns a moment more, so one that drips runs out of time as a silent one does.
            earned = self._due + len(part.text) * self._seconds_each if is_same and isinstance(part, Text) else inf
            self._due = min(earned, self._last + self._allowed)
            # Moving the deadline costs more than reading a token, so it is moved now and then, and that much further.
            slack = self._silence / 20
            if not is_same or self._last - self._moved > slack:
                self._heard, self._moved = type(part), self._last
                self.timeout.reschedule(min(self._due + slack, self._end))
        elif isinstance(part, Ending):
            self.timeout.reschedule(self._now() + min(USAGE_SECONDS, self._silence))

    def missed(self) -> ProviderError:
        """Returns the error that says which deadline was missed."""
        if self._now() >= self._end - 0.05:
            problem = f"did not finish a reply within {self._total:g} s."
        elif self._due < self._last + self._allowed * 0.9:
            problem = "sent its reply too slowly."
        else:
            problem = {
                None: "sent no token within {:g} s.",
                Text: "fell silent for {:g} s in the middle of a reply.",
                Reasoning: "thought in silence for {:g} s.",
            }[self._heard].format(self._allowed)
        remedy = "Lower the effort, or have an admin allow the provider longer."
        return ProviderError(Fault.SILENCE, f"{self._provider} {problem}", remedy=remedy)
