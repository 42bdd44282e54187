"""Parses and encrypts a provider's extra HTTP headers. No error repeats a value, since it may be a secret."""

import json
import os
import re
from collections.abc import Iterable, Mapping

from meetingroom.lib.errors import Invalid
from meetingroom.lib.secrets import encrypt

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)
_SET_BY_THE_CLIENT = ("host", "content-length", "content-type", "transfer-encoding", "connection")


def typed_headers(text: str) -> dict[str, str]:
    """Parses headers that were typed one to a line, as `Name: value`."""
    lines = (re.split(r"[:=]", line, maxsplit=1) for line in text.splitlines() if line.strip())
    return _checked(lines, "Write each on a line of its own, as Name: value.")


def header_variables(pairs: Iterable[str]) -> dict[str, str]:
    """Parses `NAME=VARIABLE` pairs, and checks that each environment variable is set."""
    variables = _checked((pair.split("=", 1) for pair in pairs), "Write it as NAME=VARIABLE.")
    for name, variable in variables.items():
        if not is_a_variable(variable):
            raise Invalid(f"For {name}, give the name of a variable that holds the value, not the value.")
        if not os.environ.get(variable, "").strip():
            raise Invalid(f"The variable that is given for {name} is not set. Give its name, not its value.")
    _checked(([name, os.environ[variable]] for name, variable in variables.items()), "")
    return variables


def is_a_variable(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_]\w*", name))


def stored(headers: Mapping[str, str]) -> str:
    """Returns the headers as encrypted JSON, or "" without any."""
    return encrypt(json.dumps(dict(headers))) if headers else ""


def _checked(pairs: Iterable[list[str]], how: str) -> dict[str, str]:
    headers: dict[str, str] = {}
    for pair in pairs:
        name, value = pair[0].strip(), "".join(pair[1:]).strip()
        if not (_NAME.fullmatch(name) and value):
            raise Invalid(how)
        if name.lower() in _SET_BY_THE_CLIENT:
            raise Invalid(f"The header {name} is set by Meeting Room itself.")
        if name.lower() in map(str.lower, headers):
            raise Invalid(f"The header {name} is given twice.")
        if not (value.isascii() and value.isprintable()):
            raise Invalid(f"The value of {name} holds a character that no header can carry.")
        headers[name] = value
    return headers
