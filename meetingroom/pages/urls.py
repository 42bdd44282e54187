"""The URLs of logins, settings, the team and the set-up wizard."""

from allauth.account import views as allauth
from allauth.socialaccount import views as social
from django.urls import include, path, re_path

from meetingroom.pages import account, entrance, providers, setup, team, wizard

_accounts = [
    path("login/", allauth.login, name="account_login"),
    path("logout/", allauth.logout, name="account_logout"),
    path("inactive/", allauth.account_inactive, name="account_inactive"),
    path("reauthenticate/", allauth.reauthenticate, name="account_reauthenticate"),
    path("email/", account.email_page, name="change_email"),
    path("password/", allauth.password_change, name="account_change_password"),
    path("password/set/", allauth.password_set, name="account_set_password"),
    path("password/reset/", entrance.reset_password, name="account_reset_password"),
    path("password/reset/done/", allauth.password_reset_done, name="account_reset_password_done"),
    re_path(
        r"^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        allauth.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path("2fa/", include("allauth.mfa.urls")),
    path("connections/", social.connections, name="socialaccount_connections"),
    path("connections/cancelled/", social.login_cancelled, name="socialaccount_login_cancelled"),
    path("oidc/<slug:provider_id>/login/", entrance.openid_login, name="openid_connect_login"),
    path("oidc/<slug:provider_id>/login/callback/", entrance.openid_callback, name="openid_connect_callback"),
]
urlpatterns = [
    path("accounts/", include(_accounts)),
    path("setup/<str:token>/", setup.first_admin_page, name="setup"),
    path("invite/<str:token>/", entrance.invitation_page, name="invitation"),
    path("settings/", account.account_page, name="settings"),
    path("settings/tokens/", account.tokens_page, name="tokens"),
    path("settings/tokens/<int:token_id>/revoke/", account.revoke_token, name="revoke_token"),
    path("settings/team/", team.team_page, name="team"),
    path("settings/team/<int:user_id>/", team.change_user, name="change_user"),
    path("settings/invitations/<int:invitation_id>/withdraw/", team.withdraw_invitation, name="withdraw_invitation"),
    path("settings/audit/", team.audit_page, name="audit"),
    path("settings/provider-check/", providers.check_page, name="provider_check"),
    path("settings/setup/", wizard.resume, name="resume_setup"),
    path("settings/setup/<slug:step>/", wizard.step_page, name="wizard"),
]
