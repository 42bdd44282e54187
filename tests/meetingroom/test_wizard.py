import pytest

from personas.models import Provider
from personas.providers.families import maker_of
from rooms.models import Defaults
from tests.scripted import Fail
from tests.servers import free_port

pytestmark = pytest.mark.embedded


@pytest.fixture
def admin(pages_of):
    return pages_of("ada")


def connect(admin, url):
    fields = {"name": "lab", "kind": "openai-compatible", "base_url": url, "key": "sk-secret"}
    return admin.post("/settings/setup/provider/", {"way": "server", **{f"server-{k}": v for k, v in fields.items()}})


def test_a_wrong_key_or_address_shows_the_answer_and_the_remedy_and_stores_nothing(admin, provider):
    provider.script = lambda call: Fail(401, {"error": {"message": "Bad key sk-secret"}})
    page = connect(admin, provider.url).text
    assert ("lab said (HTTP 401): Bad key [the key]. Check the key" in page, "sk-secret" in page) == (True, False)
    assert "often ends in /v1" in connect(admin, provider.root).text
    assert "Check that it answers at" in connect(admin, f"http://127.0.0.1:{free_port()}/v1").text
    assert "Give an http://" in connect(admin, "localhost:8080").text
    assert not Provider.objects.exists()


def test_a_second_server_does_not_replace_the_first(admin, lab):
    assert "Give this one another name" in connect(admin, "http://127.0.0.1:9/v1").text


def test_a_key_in_the_environment_is_offered_and_tested(admin, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    assert "has its key in <code>OPENAI_API_KEY" in admin.get("/settings/setup/provider/").text

    assert "openai:alpha answered" in admin.post("/settings/setup/provider/", {"test": "openai"}, follow=True).text


def test_a_panel_is_tested_before_it_is_saved(admin, lab, provider):
    provider.script = lambda call: call.model == "gamma" and Fail(403)

    assert "at least two" in admin.post("/settings/setup/panel/", {"model": ["lab:alpha"] * 2}).text
    assert "lab:gamma does not work" in admin.post("/settings/setup/panel/", {"model": ["lab:alpha", "lab:gamma"]}).text
    assert Defaults.current().panel == []


def test_each_step_can_be_skipped_resumed_and_reached_again(admin):
    Defaults.change(setup_step="provider")  # as the first admin's link leaves it
    admin.post("/settings/setup/provider/", {"skip": ""})
    assert ("not finished" in admin.get("/").text, admin.get("/settings/setup/").url) == (
        True,
        "/settings/setup/panel/",
    )
    for step in ("panel", "team", "example"):
        assert admin.get(f"/settings/setup/{step}/").status_code == 200
        admin.post(f"/settings/setup/{step}/", {"skip": ""})

    assert ("not finished" in admin.get("/").text, admin.get("/settings/setup/").url) == (
        False,
        "/settings/setup/provider/",
    )


def test_inviting_and_sharing_warn_of_a_loopback_address(admin, api_of, lab, settings):
    paths = ["/settings/team/", "/settings/setup/team/", f"/rooms/{api_of('ada').start()['room']}/share/"]
    for url, warns in (("http://127.0.0.1:8765", True), ("http://room.test", False)):
        settings.PUBLIC_URL = url
        assert {"--host 0.0.0.0" in admin.get(path).text for path in paths} == {warns}


@pytest.mark.parametrize(
    ("scenario", "seats", "models"),
    [
        ("roundtable", None, "alpha beta alpha beta"),
        ("deliberation", [{"role": "reviewer"}, {"role": "answerer"}, {"role": "reviewer"}], "beta alpha beta"),
        ("deliberation", [{"role": "answerer", "model": "lab:alpha"}, {"role": "reviewer"}], "alpha beta"),
        ("code-review", None, "alpha beta alpha alpha"),
    ],
)
def test_seats_rotate_through_the_panel_and_a_reviewer_gets_another_model(api, scenario, seats, models):
    Defaults.change(panel=["lab:alpha", "lab:beta"])

    assert [seat["model"] for seat in api.start(scenario, model="", seats=seats)["seats"]] == [
        f"lab:{each}" for each in models.split()
    ]


def test_a_models_maker_is_read_from_its_name():
    refs = ["a:o3-mini", "a:deepseek-r1-distill-qwen", "ollama:llama3:8b", "r:acme/x", "g:models/gemini-3", "lab:alpha"]

    assert list(map(maker_of, refs)) == ["OpenAI", "DeepSeek", "Meta", "acme", "Google", ""]


@pytest.mark.parametrize("maker", ["openai", "anthropic"])
def test_a_hosted_key_goes_to_the_gateway_that_the_page_shows_with_its_headers(admin, provider, monkeypatch, maker):
    monkeypatch.setenv(f"{maker.upper()}_BASE_URL", provider.url)
    page = admin.get("/settings/setup/provider/")
    typed = {"way": "key", "key-name": maker, "key-key": "sk-gate", "key-headers": "anthropic-workspace-id: w_1\r\n"}
    stale = admin.post("/settings/setup/provider/", {**typed, "key-addresses": "https://elsewhere.test"})

    assert (f"{maker}, at {provider.url}" in page.text, "Reload the page" in stale.text) == (True, True)
    assert (provider.fetched, "w_1" in stale.text) == ([], False)
    admin.post("/settings/setup/provider/", {**typed, "key-addresses": page.context["key_form"].initial["addresses"]})
    assert Provider.objects.get(name=maker).base_url == provider.url
    assert {each["anthropic-workspace-id"] for each in (provider.calls[0].headers, *provider.fetched_with)} == {"w_1"}
