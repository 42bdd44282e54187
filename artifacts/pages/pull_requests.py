"""The webhook of a forge, and the page of the pull requests that it has named."""

import json
from contextlib import suppress

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from artifacts.forges import actions
from artifacts.forges.kinds import KINDS
from artifacts.models import Forge, PullRequest
from meetingroom.accounts.auth import UserRequest, require_writer
from meetingroom.lib.errors import Invalid
from meetingroom.lib.jsons import refuse_too_many_values

PER_PAGE, HIGHEST_NUMBER = 50, 2**31 - 1


@csrf_exempt
@require_POST
def webhook(request: HttpRequest, name: str) -> HttpResponse:
    """Notes which pull request to look at, and answers at once: a forge waits for ten seconds or less."""
    forge, body, secret = Forge.objects.filter(name=name).first(), request.body, ""
    with suppress(Invalid):
        secret = actions.secret_of(forge) if forge else ""
    if not (forge and secret and KINDS[forge.kind].is_signed(request.headers, body, secret)):
        return JsonResponse({"detail": "It is not signed with the secret of a forge of that name."}, status=401)
    refuse_too_many_values(body)
    try:
        named = KINDS[forge.kind].pull_named_by(json.loads(request.POST.get("payload") or body))
    except (ValueError, RecursionError):
        return JsonResponse({"detail": "It is not JSON."}, status=400)
    if not (named and 0 < named[1] <= HIGHEST_NUMBER and named[0].isprintable()):
        return JsonResponse({"detail": "It is about no pull request, so nothing is done."})
    if not (repository := forge.repositories.filter(name__iexact=named[0]).first()):
        return JsonResponse({"detail": "No admin has opened that repository, so nothing is done."})
    actions.note_pull_request(repository, named[1])
    return JsonResponse({"detail": "Accepted."}, status=202)


@login_required
def pull_requests(request: UserRequest) -> HttpResponse:
    repositories = actions.repositories_open_to(request.user)
    rows = PullRequest.objects.filter(repository__in=repositories).exclude(state=PullRequest.State.CLOSED)
    rows = rows.select_related("repository__forge", "session").order_by("-changed_at", "-pk")
    page = Paginator(rows, PER_PAGE).get_page(request.GET.get("page"))
    shown = [(each, _page_of(each)) for each in page]
    return render(request, "artifacts/pull_requests.html", {"page": page, "rows": shown, "repositories": repositories})


@login_required
@require_POST
def review(request: UserRequest, pull_id: int) -> HttpResponse:
    row = get_object_or_404(PullRequest, pk=pull_id, repository__in=actions.repositories_open_to(request.user))
    require_writer(request.user)
    actions.ask_for_a_review(row, request.POST.get("head", ""), by=request.user)
    return redirect("pull_requests")


def _page_of(row: PullRequest) -> str:
    forge = row.repository.forge
    return KINDS[forge.kind].PULL_PAGE.format(
        home=forge.base_url.rstrip("/"), name=row.repository.name, number=row.number
    )
