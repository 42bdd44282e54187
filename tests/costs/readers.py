"""Lists everything that parses, highlights or compares a text from outside, with the longest text that it takes."""

import json
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import PurePosixPath

from artifacts import wiki
from artifacts.archive.snippets import snippet_of
from artifacts.archive.terms import terms_in
from artifacts.bundle.markdown import escape_markdown
from artifacts.extraction.merging import merge
from artifacts.extraction.shapes import read_extracted
from artifacts.public.flags import _traces
from meetingroom.lib import markdown
from meetingroom.lib.commonmark import finished_blocks
from meetingroom.lib.differences import changes
from meetingroom.lib.errors import Refusal
from meetingroom.lib.text import plain
from personas.cards.character import read_character
from personas.cards.crewai import read_crew
from personas.cards.markdown import read_markdown
from personas.cards.prompt_table import read_table
from personas.cards.reading import MOST_PERSONAS
from personas.pages.gallery import _unwrapped
from personas.providers.diagnosis import diagnose
from personas.providers.loops import LoopWatch
from personas.providers.thinking import ThinkTags
from personas.providers.types import Endpoint
from personas.providers.written_calls import written_calls
from rooms.documents.diffs import holds_a_diff
from rooms.documents.texts import read_text
from rooms.documents.typed_text import screen_text
from rooms.files.room_files import Paths
from rooms.pages.message_html import message_html
from rooms.pages.objection_cards import gist_html, whole_html
from rooms.pages.panels import _differences
from rooms.planning.scenario_files import read_scenario
from rooms.protocol.citations import find_citations
from rooms.protocol.first_check import CheckTool, read_choice
from rooms.protocol.formats import format_named
from rooms.protocol.meanings import meaning_of
from rooms.protocol.references import without_references
from rooms.protocol.sides import sides_in
from rooms.protocol.transcript import Phase
from rooms.threads.briefs import reply_in
from tests.rooms.protocol.playing import Play, set_up

MESSAGE, BRIEF, FILE = 50_000, 200_000, 256 * 1024 - 200
LANGUAGES = ("c", "cpp", "python", "js", "java", "html", "yaml", "bash", "ruby", "sql", "rust", "go", "diff", "md")


def _as_a_turn(format_, number, text):
    """Plays a session to its end, with the text as the turn of that number."""
    turns = iter([*["OBJECTION: [blocker] It leaks.\nIDEA: Poll.\nNOT AGREED"] * number, text])
    play = Play(set_up(format_, rounds=format_named(format_).fixed_rounds or 2), lambda turn: next(turns, None))
    return play.transcript


def _in_a_council(phase, text):
    texts = iter([text])
    Play(set_up("council"), lambda turn: next(texts, None) if turn.phase is phase else f"Answer: {turn.seat.id}")


def _as_a_review(text):
    for message in _as_a_turn("deliberation", 1, text).messages[1:2]:
        for raised in message.review.objections[:100]:
            gist_html(raised), whole_html(raised)


def _as_cited(text):
    paths = Paths({"a.py": 1})
    message_html(text, 9, [], list(find_citations(text, lambda name: bool(paths.matching(name))))[:100])


def _as_streamed(text):
    tags, loop = ThinkTags(), LoopWatch()
    for at in range(0, len(text), 20):
        list(tags.feed(text[at : at + 20]))
        loop.look(text[: at + 20])


def _as_code(text):
    markdown.render(f"````{LANGUAGES[len(set(text)) % len(LANGUAGES)]}\n{text}\n````")


def _as_minutes(text):
    merge([read_extracted(text)], {1})


READERS = {
    "a brief as Markdown": (BRIEF, markdown.render),
    "a formula": (
        MESSAGE,
        lambda text: markdown.render("".join(f"$${text[at : at + 3000]}$$" for at in range(0, len(text), 3000))),
    ),
    "code": (MESSAGE, _as_code),
    "a draft": (MESSAGE, finished_blocks),
    "a stream": (MESSAGE, _as_streamed),
    "a written call": (MESSAGE, written_calls),
    "a provider's error": (MESSAGE, lambda text: diagnose(Endpoint("lab", "", "http://lab.test"), text, 400)),
    "citations": (MESSAGE, _as_cited),
    "references to evidence": (MESSAGE, lambda text: without_references(f"[E1] {text}")),
    "a choice of check": (MESSAGE, lambda text: read_choice(text, {"run_python": CheckTool("Runs.", {})})),
    "a review": (MESSAGE, _as_a_review),
    "a revised answer": (MESSAGE, partial(_as_a_turn, "deliberation", 2)),
    "a defence": (MESSAGE, partial(_as_a_turn, "code-review", 2)),
    "ideas": (MESSAGE, partial(_as_a_turn, "brainstorm", 0)),
    "a council's answer": (MESSAGE, partial(_as_a_turn, "council", 0)),
    "a conclusion, and its question": (BRIEF, lambda text: meaning_of(text[:600], text)),
    "a ballot": (MESSAGE, partial(_in_a_council, Phase.BALLOT)),
    "a chair's write-up": (MESSAGE, partial(_in_a_council, Phase.CLOSING)),
    "a deliverable": (MESSAGE, partial(_as_a_turn, "collaboration", 4)),
    "a thread's draft": (MESSAGE, reply_in),
    "two versions": (MESSAGE, lambda text: _differences(text, text[::-1])),
    "two wiki texts": (BRIEF, lambda text: list(changes(text.splitlines(), text[::-1].splitlines()))),
    "wiki links": (BRIEF, wiki.LINK.findall),
    "minutes": (MESSAGE, _as_minutes),
    "a topic": (500, sides_in),
    "search": (BRIEF, lambda text: (terms_in(text), snippet_of(plain(text), {"a"}))),
    "an export": (BRIEF, escape_markdown),
    "the publishing preview": (BRIEF, lambda text: set(_traces(text))),
    "a diff in a brief": (BRIEF, holds_a_diff),
    "a brief's secrets": (BRIEF, partial(screen_text, "brief")),
    "a file": (BRIEF, lambda text: read_text("a.txt", text.encode())),
    "a diff": (BRIEF, lambda text: read_text("a.diff", text.encode())),
    "a scenario": (FILE, lambda text: read_scenario("a", f"---\nformat: debate\ntools: {text}\n---\n")),
    "a persona": (FILE, lambda text: read_markdown(f"---\n{text}\n---\nBe.", PurePosixPath("a.md"))),
    "a persona's page": (FILE, _unwrapped),
    "a crew": (FILE, lambda text: list(read_crew(text))),
    "a table of prompts": (FILE, lambda text: list(islice(read_table(f"act,prompt\n{text}", ""), MOST_PERSONAS))),
    "a character": (FILE, lambda text: read_character(json.dumps({"name": "A", "description": text}))),
}


def read(name, text):
    """Passes a text to the named reader. A refusal is held to the same cost."""
    with suppress(Refusal):
        READERS[name][1](text)
