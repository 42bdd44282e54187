from django.contrib import messages
from django.db.models import Sum
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from meetingroom.accounts.auth import UserRequest, admin_required
from meetingroom.accounts.models import User
from meetingroom.lib.errors import NotFound
from meetingroom.lib.wording import usd
from rooms.actions.members import activity, stop_sessions_of
from rooms.models import MonthlyUsage
from rooms.planning.caps import this_month


@admin_required
@never_cache
def activity_page(request: UserRequest) -> HttpResponse:
    """Shows an admin each member's unfinished sessions, provider slots and spending. It names no room."""
    members = activity()
    users = User.objects.in_bulk(filter(None, members))
    rows = [
        {
            "user": users.get(member or 0),
            "slots": sorted(each.slots.items()),
            "sessions": dict(each.sessions),
            "spent": _spending(member) if member else "",
        }
        for member, each in sorted(members.items(), key=lambda pair: (-pair[1].slots.total(), pair[0] or 0))
    ]
    return render(request, "settings/activity.html", {"rows": rows})


@admin_required
@require_POST
def stop_member(request: UserRequest, user_id: int) -> HttpResponse:
    if (user := User.objects.filter(pk=user_id).first()) is None:
        raise NotFound
    count = stop_sessions_of(user, by=request.user)
    messages.success(request, f"Stopped {count} session{pluralize(count)} of {user}. What was said is kept.")
    return redirect("activity")


def _spending(user_id: int) -> str:
    """What a member has spent this month, in words. A call with no known price does not count as free."""
    usage = MonthlyUsage.objects.filter(user=user_id, month=this_month())
    sums = usage.aggregate(spent=Sum("usd", default=0), unpriced=Sum("unpriced_calls", default=0))
    spent, unpriced = sums["spent"], sums["unpriced"]
    if not unpriced:
        return f"{usd(spent)} this month"
    calls = f"{unpriced:,} call{pluralize(unpriced)} with no known price"
    return f"{usd(spent)} this month, and {calls}" if spent else f"{calls} this month"
