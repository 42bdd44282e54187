"""Decides which addresses `fetch_url` may open, so that a model cannot put a room's data into one that it makes up."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote_plus, urlsplit
from uuid import UUID

from django.db.models import F, Q
from pydantic import HttpUrl

from rooms.files.room_files import ATTACHED, stored_in
from rooms.models import Message, Seat, Session, ToolStep

# They bring nothing into a room but its own files and public text. Any other tool, such as a plugin's, might.
_BRING_NO_DATA = {"list_files", "read_file", "search_files", "run_python", "run_command", "web_search", "fetch_url"}
_WORD = re.compile(r'[^\s<>"`]+')
_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_FOUND = re.compile(r"^(?:> )*Address: <(\S+)>$", re.MULTILINE)
_AROUND = ".,;:!?'*_|()[]{}“”‘’«»…。，"


def as_sent(address: str) -> str:
    """Returns an address in its one spelling and without its fragment, or "" if it is none."""
    with suppress(ValueError):
        return str(HttpUrl(address)).partition("#")[0]
    return ""


def may_open(session_id: UUID, address: str) -> bool:
    """Whether a seat of the session may fetch an address, which is given as it is sent. Only the whole of it counts."""
    room = Session.objects.values_list("room", flat=True).get(pk=session_id)
    if not _holds_data(room):
        return True
    host = urlsplit(address).hostname or ""
    return address in _written_by_people(room, host) or address in _returned_by_tools(room, host)


def address_line(address: str, query: str) -> str:
    """Returns the line that gives a search result's address, in a form that counts only if the engine found it."""
    return f"Address{' (it repeats the query)' * _repeats(address, query)}: <{address}>"


def _holds_data(room: UUID) -> bool:
    """Looks at the whole room, since a fork or a follow-up is told what the sessions before it have read."""
    if stored_in(room).exists() or Session.objects.filter(room=room, has_files=True).exists():
        return True
    tools = Seat.objects.filter(session__room=room).values_list("tools", flat=True)
    return any(set(names or ()) - _BRING_NO_DATA for names in tools)


def _written_by_people(room: UUID, host: str) -> Iterator[str]:
    # Not a fork's copies, since it can give a model's seat to a person. Nor a model's turns in a seat it took over.
    is_no_copy = Q(session__forked_after=None) | Q(number=None) | Q(number__gt=F("session__forked_after"))
    by_the_boss = Q(kind="boss") & ~Q(content__startswith=ATTACHED)  # that one lists the names of files
    by_people = by_the_boss | (Q(seat__user__isnull=False, attempt__model="") & is_no_copy)
    asked = Session.objects.filter(room=room).values_list("long_question", "topic", "brief")
    for whole, title, brief in asked.iterator(20):
        yield from _addresses_in(f"{whole or title}\n{brief}", host, even_bare=True)
    for text in Message.objects.filter(by_people, session__room=room).values_list("content", flat=True).iterator(100):
        yield from _addresses_in(text, host, even_bare=True)


def _returned_by_tools(room: UUID, host: str) -> Iterator[str]:
    steps = ToolStep.objects.filter(attempt__session__room=room, failed=False, result__icontains=host)
    rows = steps.filter(name__in=("web_search", "fetch_url")).values_list("name", "arguments", "result")
    for name, arguments, result in rows.iterator(100):
        if name == "web_search":  # not its titles and excerpts, where engines repeat the query
            yield from map(as_sent, _FOUND.findall(result))
        else:
            asked = _squeezed(arguments)
            yield from (each for each in _addresses_in(result, host) if not _is_spelt_out(each, asked))


def _addresses_in(text: str, host: str, *, even_bare: bool = False) -> Iterator[str]:
    """Yields the text's addresses that may be on that host. Punctuation after one may or may not be part of it."""
    for word in _WORD.findall(text.replace("](", " ")):
        if host not in word.lower() and word.isascii():
            continue
        if scheme := _SCHEME.search(word):
            written = [word[scheme.start() :]]
        else:
            written = [
                f"{each}://{word.lstrip(_AROUND)}" for each in ("https", "http") if even_bare and "@" not in word
            ]
        for each in written:
            bare = each.rstrip(_AROUND)
            closed = bare + ")" * (bare.count("(") - bare.count(")"))
            yield from map(as_sent, {each, bare, closed})


def _repeats(address: str, query: str) -> bool:
    """Whether a result's address may have been made of the query, and not found by it."""
    if _is_spelt_out(address, _squeezed(query)):
        return True
    plain, query = unquote_plus(unquote_plus(address)).lower(), unquote_plus(query).lower()
    # One plain word is in the path of many a page about it.
    if query in (plain.partition("?")[2] if query.isalpha() else plain):
        return True
    named = (_SCHEME.split(word)[-1].strip(_AROUND) for word in query.split() if not word.startswith("site:"))
    return any((each if "/" in each else f"//{each}") in plain for each in named if "." in each)


def _is_spelt_out(address: str, squeezed: str) -> bool:
    return _squeezed(address.partition("://")[2]) in squeezed


def _squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, unquote_plus(text).lower()))
