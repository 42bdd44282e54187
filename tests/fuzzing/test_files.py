"""A damaged file is read, or refused in words."""

import json
import struct
from base64 import b64encode

import pytest

from meetingroom.evaluation.questions import read_questions
from meetingroom.lib.batches import Source, read_source
from meetingroom.lib.errors import Invalid
from personas.cards.character import PNG
from personas.cards.reading import read_batch
from rooms.planning.scenario_files import read_scenario
from tests.fuzzing.damage import assert_storable, with_an_odd_value, with_odd_bytes

CHARACTER = {
    "name": "Sage",
    "description": "{{char}} asks {{user}} {{random:a,b}}.",
    "creator_notes": "Calm.",
    "nickname": "S",
    "tags": ["calm"],
    "character_book": {"entries": [{"content": "Lore.", "constant": True}]},
}
CARD = json.dumps({"spec": "chara_card_v2", "data": CHARACTER})
PERSONAS = {
    "sage.json": CARD,
    "sage.md": '---\nname: "Sage"\ndescription: "Calm."\ntags: [calm, "old"]\ntools: Read\n---\n# Sage\nAsk why.\n',
    "prompts.csv": 'act,prompt\nSage,"Ask ${what:why}, twice. My first request is ""x"""\nCritic,Doubt it.\n',
    "agents.yaml": '"sage":\n  role: "{topic} sage"\n  goal: >\n    Ask why\n  backstory: "Old."\n',
}
SCENARIO = """---
title: "Review"
format: deliberation
rounds: 3
seats:
  - {role: answerer, persona: "skeptic", tools: [read_file]}
  - {role: reviewer, model: "lab:beta"}
budget: {usd: 1.00}
---
Judge it.
"""
QUESTIONS = (
    '{"question": "2 + 2?", "answer": 4}\n{"question": "Why?", "answer": "1/2"}',
    'question,answer\n"A, B?",B\n',
)


def assert_read_or_refused(name, data):
    batch = read_batch([Source(name, data)])
    assert_storable(*batch.problems)
    for _, found in batch.personas:
        assert_storable(found.slug, found.card.name, found.card.prompt, found.card.summary, *found.card.tags)


@pytest.mark.parametrize("name", PERSONAS)
def test_personas(name, chance):
    for _ in range(150):
        assert_read_or_refused(name, with_odd_bytes(PERSONAS[name].encode(), chance))


def test_cards_with_odd_values(chance):
    for _ in range(100):
        card = with_an_odd_value(CARD, chance).encode()
        chunk = b"chara\0" + b64encode(card)
        picture = PNG + struct.pack(">I4s", len(chunk), b"tEXt") + chunk + bytes(4)
        assert_read_or_refused("sage.json", card)
        assert_read_or_refused("sage.png", chance.choice([picture, with_odd_bytes(picture, chance)]))


def test_scenarios(chance):
    for _ in range(150):
        try:
            read = read_scenario("review", Source("review.md", with_odd_bytes(SCENARIO.encode(), chance)).text())
            assert_storable(read.source, *(seat.persona or "" for seat in read.seats))
        except Invalid as error:
            assert_storable(str(error))


def test_questions(tmp_path, chance):
    for _ in range(150):
        (path := tmp_path / "questions").write_bytes(with_odd_bytes(chance.choice(QUESTIONS).encode(), chance))
        try:
            assert_storable(*(each.text + each.answer for each in read_questions(read_source(path))))
        except Invalid as error:
            assert_storable(str(error))
