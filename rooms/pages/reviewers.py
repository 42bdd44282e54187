from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from meetingroom.accounts.auth import UserRequest, admin_required
from meetingroom.lib.errors import Invalid, OverQuota
from meetingroom.lib.validation import validate
from rooms.models import Defaults
from rooms.reviewers.checking import cases, start_check
from rooms.scores import MOST_MISSED, MOST_WRONGLY_REFUSED, scores
from rooms.types.requests import SeatChange


@admin_required
@never_cache
def reviewers_page(request: UserRequest) -> HttpResponse:
    error = None
    if request.method == "POST":
        try:
            start_check(validate(SeatChange, {"model": request.POST.get("model")}).model, by=request.user)
            return redirect("reviewers")
        except (Invalid, OverQuota) as refusal:
            error = refusal
    context = {
        "scores": scores(),
        "cases": cases(),
        "most_missed": MOST_MISSED,
        "most_refused": MOST_WRONGLY_REFUSED,
        "typed": request.POST.get("model") or request.GET.get("model", ""),
        "is_setting_up": Defaults.current().setup_step,
        "error": error,
    }
    return render(request, "settings/reviewers.html", context, status=error.status if error else 200)
