"""The check that every shared edit form has: a save does not overwrite a change that its author has not seen."""

from collections.abc import Collection, Iterable, Mapping
from hashlib import sha256

from django.db.models import Model
from django.forms import model_to_dict

from meetingroom.lib.errors import Conflict

LONGEST_SHOWN = 200


def digest_of(row: Model | None, fields: Iterable[str]) -> str:
    """Returns the version of a row as it was loaded, for a form to carry."""
    return sha256(ascii(sorted(_values(row, fields).items())).encode()).hexdigest()[:16]


def version_of(row: Model, fields: Iterable[str]) -> str:
    """Returns the version that is stored now."""
    return digest_of(_stored(row), fields)


def refuse_if_changed(row: Model, fields: Collection[str], version: str | None) -> None:
    """Call it under the lock of the save. A form with no version asks for no check."""
    if version and row.pk and version != version_of(row, fields):
        raise Conflict(f"Someone changed this while you had it open, so nothing was saved. {_now(row, list(fields))}")


def version_to_show(sent: Mapping[str, object], error: object, row: Model, fields: Iterable[str]) -> object:
    """A form that is shown again keeps its version, until its author has been told of the other change."""
    if isinstance(error, Conflict):
        return version_of(row, fields)
    return sent.get("version", "") if sent else digest_of(row, fields)


def _stored(row: Model) -> Model | None:
    return type(row)._default_manager.filter(pk=row.pk).first()


def _values(row: Model | None, fields: Iterable[str]) -> dict[str, object]:
    if row is None:
        return {}
    names = list(fields)
    plain = {each.name: each.value_from_object(row) for each in row._meta.concrete_fields if each.name in names}
    return model_to_dict(row, names) | plain


def _now(row: Model, fields: list[str]) -> str:
    if len(fields) == 1 and len(value := str(getattr(_stored(row), fields[0], ""))) <= LONGEST_SHOWN:
        return f"It is now “{value}”. Save again to replace that."
    return "Your text is still here. Look at theirs in another tab, and then save again to replace it."
