import pytest
from django.contrib import admin as django_admin
from django.test import Client
from django.urls import reverse

from artifacts.models import Delivery
from meetingroom.lib.secrets import decrypt
from personas.models import Persona, Provider
from personas.registry import load_installed_personas
from rooms.models import Scenario
from tests.pages import html_of

NO_PRICES = {"prices-TOTAL_FORMS": 0, "prices-INITIAL_FORMS": 0}
LIMITS = {"concurrency": 8, "first_token_seconds": 9, "silence_seconds": 9, **NO_PRICES}


@pytest.fixture
def admin(pages_of):
    return pages_of("ada")


def test_every_admin_page_opens_for_admins_alone_and_none_shows_a_room(admin, pages_of, api):
    api.start(topic="A private matter")
    member = pages_of("mel")
    for model in django_admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        paths = [reverse(f"{name}_changelist"), *[reverse(f"{name}_add")] * (model is not Delivery)]
        paths += [reverse(f"{name}_change", args=[row.pk]) for row in model.objects.all()]
        for path in paths:
            response = admin.get(path, follow=True)
            assert (response.status_code, member.get(path).status_code) == (200, 302)
            assert "A private matter" not in response.text


def test_an_edited_persona_gets_a_new_version_and_survives_an_upgrade(admin):
    persona = Persona.objects.get(slug="doctor")
    fields = {"name": "Doctor", "slug": "doctor", "prompt": "Be\r\nkind.", "tags": "a, b"}
    fields |= {"earlier-TOTAL_FORMS": 0, "earlier-INITIAL_FORMS": 0}
    admin.post(reverse("admin:personas_persona_change", args=[persona.pk]), fields)
    load_installed_personas()

    persona.refresh_from_db()
    assert (persona.prompt, persona.tags, persona.version) == ("Be\nkind.", ["a", "b"], 2)


def test_an_upgrade_refreshes_what_nobody_edited(registries):
    Scenario.load_installed({"debate": {"source": "---\nformat: debate\n---\nNewer."}})

    assert Scenario.objects.get(slug="debate").source.endswith("Newer.")


def test_a_scenario_is_checked_before_it_is_saved_and_can_then_be_run(admin, api):
    source = "---\r\nformat: debate\r\nseats:\r\n  - {role: debater, persona: nurse}\r\n  - {role: debater}\r\n---"
    path = reverse("admin:rooms_scenario_add")

    assert "Line 4: seats[0].persona: Unknown persona" in admin.post(path, {"slug": "mine", "source": source}).text
    admin.post(path, {"slug": "mine", "source": source.replace("nurse", "doctor")})
    assert api.start("mine")["seats"][0]["name"] == "Doctor"


def test_a_key_is_never_shown_and_never_follows_a_new_address(admin):
    fields = {"name": "lab", "kind": "anthropic", "base_url": "http://one.test", **LIMITS}
    admin.post(reverse("admin:personas_provider_add"), {**fields, "api_key": "sk-secret"})
    provider = Provider.objects.get()
    path = reverse("admin:personas_provider_change", args=[provider.pk])

    assert decrypt(provider.encrypted_key) == "sk-secret"
    assert not any(secret in admin.get(path).text for secret in ("sk-secret", provider.encrypted_key))
    assert "Enter the key again" in admin.post(path, {**fields, "base_url": "http://two.test"}).text


def test_the_last_admin_cannot_step_down(admin, team):
    fields = {"username": "ada", "role": "member", "is_active": "on"}
    fields |= {"api_tokens-TOTAL_FORMS": 0, "api_tokens-INITIAL_FORMS": 0}

    assert "only admin" in admin.post(reverse("admin:accounts_user_change", args=[team["ada"].pk]), fields).text


def test_the_admin_has_no_login_form_of_its_own(db):
    assert Client().get("/admin/login/").url.startswith("/accounts/login/")


def test_the_admins_defaults_set_the_budget_and_asks_pair(admin, api, pages_of):
    add = reverse("admin:rooms_defaults_add")
    fields = {
        "publishing": "owners",
        "session_usd": "",
        "session_tokens": 90_000,
        "answerer_persona": "doctor",
        "reviewer_model": "lab:beta",
    }

    assert "Unknown persona" in admin.post(add, {**fields, "reviewer_persona": "nobody"}).text
    assert admin.post(add, fields).status_code == 302
    assert api.start()["budget"] == {"usd": None, "tokens": 90_000, "minutes": None}
    ask = html_of(pages_of("max").get("/ask/"))
    assert ('value="doctor" selected' in ask, 'name="reviewer_model" value="lab:beta"' in ask) == (True, True)


def change(admin, lab, prices=(), **fields):
    rows = {
        f"prices-{n}-{name}": value
        for n, row in enumerate(prices)
        for name, value in {"input": 1, "output": 2, **row}.items()
    }
    form = {"name": "lab", "kind": lab.kind, "base_url": lab.base_url, "check_models": "on", **LIMITS, **rows, **fields}
    return admin.post(
        reverse("admin:personas_provider_change", args=[lab.pk]), form | {"prices-TOTAL_FORMS": len(prices)}
    )


def test_a_price_for_an_unknown_model_or_a_second_one_is_questioned(admin, lab):
    assert "tick the box" in change(admin, lab, [{"model": "alpah"}]).text
    assert "alpha has a price already" in change(admin, lab, [{"model": "alpha"}, {"model": "lab:alpha"}]).text
    assert not lab.prices.exists()
    change(admin, lab, [{"model": "alpha"}, {"model": "unlisted", "unlisted": "on"}])
    assert lab.prices.count() == 2


def test_headers_are_never_shown_and_never_follow_a_new_address(admin, lab):
    change(admin, lab, headers="X-Gateway: hush-hush")
    page = admin.get(reverse("admin:personas_provider_change", args=[lab.pk])).text

    assert ("X-Gateway" in page, "hush-hush" in page) == (True, False)
    assert "Enter the headers again" in change(admin, lab, base_url="http://127.0.0.1:9/v1").text
    assert "as Name: value" in change(admin, lab, headers="hush-hush").text
    change(admin, lab, no_headers="on")
    assert Provider.objects.get().encrypted_headers == ""
