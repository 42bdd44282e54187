"""The views for invitations, password resets and OpenID logins, where django-allauth has none that fits."""

import logging
from collections.abc import Callable
from http import HTTPStatus

from allauth.account import views as account
from allauth.socialaccount.providers.openid_connect import views as openid
from django.conf import settings
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from requests import RequestException

from meetingroom.accounts import invitations
from meetingroom.accounts.adapter import INVITATION
from meetingroom.lib.errors import Invalid
from meetingroom.pages.forms import NewAccountForm

logger = logging.getLogger(__name__)


@never_cache
def invitation_page(request: HttpRequest, token: str) -> HttpResponse:
    invitation = invitations.invitation_for(token)
    if invitation is None:
        return _error_page(
            request,
            410,
            "This invitation is no longer open",
            "It was used or withdrawn, or it has expired. Ask an admin for another.",
        )
    form = NewAccountForm(request.POST or None)
    if form.is_valid():
        try:
            login(request, invitations.accept(token, **form.account))
            return redirect("room_list")
        except Invalid as error:
            form.add_error(str(error.field[0]), error.problem)
    request.session[INVITATION] = token
    return render(request, "account/invitation.html", {"form": form, "invitation": invitation})


def reset_password(request: HttpRequest) -> HttpResponse:
    if not settings.SENDS_MAIL:
        return render(request, "account/password_reset_by_admin.html")
    try:
        response: HttpResponse = account.password_reset(request)
    except OSError as error:  # which includes those of SMTP
        logger.warning("MEETINGROOM_SMTP_URL: No mail could be sent: %s", error)
        return redirect("account_reset_password_done")  # as for an unknown address, so that it gives none away
    return response


def openid_login(request: HttpRequest, provider_id: str) -> HttpResponse:
    """Starts a login at an identity provider.

    It leaves by a page, not by a redirect: the Content-Security-Policy lets no form lead to another site.
    """
    response = _call_openid_view(openid.login, request, provider_id)
    if request.method == "POST" and response.status_code == HTTPStatus.FOUND:
        return render(request, "account/leaving.html", {"to": response["Location"]})
    return response


def openid_callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    return _call_openid_view(openid.callback, request, provider_id)


def _call_openid_view(view: Callable[..., HttpResponse], request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        return view(request, provider_id)
    except (RequestException, KeyError) as error:
        logger.warning("The identity provider %s failed: %r", provider_id, error)
        remedy = "An admin can check its issuer under Admin, Identity providers. The server's log has the details."
        return _error_page(request, 502, "The identity provider does not answer as it should", remedy)


def _error_page(request: HttpRequest, status: int, title: str, detail: str) -> HttpResponse:
    return render(request, "error.html", {"status": status, "title": title, "detail": detail}, status=status)
