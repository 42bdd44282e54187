import html
import re
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.core.cache import cache
from django.test import Client
from django.utils import timezone

from meetingroom.accounts.models import ApiToken, AuditEntry, Invitation, User
from rooms.live.hub import hub
from tests.identity_provider import CLIENT, SECRET
from tests.installation import PASSWORD
from tests.pages import html_of
from tests.waiting import eventually

NEW = "another long phrase"


@pytest.fixture
def admin(pages_of):
    cache.clear()  # the limits on logging in
    return pages_of("ada")


def shown_once(response):
    return re.search(r'<pre tabindex="0">(.*?)<', response.text)[1]


def invitation(admin, role="member"):
    return shown_once(admin.post("/settings/team/", {"role": role}))


def who(client):
    found = re.search(r"<h1> ?(\S+) <", html_of(client.get("/settings/")))
    return found and found[1]


def log_in(name, password=PASSWORD):
    client = Client()
    client.last = client.post("/accounts/login/", {"login": name, "password": password})
    return client


def confirmed(client, password=PASSWORD):
    client.post("/accounts/reauthenticate/", {"password": password})
    return client


def test_an_invitation_makes_one_account_and_a_refusal_does_not_use_it_up(admin):
    link, guest, form = invitation(admin, "viewer"), Client(), {"name": "sam", "password": NEW, "again": NEW}
    assert "That name is taken." in guest.post(link, {**form, "name": "MEL"}).text
    assert "too common" in guest.post(link, {"name": "sam", "password": "password", "again": "password"}).text
    guest.post(link, {**form, "role": "admin"})

    assert (who(guest), User.objects.get(username="sam").role) == ("sam", "viewer")
    assert Client().post(link, {**form, "name": "tom"}).status_code == 410
    assert Client().get("/accounts/signup/").status_code == 404


def test_an_invitation_ends_with_time_withdrawal_or_its_makers_rights(admin):
    links = [invitation(admin) for _ in range(3)]
    expired, withdrawn, _ = Invitation.objects.order_by("pk")
    Invitation.objects.filter(pk=expired.pk).update(expires_at=timezone.now())
    admin.post(f"/settings/invitations/{withdrawn.pk}/withdraw/")
    assert [Client().get(link).status_code for link in links] == [410, 410, 200]
    User.objects.filter(username="ada").update(role="member")

    assert Client().get(links[2]).status_code == 410


def reset_through(link):
    client = Client()
    if form := client.get(link).headers.get("Location"):
        client.post(form, {"password1": NEW, "password2": NEW})
    return client


def test_a_reset_link_works_once_and_ends_the_other_logins(admin, pages_of, team):
    before = pages_of("mel")
    link = shown_once(admin.post(f"/settings/team/{team['mel'].pk}/", {"do": "reset"}))

    assert [who(each) for each in (reset_through(link), reset_through(link), before, log_in("mel", NEW))] == [
        "mel",
        None,
        None,
        "mel",
    ]


def test_a_password_is_changed_or_with_a_mail_server_reset_by_mail(admin, settings, mailoutbox):
    assert "sends no mail" in Client().get("/accounts/password/reset/").text
    settings.SENDS_MAIL, client = True, log_in("mel")
    client.post("/accounts/password/", {"oldpassword": PASSWORD, "password1": NEW * 2, "password2": NEW * 2})
    assert "reauthenticate" in client.post("/accounts/email/", {"email": "thief@room.test"}).url
    confirmed(client, NEW * 2).post("/accounts/email/", {"email": "Mel@room.test"})
    assert who(log_in("mel", NEW * 2)) == "mel"
    for address in ("mel@room.test", "nobody@room.test"):
        assert Client().post("/accounts/password/reset/", {"email": address}, follow=True).status_code == 200

    (mail,) = mailoutbox
    assert who(reset_through(re.search(r"http\S+", mail.body)[0])) == "mel"


def test_wrong_passwords_are_limited(admin):
    for _ in range(5):
        log_in("mel", "wrong")

    assert ("Too many failed" in log_in("mel").last.text, who(log_in("max"))) == (True, "max")


def test_a_second_factor_guards_logins_and_resets_until_an_admin_removes_it(admin, team):
    def code(step):
        return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + step))

    client = confirmed(log_in("mel"))
    secret = re.search(r'value="([A-Z2-7]{32})"', client.get("/accounts/2fa/totp/activate/").text)[1]
    client.post("/accounts/2fa/totp/activate/", {"code": code(0)})
    recovery = client.get("/accounts/2fa/recovery-codes/download/").text.split()[0]
    for given, name in (("000000", None), (code(1), "mel"), (recovery, "mel"), (recovery, None)):
        client = log_in("mel")
        client.post("/accounts/2fa/authenticate/", {"code": given})
        assert who(client) == name
    manage = f"/settings/team/{team['mel'].pk}/"
    assert who(reset_through(shown_once(admin.post(manage, {"do": "reset"})))) is None
    admin.post(manage, {"do": "second-factor"})

    assert who(log_in("mel", NEW)) == "mel"
    assert AuditEntry.objects.filter(text__startswith="Turned two-factor").count() == 2


