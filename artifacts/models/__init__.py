"""The app's Django models."""

from artifacts.models.index import Entry
from artifacts.models.jobs import Delivery, Erasure, Extraction, Job, Webhook
from artifacts.models.outcomes import Artifact, Decision
from artifacts.models.wiki import Page, Revision

__all__ = ["Artifact", "Decision", "Delivery", "Entry", "Erasure", "Extraction", "Job", "Page", "Revision", "Webhook"]
