from pathlib import PureWindowsPath
from typing import Any

from django import template

from rooms.launchers.clis import CLIS
from rooms.models import AGENT
from rooms.planning.caps import describe_caps
from rooms.types.requests import CLI_PREFIX

register = template.Library()
register.filter("caps", describe_caps)


@register.filter
def short_model(ref: str) -> str:
    """Without the maker or the folder: `local:SmolLM2-1.7B-Instruct`."""
    provider, _, name = ref.partition(":")
    return f"{provider}:{PureWindowsPath(name).name}"  # which splits on both kinds of slash


@register.filter
def tools_field(names: object) -> str:
    """A form must tell a seat with no tools from one with the usual ones."""
    return " ".join(["only", *names]) if isinstance(names, list) else ""


@register.filter
def cli_title(name: str) -> str:
    return CLIS[name].title if name in CLIS else "an agent"


@register.filter
def taker(seat: Any) -> str:
    """The value of a seat's "Taken by" field. A form's seats are specs, or rows as they were sent."""
    fields = seat if isinstance(seat, dict) else dict(seat)
    return f"{CLI_PREFIX}{fields['cli']}@{fields['computer']}" if fields["kind"] == AGENT else str(fields["user"])
