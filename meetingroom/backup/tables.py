"""Which tables a backup holds."""

from django.apps.registry import Apps
from django.db.models import Model

# These mean something only to the nodes that are running, or under their secret key.
_TRANSIENT = ("accounts.installation", "artifacts.erasure", "rooms.crowd", "rooms.waiter", "sessions.session")


def backed_up_models(apps: Apps) -> dict[str, type[Model]]:
    """Returns the models that are backed up, by label."""
    models = apps.get_models(include_auto_created=True)
    return {
        model._meta.label_lower: model
        for model in models
        if model._meta.managed and not model._meta.proxy and model._meta.label_lower not in _TRANSIENT
    }
