"""The URLs of a node with MEETINGROOM_MIRROR_ONLY, which serves nothing else."""

from django.urls import include, path
from django.views.generic import RedirectView

from meetingroom.pages import errors

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="mirror")),
    path("mirror/", include("artifacts.mirror.urls")),
]

handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = errors.server_error
