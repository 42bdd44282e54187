"""Reads character cards, versions 1 to 3 and Pygmalion's, as JSON or inside a PNG."""

import json
import re
import struct
from base64 import b64decode
from typing import Any

from meetingroom.lib.errors import Invalid
from meetingroom.lib.frontmatter import check_size
from meetingroom.lib.jsons import refuse_too_many_values
from meetingroom.lib.text import decode
from personas.cards.card import LONGEST_NAME, ImportedCard, NoPersona, found

PNG = b"\x89PNG\r\n\x1a\n"
_OLD_KEYS = {
    "char_name": "name",
    "char_persona": "description",
    "world_scenario": "scenario",
    "example_dialogue": "mes_example",
}
_SECTIONS = {
    "system_prompt": "",
    "description": "",
    "personality": "Your personality: ",
    "scenario": "Your background: ",
    "mes_example": "How you speak, by example:\n",
    "post_history_instructions": "",
}


def read_character(text: str) -> ImportedCard:
    refuse_too_many_values(text.encode(errors="replace"))
    try:
        whole = json.loads(text)
    except json.JSONDecodeError as error:
        raise Invalid(f"Line {error.lineno}: It is not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise Invalid("It is nested too deeply, or holds a huge number.") from None
    card = whole["data"] if isinstance(whole, dict) and "spec" in whole and "data" in whole else whole
    if not isinstance(card, dict):
        raise NoPersona("It is JSON, but no character card.")
    card = {new: card[old] for old, new in _OLD_KEYS.items() if old in card} | {k: v for k, v in card.items() if v}
    is_a_package = "spec" not in whole and card.keys() & {"version", "scripts", "dependencies", "private", "license"}
    if is_a_package or not isinstance(name := card.get("name"), str):
        raise NoPersona("It is JSON, but no character card: that has a name and a description.")
    lore, left_out = _lore(card.get("character_book"))
    parts = [label + text for key, label in _SECTIONS.items() if (text := _filled_in(_text(card, key), card))]
    prompt = (
        "\n\n".join([f"You are {name.strip()}.", *parts, *(_filled_in(each, card) for each in lore)]) if parts else ""
    )
    remarks = [f"Left out {left_out} lorebook entries that depend on key words."] if left_out else []
    tags = [tag for tag in card["tags"] if isinstance(tag, str)] if isinstance(card.get("tags"), list) else []
    return found("", remarks, name=name, summary=_text(card, "creator_notes"), prompt=prompt, tags=tags)


def card_in_png(data: bytes) -> str:
    """Extracts a character card's JSON from a PNG's text chunks.

    Most cards follow the pixels, and Pillow would decode all of those to get there.
    """
    texts, at = {}, len(PNG)
    while at + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        if kind == b"tEXt":
            keyword, _, text = data[at + 8 : at + 8 + length].partition(b"\0")
            texts[keyword.lower()] = text
        at += length + 12
    if not (card := texts.get(b"ccv3") or texts.get(b"chara")):
        raise NoPersona("This picture holds no character card. Saving or sending a picture often drops it.")
    try:
        return decode(b64decode(card + b"=="))[0]
    except ValueError:
        raise Invalid("The card in this picture is damaged.") from None


def _text(card: dict[str, Any], key: str) -> str:
    if not isinstance(value := card.get(key) or "", str):
        raise Invalid("Should be text.", key)
    return value


def _lore(book: Any) -> tuple[list[str], int]:
    """Returns the lorebook entries that always apply, and the count of the others."""
    entries = book.get("entries") if isinstance(book, dict) else None
    live = (
        [each for each in entries if isinstance(each, dict) and each.get("enabled", True)]
        if isinstance(entries, list)
        else []
    )
    constant = [_text(each, "content") for each in live if each.get("constant")]
    return constant, len(live) - len(constant)


def _filled_in(text: str, card: dict[str, Any]) -> str:
    """Replaces placeholders such as {{char}} with fixed values, so that a repeated import gives the same persona."""

    def value(match: re.Match[str]) -> str:
        macro, _, argument = (match[1] or match[2]).strip().partition(":")
        match macro.lower():
            case "char" | "bot":
                return (_text(card, "nickname") or _text(card, "name")).strip()[:LONGEST_NAME]
            case "user":
                return "the user"
            case "random" | "pick":
                return re.split("::|,", argument.lstrip(":"))[0].strip()
            case "roll":
                return "1"
            case "reverse":
                return argument[::-1]
            case "start" | "original" | "comment" | "hidden_key":
                return ""
        return "" if macro.startswith("//") else match[0]

    check_size(len(text))  # before names are put in, which makes it longer
    return (
        re.sub(r"\{\{([^{}]+)\}\}|<(bot|char|user|start)>", value, text, flags=re.IGNORECASE)
        .replace("\r\n", "\n")
        .strip()
    )
