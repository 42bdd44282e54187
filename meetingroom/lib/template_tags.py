"""The filters and tags that every template has, with no `load`."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any
from zlib import crc32

from django.template import Context, Library
from django.utils.safestring import SafeString, mark_safe

from meetingroom.lib.markdown import render
from meetingroom.lib.wording import usd, words

HUES = 8  # in base.css

Variables = Callable[[Context], dict[str, Any]]

_fills: dict[str, list[tuple[str, Variables]]] = defaultdict(list)

register = Library()
register.filter(usd)
register.filter("markdown", render)
register.filter(words)


def fill_slot(name: str, template: str, variables: Variables) -> None:
    """Has `template` shown wherever a lower app's page has that slot. `variables` is called once for a page."""
    _fills[name].append((template, variables))


@register.simple_tag(takes_context=True)
def slot(context: Context, name: str) -> SafeString:
    """Marks a place that a higher app may fill, so that the page need not know that app."""
    assert context.template
    known: dict[Any, Any] = context.render_context.dicts[0]
    parts = []
    for template, variables in _fills[name]:
        if variables not in known:
            known[variables] = variables(context)
        with context.push(known[variables]):
            parts.append(context.template.engine.get_template(template).render(context))
    return mark_safe("".join(parts))


@register.filter
def duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


@register.filter
def initials(name: str) -> str:
    words = name.split()
    return (words[0][0] + words[-1][0] if len(words) > 1 else name[:2]).upper()


@register.filter
def item(mapping: Mapping[Any, Any], key: object) -> object:
    return mapping.get(key)


@register.filter
def digest(text: str) -> int:
    """Returns a checksum for a field's id, so that a page keeps what was typed only until the stored text changes."""
    return crc32(text.encode())


@register.filter
def hue(text: str) -> int:
    """Returns a stable index of a colour in base.css for a text."""
    return crc32(text.encode()) % HUES
