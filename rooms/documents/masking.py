"""Masks the credentials in a text. Every line keeps its number, and a diff's line its sign."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from rooms.documents.credentials import CredentialMatch, credentials_in, is_worth_a_scan, scanner
from rooms.documents.private_keys import private_keys_in
from rooms.documents.withholding import withhold
from rooms.documents.work_limit import WorkLimit

STRETCH, OVERLAP = 2**16, 2**13
_UNSEEN = re.compile(rb"\x1b\[[0-9;]*[mK]|\0|\xc2\xa0")  # colour, NUL and no-break spaces
_WRAP = re.compile(rb"(?:(?<=[\w+/=.-]{30})|(?<=\w-))\n(?=[\w+/=.-])")
_LINE = re.compile(rb"(?m)(?:^[-+ ])?+(.+)")


@dataclass(frozen=True)
class Finding:
    kind: str
    line: int


def mask(text: str, limit: WorkLimit | None = None) -> tuple[str, list[Finding]]:
    """Masks credentials, and blanks a diff's changes to secret files. Raises `Unreadable` if that costs too much.

    With no `limit`, each pass over the text has one of its own.
    """
    text, withheld = withhold(text, limit)
    text, findings = mask_credentials(text, limit=limit)
    findings += [Finding(f"changes to {each.path}", each.first) for each in withheld]
    return text, sorted(findings, key=lambda each: each.line)


def mask_credentials(
    text: str, *, is_wrapped: bool = False, limit: WorkLimit | None = None
) -> tuple[str, list[Finding]]:
    """Replaces each credential by a mark. Set `is_wrapped` if a page's edge may have broken a key."""
    data = text.encode(errors="surrogatepass")
    plain = _UNSEEN.sub(lambda each: b" " * len(each[0]), data) if any(each in text for each in "\x1b\0\xa0") else data
    keys = list(filter(None, private_keys_in(plain, limit)))
    further = {line.start for key in keys for line in key[1:]}
    found = [line for key in keys for line in key]
    found += [*(_unwrapped(plain) if is_wrapped else ()), *_scanned(plain, limit)]
    pieces, findings, kept, line = [], [], 0, 1
    for start, end, kind in _merged(found):
        line += data.count(b"\n", kept, start)
        if start not in further:
            findings.append(Finding(kind, line))
        for part in _LINE.finditer(data, start, end):
            pieces += [data[kept : part.start(1)], f"[masked: {kind}]".encode()]
            kept = part.end()
        line += data.count(b"\n", start, kept)
    if not pieces:
        return text, []
    return b"".join([*pieces, data[kept:]]).decode(errors="replace"), list(dict.fromkeys(findings))


def _scanned(data: bytes, limit: WorkLimit | None = None) -> Iterator[CredentialMatch]:
    """Scans in overlapping chunks, so that the cost is linear whatever a rule does, and can be limited."""
    needs_rules, allowance = is_worth_a_scan(data), limit or WorkLimit()
    if needs_rules:
        allowance.exempt(scanner)  # loading it is not this text's cost
    for start in range(0, len(data), STRETCH):
        allowance.check(start)
        for each in credentials_in(data[start : start + STRETCH + OVERLAP]):
            yield CredentialMatch(start + each.start, start + each.end, each.kind)


def _unwrapped(data: bytes) -> Iterator[CredentialMatch]:
    lines = _WRAP.split(data)
    breaks = list(accumulate(map(len, lines)))
    for start, end, kind in _scanned(b"".join(lines)) if lines[1:] else ():
        yield CredentialMatch(start + bisect_right(breaks, start), end + bisect_right(breaks, end - 1), kind)


def _merged(found: list[CredentialMatch]) -> list[CredentialMatch]:
    merged: list[CredentialMatch] = []
    for each in sorted(found, key=lambda each: each.start):
        if merged and each.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(each.end, merged[-1].end))
        else:
            merged.append(each)
    return merged
