"""The page on which an admin checks a provider's model with real calls."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from meetingroom.accounts.auth import UserRequest, admin_required
from meetingroom.lib.errors import Invalid
from meetingroom.lib.validation import validate
from personas import directory
from rooms.actions.checkups import check_provider
from rooms.models import Defaults
from rooms.types.requests import SeatChange


@admin_required
@never_cache
def check_page(request: UserRequest) -> HttpResponse:
    checkup, error = None, None
    if request.method == "POST":
        try:
            typed = validate(SeatChange, {"model": request.POST.get("model")}).model
            checkup = check_provider(typed, "", by=request.user)
        except Invalid as refusal:
            error = refusal
    context = {
        "checkup": checkup,
        "error": error,
        "typed": request.POST.get("model") or request.GET.get("model", ""),
        "providers": directory.providers_in_use(),
        "is_setting_up": bool(Defaults.current().setup_step),
    }
    return render(request, "settings/provider_check.html", context, status=error.status if error else 200)
