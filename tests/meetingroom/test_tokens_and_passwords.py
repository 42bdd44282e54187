import pytest
from django.core.cache import cache
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from meetingroom.accounts.actions import password_reset_path
from meetingroom.accounts.models import ApiToken, AuditEntry
from meetingroom.accounts.tokens import create_token, use_token
from tests.installation import PASSWORD

NEW = {"password1": "another long phrase", "password2": "another long phrase"}


@pytest.fixture
def tokens(team):
    cache.clear()
    create_token(team["mel"], name="Lapsed")
    ApiToken.objects.update(expires_at=timezone.now())
    return [create_token(team[name], name=f"Laptop of {name}") for name in ("mel", "max")]


def by_a_link(mel, _pages_of, _monkeypatch):
    client = Client()
    form = client.get(password_reset_path(mel, by=None)).url
    assert "revokes your API tokens" in client.get(form).text
    return client.post(form, NEW, follow=True).text


def in_the_admin(mel, pages_of, _monkeypatch):
    return pages_of("ada").post(f"/admin/accounts/user/{mel.pk}/password/", NEW, follow=True).text


def by_a_command(_mel, _pages_of, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: NEW["password1"])
    return call_command("changepassword", "mel")


@pytest.mark.parametrize("reset", [by_a_link, in_the_admin, by_a_command])
def test_a_reset_revokes_that_users_tokens_and_says_so(reset, tokens, team, pages_of, monkeypatch):
    said = reset(team["mel"], pages_of, monkeypatch)

    assert f"revoked the API tokens of mel: Laptop of mel ({tokens[0][:8]}…)." in said
    assert [bool(use_token(each)) for each in tokens] == [False, True]
    assert AuditEntry.objects.filter(text__startswith=f"Revoked the API token {tokens[0][:8]}").count() == 1


def test_a_change_says_which_tokens_still_work(tokens, pages_of):
    page = pages_of("mel").post("/accounts/password/", {"oldpassword": PASSWORD, **NEW}, follow=True).text

    assert f"These API tokens still work: Laptop of mel ({tokens[0][:8]}…)." in page
    assert use_token(tokens[0])
    assert pages_of("ada").get("/admin/password_change/").url == "/accounts/password/"
