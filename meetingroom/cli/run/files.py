"""From `--file` to uploads. A folder goes as one ZIP file, without what could not be attached anyway."""

import os
import sys
from collections import defaultdict
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from meetingroom.cli.terminal import say
from meetingroom.lib.errors import Invalid, Unreadable
from meetingroom.lib.sizes import LARGEST_FILE, MOST_BYTES, MOST_FILES
from rooms.documents.diffs import COLOUR, looks_like_a_diff
from rooms.documents.document import Upload
from rooms.documents.folders import content_of, walk
from rooms.documents.reading import FULL
from rooms.documents.screening import masked_in
from rooms.documents.typed_text import name_of_secrets_in
from rooms.types.replies import AttachmentOut, SessionOut

MOST_TOLD = 20
PIPED_DIFF = "changes.diff"


def gather(names: list[str], *, for_review: bool) -> list[Upload]:
    try:
        return [_from_stdin(for_review) if name == "-" else _from_path(Path(name)) for name in dict.fromkeys(names)]
    except OSError as error:
        raise Invalid(f"{error.filename}: Cannot be read: {error.strerror}.", "--file") from None


def tell_of(name: str, attachment: AttachmentOut) -> None:
    if count := len(attachment.files):
        say(
            f"Attached {attachment.files[0].name}."
            if count == 1
            else f"Attached {count:,} files from {name.removesuffix('.zip')}.",
            "dim",
        )
    _tell("Left out ", [(each.name, each.reason) for each in attachment.left_out])
    remarks = [
        (file.name, file.remark.removesuffix(masked_in(file.remark))) for file in attachment.files if file.remark
    ]
    _tell("", [(name, remark.strip()) for name, remark in remarks if remark])


def tell_of_the_typed(session: SessionOut) -> None:
    typed = {name_of_secrets_in(field) for field in ("topic", "brief")}
    _tell("Left out ", [(each.name, each.reason) for each in session.left_out if each.name in typed])


def _tell(prefix: str, remarks: list[tuple[str, str]]) -> None:
    """A line for each reason, so that a hundred empty files cannot crowd out one secret."""
    by_reason = defaultdict(list)
    for name, reason in remarks:
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        more = f" and {len(names) - MOST_TOLD:,} more" * (len(names) > MOST_TOLD)
        say(f"{prefix}{', '.join(names[:MOST_TOLD])}{more}: {reason}", "yellow")


def _from_stdin(for_review: bool) -> Upload:
    if sys.stdin.isatty():
        raise Invalid("- reads standard input, and nothing is piped in.", "--file")
    data = sys.stdin.buffer.read(LARGEST_FILE + 1)
    is_diff = for_review or looks_like_a_diff(COLOUR.sub("", data[:100_000].decode(errors="replace")))
    return Upload(PIPED_DIFF if is_diff else "stdin", data)


def _from_path(path: Path) -> Upload:
    """Within the current folder it keeps its path, which is how a diff and the seats will name it."""
    whole = Path(os.path.abspath(path))  # noqa: PTH100 - `resolve` would rename a link
    name = whole.relative_to(Path.cwd()).as_posix() if whole.is_relative_to(Path.cwd()) else whole.name
    if path.is_dir():
        return Upload(f"{whole.name}.zip", _zipped(whole, "" if name == "." else f"{name}/"))
    with path.open("rb") as file:
        return Upload(name, file.read(LARGEST_FILE + 1))


def _zipped(folder: Path, prefix: str) -> bytes:
    packed, left_out, size = BytesIO(), [], 0
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for path in walk(folder):
            name = prefix + path.relative_to(folder).as_posix().encode(errors="replace").decode()
            try:
                archive.writestr(name, data := content_of(path, name))
                size += len(data)
            except Unreadable as why:
                left_out.append((name, str(why)))
            if len(archive.filelist) > MOST_FILES or size > MOST_BYTES or packed.tell() > LARGEST_FILE:
                limits = f"{FULL} Packed, a folder may have {LARGEST_FILE // 2**20} MB."
                raise Invalid(f"{folder} is too large. {limits} Name the folders in it that matter.", "--file")
    _tell("Left out ", left_out)
    return packed.getvalue()
