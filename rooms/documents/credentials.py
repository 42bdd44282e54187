"""Where a text holds credentials. Kingfisher knows the vendors' shapes; the rules here are for keys with no vendor."""

import re
from collections.abc import Iterator
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

import re2

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# Kingfisher wants an AWS key's secret nearby, and the exact length of the others, which their makers change.
_PREFIXED = re2.compile(rb"\b(?:(A[KS]IA[A-Z0-9]{16})\b|(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-)[\w-]{20,})")
_AFTER_AWS_ID = re2.compile(rb"\bA[KS]IA[A-Z0-9]{16}[^\w+/]{1,40}([A-Za-z0-9+/]{40,41})")
_IN_URL = re2.compile(rb"""://[^\s:/?#"'<>]*:([^\s/?#"'<>`;|]+)@[\w\[$%{]""")
_IN_HEADER = re2.compile(rb"(?i)\b(?:bearer|authorization\W{1,6}(?:basic|token)) +([\w+/=.~-]{16,})")
_ASSIGNED = re2.compile(
    rb"(?i)((?:pub|public|socket)[_-]?key|key|token|secret|credential|auth|pass(?:word|wd|phrase)?|pwd)([\w-]{0,24})"
    rb"""(?:\\?["'])?\]?(?:: *\w{1,12} +=|[ \t]*(?::=|=>|[=:])|["'],)[ \t]*"""
    rb"""(?:b?\\?["'`]([^\s"'`\\]{8,})\\?["'`]|([\w+/~!@#$%^*-][\w+/=.~!@#$%^*-]{7,})([(\[]?))"""
)
_PLACEHOLDER = re.compile(
    rb"(?i)^[$%]\(?[a-z_]+\)?s?$|\$[{(]|\{\{|^[{<].*[}>]$|://|\.\.\.|\*\*\*|xxxx|example|your[_-]|^sk-(?:ssh|ecdsa)-"
)
_NO_SECRET = re.compile(rb"(?i)(?:id|sha\d+|md5|name|path|file|url|class|type)$")
_STAND_IN = re.compile(rb"(?i)\D{0,20}(?:pass|pwd|secret|token)\D{0,20}\d?|test|changeme|.{1,3}")
_SYLLABLE = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_LONG_WORD = re.compile(rb"[\w+/=.~-]{12,}")
# These of Kingfisher's take in more than the secret, and have rules here instead.
_TOO_WIDE = {f"betterleaks.{name}" for name in ("private-key", "generic-credential-uri", "mongodb-connection-string")}
_loading = Lock()


class CredentialMatch(NamedTuple):
    start: int
    end: int
    kind: str


def credentials_in(data: bytes) -> Iterator[CredentialMatch]:
    """They may overlap. Those with the more exact kind come first."""
    yield from _of_vendors(data)
    for match in _PREFIXED.finditer(data):
        if not _PLACEHOLDER.search(match[0]) and (match[1] or _is_random(match[0][-40:])):
            yield CredentialMatch(match.start(), match.end(), "AWS access key" if match[1] else "API key")
    for match in _AFTER_AWS_ID.finditer(data):  # as in the console's CSV file
        yield CredentialMatch(match.start(1), match.end(1), "AWS secret key")
    for match in _IN_URL.finditer(data):
        if not _PLACEHOLDER.search(match[1]) and _could_be_a_password(match[1]):
            yield CredentialMatch(match.start(1), match.end(1), "password in a URL")
    for match in _IN_HEADER.finditer(data):
        if _is_random(match[1]):
            yield CredentialMatch(match.start(1), match.end(1), "authorization header")
    for match in _ASSIGNED.finditer(data):
        name, suffix, quoted, bare, call = match.groups()
        if not call and (kind := _kind_assigned(name.lower(), suffix, quoted or bare)):
            start, end = match.span(3 if quoted else 4)
            yield CredentialMatch(start, end, kind)


def is_worth_a_scan(data: bytes) -> bool:
    """Loading the vendors' rules takes time, which most questions and short files need not wait for."""
    return any(len(_SYLLABLE.findall(word[0])) > 3 and _is_mixed(word[0]) for word in _LONG_WORD.finditer(data))


def scanner() -> "Scanner":
    with _loading:
        return _load()


@cache
def _load() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    # Only a `Validator` would ask a vendor whether a key is live. With no policy, no comment turns a rule off.
    return Scanner(Rules(confidence="low"))


def _of_vendors(data: bytes) -> Iterator[CredentialMatch]:
    findings = scanner().scan(data) if is_worth_a_scan(data) else []
    vendors = {finding.rule_id.partition("-")[0] for finding in findings if finding.visible}
    for finding in findings:
        # Half of a pair, such as AWS's secret, has so plain a shape that it counts only beside the other half.
        is_half = finding.rule_id.partition("-")[0] in vendors and re.search("secret-|-secret|phrase", finding.rule_id)
        if finding.rule_id in _TOO_WIDE or not (finding.visible or is_half):
            continue
        start, end = finding.location["start_offset"], finding.location["end_offset"]
        kind = finding.rule_id.rpartition(".")[2].rpartition("/")[2]
        # Word by word, so that no code can be kept from its reviewers by dressing it as a key.
        if len(data[start:end].split()) == 1:
            yield CredentialMatch(start, end, kind)
        else:
            words = _LONG_WORD.finditer(data, start, end)
            yield from (CredentialMatch(*word.span(), kind) for word in words if _is_random(word[0]))


def _kind_assigned(name: bytes, suffix: bytes, value: bytes) -> str:
    if name.startswith((b"pub", b"socket")) or _NO_SECRET.search(suffix) or _PLACEHOLDER.search(value[:200]):
        return ""
    if name.startswith((b"pass", b"pwd", b"secret")) and not suffix:
        is_chosen = _could_be_a_password(value) and re.search(rb"\d", value) and not re.search(rb"[._/]\w", value)
        if is_chosen or (len(value) >= 12 and _is_random(value)):
            return "secret" if name == b"secret" else "password"
    return "secret" if len(value) >= 16 and _is_random(value) else ""


def _could_be_a_password(value: bytes) -> bool:
    """Not what a manual writes in its place, as in user:password@host."""
    return not _STAND_IN.fullmatch(value) or len(_SYLLABLE.findall(value)) > 3


def _is_mixed(word: bytes) -> bool:
    return bool(re.search(rb"\d", word)) or not (word.islower() or word.isupper())


def _is_random(value: bytes) -> bool:
    """Names are made of words. A key changes between capitals, small letters and digits every few characters."""
    syllables = _SYLLABLE.findall(value := value[:200])
    numbers = sum(map(bytes.isdigit, syllables))
    if len(set(value)) < 8 or len(syllables) < 4 or numbers == len(syllables) or not value.isascii():
        return False
    if numbers > 1 and (value.isalnum() or re.fullmatch(rb"[0-9a-fA-F-]+", value)) and value.lower() == value:
        return True
    longest = 2.3 if b"." in value else 4 if value.isalnum() and len(value) >= 24 and numbers else 3
    return _is_mixed(value) and sum(map(len, syllables)) < longest * len(syllables)
