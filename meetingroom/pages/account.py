"""A user's own settings."""

from allauth.account.decorators import reauthentication_required
from allauth.mfa.utils import is_mfa_enabled
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from meetingroom.accounts import tokens
from meetingroom.accounts.actions import change_email
from meetingroom.accounts.auth import UserRequest
from meetingroom.accounts.models import IdentityProvider, Scope
from meetingroom.lib.errors import NotFound
from meetingroom.lib.links import absolute_url


class EmailForm(forms.Form):
    email = forms.EmailField(
        label="E-mail", required=False, max_length=254, help_text="For resetting your password, and for reminders."
    )


class TokenForm(forms.Form):
    name = forms.CharField(max_length=60, help_text="What it is for, such as CI or my laptop.")
    scope = forms.ChoiceField(label="Access", choices=Scope)
    days = forms.TypedChoiceField(
        label="Expires",
        choices=[(7, "In a week"), (30, "In 30 days"), (90, "In 90 days"), (365, "In a year"), (0, "Never")],
        initial=90,
        coerce=int,
    )


@login_required
def account_page(request: UserRequest) -> HttpResponse:
    user = request.user
    context = {
        "has_second_factor": is_mfa_enabled(user),
        "has_identity_providers": IdentityProvider.objects.exists(),
        "sends_mail": settings.SENDS_MAIL,
    }
    return render(request, "settings/account.html", context)


@login_required
@reauthentication_required  # type: ignore[untyped-decorator]
def email_page(request: UserRequest) -> HttpResponse:
    """Changes the user's e-mail address. Whoever sets it can reset the password, so it reauthenticates first."""
    user = request.user
    form = EmailForm(request.POST or None, initial={"email": user.email})
    if form.is_valid():
        change_email(user, form.cleaned_data["email"])
        messages.success(request, "Saved.")
        return redirect("settings")
    return render(request, "account/email_form.html", {"form": form})


@login_required
@never_cache
def tokens_page(request: UserRequest) -> HttpResponse:
    user, form, token = request.user, TokenForm(request.POST or None), ""
    if form.is_valid():
        token, form = tokens.create_token(user, **form.cleaned_data, by=user), TokenForm()
    context = {
        "form": form,
        "token": token,
        "tokens": user.api_tokens.order_by("-pk"),
        "server_url": absolute_url(request),
    }
    return render(request, "settings/tokens.html", context)


@login_required
@require_POST
def revoke_token(request: UserRequest, token_id: int) -> HttpResponse:
    if (token := request.user.api_tokens.filter(pk=token_id).first()) is None:
        raise NotFound
    tokens.revoke_token(token, by=request.user)
    messages.success(request, f"{token.name or token} is revoked.")
    return redirect("tokens")
