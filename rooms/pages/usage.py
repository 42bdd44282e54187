from contextlib import suppress
from datetime import date
from typing import Any

from django.contrib.auth.decorators import login_required
from django.db.models import QuerySet, Sum
from django.http import HttpResponse
from django.shortcuts import render

from meetingroom.accounts.auth import UserRequest
from meetingroom.accounts.models import Role, User
from rooms.models import Defaults, MonthlyUsage
from rooms.planning.caps import monthly_cap, spent_this_month, this_month

_SUMS = {
    f"sum_{name}": Sum(name)
    for name in ("calls", "unpriced_calls", "input_tokens", "output_tokens", "usd", "estimated_usd")
}


@login_required
def usage_page(request: UserRequest) -> HttpResponse:
    """Shows a month's usage: a member's own, or for an admin everyone's. It names no room."""
    user, month = request.user, this_month()
    with suppress(ValueError):
        month = date.fromisoformat(f"{request.GET.get('month')}-01")
    visible = MonthlyUsage.objects.all() if user.is_admin else MonthlyUsage.objects.filter(user=user)
    rows = visible.filter(month=month)
    tables = [_table("By model", rows, "model")]
    if user.is_admin:
        tables += [_by_member(rows), _table("By member and model", rows, "user__username", "model")]
    context = {
        "month": month,
        "months": visible.order_by("-month").values_list("month", flat=True).distinct()[:24],
        "cap": monthly_cap(user.pk),
        "spent": spent_this_month(user.pk),
        "total": rows.aggregate(**_SUMS),
        "tables": tables,
    }
    return render(request, "rooms/usage.html", context)


def _table(title: str, rows: QuerySet[MonthlyUsage], *columns: str) -> dict[str, Any]:
    summed = rows.values(*columns).annotate(**_SUMS).order_by("-sum_usd", *columns)
    return {"title": title, "columns": columns, "rows": list(summed)}


def _by_member(rows: QuerySet[MonthlyUsage]) -> dict[str, Any]:
    """Builds the usage table by member. It has those who spent nothing too, since their caps are of interest."""
    table, defaults = _table("By member", rows, "user__username", "user"), Defaults.current()
    idle = User.objects.filter(is_active=True).exclude(role=Role.VIEWER).order_by("username")
    idle = idle.exclude(pk__in=[row["user"] for row in table["rows"] if row["user"]])
    table["rows"] += [{"user__username": each.username, "user": each.pk, **dict.fromkeys(_SUMS, 0)} for each in idle]
    for row in table["rows"]:
        row["cap"] = monthly_cap(row["user"], defaults)
    return {**table, "has_caps": True}
