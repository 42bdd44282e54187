"""An admin's view of the team: users, invitations, and the audit log."""

from typing import Any

from allauth.mfa.models import Authenticator
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from meetingroom.accounts import actions, invitations
from meetingroom.accounts.auth import UserRequest, admin_required
from meetingroom.accounts.models import AuditEntry, Role, User
from meetingroom.lib.errors import Invalid, NotFound
from meetingroom.lib.links import absolute_url, command_for_colleagues
from meetingroom.pages.forms import InvitationForm
from rooms.access import readable_rooms

ENTRIES_PER_PAGE = 100


@admin_required
@never_cache
def team_page(request: UserRequest) -> HttpResponse:
    users = User.objects.annotate(has_second_factor=Exists(Authenticator.objects.filter(user=OuterRef("pk"))))
    context = {**inviting(request), "users": users.order_by("-is_active", "username"), "roles": Role}
    return render(request, "settings/team.html", context)


def inviting(request: UserRequest) -> dict[str, Any]:
    """Makes the invitation that was asked for, if any, and gives what the form's template needs."""
    form, made = InvitationForm(request.POST or None), None
    if form.is_valid():
        made = {
            **form.cleaned_data,
            "link": absolute_url(request, invitations.invite(**form.cleaned_data, by=request.user)),
        }
        form = InvitationForm()
    return {
        "form": form,
        "made": made,
        "invitations": invitations.open_invitations(),
        "command_for_colleagues": command_for_colleagues(request),
    }


@admin_required
@require_POST
def withdraw_invitation(request: UserRequest, invitation_id: int) -> HttpResponse:
    if (invitation := invitations.open_invitations().filter(pk=invitation_id).first()) is None:
        raise NotFound
    invitations.withdraw(invitation, by=request.user)
    return redirect("team")


@admin_required
@require_POST
@never_cache
def change_user(request: UserRequest, user_id: int) -> HttpResponse:
    user, by, wanted = User.objects.filter(pk=user_id).first(), request.user, request.POST.get("do")
    if user is None:
        raise NotFound
    if wanted == "reset":
        link = absolute_url(request, actions.password_reset_path(user, by=by))
        return render(
            request,
            "settings/reset_link.html",
            {"other": user, "link": link, "command_for_colleagues": command_for_colleagues(request)},
        )
    told = ""
    try:
        if wanted == "second-factor":
            actions.remove_second_factor(user, by=by)
        elif wanted in ("deactivate", "reactivate"):
            told = actions.change_user(user, by=by, is_active=wanted == "reactivate")
        elif (role := request.POST.get("role")) in Role.values:
            actions.change_user(user, by=by, role=role)
        else:
            raise Invalid(f"Choose a role: {', '.join(Role.values)}.")
        messages.success(request, told or f"The account of {user} was changed.")
    except Invalid as error:
        messages.error(request, str(error))
    return redirect("team" if user != by or user.is_admin else "settings")


@admin_required
def audit_page(request: UserRequest) -> HttpResponse:
    entries, words = AuditEntry.objects.order_by("-pk"), request.GET.get("q", "").strip()
    if topic := request.GET.get("topic"):
        entries = entries.filter(topic=topic)
    entries = entries.filter(Q(text__icontains=words) | Q(actor__icontains=words))
    page = Paginator(entries, ENTRIES_PER_PAGE).get_page(request.GET.get("page"))
    rooms = readable_rooms(request.user).in_bulk([entry.room for entry in page if entry.room])
    rows = [(entry, rooms.get(entry.room)) for entry in page]
    return render(request, "settings/audit.html", {"page": page, "rows": rows, "topics": AuditEntry.Topic})
