"""Import in two steps: files are read and shown, and then the ticked personas are stored."""

import secrets
from base64 import b64encode

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.cache import cache
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from pydantic import Field

from meetingroom.accounts.auth import UserRequest, require_writer
from meetingroom.lib.batches import from_uploads
from meetingroom.lib.errors import Invalid, OverQuota, TooLarge
from meetingroom.lib.validation import Input, Line, validate_form
from personas.cards.card import LONGEST_NAME
from personas.cards.reading import KINDS, Batch, read_batch
from personas.curation import duplicate_of, import_persona

KEPT_SECONDS = 60 * 60


class Choice(Input):
    batch: Line
    group: Line = Field("", max_length=LONGEST_NAME)


@login_required
def import_page(request: UserRequest) -> HttpResponse:
    require_writer(request.user)
    try:
        if "batch" in request.POST:
            return _store(request, validate_form(Choice, request.POST))
        if uploads := request.FILES.getlist("files"):
            return _preview(request, read_batch(from_uploads(uploads)))
    except (Invalid, OverQuota, TooLarge) as error:
        return render(request, "personas/import.html", {"kinds": KINDS, "error": error}, status=error.status)
    return render(request, "personas/import.html", {"kinds": KINDS})


def _preview(request: UserRequest, batch: Batch) -> HttpResponse:
    # One for each user, so that previews cannot pile up.
    cache.set(_key(request), (token := secrets.token_hex(8), [found for _, found in batch.personas]), KEPT_SECONDS)
    rows = [
        {
            "file": file,
            "found": found,
            "is_new": duplicate_of(found.card) is None,
            "picture": b64encode(found.picture).decode(),
        }
        for file, found in batch.personas
    ]
    context = {"batch": batch, "rows": rows, "token": token, "new_count": sum(bool(row["is_new"]) for row in rows)}
    return render(request, "personas/preview.html", context)


def _store(request: UserRequest, choice: Choice) -> HttpResponse:
    token, personas = cache.get(_key(request), ("", []))
    if token != choice.batch:
        raise Invalid("That preview has expired, or a later one took its place. Choose the files again.")
    ticked = set(request.POST.getlist("take"))
    wanted = [found for index, found in enumerate(personas) if str(index) in ticked]
    count = sum(import_persona(found, by=request.user, group=choice.group)[1] for found in wanted)
    done = "Imported" if request.user.is_admin else "Proposed"
    messages.success(request, f"{done} {count:,} persona{'s' * (count != 1)}.")
    return redirect(reverse("personas") + ("" if request.user.is_admin else "?shelf=proposed"))


def _key(request: UserRequest) -> str:
    return f"persona-import:{request.user.pk}"
