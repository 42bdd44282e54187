"""Copies decisions to their sessions, and brings the search index and the task filter up to date."""

from typing import Any

from django.db import migrations
from django.db.models import Q

from artifacts.archive.terms import terms_in
from meetingroom.lib.text import folded

_SIGNED = r"[A-Za-zＡ-Ｚａ-ｚ][#＃♯+＋]"  # as in C# and C++, which were both indexed as C


def terms(*texts: str) -> str:
    return " ".join(terms_in("\n".join(texts)))


def copy_and_index_decisions(apps: Any, _editor: Any) -> None:
    sessions, entries = apps.get_model("rooms", "Session").objects, apps.get_model("artifacts", "Entry").objects
    decided = apps.get_model("artifacts", "Decision").objects.values("session")
    for session in sessions.filter(pk__in=decided).only("topic").iterator(200):
        last, *before = session.decisions.order_by("-pk")
        copy = {"choice": last.choice, "note": last.note, "by": last.by, "created_at": last.created_at.isoformat()}
        sessions.filter(pk=session.pk).update(decision=copy | {"position": "", "conclusion": "", "revisit_on": None})
        notes = (each.note for each in (last, *before))
        entries.create(session=session, kind="decision", decision=last, terms=terms(session.topic, *notes))


def index_anew(apps: Any, _editor: Any) -> None:
    entries = apps.get_model("artifacts", "Entry").objects
    sessions = apps.get_model("rooms", "Session").objects.filter(internal=False)
    for id_, brief in sessions.exclude(brief="").values_list("pk", "brief").iterator(200):
        entries.create(session_id=id_, kind="brief", terms=terms(brief))
    for id_, topic in sessions.filter(topic__regex=_SIGNED).values_list("pk", "topic").iterator(200):
        entries.filter(session=id_, kind="topic").update(terms=terms(topic))
    messages = apps.get_model("rooms", "Message").objects.filter(number__isnull=False, content__regex=_SIGNED)
    for id_, number, content in messages.values_list("session", "number", "content").iterator(200):
        entries.filter(session=id_, number=number).update(terms=terms(content))
    left = apps.get_model("artifacts", "Artifact").objects.filter(Q(title__regex=_SIGNED) | Q(content__regex=_SIGNED))
    for id_, title, content in left.values_list("pk", "title", "content").iterator(200):
        entries.filter(artifact=id_).update(terms=terms(title, content))
    entries.filter(kind="wiki").delete()
    for page in apps.get_model("artifacts", "Page").objects.iterator(200):
        latest = page.revisions.latest("pk")
        entries.create(
            session_id=page.session_id, kind="wiki", revision=latest, terms=terms(page.title, latest.content)
        )


def fold_tasks(apps: Any, _editor: Any) -> None:
    tasks = apps.get_model("artifacts", "Artifact").objects.filter(kind="task")
    for id_, title, content in list(tasks.values_list("pk", "title", "content")):
        tasks.filter(pk=id_).update(folded=folded(f"{title}\n{content}"))


class Migration(migrations.Migration):
    dependencies = [("artifacts", "0006_pages_live_in_one_place")]
    operations = [
        migrations.RunPython(each, migrations.RunPython.noop)
        for each in (copy_and_index_decisions, index_anew, fold_tasks)
    ]
