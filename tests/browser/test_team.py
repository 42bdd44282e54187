import pytest
from playwright.sync_api import expect

from tests.browser.looks import assert_accessible
from tests.identity_provider import CLIENT, SECRET
from tests.personas.test_import import CARD, png

pytestmark = pytest.mark.embedded


def test_a_persona_is_imported_written_into_a_scenario_and_seated(server, visit):
    page = visit(f"{server.url}/personas/import/", "ada")
    page.get_by_label("Files").set_input_files({"name": "owl.png", "mimeType": "image/png", "buffer": png(chara=CARD)})
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Import the ticked ones").click()
    expect(page.get_by_role("link", name="Owl")).to_be_visible()
    assert_accessible(page)

    page.goto(f"{server.url}/scenarios/new/")
    source = "---\ntitle: Night\nformat: podcast\nrounds: 1\nseats: [{role: host, persona: owl}, {role: %s}]\n---"
    page.locator("#source").fill(source % "ghost")
    expect(page.locator("#preview")).to_contain_text("Line 5: seats[1].role")
    page.locator("#source").fill(source % "guest")
    expect(page.locator("#preview .chip")).to_have_text(["Owl", "Guest", "Owl"])
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Start a room with it").click()
    page.get_by_label("What should the room settle?").fill("Why hoot?")
    page.get_by_text("choose what you want").click()
    page.get_by_label("Cast at random from a group").select_option("Podcast")
    page.get_by_role("button", name="Start the room").click()

    expect(page.locator("#outcome")).to_contain_text("Written by Owl")
    assert server.api().ok("GET", "/sessions")["items"][0]["seats"][1]["persona"]


def test_an_invited_colleague_joins_through_an_identity_provider(server, visit, identity_provider):
    page = visit(server.url, "ada")
    page.goto(f"{server.url}/admin/accounts/identityprovider/add/")
    fields = {"name": "Work", "slug": "work", "issuer": identity_provider.url, "client_id": CLIENT, "secret": SECRET}
    for name, value in fields.items():
        page.locator(f"#id_{name}").fill(value)
    page.get_by_role("button", name="Save", exact=True).click()
    colleague = visit(server.run("user", "invite").stdout.strip())
    colleague.get_by_role("button", name="Continue with Work").click()

    expect(colleague.get_by_role("navigation", name="Site")).to_contain_text("sam")
