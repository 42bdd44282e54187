from django.apps import AppConfig


class ArtifactsConfig(AppConfig):
    name = "artifacts"

    def ready(self) -> None:
        from artifacts.actions import keep_outcome
        from rooms.signals import session_finishing

        session_finishing.connect(keep_outcome)
