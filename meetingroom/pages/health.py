"""`/healthz`. A load balancer asks under the node's own address and over plain HTTP, so this precedes those checks."""

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from meetingroom.lib.errors import Invalid
from meetingroom.lib.pubsub import check_redis
from rooms.models import Session


class HealthMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> JsonResponse | None:
        if request.path != "/healthz":
            return None
        parts = {"database": _database(), **({"redis": _redis()} if settings.REDIS_URL else {})}
        if parts["database"] != "ok":
            return JsonResponse({"status": "down", **parts}, status=503)
        # Without Redis a node lacks only drafts, so it should stay in service.
        return JsonResponse({"status": "degraded" if "down" in parts.values() else "ok", **parts})


def _database() -> str:
    try:
        Session.objects.exists()
    except Error:
        return "down"
    return "ok"


def _redis() -> str:
    try:
        check_redis()
    except Invalid:
        return "down"
    return "ok"
