"""The views that create, edit and curate a persona."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from meetingroom.accounts.auth import UserRequest, require_admin, require_writer
from meetingroom.lib.db.editing import version_to_show
from meetingroom.lib.errors import Conflict, Invalid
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
    conflict = None
    if form.is_valid():
        try:
            picture, base = form.cleaned_data["picture"], request.POST.get("version")
            curation.save_persona(form.instance, picture=picture, by=request.user, version=base)
            return redirect(form.instance)
        except Conflict as error:
            form.add_error(None, str(conflict := error))
    version = version_to_show(request.POST, conflict, form.instance, curation.EDITED)
    status = conflict.status if conflict else 422 if form.errors else 200
    return render(request, "personas/edit.html", {"form": form, "slug": slug, "version": version}, status=status)


@login_required
@require_POST
def curate(request: UserRequest, slug: str) -> HttpResponse:
    persona, change = persona_to_edit(request.user, slug), request.POST.get("do", "")
    if change == "drop":
        curation.drop_proposal(persona, by=request.user)
        messages.success(request, f"The proposal of {persona} is gone.")
        return redirect("personas")
    require_admin(request.user)
    if change not in curation.CHANGES:
        raise Invalid(f"Choose from: {', '.join(curation.CHANGES)}, drop.", "do")
    try:
        if change == "approve":
            curation.approve(persona, request.POST.get("version"), by=request.user)
        else:
            curation.curate([persona], change, by=request.user)
    except Conflict as error:
        messages.error(request, str(error))
    return redirect(persona)
