"""The admin pages for webhooks and deliveries. They show no text from a room that the admin cannot read."""

import json
import secrets
from base64 import b64encode
from contextlib import suppress
from typing import Any
from uuid import UUID, uuid4

from asgiref.sync import async_to_sync
from cryptography.fernet import InvalidToken
from django import forms
from django.contrib import admin, messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from artifacts.delivery.actions import send_again
from artifacts.delivery.config import sink_of
from artifacts.delivery.sink import EVENTS, USUAL_EVENTS, NotDelivered, Parcel
from artifacts.delivery.sinks.webhook import WebhookSink
from artifacts.models import Delivery, Webhook
from meetingroom.accounts.audit import AuditedAdmin, Topic
from meetingroom.accounts.models import User
from meetingroom.lib.admin import CheckedAdmin
from meetingroom.lib.errors import Conflict, Invalid
from meetingroom.lib.links import absolute_url
from meetingroom.lib.secrets import encrypt
from meetingroom.lib.validation import validate
from rooms.access import readable_rooms


class WebhookForm(forms.ModelForm[Webhook]):
    url = forms.CharField(
        label="Address", required=False, help_text="Stored encrypted. Leave it empty to keep the present one."
    )
    secret = forms.CharField(
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="whsec_ and Base64. Empty keeps the present one, or makes one and shows it once.",
    )
    events = forms.MultipleChoiceField(
        choices=[(each, each) for each in EVENTS],
        widget=forms.CheckboxSelectMultiple,
        help_text="result: the session has finished. complete: its extraction has ended too. decided: by a person.",
    )

    def clean(self) -> dict[str, Any] | None:
        row, url, secret = self.instance, self.cleaned_data.get("url"), self.cleaned_data.get("secret")
        try:
            if not (url or row.encrypted_url):
                raise Invalid("This is required.", "url")
            validate(WebhookSink, {"url": url or "https://kept.invalid", "secret": secret})
        except Invalid as error:
            self.add_error(str(error.field[0]), error.problem)
        row.encrypted_url = encrypt(url) if url else row.encrypted_url
        row.encrypted_secret = encrypt(secret) if secret else row.encrypted_secret
        return super().clean()


@admin.register(Webhook)
class WebhookAdmin(AuditedAdmin, CheckedAdmin, admin.ModelAdmin[Webhook]):
    audit_topic = Topic.SHARING
    form = WebhookForm
    fields = ["name", "url", "form", "secret", "events", "active"]
    list_display = ["name", "goes_to", "on", "active"]
    actions = ["send_a_test"]
    change_form_template = "admin/webhook_form.html"

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, str | list[str]]:
        return {"events": list(USUAL_EVENTS)}

    def on(self, row: Webhook) -> str:
        return ", ".join(row.events)

    def goes_to(self, row: Webhook) -> str:
        with suppress(InvalidToken):
            return f"{sink_of(row).description}: {row.get_form_display()}"
        return "Nowhere: it was stored under another secret key. Enter its address and secret again."

    def save_model(self, request: HttpRequest, obj: Webhook, form: Any, change: bool) -> None:
        if obj.form == Webhook.Form.JSON and not obj.encrypted_secret:
            secret = f"whsec_{b64encode(secrets.token_bytes(24)).decode()}"
            obj.encrypted_secret = encrypt(secret)
            self.message_user(request, f"Its secret is {secret} and will not be shown again.")
        obj.save()

    def changeform_view(self, request: HttpRequest, *arguments: Any, **options: Any) -> HttpResponse:
        """Saves the form, and then sends a test if one was asked for.

        The test comes after the form's transaction, which would hold the database for as long as the sink takes.
        """
        response = super().changeform_view(request, *arguments, **options)
        if "_test" in request.POST and response.status_code == 302:
            saved = Webhook.objects.filter(name=request.POST["name"].strip())
            self.send_a_test(request, saved)
            return redirect("admin:artifacts_webhook_change", saved.get().pk)
        return response

    @admin.action(description="Send a test")
    def send_a_test(self, request: HttpRequest, rows: QuerySet[Webhook]) -> None:
        for row in rows:
            try:
                self.message_user(request, f"{row} answered: {async_to_sync(sink_of(row).send)(_test_parcel(request))}")
            except (NotDelivered, InvalidToken) as error:
                self.message_user(request, f"{row} did not take it: {str(error) or self.goes_to(row)}", messages.ERROR)


def _test_parcel(request: HttpRequest) -> Parcel:
    async def no_files() -> dict[str, bytes]:
        return {}

    session = {"id": str(UUID(int=0)), "topic": "Does this webhook work?", "created_at": timezone.now().isoformat()}
    fields = {"event": "test", "session": session, "url": absolute_url(request, "/")}
    return Parcel(str(uuid4()), "test", json.dumps(fields), fields, no_files)


@admin.register(Delivery)
class DeliveryAdmin(admin.ModelAdmin[Delivery]):
    fields = list_display = ("created_at", "sink_name", "event", "state", "last_reply")
    list_filter = ["state", "sink_name", "event"]
    ordering = ["-pk"]
    actions = ["send_again"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Delivery]:
        assert isinstance(request.user, User)
        rooms = readable_rooms(request.user).filter(pk=OuterRef("session__room"))
        return super().get_queryset(request).annotate(is_readable=Exists(rooms))

    def last_reply(self, row: Any) -> str:
        """Shows the sink's last reply, if the admin may read the room.

        A sink may repeat what it was sent, and a folder's name has the topic.
        """
        if not row.replies:
            return ""
        return str(row.replies[-1]["text"]) if row.is_readable else "Hidden, since the room is private."

    @admin.action(description="Send again")
    def send_again(self, request: HttpRequest, rows: QuerySet[Delivery]) -> None:
        for row in rows:
            try:
                send_again(row)
            except Conflict as why:
                self.message_user(request, f"{row}: {why}", messages.ERROR)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Delivery | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Delivery | None = None) -> bool:
        return False
