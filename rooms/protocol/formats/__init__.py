"""The formats. Each of ours is one module in this package, with one `Format`."""

from collections.abc import Iterator

from meetingroom.lib.errors import Invalid
from meetingroom.lib.registry import Registry
from rooms.protocol.course import Course, Format, Role
from rooms.protocol.steps import Conclusion, Speak, Step
from rooms.protocol.transcript import Setup, Transcript

LONGEST_NAME = 40  # of a format or a role, as their columns are


class MissingFormat(Format):
    """Stands in for the format of a stored session whose plugin has gone. Its record opens, and no turn is due."""

    def role(self, name: str) -> Role:
        return Role(name, "")

    def next_step(self, setup: Setup, transcript: Transcript) -> Step:
        return Speak((), problem=why_missing(self.name))


def _offered(value: object) -> Iterator[tuple[str, Format]]:
    if isinstance(value, Format) and not value.internal:
        yield value.name, value


def _internal(value: object) -> Iterator[tuple[str, Format]]:
    if isinstance(value, Format) and value.internal:
        yield value.name, value


def _check(name: str, format_: Format) -> None:
    if not format_.roles:
        raise Invalid("It has no role.")
    if any(len(each) > LONGEST_NAME for each in (name, *(role.name for role in format_.roles))):
        raise Invalid(f"Its name, and each role's, may have {LONGEST_NAME} characters.")


FORMATS = Registry("format", __name__, _offered, _check)  # those that a scenario can name
_INTERNAL = Registry("internal format", __name__, _internal, _check)


def format_named(name: str) -> Format:
    """Returns the format with that name, or a `MissingFormat` if none is installed."""
    found = _INTERNAL.get(name) or FORMATS.get(name)
    return found or MissingFormat(name, (Role("", ""),), _nothing, _nothing, lambda _: Conclusion(), blind_first=False)


def why_missing(name: str) -> str:
    """Returns why a format cannot be run here, or nothing if it can."""
    if name in FORMATS or name in _INTERNAL:
        return ""
    return f"The format {name} is not installed. `meetingroom plugins` lists what is."


def next_step(setup: Setup, transcript: Transcript) -> Step:
    return format_named(setup.format).next_step(setup, transcript)


def _nothing(_: Course) -> None:
    pass
