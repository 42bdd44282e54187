from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from artifacts.archive.snippets import Snippet
from meetingroom.lib.text import plain
from rooms.templatetags.rooms import Label
from rooms.types.artifacts import DeliveryOut

register = template.Library()
register.filter(plain)


@register.filter
def delivery_tone(delivery: DeliveryOut) -> str:
    return {"delivered": "good", "failed": "bad"}.get(delivery.state, "warn")


@register.filter
def highlighted(snippet: Snippet) -> SafeString:
    """A search result's snippet as HTML, with the matching words marked."""
    pieces = ((before, match and format_html("<mark>{}</mark>", match)) for before, match in snippet.pieces())
    return format_html_join("", "{}{}", pieces)


@register.filter
def standing_label(standing: str) -> Label | None:
    """Marks a wiki page that cannot be taken as fact."""
    labels = {"advice": Label("Advice", "warn"), "rejected": Label("From a rejected outcome", "bad")}
    return labels.get(standing)
