"""Works out the output limit that a budget allows one call."""

from dataclasses import dataclass
from decimal import Decimal

CLOSING_TOKENS = 1000  # kept back for the output of the turn that writes the result, beside its reasoning
SHORTEST_OUTPUT = 256  # a turn that cannot have even this, beside its reasoning, is not begun


@dataclass(frozen=True)
class Rate:
    """What a token costs in the cap's own unit: in dollars, or 1."""

    input: Decimal
    output: Decimal

    def cost(self, input_tokens: int, output_tokens: int) -> Decimal:
        return input_tokens * self.input + output_tokens * self.output


TOKENS = Rate(Decimal(1), Decimal(1))
FREE = Rate(Decimal(0), Decimal(0))


def affordable_output(
    left: Decimal,
    rate: Rate,
    closer: Rate,
    *,
    input_tokens: int,
    wanted: int,
    least: int = SHORTEST_OUTPUT,
    sharing: int = 1,
    closing: int = CLOSING_TOKENS,
) -> int:
    """The output limit that `left` allows each of `sharing` like calls, or 0 if that is under `least`.

    `closer` must then read them, and write `closing` tokens.
    """
    if rate == closer == FREE:
        return wanted
    spare = left - sharing * rate.cost(input_tokens, 0) - closer.cost(input_tokens, closing)
    each_token = sharing * (rate.output + closer.input)
    limit = 0 if spare < 0 else min(wanted, int(spare / each_token)) if each_token else wanted
    return limit if limit >= min(wanted, least) else 0
