"""Reads questions with known answers, from JSON Lines, a JSON list or CSV."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from meetingroom.evaluation.answers import normal_form
from meetingroom.lib.batches import Source
from meetingroom.lib.errors import Invalid
from meetingroom.lib.tables import find_table
from rooms.protocol.meanings import asks_for_a_version

LONGEST_QUESTION, LONGEST_ANSWER = 100_000, 200
FIELDS = {"question", "answer"}
_SPACE = re.compile(r"[\s,]*")


@dataclass(frozen=True)
class Question:
    text: str
    answer: str  # in its normal form


def read_questions(source: Source) -> list[Question]:
    try:
        if source.problem:
            raise Invalid(source.problem)
        text = source.text()
        rows = _objects(text) if text.lstrip().startswith(("{", "[")) else _rows(text)
        questions: dict[str, Question] = {}
        for line, fields in rows:
            question = _question(fields, line)
            if questions.setdefault(question.text, question) != question:
                raise Invalid(f"Line {line}: An earlier line has the same question with another answer.")
        if not questions:
            raise Invalid("It has no questions.")
    except Invalid as error:
        raise Invalid(f"{source.name}: {error}") from None
    return list(questions.values())


def _objects(text: str) -> Iterator[tuple[int, object]]:
    """Yields each JSON value with its line, however they are spread over lines, in a list or not."""
    decoder, line, counted = json.JSONDecoder(parse_float=str, parse_int=str), 1, 0
    text = re.sub(r"\A(\s*)\[(.*)\]\s*\Z", r"\1 \2", text, flags=re.DOTALL)
    end = 0
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError) as error:
            raise Invalid(
                f"Line {line}: This is not JSON: {getattr(error, 'msg', 'it is nested too deeply')}."
            ) from None
        yield line, value


def _rows(text: str) -> Iterator[tuple[int, object]]:
    if (table := find_table(text, FIELDS.issubset)) is None:
        raise Invalid("It is neither JSON Lines nor CSV with the columns question and answer.")
    if twice := [name for name in sorted(FIELDS) if table.header.count(name) > 1]:
        raise Invalid(f"Line {table.above}: Two columns are named {twice[0]}. Rename one.")
    for row in table.rows():
        if isinstance(row, Invalid):
            raise row
        yield row


def _question(written: object, line: int) -> Question:
    fields = {name.strip().lower(): value for name, value in written.items()} if isinstance(written, dict) else {}
    for name in ("question", "answer"):
        if not isinstance(fields.get(name), str | bool) or not str(fields[name]).strip():
            raise Invalid(f"Line {line}: It needs a field {name}, which holds one text or number.")
        if re.search("[\0\ud800-\udfff]", str(fields[name])):
            raise Invalid(f"Line {line}: The {name} holds a character that is not text.")
    text = str(fields["question"]).replace("\r\n", "\n").strip()
    answer = str(fields["answer"]).rpartition("####")[2].strip()  # GSM8K puts its working before that mark
    if len(text) > LONGEST_QUESTION:
        raise Invalid(f"Line {line}: The question is longer than {LONGEST_QUESTION:,} characters.")
    if len(answer) > LONGEST_ANSWER or not normal_form(answer):
        raise Invalid(f"Line {line}: Answers are compared by code, so give a number, a choice or a few words.")
    if re.fullmatch(r"\W*(?:[\d. ]+,(?:\d{1,2}|\d{4,})|0,\d+|\d+(?:\.\d{3}){2,}|[\d.]+[eE][+-]?\d+)\W*", answer):
        raise Invalid(f"Line {line}: The answer {answer} is ambiguous. Write a number as 1234.5, and a list as 1, 5.")
    is_a_version = asks_for_a_version(text) and re.fullmatch(r"\d+\.\d*[1-9]0+", answer)
    return Question(text, answer if is_a_version else normal_form(answer))
