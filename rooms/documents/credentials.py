"""Finds credentials in a text. Kingfisher knows the vendors' shapes; the rules here are for keys with no vendor."""

import re
from collections.abc import Iterator
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

import re2

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# Kingfisher wants an AWS key's secret nearby, and the exact length of the others, which their makers change.
_PREFIXED = re2.compile(rb"\b(?:(A[KS]IA[A-Z0-9]{16})\b|(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-)[\w-]{20,})")
_AFTER_AWS_ID = re2.compile(rb"\bA[KS]IA[A-Z0-9]{16}[^\w+/]{1,40}([A-Za-z0-9+/]{40,41})")
_IN_URL = re2.compile(rb"""://[^\s:/?#"'<>]*:([^\s/?#"'<>`;|]+)@[\w\[$%{]""")
_IN_HEADER = re2.compile(rb"(?i)\b(?:bearer|authorization\W{1,6}(?:basic|token)) +([\w+/=.~-]{16,})")
_WORD = rb"((?:pub|public|socket)[_-]?key|key|token|secret|credential|auth|pass(?:word|wd|phrase)?|pwd)"
_NAME = _WORD + rb"([\w-]{0,24})"
_UNNAMED = rb"()()"  # what comes before it says that it is a password
_QUOTED = rb"""b?\\?["'`]([^\s"'`\\]{8,})\\?["'`]"""
_VALUE = rb"(?:" + _QUOTED + rb"|([\w+/~!@#$%^*-][\w+/=.~!@#$%^*-]{7,})([(\[]?))"
_VALUE_FIELD = rb"""(?:["'<]?value["']?[ \t]*[:=>]|<string>)[ \t]*"""
_ARGUMENTS = rb"\b(?:[^\n]|\\\r?\n)*?[ \t]"
# Each has five groups: a name, the rest of it, a quoted value, a bare value, and a bracket that makes that a call.
_NAMED = [
    re2.compile(b"(?i)" + pattern)
    for pattern in (
        _NAME + rb"""(?:\\?["'])?\]?(?:: *\w{1,12} +=|[ \t]*(?::=|=>|[=:])|["'],)[ \t]*""" + _VALUE,
        # The next cell of a table.
        _NAME + rb":? \| " + _VALUE,
        # An XML element.
        rb"<[\w:.-]*?" + _NAME + rb"(?: [^<>\n]*)?>\s*(?:<!\[CDATA\[)?([^\s<>]{8,}?)()()(?:\]\]>)?\s*</",
        # A name and a value in two fields, as Kubernetes has them; then the same in a diff that changes the value.
        _NAME + rb"""(?:["']|</\w+>)?,?[-+>\s]*""" + _VALUE_FIELD + _VALUE,
        _NAME + rb"""(?:["']|</\w+>)?,?\r?\n-[^\n]*\n\+[ \t]*""" + _VALUE_FIELD + _VALUE,
        # A long option, or a variable that is set without an equals sign.
        rb"(?:--|(?-i:\bENV|\bsetenv|\bsetx?(?: -\w+)*) +)[\w-]*?" + _NAME + rb"[ \t]+" + _VALUE,
        # SQL.
        rb"\b(?:password|identified(?: with \w+)? by)\s+[NE]?" + _UNNAMED + _QUOTED + rb"()()",
        # Short options, which mean a password only to these programs. One pattern for all would not be linear.
        rb"\b(?:mysql|mariadb)\w*" + _ARGUMENTS + rb"(?-i:-p)" + _UNNAMED + _VALUE,
        rb"\b(?:sshpass|mongo\w*|(?:docker|podman|az) login)" + _ARGUMENTS + rb"(?-i:-p) *" + _UNNAMED + _VALUE,
        rb"\bredis-cli" + _ARGUMENTS + rb"-a +" + _UNNAMED + _VALUE,
    )
]
# A sentence, or a setting with only a space after its name. Most of these are prose, so the value must look the part.
_MENTIONED = re2.compile(
    rb"(?i)" + _WORD + rb"""((?:[_-]|(?-i:[A-Z]))[\w-]{0,24}|)["'`*:]{0,3}"""
    rb"(?:(?: (?:for|of|to|on)(?: [^\s]+){1,4}?)?(?: is| was)(?: now| still| set to)?:?\s+|(?: to)?[ \t]+)\**" + _VALUE
)
_PLACEHOLDER = re.compile(
    rb"(?i)^[$%]\(?[a-z_]+\)?s?$|\$[{(]|\{\{|^[{<].*[}>]$|://|\.\.\.|\*\*\*|xxxx|example|your[_-]|^sk-(?:ssh|ecdsa)-"
)
_NO_SECRET = re.compile(rb"(?i)(?:id|sha\d+|md5|name|path|file|url|class|type)$")
_STAND_IN = re.compile(rb"(?i)\D{0,20}(?:pass|pwd|secret|token)\D{0,20}\d?|test|changeme|.{1,3}")
_CHOSEN = re.compile(rb"[A-Za-z]+[a-z]\d{2,}[!@#$%^*]*")  # as people make them up
_SYLLABLE = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_VOWEL = re.compile(rb"(?i)[aeiouy]")
_LONG_WORD = re.compile(rb"[\w+/=.~-]{12,}")
# These of Kingfisher's take in more than the secret, and have rules here instead.
_TOO_WIDE = {f"betterleaks.{name}" for name in ("private-key", "generic-credential-uri", "mongodb-connection-string")}
_loading = Lock()


