from artifacts.models.index import Entry
from artifacts.models.jobs import Delivery, Extraction, Job, Webhook
from artifacts.models.outcomes import Artifact, Decision
from artifacts.models.wiki import Page, Revision

__all__ = ["Artifact", "Decision", "Delivery", "Entry", "Extraction", "Job", "Page", "Revision", "Webhook"]
