from django.urls import path

from artifacts.mirror import pages

urlpatterns = [
    path("", pages.index, name="mirror"),
    path("feed.atom", pages.feed, name="mirror_feed"),
    path("personas/", pages.personas, name="mirror_personas"),
    path("personas/<str:slug>/card.<slug:form>", pages.download_persona, name="mirror_persona"),
    path("avatars/<slug:digest>.webp", pages.avatar, name="mirror_avatar"),
    path("<uuid:session_id>/", pages.session_page, name="mirror_session"),
    path("<uuid:session_id>/export.md", pages.export, name="mirror_export"),
    path("<uuid:session_id>/evidence/<int:number>/", pages.evidence, name="mirror_evidence"),
    path("<uuid:session_id>/pictures/<int:picture_id>", pages.picture, name="mirror_picture"),
    path("<uuid:session_id>/theater/", pages.theater, name="mirror_theater"),
    path("<uuid:session_id>/theater.html", pages.download_theater, name="mirror_theater_file"),
]
