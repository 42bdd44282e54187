from typing import Any

from django.db import migrations

_ADD = "INSERT INTO artifacts_terms (rowid, terms) VALUES (new.id, new.terms);"
_REMOVE = "INSERT INTO artifacts_terms (artifacts_terms, rowid, terms) VALUES ('delete', old.id, old.terms);"
# The terms are made in Python, so each database need only split them at spaces.
CREATE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE artifacts_terms USING fts5(terms, content='artifacts_entry', content_rowid='id', tokenize='ascii', detail='none', columnsize=0)",
        f"CREATE TRIGGER artifacts_terms_add AFTER INSERT ON artifacts_entry BEGIN {_ADD} END",
        f"CREATE TRIGGER artifacts_terms_remove AFTER DELETE ON artifacts_entry BEGIN {_REMOVE} END",
        f"CREATE TRIGGER artifacts_terms_change AFTER UPDATE OF terms ON artifacts_entry BEGIN {_REMOVE} {_ADD} END",
    ],
    "postgresql": [
        "CREATE INDEX artifacts_terms ON artifacts_entry USING gin (array_to_tsvector(string_to_array(terms, ' ')))"
    ],
}
DROP = {
    "sqlite": [
        *(f"DROP TRIGGER artifacts_terms_{name}" for name in ("add", "remove", "change")),
        "DROP TABLE artifacts_terms",
    ],
    "postgresql": ["DROP INDEX artifacts_terms"],
}


def running(statements: dict[str, list[str]]) -> Any:
    return lambda _apps, editor: [editor.execute(each, None) for each in statements[editor.connection.vendor]]


class Migration(migrations.Migration):
    dependencies = [("artifacts", "0001_initial")]
    operations = [migrations.RunPython(running(CREATE), running(DROP))]
