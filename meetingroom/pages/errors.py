"""Errors, as a page for a browser and as `{"detail": ...}` for a program."""

import sys
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.db import DataError, connection
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from meetingroom.lib.db import outages
from meetingroom.lib.errors import Invalid, NotFound, OverQuota, Refusal, Unavailable


class RefusalMiddleware(MiddlewareMixin):
    """Turns refusals, database outages, oversized requests and wrong methods into error responses."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        length, limit = request.headers.get("Content-Length", ""), settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if length.isdecimal() and int(length) > limit:
            return _error(request, 413, f"The request is too large: the limit is {limit // 2**20} MB.")
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if not isinstance(response, HttpResponseNotAllowed):
            return response
        refusal = _error(request, 405, f"This address takes {response['Allow']}, not {request.method}.")
        refusal["Allow"] = response["Allow"]
        return refusal

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, outages.DATABASE_DOWN):
            outages.database.noticed(exception)
            exception = Unavailable()
        elif not isinstance(exception, Refusal) and outages.disk.explains(exception):  # wrapped by a library
            exception = Unavailable()
        elif isinstance(exception, DataError):  # PostgreSQL refuses what SQLite would merely not find
            exception = Invalid("The request holds a NUL character, or a value too large to store.")
        if not isinstance(exception, Refusal):
            return None
        is_for_a_program = request.path.startswith("/api/")
        response = _error(request, exception.status, str(exception) if is_for_a_program else exception.in_words)
        if isinstance(exception, OverQuota) and exception.retry_after:
            response["Retry-After"] = exception.retry_after
        return response


class FullDiskMiddleware:
    """Keeps pages readable on a full disk, and gives the full disk as the reason why a login fails."""

    def __init__(self, respond: Callable[[HttpRequest], HttpResponse]) -> None:
        self._respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method in ("GET", "HEAD"):
            with connection.execute_wrapper(_updating_if_there_is_room):
                return self._respond(request)
        # Django's cache hides a write that failed, so the limits on logging in would be given as the cause.
        if request.path.startswith("/accounts/") and request.path != "/accounts/logout/" and outages.disk.look():
            return _unavailable(request)
        return self._respond(request)


def _updating_if_there_is_room(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
    """Runs a query, but lets an UPDATE that reading a page causes, such as of seen notices, fail on a full disk."""
    if connection.in_atomic_block or not sql.startswith("UPDATE"):
        return execute(sql, *rest)
    with outages.ignore_disk_full():
        return execute(sql, *rest)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if outages.disk.explains(exception):  # Django takes a login that it cannot save for one that has ended
        return _unavailable(request)
    if isinstance(exception, DisallowedHost):
        remedy = "Whoever runs it must set MEETINGROOM_URL to the address that you used, and restart it."
        return _error(request, 400, f"This server does not answer under that name. {remedy}")
    return _error(request, 400, "The request could not be read.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Answers the refusals of Django's admin."""
    is_admin = getattr(request.user, "is_admin", False)
    return _error(request, 403, "This cannot be done here." if is_admin else "Only an admin can open this.")


def outdated_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    remedy = "Go back, and reload the page. What you typed is kept."
    return _error(request, 403, f"This form is out of date, as after logging in again, or is not ours. {remedy}")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 404, str(NotFound()))


def server_error(request: HttpRequest) -> HttpResponse:
    if outages.disk.explains(sys.exception()):  # in a middleware, which `process_exception` does not hear of
        return _unavailable(request)
    return _error(request, 500, "Meeting Room failed. The server's log has the details.")


def _unavailable(request: HttpRequest) -> HttpResponse:
    return _error(request, Unavailable.status, str(Unavailable()))


def _error(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    if request.path.startswith("/api/") or not request.accepts("text/html"):
        return JsonResponse({"detail": detail}, status=status)
    # Without the request: whatever failed may be what the usual page needs.
    context = {"status": status, "title": HTTPStatus(status).phrase, "detail": detail}
    is_public = settings.MIRROR_ONLY or request.path.startswith("/mirror/")
    return HttpResponse(render_to_string("public/error.html" if is_public else "error.html", context), status=status)
