"""Chooses which of a room's files are under review."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from uuid import UUID

from pathspec import GitIgnoreSpec
from pygments.lexers import get_all_lexers

from rooms.documents.diffs import Part
from rooms.documents.document import Kind, is_named_as_a_diff
from rooms.documents.ignoring import spec_of
from rooms.documents.screening import masked_in
from rooms.documents.texts import EMPTY, MALFORMED
from rooms.files.room_files import RoomFiles
from rooms.models import RoomFile
from rooms.protocol.transcript import Subject

NO_DIFF = (
    "A code review needs a diff, so there is nothing to review. Attach what `git diff` prints. "
    "To have whole files reviewed, choose the scenario review or audit."
)


def choose_subjects(
    room_id: UUID, new: Sequence[RoomFile], left_out: Sequence[Mapping[str, str]], *, needs_one: bool
) -> list[Subject]:
    """Returns the diffs that came with the session. A code review that brings no file takes the room's latest."""
    lost = [
        Subject(0, each["name"], 0, each["reason"])
        for each in left_out
        if is_named_as_a_diff(each["name"]) and not each["in_folder"] and each["reason"] != EMPTY
        if not masked_in(each["reason"])
    ]
    if new or left_out or not needs_one:
        return diffs_among(new) + lost
    earlier = [file for file in RoomFiles(room_id).by_path.values() if _is_a_chosen_diff(file)]
    latest = max(earlier, key=lambda file: file.pk).attachment_id if earlier else None
    return diffs_among(file for file in earlier if file.attachment_id == latest)


def diffs_among(files: Iterable[RoomFile]) -> list[Subject]:
    return [_subject(file) for file in files if _is_a_chosen_diff(file)]


def _is_a_chosen_diff(file: RoomFile) -> bool:
    """Whether the file is a diff that was attached by itself, and not a patch that a repository's folder keeps."""
    return not file.in_folder and (file.kind == Kind.DIFF or MALFORMED in file.remark)


def _subject(file: RoomFile) -> Subject:
    is_partial = any(map(_is_unreadable, file.parts)) if file.kind == Kind.DIFF else MALFORMED in file.remark
    return Subject(file.pk, file.path, file.line_count, file.remark.replace("\n", " ") if is_partial else "")


def _is_unreadable(part: Part) -> bool:
    """Whether a diff's part hides something that needs review.

    A picture may pass unseen, but not a withheld file, or code that git has been told to show as binary.
    """
    name = part.path.rpartition("/")[2]
    return part.change == "withheld" or (part.change == "binary" and _names_of_code().match_file(name))


@cache
def _names_of_code() -> GitIgnoreSpec:
    """Returns one matcher for all of Pygments' file name patterns, since its own look-up tries them one by one."""
    return spec_of([pattern for _, _, patterns, _ in get_all_lexers() for pattern in patterns])
