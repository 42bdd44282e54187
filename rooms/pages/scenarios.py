"""The gallery of scenarios, and their editor."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from meetingroom.accounts.auth import UserRequest, require_writer
from meetingroom.lib import markdown
from meetingroom.lib.batches import from_uploads, remarks_on
from meetingroom.lib.db.editing import version_to_show
from meetingroom.lib.downloads import MARKDOWN, download
from meetingroom.lib.errors import Conflict, Invalid, NotFound, OverQuota
from meetingroom.lib.uses import uses_of
from personas.registry import offered_personas
from rooms.access import session_to_read
from rooms.actions import scenarios
from rooms.models import Scenario, ScenarioVersion
from rooms.pages.running_order import running_order
from rooms.pages.starting import grouped
from rooms.planning import scenarios as registry
from rooms.planning.scenario_files import parse_scenario
from rooms.protocol.formats import FORMATS, why_missing

BLANK = """\
---
title: My scenario
summary: What it is good for.
format: deliberation
rounds: 3
seats:
  - {role: answerer, persona: software-architect}
  - {role: reviewer, persona: skeptic}
---
The brief: what every seat should know, whatever the question.
"""


@login_required
def gallery(request: UserRequest) -> HttpResponse:
    words, rows = request.GET.get("q", "").casefold().split(), registry.readable_scenarios(request.user)
    found = {row.slug: row for row in rows if all(word in f"{row.slug} {row.source}".casefold() for word in words)}
    context = {
        "groups": grouped([row for row in found.values() if not row.retired]),
        "rows": found,
        "retired": [row for row in found.values() if row.retired],
        "problems": registry.HOME_FOLDER.problems if request.user.is_admin else [],
    }
    return render(request, "scenarios/gallery.html", context)


@login_required
def scenario_page(request: UserRequest, slug: str) -> HttpResponse:
    row = registry.scenario_to_read(request.user, slug)
    earlier = _earlier_version(request, row)
    scenario = parse_scenario(row.slug, (earlier or row).source)
    context = {
        "row": row,
        "earlier": earlier,
        "versions": registry.earlier_versions(request.user, row).defer("source"),
        "uses": "" if row.file_digest else uses_of(row),
        "scenario": scenario,
        "missing": (missing := why_missing(scenario.spec.format)),
        "order": None if missing else running_order(scenario),
        "may_edit": registry.may_edit(request.user, row),
    }
    return render(request, "scenarios/scenario.html", {**context, "brief": markdown.render(scenario.document.body)})


@login_required
def export(request: UserRequest, slug: str) -> HttpResponse:
    source = registry.scenario_to_read(request.user, slug).source
    return download(source, f"{slug}.md", MARKDOWN)


@login_required
def edit(request: UserRequest, slug: str = "") -> HttpResponse:
    user = request.user
    row = registry.scenario_to_edit(user, slug) if slug else Scenario(owner=user, private=True)
    require_writer(user)
    source, is_shared, error = request.POST.get("source", ""), "shared" in request.POST, None
    if request.method == "POST":
        try:
            version = request.POST.get("version")
            return redirect(scenarios.save_scenario(row, source, private=not is_shared, by=user, version=version))
        except (Invalid, OverQuota, Conflict) as refusal:
            error = refusal
    else:
        source, is_shared = (_earlier_version(request, row) or row).source or _to_begin_with(request), not row.private
    context = {
        **_checked(source),
        **({"conflict" if isinstance(error, Conflict) else "problem": error} if error else {}),
        "version": version_to_show(request.POST, error, row, ["source"]),
        "row": row,
        "source": source,
        "is_shared": is_shared,
        "formats": FORMATS.values(),
        "personas": offered_personas().values_list("slug", flat=True)[:200],
    }
    return render(request, "scenarios/edit.html", context, status=error.status if error else 200)


@login_required
@require_POST
def preview(request: UserRequest) -> HttpResponse:
    require_writer(request.user)
    return render(request, "scenarios/order.html", _checked(request.POST.get("source", "")))


@login_required
@require_POST
def import_files(request: UserRequest) -> HttpResponse:
    require_writer(request.user)
    sources = from_uploads(request.FILES.getlist("files"))
    imported, problems = scenarios.import_scenarios(sources, by=request.user, private="shared" not in request.POST)
    for problem in problems[:20] + [f"And {len(problems) - 20:,} more."] * (len(problems) > 20):
        messages.error(request, problem)
    for remark in remarks_on(sources)[:20]:
        messages.warning(request, remark)
    new = sum(is_new for _, is_new in imported)
    if imported or not problems:
        messages.success(request, f"Imported {new:,}; {len(imported) - new:,} had been imported before.")
    return redirect("scenarios")


@login_required
@require_POST
def curate(request: UserRequest, slug: str) -> HttpResponse:
    row, change = registry.scenario_to_edit(request.user, slug), request.POST.get("do")
    if change == "delete":
        scenarios.delete_scenario(row)
        return redirect("scenarios")
    if change not in ("retire", "restore"):
        raise Invalid("Choose from: retire, restore, delete.", "do")
    scenarios.set_retired([row], change == "retire", by=request.user)
    return redirect(row)


def _earlier_version(request: UserRequest, row: Scenario) -> ScenarioVersion | None:
    if not (row.pk and (number := request.GET.get("version", ""))):
        return None
    found = number.isdecimal() and registry.earlier_versions(request.user, row).filter(number=int(number[:9])).first()
    if not found:
        raise NotFound
    return found


def _to_begin_with(request: UserRequest) -> str:
    if session := request.GET.get("session"):
        return scenarios.source_like(session_to_read(request.user, session))
    return registry.scenario_to_read(request.user, copied).source if (copied := request.GET.get("copy")) else BLANK


def _checked(source: str) -> dict[str, object]:
    try:
        return {"order": running_order(registry.check_scenario(source))}
    except Invalid as error:
        return {"problem": error}
