"""A format is one module in this package, with one `Format`."""

from meetingroom.lib.discovery import instances_in
from rooms.protocol.course import Format
from rooms.protocol.steps import Step
from rooms.protocol.transcript import Setup, Transcript

_ALL = {each.name: each for each in instances_in(__name__, Format)}
FORMATS = {name: each for name, each in _ALL.items() if not each.internal}  # those that a scenario can name


def format_named(name: str) -> Format:
    return _ALL[name]


def next_step(setup: Setup, transcript: Transcript) -> Step:
    return _ALL[setup.format].next_step(setup, transcript)
