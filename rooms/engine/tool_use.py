"""Runs the tool calls of a model's turn, and keeps the growing request within the window."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from uuid import UUID

from meetingroom.lib.tokens import estimate_tokens
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import ChatMessage, ChatRequest, Completion, Exchange, ModelInfo, ToolCall, ToolResult
from personas.providers.written_calls import WrittenCalls, written_calls
from rooms.engine.fitting import Fitted, checks_among, sized, tokens_in
from rooms.protocol import first_check
from rooms.protocol.evidence import format_evidence, format_result, readable_arguments
from rooms.protocol.lines import one_line, quote
from rooms.protocol.transcript import Evidence, Span
from rooms.tools.calling import call_tool, storable
from rooms.tools.registry import TOOLS, Desk, Output

MOST_CALLS = 12
LONGEST_RESULT, SHORTEST_RESULT = 12_000, 200  # tokens
TOKENS_PER_CALL = 80
LONGEST_CALL = 2000  # characters, when a call is told of in words
SO_FAR = "# What you have done so far in this turn"
GO_ON, NO_MORE = "Go on with your task.", "You have no more tool calls. Now write your turn."

Keep = Callable[..., Awaitable[Evidence]]  # stores a call with its `Output`, and what was `said` before it


class ToolUse:
    def __init__(self, session_id: UUID, fitted: Fitted) -> None:
        self._session_id = session_id
        self.request, self._first = fitted.first_request, fitted.request
        self.is_choosing_a_check = self._had_to_check = fitted.check is not None
        self.notes: list[str] = []
        self._tools, self._has_asked_again = fitted.tools, False
        self._check = fitted.check  # until it has been made, or has failed twice
        self._program_request = None if fitted.after_a_program is None else fitted.check
        self._reminder = fitted.after_a_program
        self._checked: Evidence | None = None  # the call that has just been made, if it was a check that ran
        self._earlier = {_identity(each.tool, each.arguments): each for each in fitted.earlier}
        self.read: list[Span] = []
        self.exchanges: list[Exchange] = []
        self._room_files = fitted.room_files
        self._limits = fitted.limits
        self._room = fitted.limits.window - fitted.limits.kept
        self._calls_left = MOST_CALLS

    def with_chosen_check(self, completion: Completion) -> Completion:
        """Turns the reply to a request for a check into a call. With none, the next request asks again or goes on."""
        choice = first_check.read_choice(completion.text, checks_among(self._tools))
        written = written_calls(completion.text) if choice is None else None
        calls = completion.calls or (written.calls if written and written.is_whole else ())
        if choice is None and not calls and not self._has_asked_again:
            self.request, self._has_asked_again = _with_more(self.request, first_check.AGAIN), True
            return replace(completion, calls=())
        self.request, self.is_choosing_a_check = self._first, False
        if self.exchanges:
            self._flatten()
        if choice and choice.tool == first_check.NOTHING:
            self.notes.append(first_check.nothing_note(storable(choice.arguments)))
        elif choice:
            calls = (ToolCall("", choice.tool, choice.arguments),)
        elif not calls:
            self.notes.append("It was to begin with a check, and was asked twice, but gave none that could be read.")
        self._check = self._check if calls else None
        return replace(completion, text="", calls=calls, carried=None)

    async def answer(self, completion: Completion, keep: Keep) -> None:
        """Runs the completion's tool calls, and adds their results to the next request."""
        calls = completion.calls[: self._calls_left]
        self._calls_left -= len(calls)
        made = {(each.call.name, each.call.arguments) for exchange in self.exchanges for each in exchange.results}
        if completion.carried is None and all((call.name, call.arguments) in made for call in calls):
            self._calls_left = 0  # a model that writes its calls as text tends to go round in circles
        written = estimate_tokens(completion.text + "".join(call.arguments for call in calls))
        written += TOKENS_PER_CALL * len(calls)
        spare = self._room - tokens_in(self.request) - written - completion.exchange(()).carried_tokens
        most = self._room - tokens_in(self._flattened(whole=0)) - written
        if crowded := spare < (min(most // 2, LONGEST_RESULT) if self.exchanges else SHORTEST_RESULT):
            spare = most
        results = []
        for index, call in enumerate(calls):
            room = min(max(spare // (len(calls) - index), SHORTEST_RESULT), LONGEST_RESULT)
            desk = Desk(self._session_id, self._room_files, room, self.read)
            evidence = await self._run(call, desk, partial(keep, call, said="" if index else completion.text))
            text = format_result(evidence, None if evidence.is_quoted else room * 3)
            results.append(result := ToolResult(call, text, evidence.failed))
            spare -= estimate_tokens(result.text)
        is_first_to_run = self._had_to_check and all(each.failed for old in self.exchanges for each in old.results)
        self._checked = evidence if is_first_to_run and not evidence.failed else None
        self.exchanges.append(exchange := completion.exchange(results))
        if crowded or not self._calls_left or completion.carried is None:  # a call that came as text goes back as text
            self._flatten()
        else:
            self.request = replace(self.request, exchanges=(*self.request.exchanges, exchange))
        check, self._check = self._check, None
        if check and self._calls_left and all(each.failed for each in results):
            # A model that had to be made to check would go on to guess.
            failure = first_check.FAILED.format(evidence=format_evidence(evidence, min(room, LONGEST_CALL)))
            # Unless it samples, it writes the same again.
            self.request, self.is_choosing_a_check = replace(_with_more(check, failure), greedy=False), True
        elif is_first_to_run and evidence.failed and first_check.FAILED_NOTE not in self.notes:
            self.notes.append(first_check.FAILED_NOTE)
        self.request = sized(self.request, self._limits)

    async def _run(self, call: ToolCall, desk: Desk, keep: Callable[[Output], Awaitable[Evidence]]) -> Evidence:
        """Runs a call and records it, unless an earlier try at this turn has done so."""
        earlier = self._earlier.pop(_identity(call.name, call.arguments), None)
        if earlier and not earlier.is_quoted:  # a file is read again, since the lines that were read must be counted
            return earlier
        output = await call_tool(call, self._tools, desk)
        return earlier if earlier and earlier.result == output.text else await keep(output)

    def withdraw_tools(self) -> None:
        """Takes the tools out of the next request, so that the model must write its turn."""
        self._calls_left, self.is_choosing_a_check, self._check = 0, False, None
        self._flatten()
        self.request = sized(self.request, self._limits)

    def with_written_calls(self, completion: Completion, model: ModelInfo) -> Completion:
        """Turns a reply that is nothing but tool calls written as text into real calls.

        Amid other text, such a call is not run, since it may be quoted from a file that wants it run. Nor may it be
        posted as the seat's turn, so it raises a `ProviderError`.
        """
        if completion.calls:
            return completion
        offered = {tool.name for tool in self.request.tools}
        written = written_calls(completion.text) or WrittenCalls((), is_marked=False, is_whole=False)
        names = {call.name for call in written.calls}
        if written.is_whole and names & offered:
            return replace(completion, text="", calls=written.calls, carried=None)
        is_ours = names & ({*TOOLS, *offered} if written.is_whole or written.is_marked else offered)
        # One that can only write its calls may also tell of a call, and then go on as if it had made it.
        is_told_of = model.writes_calls and not self.exchanges and any(name in completion.text for name in offered)
        if is_ours or is_told_of or (written.is_marked and offered):
            raise ProviderError(Fault.NO_TOOLS, "The model wrote a tool call as text, where its reply should be.")
        return completion

    def _flatten(self) -> None:
        fuller = (self._flattened(whole) for whole in range(len(self.exchanges), 1, -1))
        self.request = next((each for each in fuller if tokens_in(each) <= self._room), self._flattened(whole=1))

    def _flattened(self, whole: int) -> ChatRequest:
        """Builds the request with the steps so far as plain text, and the results of only the last `whole`.

        Some providers refuse a history of calls that was edited, or one that comes without its tools.
        """
        if self._program_request and self._checked and whole and not self._first.tools:
            return self._after_its_program(self._program_request, self._checked)
        parts = [self._first.messages[-1].text, SO_FAR]
        for age, exchange in zip(range(len(self.exchanges), 0, -1), self.exchanges, strict=True):
            parts += [f"You noted:\n{quote(exchange.text)}"] * bool(exchange.text)
            parts += [_step(result, with_result=age <= whole) for result in exchange.results]
        go_on = first_check.GO_ON.format(id=self._checked.id) if self._checked else GO_ON
        last = ChatMessage("user", "\n\n".join([*parts, go_on if self._calls_left else NO_MORE]))
        tools = self._first.tools if self._calls_left else ()
        return replace(self._first, messages=(*self._first.messages[:-1], last), tools=tools)

    def _after_its_program(self, asked: ChatRequest, ran: Evidence) -> ChatRequest:
        """Goes on with the chat in which a small model wrote its check. Told of it in one message, it recites that."""
        program = ChatMessage("assistant", f"```python\n{readable_arguments(ran.arguments).strip()}\n```")
        result = f"It returned: {self.exchanges[-1].results[-1].text}\n\n{first_check.GO_ON.format(id=ran.id)}"
        return replace(
            self._first, messages=(*asked.messages, program, ChatMessage("user", f"{result} {self._reminder}".strip()))
        )


def _with_more(request: ChatRequest, text: str) -> ChatRequest:
    *earlier, last = request.messages
    return replace(request, messages=(*earlier, replace(last, text=last.text + text)))


def _identity(tool: str, arguments: str) -> tuple[str, str]:
    fields = ToolCall("", tool, arguments).fields
    return tool, arguments if fields is None else json.dumps(fields, sort_keys=True)


def _step(result: ToolResult, *, with_result: bool) -> str:
    name, arguments = one_line(result.call.name)[:100], readable_arguments(result.call.arguments)
    if not with_result:
        return f"You called {name} {one_line(arguments)[:200]}\n(Its result was left out to save space.)"
    return f"You called {name} with:\n{quote(arguments[:LONGEST_CALL])}\nIt returned: {result.text}"
