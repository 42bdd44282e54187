"""The model of the engine that seats search the web with."""

from django.db import models

from meetingroom.lib.secrets import EncryptedField


class SearchEngine(models.Model):
    """Where `web_search` sends its queries. There is at most one row."""

    class Kind(models.TextChoices):
        SEARXNG = "searxng", "SearXNG"
        BRAVE = "brave", "Brave Search"
        TAVILY = "tavily", "Tavily"

    kind = models.CharField(max_length=20, choices=Kind, default=Kind.SEARXNG)
    base_url = models.CharField(
        "base URL", max_length=500, blank=True, help_text="SearXNG needs one. For the others, empty is their own."
    )
    encrypted_key = EncryptedField(blank=True, editable=False)

    def __str__(self) -> str:
        return self.get_kind_display()
