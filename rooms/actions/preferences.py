"""Stores the choices that pages remember."""

from collections.abc import Mapping

from meetingroom.accounts.models import User
from rooms.models import AskChoice, Defaults


def remember_ask_choices(user: User, choices: Mapping[str, object]) -> None:
    AskChoice.objects.update_or_create(user=user, defaults={"choices": choices})


def remember_setup_step(step: str) -> None:
    """Notes where the set-up wizard was left. An empty step means that it is done."""
    Defaults.change(setup_step=step)
