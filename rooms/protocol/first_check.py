"""The check with which a turn may have to begin. It is asked for under a schema, which every wire protocol can do.

A model that is merely offered a tool often ignores it, and some servers can neither force a call nor parse one.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rooms.protocol.lines import one_line, quote
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Phase

NOTHING = "nothing"
LONGEST_REASON = 300
# The turns in which a seat makes a claim of its own.
CLAIMS = (Phase.ANSWER, Phase.CHECK, Phase.DISCUSSION, Phase.REVIEW, Phase.DEFENCE)

TASK = """

# First, a check
Do not write your turn yet. Choose the point that decides it, and check that point with a tool. You will then be shown \
the result. Reply with one JSON object, and nothing else. Its "tool" is one of these, and its "input" is a string:
{tools}
- "nothing": only if no tool could bear on it. The input says why."""
# Inside a JSON string a small model loses track of its lines and brackets, and given an example it copies that.
LONGEST_REPEATED = 2000  # characters of a question
PROGRAM = """

# First, a check
Do not write your turn yet. Reply with only a short Python program, in a ```python block, that {does}
Use plain loops that try every case, and no formula, function or comment. For dates, use datetime. If no program can \
help, reply only "NOTHING: " and why."""
FAILED = "\n\nYour check failed:\n{evidence}\n\nMend it, and reply in the same way again."
GO_ON = "Now write your turn. Say what the check found, go by that and cite it as [{id}], and end as your task says."
FOUND_NOTHING = "It was to begin with a check, and found nothing to check"
FAILED_NOTE = "Its opening check failed."
AGAIN = "\n\nYour last reply was not of that shape. Give only what was asked for."
FOR_AN_AGENT = (
    "Begin this turn with a check: call {tools} on the point that decides it, and cite the result. If nothing can be "
    "checked, give send_message the reason as nothing_to_check."
)


@dataclass(frozen=True)
class CheckTool:
    description: str
    parameters: Mapping[str, Any]  # a JSON Schema

    @property
    def lone_text(self) -> str | None:
        """The name of the one argument that it needs, if that is a text."""
        match self.parameters.get("required"):
            case [str(name)] if self.parameters.get("properties", {}).get(name, {}).get("type") == "string":
                return name
        return None


@dataclass(frozen=True)
class Choice:
    tool: str  # or NOTHING
    arguments: str  # JSON; or the reason


def is_required(turn: Turn, *, of_the_seat: bool) -> bool:
    """Whether the turn must begin with a check, by its format's wish or by its seat's setting."""
    return not turn.reask and (turn.check_first or (of_the_seat and turn.phase in CLAIMS))


def task_for(tools: Mapping[str, CheckTool]) -> str:
    def line(name: str, tool: CheckTool) -> str:
        shape = f"its {tool.lone_text}" if tool.lone_text else f"its arguments in JSON: {json.dumps(tool.parameters)}"
        return f'- "{name}": {tool.description} The input is {shape}.'

    return TASK.format(tools="\n".join(line(*each) for each in tools.items()))


def program_task(turn: Turn, topic: str) -> str:
    """Returns the task for a small model whose only check is a program. It needs the question again, at the end."""
    answers = turn.phase in (Phase.ANSWER, Phase.CHECK) and len(topic) <= LONGEST_REPEATED
    return PROGRAM.format(
        does=f"prints the answer to this:\n{quote(topic)}" if answers else "tests the deciding point."
    )


def program_grammar(turn: Turn) -> str:
    """Returns that task's grammar. Without one, the model answers in prose, or writes on long after its program.

    Among conclusions that all have figures it cannot decline, or it would do so just to argue.
    """
    has_figures = bool(turn.choices) and all(re.search(r"\d", each) for each in turn.choices)
    declining = "" if has_figures else r' | "NOTHING: " [^\n]{1,200}'
    return rf'root ::= "\n"? ("```python\n" [^`]+ "```"{declining})'


def schema_for(tools: Mapping[str, CheckTool]) -> dict[str, Any]:
    properties = {"tool": {"type": "string", "enum": [*tools, NOTHING]}, "input": {"type": "string"}}
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def read_choice(reply: str, tools: Mapping[str, CheckTool]) -> Choice | None:
    """Reads the object, also amid other words. Or else reads a program in a fence, or a refusal to write one."""
    for _, opening in zip(range(10), re.finditer(r"\{", reply), strict=False):
        with suppress(ValueError, RecursionError):
            match json.JSONDecoder(strict=False).raw_decode(reply, opening.start())[0]:
                case {"tool": str(name), **rest} if name.strip().casefold() == NOTHING:
                    return Choice(NOTHING, one_line(str(rest.get("input") or ""))[:LONGEST_REASON])
                case {"tool": str(name), "input": given} if name in tools:
                    return Choice(name, _arguments(tools[name], given))
    program = re.search(r"^```(?:python|py)?\n(.*?)(?:^```|```\Z)", reply[:20_000], re.DOTALL | re.MULTILINE)
    if program and "run_python" in tools:
        # A guess at its end is valid Python, and readers would take it for the result.
        return Choice("run_python", json.dumps({"code": re.sub(r"(?m)^Answer:[^\n=]*\n?\Z", "", program[1])}))
    declined = re.match(r"\W{0,9}NOTHING\b[*_:]*(.*)", reply)
    return Choice(NOTHING, one_line(declined[1])[:LONGEST_REASON]) if declined else None


def nothing_note(reason: str) -> str:
    return f"{FOUND_NOTHING}: {reason}" if reason else f"{FOUND_NOTHING}."


def _arguments(tool: CheckTool, given: object) -> str:
    if not isinstance(given, str):
        return json.dumps(given)
    if not (name := tool.lone_text):
        return given
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(given), dict) and name in fields:  # it gave all the arguments anyway
            return given
    return json.dumps({name: given})
