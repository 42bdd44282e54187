"""The root URL configuration."""

from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.urls import include, path

from meetingroom.api import api
from meetingroom.pages import errors

admin.autodiscover()
admin.site.site_header = admin.site.site_title = "Meeting Room"
admin.site.index_title = "Admin"
# The admin's own login form would bypass the rate limits.
admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]

urlpatterns = [
    path("", include("artifacts.pages.urls")),  # first: the rooms' own take any word after a session
    path("", include("rooms.pages.urls")),
    path("", include("personas.pages.urls")),
    path("", include("meetingroom.pages.urls")),
    path("mirror/", include("artifacts.mirror.urls")),
    path("admin/", admin.site.urls),
    path("api/v1/", api.urls),
]
handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
