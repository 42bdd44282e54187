import re
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from django import template
from django.template.base import Parser, TextNode, Token, TokenType

from rooms.launchers.clis import CLIS
from rooms.models import AGENT, HUMAN
from rooms.planning.caps import describe_caps
from rooms.protocol.standing import Firmness
from rooms.protocol.steps import EndReason, Verdict
from rooms.types.artifacts import CHOICES
from rooms.types.requests import CLI_PREFIX
from rooms.types.states import Status

register = template.Library()
register.filter("caps", describe_caps)


class Label(NamedTuple):
    """The text of a chip, and the CSS class that colours it."""

    text: str
    tone: str = ""


VERDICTS: dict[str, Label] = {
    Verdict.AGREED: Label("Agreed", "good"),
    Verdict.APPROVE: Label("Approved", "good"),
    Verdict.REQUEST_CHANGES: Label("Changes requested", "bad"),
    Verdict.NO_AGREEMENT: Label("No agreement", "warn"),
}
_FIRMNESS: dict[str, Label] = {
    Firmness.AGREED_AT_ONCE: Label("Agreed at once", "good"),
    Firmness.AGREED_AFTER_A_CHECK: Label("Agreed after a check", "good"),
    Firmness.SPLIT: Label("Split", "warn"),
    Firmness.ALONE: Label("One answer only", "warn"),
}
_STATUSES: dict[str, Label] = {
    Status.RUNNING: Label("Live", "good live"),
    Status.PAUSED: Label("Paused", "warn"),
    Status.QUEUED: Label("Queued"),
}
_EARLY_ENDS: dict[str, Label] = {
    EndReason.FAILED: Label("Failed", "bad"),
    EndReason.BLOCKED: Label("Blocked", "warn"),
    EndReason.BUDGET: Label("Budget reached", "warn"),
    EndReason.STOPPED: Label("Stopped"),
}


@register.tag
def unindent(parser: Parser, _: Token) -> TextNode:
    """Strips the indentation from the rest of a template when it is compiled, for one that a page repeats often."""
    for token in parser.tokens:
        if isinstance(token, Token) and token.token_type is TokenType.TEXT:
            token.contents = re.sub(r"\n\s+", "\n", token.contents)
    return TextNode("")


@register.filter
def status_label(session: Any) -> Label:
    """Sums up a session's state. A decision outranks the verdict.

    It takes a public headline too, which tells neither of that nor what the session waits for.
    """
    if decision := getattr(session, "decision", None):
        return choice_label(decision["choice"])
    if session.status == Status.RUNNING and getattr(session, "awaits", "") == HUMAN:
        return Label("Waiting for a person", "warn")
    if session.status == Status.RUNNING and getattr(session, "stalled", False):
        return Label("Gone quiet", "warn")
    label = _STATUSES.get(session.status) or _EARLY_ENDS.get(session.end_reason) or VERDICTS.get(session.verdict)
    return label or firmness_label(session.firmness)


@register.filter
def choice_label(choice: str) -> Label:
    return Label(CHOICES[choice], "bad" if choice == "rejected" else "good")


@register.filter
def firmness_label(firmness: str) -> Label:
    return _FIRMNESS.get(firmness, Label("Finished", "cite"))


@register.filter
def before_colon(text: str) -> str:
    return text.partition(":")[0]


@register.filter
def short_model(ref: str) -> str:
    """Shortens a model's reference by its maker or folder: `local:SmolLM2-1.7B-Instruct`."""
    provider, colon, name = ref.partition(":")
    return f"{provider}{colon}{PureWindowsPath(name).name}"  # which splits on both kinds of slash


@register.filter
def tools_field(names: object) -> str:
    """Encodes a seat's tools for a form field, which must tell no tools from the usual ones."""
    return " ".join(["only", *names]) if isinstance(names, list) else ""


@register.filter
def wish_field(wish: object) -> str:
    """Encodes a seat's own yes or no for a form field. It is empty if the seat has no wish of its own."""
    return {"True": "yes", "False": "no"}.get(str(wish), "")


@register.filter
def own_wishes(seat: Any) -> str:
    """Says where a seat of a form departs from the form's ticks. It is a spec, or a row as it was sent."""
    fields, wishes = dict(seat), []
    if (tools := fields.get("tools")) is not None:
        wishes.append(f"has its own tools ({', '.join(tools) or 'none'})")
    if (checks := fields.get("check_first")) is not None:
        wishes.append("begins with a check" if checks else "need not begin with a check")
    return f"Whatever is ticked below, this seat {' and '.join(wishes)}." if wishes else ""


@register.filter
def evidence_ids(calls: list[Any]) -> str:
    return ", ".join(f"E{call.number}" for call in calls)


@register.filter
def cli_title(name: str) -> str:
    return CLIS[name].title if name in CLIS else "an agent"


@register.simple_tag
def join_command(code: str, cli: str, server_url: str) -> str:
    """The command that connects an agent to its seat."""
    return f"meetingroom agent join {code} --url {server_url}" + f" --cli {cli}" * bool(cli)


@register.filter
def taker(seat: Any, starter: object) -> str:
    """The value of a seat's "Taken by" field. A form's seats are specs, or rows as they were sent."""
    fields = seat if isinstance(seat, dict) else dict(seat)
    if fields["kind"] == AGENT:
        return f"{CLI_PREFIX}{fields['cli']}@{fields['computer']}"
    return str(fields["user"] or starter) if fields["kind"] == HUMAN else ""
