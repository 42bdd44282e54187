"""Reads and writes personas as Markdown: plain, with our own frontmatter, or with that of a Claude Code subagent."""

import re
from pathlib import PurePosixPath
from typing import Any

from meetingroom.lib import frontmatter
from personas.cards.card import LONGEST_NAME, Card, ImportedCard, found
from personas.models import Persona

# Some collections give every file the same name, and tell them apart by folder.
_FIXED_NAMES = ("system", "soul", "prompt", "agent", "skill", "index")
_KEYS = (
    "name|description|summary|group|tags|tools|disallowedTools|model|color|permissionMode|maxTurns|skills|mcpServers|"
    "hooks|memory|background|isolation|emoji|vibe|author|services"
)
_NOT_CARRIED = ("tools", "model", "hooks", "mcpServers", "skills")


def read_markdown(text: str, path: PurePosixPath) -> ImportedCard:
    document = frontmatter.parse(text, otherwise=_loose_fields)
    fields, by_folder = document.fields, path.stem.lower() in _FIXED_NAMES and path.parent.name
    stem = PurePosixPath(path.parent.name).stem if by_folder else path.stem
    heading = re.match(rf"# +(\S.{{0,{LONGEST_NAME - 1}}})$", document.body.partition("\n")[0].rstrip("# "))
    name = fields.get("name") or (heading[1] if heading and not by_folder else _as_a_name(stem))
    ignored = [key for key in _NOT_CARRIED if fields.get(key)]
    remarks = [f"Ignored: {', '.join(ignored)}."] if ignored else []
    with document.naming_lines():
        own = {key: fields.get(key) for key in ("group", "tags")}
        summary = fields.get("summary") or _first_words(fields.get("description"))
        return found(stem, remarks, name=name, summary=summary, prompt=document.body, **own)


def as_markdown(persona: Persona | Card) -> str:
    fields = {"name": persona.name, "summary": persona.summary, "group": persona.group, "tags": persona.tags or None}
    return frontmatter.write(fields, persona.prompt)


def _loose_fields(text: str) -> dict[str, Any]:
    """Parses frontmatter that is not valid YAML.

    Many descriptions hold a bare colon, or lines such as `user: …`. So only a known key starts a field.
    """
    _, *pieces = re.split(rf"^({_KEYS}):", text, flags=re.MULTILINE)
    fields: dict[str, Any] = {}
    for key, value in zip(pieces[::2], pieces[1::2], strict=True):
        fields.setdefault(key, value.strip())
    if not {"description", "summary"} & fields.keys():
        return {}
    tags = [tag.strip(" -'\"") for tag in re.split(r"[,\n]", fields.get("tags", "").strip("[]"))]
    return {key: value.lstrip("|>-\n ").partition("\n")[0].strip("'\" ") for key, value in fields.items()} | {
        "tags": tags
    }


def _first_words(description: Any) -> str:
    """Returns a description without the examples that tell Claude Code when to use the subagent."""
    return re.split(r"\\n|Examples?:|<example>", description)[0] if isinstance(description, str) else ""


def _as_a_name(stem: str) -> str:
    words = re.sub(r"[-_]+", " ", stem).strip() or "Persona"
    return words[0].upper() + words[1:]
