"""How long a stream may stay silent. Only tokens count, since keep-alives would put any deadline off for ever."""

import asyncio
from math import inf

from personas.providers.errors import Fault, ProviderError
from personas.providers.types import ChatRequest, Ending, Endpoint, Part, Reasoning, Text

USAGE_SECONDS = 5  # how long to wait, after the reply, for the counts that follow it
MORE_PATIENCE = 3  # times as long, for a model that was given up on before: its silence may have been thought


class Deadlines:
    def __init__(self, endpoint: Endpoint, request: ChatRequest) -> None:
        self._provider, self._now = endpoint.name, asyncio.get_running_loop().time
        times = MORE_PATIENCE if request.patient else 1
        self._silence = endpoint.silence_seconds * times
        self._thinking = max(endpoint.thinking_seconds, self._silence)
        # Over Chat Completions, many models think before their first token and show no sign of it.
        self._allowed = max(endpoint.first_token_seconds * times, self._thinking if request.reasons else 0)
        self._heard: type[Text | Reasoning] | None = None
        self._moved = -inf
        self.timeout = asyncio.timeout(self._allowed)

    def notice(self, part: Part) -> None:
        if isinstance(part, Reasoning) or (isinstance(part, Text) and part.text):
            # Moving the deadline costs more than reading a token, so it is moved now and then, and that much further.
            slack = self._silence / 20
            if type(part) is not self._heard or self._now() - self._moved > slack:
                self._heard, self._moved = type(part), self._now()
                self._allowed = self._silence if isinstance(part, Text) else self._thinking
                self.timeout.reschedule(self._moved + slack + self._allowed)
        elif isinstance(part, Ending):
            self.timeout.reschedule(self._now() + min(USAGE_SECONDS, self._silence))

    def missed(self) -> ProviderError:
        problem = {
            None: "sent no token within {:g} s.",
            Text: "fell silent for {:g} s in the middle of a reply.",
            Reasoning: "thought in silence for {:g} s.",
        }[self._heard].format(self._allowed)
        remedy = "Lower the effort, or have an admin allow the provider longer."
        return ProviderError(Fault.SILENCE, f"{self._provider} {problem}", remedy=remedy)
