from typing import Any

from django.db import migrations

from rooms.migrations._forms import give_forms

_FIELDS = ("pk", "number", "seat", "author", "phase", "round", "content", "task", "marks")


def forwards(apps: Any, _editor: Any) -> None:
    sessions, message, control = (apps.get_model("rooms", name) for name in ("Session", "Message", "Control"))
    for pk in list(sessions.objects.values_list("pk", flat=True)):
        session = sessions.objects.values("scenario", "format", "objections").get(pk=pk)
        rows = list(message.objects.filter(session=pk).order_by("pk").values(*_FIELDS))
        reasks = control.objects.filter(session=pk, kind="reask")
        give_forms(session, rows, reasks.values_list("data", flat=True))
        message.objects.bulk_update([message(pk=row["pk"], marks=row["marks"]) for row in rows], ["marks"], 200)
        sessions.objects.filter(pk=pk).update(objections=session["objections"])
        reasks.delete()


class Migration(migrations.Migration):
    dependencies = [("rooms", "0001_initial")]
    # A restore takes an empty database back.
    operations = [migrations.RunPython(forwards, migrations.RunPython.noop)]
