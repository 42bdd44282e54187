"""The views that create, edit and curate a persona."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from meetingroom.accounts.auth import UserRequest, require_admin, require_writer
from meetingroom.lib.errors import Invalid
from personas import curation
from personas.forms import PersonaForm
from personas.registry import persona_to_edit


@login_required
def edit(request: UserRequest, slug: str = "") -> HttpResponse:
    persona = persona_to_edit(request.user, slug) if slug else None
    require_writer(request.user)
    form = PersonaForm(request.POST or None, request.FILES or None, instance=persona)
    if not (persona and persona.avatar_id):
        del form.fields["no_picture"]
    if form.is_valid():
        curation.save_persona(form.instance, picture=form.cleaned_data["picture"], by=request.user)
        return redirect(form.instance)
    return render(request, "personas/edit.html", {"form": form, "slug": slug}, status=422 if form.errors else 200)


@login_required
@require_POST
def curate(request: UserRequest, slug: str) -> HttpResponse:
    persona, change = persona_to_edit(request.user, slug), request.POST.get("do", "")
    if change == "drop":
        curation.drop_proposal(persona)
        messages.success(request, f"The proposal of {persona} is gone.")
        return redirect("personas")
    require_admin(request.user)
    if change not in curation.CHANGES:
        raise Invalid(f"Choose from: {', '.join(curation.CHANGES)}, drop.", "do")
    curation.curate([persona], change, by=request.user)
    return redirect(persona)
