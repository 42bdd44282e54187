import html
import re

import pytest

from rooms.models import Scenario
from tests.personas.test_import import uploads


def source_on(page):
    return html.unescape(re.search(r"<textarea.*?>\n(.*?)</textarea>", page.text, re.DOTALL)[1])


def test_a_rooms_set_up_is_saved_for_its_member_alone_until_it_is_shared(api, api_of, pages_of):
    seats = [
        {"role": "debater", "persona": "doctor", "tools": []},
        {"role": "debater", "name": "No", "model": "cli:codex"},
    ]
    session = api.start(seats=seats, brief="Our secret.\n---\nMore.", tone="Dry: very", rounds=2, budget={"minutes": 5})
    pages = pages_of("mel")
    source = source_on(pages.get(f"/scenarios/new/?session={session['id']}"))
    slug = pages.post("/scenarios/new/", {"source": source}).url.split("/")[2]
    again = api.ok("POST", "/sessions", {"scenario": slug, "topic": "Go or Rust?"})

    assert [(seat["name"], seat["side"], seat["model"], seat["cli"], seat["tools"]) for seat in again["seats"]] == [
        ("Doctor", "Go", "lab:alpha", None, []),
        ("No", "Rust", None, "codex", None),
    ]
    assert (again["rounds"], again["budget"]) == (2, session["budget"])
    admin = pages_of("ada")
    assert admin.get(f"/scenarios/new/?session={session['id']}").status_code == 404
    assert not any(
        slug in admin.get(path).text for path in ("/scenarios/", "/rooms/new/", "/admin/rooms/scenario/", "/search/")
    )
    assert api_of("ada").call("POST", "/sessions", {"scenario": slug, "topic": "?"}).status_code == 422
    pages.post(f"/scenarios/{slug}/edit/", {"source": source, "shared": "on"})
    assert admin.get(f"/scenarios/{slug}.md").text == source


@pytest.mark.embedded
def test_every_built_in_scenario_shows_who_speaks_when_and_can_be_copied(pages_of):
    pages = pages_of("mel")
    for row in Scenario.objects.all():
        assert 'class="chip side' in pages.get(row.get_absolute_url()).text
        assert "notice bad" not in pages.post("/scenarios/preview/", {"source": row.source}).text


@pytest.mark.embedded
def test_a_refused_scenario_names_its_line_and_keeps_the_text(pages_of):
    source = "---\nformat: debate\nseats:\n  - {role: debater, tools: [bash]}\n  - {role: debater}\n---"
    refused = pages_of("mel").post("/scenarios/new/", {"source": source})

    assert (refused.status_code, "Line 4: seats[0].tools: Unknown tool" in refused.text, source_on(refused)) == (
        422,
        True,
        source,
    )


def test_an_import_takes_the_good_files_once(pages_of):
    files = {"debate.md": "---\nformat: podcast\n---", "bad.md": "---\nformat: chat\n---"}
    first, again = (
        pages_of("mel").post("/scenarios/import/", {"files": uploads(files)}, follow=True).text for _ in range(2)
    )

    assert ("bad.md: Line 2: format: Unknown" in first, "Imported 1; 0" in first, "Imported 0; 1" in again) == (
        True,
    ) * 3
    assert Scenario.objects.get(private=True).slug.startswith("debate-")
