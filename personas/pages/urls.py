"""The URLs of the persona pages."""

from django.urls import path

from personas.pages import editing, gallery, importing

urlpatterns = [
    path("personas/", gallery.gallery, name="personas"),
    path("personas.zip", gallery.download_gallery, name="download_personas"),
    path("personas/new/", editing.edit, name="new_persona"),
    path("personas/import/", importing.import_page, name="import_personas"),
    path("personas/<str:slug>/", gallery.persona_page, name="persona"),
    path("personas/<str:slug>/card.<slug:form>", gallery.download_card, name="download_persona"),
    path("personas/<str:slug>/edit/", editing.edit, name="edit_persona"),
    path("personas/<str:slug>/curate/", editing.curate, name="curate_persona"),
    path("avatars/<slug:digest>.webp", gallery.avatar, name="avatar"),
]
