"""Reads a local folder, without what git ignores, secrets, links or binary files."""

from collections.abc import Iterator
from pathlib import Path

from meetingroom.lib.errors import Unreadable
from meetingroom.lib.sizes import LARGEST_FILE, TOO_LARGE
from meetingroom.lib.text import decode, is_binary
from rooms.documents.document import Kind
from rooms.documents.ignoring import Ignores, refuse_a_secrets_name
from rooms.documents.kinds import AMONG_OTHERS, converted_kind
from rooms.documents.texts import BINARY


def content_of(path: Path, name: str, *, takes_pictures: bool = False) -> bytes:
    refuse_a_secrets_name(name)
    if path.is_symlink() or not path.is_file():
        raise Unreadable("It is a link, or no ordinary file.")
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise Unreadable(TOO_LARGE)
        data = path.read_bytes()
    except OSError as error:
        raise Unreadable(f"{error.strerror}.") from None
    if (kind := converted_kind(name, data)) is Kind.PICTURE and not takes_pictures:
        raise Unreadable(AMONG_OTHERS)
    if is_binary(data) and not kind:
        raise Unreadable(BINARY)
    return data


def walk(folder: Path) -> Iterator[Path]:
    """Yields the files that git would not ignore.

    The enclosing repository's rules hold, unless they ignore this folder.
    """
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    ignores = Ignores()

    def inside(path: Path) -> str:
        return "" if path == top else path.relative_to(top).as_posix() + "/" * (path.is_dir() and not path.is_symlink())

    def learn(path: Path) -> None:
        rules = (each for each in (path / ".git/info/exclude", path / ".gitignore") if each.is_file())
        ignores.add(inside(path), "\n".join(decode(each.read_bytes())[0] for each in rules))

    def below(path: Path) -> Iterator[Path]:
        learn(path)
        for entry in sorted(path.iterdir()):
            if (name := inside(entry)) not in ignores:
                yield from below(entry) if name.endswith("/") else [entry]

    for parent in (each for each in reversed(folder.parents) if each.is_relative_to(top)):
        learn(parent)
    if folder != top and inside(folder) in ignores:
        top, ignores = folder, Ignores()
    return below(folder)
