"""Finds the bodies of private keys: as a file, in a string literal, or on either side of a diff."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from rooms.documents.credentials import CredentialMatch
from rooms.documents.work_limit import WorkLimit

_MARK = re.compile(rb"(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4}")
_WORD = re.compile(rb"\\[nr]|([A-Za-z0-9][A-Za-z0-9+/=]*)")
_KEY_FILE = re.compile(r"\s*+-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----[^\0]{0,200}?[A-Za-z0-9+/]{40}")
_FULL_LINE, _WIDEST_GAP, _LONGEST_KEY = 40, 200, 16_000


def is_a_key_file(text: str) -> bool:
    return bool(_KEY_FILE.match(text))


def private_keys_in(data: bytes, limit: WorkLimit | None = None) -> Iterator[list[CredentialMatch]]:
    """Yields each private key as its lines. Code that only names the format has none."""
    allowance, marks = limit or WorkLimit(), _MARK.finditer(data) if b"PRIVATE KEY" in data else ()
    for before, after in pairwise(chain([None], marks, [None])):
        start, end = before.end() if before else 0, after.start() if after else len(data)
        allowance.check(end)
        if before and before[1] == b"BEGIN":
            yield _body(_words(data, start, end), start)
        elif after and after[1] == b"END":  # a hunk may begin in the middle of a key
            yield _body(reversed(list(_words(data, max(start, end - _LONGEST_KEY), end))), end)[::-1]


def _words(data: bytes, start: int, end: int) -> Iterator[CredentialMatch]:
    return (CredentialMatch(*word.span(1), "private key") for word in _WORD.finditer(data, start, end) if word[1])


def _body(words: Iterable[CredentialMatch], edge: int) -> list[CredentialMatch]:
    """Picks a key's lines: the full ones, and a short one that stands alone between them or before the end."""
    body: list[CredentialMatch] = []
    short: list[CredentialMatch] = []
    for word in words:
        if min(abs(word.start - edge), abs(word.end - edge)) > _WIDEST_GAP:
            break
        if word.end - word.start < _FULL_LINE:
            short.append(word)
        else:
            body += [*(short if len(short) == 1 else []), word]
            short, edge = [], word.end if word.start >= edge else word.start
    # PGP has a checksum after the last line.
    return body + (short if body and len(short) <= 2 else [])
