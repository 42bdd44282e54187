"""Builds seats from the cast that was asked for: each persona, model and person is looked up and checked."""

import random
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from meetingroom.accounts.actions import user_named
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Invalid, unknown
from personas.directory import check_model, default_model, described, find_model, offered_models
from personas.models import LOCAL, Persona
from personas.providers.types import ModelInfo, Price
from personas.registry import AT_RANDOM, persona_named, slugs_in_group
from rooms.launchers.clis import cli_named
from rooms.models import AGENT, CSO, HUMAN, MODEL, Agent, Attempt, Computer, Seat
from rooms.planning.cast import name_seats
from rooms.planning.panel import current_panel, deal_models
from rooms.planning.reasoning import key_of, predicted
from rooms.protocol.course import Format
from rooms.tools.choosing import RUN_PYTHON, can_check, checked_tools, usual_tools
from rooms.tools.registry import TOOLS
from rooms.types.requests import CLI_PREFIX, MOST_SEATS, CsoSpec, SeatSpec

MODELS_SUGGESTED = 12
_ONLY_OF = {MODEL: ("model",), AGENT: ("cli", "computer"), HUMAN: ("user",)}
Field = tuple[str | int, ...]


class SeatBuilder:
    """Builds unsaved seats from their specs. `user` is None for the operator.

    It may ask providers, so use it outside any transaction.
    """

    def __init__(self, user: User | None, keeps: Collection[str] = ()) -> None:
        self._keeps = {*keeps, CsoSpec().persona}  # personas that it may seat though they are retired
        self.user = user
        self._checked: dict[str, str] = {}
        self._described: dict[str, tuple[ModelInfo, Price | None]] = {}
        self.reasoning: dict[str, int] = {}  # as a session keeps it

    @property
    def unpriced(self) -> list[str]:
        return [model for model, (_, price) in self._described.items() if price is None]

    @cached_property
    def _panel(self) -> list[str]:
        return current_panel()

    def cast(self, format_: Format, specs: Sequence[SeatSpec], session_model: str) -> list[Seat]:
        if session_model.startswith(CLI_PREFIX):
            cli_named(session_model.removeprefix(CLI_PREFIX), "model")
            specs, session_model = [spec.with_session_model(session_model) for spec in specs], ""
        lacks_a_model = not session_model and any(spec.kind == MODEL and not spec.model for spec in specs)
        panel = deal_models(self._panel, format_, specs) if lacks_a_model and self._panel else {}
        for model in panel.values():
            try:
                self._check(model, ())
            except Invalid as error:
                raise Invalid(
                    f"The team's panel has {model}. {error} An admin can change the panel in Settings.", "model"
                ) from None
        specs = with_random_personas(specs)
        seats = [self._seat(index, spec, panel.get(index, session_model), format_) for index, spec in enumerate(specs)]
        self._check(session_model, ("model",))
        for seat, name in zip(seats, name_seats(specs, [seat.name for seat in seats]), strict=True):
            seat.name = name
        return seats

    def cso(self, spec: CsoSpec, cast: Sequence[Seat]) -> Seat:
        seat = Seat(position=MOST_SEATS, name="CSO", role=CSO)
        _apply_persona(seat, persona_named(spec.persona, "cso", "persona", even_retired=spec.persona in self._keeps))
        first = next((each for each in cast if each.model), Seat())
        usual, seat.effort, seat.max_output_tokens = first.model, first.effort, first.max_output_tokens
        self.give_model(seat, spec.model or usual or _default_model(), ("cso", "model"))
        return seat

    def give_model(self, seat: Seat, model: str, field: Field) -> None:
        seat.model = self._check(model, field)
        price = self._look_up(seat.model, seat.effort)
        seat.input_price, seat.output_price = (price.input, price.output) if price else (None, None)

    def _seat(self, index: int, spec: SeatSpec, session_model: str, format_: Format) -> Seat:
        here = ("seats", index)
        seat = Seat(
            position=index,
            name=spec.role.replace("_", " ").capitalize(),
            role=spec.role,
            kind=spec.kind,
            side=spec.side,
            tools=checked_tools(spec.tools, self.user, *here, "tools"),
            check_first=bool(spec.check_first) and spec.kind != HUMAN,
            effort=spec.effort or "",
            max_output_tokens=spec.max_output_tokens,
        )
        usual = usual_tools(format_.name, check_first=seat.check_first)
        if seat.tools is None and seat.kind != HUMAN and RUN_PYTHON in usual:
            seat.tools = usual
        if seat.check_first and not can_check(seat.tools):
            why = TOOLS[RUN_PYTHON].why_not(self.user) or f"Give it one, such as {RUN_PYTHON}."
            raise Invalid(f"The seat has no tool to check with. {why}", *here, "check_first")
        if spec.persona:
            persona = persona_named(spec.persona, *here, "persona", even_retired=spec.persona in self._keeps)
            _apply_persona(seat, persona)
            seat.name = persona.name
        for kind, names in _ONLY_OF.items():
            if spec.kind != kind and (given := next((name for name in names if getattr(spec, name)), None)):
                raise Invalid(f"Only a seat of the kind {kind} has a {given}.", *here, given)
        if spec.kind == HUMAN:
            seat.user = self._person(spec, here)
            seat.name = seat.user.username[:60]
        elif spec.kind == AGENT:
            seat.agent = Agent(computer=self._computer(spec, here))
            if spec.cli:
                cli = cli_named(spec.cli, *here, "cli")
                seat.cli, seat.name = cli.name, seat.name if spec.persona else cli.title
        else:
            field = (*here, "model") if spec.model else ("model",)
            self.give_model(seat, spec.model or session_model or _default_model(), field)
        if spec.fallback:
            seat.fallback = self._check(spec.fallback, (*here, "fallback"))
            self._look_up(seat.fallback, seat.effort)
        return seat

    def _computer(self, spec: SeatSpec, here: Field) -> Computer | None:
        if not spec.computer:
            return None
        computer = Computer.objects.filter(user=self.user, name=spec.computer).first()
        if computer is None or not computer.connected:
            problem = f"No computer of yours named {spec.computer!r} is connected. Run `meetingroom agent serve` on it."
            raise Invalid(problem, *here, "computer")
        if spec.cli not in computer.offered:
            raise Invalid(f"{unknown('CLI', spec.cli, computer.offered)} Tick more under Settings.", *here, "cli")
        return computer

    def _person(self, spec: SeatSpec, here: Field) -> User:
        if spec.fallback:
            raise Invalid("A seat of the kind human has no fallback.", *here, "fallback")
        try:
            user = user_named(spec.user) if spec.user else self.user
        except Invalid as error:
            raise Invalid(error.problem, *here, "user") from None
        if user is None:
            raise Invalid("Name the member who takes this seat. They write in the room's page.", *here, "user")
        if not user.can_write:
            raise Invalid(f"{user.username} is a viewer, and viewers cannot take a seat.", *here, "user")
        return user

    def _check(self, model: str, field: Field) -> str:
        if model and model not in self._checked:
            try:
                self._checked[model] = check_model(model, user=self.user)
            except Invalid as error:
                raise Invalid(error.problem, *field) from None
        return self._checked.get(model, "")

    def _look_up(self, model: str, effort: str) -> Price | None:
        if model not in self._described:
            self._described[model] = described(model)
        (info, price), key = self._described[model], key_of(model, effort)
        if key not in self.reasoning and (tokens := predicted(model, effort, info)) is not None:
            self.reasoning[key] = tokens
        return price


