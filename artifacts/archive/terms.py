"""Turns text into search terms, the same for every database. Stored terms depend on it: a change needs a migration."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from threading import local

from Stemmer import Stemmer

from meetingroom.lib.text import STRUCK_THROUGH

LONGEST_TERM = 60
# Thai and Lao, Tibetan, Myanmar, Khmer, kana, Han, and Hangul, whose particles join their words.
UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u0f40-\u0fbc\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f"
)
# `\w` lacks the vowel signs of India's scripts, and so would cut their words apart.
_MARKS = "".join(each for each in map(chr, range(0x300, 0xE00)) if unicodedata.category(each)[0] == "M")
_WORD = re.compile(rf"([{UNSPACED}]+)|[^\W_{UNSPACED}]+(?:[{_MARKS}]+[^\W_{UNSPACED}]*)*")
# Those that people leave out when they type: accents, and the vowel points of Hebrew and Arabic.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
# C#, F# and C++. An index splits at the signs, so they are spelled out.
_SIGNED = re.compile(r"([A-Za-zＡ-Ｚａ-ｚ])([#＃♯]|[+＋]{2})(?![A-Za-z#+])")
_PLAIN_WORD = re.compile(rf"([A-Za-z0-9]{{1,{LONGEST_TERM}}})[A-Za-z0-9]*")
_stemmers = local()  # one may not be shared between threads


def terms_in(text: str, *, asked: bool = False) -> list[str]:
    if text.isascii() and not _SIGNED.search(text):  # as most messages are. It gives the same, three times as fast
        return list(map(_term, _PLAIN_WORD.findall(text)))
    return [term for term, _, _ in placed_terms(text, asked=asked)]


def placed_terms(text: str, *, asked: bool = False) -> Iterator[tuple[str, int, int]]:
    """Yields each search term with its start and end in the text.

    Scripts without spaces give pairs of characters, and also single ones, so that a query of one character matches.
    """
    for match in _WORD.finditer(text):
        if match[1] is None:
            if signs := _SIGNED.match(text, match.start()):
                yield _term(signs[1]) + ("pp" if signs[2][1:] else "sharp"), match.start(), signs.end()
            elif term := _term(match[0][:LONGEST_TERM]):
                yield term, match.start(), match.end()
            continue
        run, start = unicodedata.normalize("NFKC", match[1]), match.start()
        for width in (min(len(run), 2),) if asked else (1, 2):
            for at in range(len(run) - width + 1):
                yield run[at : at + width], start + at, start + at + width


@lru_cache(maxsize=20_000)
def _term(word: str) -> str:
    if not word.isascii():
        # The Russian stemmer needs its й.
        word = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", word.lower()).replace("и\u0306", "й"))
        word = word.translate(STRUCK_THROUGH)
        word = "".join(each for each in word if each.isalnum() or not each.isascii())
    word = word.casefold()
    language = "english" if word.isascii() else "russian" if "а" <= word[0] <= "я" else ""
    if not (language and word.isalpha()):
        return word
    if not hasattr(_stemmers, language):
        setattr(_stemmers, language, Stemmer(language, 0))
    return str(getattr(_stemmers, language).stemWord(word))
