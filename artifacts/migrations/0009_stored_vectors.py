from typing import Any

from django.db import migrations

# The planner takes the expression for cheap, and would compute it for every row that has a common word.
_VECTOR = "array_to_tsvector(string_to_array(terms, ' '))"
STORE = (
    "DROP INDEX artifacts_terms",
    f"ALTER TABLE artifacts_entry ADD COLUMN vector tsvector GENERATED ALWAYS AS ({_VECTOR}) STORED",
    "CREATE INDEX artifacts_terms ON artifacts_entry USING gin (vector)",
    "ANALYZE artifacts_entry",
)
COMPUTE = (
    "ALTER TABLE artifacts_entry DROP COLUMN vector",
    f"CREATE INDEX artifacts_terms ON artifacts_entry USING gin ({_VECTOR})",
)


def on_postgresql(statements: tuple[str, ...]) -> Any:
    return lambda _apps, editor: [
        editor.execute(each, None) for each in statements if editor.connection.vendor == "postgresql"
    ]


class Migration(migrations.Migration):
    dependencies = [("artifacts", "0008_forges")]
    operations = [migrations.RunPython(on_postgresql(STORE), on_postgresql(COMPUTE))]
