"""Restores a backup: takes the empty database back to its schema, and fills it. The usual migrations do the rest."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from cryptography.fernet import InvalidToken
from django.apps import apps
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import DateField, Model

from meetingroom.accounts.models import Installation
from meetingroom.accounts.second_factors import with_secrets_changed
from meetingroom.backup.archive import Archive, from_a_later_release
from meetingroom.backup.tables import backed_up_models
from meetingroom.lib.db.file_backed import FileBacked
from meetingroom.lib.db.locks import allow_slow_transaction
from meetingroom.lib.errors import Invalid
from meetingroom.lib.secrets import EncryptedField, decrypt, encrypt, fingerprint, is_encrypted

ROWS_AT_ONCE = 200
_MADE_BY_MIGRATING = ("auth.permission", "contenttypes.contenttype")
_MADE_FROM_FILES = ("personas.avatar", "personas.earlierversion")


def restore_rows(archive: Archive, *, old_key: str, without_keys: bool) -> None:
    """Loads the backup's rows in one transaction, and encrypts their secrets under this installation's key."""
    rekey = partial(_reencrypt, their_key=old_key or archive.manifest.secret_key, without_keys=without_keys)
    executor = MigrationExecutor(connection)
    graph, latest = executor.loader.graph, archive.manifest.migrations
    if not all(node in graph.nodes for node in latest.items()):
        raise from_a_later_release()
    try:
        with connection.constraint_checks_disabled(), transaction.atomic():
            allow_slow_transaction()
            _refuse_if_in_use()
            Installation.objects.update_or_create(pk=1, defaults={"secret_fingerprint": fingerprint()})
            executor.migrate([(app, latest.get(app)) for app, _ in graph.leaf_nodes()])
            models = backed_up_models(executor.loader.project_state(list(latest.items())).apps)
            if models.keys() != archive.manifest.rows.keys():
                raise ValidationError("its tables are not those of its release")
            tables = [model._meta.db_table for model in models.values()]
            _execute(connection.ops.sql_flush(no_style(), tables, allow_cascade=True))
            for label, model in models.items():
                rows = _instances(model, archive, label, rekey)
                while batch := list(islice(rows, ROWS_AT_ONCE)):
                    model._base_manager.bulk_create(batch)
            connection.check_constraints()
            _execute(connection.ops.sequence_reset_sql(no_style(), list(models.values())))
    except (ValidationError, KeyError, DataError, IntegrityError) as error:
        cause = error.messages[0] if isinstance(error, ValidationError) else repr(error)
        raise Invalid(f"The backup is damaged: {cause.rstrip('.')}. Nothing was restored.") from None


def restore_files(archive: Archive, home: Path) -> list[str]:
    """Writes the backup's files into the home. Returns those that it already had in another version, which is kept."""
    kept = []
    for name in archive.manifest.files:
        path, content = home / name, archive.home_file(name)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.write_bytes(content)
        elif path.read_bytes() != content:
            kept.append(name)
    return kept


def _refuse_if_in_use() -> None:
    for label, model in backed_up_models(apps).items():
        if issubclass(model, FileBacked):
            in_use = any(not row.is_unedited for row in model._default_manager.all())
        else:
            in_use = label not in (*_MADE_BY_MIGRATING, *_MADE_FROM_FILES) and model._base_manager.exists()
        if in_use:
            where = "MEETINGROOM_HOME to a new folder"
            if connection.vendor == "postgresql":
                where = "MEETINGROOM_DATABASE_URL to a new database"
            what = model._meta.verbose_name_plural
            raise Invalid(f"This installation already holds data, such as {what}. Nothing was changed. Set {where}.")


def _instances(model: type[Model], archive: Archive, label: str, rekey: Callable[[str], str | None]) -> Iterator[Model]:
    fields = model._meta.concrete_fields
    for field in fields:
        if isinstance(field, DateField):
            field.auto_now = field.auto_now_add = False  # on the migration's copy of the model, not on the real one
    encrypted = [field.attname for field in fields if isinstance(field, EncryptedField)]
    for row in archive.rows(label):
        values: dict[str, Any] = {field.attname: field.to_python(row[field.attname]) for field in fields}
        for name in encrypted:
            values[name] = values[name] and (rekey(values[name]) or "")
        if label == "mfa.authenticator":
            # One in clear is from an earlier release, and a migration encrypts it. One that cannot be read is kept,
            # so that the password alone does not become enough.
            values["data"] = with_secrets_changed(
                values["data"], lambda stored: (is_encrypted(stored) and rekey(stored)) or stored
            )
        yield model(**values)


def _reencrypt(stored: str, *, their_key: str, without_keys: bool) -> str | None:
    try:
        return encrypt(decrypt(stored, their_key or None))
    except InvalidToken:
        if without_keys:
            return None
        raise Invalid(
            "The backup's provider keys or second factors were stored under another secret key. Set that one, name it "
            "with --old-key-env, or restore with --without-keys and enter them again. Nothing was restored.",
            "MEETINGROOM_SECRET_KEY",
        ) from None


def _execute(statements: list[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
