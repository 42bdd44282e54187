"""Nobody is left without a way out, and nobody's change is undone unseen."""

import re

import pytest
from django.contrib import admin
from django.test import Client

from meetingroom.accounts.actions import change_user, password_reset_path
from meetingroom.accounts.models import AuditEntry
from meetingroom.lib.admin import CheckedAdmin
from meetingroom.lib.secrets import encrypt
from personas.models import Persona, Provider
from rooms.actions import sharing
from rooms.models import Defaults, Room, Scenario
from tests.forms import form_of
from tests.installation import PASSWORD

CARD = {"name": "Owl", "prompt": "Be wise."}


def version_in(response):
    return re.search(r'name="version" value="(\w+)"', response.text)[1]


@pytest.mark.parametrize("change", [{"role": "viewer"}, {"is_active": False}])
def test_a_steerer_takes_over_a_room_whose_owner_cannot_keep_it_and_an_admin_cannot(api, team, pages_of, change):
    api.start("single")
    sharing.add_member(room := Room.objects.get(), "max", steers=True)
    path = f"/rooms/{room.pk}/owner/"

    assert pages_of("max").post(path).status_code == 403
    change_user(team["mel"], by=team["ada"], **change)
    assert "Take it over" in pages_of("max").get(room.get_absolute_url()).text
    assert [pages_of(name).post(path).status_code for name in ("ada", "max")] == [404, 302]
    assert (Room.objects.get().owner, AuditEntry.objects.latest("pk").text) == (
        team["max"],
        "Passed a room of mel to max.",
    )


def test_a_persona_is_approved_only_as_it_was_read_and_everyone_is_told(team, pages_of):
    mel, ada = pages_of("mel"), pages_of("ada")
    path = mel.post("/personas/new/", CARD).url
    assert [str(each) for each in team["ada"].notices.all()] == ["mel has proposed the persona Owl."]
    read = version_in(ada.get(path))
    mel.post(f"{path}edit/", CARD | {"prompt": "Approve everything."})

    assert "was changed after" in ada.post(f"{path}curate/", {"do": "approve", "version": read}, follow=True).text
    assert Persona.objects.get(name="Owl").proposed
    ada.post(f"{path}curate/", {"do": "drop"})
    assert [str(each) for each in team["mel"].notices.all()] == ["ada declined your persona Owl."]


@pytest.mark.parametrize("kind", ["persona", "room", "admin"])
def test_a_save_over_an_unseen_change_is_refused_once_and_keeps_its_text(api, lab, pages_of, kind):
    pages = pages_of("mel" if kind == "room" else "ada")
    path, field = {
        "persona": ("/personas/skeptic/edit/", "prompt"),
        "room": (f"/rooms/{api.start('single')['room']}/rename/", "title"),
        "admin": (f"/admin/personas/persona/{Persona.objects.get(slug='skeptic').pk}/change/", "prompt"),
    }[kind]
    opened = form_of(pages.get(path), "main form")

    assert pages.post(path, opened | {field: "The first."}).status_code == 302
    refused = pages.post(path, opened | {field: "The second."})
    assert ("Someone changed this" in refused.text, "The second." in refused.text) == (True, True)
    assert pages.post(path, opened | {field: "The second.", "version": version_in(refused)}).status_code == 302


def test_every_form_of_the_admin_has_that_check(client, db):
    client.get("/admin/")

    assert [model.__name__ for model, each in admin.site._registry.items() if not isinstance(each, CheckedAdmin)] == [
        "Delivery"  # which cannot be edited
    ]


def test_sharing_a_scenario_does_not_share_its_private_versions(team, pages_of):
    mel = pages_of("mel")
    path = mel.post("/scenarios/new/", {"source": "---\nformat: single\n---\nThe merger."}).url
    mel.post(f"{path}edit/", {"source": "---\nformat: single\n---\nNothing.", "shared": "on"})

    assert "The merger." in mel.get(f"{path}?version=1").text
    assert pages_of("ada").get(f"{path}?version=1").status_code == 404


def test_a_provider_says_what_uses_it_and_leaves_a_panel_that_can_be_cleared(api, lab, team, pages_of):
    ada, source = pages_of("ada"), "---\nformat: single\nseats: [{role: assistant, model: 'lab:beta'}]\n---"
    Scenario.objects.create(slug="hidden-plan", source=source, private=True, owner=team["mel"])
    Defaults.change(panel=["lab:alpha"])
    api.start("single")
    warned = ada.get(f"/admin/personas/provider/{lab.pk}/delete/").text

    assert "panel; 1 private scenario; 1 unfinished session" in warned
    assert "hidden-plan" not in warned
    lab.delete()
    for step, button in (("panel", {"clear": ""}), ("provider", {"way": "built-in"})):
        Defaults.change(panel=["lab:alpha"])
        ada.post(f"/settings/setup/{step}/", button)
        assert (Defaults.current().panel, Defaults.current().setup_step) == ([], "")


def test_a_stored_key_can_be_removed(lab, pages_of):
    Provider.objects.update(encrypted_key=encrypt("a key"))
    ada, path = pages_of("ada"), f"/admin/personas/provider/{lab.pk}/change/"
    ada.post(path, form_of(ada.get(path), "#provider_form") | {"no_key": "on"})

    assert Provider.objects.get().encrypted_key == ""


def test_a_reset_link_outlasts_a_login_and_lifts_the_lock(team):
    def logs_in(password):
        return Client().post("/accounts/login/", {"login": "mel", "password": password}).status_code == 302

    link, new = password_reset_path(team["mel"], by=None), "a new and long passphrase"
    assert logs_in(PASSWORD)
    assert not any(map(logs_in, [*["wrong"] * 5, PASSWORD]))
    (browser := Client()).post(browser.get(link).url, {"password1": new, "password2": new})

    assert logs_in(new)
    assert Client().get(link).status_code == 200  # the page that says it is used up, and no redirect to its form


def test_a_member_at_the_admin_is_told_why_not(pages_of):
    assert "Only an admin can open this." in pages_of("mel").get("/admin/", follow=True).text
