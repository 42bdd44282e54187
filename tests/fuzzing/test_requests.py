"""A damaged document, diff, chat request or forge's note is read, or refused in words."""

import json
from contextlib import suppress
from io import BytesIO
from zipfile import ZipFile

import pytest
from openpyxl import Workbook
from pptx import Presentation

from artifacts.forges.report import Report
from meetingroom.lib.errors import Refusal
from rooms.chat.conversation import request_for
from rooms.chat.shapes import read_chat
from rooms.protocol.meanings import meaning_of
from tests.fuzzing.damage import assert_storable, with_an_odd_value, with_odd_bytes
from tests.rooms.documents.test_office import open_document, saved
from tests.rooms.files.samples import DIFF, pdf, picture, read, word, zipped

CELL = {"cell_type": "code", "source": ["print(1)"], "outputs": [{"output_type": "stream", "text": ["1"]}]}
NOTEBOOK = json.dumps({"nbformat": 4, "metadata": {}, "cells": [CELL, {"cell_type": "markdown", "source": "# Hi"}]})
PARTS = [
    {"type": "text", "text": "Why?"},
    {"type": "image_url", "image_url": {"url": "data:image/png;base64,aGk="}},
    {"type": "file", "file": {"filename": "a.txt", "file_data": "data:text/plain;base64,aGk="}},
]
SAID = [("system", "Be brief."), ("user", "Hi"), ("assistant", "Hello."), ("user", PARTS)]
CHAT = {
    "model": "council",
    "messages": [{"role": role, "content": content} for role, content in SAID],
    "stream": True,
    "stream_options": {"include_usage": True},
    "max_tokens": 99,
    "tools": [],
    "n": 1,
}


def workbook():
    (book := Workbook()).active.append(["Sum", 1.5, "=B1*2"])
    return saved(book)


def slides():
    deck = Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Launch"
    return saved(deck)


FILES = {
    "a.docx": lambda: word("Plan", "We poll.", ["a", "b"]),
    "a.xlsx": workbook,
    "a.pptx": slides,
    "a.odt": lambda: open_document("text", '<text:p>10<text:span text:style-name="Up">6</text:span></text:p>'),
    "a.pdf": lambda: pdf("One", "Two"),
    "a.png": picture,
    "a.html": lambda: (
        b"<meta charset=latin1><h1>Plan</h1><table><tr><td colspan=2>10<sup>6</sup></table><ol start=3><li>x"
    ),
    "a.ipynb": NOTEBOOK.encode,
    "a.diff": DIFF.encode,
}


def damaged(name, data, chance):
    if name.endswith("ipynb"):
        return with_an_odd_value(data, chance).encode()
    if not data.startswith(b"PK"):
        return with_odd_bytes(data, chance)
    with ZipFile(BytesIO(data)) as archive:  # damage to the container would only ever fail its checksum
        members = {each: archive.read(each) for each in archive.namelist()}
    part = chance.choice([each for each in members if each.endswith(("document.xml", "1.xml", "content.xml", "rels"))])
    return zipped({**members, part: with_odd_bytes(members[part], chance)})


@pytest.mark.long
@pytest.mark.parametrize("name", FILES)
def test_documents(name, chance):
    sound = FILES[name]()
    for _ in range(100 if name.endswith("diff") else 8):  # the others each take a process
        kept, left_out = read({name: damaged(name, sound, chance)})
        assert len(kept) + len(left_out) == 1
        assert_storable(*left_out.values(), *(each.text + each.remark for each in kept.values()))


def test_chat_requests(chance, team):
    for _ in range(300):
        try:
            fields = json.loads(with_an_odd_value(json.dumps(CHAT), chance))
        except (ValueError, RecursionError):
            continue  # the endpoint refuses it before it is read
        try:
            request = request_for(read_chat(fields), team["mel"])
            assert_storable(request.topic, request.brief, *(each.name for each in request.files))
        except Refusal as refusal:
            assert_storable(str(refusal))


def test_what_a_summary_on_a_forge_hides(chance):
    report = Report(head="a" * 40, diff="d", is_approved=False)
    for _ in range(300):
        text = with_odd_bytes(report.hidden.encode(), chance).decode(errors="replace")
        assert Report.hidden_in(text) in (None, report)


def test_conclusions(chance):
    for _ in range(500):
        text = chance.choice(
            ["$1,000.50", "3/4 of 10^6 km", "-5e3 %", "Monday, 4 May 2026", r"\boxed{\frac{1}{2}}", "(B)"]
        )
        with suppress(UnicodeError):
            meaning = meaning_of(with_odd_bytes(text.encode(), chance).decode(), "How many?")
            assert not meaning.contradicts(meaning)
