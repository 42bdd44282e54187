from django.db import Error
from django.http import HttpRequest, JsonResponse

from rooms.models import Session


def healthz(request: HttpRequest) -> JsonResponse:
    try:
        Session.objects.exists()
    except Error:
        return JsonResponse({"status": "The database does not answer."}, status=503)
    return JsonResponse({"status": "ok"})
