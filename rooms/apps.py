"""The app's configuration, which connects its signal receivers."""

from django.apps import AppConfig
from django.db.models.signals import post_delete


class RoomsConfig(AppConfig):
    name = "rooms"

    def ready(self) -> None:
        from meetingroom.accounts.signals import admin_saved, user_deactivated
        from meetingroom.lib.uses import uses_asked
        from personas.signals import proposal_changed
        from rooms.actions import watchdog  # noqa: F401 - it declares its section of config.toml
        from rooms.actions.members import on_user_deactivated
        from rooms.actions.notices import tell_of_a_proposal
        from rooms.actions.panel import drop_from_the_panel
        from rooms.actions.sharing import adopt_ownerless_rooms
        from rooms.planning.uses import uses_in_rooms
        from rooms.reviewers.checking import note_reply
        from rooms.signals import session_finishing
        from rooms.tools.outside.config import SERVERS  # noqa: F401 - it is a section of config.toml
        from rooms.tools.sandbox import config  # noqa: F401 - it declares its sections of config.toml

        post_delete.connect(drop_from_the_panel, "personas.Provider")
        uses_asked.connect(uses_in_rooms)
        proposal_changed.connect(tell_of_a_proposal)
        admin_saved.connect(adopt_ownerless_rooms)
        user_deactivated.connect(on_user_deactivated)
        session_finishing.connect(note_reply)
