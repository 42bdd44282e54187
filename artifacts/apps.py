"""The app's configuration, which connects its signal receivers and registers its tools."""

from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save, pre_delete

from rooms.tools.registry import TOOLS


class ArtifactsConfig(AppConfig):
    name = "artifacts"

    def ready(self) -> None:
        from artifacts import outcomes as outcome
        from artifacts import wiki
        from artifacts.archive import erasure, for_agents, index, recall
        from artifacts.delivery import actions as deliveries
        from artifacts.extraction import actions as extractions
        from artifacts.models import Artifact, Revision
        from artifacts.pages.slots import fill_slots
        from rooms.mcp.registry import MEMBER_TOOLS
        from rooms.models import Room, Session
        from rooms.signals import event_stored, session_finishing

        session_finishing.connect(outcome.store_outcome)
        session_finishing.connect(extractions.queue_extraction)
        event_stored.connect(deliveries.queue_deliveries)
        event_stored.connect(deliveries.release_held)
        event_stored.connect(index.on_event)
        post_save.connect(index.on_session_saved, Session)
        post_save.connect(index.on_artifact_saved, Artifact)
        post_save.connect(index.on_revision_saved, Revision)
        post_save.connect(wiki.merge_duplicate_pages, Room)
        pre_delete.connect(wiki.drop_leaking_revisions, Room)
        post_delete.connect(wiki.delete_empty_pages, Room)
        post_delete.connect(index.on_room_deleted, Room)
        post_delete.connect(erasure.queue_erasure, Room)
        TOOLS.add_built_in(recall.__name__)
        MEMBER_TOOLS.reading(for_agents.search_archive)
        fill_slots()
