from django.urls import path

from rooms.pages import listing, room, sharing, starting, steering

urlpatterns = [
    path("", listing.room_list, name="room_list"),
    path("rooms/", listing.room_list),
    path("rooms/new/", starting.new_room, name="new_room"),
    path("rooms/new/models/", starting.model_choices, name="model_choices"),
    path("rooms/<uuid:room_id>/", room.room_page, name="room"),
    path("rooms/<uuid:room_id>/share/", sharing.share_page, name="share_room"),
    path("rooms/<uuid:room_id>/delete/", sharing.delete_room, name="delete_room"),
    path("sessions/<uuid:session_id>/changes/", room.changes, name="session_changes"),
    path("sessions/<uuid:session_id>/pause/", steering.pause, name="pause_session"),
    path("sessions/<uuid:session_id>/resume/", steering.resume, name="resume_session"),
    path("sessions/<uuid:session_id>/stop/", steering.stop, name="stop_session"),
    path("sessions/<uuid:session_id>/seats/<int:seat_id>/model/", steering.change_model, name="change_model"),
    path("sessions/<uuid:session_id>/seats/<int:seat_id>/skip/", steering.skip_seat, name="skip_seat"),
]
