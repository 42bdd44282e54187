from django.db import migrations, models

import meetingroom.lib.secrets


class Migration(migrations.Migration):
    dependencies = [("rooms", "0008_field_names")]

    operations = [
        migrations.CreateModel(
            name="SearchEngine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("searxng", "SearXNG"), ("brave", "Brave Search"), ("tavily", "Tavily")],
                        default="searxng",
                        max_length=20,
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="SearXNG needs one. For the others, empty is their own.",
                        max_length=500,
                        verbose_name="base URL",
                    ),
                ),
                ("encrypted_key", meetingroom.lib.secrets.EncryptedField(blank=True, editable=False)),
            ],
        ),
        migrations.AlterField(
            model_name="defaults",
            name="allow_fetch_url",
            field=models.BooleanField(
                default=False,
                help_text="Lets a seat that is given this tool read public web pages.",
                verbose_name="allow fetch_url",
            ),
        ),
    ]
