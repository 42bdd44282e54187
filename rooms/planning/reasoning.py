"""Estimates how many tokens a seat's model will spend on reasoning in one call."""

from statistics import mean

from django.db.models import CharField

from meetingroom.lib.db.prepared import Argument, Prepared
from personas.providers.limits import will_reason
from personas.providers.types import Effort, ModelInfo
from rooms.models import Attempt, Seat, Session

ASSUMED = {Effort.LOW: 500, None: 2000, Effort.MEDIUM: 2000, Effort.HIGH: 5000}  # until the team has used the model
CALLS_REMEMBERED = 30
LEAST_THAT_COUNTS = 300  # less may be only the error in our count of the reply's own tokens
_RECENT = Prepared(
    Attempt.objects.filter(model=Argument("model", CharField), seat__effort=Argument("effort", CharField))
    .filter(reasoning_tokens__isnull=False)
    .order_by("-pk")
    .values_list("reasoning_tokens")[:CALLS_REMEMBERED]
)


def key_of(model: str, effort: str) -> str:
    """Returns the key of this model and effort in `Session.reasoning`."""
    return f"{model} {effort}".strip()


def predicted(model: str, effort: str, info: ModelInfo) -> int | None:
    """Predicts a call's reasoning tokens from recent calls, or else from the effort. None if nothing is known.

    Only counts are read, so calls in private rooms serve too.
    """
    if recorded := _RECENT.column(model=model, effort=effort):
        return _if_it_counts(round(mean(recorded)))
    level = Effort(effort) if effort else None
    if will_reason(info, level):
        return ASSUMED[level]
    return None if level is None and info.reasons is None else 0


def is_known(session: Session, seat: Seat) -> bool:
    return key_of(seat.model, seat.effort) in session.reasoning


def expected(session: Session, seat: Seat) -> int:
    return int(session.reasoning.get(key_of(seat.model, seat.effort), 0))


def learn(session: Session, seat: Seat, tokens: int) -> None:
    """Updates the session's estimate from a call's reasoning tokens.

    It rises at once and falls slowly, since too little room wastes a whole call.
    """
    now = _if_it_counts(max(tokens, expected(session, seat) * 3 // 4))
    session.reasoning = {**session.reasoning, key_of(seat.model, seat.effort): now}


def _if_it_counts(tokens: int) -> int:
    return tokens if tokens >= LEAST_THAT_COUNTS else 0
