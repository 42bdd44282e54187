"""The pieces that Markdown documents are put together from."""

import re
from collections.abc import Iterable

import yaml


def escape_markdown(text: str) -> str:
    """Puts text on one line, and escapes its Markdown."""
    return re.sub(r"[\\`*_\[\]<>&|~]|^[#+=-]|#$", r"\\\g<0>", " ".join(text.split()))


def with_frontmatter(fields: dict[str, object], body: str) -> str:
    return f"---\n{yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=1000)}---\n\n{body}"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}".rstrip() for line in lines)


def section(heading: str, body: str) -> str:
    return f"## {heading}\n\n{body}" if body.strip() else ""


def document(*blocks: str) -> str:
    return "\n\n".join(block.strip("\n") for block in blocks if block.strip()) + "\n"