@pytest.fixture
def single_sign_on(admin, identity_provider):
    fields = {"name": "Work", "slug": "work", "issuer": identity_provider.url, "client_id": CLIENT, "secret": SECRET}
    assert admin.post("/admin/accounts/identityprovider/add/", fields).status_code == 302

    def go(client, process="login"):
        leaving = client.post(f"/accounts/oidc/work/login/?process={process}")
        there = httpx.get(html.unescape(re.search(r'url=(.+?)"', leaving.text)[1]), trust_env=False)
        client.last = client.get(there.headers["Location"])
        return client

    return go


def test_openid_connect_lets_in_only_the_invited_and_the_connected(single_sign_on, admin, identity_provider):
    User.objects.filter(username="ada").update(email="sam@room.test")
    assert "no account here" in single_sign_on(Client()).last.text
    invited = Client()
    invited.get(link := invitation(admin))
    assert [who(single_sign_on(each)) for each in (invited, Client())] == ["sam", "sam"]
    assert [each.status_code for each in (Client().get(link), invited.get("/accounts/2fa/totp/activate/"))] == [
        410,
        200,
    ]

    identity_provider.person = {"sub": "2", "preferred_username": "ada"}
    single_sign_on(confirmed(log_in("mel")), "connect")
    assert who(single_sign_on(Client())) == "mel"
    User.objects.filter(username="mel").update(is_active=False)
    assert who(single_sign_on(Client())) is None


@pytest.mark.embedded
@pytest.mark.parametrize("claims", [{"aud": "another"}, {"iss": "http://elsewhere.test"}, {"exp": 1}])
def test_a_wrong_id_token_lets_nobody_in(single_sign_on, admin, identity_provider, claims):
    client, identity_provider.claims = Client(), claims
    client.get(invitation(admin))

    assert (single_sign_on(client).last.status_code, who(client)) == (401, None)


@pytest.mark.embedded
def test_a_wrong_issuer_is_said_and_the_secret_is_never_shown(admin, identity_provider):
    fields = {
        "name": "Work",
        "slug": "work",
        "issuer": f"{identity_provider.url}/wrong",
        "client_id": CLIENT,
        "secret": SECRET,
    }
    form = admin.post("/admin/accounts/identityprovider/add/", {**fields, "_continue": 1}, follow=True).text

    assert (SECRET in form, "/accounts/oidc/work/login/callback/" in form) == (False, True)
    assert "check its issuer" in Client().post("/accounts/oidc/work/login/").text


def test_a_token_is_shown_once_and_keeps_to_its_scope_and_its_time(api, pages_of, bus):
    pages = pages_of("mel")
    api.token = shown_once(pages.post("/settings/tokens/", {"name": "CI", "scope": "read", "days": 7}))
    assert (api.token in (page := pages.get("/settings/tokens/").text), "Last used" in page) == (False, False)

    assert (api.call("GET", "/sessions").status_code, api.call("POST", "/sessions", {}).status_code) == (200, 403)
    assert "read-only" in bus(api.token).refused("start_session", topic="Why?")
    assert "Last used" in pages.get("/settings/tokens/").text
    ApiToken.objects.filter(name="CI").update(expires_at=timezone.now())
    assert (api.call("GET", "/sessions").status_code, bus(api.token).post("tools/list").status_code) == (401, 401)


def test_deactivating_a_user_ends_their_waits(admin, api, bus, team):
    session = api.start(seats=[{"role": "debater", "kind": kind} for kind in ("human", "agent")])
    with ThreadPoolExecutor() as threads:
        member = threads.submit(bus(api.token).answer, "wait_for_result", {"session_id": session["id"], "timeout": 50})
        seat = threads.submit(bus(session["seats"][1]).answer, "wait_for_turn", {"timeout": 50})
        eventually(lambda: [len(each.followers) for each in hub._channels.values()] == [2])
        admin.post(f"/settings/team/{team['mel'].pk}/", {"do": "deactivate"})

        assert [each.result(20)[0] for each in (member, seat)] == [True, True]


def test_reactivating_brings_back_no_login_or_token(admin, api, pages_of, team):
    browser = pages_of("mel")
    for change in ("deactivate", "reactivate"):
        admin.post(f"/settings/team/{team['mel'].pk}/", {"do": change})

    assert (who(browser), api.call("GET", "/sessions").status_code, who(log_in("mel"))) == (None, 401, "mel")


def test_the_audit_log_tells_admins_who_did_what_but_not_what_a_room_is_about(admin, api, pages_of, team, lab):
    room, member = api.start(topic="Layoffs")["room"], pages_of("mel")
    for change in (
        {"add": "max", "right": "steer"},
        {"visibility": "team"},
        {"visibility": "private"},
        {"remove": "max"},
    ):
        member.post(f"/rooms/{room}/share/", change)
    admin.post(f"/settings/team/{team['max'].pk}/", {"role": "viewer"})
    admin.post("/admin/accounts/user/", {"action": "deactivate", "_selected_action": [team["vic"].pk, team["ada"].pk]})
    admin.post(f"/admin/personas/provider/{lab.pk}/delete/", {"post": "yes"})
    log = html_of(admin.get("/settings/audit/"))

    assert re.findall(r'<p dir="auto"> ?(.*?) ?<', log)[:7] == [
        "Removed the provider lab.",
        "Deactivated vic.",
        "Changed the role of max from member to viewer.",
        "Removed max from a room of mel.",
        "Changed a room of mel from team to private.",
        "Changed a room of mel from private to team.",
        "Let max steer a room of mel.",
    ]
    assert ("Layoffs" in log, api.token in log, "Made the API token" in log) == (False, False, True)
