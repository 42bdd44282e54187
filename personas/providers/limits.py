"""How many tokens a reply may take, its reasoning included, and how many that leaves for the prompt."""

from dataclasses import dataclass

from personas.providers.types import Effort, ModelInfo

ASSUMED_WINDOW = 32_768  # when nobody knows; an overflow corrects it
PLAIN_LIMIT = 16_384
REASONING_LIMIT = 32_000
ASSUMED_HIGHEST, HIGHEST = 64_000, 128_000  # a provider's refusal corrects these


@dataclass(frozen=True)
class Limits:
    """The token limits of one call: the context window, and the reply's share of it."""

    window: int
    output: int  # where the prompt leaves that much
    kept: int  # for the reply, however long the prompt would be
    risen: "Limits | None"  # for a model whose reasoning uses these up

    def output_after(self, prompt_tokens: int) -> int:
        """Returns the output limit for a prompt of that size, which is an estimate and so has a tenth added."""
        return min(self.output, max(self.kept, self.window - prompt_tokens * 11 // 10))

    def can_give_more(self, than: int, prompt_tokens: int) -> bool:
        """Whether the raised limit is enough above `than` to be worth paying for the call again."""
        return bool(self.risen and self.risen.output_after(prompt_tokens) > than * 5 // 4)


def will_reason(model: ModelInfo, effort: Effort | None, *, seen_to: bool = False) -> bool:
    return seen_to or (bool(model.reasons) if effort is None else effort is not Effort.NONE and model.takes_effort)


def limits_for(
    model: ModelInfo,
    *,
    reasons: bool,
    chosen: int | None = None,
    raised: bool = False,
    thinks: int = 0,
    window: int | None = None,
) -> Limits:
    """Works out the token limits for a call to this model.

    `chosen` is a person's limit. `raised` is for a model whose reasoning has used up the usual one, and `thinks` is
    what it is expected to spend.
    """
    known = window or model.window
    window = known or ASSUMED_WINDOW
    highest = min(model.max_output or ASSUMED_HIGHEST, HIGHEST)
    usual = REASONING_LIMIT if reasons else min(window // 4, PLAIN_LIMIT)
    output = min(chosen, model.max_output or chosen) if chosen else highest if raised else min(usual, highest)
    kept = min(output, window // (2 if chosen or raised else 4))
    if not known and output > window // 4:  # the guess is about the prompt, and should not hold the reasoning back
        window, kept = window * 3 // 4 + output, output
    risen = None if chosen or raised else limits_for(model, reasons=reasons, raised=True, window=known)
    return risen if risen and thinks * 5 // 4 > output else Limits(window, output, kept, risen)
