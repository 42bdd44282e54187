"""Notes, for the messages that earlier forks kept, what their seats were when they wrote them."""

from typing import Any

from django.db import migrations


def note_holders(apps: Any, _editor: object) -> None:
    sessions, messages = apps.get_model("rooms", "Session").objects, apps.get_model("rooms", "Message").objects
    for fork in sessions.exclude(forked_after=None).order_by("pk").iterator(50):  # a fork's original comes first
        kept = messages.filter(number__lte=fork.forked_after).exclude(seat=None)
        for first in kept.filter(session=fork.forked_from_id).select_related("seat").iterator(50):
            holder = first.holder or {"side": first.seat.side, "kind": first.seat.kind, "cli": first.seat.cli}
            kept.filter(session=fork, number=first.number).update(holder=holder)
        authors = dict(kept.filter(session=fork).values_list("number", "author"))
        objections = [{**each, "author": authors.get(each["raised_in"], "")} for each in fork.objections]
        sessions.filter(pk=fork.pk).update(objections=objections)


class Migration(migrations.Migration):
    dependencies = [("rooms", "0016_holders_and_versions")]
    operations = [migrations.RunPython(note_holders, migrations.RunPython.noop)]
