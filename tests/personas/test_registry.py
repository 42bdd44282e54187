import re

import pytest

from personas.models import Persona
from personas.registry import load_installed_personas
from rooms.models import Seat
from tests.pages import html_of
from tests.personas.test_import import CARD, png, uploads


def slugs(api):
    return {each["slug"]: each for each in api.ok("GET", "/personas")["items"]}


def import_through(pages, files):
    preview = html_of(pages.post("/personas/import/", {"files": uploads(files)}))
    ticked = re.findall(r'name="take" value="(\d+)" \S+ checked', preview)
    pages.post("/personas/import/", {"batch": re.search(r'name="batch" value="(\w+)"', preview)[1], "take": ticked})
    return len(ticked)


def test_a_proposal_takes_no_seat_until_it_is_approved_and_old_sessions_keep_their_version(api, pages_of):
    member, admin, body = (
        pages_of("mel"),
        pages_of("ada"),
        {"scenario": "single", "topic": "Who?", "model": "lab:alpha"},
    )
    body["seats"] = [{"role": "assistant", "persona": "owl"}]
    member.post("/personas/new/", {"name": "Owl", "prompt": "You <script>hoot</script>."})
    assert (api.call("POST", "/sessions", body).status_code, pages_of("max").get("/personas/owl/").status_code) == (
        422,
        404,
    )
    assert member.post("/personas/owl/curate/", {"do": "approve"}).status_code == 403
    admin.post("/personas/owl/curate/", {"do": "approve"})
    api.ok("POST", "/sessions", body)
    admin.post("/personas/owl/edit/", {"name": "Owl", "prompt": "You sing."})

    assert Seat.objects.values_list("persona_version", "persona_prompt").get() == (1, "You <script>hoot</script>.")
    assert "You &lt;script&gt;hoot" in member.get("/personas/owl/?version=1").text
    assert ["Who?" in pages.get("/personas/owl/").text for pages in (member, admin)] == [True, False]
    for change, is_offered in (("retire", False), ("restore", True)):
        admin.post("/personas/owl/curate/", {"do": change})
        assert ("owl" in slugs(api)) == is_offered


def test_a_retired_persona_stays_in_the_scenarios_that_name_it(api, pages_of):
    Persona.objects.filter(slug="skeptic").update(retired=True)
    elsewhere = {
        "scenario": "single",
        "topic": "?",
        "model": "lab:alpha",
        "seats": [{"role": "assistant", "persona": "skeptic"}],
    }

    assert api.start("roundtable")["seats"][1]["persona"] == "skeptic"
    assert "<option selected>skeptic" in pages_of("mel").get("/rooms/new/").text
    assert api.call("POST", "/sessions", elsewhere).status_code == 422


def test_an_import_is_previewed_and_a_download_comes_back_the_same(api, pages_of):
    admin = pages_of("ada")
    assert import_through(admin, {"owl.png": png(chara=CARD)}) == 1
    owl, archive = Persona.objects.get(slug="owl"), admin.get("/personas.zip").content
    assert admin.get(f"/avatars/{owl.avatar_id}.webp")["Content-Type"] == "image/webp"
    admin.post("/personas/owl/edit/", {"name": "Owl", "prompt": "You sing."})
    assert import_through(admin, {"all.zip": archive, "owl.png": png(chara=CARD)}) == 0

    Persona.objects.filter(slug="owl").delete()
    assert import_through(pages_of("mel"), {"all.zip": archive}) == 1
    again = Persona.objects.get(slug="owl")
    assert (again.prompt, again.tags, again.proposed, bool(again.avatar_id)) == (owl.prompt, ["bird"], True, True)


@pytest.mark.embedded
def test_the_gallery_finds_by_words_group_and_tag(pages_of):
    def names(query):
        return re.findall(r'<h2><a href="/personas/(.+?)/"', pages_of("vic").get(f"/personas/?{query}").text)

    assert len(names("")) >= 30
    assert (names("q=PAGER+scar"), names("tag=precedent"), names("group=Observers")) == (
        ["old-hand"],
        ["historian"],
        ["cso"],
    )


def test_a_room_is_cast_at_random_from_a_group(api):
    debaters = {slug for slug, each in slugs(api).items() if each["group"] == "Debaters"}
    seats = api.start(seats=[{"role": "debater", "persona": "random:debaters", "side": side} for side in "ABCDE"])[
        "seats"
    ]

    assert len({seat["persona"] for seat in seats} & debaters) == 5
    for group, problem in {"Observers": "too few", "Poets": "Unknown group"}.items():
        body = {
            "scenario": "debate",
            "topic": "?",
            "model": "lab:alpha",
            "seats": [{"role": "debater", "persona": f"random:{group}"}] * 2,
        }
        assert problem in api.call("POST", "/sessions", body).json()["detail"]


def test_try_it_opens_a_chat_that_keeps_its_persona(pages_of, lab, engine, api):
    pages = pages_of("mel")
    assert 'name="persona" value="deadpan"' in pages.get("/ask/?persona=deadpan").text
    chat = pages.post("/ask/", {"question": "Why?", "persona": "deadpan", "model": "lab:alpha"}).url

    assert ['name="persona"' in pages.get(path).text for path in (chat, "/ask/")] == [True, False]


def test_files_dropped_into_the_home_are_picked_up_and_followed(api, pages_of, settings, tmp_path):
    settings.HOME = tmp_path
    for folder in ("personas", "scenarios"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "bad.md").write_text("---\n")
    (tmp_path / "personas/skeptic.md").write_text("You doubt.")
    (tmp_path / "scenarios/Mine.md").write_text("---\nformat: single\nseats: [{role: assistant, persona: owl}]\n---")
    for prompt in ("You hoot.", "You sing now."):
        (tmp_path / "personas/owl.md").write_text(prompt)
        assert slugs(api)["owl"]["prompt"] == prompt
    load_installed_personas()

    assert (slugs(api)["skeptic"]["prompt"], slugs(api)["owl"]["version"]) == ("You doubt.", 2)
    assert api.start("mine")["seats"][0]["name"] == "Owl"
    assert all("bad.md: Line 1" in pages_of("ada").get(path).text for path in ("/personas/", "/scenarios/"))
