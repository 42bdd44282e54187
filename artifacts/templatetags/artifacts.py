"""How the rooms' pages get at what sessions leave, which their views cannot import."""

from django import template

from artifacts.archive.snippets import plain
from artifacts.delivery.config import current_sinks
from artifacts.pages.outcome import Aftermath
from meetingroom.accounts.models import User
from rooms.models import Session

register = template.Library()


@register.simple_tag
def aftermath(session: Session, user: User) -> Aftermath:
    return Aftermath(session, user)


@register.simple_tag
def sink_names() -> list[str]:
    return [str(sink) for sink in current_sinks().values()]


register.filter(plain)
