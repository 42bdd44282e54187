"""The `[[mcp_servers]]` of config.toml: how each is reached, which tools are allowed, and who may use them."""

import os
import re
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, HttpUrl, field_validator, model_validator

from meetingroom.accounts.models import User
from meetingroom.lib.config_file import Section, each_table
from meetingroom.lib.errors import Invalid
from meetingroom.lib.validation import Input, Text, validate

SEPARATOR, EVERY = "__", "*"
LONGEST_NAME = 64  # that every provider takes for a tool
SHORTEST_SECRET = 8  # to hide a shorter value from a result would garble it
_VARIABLE = re.compile(r"\$\{(\w+)\}")


class Server(Input):
    model_config = ConfigDict(str_strip_whitespace=False)

    name: str = Field(max_length=30)
    argv: list[Text] = Field([], repr=False)
    env: dict[Text, Text] = Field({}, repr=False)
    url: str = Field("", repr=False)
    headers: dict[str, str] = Field({}, repr=False)
    tools: list[Annotated[Text, Field(min_length=1)]] = Field(min_length=1)
    members: list[str] = []  # who may use it, besides admins and the operator
    reach: str = Field("", max_length=300)
    timeout_seconds: float = Field(30, gt=0, le=600)

    @field_validator("name")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9-])*", name):
            raise ValueError(
                "Begin with a letter, and use letters, digits, dashes and single underscores between them."
            )
        return name

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if (parsed := HttpUrl(url)).username or parsed.password:
            raise ValueError("Leave the user name and password out of the address. Send them in `headers`.")
        return str(parsed)

    @field_validator("tools")
    @classmethod
    def _are_named(cls, tools: list[str]) -> list[str]:
        if any(EVERY in each for each in tools):
            raise ValueError("Name each tool, so that one which the server gains later is not allowed unseen.")
        return list(dict.fromkeys(tools))

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if bool(self.argv) == bool(self.url):
            raise ValueError("Give either `argv` or `url`.")
        if (self.argv and self.headers) or (self.url and self.env):
            raise ValueError("`headers` go with `url`, and `env` goes with `argv`.")
        if len(self.allowed) < len(self.tools):
            raise ValueError("Two of its tools differ only in signs that a tool's name cannot have. Allow one of them.")
        return self

    @property
    def allowed(self) -> dict[str, str]:
        """The server's own name of each allowed tool, by the name that seats know."""
        return {_fitted(f"{self.name}{SEPARATOR}{tool}"): tool for tool in self.tools}

    @property
    def place(self) -> str:
        """What it is, without the path or the arguments, which may hold a secret."""
        return f"the server at {urlsplit(self.url).hostname}" if self.url else f"the command {Path(self.argv[0]).name}"

    def is_open_to(self, user: User | None) -> bool:
        """Whether a user, or the operator, may give its tools to seats."""
        if user is None or user.is_admin:
            return True
        return user.can_write and bool({EVERY, user.username.casefold()} & {each.casefold() for each in self.members})

    def filled_in(self) -> dict[str, str]:
        """Returns its headers or its environment, with the value of each `${VARIABLE}` put in."""

        def value_of(match: re.Match[str]) -> str:
            if value := os.environ.get(match[1], "").strip():
                return value
            raise Invalid(f"The server {self.name} needs the variable {match[1]}, which is not set.")

        return {name: _VARIABLE.sub(value_of, text) for name, text in (self.headers | self.env).items()}

    def without_secrets(self, text: str, *, is_an_error: bool = True) -> str:
        """Hides what the server was given, in case it repeats that. From an error, it hides all that may be secret."""
        given = list((self.headers | self.env).values())
        secrets = {os.environ.get(name, "").strip() for each in given for name in _VARIABLE.findall(each)}
        secrets |= {value.rpartition(" ")[2] for value in self.headers.values()}  # as after "Bearer"
        if is_an_error:
            address = urlsplit(self.url)
            secrets |= {*given, address.query, address.path if len(address.path) > SHORTEST_SECRET else ""}
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= (3 if is_an_error else SHORTEST_SECRET):
                text = text.replace(secret, "[hidden]")
        return text


def _fitted(name: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return (
        plain if len(plain) <= LONGEST_NAME else f"{plain[: LONGEST_NAME - 7]}_{sha256(name.encode()).hexdigest()[:6]}"
    )


def _servers(tables: object) -> dict[str, Server]:
    servers: dict[str, Server] = {}
    for index, server in enumerate(each_table("mcp_servers", tables, lambda table: validate(Server, table))):
        if servers.setdefault(server.name, server) is not server:
            raise Invalid("Another server has that name.", index, "name")
    return servers


SERVERS = Section("mcp_servers", _servers)
