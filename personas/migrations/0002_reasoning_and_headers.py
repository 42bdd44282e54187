import django.core.validators
from django.db import migrations, models

import meetingroom.lib.secrets


class Migration(migrations.Migration):
    dependencies = [
        ("personas", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="provider",
            name="encrypted_headers",
            field=meetingroom.lib.secrets.EncryptedField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="provider",
            name="header_variables",
            field=models.JSONField(blank=True, default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="provider",
            name="max_output_tokens",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="The limit of a reply with its reasoning, for seats that name none. Leave empty to follow the model.",
                null=True,
                validators=[django.core.validators.MinValueValidator(16)],
            ),
        ),
        migrations.AddField(
            model_name="provider",
            name="thinking_seconds",
            field=models.FloatField(default=600, validators=[django.core.validators.MinValueValidator(0.1)]),
        ),
    ]
