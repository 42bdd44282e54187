"""The pages for an agent seat's token, and for a member's computers."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from meetingroom.accounts.auth import UserRequest, require_writer
from meetingroom.lib.links import absolute_url
from rooms.access import computer_to_change, seat_to_steer
from rooms.actions import agents, computers
from rooms.launchers.clis import CLIS
from rooms.launchers.clis.cli import PROMPT


@login_required
@require_POST
@never_cache
def replace_token(request: UserRequest, session_id: UUID, seat_id: int) -> HttpResponse:
    seat = seat_to_steer(request.user, session_id, seat_id)
    token, url = agents.replace_token(seat, by=request.user), absolute_url(request, "/mcp")
    settings = [(cli, cli.settings(url, token)) for cli in CLIS.values()]
    context = {
        "seat": seat,
        "token": token,
        "server_url": absolute_url(request),
        "settings": settings,
        "unfolded": seat.cli or next(iter(CLIS)),
        "prompt": PROMPT,
    }
    return render(request, "rooms/seat_token.html", context)


@login_required
@never_cache
def cli_tools(request: UserRequest) -> HttpResponse:
    require_writer(request.user)
    if request.method == "POST":
        computer = computer_to_change(request.user, request.POST.get("computer", ""))
        if "forget" in request.POST:
            computers.forget(computer)
        else:
            computers.set_enabled_clis(computer, request.POST.getlist("cli"))
            messages.success(request, "Saved. They are offered under Taken by, when you choose a room's cast.")
        return redirect("cli_tools")
    found = [
        (computer, [(CLIS[name], version) for name, version in computer.versions.items() if name in CLIS])
        for computer in request.user.computers.all()
    ]
    return render(request, "settings/cli_tools.html", {"computers": found, "server_url": absolute_url(request)})
