import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("personas", "0002_reasoning_and_headers"),
    ]

    operations = [
        migrations.AddField(
            model_name="provider",
            name="total_seconds",
            field=models.FloatField(default=1800, validators=[django.core.validators.MinValueValidator(0.1)]),
        ),
    ]
