from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery


def name_authors(apps: Any, _editor: Any) -> None:
    names = apps.get_model("rooms", "Seat").objects.filter(pk=OuterRef("seat")).values("name")
    apps.get_model("rooms", "Message").objects.update(author=Subquery(names))


class Migration(migrations.Migration):
    dependencies = [("rooms", "0003_steering")]
    operations = [migrations.RunPython(name_authors, migrations.RunPython.noop)]
