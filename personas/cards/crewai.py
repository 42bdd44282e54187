"""Reads personas from CrewAI's agents.yaml."""

import re
from collections.abc import Iterator
from typing import Any

from meetingroom.lib.errors import Invalid
from meetingroom.lib.frontmatter import FieldPath, check_size, read_yaml
from personas.cards.card import ImportedCard, NoPersona, found

KEYS = ("role", "goal", "backstory")
_VARIABLE = re.compile(r"\{([A-Za-z_]\w*)\}")


def read_crew(text: str) -> Iterator[ImportedCard | Invalid]:
    check_size(len(text.encode()))
    lines: dict[FieldPath, int] = {}
    agents = read_yaml(text, "It", lines)
    if not (isinstance(agents, dict) and any(isinstance(each, dict) and "role" in each for each in agents.values())):
        raise NoPersona("It has no CrewAI agents: entries with a role, a goal and a backstory.")
    for key, agent in agents.items():
        try:
            yield _persona(key, agent)
        except Invalid as error:
            yield Invalid(f"Line {lines[key,]}: {key[:80]}: {error}")


def _persona(key: str, agent: Any) -> ImportedCard:
    texts = [agent.get(name) or "" for name in KEYS] if isinstance(agent, dict) else [""]
    if not (texts[0] and all(isinstance(text, str) for text in texts)):
        raise Invalid("An agent has a role, a goal and a backstory, each of them text.")
    name = _VARIABLE.sub("", texts[0]).strip() or key
    goal, backstory = (
        _VARIABLE.sub(lambda match: f"the {match[1].replace('_', ' ')}", text).strip() for text in texts[1:]
    )
    prompt = "\n\n".join(
        filter(None, [f"You are: {' '.join(name.split())}.", goal and f"Your goal: {goal}", backstory])
    )
    remarks = ["Its variables were put into words."] if _VARIABLE.search(" ".join(texts)) else []
    return found(key, remarks, name=name, summary=goal, prompt=prompt)
