"""Names and writes the bundle's files, for a ZIP or a folder."""

import re
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from django.utils.text import slugify

from artifacts.bundle import documents
from artifacts.bundle.shape import Record
from artifacts.models import Artifact

RECORD = "session.json"
ALWAYS = ("topic.md", "transcript.md", "outcome.md")
LONGEST_NAME = 80  # bytes
_DEVICES = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")  # Windows takes these for no file, whatever their ending


def file_name(title: str, otherwise: str) -> str:
    name = slugify(title, allow_unicode=True).encode()[:LONGEST_NAME].decode(errors="ignore").strip("-_")
    return f"{otherwise}-{name}".strip("-") if not name or _DEVICES.fullmatch(name) else name


def as_json(record: Record) -> str:
    return record.model_dump_json(indent=2) + "\n"


def files_of(record: Record) -> dict[str, bytes]:
    texts = (documents.topic(record), documents.transcript(record), documents.outcome(record))
    files = {**dict(zip(ALWAYS, texts, strict=True)), RECORD: as_json(record)}
    if record.evidence:
        files["evidence.md"] = documents.evidence(record)

    def add(folder: str, title: str, otherwise: str, text: str) -> None:
        names = _numbered(PurePosixPath(folder, f"{file_name(title, otherwise)}.md"))
        files[next(name for name in map(str, names) if files.get(name, text) == text)] = text

    for seat in {each.persona: each for each in reversed(record.seats) if each.persona}.values():
        add("personas", seat.persona, "persona", documents.persona(seat))
    for left in record.artifacts:
        if left.kind == Artifact.Kind.MANIFESTOS:
            files["manifestos.md"] = f"{left.content}\n"
        elif left.kind == Artifact.Kind.WIKI:
            add(".wiki", left.title, "page", documents.item(record, left))
        elif left.kind == Artifact.Kind.TASK and left.state != Artifact.State.DISMISSED:
            add(".tasks", left.title, "task", documents.item(record, left))
    return {name: text.encode() for name, text in files.items()}


def write_to(folder: Path, files: Mapping[str, bytes]) -> dict[str, str]:
    """Writes the files into a folder, never over a different file.

    Returns each taken name with the one used instead.
    """
    renamed = {}
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".writing-") as scratch:  # so that a crash leaves no half of a file
        for name, content in files.items():
            free = next(each for each in _numbered(PurePosixPath(name)) if _may_hold(folder / each, content))
            if not (folder / free).exists():
                (folder / free).parent.mkdir(exist_ok=True)
                (whole := Path(scratch, "file")).write_bytes(content)
                whole.replace(folder / free)
            if str(free) != name:
                renamed[name] = str(free)
    return renamed


def _may_hold(path: Path, content: bytes) -> bool:
    return path.read_bytes() == content if path.is_file() else not (path.exists() or path.is_symlink())


def _numbered(path: PurePosixPath) -> Iterator[PurePosixPath]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))
