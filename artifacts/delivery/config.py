"""Lists the sinks: those of the operator's config.toml, and the webhooks that admins added."""

from contextlib import suppress

from cryptography.fernet import InvalidToken

from artifacts.delivery.sink import SINKS, Sink
from artifacts.delivery.sinks.webhook import WebhookSink
from artifacts.models import Webhook
from meetingroom.lib.config_file import Section, each_table
from meetingroom.lib.db.prepared import Prepared
from meetingroom.lib.errors import Invalid, unknown
from meetingroom.lib.secrets import decrypt
from meetingroom.lib.validation import validate

_WEBHOOKS = Prepared(Webhook.objects.filter(active=True).exclude(encrypted_url=""))


def current_sinks() -> dict[str, Sink]:
    sinks = dict(_CONFIGURED.current())
    for row in _WEBHOOKS.instances():
        with suppress(InvalidToken):  # its page says so
            sinks[f"webhook {row.pk}"] = sink_of(row)
    return sinks


def sink_of(row: Webhook) -> WebhookSink:
    secret = row.encrypted_secret and decrypt(row.encrypted_secret)
    return WebhookSink(name=row.name, form=row.form, events=row.events, url=decrypt(row.encrypted_url), secret=secret)


def _sink(table: object) -> Sink:
    kind = str(table.get("type", "")) if isinstance(table, dict) else ""
    if kind not in SINKS:
        raise Invalid(unknown("type", kind, SINKS), "type")
    return validate(SINKS[kind], table)


def _sinks(tables: object) -> dict[str, Sink]:
    sinks: dict[str, Sink] = {}
    for sink in each_table("sinks", tables, _sink):
        if duplicate := sinks.get(sink.key):  # one place, named twice
            sink = sink.model_copy(update={"events": [*duplicate.events, *sink.events]})
        sinks[sink.key] = sink
    return sinks


_CONFIGURED = Section("sinks", _sinks)
