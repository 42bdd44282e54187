from allauth.account import views as account
from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.urls import include, path

from meetingroom.api import api
from meetingroom.pages import errors, setup

admin.site.site_header = admin.site.site_title = "Meeting Room"
admin.site.index_title = "Admin"
# The admin's own login form would bypass the rate limits.
admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]

urlpatterns = [
    path("", include("artifacts.pages.urls")),  # first: the rooms' own take any word after a session
    path("", include("rooms.pages.urls")),
    path("accounts/login/", account.login, name="account_login"),
    path("accounts/logout/", account.logout, name="account_logout"),
    path("accounts/inactive/", account.account_inactive, name="account_inactive"),
    path("accounts/password/", account.password_change, name="account_change_password"),
    path("setup/<str:token>/", setup.first_admin_page, name="setup"),
    path("admin/", admin.site.urls),
    path("api/v1/", api.urls),
]
handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = errors.server_error
