from django.db.migrations.loader import MigrationLoader

from meetingroom.backup.tables import backed_up_models


def date_back(manifest, **migrations):
    """Makes a backup's manifest that of an earlier schema, which lacks the tables that were added since."""
    manifest["migrations"] |= migrations
    then = backed_up_models(MigrationLoader(None).project_state(list(manifest["migrations"].items())).apps)
    manifest["rows"] = {label: manifest["rows"][label] for label in then}
