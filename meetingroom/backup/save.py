"""Writes a backup file, from a consistent snapshot of the database."""

import json
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, is_zipfile

from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils import timezone

from meetingroom.accounts.models import User
from meetingroom.backup.archive import HOME_FILES, MANIFEST, Manifest, home_name, table_name
from meetingroom.backup.tables import backed_up_models
from meetingroom.config import Config
from meetingroom.lib.db.locks import allow_slow_transaction
from meetingroom.lib.errors import Invalid
from meetingroom.lib.replacing import atomic_write, drafts_of
from rooms.models import Room


def save_backup(path: Path, config: Config) -> Manifest:
    """Writes a backup, and returns its manifest. An earlier backup at that path is replaced only by a complete one."""
    try:
        _refuse_to_replace_other_files(path)
        _remove_partial_copies(path)
        with atomic_write(path) as stream, ZipFile(stream, "w", ZIP_DEFLATED, strict_timestamps=False) as file:
            return _write(file, config)
    except OSError as error:
        raise Invalid(f"Cannot back up to {path}: {error.strerror}.") from None


def _write(file: ZipFile, config: Config) -> Manifest:
    with _snapshot():
        rows = {label: _write_table(file, label, model) for label, model in backed_up_models(apps).items()}
    tops = [config.home / name for name in HOME_FILES]
    paths = sorted(path for top in tops for path in [top, *top.rglob("*")] if path.is_file())
    manifest = Manifest(
        created_at=timezone.now(),
        migrations=dict(MigrationLoader(None).graph.leaf_nodes()),
        rows=rows,
        files=[path.relative_to(config.home).as_posix() for path in paths],
        secret_key="" if config.secret_key else settings.SECRET_KEY,
    )
    for name in manifest.files:
        file.write(config.home / name, home_name(name))
    file.writestr(MANIFEST, manifest.model_dump_json(indent=2))
    return manifest


def _write_table(file: ZipFile, label: str, model: type[Model]) -> int:
    """Writes a table as JSON Lines, and returns the number of rows.

    Django's own serialisers would round times, and cannot read rows into an earlier release's models.
    """
    count = 0
    with file.open(table_name(label), "w", force_zip64=True) as lines:
        for row in model._base_manager.order_by("pk").values().iterator(chunk_size=200):
            lines.write(json.dumps(row, default=_as_text).encode() + b"\n")
            count += 1
    return count


def _as_text(value: object) -> str:
    """Encodes a value that JSON has no type for, in the form that the field's `to_python` reads."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


@contextmanager
def _snapshot() -> Iterator[None]:
    """Opens a transaction that sees all tables as they were at one instant, while sessions go on writing."""
    connection.ensure_connection()
    if connection.vendor == "sqlite":
        connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]  # takes no write lock
    with transaction.atomic():
        if connection.vendor == "postgresql":
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        allow_slow_transaction()
        yield


def _remove_partial_copies(path: Path) -> None:
    for draft in drafts_of(path):
        with suppress(OSError):
            with draft.open("rb") as file:
                start = file.read(64)
            if not start or (start.startswith(b"PK") and b"tables/" in start and not is_zipfile(draft)):
                draft.unlink()


def _refuse_to_replace_other_files(path: Path) -> None:
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    if path.is_file():
        with suppress(BadZipFile), ZipFile(path) as file:
            if table_name("rooms.room") in file.namelist():
                had_data = any(file.getinfo(table_name(label)).file_size for label in ("accounts.user", "rooms.room"))
                if had_data and not (User.objects.exists() or Room.objects.exists()):
                    raise Invalid(
                        f"This installation is empty, so the backup in {path} was kept. "
                        "Check MEETINGROOM_HOME and MEETINGROOM_DATABASE_URL."
                    )
                return
    raise Invalid(f"{path} exists, and is not an earlier backup. Name another file.")
