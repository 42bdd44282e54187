"""Markdown files with YAML frontmatter, read so that every error can name its line."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from meetingroom.lib.errors import Invalid

MOST_BYTES = 256 * 1024
DEEPEST, MOST_VALUES = 30, 20_000
_FENCE = re.compile(r"^---+[ \t]*$", re.MULTILINE)
FieldPath = tuple[str | int, ...]


class NotYaml(Invalid):
    pass


@dataclass
class Document:
    body: str
    fields: dict[str, Any] = field(default_factory=dict)
    lines: dict[FieldPath, int] = field(default_factory=dict)

    @contextmanager
    def naming_lines(self, prefix: str = "") -> Iterator[None]:
        """Adds the line to a refusal that is about one of these fields."""
        try:
            yield
        except Invalid as error:
            paths = (error.field[:length] for length in range(len(error.field), 0, -1))
            line = next((self.lines[path] for path in paths if path in self.lines), None)
            raise Invalid(f"{prefix}Line {line}: {error}" if line else str(error)) from None


def read_file(path: Path) -> str:
    try:
        check_size(path.stat().st_size)
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid("This is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise Invalid(f"Cannot be read: {error.strerror}.") from None


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise Invalid(f"Too large: the limit is {MOST_BYTES // 1024} KB.")


def parse(source: str, *, otherwise: Callable[[str], dict[str, Any]] = lambda _: {}) -> Document:
    """Splits a file into its frontmatter's fields and its body. `otherwise` may read frontmatter that is not YAML."""
    check_size(len(source.encode()))
    source = re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff"))
    if "\0" in source:
        line = source.count("\n", 0, source.index("\0")) + 1
        raise Invalid(f"Line {line}: Holds a NUL character, so it is not text. Save it as UTF-8.")
    opening = _FENCE.search(source)
    if not opening or source[: opening.start()].strip():
        return Document(source.strip())
    above = "\n" * source.count("\n", 0, opening.start())  # keeps YAML's line numbers the file's
    closing = _FENCE.search(source, opening.end())
    if not closing:
        raise Invalid(f"Line {len(above) + 1}: The frontmatter that opens here is never closed by a line of ---.")

    document = Document(source[closing.end() :].strip())
    text = above + source[opening.end() : closing.start()]
    try:
        fields = read_yaml(text, "The frontmatter", document.lines) or {}
    except NotYaml:
        if not (fields := otherwise(text)):
            raise
        document.lines = {}
    if not isinstance(fields, dict):
        raise Invalid(f"Line {len(above) + 2}: The frontmatter should be lines of name: value.")
    document.fields = fields
    return document


def read_yaml(text: str, what: str, lines: dict[FieldPath, int]) -> Any:
    """Parses YAML with every scalar as text, and adds each field's line to `lines`. `what` names it in errors."""
    try:
        _refuse_what_would_be_costly(text, what)
        root = yaml.compose(text, yaml.CBaseLoader)
        return _value(root, (), lines) if root else None
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # newer versions of the parser have a limit of their own
            raise Invalid(f"{what} is nested too deeply.") from None
        marks = (error.context_mark, error.problem_mark)
        where = " to ".join(dict.fromkeys(str(mark.line + 1) for mark in marks if mark))
        hint = "Indent with spaces, close every bracket, and put quotes around a value that holds a colon."
        hint = "Write a backslash as two." if "escape" in str(error.problem) else hint
        raise NotYaml(f"Line {where}: {what} is not valid YAML: {error.problem}. {hint}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise Invalid(f"Line {line}: {what} holds a control character.") from None
    except UnicodeError:
        raise Invalid(f"{what} holds something that is no character.") from None


def write(fields: dict[str, Any], body: str) -> str:
    """Returns a Markdown file with the fields as its frontmatter, without those that are empty."""
    given = {name: value for name, value in fields.items() if value not in ("", None)}
    head = yaml.dump(given, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=False, width=1000)
    return f"---\n{head}---\n{body}".rstrip() + "\n"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _refuse_what_would_be_costly(text: str, what: str) -> None:
    """Refuses aliases, deep nesting and too many values, while reading and before anything is built."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, yaml.CBaseLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):  # a few nested ones expand to gigabytes
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise Invalid(f"Line {line}: YAML aliases are not allowed. Write the value out, or quote it.")
        if depth > DEEPEST:
            raise Invalid(f"{what} is nested too deeply.")
        if count > MOST_VALUES:
            raise Invalid(f"{what} has too many values: the limit is {MOST_VALUES:,}.")


def _value(node: yaml.Node, path: FieldPath, lines: dict[FieldPath, int]) -> Any:
    """Converts a node. Scalars stay text, for the field's own type to read: `side: No` is the word, not False."""
    lines.setdefault(path, node.start_mark.line + 1)
    if isinstance(node, yaml.ScalarNode):
        return None if not node.style and node.value in ("", "~", "null") else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, (*path, index), lines) for index, item in enumerate(node.value)]
    fields = {}
    for key, value in node.value:
        name, line = str(key.value), key.start_mark.line + 1
        if name in fields:
            raise NotYaml(f"Line {line}: {name!r} is given twice.")
        lines[*path, name] = line
        fields[name] = _value(value, (*path, name), lines)
    return fields