def with_random_personas(specs: Sequence[SeatSpec]) -> list[SeatSpec]:
    """Draws a persona for each seat that asks for a random one of a group. No two seats get the same."""
    dealt_out, taken = list(specs), {spec.persona for spec in specs}
    for index, spec in enumerate(specs):
        if spec.persona.startswith(AT_RANDOM):
            slugs = slugs_in_group(spec.persona.removeprefix(AT_RANDOM), "seats", index, "persona")
            if not (free := sorted(set(slugs) - taken)):
                raise Invalid(
                    f"That group has {len(slugs)} personas, which is too few for these seats.",
                    "seats",
                    index,
                    "persona",
                )
            taken.add(slug := random.choice(free))
            dealt_out[index] = spec.model_copy(update={"persona": slug})
    return dealt_out


def suggested_model(user: User) -> str:
    """Returns what a page suggests: the default, or else the member's last model that worked. Empty with a panel."""
    if current_panel():
        return ""
    if model := default_model():
        return model
    seats = Seat.objects.filter(session__started_by=user, kind=MODEL, attempts__state=Attempt.State.ANSWERED)
    seats = seats.exclude(model__startswith=f"{LOCAL}:")
    if last := seats.order_by("-session_id", "position").values_list("model", flat=True).first():
        with suppress(Invalid):  # its provider may be gone
            find_model(last)
            return last
    return ""


def _apply_persona(seat: Seat, persona: Persona) -> None:
    seat.persona, seat.persona_version, seat.persona_prompt = persona.slug, persona.version, persona.prompt
    seat.avatar = persona.avatar_id or ""


def _default_model() -> str:
    if model := next(iter(current_panel()), "") or default_model():
        return model
    models, problems = offered_models()
    examples = f"For example: {', '.join(models[:MODELS_SUGGESTED])}." if models else " ".join(problems)
    raise Invalid(
        f"Choose a model, as provider:model, or set MEETINGROOM_MODEL or a default panel. {examples}".strip(), "model"
    )
