"""The audit log of who changed who may do what. Write an entry in the transaction of its change."""

from typing import Any, ClassVar
from uuid import UUID

from django.contrib.admin.models import CHANGE, LogEntry
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from meetingroom.accounts.models import AuditEntry, User

Topic = AuditEntry.Topic


def audit(by: User | None, topic: AuditEntry.Topic, text: str, room: UUID | None = None) -> None:
    AuditEntry.objects.create(actor=by.username if by else "", topic=topic, text=text, room=room)


def add_to_history(by: User | None, row: Model, text: str) -> None:
    """Adds an entry to a row's History page in the admin, for a change that was not made through its form."""
    if by:
        LogEntry.objects.log_actions(by.pk, [row], CHANGE, text)


class AuditedAdmin:
    """A `ModelAdmin` mixin that audits each change. It names the fields that changed, and never their values."""

    audit_topic: ClassVar[AuditEntry.Topic]

    def log_addition(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        self._audit(request, "Added", obj)
        return super().log_addition(request, obj, message)  # type: ignore[misc]

    def log_change(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        entry = super().log_change(request, obj, message)  # type: ignore[misc]
        if message:
            self._audit(request, "Edited", obj, entry.get_change_message())
        return entry

    def log_deletions(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        for obj in queryset:
            self._audit(request, "Removed", obj)
        return super().log_deletions(request, queryset)  # type: ignore[misc]

    def _audit(self, request: Any, verb: str, obj: Model, details: str = "") -> None:
        audit(request.user, self.audit_topic, f"{verb} the {obj._meta.verbose_name} {obj}. {details}".strip())
