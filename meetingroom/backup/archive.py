"""Reads a backup file: a ZIP with a manifest, a line of JSON for each row of each table, and the operator's files."""

import json
import lzma
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

from pydantic import BaseModel, Field

from meetingroom.lib.errors import Invalid

FORMAT = 1
MANIFEST = "manifest.json"
HOME_FILES = ("config.toml", "personas", "scenarios")
# RuntimeError is zipfile's word for a method or an encryption that it cannot read.
_DAMAGE = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, KeyError, ValueError, RuntimeError, OSError)


class Manifest(BaseModel):
    format: int = FORMAT
    created_at: datetime
    migrations: dict[str, str]  # each app's latest, which says what its rows look like
    rows: dict[str, int]  # by model
    files: list[str]
    secret_key: str = Field(repr=False)  # only a generated one: the operator keeps a key that they gave


class Archive:
    def __init__(self, file: ZipFile, manifest: Manifest) -> None:
        self._file, self.manifest = file, manifest

    @classmethod
    def checked(cls, path: Path) -> "Archive":
        """Opens a backup and reads all of it, so that damage shows before anything is restored."""
        try:
            stream = path.open("rb")
        except OSError as error:
            raise Invalid(f"Cannot read {path}: {error.strerror}.") from None
        try:
            file = ZipFile(stream)
            manifest = json.loads(file.read(MANIFEST))
            if isinstance(manifest, dict) and str(manifest.get("format")).isdecimal() and manifest["format"] != FORMAT:
                raise from_a_later_release()
            archive = cls(file, Manifest.model_validate(manifest))
            archive._read_through()
        except _DAMAGE as error:
            cause = str(error).partition("\n")[0].strip('"')
            raise Invalid(f"{path} is damaged, or is not a backup: {cause}. Nothing was changed.") from None
        return archive

    def rows(self, model: str) -> Iterator[dict[str, Any]]:
        with self._file.open(table_name(model)) as lines:
            yield from map(json.loads, lines)

    def home_file(self, name: str) -> bytes:
        return self._file.read(home_name(name))

    def _read_through(self) -> None:
        for model, count in self.manifest.rows.items():
            if sum(isinstance(row, dict) for row in self.rows(model)) != count:
                raise ValueError(f"rows of {model} are missing")
        for name in self.manifest.files:
            parts = PurePosixPath(name.replace("\\", "/")).parts
            if not parts or parts[0] not in HOME_FILES or ".." in parts:
                raise ValueError(f"{name!r} is no file of a data folder")
            self.home_file(name)


def table_name(model: str) -> str:
    return f"tables/{model}.jsonl"


def home_name(name: str) -> str:
    return f"home/{name}"


def from_a_later_release() -> Invalid:
    """Returns the error for a backup that this release is too old to restore."""
    return Invalid("This backup was made by a later release. Upgrade Meeting Room, and restore it again.")
