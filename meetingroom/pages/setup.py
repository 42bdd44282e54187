"""The link that creates the first admin. It works once, because it works only while there is none."""

from datetime import timedelta

from django.contrib.auth import login
from django.core.signing import BadSignature, TimestampSigner
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from meetingroom.accounts.actions import add_first_admin, first_admin
from meetingroom.lib.errors import Invalid, NotFound
from meetingroom.pages.forms import NewAccountForm
from meetingroom.pages.wizard import STEPS, go_to

LINK_LIFE = timedelta(days=1)


def setup_path() -> str | None:
    return None if first_admin() else reverse("setup", args=[_signer().sign("admin")])


def first_admin_page(request: HttpRequest, token: str) -> HttpResponse:
    try:
        _signer().unsign(token, max_age=LINK_LIFE)
    except BadSignature:
        raise NotFound from None
    if first_admin():
        return redirect("room_list")
    form = NewAccountForm(request.POST or None)
    if form.is_valid():
        try:
            login(request, add_first_admin(**form.account))
            return go_to(STEPS[0])
        except Invalid as error:
            form.add_error(str(error.field[0]), error.problem)
    return render(request, "account/setup.html", {"form": form})


def _signer() -> TimestampSigner:
    return TimestampSigner(salt="first admin", sep=".")
