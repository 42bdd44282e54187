"""Fits a turn's request into its model's context window, and notes what was left out."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from meetingroom.lib.tokens import estimate_tokens
from personas.directory import is_small
from personas.providers.errors import Fault, ProviderError
from personas.providers.limits import Limits, limits_for, will_reason
from personas.providers.types import ChatMessage, ChatRequest, Effort, ModelInfo, SentPicture
from rooms.evidence import evidence_for
from rooms.files.pictures import contents_of
from rooms.files.room_files import KeptFiles, RoomFiles
from rooms.files.showing import Section, file_section
from rooms.models import RoomFile
from rooms.protocol import first_check
from rooms.protocol.coverage import unread
from rooms.protocol.prompts import TOKENS_PER_CHAT_MESSAGE, DoesNotFit, Prompt, build_prompt
from rooms.protocol.second_call import under_a_schema
from rooms.protocol.sights import MOST_NAMED, WHY, Unseen, in_a_list
from rooms.protocol.steps import Turn
from rooms.protocol.terse import build_terse_prompt
from rooms.protocol.titles import LONGEST_TITLE, title_of
from rooms.protocol.transcript import Evidence, Phase, Setup, WrapUp
from rooms.record import Record
from rooms.tools.choosing import FILE_TOOLS, RUN_PYTHON
from rooms.tools.registry import Tool

# A very small model ignores a word count, so only the limit keeps its turns short.
SMALL_OUTPUT_LIMIT, SMALL_LONG_FORM_LIMIT = 130, 220
SMALL_ANSWER_LIMIT = 500  # an answer's conclusion comes last
MOST_KEPT_FOR_TOOLS = 24_000  # tokens; otherwise a quarter of the room
KEPT_FOR_PROGRAMS = 4000
# Of the rest, what files may take. A fixed share keeps the prompt's beginning the same from turn to turn.
FILE_SHARES = (0.7, 0.4, 0.15, 0)
# For a model that writes its tool calls as text. Without this, it only describes the calls that it would make.
HOW_TO_CALL = "\n\nIf you need a tool first, reply with nothing but the call, in <tool_call> tags."
BRIEF_FILE = "the-brief.md"
FILED_BRIEF = f"It is too long to show here. Read it first, with read_file: it is the file {BRIEF_FILE}."


@dataclass(frozen=True)
class Fitted:
    """A request that fits its model, with what went into it and what was left out."""

    request: ChatRequest
    prompt: Prompt
    small_model: bool
    room_files: RoomFiles
    section: Section
    filed_brief: RoomFile | None
    limits: Limits
    without_tools: str  # why, if it should have had some
    tools: Mapping[str, Tool]  # that it may call
    earlier: tuple[Evidence, ...]  # from the tries at this turn before this one
    check: ChatRequest | None  # to be sent first, if the turn must begin with a check
    after_a_program: str | None  # if that asks for a plain program, what the seat is reminded of with its result

    @property
    def first_request(self) -> ChatRequest:
        return self.check or self.request

    @property
    def notes(self) -> list[str]:
        forgotten = {"earlier results": self.prompt.forgotten, "decisions": self.prompt.forgotten_decisions}
        earlier = [
            f"The oldest {count} of the room's {what} did not fit, and were left out."
            for what, count in forgotten.items()
            if count
        ]
        filed = ["The brief did not fit, and was given as a file."] if self.filed_brief else []
        lost = _ranges(self.prompt.lost_evidence, "E")
        unseen = [each for each in self.section.pictures.sights if each.unseen]
        names = in_a_list([each.file for each in unseen], MOST_NAMED)
        filed += [f"It did not see {names}: {WHY[each.unseen]}." for each in unseen[:1] if each.unseen]
        remarks = [self.section.note, self.without_tools, lost and f"There was no room for the evidence {lost}."]
        return [*earlier, *filed, *filter(None, remarks), *self._lost_messages()]

    def _lost_messages(self) -> list[str]:
        if self.small_model and self.prompt.dropped:
            return [f"To keep a small model on course, it was not shown {_ranges(self.prompt.dropped)}."]
        fates = [(self.prompt.dropped, "were left out"), (self.prompt.condensed, "were shortened")]
        losses = [f"{_ranges(numbers)} {fate}" for numbers, fate in fates if numbers]
        return [f"To fit {self.request.window:,} tokens, messages {' and '.join(losses)}."] if losses else []


def fit(
    record: Record,
    turn: Turn,
    model: ModelInfo,
    own_tools: Mapping[str, Tool],
    kept_files: KeptFiles,
    *,
    has_evidence: bool,
    limit: int | None,
    thinks: int,
    takes_schema: bool = True,
    takes_pictures: bool = True,
) -> Fitted:
    """Builds a turn's request so that it fits the model's window. It reads the room's files, if there are any.

    `limit` is the provider's output limit, for a seat that names none. `thinks` is the reasoning tokens that are
    expected.
    """
    seat, setup = record.seats[turn.seat.id], record.setup
    if not (seat.check_first and turn.phase in first_check.CLAIMS):
        own_tools = {name: tool for name, tool in own_tools.items() if name not in turn.barred}
    turn, schema = under_a_schema(turn, record.transcript) if turn.reask and takes_schema else (turn, None)
    effort, chosen = Effort(seat.effort) if seat.effort else None, seat.max_output_tokens or limit
    reasons = will_reason(model, effort, seen_to=bool(thinks))
    if small := is_small(seat.model):
        chosen = chosen or _limit_of_a_small_model(turn)
    limits = limits_for(
        model, reasons=reasons, chosen=chosen, raised=seat.raised_limit, thinks=thinks, window=seat.window
    )
    allowed = list(own_tools) if model.takes_tools and not (small or seat.refuses_tools) else []
    evidence = (
        evidence_for(seat.session_id, seat.pk, record.transcript.shared) if has_evidence and not turn.lean else ()
    )
    earlier = tuple(each for each in evidence if each.turn == turn.key)
    checks = {} if small else checks_among(own_tools)
    # A check is asked for under a schema, so a model that takes no tools can make one too.
    can_check = bool(checks) and (bool(allowed) or seat.check_first or turn.check_first)
    must_check = first_check.is_required(turn, of_the_seat=seat.check_first)
    must_check &= not any(each.tool in checks for each in earlier)
    setup = replace(setup, evidence=evidence, checks=tuple(checks) if can_check else ())
    room_files, brief = kept_files.of(None if turn.lean else record.files_of, setup.subjects), None
    unseen = _why_unseen(record, turn, model) if takes_pictures else Unseen.REFUSED

    def attempt(setup: Setup) -> tuple[Prompt, Section, list[str]]:
        tools = [name for name in allowed if room_files.by_path or name not in FILE_TOOLS]
        room = limits.window - limits.kept
        if described := [own_tools[name].spec for name in {*tools, *setup.checks}]:
            # Its own short programs need less room than the files or pages that it might read.
            most = MOST_KEPT_FOR_TOOLS if {*tools} - {RUN_PYTHON} else KEPT_FOR_PROGRAMS
            room -= min(room // 4, most) + estimate_tokens(str(described))
        build = build_terse_prompt if small else build_prompt
        files = partial(file_section, room_files, has_tools="read_file" in tools, unseen=unseen)
        return *_with_files(build, setup, record, turn, files if room_files.by_path else None, room), tools

    try:
        try:
            prompt, section, tools = attempt(setup)
        except DoesNotFit:
            is_long = len(setup.topic) > LONGEST_TITLE
            filed = f"# The question\n{setup.topic}\n\n{setup.brief}".strip() if is_long else setup.brief
            if "read_file" not in allowed or len(filed) <= len(FILED_BRIEF):
                raise
            room_files = room_files.with_file(brief := _as_a_file(filed))
            topic = f"{title_of(setup.topic)}\n(The whole question begins the brief.)" if is_long else setup.topic
            prompt, section, tools = attempt(setup := replace(setup, topic=topic, brief=FILED_BRIEF))
    except DoesNotFit as error:
        overflow = f" The provider had said: {seat.problem}" if seat.window and seat.problem else ""
        raise ProviderError(
            Fault.PERMANENT,
            f"The persona, the question, the brief and any proposal under review need about {error.needed:,} tokens, "
            f"and this model's window has room for {error.room:,}.{overflow}",
            remedy="Choose a model with a larger window, or start again with a shorter question or brief.",
        ) from None
    if any(entry.for_budget for entry in record.transcript.entries(WrapUp)):
        tools, checks = [], {}  # what is left covers one call
    if turn.reask or turn.lean:
        tools = []  # only now, so that a second call's prompt begins as the turn's did, and is cached
    # Such a model would hardly call one. Without them its turn's prompt begins as its check's did, and its words on
    # other seats' calls are not taken for a call of its own.
    if model.writes_calls and set(tools) <= set(checks) and (must_check or (evidence and turn.form is not None)):
        tools = []
    texts = [*prompt.chat[:-1], prompt.chat[-1] + HOW_TO_CALL * bool(tools and model.writes_calls)]
    chat = tuple(ChatMessage("assistant" if index % 2 else "user", text) for index, text in enumerate(texts))
    specs, cache_key = tuple(own_tools[name].spec for name in tools), f"{seat.session_id.hex}-{seat.pk}"
    request = ChatRequest(model.name, prompt.system, chat, 0, limits.window, cache_key, specs, opening=prompt.opening)
    request = replace(request, effort=effort, reasons=reasons, patient=seat.fell_silent, pictures=_sent(section))
    request = replace(request, schema=schema, greedy=small) if turn.reask else request
    refused = seat.refuses_tools and seat.problem
    without_tools = f"From here on it is given no tools. {seat.problem}" if refused else ""
    check, as_a_program = None, model.writes_calls and list(checks) == [RUN_PYTHON]
    if must_check and checks:
        task = first_check.program_task(turn, setup.topic) if as_a_program else first_check.task_for(checks)
        # A model that is shown the call in dispute repeats it, and so confirms its errors.
        is_second_opinion = turn.phase is Phase.CHECK and turn.sealed
        blind = attempt(replace(setup, evidence=earlier))[0] if is_second_opinion else prompt
        asked = ChatMessage("user", blind.chat[-1] + task)
        shape = first_check.schema_for(checks) if takes_schema and not as_a_program else None
        # Such a model's slips are mostly those of sampling, but without it all its seats would write one program.
        greedy = model.writes_calls and not reasons and not is_second_opinion
        check = sized(replace(request, messages=(*chat[:-1], asked), tools=(), schema=shape, greedy=greedy), limits)
        if as_a_program and takes_schema and not reasons:  # a grammar would leave no room for its thoughts
            check = replace(check, grammar=first_check.program_grammar(turn))
    elif must_check:
        without_tools = f"{without_tools} It was to begin with a check, and could be given no tool for that.".strip()
    usable = {name: own_tools[name] for name in (*tools, *(checks if check else ()))}
    return Fitted(
        sized(request, limits),
        prompt,
        small,
        room_files,
        section,
        brief,
        limits,
        without_tools,
        usable,
        earlier,
        check,
        turn.how_to_write if as_a_program else None,
    )


def _limit_of_a_small_model(turn: Turn) -> int:
    if turn.phase in (Phase.ANSWER, Phase.CHECK) and not turn.reask:
        return SMALL_ANSWER_LIMIT
    return SMALL_LONG_FORM_LIMIT if turn.long_form or turn.reask else SMALL_OUTPUT_LIMIT


def checks_among(tools: Mapping[str, Tool]) -> dict[str, first_check.CheckTool]:
    """Returns those of the tools with which a turn can begin."""
    return {
        name: first_check.CheckTool(each.spec.description, each.spec.parameters)
        for name, each in tools.items()
        if each.is_check
    }


def sized(request: ChatRequest, limits: Limits) -> ChatRequest:
    """Returns the request with as high an output limit as its prompt leaves room for."""
    limit = limits.output if limits.output == limits.kept else limits.output_after(tokens_in(request))
    return replace(request, max_tokens=limit)


def tokens_in(request: ChatRequest) -> int:
    return request.unseen_tokens + sum(estimate_tokens(text) + TOKENS_PER_CHAT_MESSAGE for _, text in request.parts())


def _with_files(
    build: Callable[..., Prompt],
    setup: Setup,
    record: Record,
    turn: Turn,
    files: Callable[..., Section] | None,
    room: int,
) -> tuple[Prompt, Section]:
    def with_share(share: float) -> tuple[Prompt, Section]:
        section = files(unread=lacking, room=int(room * share)) if files else Section()
        left = room - section.pictures.tokens
        return build(replace(setup, files=section.text), record.transcript, turn, room=left), section

    earlier = (each for each in record.transcript.posted_in(Phase.REVIEW) if each.round < turn.round)
    lacking = unread(setup.subjects, earlier) if turn.phase is Phase.REVIEW else []
    for share in FILE_SHARES[:-1] if files else ():
        with suppress(DoesNotFit):
            return with_share(share)
    return with_share(FILE_SHARES[-1])


def _why_unseen(record: Record, turn: Turn, model: ModelInfo) -> Unseen | None:
    """Says why the seat is sent no pictures, if it is not. A model of which that is unknown is tried."""
    if model.takes_pictures is False:
        return Unseen.BLIND
    if not record.files_of:
        return None
    turns = (each for each in record.transcript.messages if each.model == record.seats[turn.seat.id].model)
    return next((it.unseen for each in turns for it in each.marks.sights if it.unseen is Unseen.REFUSED), None)


def _sent(section: Section) -> tuple[SentPicture, ...]:
    contents = contents_of(section.pictures.shown) if section.pictures.shown else {}
    return tuple(
        SentPicture(str(it), it.media_type, b64encode(data).decode(), it.tokens) for it, data in contents.items()
    )


def _as_a_file(brief: str) -> RoomFile:
    """Wraps the brief in an unsaved file. Long lines are broken, since a file is read by whole lines."""
    lines = [line[at : at + 400] for line in brief.split("\n") for at in range(0, len(line) or 1, 400)]
    return RoomFile(
        pk=0, path=BRIEF_FILE, in_folder=False, size=len(brief), line_count=len(lines), text="\n".join(lines)
    )


def _ranges(numbers: Sequence[int], sign: str = "#") -> str:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{sign}{run[0]} to {sign}{run[-1]}" if len(run) > 1 else f"{sign}{run[0]}" for run in runs)
