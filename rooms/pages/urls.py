from django.urls import path

from rooms.pages import ask, files, inbox, listing, room, sharing, starting, steering, usage

urlpatterns = [
    path("", listing.room_list, name="room_list"),
    path("ask/", ask.ask_page, name="ask"),
    path("ask/<uuid:room_id>/", ask.ask_page, name="chat"),
    path("inbox/", inbox.inbox, name="inbox"),
    path("inbox/unread/", inbox.unread, name="unread"),
    path("usage/", usage.usage_page, name="usage"),
    path("rooms/", listing.room_list),
    path("rooms/new/", starting.new_room, name="new_room"),
    path("rooms/new/models/", starting.model_choices, name="model_choices"),
    path("rooms/new/estimate/", starting.estimate, name="estimate"),
    path("rooms/<uuid:room_id>/", room.room_page, name="room"),
    path("rooms/<uuid:room_id>/share/", sharing.share_page, name="share_room"),
    path("rooms/<uuid:room_id>/delete/", sharing.delete_room, name="delete_room"),
    path("rooms/<uuid:room_id>/files/", files.room_files, name="room_files"),
    path("files/stage/", files.stage, name="stage_files"),
    path("files/unignored/", files.unignored, name="unignored_files"),
    path("files/<int:file_id>/", files.file_page, name="file"),
    path("files/<int:file_id>/remove/", files.remove_file, name="remove_file"),
    path("sessions/<uuid:session_id>/review/", room.review_page, name="review"),
    path("sessions/<uuid:session_id>/messages/<int:number>/sent/", room.requests_page, name="requests"),
    path("sessions/<uuid:session_id>/changes/", room.changes, name="session_changes"),
    path("sessions/<uuid:session_id>/compare/<uuid:other_id>/", room.compare, name="compare"),
    path("sessions/<uuid:session_id>/fork/<int:after>/", starting.fork, name="fork"),
    path("sessions/<uuid:session_id>/seats/<int:seat_id>/model/", steering.change_model, name="change_model"),
    path("sessions/<uuid:session_id>/seats/<int:seat_id>/skip/", steering.skip_seat, name="skip_seat"),
    path("sessions/<uuid:session_id>/seats/<int:seat_id>/speak/", steering.speak, name="speak"),
    path("sessions/<uuid:session_id>/<slug:action>/", steering.steer, name="steer"),
]
