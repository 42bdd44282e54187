"""The app's configuration, which connects its signal receivers and registers its tools."""

from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save, pre_save

from rooms.tools.registry import TOOLS


class ArtifactsConfig(AppConfig):
    name = "artifacts"

    def ready(self) -> None:
        from artifacts import briefing, holdings, outcomes, tasks, wiki
        from artifacts.archive import erasure, for_agents, index, recall
        from artifacts.delivery import actions as deliveries
        from artifacts.extraction import actions as extractions
        from artifacts.forges.looks import on_session_finishing
        from artifacts.forges.uses import uses_in_reviews
        from artifacts.models import Artifact
        from meetingroom.lib.uses import uses_asked
        from rooms.mcp.registry import MEMBER_TOOLS
        from rooms.models import Room, Session
        from rooms.signals import event_stored, following_up, holdings_asked, session_finishing

        uses_asked.connect(uses_in_reviews)
        following_up.connect(briefing.brief_follow_up)
        holdings_asked.connect(holdings.holdings_left_by)
        session_finishing.connect(outcomes.store_outcome)
        session_finishing.connect(extractions.queue_extraction)
        session_finishing.connect(on_session_finishing)
        event_stored.connect(deliveries.queue_deliveries)
        event_stored.connect(deliveries.release_held)
        event_stored.connect(index.on_event)
        pre_save.connect(tasks.fold_words, Artifact)
        post_save.connect(index.on_room_saved, Room)
        post_save.connect(index.on_session_saved, Session)
        post_save.connect(index.on_artifact_saved, Artifact)
        wiki.page_changed.connect(index.on_page_changed)
        wiki.text_purged.connect(erasure.queue_erasure)
        post_delete.connect(erasure.queue_erasure, Room)
        TOOLS.add_built_in(recall.__name__)
        MEMBER_TOOLS.reading(for_agents.search_archive)
