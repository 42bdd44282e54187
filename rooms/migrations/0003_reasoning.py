from decimal import Decimal
from typing import Any

from django.db import migrations, models
from django.db.models.functions import Greatest, Length


def forwards(apps: Any, _editor: Any) -> None:
    attempt, message, session, defaults = (
        apps.get_model("rooms", n) for n in ("Attempt", "Message", "Session", "Defaults")
    )
    # What was counted beyond a reply's own text was reasoning.
    said = message.objects.filter(attempt=models.OuterRef("pk")).annotate(tokens=Length("content") / 3).values("tokens")
    counted = attempt.objects.filter(
        message__isnull=False, estimated=False, tool_calls=0, output_tokens__range=(1, 10**6)
    )
    beyond = Greatest(models.F("output_tokens") - models.Subquery(said), 0, output_field=models.IntegerField())
    counted.update(reasoning_tokens=beyond)
    usual = (defaults.objects.first() or defaults()).session_tokens
    session.objects.filter(models.Q(max_tokens=None) | models.Q(max_tokens=usual)).update(max_tokens_given=False)


class Migration(migrations.Migration):
    dependencies = [
        ("rooms", "0002_forms"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="session",
            name="monthly_usd",
        ),
        migrations.AddField(
            model_name="attempt",
            name="reasoning_tokens",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="attempt",
            name="reserved_pace",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="attempt",
            name="reserved_priced",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="attempt",
            name="reserved_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="monthlyusage",
            name="estimated_usd",
            field=models.DecimalField(decimal_places=8, default=Decimal("0"), max_digits=15),
        ),
        migrations.AddField(
            model_name="seat",
            name="effort",
            field=models.CharField(blank=True, max_length=10),
        ),
        migrations.AddField(
            model_name="seat",
            name="fell_silent",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="seat",
            name="max_output_tokens",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="seat",
            name="raised_limit",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="session",
            name="held_call",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="session",
            name="max_tokens_given",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="session",
            name="reasoning",
            field=models.JSONField(default=dict),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(fields=["model", "id"], name="attempts_by_model"),
        ),
        migrations.RunPython(forwards, migrations.RunPython.noop),
    ]
