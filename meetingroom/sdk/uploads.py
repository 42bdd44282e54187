"""Reads a file or a folder of this computer for upload. A folder goes as one ZIP file, without its secrets."""

import os
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from meetingroom.lib.errors import Invalid, Unreadable
from meetingroom.lib.sizes import LARGEST_FILE, MB, MOST_BYTES, MOST_FILES
from rooms.documents.document import Upload
from rooms.documents.folders import content_of, walk
from rooms.documents.kinds import is_an_album
from rooms.documents.reading import FULL
from rooms.types.replies import LeftOut


def read_path(path: Path, *field: str | int) -> tuple[Upload, list[LeftOut]]:
    """Returns the upload, and what was left out of a folder. `field` names the argument in an error.

    Within the current folder it keeps its path, which is how a diff and the seats will name it.
    """
    whole = Path(os.path.abspath(path))  # noqa: PTH100 - `resolve` would rename a link
    name = whole.relative_to(Path.cwd()).as_posix() if whole.is_relative_to(Path.cwd()) else whole.name
    try:
        if path.is_dir():
            data, left_out = _zipped(whole, "" if name == "." else f"{name}/", *field)
            return Upload(f"{whole.name}.zip", data), left_out
        with path.open("rb") as file:
            return Upload(name, file.read(LARGEST_FILE + 1)), []
    except OSError as error:
        raise Invalid(f"{error.filename}: Cannot be read: {error.strerror}.", *field) from None


def _zipped(folder: Path, prefix: str, *field: str | int) -> tuple[bytes, list[LeftOut]]:
    packed, left_out, size = BytesIO(), [], 0
    first = list(islice(paths := walk(folder), MOST_FILES))
    takes_pictures = is_an_album([each.name for each in first])
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for path in chain(first, paths):
            name = prefix + path.relative_to(folder).as_posix().encode(errors="replace").decode()
            try:
                archive.writestr(name, data := content_of(path, name, takes_pictures=takes_pictures))
                size += len(data)
            except Unreadable as why:
                left_out.append(LeftOut(name=name, reason=str(why)))
            if len(archive.filelist) > MOST_FILES or size > MOST_BYTES or packed.tell() > LARGEST_FILE:
                limits = f"{FULL} Packed, a folder may have {LARGEST_FILE // MB} MB."
                raise Invalid(f"{folder} is too large. {limits} Name the folders in it that matter.", *field)
    return packed.getvalue(), left_out