class CredentialMatch(NamedTuple):
    start: int
    end: int
    kind: str


def credentials_in(data: bytes) -> Iterator[CredentialMatch]:
    """Yields the credentials in a text, those with the more exact kind first. They may overlap."""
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
    for rule in (*_NAMED, _MENTIONED):
        yield from _named_values(rule, data)


def is_worth_a_scan(data: bytes) -> bool:
    """Checks whether any word could be a vendor's key. Most short texts then need not wait for the rules to load."""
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


def _named_values(rule: Any, data: bytes) -> Iterator[CredentialMatch]:
    position, is_prose = 0, rule is _MENTIONED
    while match := rule.search(data, position):
        name, suffix, quoted, bare, call = match.groups()
        start = match.start(3 if quoted else 4)
        position = start if is_prose else match.end()  # in prose, the word after one name may be another
        value = quoted or (bare.rstrip(b".*") if is_prose else bare)
        if call or (is_prose and not _stands_out_in_prose(value)):
            continue
        if kind := _kind_assigned(name.lower() or b"password", suffix, value):
            yield CredentialMatch(start, start + len(value), kind)


def _stands_out_in_prose(value: bytes) -> bool:
    is_one_word = not re.search(rb"[,;()]", value)  # the quote before it may have closed a string
    return bool(_CHOSEN.fullmatch(value)) or (is_one_word and len(value) >= 16 and _is_random(value))


def _kind_assigned(name: bytes, suffix: bytes, value: bytes) -> str:
    if name.startswith((b"pub", b"socket")) or _NO_SECRET.search(suffix) or _PLACEHOLDER.search(value[:200]):
        return ""
    if name.startswith((b"pass", b"pwd", b"secret")) and not suffix:
        is_chosen = _could_be_a_password(value) and re.search(rb"\d", value) and not re.search(rb"[._/]\w", value)
        if is_chosen or (len(value) >= 12 and _is_random(value)):
            return "secret" if name == b"secret" else "password"
    return "secret" if len(value) >= 16 and _is_random(value) else ""


def _could_be_a_password(value: bytes) -> bool:
    """Checks that a value is no placeholder, as in user:password@host."""
    return not _STAND_IN.fullmatch(value) or len(_SYLLABLE.findall(value)) > 3


def _is_mixed(word: bytes) -> bool:
    return bool(re.search(rb"\d", word)) or not (word.islower() or word.isupper())


def _is_random(value: bytes) -> bool:
    """Guesses whether a value is random. Unlike a name, a key changes between cases and digits every few characters."""
    syllables = _SYLLABLE.findall(value := value[:200])
    numbers = sum(map(bytes.isdigit, syllables))
    if len(set(value)) < 8 or len(syllables) < 4 or numbers == len(syllables) or not value.isascii():
        return False
    if numbers > 1 and (value.isalnum() or re.fullmatch(rb"[0-9a-fA-F-]+", value)) and value.lower() == value:
        return True
    longest = 2.3 if b"." in value else 4 if value.isalnum() and len(value) >= 24 and numbers else 3
    if value.isalnum() and len(value) >= 20 and len(_VOWEL.findall(value)) < 0.3 * len(value):  # words have more
        longest = 4.5
    return _is_mixed(value) and sum(map(len, syllables)) < longest * len(syllables)
